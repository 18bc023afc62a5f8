"""The table in an Excel or OpenDocument workbook."""

import os
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from swapjudge.inputs.header import (
    HEADER_LINES,
    Header,
    best_header,
    check_title,
    filled,
    records_under,
)
from swapjudge.inputs.limits import MAX_DOCUMENT
from swapjudge.inputs.problems import FileError, listed, quoted

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_EXACT_DIGITS = 15  # a spreadsheet rounds longer numbers


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """book.xlsx#old is the sheet `old` of book.xlsx."""
    for suffix in WORKBOOK_SUFFIXES:
        at = path.name.lower().find(suffix + "#")
        if at >= 0 and not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a long name
            end = at + len(suffix)
            return path.with_name(path.name[:end]), path.name[end + 1 :]
    return path, None


def workbook_records(
    stream: IO[bytes], path: Path, known: frozenset[str], warn: Callable[[str], None]
) -> Iterator[tuple[int, Any]]:
    """Each row of the one sheet that holds data, with its number."""
    sheets = _sheets(stream, split_sheet(path)[1])
    headers = {name: header for name, rows in sheets.items() if (header := _header(rows, known))}
    if not headers:
        return
    names = [name for name, header in headers.items() if header.recognised(known)] or [*headers]
    if len(names) > 1:
        raise FileError(
            f"has a table in each of the sheets {listed(names)}. Name each sheet to be read, "
            f'as in `"{path}#{names[0]}"`'
        )
    if others := [name for name in headers if name != names[0]]:
        warn(f"the sheet {quoted(names[0])} is read, and not {listed(others)}")
    rows, header = sheets[names[0]], headers[names[0]]
    check_title(rows[: header.line - 1], header, "row", warn)
    below = enumerate(rows[header.line :], header.line + 1)
    yield from records_under(header, ((n, [*map(_cell, r)]) for n, r in below if filled(r)), "row")


def _sheets(stream: IO[bytes], wanted: str | None) -> dict[str, list[list[Any]]]:
    """The sheet that is wanted, or else all that are not hidden."""
    import python_calamine as calamine  # only a workbook should wait for it to load

    try:
        _check_size(stream)
        book = calamine.load_workbook(stream)
        if wanted is not None and wanted not in book.sheet_names:
            raise FileError(f"there is no such sheet, only {listed(book.sheet_names)}")
        shown = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        return {
            name: _rows(book.get_sheet_by_name(name)) for name in ([wanted] if wanted else shown)
        }
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise FileError(
            f"cannot be read as an Excel workbook ({error}). If it has a password, save it "
            "without; if it is a zip archive, unpack it"
        ) from None


def _check_size(stream: IO[bytes]) -> None:
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_DOCUMENT:
                raise FileError(
                    f"unpacks to more than the limit of {MAX_DOCUMENT >> 20} MiB for a workbook. "
                    "Save it as CSV UTF-8, which has no such limit"
                )
    stream.seek(0)


def _rows(sheet: Any) -> list[list[Any]]:
    """A cell that is merged over several rows belongs to each."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and filled(row):
                row[left] = rows[top][left]
    return rows


def _header(rows: list[list[Any]], known: frozenset[str]) -> Header | None:
    readings = [
        Header(number, [str(_cell(value)) for value in row])
        for number, row in enumerate(rows[:HEADER_LINES], 1)
        if filled(row)
    ]
    return best_header(readings, known) if readings else None


def _cell(value: Any) -> Any:
    """A workbook holds every number as a float. Line ends become \\n, as in a CSV file."""
    if type(value) is float and value.is_integer() and abs(value) < 10**_EXACT_DIGITS:
        return int(value)
    return value.replace("\r\n", "\n") if type(value) is str else value
