"""Each refusal is followed as it is written, on the command line, and must then give way."""

import re
import shlex

import pytest
from support import read_rows

from swapjudge.cli.entry import main

PAIR = {"prompt": "q", "answer_a": "x", "answer_b": "y"}
REPLIES = {"reply_ab": "[[A]]", "reply_ba": "[[B]]"}


def answers(text, id=1, **more):
    return [{"id": id, "prompt": "q", "answer": text, **more}]


# The command, its files, which piece of advice is taken, and what stands for its capitals.
CASES = {
    "nested": ("run", [[{"data": {"prompt": "q", "answer1": "x", "answer2": "y"}}]], 0),
    "nested prompt": ("run", [[PAIR | {"prompt": {"id": "7", "full text": "why so?"}}]], 0),
    "Nectar": ("run", [[{"prompt": "q", "answers": [{"answer": "x"}, {"answer": "y"}]}]], 0),
    "list of samples": ("run", [[{"prompt": "q", "responses": ["x", "y", "z"]}]], 0),
    "RewardBench 2": ("run", [[{"prompt": "q", "chosen": ["x"], "rejected": ["y", "z"]}]], 0),
    "unknown pair": ("run", [[{"prompt": "q", "l": "x", "r": "y"}]], 0, "l", "r"),
    "unknown answer": ("run", [[{"prompt": "q", "o": "x"}], [{"prompt": "q", "o": "y"}]], 1, "o"),
    "unknown prompt": ("run", [[{"ask": "q", "answer_a": "x", "answer_b": "y"}]], 0, "ask"),
    "nothing to match": ("run", [[{"a": "q", "answer": t}] for t in "xy"], 0, "a"),
    "numbers": ("run", [[PAIR | {"label": 0}, PAIR | {"label": 1}]], 0),
    "chances": ("run", [[PAIR | {"winner_model_a": 0.4, "winner_model_b": 0.6}]], 0),
    "no label": ("run", [[PAIR | {"label": "hard"}]], 1),
    "ids of others": ("run", [[PAIR | {"id": 1}, PAIR | {"id": 1, "prompt": "r"}]], 0),
    "gold": ("run", [answers("4", prediction="x"), answers("4", prediction="y")], 0),
    "not gold": ("run", [answers("x", prediction="1"), answers("y", prediction="1")], 1),
    "gold, generated": ("run", [answers("4", generated="x"), answers("4", generated="y")], 0),
    "gold output": ("run", [[{"prompt": "q", "output": "4", "pred": t}] for t in "xy"], 0),
    "one name": ("run", [answers("x", model="m"), answers("y", model="m")], 0),
    "other ids": ("run", [answers("x"), answers("y", 2)], 0),
    "judge anew": ("run", [[PAIR | REPLIES]], 1),
    "two judges in one order": (
        "import",
        [[{"id": 1, "reply_ab": "[[A]]", "annotator": j} for j in "jk"]],
        0,
        "k",
    ),
    "two judges as one": ("import", [[REPLIES | {"id": j, "judge": j} for j in "jk"]], 1),
    "repeated index": ("import", [[REPLIES | {"idx": 1, "prompt": p} for p in "qr"]], 1),
    "repeated id": ("import", [[REPLIES | {"id": 1, "k": k} for k in "qr"]], 0, "k"),
    "positions": ("import", [[{"id": 1, "winner_ab": "[[A]]", "winner_ba": "[[B]]"}]], 0),
    "lone 1": ("import", [[REPLIES | {"id": 1, "label": 1}]], 0),
    "winner 0": ("import", [[PAIR | {"winner": n} for n in (0, 1)]], 0),
    "nested replies": ("import", [[{"r": ["[[A]]", "[[B]]"]}]], 0, "r.0", "r[-1]"),
    "unknown winner": ("import", [[PAIR | {"pick": "a"}]], 1, "pick"),
    "nested choice": ("choices", [[{"d": {"t": "q"}, "options": ["x", "y"]}]], 0, "d.t"),
}


@pytest.mark.parametrize("name", CASES)
def test_advice_works_when_followed(write, flags, out, capsys, name):
    command, files, which, *blanks = CASES[name]
    paths = [write(f"m{n}.jsonl", rows) for n, rows in enumerate(files)]
    arguments = [command, *map(str, [*paths, *(flags[-2:] if command == "import" else flags)])]
    assert main([*arguments, "--quiet"]) == 2
    advice = re.findall(r"`((?:--|swapjudge )[^`]+)`", capsys.readouterr().err)[which]
    filled = re.sub("YOURS|NAME", lambda _: blanks.pop(0), advice)
    assert main([*arguments, *shlex.split(filled)]) == 0, capsys.readouterr().err
    assert read_rows(out / "results.jsonl")


def test_too_many_matchups_are_refused_with_ways_that_work(
    write, read, refusal, notes, monkeypatch
):
    rows = [{"prompt": f"q{n}", "answer": m, "model": m} for m in "abcd" for n in range(5)]
    assert len(read(rows)) == 30
    assert "4 models meet: 30 pairs, where a baseline would make 15" in notes[-1]
    monkeypatch.setattr("swapjudge.inputs.matchups.MAX_ALL_AGAINST_ALL", 29)
    assert "30 pairs, and the limit is 29. Pass `--baseline NAME`" in refusal(rows)
    assert len(read(rows, baseline="a")) == 15


def test_the_count_of_many_files_comes_before_most_are_read(read, notes):
    read(*([{"prompt": f"q{n}", "answer": str(m)} for n in range(2)] for m in range(20)))
    assert notes[2].endswith("20 answer files like these make about 380 pairs")
    assert "and 8 more with the same columns" in notes


def test_ids_are_not_to_be_ignored_where_nothing_else_matches(refusal):
    asked = [{"id": n, "prompt": f"q{n}"} for n in (1, 2)]
    message = refusal([{"id": 1, "answer": "x"}], [{"id": 2, "answer": "y"}], questions=asked)
    assert "No prompt was answered by every model" in message
    assert "--column" not in message


@pytest.mark.parametrize("orient", ["columns", "split"])
def test_other_shapes_that_pandas_saves(tmp_path, read, refusal, orient):
    frame, path = pytest.importorskip("pandas").DataFrame([PAIR]), tmp_path / "p.json"
    frame.to_json(path, orient=orient)
    assert "orient='records', lines=True" in refusal(path)
    frame.to_json(path, orient="records", lines=True)
    assert read(path) == read([PAIR])
