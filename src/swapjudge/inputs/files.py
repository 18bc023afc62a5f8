"""Opens a file, tells its format, and reads its records."""

import codecs
import gzip
import json
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import orjson

from swapjudge.errors import missing_extra
from swapjudge.inputs.delimited import delimited_records
from swapjudge.inputs.limits import LINE_TOO_LONG, MAX_DOCUMENT, MAX_LINE, TOO_DEEP
from swapjudge.inputs.problems import FileError, RowError
from swapjudge.inputs.workbook import WORKBOOK_SUFFIXES, split_sheet, workbook_records
from swapjudge.read_ahead import read_ahead

_JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
SUFFIXES = (*_JSON_SUFFIXES, *_TABLE_SUFFIXES, ".parquet", *WORKBOOK_SUFFIXES)
READ_ERRORS = (OSError, EOFError, zlib.error)

_BUFFER = 2**18
_NOT_UTF8 = "is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8)"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Records(NamedTuple):
    unit: str
    """What the numbers count."""
    numbered: Iterator[tuple[int, Any]]
    """A record that cannot be parsed comes as a `RowError`."""
    typed: bool = True
    """False where there is no null, and so an empty cell may stand for a missing value."""
    in_workbook: bool = False


def split_name(path: Path) -> tuple[str, str]:
    """A file's stem and data suffix: gpt-3.5.jsonl.gz has gpt-3.5 and .jsonl."""
    book, sheet = split_sheet(path)
    if sheet:
        return sheet, book.suffix.lower()
    bare = Path(path.stem) if path.suffix.lower() == ".gz" else path
    suffix = bare.suffix.lower()
    return (bare.stem, suffix) if suffix in SUFFIXES else (bare.name, "")


def file_records(
    path: Path, known: frozenset[str], stack: ExitStack, warn: Callable[[str], None]
) -> Records:
    """Raises `FileError` or one of `READ_ERRORS`, now or while the records are read."""
    stream = _open(split_sheet(path)[0], stack)
    head = _head(stream)
    if head.startswith(b"PAR1"):
        return Records("row", enumerate(_parquet_rows(stream), 1))
    if head.startswith(_WORKBOOK_STARTS):
        return Records("row", workbook_records(stream, path, known, warn), False, True)
    if head.startswith(b"version https://git-lfs"):
        raise FileError("is a Git LFS pointer. Fetch the file with `git lfs pull`")
    if b"\0" in head[:16]:
        raise FileError(_NOT_UTF8)
    start = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if start.startswith(b"```"):
        raise FileError("is wrapped in Markdown. Remove the lines of ``` around the data")
    suffix = split_name(path)[1]
    opens_array = start.startswith(b"[") and suffix not in _TABLE_SUFFIXES
    if opens_array or start.partition(b"\n")[0].strip() == b"{":
        return Records("item", enumerate(_document_items(stream), 1))
    if start.startswith(b"{") or suffix in _JSON_SUFFIXES:
        return Records("line", read_ahead(_json_lines(stream)))
    lines = (_decode(line, number) for number, line in _lines(stream))
    return Records("line", delimited_records(lines, known, warn), typed=False)


def _open(path: Path, stack: ExitStack) -> IO[bytes]:
    """A stream that can be rewound: telling the format needs that, and so does Parquet."""
    piped = str(path) == "-"
    stream: IO[bytes] = sys.stdin.buffer if piped else stack.enter_context(path.open("rb", _BUFFER))
    if piped or not stream.seekable():
        copy = stack.enter_context(tempfile.TemporaryFile(buffering=_BUFFER))  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        stream = copy
    if _head(stream).startswith(b"\x1f\x8b"):
        return cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
    return stream


def _head(stream: IO[bytes]) -> bytes:
    head = stream.read(4096)
    stream.seek(0)
    return head


def _decode(data: bytes, line: int) -> str:
    try:
        return data.decode("utf-8-sig" if line == 1 else "utf-8")
    except UnicodeDecodeError as error:
        raise FileError(_NOT_UTF8, line + error.object.count(b"\n", 0, error.start)) from None


def _lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each line with its number and its end, which may be a carriage return alone."""
    number, rest = 0, b""
    while chunk := rest + stream.readline(MAX_LINE + 1):
        has_inner_end = chunk.find(b"\r", 0, -2 if chunk.endswith(b"\n") else -1) >= 0
        lines = chunk.splitlines(keepends=True) if has_inner_end else [chunk]
        rest = lines.pop() if len(lines) > 1 and not chunk.endswith(b"\n") else b""
        for line in lines:
            number += 1
            if len(line) > MAX_LINE:
                raise FileError(LINE_TOO_LONG, number)
            yield number, line


def _json_lines(stream: IO[bytes]) -> Iterator[tuple[int, Any]]:
    for number, line in _lines(stream):
        try:
            yield number, _parse(line, number)
        except json.JSONDecodeError as error:
            if error.doc.strip():
                yield number, RowError(f"is not valid JSON: {error.msg} (column {error.pos + 1})")
        except RowError as error:
            yield number, error


def _document_items(stream: IO[bytes]) -> list[Any]:
    data = stream.read(MAX_DOCUMENT + 1)
    if len(data) > MAX_DOCUMENT:
        raise FileError(
            f"is larger than the limit of {MAX_DOCUMENT >> 20} MiB for one JSON document. "
            "JSONL, with one object a line, has no such limit"
        )
    try:
        document = _parse(data, 1)
    except json.JSONDecodeError as error:
        raise FileError(
            f"is not valid JSON: {error.msg} (column {error.colno}). "
            "Give one array of objects, or one object a line",
            error.lineno,
        ) from None
    except RowError as error:
        raise FileError(str(error)) from None
    return document if isinstance(document, list) else [document]


def _parse(data: bytes, line: int) -> Any:
    """orjson is fast, but refuses the NaN that Python writes and rounds integers past 64 bits."""
    try:
        value = orjson.loads(data)
        if not _may_be_rounded(value.values() if type(value) is dict else [value]):
            return value
    except (orjson.JSONDecodeError, RecursionError):
        pass
    text = _decode(data, line)
    try:
        return json.loads(text)
    except RecursionError:
        raise RowError(TOO_DEEP) from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise RowError("holds a number with too many digits") from None


def _may_be_rounded(values: Any) -> bool:
    for value in values:
        kind = type(value)
        if kind is str:
            continue
        if kind is float and abs(value) >= 2.0**63:
            return True
        if kind in (dict, list) and _may_be_rounded(value.values() if kind is dict else value):
            return True
    return False


def _parquet_rows(stream: IO[bytes]) -> Iterator[dict[str, Any]]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("parquet", "Reading Parquet") from None
    try:
        for batch in pyarrow.parquet.ParquetFile(stream).iter_batches(batch_size=256):
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise FileError(f"cannot be read as Parquet: {error}") from None
