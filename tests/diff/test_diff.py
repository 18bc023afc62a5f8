import csv
import gzip
import json
import random

import pytest
from support import cli

import swapjudge
from swapjudge.analysis.diff.command import DiffSettings, diff_runs
from swapjudge.errors import SettingsError
from swapjudge.jobs.imported.job import ImportSettings, import_judgments
from swapjudge.report.markdown import to_markdown

WINS, LOSES, FLIPS = ("[[A]]", "[[B]]"), ("[[B]]", "[[A]]"), ("[[A]]", "[[A]]")
PAIRS = [{"id": n, "prompt": f"q{n}", "answer_a": "yes", "answer_b": "no"} for n in range(200)]


def diff(before, after):
    return diff_runs(before, after, DiffSettings())


def judged(replies, **more):
    return [{"id": n, "reply_ab": ab, "reply_ba": ba, **more} for n, (ab, ba) in enumerate(replies)]


@pytest.fixture
def imported(folders):
    return lambda rows: import_judgments([rows], ImportSettings(out=next(folders))).folder


@pytest.mark.parametrize("judge", ["GPT-4", "ChatGPT", "Falcon"])
def test_what_examples_do_to_a_judge_on_llmbar(public_data, imported, judge):
    wanted = {"judge": judge, "subset": "LLMBar_Natural"}.items()
    with (public_data / "llmbar/published.csv").open(encoding="utf-8") as file:
        published = {r["strategy"]: r for r in csv.DictReader(file) if wanted <= r.items()}
    with gzip.open(public_data / "llmbar/replies.jsonl.gz") as file:
        rows = [row for row in map(json.loads, file) if wanted <= row.items()]
    plain, *shots = ("Vanilla", "Vanilla_1shot", "Vanilla_2shot")
    runs = {s: imported([row for row in rows if row["strategy"] == s]) for s in (plain, *shots)}
    for strategy in shots:
        found = diff(runs[plain], runs[strategy])
        for figure, column in ((found.consistency, "equal"), (found.accuracy, "correct_average")):
            cells = (published[s][column] for s in (plain, strategy))
            before, after = (float(cell.split()[-1].rstrip("%")) / 100 for cell in cells)
            assert (figure.before, figure.after) == pytest.approx((before, after))
            assert figure.change.value == pytest.approx(after - before)
        traded = judge == "GPT-4" or (judge, strategy) == ("ChatGPT", "Vanilla_1shot")
        assert any("rose while accuracy fell" in line for line in found.warnings) == traded


@pytest.mark.slow
def test_a_regression_through_the_command_line(imported):
    good = imported(judged([WINS] * 40, label="a"))
    bad = imported(judged([WINS] * 20 + [FLIPS] * 19 + [LOSES], label="a"))
    done = cli("diff", good, bad, "--check", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["consistency"]["change"]["value"]) == (4, -19 / 40)
    assert (found["accuracy"]["after"], found["agreement"]["winner"]["value"]) == (29.5 / 40, 0.5)
    assert found["first_position"]["after"] == 59 / 80
    assert (len(found["changed"]), found["changed"][0]["id"]) == (20, "39")
    assert (found["cost"], found["noise"]) == (None, None)
    done = cli("diff", bad, good, "--check", "--markdown")
    assert (done.returncode, "| consistency | 52.5% | 100.0% |" in done.stdout) == (0, True)
    assert cli("diff", good, bad).returncode == 0


def test_replies_that_can_no_longer_be_read_are_a_regression(imported):
    found = diff(imported(judged([WINS] * 40)), imported(judged([WINS, ("Hm.", "Hm.")] * 20)))
    assert (found.consistency.pairs, found.consistency.change.value) == (20, 0)
    assert [gate.name for gate in found.gates if not gate.passed] == ["judged"]


def test_check_fails_with_nothing_to_check(imported):
    rows = judged([("[[A]]", None)] * 5)
    assert not diff(imported(rows), imported(rows)).passed


