"""Users' sources to pairs."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from swapjudge.errors import InputError
from swapjudge.inputs.answer_rows import answer_fields, answer_of, question_fields, question_of
from swapjudge.inputs.columns import Columns
from swapjudge.inputs.identities import Identities
from swapjudge.inputs.layouts import NAMES, Layout, layout_of
from swapjudge.inputs.matchups import matchup_pairs
from swapjudge.inputs.names import NameWatch
from swapjudge.inputs.pair_rows import pair_fields, pair_of
from swapjudge.inputs.problems import Problems, RowError, listed, printable, quoted
from swapjudge.inputs.rows import Row, Source, read_rows, source_name
from swapjudge.inputs.shelf import Shelf
from swapjudge.inputs.sources import Given, expand, holds_references
from swapjudge.inputs.values import as_name
from swapjudge.pairs import Pair

_ROWS_THAT_TELL_THE_LAYOUT = 20
_BLANK = "both answers are empty. Each such row counts as a tie, so remove any that is no pair"
_FIELDS: dict[Layout, Callable[[Columns], frozenset[str]]] = {
    Layout.PAIRS: pair_fields,
    Layout.ANSWERS: answer_fields,
    Layout.REFERENCES: answer_fields,
    Layout.QUESTIONS: question_fields,
}


def read_pairs(
    sources: Sequence[Source],
    *,
    baseline: str | None = None,
    questions: Source | None = None,
    columns: Mapping[str, str] = {},
    skip_unmatched: bool = False,
    note: Callable[[str], None],
    sides_by_name: Callable[[], None] = lambda: None,
) -> Iterator[Pair]:
    """The pairs in pair files, or those that answer files make.

    `sides_by_name` is called if only the order of their names makes one model A and another B.
    Bad input raises one `InputError` at the end, so use no pair before the last has come.
    """
    with tempfile.TemporaryFile() as spool:
        reading = _Reading(Shelf(spool), baseline, columns, note)
        for given in expand(sources, questions, reading.problems):
            yield from reading.read(given)
        if questions is not None:
            given = Given(questions, source_name(questions, "questions"), "")
            yield from reading.read(given, Layout.QUESTIONS)
        reading.finish()
        if reading.shelf.answers:
            if baseline is None:
                sides_by_name()
            yield from matchup_pairs(
                reading.shelf, baseline, skip_unmatched=skip_unmatched, note=note
            )


class _Reading:
    """Passes pairs on as they come, and shelves the rows that have to be matched first."""

    def __init__(
        self,
        shelf: Shelf,
        baseline: str | None,
        columns: Mapping[str, str],
        note: Callable[[str], None],
    ) -> None:
        self.shelf = shelf
        self.problems = Problems()
        self._baseline = baseline
        self._columns = columns
        self._note = note
        self._identities = Identities()
        self._first_source: dict[Layout, str] = {}
        self._found_fields: set[str] = set()
        self._names = NameWatch(note)
        self._has_seen_blank = False

    def read(self, given: Given, layout: Layout | None = None) -> Iterator[Pair]:
        rows = read_rows(
            given.source,
            NAMES,
            self.problems,
            columns=self._columns,
            note=self._note,
            table=given.name,
        )
        head = list(islice(rows, _ROWS_THAT_TELL_THE_LAYOUT))
        if not head:
            return
        layout = layout or self._layout(given, head)
        if layout not in _FIELDS:
            self._refuse(given, layout, head[0])
            return
        self._first_source.setdefault(layout, given.name)
        used: dict[str, Any] = {}
        columns, count = None, 0
        for row in chain(head, rows):
            count += 1
            if row.columns is not columns:
                columns = row.columns
                used |= {f: k for f, k in columns.key_of.items() if f in _FIELDS[layout](columns)}
                self._found_fields.update(columns.key_of)
            try:
                if layout is not Layout.PAIRS:
                    self._shelve(row, layout, given.model)
                elif (pair := self._pair(row)) and not self.problems.count:
                    yield pair
            except RowError as error:
                self.problems.add(row.place, error)
        others = head[0].columns.others(_FIELDS[layout](head[0].columns))
        self._note(_description(given, layout, count, used, others))

    def finish(self) -> None:
        self._identities.report(self.problems)
        self.problems.check()
        for field, column in self._columns.items():
            if column and field not in self._found_fields:
                self.problems.add(f"--column {field}={column}", "no input has such a column")
        self._names.warn(self.shelf.answers)
        first = self._first_source
        if Layout.PAIRS in first:
            for layout in [layout for layout in first if layout is not Layout.PAIRS]:
                cause = f"holds {layout.value}, which do not go with the pairs in "
                self.problems.add(first[layout], cause + first[Layout.PAIRS])
        elif Layout.ANSWERS not in first:
            self.problems.check()
            raise InputError("The input holds no pairs and no answers.")
        self.problems.check()

    def _layout(self, given: Given, head: list[Row]) -> Layout:
        rejudge = "answer_a" in self._columns
        layouts = {layout_of(row.columns, rejudge=rejudge) for row in head}
        layout = next(layout for layout in Layout if layout in layouts)
        if layout is Layout.ANSWERS and holds_references(given):
            return Layout.REFERENCES
        # Any other file with only prompts has more likely an answer column that we do not know.
        if layout is Layout.QUESTIONS and not given.model.lower().startswith("question"):
            return Layout.UNKNOWN
        return layout

    def _refuse(self, given: Given, layout: Layout, row: Row) -> None:
        if layout is Layout.UNKNOWN:
            self.problems.add(
                row.place,
                f"no answers were found in the columns {listed(row.columns.keys, 30)}. A pair "
                "needs prompt, answer_a and answer_b, and an answer file needs prompt and answer. "
                "Name yours with --column, as in `--column answer_a=YOURS`, or give a file of "
                "prompts with --questions",
            )
        elif given.in_folder:
            self._note(printable(f"{given.name}: skipped, since it holds judgments"))
        else:
            self.problems.add(
                given.name,
                "holds past judgments: read them with `swapjudge import`. To judge its answers "
                "anew, name them with `--column answer_a=YOURS --column answer_b=YOURS`",
            )

    def _pair(self, row: Row) -> Pair:
        pair = pair_of(row)
        if self._baseline not in (None, pair.model_b):
            if self._baseline != pair.model_a:
                raise RowError(
                    f"{quoted(pair.model_a)} meets {quoted(pair.model_b)}, and neither is the "
                    "baseline. With --baseline, every pair must have it as model_a or model_b"
                )
            pair = pair.turned()
        if not (pair.answer_a or pair.answer_b or self._has_seen_blank):
            self._has_seen_blank = True
            self._note(printable(f"{row.place}: {_BLANK}"))
        self._names.see(row)
        self._names.admit(pair)
        self._identities.add(pair, row)
        return pair

    def _shelve(self, row: Row, layout: Layout, model: str) -> None:
        shelf = self.shelf
        if layout is Layout.QUESTIONS:
            shelf.questions.append(shelf.put(question_of(row), row.place))
            return
        card = shelf.put(answer_of(row), row.place)
        if layout is Layout.REFERENCES:
            shelf.references.append(card)
        else:
            model = row.need("model", as_name) or model if row.has("model") else model
            shelf.answers.setdefault(model, []).append(card)


def _description(
    given: Given, layout: Layout, count: int, used: Mapping[str, Any], others: list[Any]
) -> str:
    names = [field if key == field else f"{field}={key}" for field, key in used.items()]
    line = f"{given.name}: {layout.value}, {count:,} rows; columns {', '.join(names)}"
    if layout is Layout.ANSWERS and "model" not in used:
        line += f"; model {quoted(given.model)}"
    return printable(f"{line}; not shown to the judge: {listed(others)}" if others else line)
