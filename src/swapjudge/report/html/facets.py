"""What the page's filters know of each row, and how many of a run's rows are alike in that."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from swapjudge.evidence import Bools, Ints
from swapjudge.report.text import name

_MOST_COUNTED = 300_000  # numbers, of about three bytes each


def filter_value(text: str | None) -> str:
    return text or name(None)


class Facet(NamedTuple):
    """Each row's values under one filter. Facets that share their `codes` take no more room."""

    values: Sequence[Sequence[str]]
    """For each code: none, one, or several with the most exact first."""
    codes: Ints

    @classmethod
    def named(cls, names: Sequence[str | None], codes: Ints) -> Self:
        return cls([(filter_value(each),) for each in names], codes)

    @classmethod
    def of(cls, names: Sequence[str | tuple[str | None, ...] | None]) -> Self:
        """From each row's name, or its several."""
        known: dict[str | tuple[str | None, ...] | None, int] = {}
        codes = (known.setdefault(each, len(known)) for each in names)
        found = np.fromiter(codes, dtype=np.int32, count=len(names))
        lists = (each if isinstance(each, tuple) else (each,) for each in known)
        return cls([tuple(map(filter_value, each)) for each in lists], found)

    def has(self, value: str) -> Bools:
        found: Bools = np.array([value in each for each in self.values], dtype=bool)[self.codes]
        return found


View: TypeAlias = Mapping[str, Facet | str]
"""By the key of a filter. A string is the value of every row."""


class Kinds:
    """Rows of one kind have the same code in every column, so no filter tells them apart."""

    def __init__(self, views: Sequence[View], listed: Ints) -> None:
        self._listed = listed
        facets = [facet for view in views for facet in view.values() if isinstance(facet, Facet)]
        columns = {id(facet.codes): facet.codes for facet in facets}
        self.columns = list(columns.values())
        self.values: list[dict[str, Sequence[str]]] = []
        """Those of each facet, for the codes in use."""
        places: dict[int, tuple[int, int]] = {}
        for facet in facets:
            if id(facet) not in places:
                used = np.flatnonzero(np.bincount(facet.codes[listed])).tolist()
                values = {str(code): facet.values[code] for code in used}
                if values not in self.values:
                    self.values.append(values)
                places[id(facet)] = list(columns).index(id(facet.codes)), self.values.index(values)
        self.views = [
            {key: places.get(id(facet), facet) for key, facet in view.items()} for view in views
        ]
        """A facet is its places in `columns` and in `values`."""

    def of(self, row: int) -> list[int]:
        return [int(column[row]) for column in self.columns]

    def counted(self) -> list[list[int]] | None:
        """Each kind's codes, and then its number of rows. None if that would crowd the page."""
        kind = np.zeros(len(self._listed), dtype=np.int64)
        for column in self.columns:
            size = int(column.max(initial=0)) + 1
            if int(kind.max(initial=0)) * size > 2**62:
                kind = np.unique(kind, return_inverse=True)[1]
            kind *= size
            kind += column[self._listed]
        _, first, counts = np.unique(kind, return_index=True, return_counts=True)
        if len(first) * (len(self.columns) + 1) > _MOST_COUNTED:
            return None
        codes = [column[self._listed[first]] for column in self.columns]
        table: list[list[int]] = np.column_stack([*codes, counts]).tolist()
        return table
