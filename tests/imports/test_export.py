import csv
import io

import pytest
from support import cli, figures, read_rows, write_rows

import swapjudge
from swapjudge.analysis.export.command import ExportSettings, export_run
from swapjudge.errors import SettingsError
from swapjudge.testing import synthetic_pairs

REPLIES = {
    "a": ("[[A]]", "[[B]]"),
    "b": ("[[B]]", "[[A]]"),
    "tie": ("[[C]]", "[[C]]"),
    "first": ("[[A]]", "[[A]]"),
    "partial": ("[[A]]", "[[C]]"),
    "unusable": ("[[A]]", "Hm."),
}


def row(id, **more):
    ab, ba = REPLIES[id]
    texts = {"prompt": f"{id}?", "answer_a": "caf\u00e9\nnoir", "answer_b": "tea"}
    names = {"id": id, "model_a": "x", "model_b": "y"}
    return {**names, **texts, "reply_ab": ab, "reply_ba": ba, **more}


@pytest.fixture
def export(out, tmp_path):
    def export(format, to=tmp_path / "export", **settings):
        export_run(out, ExportSettings(format=format, out=to, **settings))
        if format != "csv":
            return read_rows(to)
        with to.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return export


def test_csv_has_every_finished_pair_and_can_be_imported(imported, export, tmp_path):
    before = imported([row(id, outcome="mine") for id in REPLIES]).summary
    rows = export("csv", tmp_path / "pairs.csv")
    assert [one["outcome"] for one in rows] == list(REPLIES)
    assert (rows[3]["winner_ab"], rows[3]["winner_ba"], rows[3]["pick_ba"]) == ("a", "b", "first")
    assert (rows[0]["answer_a"], rows[0]["input_outcome"]) == ("caf\u00e9\nnoir", "mine")
    assert (rows[5]["winner"], rows[5]["problem_ba"]) == ("", "no verdict in the reply")
    after = imported(tmp_path / "pairs.csv", out=tmp_path / "again").summary
    assert (after.outcomes, after.matchups) == (before.outcomes, before.matchups)


@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1", " \n=1", "\uff1d1"])
def test_no_cell_is_a_formula(imported, export, formula):
    imported([row("a", answer_a=formula, **{formula: formula}, score=-1.5)])
    (found,) = export("csv")
    assert found["answer_a"] == found[f"'{formula}"] == f"'{formula}"
    assert found["score"] == "-1.5"


def test_a_cell_too_long_for_a_spreadsheet_is_cut_openly(imported, export, capsys):
    imported([row("a", answer_a="\U0001f600" * 20_000)])
    (found,) = export("csv")
    assert found["answer_a"] == "\U0001f600" * 16_000 + " [cut: 4,000 more characters]"
    assert "1 cell cut" in capsys.readouterr().err


def test_battles_follow_the_policy(imported, export, tmp_path):
    before = imported([row(id) for id in REPLIES if id != "unusable"]).summary

    def winners(policy):
        return [battle["winner"] for battle in export("battles", on_flip=policy)]

    assert winners(None) == ["model_a", "model_b", "tie", "tie", "tie"]
    assert winners("drop") == ["model_a", "model_b", "tie"]
    passes = export("battles", on_flip="average")
    after = imported(passes, out=tmp_path / "again").summary
    (expected,) = figures(before)["matchups"]
    without_texts = [expected | {"length_controlled": None, "withheld": {}}]
    assert figures(after) == figures(before) | {"matchups": without_texts}


def test_training_pairs_come_from_consistent_verdicts_only(imported, export, capsys):
    single, steered = row("a", reply_ba=None) | {"id": 1}, row("a", answer_a="[[A]]") | {"id": 2}
    imported([*map(row, REPLIES), single, steered])
    found = [(one["prompt"], one["chosen"], one["rejected_model"]) for one in export("dpo")]
    assert found == [("a?", "caf\u00e9\nnoir", "y"), ("b?", "tea", "x")]
    assert "2 whose orders disagree" in capsys.readouterr().err


def test_one_conversation_makes_all_training_pairs_messages(imported, export, capsys):
    imported([row("a", system="Be brief."), row("b")])
    assert export("dpo")[1]["chosen"] == [{"role": "assistant", "content": "tea"}]
    assert "Tool calls" not in capsys.readouterr().err


def test_training_pairs_say_that_their_tool_calls_are_text(imported, export, capsys):
    call = {"id": "c1", "type": "function", "function": {"name": "brew", "arguments": "{}"}}
    imported([row("a", answer_a=[{"role": "assistant", "tool_calls": [call]}])])
    assert "brew" in export("dpo")[0]["chosen"]
    assert "Tool calls are written as the judge saw them" in capsys.readouterr().err


@pytest.mark.slow
def test_an_unfinished_run_exports_what_is_done(run, out):
    pairs = [{"id": n, "prompt": f"q{n}", "answer_a": "x", "answer_b": "y"} for n in range(6)]
    run(pairs, limit=4)
    done = cli("export", out, "--format", "csv")
    assert len(list(csv.DictReader(io.StringIO(done.stdout)))) == 4
    assert (done.returncode, done.stderr) == (0, "4 rows written; pairs left out: 2 pending\n")