@pytest.mark.parametrize("other_names", [False, True])
def test_pairs_match_whichever_side_is_a(imported, other_names):
    def rows(replies, sides, **more):
        return [
            {"id": n, "prompt": f"q{n}", "answer_a": sides[0], "answer_b": sides[1]}
            | {"model_a": sides[0], "model_b": sides[1], "reply_ab": ab, "reply_ba": ba, **more}
            for n, (ab, ba) in enumerate(replies)
        ]

    turned = rows([LOSES, WINS, FLIPS], "yx", label="b")[::-1]
    if other_names:
        turned = [row | {"id": f"other {row['id']}", "model_a": "z"} for row in turned]
    found = diff(imported(rows([WINS, LOSES, FLIPS], "xy")), imported(turned))
    assert (found.pairs.shared, found.changed, found.agreement.pick.value) == (3, [], 1)
    assert (found.accuracy.before, found.accuracy.after) == (0.5, 0.5)


def test_edited_answers_and_labels_are_told(imported):
    before = judged([WINS] * 4, prompt="?", answer_a="x", answer_b="y", label="a", judge="one")
    after = [before[0] | {"answer_a": "z"}, before[1] | {"label": "b"}, *before[2:]]
    found = diff(imported(before), imported([row | {"judge": "other"} for row in after]))
    assert (found.pairs.shared, found.pairs.other_texts, found.pairs.other_labels) == (3, 1, 1)
    assert (found.accuracy.change.value, len(found.warnings)) == (0, 2)
    checkpoints = diff(imported(before), imported(after))
    assert (checkpoints.compares, checkpoints.pairs.shared) == ("checkpoints", 4)
    assert (checkpoints.accuracy, checkpoints.agreement) == (found.accuracy, found.agreement)


def test_settings_and_cost_of_two_runs(run, folders):
    example = {"prompt": "?", "answer_a": "x", "answer_b": "y", "label": "a"}
    before = run(PAIRS[:20], out=next(folders), price="1,2")
    after = run(PAIRS[:20], out=next(folders), price="1,2", examples=[example], temperature=0.5)
    found = diff(before.folder, after.folder)
    assert sorted(found.differences) == [
        "parameter temperature (was not set, is 0.5)",
        "the prompt's examples (0, then 1)",
    ]
    paid = [1000 * result.summary.cost.usd / 20 for result in (before, after)]
    assert [found.cost.before, found.cost.after] == pytest.approx(paid)
    assert (found.cost.change.low > 0, found.noise) == (True, None)
    assert "1,000 pairs cost" in to_markdown(found)


def test_pending_pairs_are_left_out(run, folders):
    whole = run(PAIRS[:20], out=next(folders), price="1,2").folder
    found = diff(whole, run(PAIRS[:20], out=next(folders), price="1,2", limit=5).folder)
    assert (found.pairs.judged, found.cost.pairs, found.judged.pairs) == (5, 5, 5)
    assert (found.changed, found.cost.change.value) == ([], 0)
    assert "not complete" in found.warnings[0]


@pytest.mark.parametrize("biased", [False, True])
def test_a_repeated_run_tells_order_from_chance(folders, biased):
    def repeat(seed):
        def judge(prompt, first, second):
            if biased and prompt.endswith(("0", "1", "2")):
                return "first"
            right = random.Random(f"{seed}{prompt}{first}").random() < 0.9
            return "first" if right == (first == "yes") else "second"

        return swapjudge.run(PAIRS, judge=judge, out=next(folders), quiet=True).folder

    found = diff(repeat(1), repeat(2))
    assert (found.same_settings, found.differences) == (True, [])
    effect = found.noise.order_effect
    assert effect.low < (0.3 if biased else 0) < effect.high
    assert ("Order accounts" in " ".join(found.sentences)) == biased


