"""A resume skips the check of a large input, but only if nothing that bears on it has changed."""

import os
import threading

import pytest
from support import figures, read_rows, write_rows

import swapjudge

PADDING = "and so on " * 4000  # 60 rows pass the size from which an input is remembered
SKIPPED = "The input is unchanged: 60 pairs."


def rows(**more):
    return [
        {"id": n, "prompt": f"Q{n}", "answer_a": f"A{n} {PADDING}", "answer_b": f"B{n} {PADDING}"}
        | more
        for n in range(60)
    ]


def earlier_letter(prompt, first, second):
    return "first" if first < second else "second"


@pytest.fixture
def source(tmp_path):
    return write_rows(tmp_path / "pairs.jsonl", rows(context="A passage."))


@pytest.fixture
def judge(out, capfd):
    """Returns the result, and whether the check was skipped."""

    def judge(*sources, **settings):
        result = swapjudge.run(*sources, **{"judge": earlier_letter, "out": out} | settings)
        return result, SKIPPED in capfd.readouterr().err

    return judge


def test_a_resume_gives_what_one_run_gives(judge, source, tmp_path):
    assert not judge(source, limit=10, order="random")[1]
    source.touch()
    resumed, was_skipped = judge(source)
    whole, _ = judge(source, out=tmp_path / "whole")
    assert was_skipped and figures(resumed.summary) == figures(whole.summary)
    for name in ("results.jsonl", "inputs/pairs.jsonl"):
        assert read_rows(resumed.folder / name) == read_rows(whole.folder / name)


def test_one_changed_byte_is_seen_though_size_and_time_are_the_same(judge, source):
    assert judge(source)[0].summary.outcomes.b == 0
    before = source.stat()
    source.write_bytes(source.read_bytes().replace(b'"A59 ', b'"C59 '))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    result, was_skipped = judge(source)
    assert not was_skipped and result.summary.outcomes.b == 1


def test_another_reading_of_the_same_bytes_is_checked(judge, source):
    judge(source)
    turned = {"answer_a": "answer_b", "answer_b": "answer_a"}
    result, was_skipped = judge(source, column=turned)
    assert not was_skipped and result.summary.outcomes.b == 60
    assert judge(source, column=turned)[1]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("texts-0001.jsonl", b"A7 and", b"Z7 and"),
        ("pairs.jsonl", b'"id":"7"', b'"id":"x"'),
        ("pairs.jsonl", b'{"id":"7"', b"torn"),
    ],
)
def test_a_damaged_folder_is_restored(judge, source, out, name, old, new):
    judge(source, limit=1)
    stored = out / "inputs" / name
    assert old in stored.read_bytes()
    stored.write_bytes(stored.read_bytes().replace(old, new))
    result, was_skipped = judge(source)
    assert not was_skipped and result.summary.outcomes.a == 60
    assert {row["id"] for row in read_rows(out / "results.jsonl")} == set(map(str, range(60)))


@pytest.mark.slow
def test_a_new_file_in_a_folder_is_seen_and_a_gate_still_needs_a_baseline(judge, tmp_path):
    (folder := tmp_path / "answers").mkdir()

    def add(model):
        answers = [{"prompt": f"Q{n}", "answer": f"{model}{n} {PADDING}"} for n in range(60)]
        write_rows(folder / f"{model}.jsonl", answers)

    add("x"), add("y")
    assert [judge(folder)[1], judge(folder)[1]] == [False, True]
    with pytest.raises(swapjudge.SettingsError, match="--baseline"):
        judge(folder, margin=0.05)
    add("z")
    assert judge(folder)[0].summary.pairs.judged == 180


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-20],
        lambda data: data[:-8] + bytes([data[-8] ^ 1]) + data[-7:],  # where one text lies
    ],
)
def test_a_damaged_index_of_the_texts_is_not_used(judge, source, out, damage):
    judge(source, limit=1)
    index = out / "inputs" / "texts.index"
    index.write_bytes(damage(index.read_bytes()))
    result, was_skipped = judge(source)
    assert was_skipped and result.summary.outcomes.a == 60


def test_the_saved_index_finds_the_texts_of_every_file(judge, source, out, monkeypatch):
    judge(source, limit=1)
    more = [row | {"id": f"new {row['id']}", "prompt": f"New {row['id']}"} for row in rows()]
    write_rows(source, rows() + more)
    judge(source, limit=2)
    assert len(list((out / "inputs").glob("texts-*"))) == 2
    monkeypatch.delattr("swapjudge.store.text_index._found_in")
    assert judge(source)[0].summary.outcomes.a == 120


def test_a_lost_index_is_written_again(judge, source, out, monkeypatch):
    judge(source, limit=1)
    (out / "inputs" / "texts.index").unlink()
    judge(source, limit=2)
    monkeypatch.delattr("swapjudge.store.text_index._found_in")
    assert judge(source)[0].summary.outcomes.a == 60


def test_a_refused_input_is_not_hashed_on(judge, tmp_path):
    source = write_rows(tmp_path / "pairs.jsonl", rows())
    os.truncate(source, 2**32)  # sparse, and seconds of hashing
    threads = set(threading.enumerate())
    with pytest.raises(swapjudge.InputError):
        judge(source)
    assert set(threading.enumerate()) <= threads
