"""Several judges side by side: a driver for each, so that none waits for a slow or failing one."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import anyio

from swapjudge.engine.contract import Stop
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.driver import Driver
from swapjudge.runner.job import Job
from swapjudge.runner.progress import Progress
from swapjudge.runner.recorder import JournalRecorder
from swapjudge.runner.send_thread import Recorders
from swapjudge.store.ledger import JudgeTotals
from swapjudge.store.lines import LineStream

_POLL = 0.02  # seconds between looks at whether the others have caught up, or the run has stopped
_CALLS_IN_A_FLOW = 2


class _HeldBackError(Exception):
    """The money left is needed by judges that have stopped for now."""


class Lanes:
    """Drives each of a job's `lanes` at its own judge's pace.

    A judge waits for the others only where the budget would not let them catch up with it: rows
    that lack one judge are of no use to their joint result. A judge that has failed, or that leaves
    its batches for the next command, keeps its part of the money too.
    """

    skipped: frozenset[bytes] = frozenset()

    def __init__(
        self,
        job: Job[Any],
        answers: JournalAnswers,
        ended: Sequence[int],
        progress: Progress,
        lines: LineStream,
    ) -> None:
        self._job, self._progress = job, progress
        self._drivers = {
            judge: Driver(job, answers, ended, progress, lines, lane)
            for lane, judge in enumerate(job.lanes)
        }
        self._rows = dict.fromkeys(job.lanes, 0)
        """How far each judge has come, unless it is through."""
        self._stopped: set[int] = set()
        self._recorders: Recorders = {}
        self._failures: list[Stop] = []

    async def send(self, recorders: Recorders) -> None:
        self._recorders = recorders
        try:
            async with anyio.create_task_group() as tasks:
                for judge in self._drivers:
                    tasks.start_soon(self._drive, judge, recorders[judge])
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _drive(self, judge: int, recorder: JournalRecorder) -> None:
        has_budget = self._job.stored.manifest.budget is not None
        turn = partial(self._turn, judge) if has_budget else None
        try:
            await self._drivers[judge].send({judge: recorder}, turn)
        except _HeldBackError:
            self._stopped.add(judge)
            event = "stops here, since the budget must let the other judges catch up."
            self._progress.log(f"{self._job.lanes[judge]} {event}", notable=True)
            return
        if not (stop := recorder.transport.stopped):
            del self._rows[judge]
            return
        self._stopped.add(judge)
        if stop.status == "failed":
            reason = f"{self._job.lanes[judge]}: {stop.reason}"
            self._failures.append(stop._replace(reason=reason))
            if self._rows.keys() - self._stopped:
                self._progress.log(f"{reason.rstrip('.')}. The other judges go on.", notable=True)

    def explained(self, stop: Stop | None) -> Stop | None:
        """Where judges failed, with their names and all their reasons."""
        if not (stop and any(each.reason.endswith(stop.reason) for each in self._failures)):
            return stop
        return stop._replace(reason=" ".join(sorted(each.reason for each in self._failures)))

    async def _turn(self, judge: int, flow: int) -> None:
        row = flow // len(self._drivers)
        if row < self._rows[judge]:  # a flow that only comes back to end
            return
        self._rows[judge] = row
        while not self._recorders[judge].transport.stopped:
            others = ((n, self._owed(n, row)) for n in self._rows if n != judge)
            owed = {n: calls for n, calls in others if calls > 0}
            if not owed or self._can_pay(owed):
                return
            if owed.keys() <= self._stopped:
                raise _HeldBackError
            await anyio.sleep(_POLL)

    def _owed(self, judge: int, row: int) -> int:
        """The calls that the judge has yet to be billed for, to come up to this row."""
        totals, started = self._job.stored.ledger.judges, _CALLS_IN_A_FLOW * self._rows[judge]
        if judge in self._stopped:
            started = min(started, totals[judge].replies)
        elif any(each.replies for each in totals):  # or batches would wait for their first price
            started -= len(self._recorders[judge].under_way)
        return _CALLS_IN_A_FLOW * row - started

    def _can_pay(self, owed: Mapping[int, int]) -> bool:
        ledger, cap = self._job.stored.ledger, self._job.stored.manifest.budget
        needed = sum(calls * _usd_per_call(ledger.judges, n) for n, calls in owed.items())
        return needed <= (cap or 0.0) - ledger.usd - ledger.unconfirmed_usd


def _usd_per_call(judges: Sequence[JudgeTotals], number: int) -> float:
    """Before its first reply, what the others' calls would cost at its price."""
    own = judges[number]
    if own.replies:
        return own.usd / own.replies
    price = own.judge.price
    guesses = [
        (price.cost(other.usage) if price and other.usage.input else other.usd) / other.replies
        for other in judges
        if other.replies
    ]
    return max(guesses, default=math.inf)
