"""What the jobs that judge a table of pairs have in common."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from swapjudge.calls import Question
from swapjudge.engine.contract import Stop
from swapjudge.evidence import Evidence, Ints
from swapjudge.flows import Ask, Flow, one_round
from swapjudge.jobs.common.pair_items import PairItems, result_of
from swapjudge.jobs.common.panel import Member, Panel
from swapjudge.jobs.common.schedule import sequence_of
from swapjudge.runner.job import Job, ResultLine, S
from swapjudge.runner.progress import Progress
from swapjudge.stats.scores import judged
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import BOTH, PairTable
from swapjudge.swap import Outcome

AGREEING, DISAGREEING = ("a", "b", "tie"), ("first", "second", "partial")


class PairResults(NamedTuple):
    """Every pair's outcome, and the line of each that is not pending."""

    outcomes: Ints
    line: Callable[[int], ResultLine]
    own_fields: tuple[str, ...] = ()
    """Those of a line that only this job gives."""
    caution: str | None = None
    """For whoever takes the pairs elsewhere."""
    pending: str = "pending"
    """What to call a pair without a line."""


class PairJob(Job[S]):
    """A job on a table of pairs. By default each is judged in its planned orders, in one round."""

    pairs_type: ClassVar[type[PairItems]] = PairItems

    def __init__(self, stored: StoredRun, table: PairTable) -> None:
        super().__init__(stored)
        self.pairs_by_judge = {0: self.pairs_type(stored, table)}

    @property
    def pairs(self) -> PairItems:
        """As the first judge sees them."""
        return next(iter(self.pairs_by_judge.values()))

    @classmethod
    def from_folder(cls, stored: StoredRun) -> Self:
        return cls(stored, PairTable.read(stored.folder.pairs))

    def save(self) -> None:
        self.pairs.table.write(self.stored.folder.pairs)

    @cached_property
    def sequence(self) -> Ints:
        return sequence_of(self.pairs.table, self.stored.manifest.seed)

    @cached_property
    def evidence(self) -> Evidence:
        """Only once no more calls are sent."""
        return self.pairs.evidence(self.sequence)

    @cached_property
    def panels(self) -> list[Panel]:
        """One for each criterion. Only once no more calls are sent."""
        member = Member(self.pairs.totals.judge.name, self.pairs, self.evidence)
        return [Panel(None, [member], self.evidence)]

    def flows(self) -> Iterable[Flow]:
        return (one_round(self.pairs.ask, row) for row in map(int, self.sequence))

    def keys(self, ask: Ask) -> list[bytes]:
        return self.pairs_by_judge[ask.judge].keys(ask.row, ask.orders)

    def questions(self, ask: Ask) -> list[Question]:
        return self.pairs_by_judge[ask.judge].questions(ask.row, ask.orders)

    def preview(self) -> list[Question]:
        row = next(filter(self.pairs.planned, map(int, self.sequence)), 0)
        return self.pairs.questions(row, BOTH)

    def line(self, row: int) -> ResultLine:
        return result_of(self.pairs, row)

    def result(self, ask: Ask) -> ResultLine | None:
        line = self.line(ask.row)
        return None if line["outcome"] == "pending" else line

    def observe(self, ask: Ask, line: ResultLine, progress: Progress) -> Stop | None:
        agrees = line["outcome"] in AGREEING
        progress.consistent += agrees
        progress.swapped += agrees or line["outcome"] in DISAGREEING
        return None

    @property
    def has_result(self) -> bool:
        outcomes = self.evidence.outcomes
        return bool(judged(self.evidence).any() or (outcomes == Outcome.IDENTICAL).all())

    def pair_results(self) -> PairResults:
        return PairResults(self.evidence.outcomes, self.line)

    def results(self) -> Iterator[ResultLine]:
        outcomes, line, *_ = self.pair_results()
        return map(line, map(int, np.flatnonzero(outcomes != Outcome.PENDING)))
