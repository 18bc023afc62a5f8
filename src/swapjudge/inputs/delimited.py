"""CSV and TSV as spreadsheets save them and people type them."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

from swapjudge.inputs.columns import fold
from swapjudge.inputs.limits import MAX_LINE
from swapjudge.inputs.problems import FileError, RowError, listed

_SEPARATORS = ",;\t|"
_HEADER_LINES = 30
_HEADER_LENGTH = 2**16
_QUOTING = "Put a cell that holds a separator, line break or quote in quotes, and double its quotes"


class _Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    spaced: bool
    """Typed with a space after each separator, which is then no part of a cell."""


def delimited_records(
    lines: Iterator[str], known: frozenset[str], warn: Callable[[str], None]
) -> Iterator[tuple[int, Any]]:
    """Each row as a dict, with the line on which it starts."""
    # The csv module has one limit for the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    lines = _plain_line_ends(lines)
    top = list(islice(lines, _HEADER_LINES))
    header = _find_header(top, known)
    if header is None:
        return
    _check_title(top[: header.line - 1], header, warn)
    names = _column_names(header)
    named = max(n for n, cell in enumerate(header.cells, 1) if cell.strip())
    unnamed = [name for name, cell in zip(names, header.cells, strict=True) if not cell.strip()]
    for line, cells in _rows(chain(top[header.line :], lines), header):
        if not named <= len(cells) <= len(names):
            yield line, RowError(f"has {len(cells)} cells, the header has {named}. {_QUOTING}")
            continue
        record = dict(zip(names, cells, strict=False))
        for name in unnamed:
            if not record.get(name):
                record.pop(name, None)
        yield line, record


def _plain_line_ends(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if "\r" in line:
            yield from io.StringIO(line, newline=None)
        else:
            yield line


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:_HEADER_LENGTH]], delimiter=separator, skipinitialspace=True), [])


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _find_header(top: list[str], known: frozenset[str]) -> _Header | None:
    """The first line and separator that give the most known names, else the first table row."""
    quotes_above = accumulate((line.count('"') for line in top), initial=0)
    readings = [
        _Header(number, separator, cells, line.count(separator + " ") >= len(cells) - 1)
        for number, (line, quotes) in enumerate(zip(top, quotes_above, strict=False), 1)
        if quotes % 2 == 0 and line.strip(_SEPARATORS + ' "\n')
        for separator in _SEPARATORS
        if _filled(cells := _split(line, separator))
    ]

    def merit(header: _Header) -> tuple[int, bool, int, int]:
        recognised = len(known.intersection(map(fold, header.cells)))
        # One known word is as likely to be a title or a value.
        telling = recognised if recognised > 1 else 0
        return telling, _filled(header.cells) > 1, -header.line, len(header.cells)

    return max(readings, key=merit, default=None)


def _check_title(above: list[str], header: _Header, warn: Callable[[str], None]) -> None:
    filled = [_filled(_split(line, header.separator)) for line in above]
    for number, count in enumerate(filled, 1):
        if count >= max(3, _filled(header.cells)):
            raise FileError(f"looks like data, but the header is on line {header.line}", number)
    if any(filled):
        warn(f"the header is on line {header.line}, and what is above it was skipped")


def _column_names(header: _Header) -> list[str]:
    names = [cell.strip() or f"column {n}" for n, cell in enumerate(header.cells, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise FileError(f"the header has {listed(repeated)} more than once", header.line)
    return names


def _rows(lines: Iterator[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Leaves out empty rows, and the header where files were joined end to end."""
    reader = csv.reader(
        lines, delimiter=header.separator, skipinitialspace=header.spaced, strict=True
    )
    line = header.line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and cells != header.cells:
                yield line, cells
            line = header.line + 1 + reader.line_num
    except csv.Error as error:
        raise FileError(
            f"has a stray or unclosed quote, or too long a cell ({error}). {_QUOTING}", line
        ) from None