def test_runs_that_cannot_be_compared(imported):
    one, numbered = imported(judged([WINS])), [{"reply_ab": "[[A]]"}]
    for before, after, cause in [
        (one, one, "same folder"),
        (one, imported(judged([WINS], model_a="x", model_b="y")), "share no pair"),
        (imported(numbered), imported(numbered), "neither ids nor texts"),
        (one, one / "inputs", "not a run folder"),
    ]:
        with pytest.raises(SettingsError, match=cause):
            diff(before, after)


@pytest.fixture
def ran(folders):
    def run(judge, **settings):
        rows = [pair | {"label": "a"} for pair in PAIRS]
        return swapjudge.run(rows, judge=judge, out=next(folders), quiet=True, **settings).folder

    return run


def always_first(prompt, first, second):
    return "first"


@pytest.mark.parametrize("order", ["both", "random", "fixed"])
def test_accuracy_in_a_fixed_order_is_not_compared(ran, order):
    found = diff(ran(always_first, order=order), ran(always_first, order="fixed"))
    assert (found.accuracy, found.passed, found.win_rates[0].change.value) == (None, False, 0)
    assert any("Accuracy is not compared" in line for line in found.warnings)


def test_one_judge_in_other_orders_shows_no_change(ran):
    found = diff(ran(always_first), ran(always_first, order="fixed", swap_share=0.2))
    assert (found.win_rates[0].change.value, found.changed) == (0, [])
    assert (found.accuracy.before, found.accuracy.after, found.accuracy.pairs) == (0.5, 0.5, 40)
    assert "settings are the same" not in " ".join(found.sentences)


def test_a_judge_that_collapsed_into_ties_gets_a_warning(imported):
    found = diff(imported(judged([WINS, FLIPS] * 20)), imported(judged([("[[C]]", "[[C]]")] * 40)))
    assert (found.ties.before, found.ties.after) == (0, 1)
    moved, tied = found.warnings
    assert "A win rate moved" in moved and "calls a tie in 100.0%" in tied


def answered(changed, **later):
    """200 pairs that A wins, but for those whose answer changed."""
    before = [row | judged([WINS])[0] | {"id": row["id"], "model_a": "v1"} for row in PAIRS]
    worse = {"answer_a": "maybe", "reply_ab": LOSES[0], "reply_ba": LOSES[1]}
    after = [row | (worse if n < changed else {}) for n, row in enumerate(before)]
    return before, [row | {key: make(row) for key, make in later.items()} for row in after]


@pytest.mark.slow
@pytest.mark.parametrize("changed", [1, 174])
@pytest.mark.parametrize(
    "later",
    [{}, {"model_a": lambda row: "v2"}, {"id": lambda row: f"{row['id']} {row['answer_a']}"}],
    ids=["same names", "renamed", "other ids"],
)
def test_no_pass_on_the_answers_that_did_not_change(imported, changed, later):
    found = diff(*map(imported, answered(changed, **later)))
    assert [(gate.name, gate.passed) for gate in found.gates] == [("win_rate", changed == 1)]
    assert [(rate.pairs, rate.after) for rate in found.win_rates] == [(200, 1 - changed / 200)]

    before, after = answered(changed, **later, judge=lambda row: "other")
    found = diff(imported([row | {"judge": "one"} for row in before]), imported(after))
    assert [(gate.name, gate.passed) for gate in found.gates] == [("shared", False)]
    assert (found.passed, found.win_rates, found.pairs.replaced) == (False, [], changed)
    assert f"changed in {changed} of 200 pairs" in found.sentences[0]
    assert any("an answer or the prompt" in difference for difference in found.differences)


@pytest.mark.slow
def test_runs_that_overlap_little_pass_no_gate_but_a_subset_can(imported):
    rows, _ = answered(0)
    assert not diff(imported(rows[:120]), imported(rows[80:])).passed
    assert diff(imported(rows), imported(rows[:50])).passed
    assert [gate.name for gate in diff(imported(rows), imported(rows[:5])).gates] == ["data"]
