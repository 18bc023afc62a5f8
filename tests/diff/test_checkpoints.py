"""`diff` of two checkpoints against one baseline."""

import csv
import gzip
import json
import shutil
from pathlib import Path

import pytest
from diff.nights import by_quality, noisy_judge, pair, sampled, the_fall, turned, winning, without
from scipy.stats import ttest_rel
from support import cli, write_rows

import swapjudge
from swapjudge import SettingsError, diff
from swapjudge.report.markdown import to_markdown


def failed(found):
    return [gate.name for gate in found.gates if not gate.passed]


def rates(found):
    return [
        (r.model_a, r.later_model_a, r.later_model_b, r.before, r.after) for r in found.win_rates
    ]


@pytest.mark.slow
def test_a_fall_fails_the_check_and_shows_its_prompts(judge, tmp_path):
    before, after = (judge(without(rows, "id")) for rows in the_fall())
    done = cli("diff", before, after, "--check", "--json", "--out", tmp_path / "new" / "page.html")
    found = json.loads(done.stdout)
    assert (done.returncode, found["compares"]) == (4, "checkpoints")
    assert [(rate["before"], rate["after"]) for rate in found["win_rates"]] == [(0.73, 0.31)]
    assert (found["pairs"]["other_answers"], len(found["changed"])) == (174, 84)
    assert "Question 100?" in (tmp_path / "new" / "page.html").read_text()
    text = to_markdown(diff(before, after))
    assert "Two checkpoints against base" in text
    assert f"| {found['changed'][0]['prompt']} | won | lost |" in text
    assert found["changed"][0]["id"] not in text
    assert diff(after, before).passed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("earlier", "later", "names"),
    [
        (list, lambda rows: [row | {"model_a": "v2"} for row in rows], ("new", "v2", "base")),
        (turned, turned, ("new", "new", "base")),
        (turned, list, ("new", "new", "base")),
        (list, lambda rows: turned(rows[:20]) + rows[:19:-1], ("new", "new", "base")),
        (list, lambda rows: [r | {"id": f"x{r['id']}"} for r in rows], ("new", "new", "base")),
        (list, lambda rows: [r | {"model_b": "prod"} for r in rows], ("new", "new", "prod")),
        (list, lambda rows: without(rows, "model_a", "model_b"), ("new", "A", "B")),
        (list, lambda rows: without(turned(rows), "model_a", "model_b"), ("new", "B", "A")),
    ],
)
def test_the_model_is_whichever_side_changed(judge, earlier, later, names):
    found = diff(judge(earlier(winning(40, of=50))), judge(later(winning(10, of=50))))
    assert rates(found) == [(*names, 0.8, 0.2)]
    assert "win_rate" in failed(found)
    assert {(p.direction, p.before.winner, p.after.winner) for p in found.changed} == {
        ("worse", "a", "b")
    }


@pytest.mark.slow
def test_the_change_agrees_with_a_paired_t_test(judge):
    runs = [judge(sampled(seed, 300), judge=noisy_judge(seed)) for seed in (1, 2)]
    score = {"a": 1, "tie": 0.5, "b": 0}
    old, new = (
        [score[p.winner] for p in sorted(swapjudge.load(run).pairs(), key=lambda p: p.id)]
        for run in runs
    )
    found, test = diff(*runs), ttest_rel(new, old)
    change = found.win_rates[0].change
    assert (change.low, change.high) == pytest.approx(test.confidence_interval(), abs=2e-3)
    assert (found.passed, len(found.win_rates[0].strata)) == (True, 4)


@pytest.mark.slow
def test_a_stratum_that_collapses_fails_though_the_whole_rose(judge):
    before = [pair(n, 1 if n % 13 == 0 or n < 100 else -1, strata=13) for n in range(195)]
    after = [pair(n, -1 if n % 13 == 0 or n > 150 else 1, strata=13) for n in range(195)]
    found = diff(judge(before), judge(after))
    assert (found.win_rates[0].change.value > 0, failed(found)) == (True, ["strata"])
    assert "One stratum regressed: topic 0 fell from 100.0% to 0.0%." in found.sentences


