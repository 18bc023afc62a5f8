"""Users' sources to past judgments."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import IO, Any

from swapjudge.errors import InputError
from swapjudge.inputs.advice import none_found
from swapjudge.inputs.columns import field_names
from swapjudge.inputs.labels import LabelMap, are_numbered
from swapjudge.inputs.limits import TELLING_ROWS
from swapjudge.inputs.names import NameWatch
from swapjudge.inputs.pair_rows import pair_fields
from swapjudge.inputs.problems import Place, Problems, RowError, listed, printable, quoted
from swapjudge.inputs.row import Row
from swapjudge.inputs.rows import NamedSource, Source, read_rows
from swapjudge.inputs.sources import expand
from swapjudge.inputs.values import composed
from swapjudge.jobs.compare.panel.setup import MAX_JUDGES
from swapjudge.jobs.imported.judgments.buffer import JudgmentBuffer
from swapjudge.jobs.imported.judgments.judgment import Judgment, JudgmentLayout
from swapjudge.jobs.imported.judgments.layouts import FIELDS, NAMES, layout_of
from swapjudge.jobs.imported.judgments.passes import side_columns
from swapjudge.jobs.imported.judgments.rows import judgment_of
from swapjudge.jobs.imported.judgments.where import Where

_SIDE_FIELDS = ("label", "winner", "winner_ab", "winner_ba")


class Judgments:
    """Reads and checks all sources of an import. Then `pairs` gives each judge's, once."""

    buffer: JudgmentBuffer
    by_judge: dict[str | None, JudgmentBuffer]
    """In the order of their names. Judgments that count as one judge's are under None."""

    def __init__(
        self,
        sources: Sequence[Source],
        spool: IO[bytes],
        *,
        where: Sequence[str],
        baseline: str | None,
        columns: Mapping[str, str],
        labels: LabelMap,
        note: Callable[[str], None],
    ) -> None:
        """The rows wait in `spool`. Bad input raises one `InputError`."""
        self.judges: set[str] = set()
        self._problems = Problems()
        self._spool = spool
        self._where = Where(where)
        self._baseline = baseline and composed(baseline)
        self._columns = columns
        self._labels = labels
        self._note = note
        self._names = NameWatch(note)
        self._first_source: str | None = None
        self._found_fields: set[str] = set()
        self._matchups: set[frozenset[str]] = set()
        self._numbers: dict[str, Place] = {}
        for named in expand(sources, None, self._problems):
            self._read(named)
        self._check()

    def pairs(self, judge: str | None) -> Iterator[Judgment]:
        names, buffer = self._names, self.by_judge[judge]
        for judgment in buffer.pairs(self._baseline or self._common_rival):
            names.admit(judgment.pair)
            yield judgment
        names.warn()
        if buffer.superseded:
            self._note(f"{buffer.superseded:,} rows are left out for a later one on the same pair")
        if buffer.repeated:
            self._note(
                f"{buffer.repeated:,} pairs repeat another. Each counts, on the same prompt, and "
                "is numbered ID-2, ID-3 and so on"
            )

    @property
    def sides_by_name(self) -> bool:
        """Only the order of their names makes one model A and another B."""
        return self.buffer.layout.one_order_a_row and not (self._baseline or self._common_rival)

    def _read(self, named: NamedSource) -> None:
        rows = read_rows(
            named,
            NAMES,
            self._problems,
            columns=self._columns,
            labels=self._labels,
            note=self._note,
        )
        head = list(islice(rows, TELLING_ROWS))
        if not head or not (layout := self._layout(named, head)):
            return
        used: dict[str, Any] = {}
        columns, total, kept = None, 0, 0
        for row in chain(head, rows):
            total += 1
            if row.columns is not columns:
                columns = row.columns
                used |= columns.keys_of(pair_fields(columns) | FIELDS[layout])
                self._found_fields.update(columns.key_of)
            if self._where.keeps(row):
                kept += 1
                self._take(row, named)
        names = ", ".join(field_names(used))
        rows_kept = f"{kept:,}" if kept == total else f"{kept:,} of {total:,}"
        line = f"{named.name}: {layout.value}, {rows_kept} rows; columns {names}"
        if others := [key for key in head[0].columns.keys if key not in used.values()]:
            line += f"; passed on to the results: {listed(others)}"
        self._note(printable(line))

    def _check(self) -> None:
        problems = self._problems
        problems.check()
        if self._first_source is None:
            raise InputError("The input holds no past judgments.")
        self._where.check()
        problems.add_unknown_columns(self._columns, self._found_fields)
        if self._labels and self._found_fields.isdisjoint(_SIDE_FIELDS):
            problems.add("--label-map", "no input has labels. Pass `--column label=YOURS`")
        models = frozenset[str]().union(*self._matchups)
        if self._baseline and self._baseline not in models:
            cause = f"no row has this model. There are {listed(sorted(models))}"
            problems.add(f"--baseline {self._baseline}", cause)
        self.by_judge = {None: self.buffer}
        if len(self.judges) > 1 and self.buffer.layout is not JudgmentLayout.BATTLES:
            self._split(self._first_source)
        if "2" in self._numbers:
            self._note("among labels and winners, 1 is read as A and 2 as B")
        elif self._numbers:
            cause = (
                "a label or winner is 1 and none is 2, so 1 could be either side. Say which with "
                "`--label-map 1=a` or `--label-map 1=b`"
            )
            problems.add(self._numbers["1"], cause)
        for buffer in self.by_judge.values():
            if not buffer.settle_repeats(problems, has_index="idx" in self._found_fields):
                if len(self.by_judge) > 1:
                    judges = listed(sorted(self.judges))
                    problems.add(self._first_source, f"each of {judges} may judge a pair once")
                break
        problems.check()

    def _split(self, source: str) -> None:
        parts = self.buffer.by_judge()
        self.by_judge = {judge: parts[judge] for judge in sorted(parts, key=str)}
        first, *others = parts.values()
        if None in parts:
            cause = "but some rows name no judge"
        elif len(parts) > MAX_JUDGES:
            cause = f"and a run takes up to {MAX_JUDGES}"
        elif not first.shares_a_pair_with_all(others):
            cause = "but no pair has them all"
        else:
            return
        advice = (
            "Keep one with `--where judge=NAME`. If they judged different pairs, "
            "`--column judge=` counts them as one"
            if "judge" in self._found_fields
            else "Import each one's file alone"
        )
        judges = listed(sorted(self.judges))
        self._problems.add(source, f"the judgments are by {judges}, {cause}. {advice}")

    def _layout(self, named: NamedSource, head: list[Row]) -> JudgmentLayout | None:
        layout = layout_of([row.columns for row in head])
        if layout is None and named.in_folder:
            self._note(printable(f"{named.name}: skipped, since it holds no judgments"))
        elif layout is None:
            self._problems.add(
                head[0].place,
                f"{none_found('judgments', head[0], self._columns)} A row needs reply_ab and "
                "reply_ba, or else two models or answers with a reply or a winner. Name yours, as "
                "in `--column reply_ab=YOURS --column reply_ba=YOURS` or `--column winner=YOURS`",
            )
        elif self._first_source is None:
            self._first_source, self.buffer = named.name, JudgmentBuffer(self._spool, layout)
        elif layout is not self.buffer.layout:
            first = f"the {self.buffer.layout.value} in {self._first_source}"
            self._problems.add(named.name, f"holds {layout.value}, which do not go with {first}")
            return None
        return layout

    def _take(self, row: Row, named: NamedSource) -> None:
        try:
            judgment = judgment_of(row, self.buffer.layout, named.model, self._baseline)
        except RowError as error:
            self._problems.add(row.place, error)
            return
        self._watch_numbers(row)
        self._names.see(row)
        if judgment.judge:
            self.judges.add(judgment.judge)
        self._matchups.add(frozenset((judgment.pair.model_a, judgment.pair.model_b)))
        self.buffer.put(judgment)

    def _watch_numbers(self, row: Row) -> None:
        """Only where there is a 2 is 1 surely A: among zeros and ones it may be B."""
        if "2" in self._numbers:
            return
        key_of = row.columns.key_of
        answers = [str(key_of.get(field)) for field in ("answer_a", "answer_b")]
        if are_numbered(answers) or are_numbered(side_columns(row)):
            return
        for field in _SIDE_FIELDS:
            if field in key_of and (field == "label" or field in FIELDS[self.buffer.layout]):
                word = str(row.cells[key_of[field]]).strip().removesuffix(".0")
                if word in ("1", "2") and word not in (row.origin.labels or ()):
                    self._numbers.setdefault(word, row.place)

    @cached_property
    def _common_rival(self) -> str | None:
        """Where the rows name the models as they were shown, one that all others face is B."""
        if len(self._matchups) < 2 or not self.buffer.layout.one_order_a_row:
            return None
        rival = min(frozenset.intersection(*self._matchups), default=None)
        if rival:
            self._note(f"every model faces {quoted(rival)}, which is taken as the baseline")
        return rival
