"""Writes and reads JSONL files that the journal and the input can always remake."""

import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import orjson

from swapjudge.errors import SettingsError
from swapjudge.store.folder import RunFolder, replacing
from swapjudge.store.journal import end_last_line

T = TypeVar("T")
_encoded = partial(orjson.dumps, default=bytes.hex, option=orjson.OPT_APPEND_NEWLINE)
"""A line of JSON, with any hashes in hex."""


def add_input_columns(line: dict[str, Any], columns: dict[str, Any]) -> None:
    """A user's column whose name is taken becomes input_NAME."""
    for name, value in columns.items():
        while name in line:
            name = f"input_{name}"
        line[name] = value


def write_lines(path: Path, lines: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as file:
        file.writelines(map(_encoded, lines))


@dataclass(frozen=True)
class RowFile(Generic[T]):
    """A file in inputs/ with a job's rows, which hold hashes in place of their texts."""

    name: str
    line_of: Callable[[T], dict[str, Any]]
    row_of: Callable[[Any], T]

    def write(self, folder: RunFolder, rows: Iterable[T]) -> None:
        write_lines(folder.inputs / self.name, map(self.line_of, rows))

    def read(self, folder: RunFolder) -> list[T]:
        path = folder.inputs / self.name
        try:
            with path.open("rb") as file:
                rows = [self.row_of(orjson.loads(line)) for line in file]
            if not rows:
                raise ValueError("it is empty")
        except (FileNotFoundError, LookupError, TypeError, ValueError, struct.error) as error:
            raise SettingsError(
                f"{path} cannot be read ({error}). Running the original command restores the "
                "file, and repeats no call."
            ) from None
        return rows


class LineStream:
    """Gathers lines, which another thread appends to their file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: list[bytes] = []
        end_last_line(path)

    def append(self, result: dict[str, Any]) -> None:
        self._lines.append(_encoded(result))

    def flush(self) -> None:
        if lines := self._lines[:]:
            del self._lines[: len(lines)]
            with suppress(OSError), self._path.open("ab") as file:
                file.write(b"".join(lines))
