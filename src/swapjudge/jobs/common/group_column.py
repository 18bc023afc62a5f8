"""The column that `--by` names, and each pair's groups in it."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np

from swapjudge.errors import SettingsError
from swapjudge.inputs.columns import fold
from swapjudge.inputs.layouts import ANSWER_NAMES, PAIR_NAMES
from swapjudge.inputs.nested import leaves, reach, steps_of
from swapjudge.inputs.problems import listed, printable, quoted
from swapjudge.inputs.values import composed, structured
from swapjudge.jobs.common.pair_input import StratumColumns
from swapjudge.pairs import content_id
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import ABSENT, PairTable

Names: TypeAlias = tuple[str | None, ...]
"""A pair's groups: one, unless its value is a list. None stands for no value."""

MAX_NUMBERS = 25  # a column with more different numbers is cut into ranges
_RANGES = 5
_LONGEST_NAME = 120  # characters; a longer value is known by its start and a hash
_SIDES = ("_a", "_b")
_FIELDS = {
    "model_a": "models_a",
    "model_b": "models_b",
    "label": "labels",
    "prompt_id": "prompt_ids",
    "id": "ids",
}
_TEXTS = ("prompt", "answer_a", "answer_b", "reference", "chosen", "rejected", "system", "answer")
_SEARCHED_ROWS = 2000  # for the paths to list in an error


class GroupColumn:
    """Finds a column in a run's whole input, and gives the groups of any table of those pairs."""

    kind: Literal["strata", "values", "ranges", "lists"] = "values"

    def __init__(self, stored: StoredRun, whole: PairTable, column: str | None) -> None:
        """Without `column`, the strata. Raises `SettingsError` if there is no such column."""
        self._texts, self._column = stored.texts, column or "stratum"
        self._stratum_columns = stored.manifest.state(StratumColumns).stratum_columns
        self._field: str | None = None
        self._ranges: dict[str | None, str] = {}
        self._is_found = False
        self._in_extra: Callable[[bytes], Names] = cache(self._read)
        found = self.of(whole) if column else []
        if not self._is_found:
            self._field = self._own_field(whole) if column else "strata"
            self.kind = "strata" if self._field == "strata" else "values"
        elif any(len(names) > 1 for names in found):
            self.kind = "lists"
        elif ranges := _ranges([name for (name,) in found if name is not None]):
            self.kind, self._ranges = "ranges", ranges

    def of(self, table: PairTable) -> list[Names]:
        if self._field:
            return [(value,) for value in getattr(table, self._field)]
        found = [self._in_extra(table.hashes(row).extra) for row in range(len(table))]
        return [(self._ranges.get(name),) for (name,) in found] if self._ranges else found

    def _read(self, extra: bytes) -> Names:
        try:
            values = _values(self._extra(extra), steps_of(self._column))
        except LookupError:
            return (None,)
        self._is_found = True
        names = [self._names(value) for value in values]
        if len(names) == 1 or names[0] == names[1]:
            return names[0]
        return (" / ".join(", ".join(name or "(none)" for name in side) for side in names),)

    def _extra(self, name: bytes) -> Any:
        return {} if name == ABSENT else self._texts.get(name)

    def _names(self, value: Any) -> Names:
        value = structured(value)
        items = value if isinstance(value, list) else [value]
        if any(item and isinstance(item, dict | list) for item in items):
            paths = [path for path, _ in leaves(value, self._column)]
            raise SettingsError(
                f"--by {quoted(self._column)} holds objects. Name a value within them: "
                f"{listed(paths)}."
            )
        return tuple(sorted(set(filter(None, map(_name, items))))) or (None,)

    def _own_field(self, table: PairTable) -> str:
        """The attribute of a table that holds a column which was read as one of our fields."""
        wanted, has_strata = fold(self._column), any(table.strata)
        strata = {"stratum", *(self._stratum_columns or PAIR_NAMES["stratum"])}
        if has_strata and wanted in map(fold, strata):
            return "strata"
        for field, attribute in _FIELDS.items():
            if wanted in _spellings(field) and any(getattr(table, attribute)):
                return attribute
        if wanted in _spellings("model"):
            return "models_a"
        cause = "the input has no such column"
        if any(wanted in _spellings(field) for field in _TEXTS):
            cause = "that is a text which is judged, and no group"
        known = list(dict.fromkeys(self._columns(table)))
        folded = {fold(name): name for name in known}
        close = [folded[name] for name in get_close_matches(wanted, folded, n=1)]
        raise SettingsError(
            printable(f"--by {quoted(self._column)}: {cause}. There are: {listed(known, 40)}.")
            + "".join(f" Did you mean {quoted(name)}?" for name in close)
        )

    def _columns(self, table: PairTable) -> Iterator[str]:
        if any(table.strata):
            yield from self._stratum_columns or ["stratum"]
        extras = dict.fromkeys(table.hashes(row).extra for row in range(len(table)))
        for number, extra in enumerate(map(self._extra, extras)):
            yield from _paths(extra) if number < _SEARCHED_ROWS else extra
        yield from ("model_a", "model_b")
        if any(table.labels):
            yield "label"


