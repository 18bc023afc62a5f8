"""What swapjudge exports, it reads back; and JudgeBench's judgments."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import figures, read_rows

import swapjudge
from swapjudge.analysis.export.command import ExportSettings, export_run
from swapjudge.analysis.export.formats import cells_of
from swapjudge.inputs.own_csv import restored
from swapjudge.inputs.read import read_pairs
from swapjudge.testing import synthetic_pairs

CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "é?"}]
TEXTS = ["- apple", "'=1", "'tis", "a\r\nb\rc", "", " ", "-5", json.dumps(CHAT, separators=",:")]


@pytest.fixture
def exported(out, tmp_path):
    def exported(format="csv"):
        export_run(out, ExportSettings(format=format, out=tmp_path / "export"))
        return tmp_path / "export"

    return exported


def test_a_csv_comes_back_with_the_same_calls(run, exported):
    texts = [*TEXTS, "=" + "\U0001f600-" * 30_000]
    rows = [
        {"id": f"@{n}", "prompt": CHAT if n % 2 else "+q", "answer_a": text, "answer_b": "pear"}
        | {"model_a": "b", "model_b": "a", "-mine": "=" * 40_000, "tools": [{"name": "f"}]}
        for n, text in enumerate(texts)
    ]
    before = run(rows).summary
    path = exported()
    for ours, back in zip(*(list(read_pairs([s], note=id)) for s in (rows, path)), strict=True):
        back.extra = {name: back.extra[name] for name in ours.extra}
        assert back == ours
    assert run(path).summary.cost == before.cost


@given(st.text("'=-+@ \t\r\n5.[a", max_size=5))
def test_any_text_survives_its_cell(text):
    assert restored({"prompt": cells_of(text)[0]}) == {"prompt": text}


def test_each_outcome_survives_an_import(imported, exported, out, tmp_path):
    passes = [
        {"reply_ab": "[[A>>B]]", "reply_ba": "[[B>A]]"},
        {"reply_ab": "[[A>B]]", "reply_ba": "Hm."},
        {"reply_ab": "[[A>B]]", "reply_ba": "So", "finish_ba": "length"},
        {"reply_ab": "[[A>B]]", "error_ba": "timeout"},
        {"reply_ab": "[[A=B]]", "reply_ba": "[[A=B]]", "answer_a": "", "answer_b": ""},
    ]
    pair = {"prompt": "q", "answer_a": "x", "answer_b": "y", "model_a": "b", "model_b": "a"}
    imported([pair | {"id": n} | one for n, one in enumerate(passes)])
    imported(exported(), out=tmp_path / "again")
    before, after = (read_rows(folder / "results.jsonl") for folder in (out, tmp_path / "again"))
    assert [row["outcome"] for row in after] == ["a", "unusable", "unusable", "failed", "identical"]
    said = [(row.pop("explanation_ab"), row.pop("explanation_ba")) for row in after]
    assert after == before
    assert said[:2] == [("[[A>>B]]", "[[B>A]]"), ("[[A>B]]", "Hm.")]
    swapjudge.export(tmp_path / "again", out=tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == exported().read_bytes()


def test_a_judge_that_comes_next_inherits_no_score_or_explanation(run, exported, tmp_path):
    run([row | {"score": 7} for row in synthetic_pairs(3)])
    again = swapjudge.run(exported(), judge=lambda *_: "tie", judge_name="t", out=tmp_path / "2")
    frame = again.to_pandas()
    assert (set(frame.score), set(frame.swapjudge_score)) == ({"7"}, {0.5})
    assert [name for name in frame if "explanation" in name] == ["explanation_ab", "explanation_ba"]


def test_several_judges_come_back_as_several(imported, exported, tmp_path):
    replies = {"x": ("[[A>>B]]", "[[B>A]]"), "y": ("[[A>B]]", "[[A>B]]"), "z": ("[[B>A]]", "Hm.")}
    rows = [
        {"id": n, "judge": judge, "reply_ab": f"{n}: {ab}", "reply_ba": ba, "mine": "m"}
        for judge, (ab, ba) in replies.items()
        for n in range(2 if judge == "z" else 6)
    ]
    rows += [{"id": n, "judge": "z", "reply_ab": "[[A=B]]", "reply_ba": "[[A=B]]"} for n in (2, 3)]
    before, after = imported(rows).summary, imported(exported(), out=tmp_path / "2").summary
    assert figures(after) == figures(before)
    assert [(m.judge, figures(m)) for m in after.by_judge] == [
        (m.judge, figures(m)) for m in before.by_judge
    ]
    swapjudge.export(tmp_path / "2", out=tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == exported().read_bytes()


def test_several_criteria_come_back_one_at_a_time(run, imported, refusal, exported, tmp_path):
    rows, criteria = synthetic_pairs(8), ["right=Be right.", "brief=Be brief."]
    before = run(rows, criterion=criteria).summary
    assert "criterion" in refusal(exported(), out=tmp_path / "2")
    after = imported(exported(), where="criterion=brief", out=tmp_path / "2").summary
    assert figures(after) == figures(before.by_criterion[1])


def test_a_bad_by_leaves_no_import_behind(imported, refusal, out):
    rows = [{"id": 1, "reply_ab": "[[A]]", "reply_ba": "[[B]]", "task": "maths"}]
    assert "Did you mean 'task'?" in refusal(rows, by="tasks")
    assert not (out / "run.json").exists()
    assert imported(rows, by="task", column="stratum=task").summary.by_group.kind == "strata"


def test_training_pairs_of_three_models_can_be_judged(imported, exported, run, tmp_path):
    replies = {"id": 1, "prompt": "q", "reply_ab": "[[A]]", "reply_ba": "[[B]]"}
    sides = [
        {"model_a": a, "answer_a": a, "model_b": b, "answer_b": b} for a, b in ("xy", "xz", "yz")
    ]
    imported([replies | one for one in sides])
    run(exported("dpo"), out=tmp_path / "again")
    rows = read_rows(tmp_path / "again" / "results.jsonl")
    assert [row["model_a"] + row["model_b"] + row["label"] for row in rows] == ["xya", "xza", "yza"]


def judgebench(id, *games):
    texts = {"question": f"q{id}", "response_A": "x", "response_B": "y", "label": "A>B"}
    return {"pair_id": id, **texts, "judge_name": "any", "judgments": list(games)}


@pytest.mark.parametrize(
    "said",
    [
        lambda decision: {"response": f"So: [[{decision}]]"},
        lambda decision: {"scores": [0.1, 0.2]},
        lambda decision: {"response": "7 8"},
    ],
    ids=["replies", "a reward model", "scores as text"],
)
def test_judgebench_decisions_are_as_the_judge_saw_them(imported, out, said):
    def game(decision):
        return {"judgment": {"judge_model": "j-1", **said(decision)}, "decision": decision}

    a, b = game("A>B"), game("B>A")
    imported(
        [judgebench(1, a, b), judgebench(2, b, a), judgebench(3, a, a), judgebench(4, None, a)]
    )
    outcomes = [row["outcome"] for row in read_rows(out / "results.jsonl")]
    assert outcomes == ["a", "b", "first", "failed"]
    assert '"j-1"' in (out / "run.json").read_text()


def test_numeric_and_one_hot_winners(imported, out, tmp_path):
    sides = {"model_a": "m", "model_b": "n"}
    imported([sides | {"id": n, "winner": n} for n in range(3)], label_map="0=a,1=b,2=tie")
    assert [row["winner"] for row in read_rows(out / "results.jsonl")] == ["a", "b", "tie"]
    imported([sides | {"winner_model_a": 0, "winner_model_b": 1}], out=tmp_path / "hot")
    assert read_rows(tmp_path / "hot" / "results.jsonl")[0]["winner"] == "b"
