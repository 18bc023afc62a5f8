"""Any source as rows that know their place and their columns."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from swapjudge.inputs.cells import check_workbook_cells, unpacked
from swapjudge.inputs.columns import FieldNames, Resolver, fold
from swapjudge.inputs.files import READ_ERRORS, Records, file_records
from swapjudge.inputs.generated import lacking_in
from swapjudge.inputs.known_sets import KnownSet, known_set
from swapjudge.inputs.labels import LabelMap
from swapjudge.inputs.nested import steps_of, with_paths
from swapjudge.inputs.own_csv import by_voter, is_cut, is_export
from swapjudge.inputs.problems import FileError, Place, Problems, RowError, printable, quoted
from swapjudge.inputs.row import Origin, Row
from swapjudge.inputs.values import kind_of

Source: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
"""A path, "-" for standard input, or a table: mappings, a DataFrame or a Hugging Face dataset."""


class NamedSource(NamedTuple):
    """One file or table of the input, with the name that messages give it."""

    source: Source
    name: str
    model: str
    """Whose answers these are, if the rows do not say."""
    in_folder: bool = False


def path_of(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def source_name(source: Source, table: str = "table") -> str:
    path = path_of(source)
    return table if path is None else "standard input" if str(path) == "-" else str(path)


def read_rows(
    named: NamedSource,
    names: FieldNames,
    problems: Problems,
    *,
    columns: Mapping[str, str] = {},
    labels: LabelMap | None = None,
    note: Callable[[str], None],
) -> Iterator[Row]:
    """The rows of one file or table. What cannot be read, or has no rows, goes to `problems`.

    `columns` are the user's own names for fields. A file that is only in a folder with others may
    be a list of something else, and is skipped.
    """
    name, path = named.name, path_of(named.source)
    known = Resolver(names, columns).known | {fold(steps_of(c)[0]) for c in columns.values() if c}

    def warn(text: str) -> None:
        note(printable(f"{name}: {text}"))

    if path and (lacking := lacking_in(path)):
        note(printable(lacking))
    try:
        with ExitStack() as stack:
            if path is None:
                records = Records("row", enumerate(_table_rows(named.source), 1))
            else:
                records = file_records(path, known, stack, warn)
            first, records = _peeked(records, known, warn, is_file=path is not None)
            if named.in_folder and records.unit == "item" and not isinstance(first, Mapping):
                warn("skipped, since it holds no rows with named fields")
                return
            found = known_set(first, names, columns) if isinstance(first, Mapping) else None
            origin = Origin(note, columns, labels)
            if found:
                warn(f"read as {found.name}")
                origin.chosen = {**found.columns, **columns}
                origin.labels = {**found.labels, **(labels or {})} or labels
                origin.exported = is_export(first)
            if origin.exported and "winner_ab" in names:
                records = records._replace(numbered=_of_each_voter(records))
            rows = _rows(name, records, names, origin, found, problems)
            rows = map(check_workbook_cells, rows) if records.in_workbook else rows
            yield from unpacked(map(_check_whole, rows) if origin.exported else rows, problems)
    except FileError as error:
        problems.add(Place(name, error.unit, error.line) if error.line else name, error)
    except READ_ERRORS as error:
        problems.add(name, f"cannot be read: {getattr(error, 'strerror', None) or error}")


def _peeked(
    records: Records, known: frozenset[str], warn: Callable[[str], None], *, is_file: bool
) -> tuple[Any, Records]:
    """The first record, and all. A file that is one object may hold its rows in a list."""
    top = list(islice(records.numbered, 2))
    if not top:
        raise FileError("has no rows")
    first = top[0][1]
    if len(top) == 1 and is_file and records.typed and isinstance(first, dict):
        _check_not_by_column(first, known)
        lists = [key for key, value in first.items() if _are_rows(value, known)]
        if len(lists) == 1 and not _are_rows([first], known - {"model", "dataset", "id"}):
            warn(f"the rows are those in {quoted(lists[0])}")
            return first[lists[0]][0], Records("item", enumerate(first[lists[0]], 1))
    return first, records._replace(numbered=chain(top, records.numbered))


def _are_rows(value: Any, known: frozenset[str]) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    return len(known.intersection(map(fold, value[0]))) > 1


def _check_not_by_column(document: dict[str, Any], known: frozenset[str]) -> None:
    by_index = all(isinstance(v, dict) and "0" in v for v in document.values())
    if (by_index and _are_rows([document], known)) or {"columns", "data"} <= document.keys():
        raise FileError(
            "is a table that pandas saved without names in its rows. Save it with "
            "`to_json(path, orient='records', lines=True)`"
        )


def _rows(
    name: str,
    records: Records,
    names: FieldNames,
    origin: Origin,
    found: KnownSet | None,
    problems: Problems,
) -> Iterator[Row]:
    resolve, rewrite = Resolver(names, origin.chosen).resolve, found.rewrite if found else None
    paths = {path: steps for path in origin.chosen.values() if len(steps := steps_of(path)) > 1}
    unit, numbered, typed, _ = records
    for number, record in numbered:
        place = Place(name, unit, number)
        if type(record) is dict or isinstance(record, Mapping):
            try:
                cells = rewrite(record) if rewrite else record
                if paths:
                    cells = with_paths(cells, paths)
                yield Row(place, cells, resolve(tuple(cells)), typed, origin)
            except RowError as error:
                problems.add(place, error)
        elif isinstance(record, RowError):
            problems.add(place, record)
        else:
            problems.add(place, f"is {kind_of(record)}, not an object with named fields")


def _of_each_voter(records: Records) -> Iterator[tuple[int, Any]]:
    for number, record in records.numbered:
        for each in by_voter(record) if isinstance(record, Mapping) else [record]:
            yield number, each


def _check_whole(row: Row) -> Row:
    for key in (key for key, cell in row.cells.items() if is_cut(cell)):
        row.note_once(f"{quoted(key)} was cut for a spreadsheet, and its rest is missing", "cut")
    return row


def _table_rows(table: Any) -> Iterator[Any]:
    if hasattr(table, "itertuples"):
        keys = list(table.columns)
        if len(set(keys)) < len(keys):
            raise FileError("has two columns of one name")
        if any(name is not None and name not in keys for name in table.index.names):
            table = table.reset_index(allow_duplicates=True)
            keys = list(table.columns)
        return (dict(zip(keys, row, strict=True)) for row in table.itertuples(False, None))
    if isinstance(table, Mapping):
        raise FileError("is one mapping. Give a list of rows, or one split of a dataset")
    if not isinstance(table, Iterable):
        raise FileError(f"is {kind_of(table)}, not a path or a table of rows")
    return iter(table)