@pytest.mark.slow
def test_one_of_many_strata_may_dip_by_chance(judge):
    before = winning(400, of=400, strata=40)
    after = [pair(n, -1 if n % 40 == 0 and n < 280 else 2, strata=40) for n in range(400)]
    worst = diff(judge(before), judge(after)).win_rates[0].strata[0]
    assert (worst.stratum, worst.change.high < 0, worst.fell) == ("topic 0", True, False)


def test_an_answer_that_became_the_baselines_is_a_tie(judge):
    after = [row | {"answer_a": row["answer_b"]} for row in winning(30, of=30)]
    found = diff(judge(winning(30, of=30)), judge(after))
    assert (found.win_rates[0].after, found.passed, len(found.changed)) == (0.5, False, 30)


def test_several_matchups_follow_their_names(judge):
    before = winning(30, "big-1", of=40) + winning(30, "small-1", of=40) + winning(9, "x", of=40)
    after = winning(31, "big-2", of=40) + winning(5, "small-2", of=40) + winning(9, "x", of=40)
    found = diff(judge(turned(before)), judge(turned(after)))
    assert sorted(rates(found)) == [
        ("big-1", "big-2", "base", 0.75, 0.775),
        ("small-1", "small-2", "base", 0.75, 0.125),
        ("x", "x", "base", 0.225, 0.225),
    ]
    assert "small-2 against base fell" in found.sentences[0]


@pytest.mark.parametrize("kept", [20, 21])
def test_no_pass_while_models_cannot_be_told_apart(judge, kept):
    before = [*winning(20, "x", of=200), *winning(5, "a", of=5), *winning(5, "b", of=5)]
    after = [*winning(kept, "x", of=200), *winning(0, "c", of=5), *winning(0, "d", of=5)]
    assert failed(diff(judge(before), judge(after))) == ["shared"]


def test_partly_shared_prompts_give_a_figure_but_no_pass(judge):
    before, after = winning(60, of=60), winning(60, of=60, version="!")
    found = diff(judge(before[:40]), judge(after[20:]))
    assert (found.win_rates[0].pairs, failed(found)) == (20, ["shared"])
    assert diff(judge(before), judge(after[:30])).passed


def test_an_edited_prompt_is_left_out(judge):
    after = winning(20, of=20, version="!")
    after[0] |= {"prompt": "Another question?", "answer_a": "Poor: -1"}
    found = diff(judge(winning(20, of=20)), judge(after))
    assert (found.pairs.shared, found.pairs.replaced, found.changed) == (19, 1, [])


def test_a_change_of_both_judge_and_answers_gives_no_win_rate(judge):
    before, other = judge(winning(20, of=30)), {"judge": by_quality, "judge_name": "other"}
    found = diff(before, judge(winning(25, of=30), **other))
    assert (found.compares, found.win_rates, failed(found)) == ("mixed", [], ["shared"])
    with pytest.raises(SettingsError, match=r"answers changed, and so did the judge"):
        diff(before, judge(winning(25, of=30, version="!"), **other))


def test_a_baseline_that_answered_anew_is_told(judge):
    after = winning(20, of=20, version="!", base_quality=2)
    found = diff(judge(winning(20, of=20)), judge(after))
    assert (rates(found), found.passed) == ([("new", "new", "base", 1, 0)], False)
    assert "The baseline's answer changed too, in 20 of 20 pairs" in found.sentences[1]
    with pytest.raises(SettingsError, match="same prompts and baseline"):
        diff(found.before.folder, judge([r | {"model_a": "x", "model_b": "y"} for r in after]))


