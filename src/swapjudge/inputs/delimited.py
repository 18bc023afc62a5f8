"""CSV and TSV as spreadsheets save them and people type them."""

import csv
from collections.abc import Callable, Iterator
from itertools import accumulate, chain, islice
from typing import Any

from swapjudge.inputs.header import (
    HEADER_LINES,
    QUOTING,
    Header,
    best_header,
    check_title,
    filled,
    records_under,
)
from swapjudge.inputs.limits import MAX_LINE
from swapjudge.inputs.own_csv import is_export
from swapjudge.inputs.problems import FileError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_HEADER_LENGTH = 2**16  # characters of a line that are tried as a header; below csv's cell limit


def delimited_records(
    lines: Iterator[str], known: frozenset[str], warn: Callable[[str], None]
) -> Iterator[tuple[int, Any]]:
    """Each row as a dict, with the line on which it starts. `lines` keep their own ends."""
    # The csv module has one limit for the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    top = list(islice(lines, HEADER_LINES))
    readings = _readings(list(map(_plain_end, top)))
    if not readings:
        return
    header = best_header([reading for reading, _ in readings], known)
    separator = next(separator for reading, separator in readings if reading is header)
    if len(header.cells) == 1:  # a comma is then part of a text, in quotes or not
        separator = _NO_SEPARATOR
    check_title((_split(line, separator) for line in top[: header.line - 1]), header, "line", warn)
    below: Iterator[str] = chain(top[header.line :], lines)
    if not is_export(header.cells):  # in ours, a line end within a cell is the text's own
        below = map(_plain_end, below)
    # Where the header is typed with a space after each separator, that is no part of a cell.
    spaced = top[header.line - 1].count(separator + " ") >= max(len(header.cells) - 1, 1)
    yield from records_under(header, _rows(below, header.line + 1, separator, spaced), "line")


def _plain_end(line: str) -> str:
    return line.rstrip("\r\n") + "\n" if "\r" in line else line


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:_HEADER_LENGTH]], delimiter=separator, skipinitialspace=True), [])


def _readings(top: list[str]) -> list[tuple[Header, str]]:
    """Each line that is not within a cell, split by each separator."""
    quotes_above = accumulate((line.count('"') for line in top), initial=0)
    return [
        (Header(number, cells), separator)
        for number, (line, quotes) in enumerate(zip(top, quotes_above, strict=False), 1)
        if quotes % 2 == 0 and line.strip(_SEPARATORS + ' "\n')
        for separator in _SEPARATORS
        if filled(cells := _split(line, separator))
    ]


def _rows(
    lines: Iterator[str], first: int, separator: str, spaced: bool
) -> Iterator[tuple[int, list[str]]]:
    """Leaves out empty rows."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    line = first
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise FileError(
            f"has a stray or unclosed quote, or too long a cell ({error}). {QUOTING}", line
        ) from None
