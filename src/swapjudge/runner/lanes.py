"""Several judges side by side: a driver for each, so that none waits for a slow or failing one."""

import math
from collections.abc import Sequence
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
from swapjudge.store.lines import LineStream

_POLL = 0.02  # seconds between looks at whether the others have caught up, or the run has stopped
_CALLS_IN_A_FLOW = 2


class Lanes:
    """Drives each of a job's `lanes` at its own judge's pace.

    A judge waits for the others only where the budget would not let them catch up with it: rows
    that lack one judge are of no use to their joint result.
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
        """How far each judge has come, while it goes on."""
        self._failures: list[Stop] = []

    async def send(self, recorders: Recorders) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                for judge in self._drivers:
                    tasks.start_soon(self._drive, judge, recorders[judge])
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _drive(self, judge: int, recorder: JournalRecorder) -> None:
        has_budget = self._job.stored.manifest.budget is not None
        turn = partial(self._turn, judge, recorder) if has_budget else None
        await self._drivers[judge].send({judge: recorder}, turn)
        del self._rows[judge]
        if (stop := recorder.transport.stopped) and stop.status == "failed":
            reason = f"{self._job.lane_name(judge)}: {stop.reason}"
            self._failures.append(stop._replace(reason=reason))
            if self._rows:
                self._progress.log(f"{reason.rstrip('.')}. The other judges go on.", notable=True)

    def explained(self, stop: Stop | None) -> Stop | None:
        """Where judges failed, with their names and all their reasons."""
        if not (stop and any(each.reason.endswith(stop.reason) for each in self._failures)):
            return stop
        return stop._replace(reason=" ".join(sorted(each.reason for each in self._failures)))

    async def _turn(self, judge: int, recorder: JournalRecorder, flow: int) -> None:
        self._rows[judge] = row = flow // len(self._drivers)
        while not (recorder.transport.stopped or self._can_catch_up(row)):  # noqa: ASYNC110
            await anyio.sleep(_POLL)

    def _can_catch_up(self, row: int) -> bool:
        """Whether the money left takes every judge to this row, at the cost of its calls so far."""
        stored = self._job.stored
        ledger, cap = stored.ledger, stored.manifest.budget
        each = {n: t.usd / t.replies for n, t in enumerate(ledger.judges) if t.replies}
        dearest = max(each.values(), default=math.inf)
        behind = {judge: row - at for judge, at in self._rows.items() if at < row}
        needed = sum(_CALLS_IN_A_FLOW * rows * each.get(n, dearest) for n, rows in behind.items())
        return not behind or needed <= (cap or 0.0) - ledger.usd - ledger.unconfirmed_usd
