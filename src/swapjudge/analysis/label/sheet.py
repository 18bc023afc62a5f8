"""A spreadsheet of ids and labels."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from swapjudge.inputs.columns import FieldNames, Resolver, fold
from swapjudge.inputs.files import split_name
from swapjudge.inputs.labels import side_of
from swapjudge.inputs.layouts import PAIR_NAMES
from swapjudge.inputs.problems import Place, Problems, RowError, listed, quoted
from swapjudge.inputs.row import Row
from swapjudge.inputs.rows import NamedSource, read_rows, source_name
from swapjudge.inputs.values import as_id, as_name
from swapjudge.pairs import Side, content_id
from swapjudge.store.label_keys import choice_of, texts_key
from swapjudge.store.labels import SKIP, TIE, StoredLabel
from swapjudge.store.table import PairTable

_NAMES: FieldNames = {
    "id": PAIR_NAMES["id"],
    "label": ("human_label", "preferred", "winner"),
    "model_a": (*PAIR_NAMES["model_a"], "model"),
    "model_b": PAIR_NAMES["model_b"],
    "person": ("annotator", "labeller", "labeler", "rater", "worker"),
}


class Sheet(NamedTuple):
    labels: list[StoredLabel]
    named_after_file: str | None
    """The person, for rows that name none."""


class _Entry(NamedTuple):
    choice: str
    place: Place
    written: str
    """A hash of the id, the models and the label, which stays the same when an answer changes."""


class SheetReader:
    """Finds each row's pair in a run's table. A label is taken to be for the texts now there."""

    def __init__(self, table: PairTable, problems: Problems, note: Callable[[str], None]) -> None:
        self._table, self._problems, self._note = table, problems, note
        self._spelling: dict[str, str] = {}

    @cached_property
    def _rows_of_id(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(self._table.ids):
            rows.setdefault(name, []).append(row)
        return rows

    def read(self, path: Path) -> Sheet:
        entries: dict[tuple[str, int], _Entry] = {}
        self._spelling = {}
        resolve = Resolver(_NAMES, {}).resolve
        named = NamedSource(path, source_name(path), "")
        for row in read_rows(named, _NAMES, self._problems, note=self._note):
            try:
                if row.origin.exported:  # whose added columns, such as `person`, are left unread
                    row.columns = resolve(tuple(row.cells))
                if fault := _fault_in_columns(row):
                    self._problems.add(row.place, fault)
                    break
                self._add(row, entries)
            except RowError as error:
                self._problems.add(row.place, error)
        return self._sheet(entries, split_name(path)[0])

    def _sheet(self, entries: dict[tuple[str, int], _Entry], file_name: str) -> Sheet:
        columns, now = self._table.shown_columns, datetime.now(UTC)
        sheet = content_id(sorted(f"{one.written} {who}" for (who, _), one in entries.items()))
        by_texts: dict[tuple[str, str], list[_Entry]] = {}
        for (person, pair), entry in entries.items():
            key = person or file_name, texts_key(self._table, pair, columns)
            by_texts.setdefault(key, []).append(entry)
        labels = [
            StoredLabel(
                person=person,
                texts=texts,
                columns=columns,
                choice=_one_of({entry.choice for entry in given}),
                time=now,
                sheet=sheet,
                rows=tuple(sorted(entry.written for entry in given)),
            )
            for (person, texts), given in by_texts.items()
        ]
        return Sheet(labels, None if all(person for person, _ in entries) else file_name)

    def _add(self, row: Row, entries: dict[tuple[str, int], _Entry]) -> None:
        if (label := row.get("label", as_id)) is None:
            return
        name, a, b = row.get("id", as_id), row.get("model_a", as_name), row.get("model_b", as_name)
        if name is None:
            raise RowError("has a label but no id")
        pair, is_turned = self._pair(name, a, b)
        side = None if fold(label) == SKIP else self._side(row, label, pair, is_turned)
        written = content_id([name, *(fold(cell or "") for cell in (a, b, label))])
        entry = _Entry(choice_of(self._table, pair, side), row.place, written)
        person = row.get("person", as_name) or ""
        first = entries.setdefault((self._spelling.setdefault(fold(person), person), pair), entry)
        if first.choice != entry.choice:
            raise RowError(
                f"id {quoted(name)} has another label on {first.place.unit} {first.place.number}. "
                "Remove one, or say in a column `person` who gave each"
            )

    def _pair(self, name: str, a: str | None, b: str | None) -> tuple[int, bool]:
        """Its row in the table, and whether the sheet's A is the table's B."""
        if not (rows := self._rows_of_id.get(name)):
            ids = listed(self._table.ids[:3])
            raise RowError(
                f"the run has no pair with the id {quoted(name)}. Its ids are like {ids}"
            )
        for is_turned in (False, True):
            fitting = [
                row
                for row in rows
                for own_a, own_b in [self._models(row, is_turned)]
                if fold(a or own_a) == fold(own_a) and fold(b or own_b) == fold(own_b)
            ]
            if len(fitting) == 1:
                return fitting[0], is_turned
            if fitting:
                raise RowError(
                    f"{len(fitting):,} pairs have the id {quoted(name)}. Say which is meant in "
                    "the columns model_a and model_b"
                )
        models = listed(dict.fromkeys(model for row in rows for model in self._models(row, False)))
        given = " against ".join(map(quoted, filter(None, (a, b))))
        raise RowError(f"id {quoted(name)} has no pair of {given}. Its models are {models}")

    def _models(self, pair: int, is_turned: bool) -> tuple[str, str]:
        a, b = self._table.models_a[pair], self._table.models_b[pair]
        return (b, a) if is_turned else (a, b)

    def _side(self, row: Row, label: str, pair: int, is_turned: bool) -> Side:
        models = self._models(pair, is_turned)
        side = side_of(label, models, ("a", "b"))
        if side is None:
            raise RowError(
                f"the label {quoted(label)} does not say which answer won. Write a, b, tie, skip, "
                f"{quoted(models[0])} or {quoted(models[1])}"
            )
        if side == "tie":
            return side
        if not row.has("model_a") and fold(label) not in map(fold, models):
            # --baseline may have turned the input's sides.
            sides = f"a is read as {quoted(models[0])} and b as {quoted(models[1])}"
            row.note_once(f"{sides}, as in the run's results.jsonl", "sides")
        return "a" if (side == "a") != is_turned else "b"


def _fault_in_columns(row: Row) -> str | None:
    keys = row.columns.keys
    if not (row.has("id") and (row.has("label") or row.typed)):
        return f"a sheet of labels needs the columns id and label, and this has {listed(keys)}"
    if fold(row.columns.key_of.get("label")) == "winner" and "outcome" in keys:
        return "`winner` is the judge's own verdict here. Put people's labels in a column `label`"
    return None


def _one_of(choices: set[str]) -> str:
    """Pairs with the same texts share a label, so labels that differ on them make a tie."""
    first, *others = choices - {SKIP} or choices
    return TIE if others else first
