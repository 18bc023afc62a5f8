"""Labels cannot be made again, so stored ones and saved files must keep their meaning."""

import shutil
from pathlib import Path

import pytest
from labels.labelling import better, labels_of
from support import read_rows

import swapjudge

FROZEN = Path(__file__).parents[1] / "frozen/format-2"


@pytest.fixture
def rows(out):
    shutil.copytree(FROZEN / "labelled", out)
    return read_rows(FROZEN / "labelled.jsonl")


def test_stored_labels_find_their_pairs(rows, out):
    result = swapjudge.load(out)
    wanted = {row["id"]: better(row) for row in [*rows[3:14], rows[15]]}
    assert labels_of(result) == wanted | {"pair-1": "tie", "pair-2": "tie", "pair-12": "a"}
    people = result.summary.people
    assert (people.skipped, people.lapsed, people.hand_picked) == (1, 1, 1)
    assert [person.labelled for person in people.persons] == [13, 6, 1]


def test_files_from_then_are_still_read_and_recognised(rows, out):
    store, saved = out / "labels/stored.jsonl", FROZEN / "labelled-saved.json"
    before = read_rows(store)
    swapjudge.load(out, labels=[saved, FROZEN / "labelled-sheet.csv"])
    assert read_rows(store) == before
    store.unlink()
    swapjudge.load(out, labels=saved)
    assert read_rows(store) == [line for line in before if line["person"] == "person 1"]
