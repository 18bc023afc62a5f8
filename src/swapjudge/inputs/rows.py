"""Any source as rows that know their place and their columns."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from swapjudge.inputs.columns import Columns, Names, Resolver
from swapjudge.inputs.files import READ_ERRORS, Records, file_records
from swapjudge.inputs.problems import FileError, Place, Problems, RowError, printable, quoted
from swapjudge.inputs.values import as_json, kind_of, native

Source: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
"""A path, "-" for standard input, or a table: mappings, a DataFrame or a Hugging Face dataset."""

T = TypeVar("T")


@dataclass(slots=True)
class Row:
    """Its methods take our field names, and raise `RowError` with the user's column name."""

    place: Place
    cells: Mapping[Any, Any]
    columns: Columns
    typed: bool

    def has(self, field: str) -> bool:
        """Whether the column is there, whatever it holds."""
        return field in self.columns.key_of

    def get(self, field: str, convert: Callable[[Any], T | None]) -> T | None:
        """None for an absent column, a null or an empty CSV cell."""
        key_of = self.columns.key_of
        if field not in key_of:
            return None
        value = self.cells[key_of[field]]
        if type(value) is not str:
            value = native(value)
        if value is None or not (self.typed or value):
            return None
        try:
            return convert(value)
        except RowError as error:
            raise RowError(f"{quoted(key_of[field])} {error}") from None

    def need(self, field: str, convert: Callable[[Any], T], *, empty: T | None = None) -> T:
        """`empty`, if given, is what an empty CSV cell means."""
        value = self.get(field, convert)
        if value is not None:
            return value
        if not self.has(field):
            raise RowError(f"{quoted(field)} is missing (or name it: `--column {field}=YOURS`)")
        if self.typed or empty is None:
            state = "null" if self.typed else "empty"
            raise RowError(f"{quoted(self.columns.key_of[field])} is {state}")
        return empty

    def extra(self, used: frozenset[str]) -> dict[str, Any]:
        """Every column but those of the `used` fields, as JSON values."""
        extra = {}
        for key in self.columns.others(used):
            try:
                extra[as_json(str(key))] = as_json(self.cells[key])
            except RowError as error:
                raise RowError(f"{quoted(key)} {error}") from None
        return extra


def path_of(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def source_name(source: Source, table: str = "table") -> str:
    path = path_of(source)
    return table if path is None else "standard input" if str(path) == "-" else str(path)


def read_rows(
    source: Source,
    names: Names,
    problems: Problems,
    *,
    columns: Mapping[str, str] = {},
    note: Callable[[str], None],
    table: str = "table",
) -> Iterator[Row]:
    """The rows of one file or table. What cannot be read, or has no rows, goes to `problems`.

    `columns` are the user's own names for fields, and `table` names a source that is no file.
    """
    resolver, name = Resolver(names, columns), source_name(source, table)

    def warn(text: str) -> None:
        note(printable(f"{name}: {text}"))

    path = path_of(source)
    try:
        with ExitStack() as stack:
            if path is None:
                records = Records("row", enumerate(_table_rows(source), 1))
            else:
                records = file_records(path, resolver.known, stack, warn)
            yield from _rows(name, records, resolver, problems)
    except FileError as error:
        problems.add(Place(name, "line", error.line) if error.line else name, error)
    except READ_ERRORS as error:
        problems.add(name, f"cannot be read: {getattr(error, 'strerror', None) or error}")


def _rows(name: str, records: Records, resolver: Resolver, problems: Problems) -> Iterator[Row]:
    unit, numbered, typed = records
    number = 0
    for number, record in numbered:
        place = Place(name, unit, number)
        if type(record) is dict or isinstance(record, Mapping):
            try:
                yield Row(place, record, resolver.resolve(tuple(record)), typed)
            except RowError as error:
                problems.add(place, error)
        elif isinstance(record, RowError):
            problems.add(place, record)
        else:
            problems.add(place, f"is {kind_of(record)}, not an object with named fields")
    if not number:
        raise FileError("has no rows")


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
