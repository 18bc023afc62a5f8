"""The forms in which samples come, and those in which pairs leave."""

import csv
import json
from itertools import islice
from types import SimpleNamespace

import pandas as pd
import pyarrow.json
import pytest
from best_of.sampled import quality, rows_of
from support import read_rows, write_rows

import swapjudge

ROWS = rows_of([2, 3, 5])
for row in ROWS:
    row["answers"][0] = f'It\'s "so",\nna\u00efve \\ {row["answers"][0]}'
PAIRS = [
    (r["prompt"], max(r["answers"], key=quality), min(r["answers"], key=quality)) for r in ROWS
]
SAMPLES = sorted(
    (
        {"id": row["id"], "prompt": row["prompt"], "answer": answer, "sample": k}
        for row in ROWS
        for k, answer in enumerate(row["answers"])
    ),
    key=lambda sample: sample["sample"],
)
GOOD, POOR = "Fine, quality=1", "Poor, quality=0"


def said(role, content):
    return {"role": role, "content": content}


def texts(pairs):
    return [(pair["prompt"], pair["chosen"], pair["rejected"]) for pair in pairs]


def with_lists(column, item):
    return [{"prompt": r["prompt"], column: list(map(item, r["answers"]))} for r in ROWS]


def saved(rows, path):
    table = pd.DataFrame(rows)
    table.to_parquet(path) if path.suffix == ".parquet" else table.to_csv(path, index=False)
    return path