def test_refusals_leave_files_as_they_are(imported, export, out, tmp_path):
    imported([{"id": 1, "reply_ab": "[[A]]", "reply_ba": "[[B]]"}])
    export("battles")
    with pytest.raises(SettingsError, match="1 without their texts"):
        export("dpo")
    assert len(read_rows(tmp_path / "export")) == 1
    with pytest.raises(SettingsError, match="part of the run folder"):
        export("csv", out / "calls.jsonl")
    assert swapjudge.load(out).summary.outcomes.a == 1


@pytest.mark.slow
def test_a_probe_exports_as_csv_only(flags, export):
    assert cli("probe", *flags, "--kind", "identical", "--language", "en").returncode == 0
    assert len(export("csv")) >= 20
    with pytest.raises(SettingsError, match="is a probe"):
        export("dpo")


@pytest.mark.slow
def test_choices_are_refused(flags, export, tmp_path):
    path = write_rows(tmp_path / "tickets.jsonl", [{"prompt": "?", "options": ["x", "y", "z"]}])
    cli("choices", path, *flags)
    with pytest.raises(SettingsError, match="holds choices"):
        export("csv")


@pytest.mark.slow
def test_a_screen_exports_the_pairs_that_it_asked_about(flags, export, out, tmp_path):
    answers = [
        {"id": n, "prompt": f"q{n}", "model": model, "answer": f"{model} says {n}"}
        for model in ("base", "p", "q", "r", "s")
        for n in range(60)
    ]
    path = write_rows(tmp_path / "answers.jsonl", answers)
    assert cli("screen", path, "--baseline", "base", "--top-k", 2, *flags).returncode == 0
    results = read_rows(out / "results.jsonl")
    fields = ("id", "model_a", "outcome", "stage")
    assert [[one[field] for field in fields] for one in export("csv")] == [
        [one[field] or "" for field in fields] for one in results
    ]
    assert len(export("battles", on_flip="tie")) == len(results)
    assert len(export("dpo")) == sum(one["outcome"] in ("a", "b") for one in results)


def test_csv_has_the_score_and_each_orders_explanation(imported, export):
    imported([row(id) for id in REPLIES] + [row("b", reply_ab="=Wrong, so [[B]]") | {"id": "f"}])
    rows = export("csv")
    assert [one["score"] for one in rows] == ["1.0", "0.0", "0.5", "0.5", "0.5", "", "0.0"]
    said = [(one["explanation_ab"], one["explanation_ba"]) for one in rows]
    assert said == [*REPLIES.values(), ("'=Wrong, so [[B]]", "[[A]]")]
    assert [one["score"] for one in export("csv", on_flip="drop")[3:5]] == ["", ""]
    assert [one["score"] for one in export("csv", on_flip="average")[3:5]] == ["0.5", "0.75"]


def test_a_verdict_that_was_only_recorded_has_no_explanation(imported, export):
    imported([{"id": 1, "winner_ab": "a", "winner_ba": "a"}])
    assert export("csv")[0]["explanation_ab"] == ""


def test_several_judges_give_their_majority_and_each_ones_words(imported, export):
    votes = {"x": "b", "y": "a", "z": "a"}
    imported([row(vote, judge=judge) | {"id": 1, "prompt": "q"} for judge, vote in votes.items()])
    (found,) = export("csv")
    assert (found["winner"], found["score"], found["winner_ab"]) == ("a", "1.0", "")
    assert [found[f"score[judge={judge}]"] for judge in votes] == ["0.0", "1.0", "1.0"]
    assert [found[f"explanation_ab[judge={j}]"] for j in votes] == ["[[B]]", "[[A]]", "[[A]]"]
    assert [(b["winner"], b["judge"]) for b in export("battles")] == [("model_a", "x + y + z")]
    assert [one["chosen_model"] for one in export("dpo")] == ["x"]


def test_several_criteria_have_no_one_winner(run, export, provider, out, tmp_path):
    provider.script = lambda request: "Long. [[C]]" if "Be brief." in str(request.body) else None
    pairs, criteria = synthetic_pairs(4, win_rate=1), ["right=Be right.", "brief=Be brief."]
    summary = run(pairs, criterion=criteria).summary
    rows = export("csv")
    for part in summary.by_criterion:
        scores = [float(one[f"score[criterion={part.criterion}]"]) for one in rows]
        assert sum(scores) / 4 == part.matchups[0].win_rate.value
    assert {(r["score"], r["explanation_ba[criterion=brief]"]) for r in rows} == {
        ("", "Long. [[C]]")
    }
    for format in ("battles", "dpo"):
        with pytest.raises(SettingsError, match=r"one winner for each pair.*--reuse"):
            export(format)
    one = run(pairs, criterion=criteria[1], reuse=out, out=tmp_path / "one")
    assert swapjudge.export(one.folder, format="battles", out=tmp_path / "battles") == 4
    assert provider.stats.requests == 16
