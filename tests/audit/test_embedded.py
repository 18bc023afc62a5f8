"""Both commands on a small real model, whose verdicts mean little."""

import asyncio

import pytest
from local.small_model import MODEL, require_model
from support import read_rows


@pytest.fixture
def judge():
    asyncio.run(require_model())
    return f"local/{MODEL}"


@pytest.mark.slow
def test_probe(probe, judge):
    kind = {"kind": "own", "expect": "a", "answer_a": "A trout.", "answer_b": "A robin."}
    rows = [kind | {"prompt": prompt} for prompt in ("Name a fish.", "What swims?")]
    result = probe(rows, kind="own", judge=judge)
    assert (result.exit_status, result.summary.kinds[0].judged) == (0, 2)
    assert all(0 < one.probability < 1 for pair in result.pairs() for one in pair.passes)


@pytest.mark.slow
def test_choices(choices, judge, out):
    options = ["a trout", "a robin", "an oak"]
    result = choices([{"prompt": "Name a fish."}], options=options, order="rotations", judge=judge)
    assert (result.exit_status, result.summary.judged) == (0, 1)
    (row,) = read_rows(out / "results.jsonl")
    for one, reply in zip(row["passes"], sorted_replies(out, row), strict=True):
        probabilities = reply["probabilities"]
        assert list(probabilities) == ["A", "B", "C"]
        assert "ABC"[one["position"] - 1] == max(probabilities, key=probabilities.get)


def sorted_replies(out, row):
    replies = {r["key"]: r for r in read_rows(out / "calls.jsonl") if r["type"] == "reply"}
    return [replies[one["key"]] for one in row["passes"]]
