"""Users' sources to pairs."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

from swapjudge.errors import InputError
from swapjudge.inputs import advice
from swapjudge.inputs.answer_buffer import AmbiguousAnswer, AnswerBuffer
from swapjudge.inputs.answer_rows import answer_fields, answer_of, question_fields, question_of
from swapjudge.inputs.answer_set import AnswerSet
from swapjudge.inputs.columns import Columns, field_names, with_other_columns
from swapjudge.inputs.file_layout import file_layout, is_beside_the_data
from swapjudge.inputs.generated import former_stratum_columns, shortfall_of
from swapjudge.inputs.gold import ambiguity_of
from swapjudge.inputs.identities import Identities
from swapjudge.inputs.labels import LabelMap
from swapjudge.inputs.layouts import NAMES, InputLayout
from swapjudge.inputs.limits import DESCRIBED_FILES, TELLING_ROWS
from swapjudge.inputs.matchups import foretold, matchup_pairs
from swapjudge.inputs.names import NameWatch
from swapjudge.inputs.nested import steps_of
from swapjudge.inputs.omissions import Omissions
from swapjudge.inputs.pair_rows import as_written, fill_ids, pair_fields
from swapjudge.inputs.problems import Place, Problems, RowError, listed, printable, quoted
from swapjudge.inputs.repeats import PairRow, may_repeat, told_apart, with_marks
from swapjudge.inputs.row import Row
from swapjudge.inputs.rows import NamedSource, Source, path_of, read_rows, source_name
from swapjudge.inputs.sources import expand, may_hold_questions
from swapjudge.inputs.texts import opening
from swapjudge.inputs.values import as_name, composed
from swapjudge.pairs import Pair

_BLANK = "both answers are empty. Each such row counts as a tie, so remove any that is no pair"
_FIELDS: dict[InputLayout, Callable[[Columns], frozenset[str]]] = {
    InputLayout.PAIRS: pair_fields,
    InputLayout.ANSWERS: answer_fields,
    InputLayout.REFERENCES: answer_fields,
    InputLayout.QUESTIONS: question_fields,
}


def read_pairs(
    sources: Sequence[Source],
    *,
    baseline: str | None = None,
    questions: Source | None = None,
    columns: Mapping[str, str] = {},
    labels: LabelMap | None = None,
    skip_unmatched: bool = False,
    note: Callable[[str], None],
    sides_by_name: Callable[[], None] = lambda: None,
    stratum_columns: Callable[[list[str]], None] = lambda _: None,
    omissions: Omissions | None = None,
) -> Iterator[Pair]:
    """The pairs in pair files, or those that answer files make.

    `sides_by_name` is called if only the order of their names makes one model A and another B.
    `stratum_columns` is told what the input calls its strata, and `omissions` what it lacks.
    Bad input raises one `InputError` at the end, so use no pair before the last has come.
    """
    baseline = baseline and composed(baseline)
    with tempfile.TemporaryFile() as spool:
        reader = _PairReader(AnswerBuffer(spool), baseline, columns, labels, note)
        reader.omissions = omissions or reader.omissions
        yield from reader.read_all(sources, questions, all_meet=baseline is None)
        stratum_columns(sorted(reader.stratum_columns))
        if reader.buffer.answers:
            if baseline is None:
                sides_by_name()
            yield from matchup_pairs(
                reader.buffer, baseline, reader.omissions, skip_unmatched=skip_unmatched, note=note
            )


def read_answer_set(
    sources: Sequence[Source],
    spool: IO[bytes],
    *,
    questions: Source | None = None,
    columns: Mapping[str, str] = {},
    note: Callable[[str], None],
) -> AnswerSet:
    """Answer files, whose pairs are made when they are asked for. `spool` holds the texts."""
    reader = _PairReader(AnswerBuffer(spool), None, columns, None, note)
    for _ in reader.read_all(sources, questions, all_meet=False):
        raise InputError(
            printable(f"{reader.first_source[InputLayout.PAIRS]} holds pairs of answers, ")
            + "and this command makes its own pairs. Give an answer file for each model, or one "
            "with a model column. `swapjudge run` judges given pairs, and rates their models too."
        )
    return AnswerSet(reader.buffer, reader.omissions, note)


class _PairReader:
    """Passes pairs on as they come, and holds back the rows that have to be matched first."""

    def __init__(
        self,
        buffer: AnswerBuffer,
        baseline: str | None,
        columns: Mapping[str, str],
        labels: LabelMap | None,
        note: Callable[[str], None],
    ) -> None:
        self.buffer = buffer
        self.problems = Problems()
        self.has_questions = False
        self.omissions = Omissions()
        self._baseline = baseline
        self._columns = columns
        self._labels = labels
        self._note = note
        self._identities = Identities()
        self.first_source: dict[InputLayout, str] = {}
        self.stratum_columns: set[str] = set()
        self._found_fields: set[str] = set()
        self._names = NameWatch(note)
        self._has_seen_blank = False
        self._skipped: list[tuple[Place, str]] = []
        self._alike: Counter[str] = Counter()

    def read_all(
        self, sources: Sequence[Source], questions: Source | None, *, all_meet: bool
    ) -> Iterator[Pair]:
        """`all_meet`: every two models will make a pair on each prompt."""
        found = expand(sources, questions, self.problems)
        self.has_questions = questions is not None or any(map(may_hold_questions, found))
        is_many = all_meet and len(found) > DESCRIBED_FILES
        for number, named in enumerate(found, 1):
            yield from self.read(named)
            if is_many and number == len(self.buffer.answers) == 2:
                self._note(foretold(self.buffer, len(found)))
        if questions is not None:
            named = NamedSource(questions, source_name(questions, "questions"), "")
            yield from self.read(named, InputLayout.QUESTIONS)
        self.finish()

    def read(self, named: NamedSource, layout: InputLayout | None = None) -> Iterator[Pair]:
        columns = self._columns
        if (layout or may_hold_questions(named)) and columns.get("answer") == "text":
            columns = {f: c for f, c in columns.items() if f != "answer"}  # here it is the question
        rows = read_rows(
            named, NAMES, self.problems, columns=columns, labels=self._labels, note=self._note
        )
        head = list(islice(rows, TELLING_ROWS))
        if not head:
            return
        layout = layout or file_layout(
            named, head, rejudge="answer_a" in columns, has_questions=self.has_questions
        )
        if layout not in _FIELDS:
            self._refuse(named, layout, head)
            return
        self.first_source.setdefault(layout, named.name)
        first, has_repeats = head[0], any(map(may_repeat, head))
        rows = self._described(named, layout, first, chain(iter(head), rows))
        del head  # so that these rows, which may be large, are let go once they are through
        if layout is InputLayout.PAIRS:
            yield from self._pairs(rows, has_repeats)
        else:
            model = self._hold_back(rows, layout, named.model, ambiguity_of(first))
            path = path_of(named.source)
            self.stratum_columns.update(former_stratum_columns(path))
            if model and path and (short := shortfall_of(path)):
                self.omissions.not_generated[model] += short.lacking

    def finish(self) -> None:
        if unlisted := sum(max(0, count - DESCRIBED_FILES) for count in self._alike.values()):
            self._note(f"and {unlisted:,} more with the same columns")
        self._identities.report(self.problems)
        first = self.first_source
        if InputLayout.PAIRS not in first and InputLayout.ANSWERS not in first:
            for place, cause in self._skipped:
                self.problems.add(place, cause)
        self.problems.check()
        self.problems.add_unknown_columns(self._columns, self._found_fields)
        if self._labels and "label" not in self._found_fields:
            self.problems.add("--label-map", "no input has labels. Pass `--column label=YOURS`")
        self._names.warn(self.buffer.answers)
        if InputLayout.PAIRS in first:
            for layout in [layout for layout in first if layout is not InputLayout.PAIRS]:
                cause = f"holds {layout.value}, which do not go with the pairs in "
                self.problems.add(first[layout], cause + first[InputLayout.PAIRS])
        elif InputLayout.ANSWERS not in first:
            self.problems.check()
            raise InputError("The input holds no pairs and no answers.")
        self.problems.check()

    def _described(
        self, named: NamedSource, layout: InputLayout, first: Row, rows: Iterator[Row]
    ) -> Iterator[Row]:
        """All rows, and after the last a note of the columns that were used."""
        used: dict[str, Any] = {}
        columns, count = None, 0
        for row in rows:
            count += 1
            if row.columns is not columns:
                columns = row.columns
                used |= columns.keys_of(_FIELDS[layout](columns))
                self._found_fields.update(columns.key_of)
                if "stratum" in columns.key_of:
                    self.stratum_columns.add(str(columns.key_of["stratum"]))
            yield row
        roots = {steps_of(str(key))[0] for key in used.values()}
        others = first.columns.others(_FIELDS[layout](first.columns))
        others = [key for key in others if key not in roots]
        kind = repr((layout, used, others))
        self._alike[kind] += 1
        if self._alike[kind] <= DESCRIBED_FILES:
            self._note(_description(named, layout, count, used, others))

    def _refuse(self, named: NamedSource, layout: InputLayout, head: list[Row]) -> None:
        row = head[0]
        if layout is InputLayout.JUDGMENTS:
            cause, skipped = advice.past_judgments(row), "it holds judgments"
        else:
            cause = advice.no_answers(row, self._columns)
            skipped = f"no answers were found in its columns {listed(row.columns.keys, 6)}"
        if named.in_folder and (layout is InputLayout.JUDGMENTS or is_beside_the_data(named, head)):
            self._note(printable(f"{named.name}: skipped, since {skipped}"))
            self._skipped.append((row.place, cause))
        else:
            self.problems.add(named.name if layout is InputLayout.JUDGMENTS else row.place, cause)

    def _pairs(self, rows: Iterable[Row], may_repeat: bool) -> Iterator[Pair]:
        pair_rows = self._pair_rows(rows, may_repeat)
        for item in told_apart(pair_rows, self._baseline, self._note) if may_repeat else pair_rows:
            try:
                pair = self._admitted(item)
            except RowError as error:
                self.problems.add(item.place, error)
            if not self.problems.count:
                yield pair

    def _pair_rows(self, rows: Iterable[Row], may_repeat: bool) -> Iterator[PairRow]:
        for row in rows:
            try:
                pair = as_written(row)
                item = PairRow(pair, row.place, bool(pair.id))
                fill_ids(pair)
                self._names.see(row)
                yield with_marks(item, row) if may_repeat else item
            except RowError as error:
                self.problems.add(row.place, error)

    def _admitted(self, item: PairRow) -> Pair:
        pair = item.pair
        if self._baseline not in (None, pair.model_b):
            if self._baseline != pair.model_a:
                raise RowError(
                    f"{quoted(pair.model_a)} meets {quoted(pair.model_b)}, and neither is the "
                    "baseline. With --baseline, every pair must have it as model_a or model_b"
                )
            pair = pair.turned()
        if not (pair.answer_a or pair.answer_b or self._has_seen_blank):
            self._has_seen_blank = True
            self._note(printable(f"{item.place}: {_BLANK}"))
        self._names.admit(pair)
        if item.has_id:
            # Where two models begin a conversation alike, those turns join the prompt.
            asked = pair.prompt if item.turn is None else opening(pair.prompt)
            self._identities.add(pair, item.place, asked)
        else:
            self._identities.number(pair)
        return pair

    def _hold_back(
        self, rows: Iterable[Row], layout: InputLayout, stem: str, ambiguity: AmbiguousAnswer | None
    ) -> str | None:
        """Returns the model of the last answer."""
        buffer, model = self.buffer, None
        for row in rows:
            try:
                if layout is InputLayout.QUESTIONS:
                    buffer.questions.append(buffer.put(question_of(row), row.place))
                    continue
                ref = buffer.put(answer_of(row), row.place)
                if layout is InputLayout.REFERENCES:
                    buffer.references.append(ref)
                    continue
                model = row.need("model", as_name) or stem if row.has("model") else stem
                buffer.answers.setdefault(model, []).append(ref)
                if ambiguity:
                    buffer.ambiguities.setdefault(model, ambiguity)
            except RowError as error:
                self.problems.add(row.place, error)
        return model


def _description(
    named: NamedSource, layout: InputLayout, count: int, used: Mapping[str, Any], others: list[Any]
) -> str:
    line = f"{named.name}: {layout.value}, {count:,} rows; columns {', '.join(field_names(used))}"
    if layout is InputLayout.ANSWERS and "model" not in used:
        line += f"; model {quoted(named.model)}"
    return printable(with_other_columns(line, others))