def test_two_changed_answer_files_need_a_baseline(tmp_path):
    def run(out, ending, **settings):
        files = [
            write_rows(
                tmp_path / f"{model}.jsonl",
                [{"prompt": f"q{n}", "answer": f"{model}{ending} {n % 2}"} for n in range(20)],
            )
            for model in ("base", "new")
        ]
        return swapjudge.run(*files, judge=by_quality, out=out, quiet=True, **settings).folder

    before = run(tmp_path / "1", "")
    assert failed(diff(before, run(tmp_path / "2", "!"))) == ["baseline"]
    found = diff(before, run(tmp_path / "2", "!", baseline="base"))
    assert (found.passed, rates(found)) == (True, [("new", "new", "base", 0.5, 0.5)])


def test_an_unfinished_run_gives_a_figure_but_no_pass(judge):
    before, after = judge(winning(60, of=60)), winning(60, of=60, version="!")
    found = diff(before, judge(after, limit=20))
    assert (found.win_rates[0].pairs, failed(found)) == (20, ["judged"])
    assert diff(before, judge(after, limit=20, min_judged=0.3)).passed


def test_answers_that_the_judge_cannot_rate_are_no_pass(judge):
    def picky(prompt, first, second):
        return "?" if "garbage" in first + second else by_quality(prompt, first, second)

    before = winning(40, of=40)
    for broken, figures in ((10, 1), (30, 0)):
        after = [row | {"answer_a": "garbage"} for row in before[:broken]] + before[broken:]
        found = diff(judge(before, judge=picky), judge(after, judge=picky))
        assert ("judged" in failed(found), len(found.win_rates)) == (True, figures)


def test_position_is_not_taken_for_a_change(judge):
    def first(prompt, first, second):
        return "first"

    before, after = winning(20, of=20), winning(20, of=20, version="!")
    fixed = judge(before, judge=first, order="fixed")
    assert diff(fixed, judge(after, judge=first)).win_rates[0].change.value == 0
    found = diff(fixed, judge(turned(after), judge=first, order="fixed"))
    assert (found.win_rates, found.passed) == ([], False)


def test_imports_without_answers_do_not_pass_a_fall(folders):
    def imported(wins):
        replies = [("[[A]]", "[[B]]")[:: 1 if n < wins else -1] for n in range(50)]
        rows = [{"id": n, "reply_ab": ab, "reply_ba": ba} for n, (ab, ba) in enumerate(replies)]
        return swapjudge.import_run(rows, out=next(folders), quiet=True).folder

    assert failed(diff(imported(40), imported(10))) == ["win_rate"]


@pytest.mark.slow
def test_two_models_of_ko_arena_hard(public_data, folders):
    path = public_data / "ko_arena_hard/matrix.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    columns = {"reply_ba": "game1_baseline_is_A", "reply_ab": "game2_model_is_A"}
    settings = {"column": columns | {"model_a": "model", "id": "prompt_idx"}, "quiet": True}
    runs = [
        swapjudge.import_run(part, out=next(folders), baseline="baseline", **settings)
        for part in (rows[:500], rows[-500:])
    ]
    (rate,) = diff(*(run.folder for run in runs)).win_rates
    own = [run.summary.matchups[0].win_rate.value for run in runs]
    assert (rate.model_a, rate.later_model_a) == (rows[0]["model"], rows[-1]["model"])
    assert [rate.before, rate.after] == pytest.approx(own)


def test_a_folder_of_release_0_1_is_compared_with_a_new_one(run, tmp_path):
    frozen = Path(__file__).parents[1] / "frozen/format-1"
    _, source, settings = json.loads((frozen / "jobs.json").read_bytes())["run"]
    rows = [json.loads(line) for line in (frozen / source).read_bytes().splitlines()]
    rows[0]["answer_a"] += " And more."
    found = diff(shutil.copytree(frozen / "run", tmp_path / "old"), run(rows, **settings).folder)
    assert (found.compares, found.pairs.other_answers) == ("checkpoints", 1)


def test_out_takes_only_a_page(judge):
    before, after = judge(winning(1, of=2)), judge(winning(2, of=2))
    with pytest.raises(SettingsError, match=r"ends in \.html"):
        diff(before, after, out=after / "calls.jsonl")
    with pytest.raises(SettingsError, match="cannot be written"):
        diff(before, after, out=after / "calls.jsonl" / "page.html")
