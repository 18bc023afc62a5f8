import csv
import gzip
import io
import json
import subprocess
import sys

import pytest

from swapjudge.inputs.limits import MAX_LINE

ROWS = [
    {"id": "1", "prompt": 'Say "hé"; twice,\nplease', "answer_a": " hé\thé", "answer_b": ""},
    {"id": "2", "prompt": "q", "answer_a": "NA", "answer_b": "a\u2028b"},
]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
HEADER = "prompt,answer_a,answer_b\n"


def table(separator=",", header=None, end=()):
    out = io.StringIO()
    rows = [header or ROWS[0], *(row.values() for row in ROWS)]
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows([*r, *end] for r in rows)
    return out.getvalue()


SAVED = {
    "plain.csv": table(),
    "plain.tsv": table("\t"),
    "tabs.txt": table("\t"),
    "excel.CSV": "\ufeff" + table(";").replace("\n", "\r\n"),
    "old-mac.csv": table().replace("\n", "\r"),
    "sep.csv": "sep=;\n" + table(";"),
    "title.csv": "Prompt,,,\nrun 3, by us\n,,,\n" + table() + ",,,\n\n",
    "header.csv": table(header=[" ID", "PROMPT ", "Answer A", "answer-b"]),
    "padded.csv": table(end=["", ""]),
    "zipped.csv.gz": gzip.compress(table().encode()),
    "windows.jsonl": "\ufeff\r\n" + JSONL.replace("\n", "\r\n\r\n"),
    "lines.json": JSONL,
    "zipped.jsonl.gz": gzip.compress(JSONL.encode()),
    "array.json": "\ufeff" + json.dumps(ROWS, indent=2),
    "array.jsonl": json.dumps(ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_however_saved_gives_the_clean_result(write, read, name):
    assert read(write(name, SAVED[name])) == read(ROWS)


def test_parquet(tmp_path, read):
    parquet, arrow = pytest.importorskip("pyarrow.parquet"), pytest.importorskip("pyarrow")
    parquet.write_table(arrow.Table.from_pylist(ROWS), tmp_path / "p.parquet")
    assert read(tmp_path / "p.parquet") == read(ROWS)


def test_standard_input():
    code = "from swapjudge.inputs.read import *; print(*(p.id for p in read_pairs(['-'], note=id)))"
    piped = SAVED["zipped.csv.gz"]
    done = subprocess.run([sys.executable, "-c", code], input=piped, capture_output=True)
    assert done.stdout.split() == [b"1", b"2"]


def test_typed_spaces_and_long_cells(write, read):
    (pair,) = read(write("p.csv", f'prompt, answer_a, answer_b\nq, "x, y", {"z" * 500_000}\n'))
    assert (pair.answer_a, pair.answer_b) == ("x, y", "z" * 500_000)


def test_a_table_inside_a_cell_is_not_the_header(write, read):
    cell = "Sort this:\nid,question,answer,category\n1,2,3,4"
    assert read(write("p.csv", f'{HEADER}"{cell}",x,y\n'))[0].prompt == cell


REFUSED = {
    "long-row.csv": (HEADER + '"a\nb",x,y\nq,one, two,y\n', "line 4: has 4 cells"),
    "short-row.csv": (HEADER + "q,x\n", "line 2: has 2 cells"),
    "open-quote.csv": (HEADER + 'q,x,"y\nr,x,y\n', "line 2: has a stray or unclosed quote"),
    "no-prompt.csv": (HEADER + ",x,y\n", "line 2: 'prompt' is empty"),
    "twice.csv": ("prompt,answer_a,answer_a\nq,x,y\n", "'answer_a' more than once"),
    "two-cases.csv": ("Prompt," + HEADER + "p,q,x,y\n", "'Prompt', 'prompt' could each be"),
    "sorted.csv": ("a,x,y\n" + HEADER + "q,x,y\n", "line 1: looks like data"),
    "headless.csv": ("q,x,y\nr,x,y\n", "no answers were found in the columns 'q', 'x', 'y'"),
    "header-only.csv": (HEADER, "has no rows"),
    "empty.jsonl": ("", "has no rows"),
    "latin.csv": ((HEADER + "q,x,y\nq,é,y\n").encode("cp1252"), "line 3: is not UTF-8"),
    "wide.csv": (table().encode("utf-16"), "not UTF-8"),
    "book.xlsx": (b"PK\x03\x04\x14\0", "Excel workbook"),
    "cut.jsonl": (JSONL[:-9], "line 2: is not valid JSON"),
    "cut.json": (json.dumps(ROWS, indent=1)[:-2], "line 13: is not valid JSON"),
    "cut.jsonl.gz": (SAVED["zipped.jsonl.gz"][:-12], "cannot be read"),
    "deep.jsonl": ('{"x":' + "[" * 100_000, "line 1: is nested deeper"),
    "nested.jsonl": (JSONL[:-2] + ',"x":' + "[" * 65 + "]" * 65 + "}", "'x' is nested deeper"),
    "digits.jsonl": ('{"x":' + "9" * 5000 + "}", "too many digits"),
    "escape.jsonl": ([{"\x1b[2J": 1}], r"\x1b[2J"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_gets_a_message_with_the_cause(write, refusal, name):
    content, cause = REFUSED[name]
    message = refusal(write(name, content))
    assert name in message
    assert cause in message


def test_a_missing_file_or_empty_folder_is_named(tmp_path, refusal):
    assert "nope.csv: cannot be read" in refusal(tmp_path / "nope.csv")
    assert "holds no file" in refusal(tmp_path)


def test_size_limits_count_unpacked_bytes(write, refusal, monkeypatch):
    line = gzip.compress(b'{"x":"' + b"a" * MAX_LINE + b'"}', compresslevel=1)
    assert "line 1: is longer than the limit of 16 MiB" in refusal(write("p.jsonl.gz", line))
    monkeypatch.setattr("swapjudge.inputs.files.MAX_DOCUMENT", 2**20)
    document = gzip.compress(b"[" + b" " * 2**20 + b"]")
    assert "larger than the limit of 1 MiB" in refusal(write("p.json.gz", document))
