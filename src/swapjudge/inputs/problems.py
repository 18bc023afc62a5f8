"""Collects what is wrong with the input, so that one run reports all of it."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from swapjudge.errors import InputError

SHOWN_PROBLEMS = 30


class Place(NamedTuple):
    source: str
    unit: str
    number: int

    def __str__(self) -> str:
        return f"{self.source}, {self.unit} {self.number}"


class RowError(InputError):
    """Why one row cannot be used. Whoever catches it adds the place."""


class FileError(InputError):
    """Why a source cannot be read any further."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class Problems:
    def __init__(self) -> None:
        self.count = 0
        self._shown: list[str] = []

    def add(self, where: Place | str, cause: object) -> None:
        self.count += 1
        if self.count <= SHOWN_PROBLEMS:
            self._shown.append(printable(f"{where}: {cause}"))

    def check(self) -> None:
        """Raise one error for everything added so far."""
        if self.count == 1:
            raise InputError(self._shown[0])
        if self.count:
            hidden = self.count - len(self._shown)
            lines = self._shown + ([f"... and {hidden:,} more"] if hidden else [])
            raise InputError("\n  ".join([f"{self.count:,} problems in the input:", *lines]))


def printable(text: str) -> str:
    """Escapes what a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "...")


def listed(values: Collection[object], most: int = 12) -> str:
    shown = ", ".join(quoted(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