def _spellings(field: str) -> set[str]:
    return set(map(fold, (field, *{**ANSWER_NAMES, **PAIR_NAMES}.get(field, ()))))


def _values(extra: Mapping[str, Any], steps: list[str]) -> list[Any]:
    """One value, or A's and B's. Answer files keep NAME where they agree, and else NAME_a and
    NAME_b. Raises `LookupError`."""
    with suppress(LookupError):
        return [reach(extra, steps)]
    outer, *inner = steps
    if outer.lower().endswith(_SIDES):
        return [reach(extra, [outer[:-2], *inner])]
    values = []
    for side in _SIDES:
        with suppress(LookupError):
            values.append(reach(extra, [outer + side, *inner]))
    if not values:
        raise LookupError(outer)
    return values


def _paths(record: Mapping[str, Any], outer: str = "") -> Iterator[str]:
    for key, value in record.items():
        inner = structured(value) if outer.count(".") < 3 else None
        if inner and isinstance(inner, dict):
            yield from _paths(inner, f"{outer}{key}.")
        else:
            yield outer + key


def _name(value: Any) -> str | None:
    """1, "1" and a spreadsheet's 1.0 are one group."""
    if value is None or isinstance(value, dict | list):
        return None
    name = composed(str(value).lower() if isinstance(value, bool) else str(value)).strip()
    if name.endswith(".0") and name[:-2].removeprefix("-").isdecimal():
        return name[:-2]
    if len(name) > _LONGEST_NAME:
        return f"{name[: _LONGEST_NAME // 2]}... ({content_id(name)[:6]})"
    return name or None


def _ranges(names: Sequence[str]) -> dict[str | None, str]:
    """For a column of many numbers, the range that each falls in. Equal numbers stay together."""
    try:
        number_of = {name: float(name) for name in set(names)}
    except ValueError:
        return {}
    number_of = {name: number for name, number in number_of.items() if math.isfinite(number)}
    if len(number_of) <= MAX_NUMBERS:
        return {}
    numbers = [number_of[name] for name in names if name in number_of]
    shares = np.arange(1, _RANGES + 1) / _RANGES
    tops = np.unique(np.quantile(numbers, shares, method="inverted_cdf")).tolist()
    members: dict[int, list[str]] = {}
    for name in sorted(number_of, key=lambda name: (number_of[name], name)):
        members.setdefault(bisect_left(tops, number_of[name]), []).append(name)
    ends = sorted({number_of[held[end]] for held in members.values() for end in (0, -1)})
    digits = next(d for d in range(3, 18) if len({f"{end:.{d}g}" for end in ends}) == len(ends))

    def written(name: str) -> str:
        number = number_of[name]
        return str(number if number.is_integer() else float(f"{number:.{digits}g}")).removesuffix(
            ".0"
        )

    return {
        name: " to ".join(dict.fromkeys(written(held[end]) for end in (0, -1)))
        for held in members.values()
        for name in held
    }
