"""Writes and reads JSONL files that the journal and the input can always remake."""

import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import orjson

from swapjudge.errors import SettingsError
from swapjudge.store.folder import replacing
from swapjudge.store.journal import end_last_line

T = TypeVar("T")
_encoded = partial(orjson.dumps, option=orjson.OPT_APPEND_NEWLINE)


def add_input_columns(line: dict[str, Any], columns: dict[str, Any]) -> None:
    """A user's column whose name is taken becomes input_NAME."""
    for name, value in columns.items():
        while name in line:
            name = f"input_{name}"
        line[name] = value


def write_lines(path: Path, lines: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as file:
        file.writelines(map(_encoded, lines))


def read_lines(path: Path, row_of: Callable[[Any], T]) -> list[T]:
    try:
        with path.open("rb") as file:
            rows = [row_of(orjson.loads(line)) for line in file]
        if not rows:
            raise ValueError("it is empty")
    except (FileNotFoundError, LookupError, TypeError, ValueError, struct.error) as error:
        raise SettingsError(
            f"{path} cannot be read ({error}). Running the original command restores the file, "
            "and repeats no call."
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
