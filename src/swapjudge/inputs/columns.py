"""Which of a user's columns holds which of our fields."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from swapjudge.errors import SettingsError
from swapjudge.inputs.problems import RowError, listed, quoted
from swapjudge.inputs.values import composed

FieldNames: TypeAlias = Mapping[str, tuple[str, ...]]
"""For each field, the other names that its column may have, likeliest first."""

_CACHED_KEY_SETS = 1024  # bounds the memory where every row has keys of its own


def fold(name: object) -> str:
    """`Answer A`, `answer-a` and `answerA` are all one name."""
    return "".join(composed(str(name)).casefold().replace("_", " ").replace("-", " ").split())


@dataclass(slots=True, eq=False)
class Columns:
    """One set of keys, resolved once for all the rows that have it."""

    keys: tuple[Any, ...]
    key_of: dict[str, Any]
    """The fields that are present, each with its key."""
    _others: dict[frozenset[str], list[Any]] = field(default_factory=dict)

    def keys_of(self, used: Container[str]) -> dict[str, Any]:
        """The `used` fields that are present, each with its key."""
        return {name: key for name, key in self.key_of.items() if name in used}

    def others(self, used: frozenset[str]) -> list[Any]:
        """The keys that hold none of the `used` fields."""
        if used not in self._others:
            taken = set(self.keys_of(used).values())
            self._others[used] = [key for key in self.keys if key not in taken]
        return self._others[used]


def field_names(key_of: Mapping[str, Any]) -> list[str]:
    """For a note. A field from a column of another name is written as --column takes it."""
    return [name if key == name else f"{name}={key}" for name, key in key_of.items()]


def with_other_columns(note: str, others: Sequence[Any]) -> str:
    return f"{note}; other columns: {listed(others)}" if others else note


class Resolver:
    """Finds fields by their usual names, or by those that the user chose with --column."""

    def __init__(self, names: FieldNames, chosen: Mapping[str, str]) -> None:
        if unknown := [name for name in chosen if name not in names]:
            raise SettingsError(
                f"--column: there is no field {listed(unknown)}. Write FIELD=YOUR_COLUMN, "
                f"where FIELD is one of: {', '.join(names)}."
            )
        taken = {fold(column) for column in chosen.values()}
        self._spellings = {
            name: [spelling for spelling in map(fold, (name, *others)) if spelling not in taken]
            for name, others in names.items()
        }
        self._spellings |= {name: [fold(col)] if col else [] for name, col in chosen.items()}
        self.known = frozenset().union(*self._spellings.values())
        self._resolved: dict[tuple[Any, ...], Columns] = {}

    def resolve(self, keys: tuple[Any, ...]) -> Columns:
        columns = self._resolved.get(keys)
        if columns is None:
            if len(self._resolved) >= _CACHED_KEY_SETS:
                self._resolved.clear()
            columns = self._resolved[keys] = Columns(keys, self._match(keys))
        return columns

    def _match(self, keys: tuple[Any, ...]) -> dict[str, Any]:
        spelled: dict[str, list[Any]] = {}
        for key in keys:
            spelled.setdefault(fold(key), []).append(key)
        key_of = {}
        for name, spellings in self._spellings.items():
            found = next((spelled[s] for s in spellings if s in spelled), [])
            if len(found) > 1:
                raise RowError(f"the columns {listed(found)} could each be {quoted(name)}")
            if found:
                key_of[name] = found[0]
        return key_of