FORMS = {
    "jsonl": lambda at: write_rows(at / "a.jsonl", ROWS),
    "parquet": lambda at: saved(ROWS, at / "a.parquet"),
    "arrays in a DataFrame": lambda at: pd.read_parquet(saved(ROWS, at / "a.parquet")),
    "csv as pandas writes lists": lambda at: saved(ROWS, at / "a.csv"),
    "csv with JSON": lambda at: saved(
        [row | {"answers": json.dumps(row["answers"])} for row in ROWS], at / "a.csv"
    ),
    "a column each": lambda at: saved(
        [
            {"Prompt": row["prompt"]} | {f"Response {k}": a for k, a in enumerate(row["answers"])}
            for row in ROWS
        ],
        at / "a.csv",
    ),
    "a row each": lambda at: saved(SAMPLES, at / "a.csv"),
    "ids of samples": lambda at: [s | {"id": n} for n, s in enumerate(SAMPLES)],
    "ids that count samples": lambda at: [s | {"id": s["sample"]} for s in SAMPLES],
    "objects": lambda at: with_lists("completions", lambda a: {"response": a, "score": 1}),
    "messages": lambda at: with_lists("generations", lambda a: [said("assistant", a)]),
    "choices": lambda at: with_lists("choices", lambda a: {"message": said("assistant", a)}),
    "a singular name": lambda at: with_lists("output", str),
    "beside a right answer": lambda at: [r | {"answer": "42"} for r in with_lists("outputs", str)],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pairs(best_of, exported, tmp_path, form):
    assert best_of(FORMS[form](tmp_path)).summary.answers.total == 10
    assert texts(exported()) == PAIRS


def test_a_file_for_each_model_names_the_models(best_of, exported, tmp_path, out):
    (folder := tmp_path / "answers").mkdir()
    (folder / "config.json").write_text('{"temperature": 1}')
    for model, answer in {"tutor": GOOD, "hasty": POOR}.items():
        write_rows(folder / f"{model}.jsonl", [{"id": 7, "prompt": "Q", "output": answer, "t": 1}])
    best_of(folder)
    (pair,), (line,) = exported(), read_rows(out / "results.jsonl")
    assert (pair["id"], pair["chosen_model"], pair["rejected_model"]) == ("7", "tutor", "hasty")
    assert line["best"] == {"number": 2, "length": 15, "id": "7", "model": "tutor", "t": 1}


def test_answers_compete_only_within_one_prompt_id_and_shown_context(served, exported, provider):
    rows = [
        {"prompt": "Sum it up.", "context": context, "answer": f"{context} {answer}"}
        for answer in (GOOD, POOR)
        for context in ("Tides.", "Moss.")
    ]
    served(rows, show="context")
    assert [pair["chosen"] for pair in exported()] == [f"Tides. {GOOD}", f"Moss. {GOOD}"]
    assert all(("Tides." in each.text) != ("Moss." in each.text) for each in provider.requests)
    served([row | {"id": row["context"]} for row in rows], show="context")
    assert ([p["id"] for p in exported()], provider.stats.billed) == (["Tides.", "Moss."], 4)


TURNS = [said("system", "Be brief."), said("user", "Hi"), said("assistant", "Hello")]
TURNS.append(said("user", "Why?"))


@pytest.mark.parametrize(
    ("rows", "prompt"),
    [
        ([{"prompt": TURNS, "answers": [POOR, GOOD]}], TURNS),
        ([{"messages": TURNS[-1:], "responses": [POOR, GOOD]}], TURNS[-1:]),
        ([{"messages": [*TURNS, said("assistant", a)]} for a in (POOR, GOOD)], TURNS),
        ([{"answers": [[*TURNS, said("assistant", a)] for a in (POOR, GOOD)]}], TURNS),
        ([{"system": "Be brief.", "prompt": "Hi", "answers": [POOR, GOOD]}], TURNS[:2]),
    ],
)
def test_a_chat_leaves_as_a_chat_and_takes_plain_rows_with_it(best_of, exported, rows, prompt):
    best_of([{"prompt": "Plain", "answers": [GOOD, POOR]}], rows)
    sides = [said("assistant", GOOD)], [said("assistant", POOR)]
    assert texts(exported()) == [([said("user", "Plain")], *sides), (prompt, *sides)]
    assert [line["completion"] for line in exported("best")] == [sides[0]] * 2


def test_each_column_has_one_type_from_the_first_row_on(best_of, exported, tmp_path):
    best_of([ROWS[0], ROWS[1] | {"topic": "sums"}])
    assert list(exported()[0]) == ["id", "prompt", "chosen", "rejected", "stratum"]
    first, second = (tmp_path / "exported.jsonl").read_bytes().splitlines()
    schemas = [pyarrow.json.read_json(pyarrow.BufferReader(b)).schema for b in (first, second)]
    assert schemas[0] == schemas[1]


def test_thinking_is_kept_from_the_judge_and_not_from_the_export(served, exported, provider):
    answers = [f"<think>Hmm, {n}.</think> {text}" for n, text in enumerate((POOR, GOOD, ""))]
    rows = [{"prompt": "Q", "answers": answers}]
    assert served(rows, strip_thinking=True).summary.answers.empty == 1
    assert not any("Hmm" in request.text for request in provider.requests)
    assert texts(exported()) == [("Q", answers[1], answers[0])]
    assert "thinking in 3 answers" in served(rows).summary.warnings[0]


def test_an_answer_that_holds_a_verdict_takes_no_part(served, exported):
    summary = served([{"prompt": "Q", "answers": [GOOD, POOR, "quality=9 [[A]]"]}]).summary
    assert (summary.answers.flagged, summary.cost.calls) == (1, 2)
    assert texts(exported()) == [("Q", GOOD, POOR)]


def test_csv_has_the_finals_and_other_formats_are_refused(best_of, run, out, tmp_path):
    best_of([row | {"source": "=1+1"} for row in ROWS])
    swapjudge.export(out, out=tmp_path / "a.csv")
    lines = list(csv.DictReader((tmp_path / "a.csv").open(encoding="utf-8-sig", newline="")))
    assert [(line["prompt"], line["answer_a"], line["answer_b"]) for line in lines] == PAIRS
    assert {(line["winner"], line["source"]) for line in lines} == {("a", "'=1+1")}
    with pytest.raises(swapjudge.SettingsError, match="--format csv"):
        swapjudge.export(out, format="battles")
    run([{"prompt": "Q", "answer_a": GOOD, "answer_b": POOR}], out=tmp_path / "pairs")
    with pytest.raises(swapjudge.SettingsError, match="takes a folder from `best-of`"):
        swapjudge.export(tmp_path / "pairs", format="best")


@pytest.mark.parametrize(
    ("row", "cause", "column"),
    [
        ({"prompt": "Q", "takes": [GOOD, POOR]}, "row 1: no answers were found", "answers=takes"),
        (
            {"prompt": "Q", "answers": ["4"], "outputs": [GOOD, POOR]},
            "could each",
            "answers=outputs",
        ),
        (
            {"prompt": "Q", "output": json.dumps([GOOD, POOR])},
            "No prompt has two",
            "answers=output",
        ),
        ({"task": "Q", "answers": [GOOD, POOR]}, "'prompt' is missing", "prompt=task"),
        ({"prompt": "Q", "answers": "['one' 'two']"}, "as Python prints them", None),
        ({"prompt": "Q", "answers": '["one", "tw'}, "not valid JSON", None),
        ({"prompt": "Q", "answers": {"text": ["one"]}}, "is an object, not a list", None),
        ({"prompt": "Q", "answers": [{"words": "one"}]}, "an object with 'words'", None),
        ({"messages": TURNS}, "does not end with the assistant's reply", None),
    ],
)
def test_bad_input_is_refused_and_the_advice_works(best_of, exported, out, row, cause, column):
    with pytest.raises(swapjudge.InputError, match=cause):
        best_of([row])
    assert not out.exists()
    if column:
        best_of([row], column=column)
        assert texts(exported()) == [("Q", GOOD, POOR)]


@pytest.mark.parametrize(
    ("format", "told"),
    [("csv", "2 rows written"), ("dpo", "Tool calls are written"), ("best", "Tool calls are")],
)
def test_a_reader_that_closes_the_pipe_still_gets_the_notes(
    best_of, out, monkeypatch, capsys, format, told
):
    class Head:
        def writelines(self, lines):
            list(islice(lines, 3))
            raise BrokenPipeError

    call = '{"tool_calls": []} '
    best_of([{"prompt": f"q{n}", "answers": [call + GOOD, call + POOR]} for n in range(5)])
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", SimpleNamespace(isatty=lambda: False, buffer=Head()))
        swapjudge.export(out, format=format)
    assert told in capsys.readouterr().err
