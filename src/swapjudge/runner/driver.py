"""The one loop that sends calls: it gives each flow's rounds to the judges, as room comes free."""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import anyio

from swapjudge.engine.contract import GRACE, Stop
from swapjudge.flows import Ask, Flow, Round
from swapjudge.report.text import count
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.job import Job
from swapjudge.runner.progress import Progress
from swapjudge.runner.recorder import JournalRecorder
from swapjudge.runner.replay import advance
from swapjudge.runner.send_thread import Recorders
from swapjudge.store.lines import LineStream

# The silence after which a round's last calls are late: seconds, plus so many usual replies.
_PATIENCE, _USUAL_REPLIES = 2.0, 4
_FEW_CALLS = 32  # a round may go on without half of its calls, or without this many
_NOT_NEEDED = Stop("decided", "No more calls are needed.")


@dataclass(slots=True, eq=False)
class _OpenFlow:
    """A flow that has started, and where it stands."""

    number: int
    flow: Flow
    round: Round | None = None
    awaited: set[bytes] | None = None
    """The calls that its round was sent for, while it waits."""
    under_way: int = 0
    """The asks that hold those calls and have yet to end."""
    round_calls: int = 0
    calls: int = 0
    skipped: frozenset[bytes] = frozenset()
    """The calls that it went on without."""


class Driver:
    """Sends what the journal lacks of a job's flows, many of which are open at once.

    A flow that went on without late calls starts again once they have come. So no result depends
    on timing.
    """

    def __init__(
        self,
        job: Job[Any],
        answers: JournalAnswers,
        ended: Sequence[int],
        progress: Progress,
        lines: LineStream,
        lane: int = 0,
    ) -> None:
        """`ended` says which flows the journal has finished already."""
        self._stop: Stop | None = None
        self.skipped: frozenset[bytes] = frozenset()
        """Those of `answers`, in a copy that another thread may read."""
        self._job, self._answers, self._progress = job, answers, progress
        self._lines = lines
        flows = islice(enumerate(job.flows()), lane, job.limit, len(job.lanes) or 1)
        self._unstarted = (_OpenFlow(n, flow) for n, flow in flows if not ended[n])
        self._ready: deque[_OpenFlow] = deque()
        self._waiting = 0
        self._may_skip: set[_OpenFlow] = set()
        """The waiting flows whose round may go on without late calls."""
        self._provisional: set[_OpenFlow] = set()
        """The flows that have reached their end with calls skipped."""
        self._meanwhile: dict[_OpenFlow, Iterator[Ask | None]] = {}
        """What the flows that lack answers would have sent in the meantime."""
        self._has_sent_meanwhile = False
        self._recorders: Recorders = {}
        self._changed = asyncio.Event()
        self._replies: Counter[int] = Counter()
        self._seconds: dict[int, float] = {}

    async def send(
        self, recorders: Recorders, turn: Callable[[int], Awaitable[None]] | None = None
    ) -> None:
        """`turn` is awaited before each flow goes on, with that flow's number."""
        self._recorders, is_told = recorders, False
        if (limit := self._job.max_calls) is not None:
            for recorder in recorders.values():
                recorder.may_resend = partial(self._may_resend, limit)
        while not self._is_stopping():
            if flow := self._next_flow():
                if turn:
                    await turn(flow.number)
                await self._go_on(flow)
            elif ask := self._next_meanwhile():
                await self._send_meanwhile(ask)
            elif self._waiting or (self._meanwhile and self._calls_under_way()):
                await self._wait()
            elif self._is_any_skipped_under_way():
                if not is_told:
                    event = "The last round is done. Waiting for the calls that are late."
                    self._progress.log(event, notable=True)
                is_told = True
                await self._wait()
            else:
                if self._has_sent_meanwhile and self._calls_under_way():
                    self._stop_sending(_NOT_NEEDED)
                return

    def explained(self, stop: Stop | None) -> Stop | None:
        """Why sending stopped, given why the transports did."""
        return stop or self._stop

    def _next_flow(self) -> _OpenFlow | None:
        if self._ready:
            return self._ready.popleft()
        for flow in self._provisional:
            if self._came_late(flow):
                self._provisional.remove(flow)
                return flow
        if self._waiting and not self._job.may_start_flow():
            return None
        return next(self._unstarted, None)

    def _next_meanwhile(self) -> Ask | None:
        return next(filter(None, (next(asks, None) for asks in self._meanwhile.values())), None)

    async def _send_meanwhile(self, ask: Ask) -> None:
        job, recorder = self._job, self._recorders[ask.judge]
        keys, limit = job.keys(ask), job.max_calls
        if any(map(recorder.lacks, keys)) and (
            limit is None or await self._has_room(recorder, keys, limit)
        ):
            self._has_sent_meanwhile = True
            done = partial(self._ask_ended, None, None, ask, 0.0)
            await recorder.ask(keys, partial(job.questions, ask), done)

    async def _go_on(self, flow: _OpenFlow) -> None:
        """Take the flow to its next round that lacks a call, and send that."""
        job, answers = self._job, self._answers
        self._meanwhile.pop(flow, None)
        if flow.skipped and self._came_late(flow):
            flow = _OpenFlow(flow.number, next(islice(job.flows(), flow.number, None)))
        while now := advance(flow.flow, answers if flow.round else None):
            calls: list[tuple[Ask, list[bytes]]] = []
            due: set[bytes] = set()
            for ask in now.asks:
                calls.append((ask, keys := job.keys(ask)))
                due.update(filter(answers.is_due, keys))
            flow.round = now
            if now.may_skip_late:
                flow.round_calls = sum(len(keys) for _, keys in calls)
                flow.calls += flow.round_calls
                flow.skipped |= due & answers.skipped
                due -= answers.skipped
            if due:
                await self._send_round(flow, now, calls, due)
                return
            await asyncio.sleep(0)  # a long replay must not keep replies waiting
        if flow.skipped:
            self._provisional.add(flow)
        elif self._progress.done < self._progress.total:
            self._progress.done += 1

    async def _send_round(
        self, flow: _OpenFlow, now: Round, calls: list[tuple[Ask, list[bytes]]], due: set[bytes]
    ) -> None:
        job = self._job
        job.describe(self._progress, self._answers)
        flow.awaited, flow.under_way = due, 1  # so that it cannot end before all is sent
        self._waiting += 1
        began = 0.0
        if now.ahead:
            calls += [(ask, job.keys(ask)) for ask in now.ahead]
        for ask, keys in calls:
            recorder, is_awaited = self._recorders[ask.judge], not due.isdisjoint(keys)
            if not (is_awaited or any(map(recorder.lacks, keys))):
                continue
            if job.max_calls is not None and not await self._has_room(
                recorder, keys, job.max_calls
            ):
                return
            flow.under_way += is_awaited
            if now.may_skip_late:
                began = time.monotonic()
            done = partial(self._ask_ended, flow, due if is_awaited else None, ask, began)
            if not await recorder.ask(keys, partial(job.questions, ask), done):
                return
            if flow.skipped and 2 * self._came_late(flow) > len(flow.skipped):
                self._end_wait(flow, goes_on=True)  # the round rests on gaps that are now filled
                return
        if now.may_skip_late:
            self._may_skip.add(flow)
        if now.meanwhile:
            self._meanwhile[flow] = iter(now.meanwhile)
        self._count_down(flow)

    async def _has_room(self, recorder: JournalRecorder, keys: Sequence[bytes], limit: int) -> bool:
        """A call under way may yet come to nothing, or be counted as a reply already."""
        while new := sum(map(recorder.lacks, set(keys))):
            under_way = self._calls_under_way()
            if self._job.stored.ledger.replies + under_way + new <= limit:
                break
            if not under_way:
                self._stop = _reached(limit)
                return False
            await self._is_silent_for(math.inf)
        return True

    def _may_resend(self, limit: int) -> bool:
        """The call that was cut off counts twice by now: as a reply, and as under way."""
        if self._job.stored.ledger.replies + self._calls_under_way() <= limit:
            return True
        self._stop = _reached(limit)
        return False

    def _calls_under_way(self) -> int:
        return sum(len(each.under_way) for each in self._recorders.values())

    def _stop_sending(self, stop: Stop) -> None:
        for recorder in self._recorders.values():
            recorder.transport.stop(stop, GRACE)

    def _ask_ended(
        self, flow: _OpenFlow | None, due: set[bytes] | None, ask: Ask, began: float
    ) -> None:
        self._changed.set()
        if line := self._job.result(ask):
            self._lines.append(line)
            if began:
                self._replies[ask.judge] += 1
                took = time.monotonic() - began
                self._seconds[ask.judge] = self._seconds.get(ask.judge, 0.0) + took
            if stop := self._job.observe(ask, line, self._progress):
                self._stop_sending(stop)
        if due and flow and flow.awaited is due:
            self._count_down(flow)

    def _count_down(self, flow: _OpenFlow) -> None:
        flow.under_way -= 1
        if not flow.under_way:
            self._end_wait(flow, goes_on=self._can_go_on(flow))

    def _end_wait(self, flow: _OpenFlow, *, goes_on: bool) -> None:
        """A flow that does not go on is left for the next command."""
        flow.awaited = None
        self._waiting -= 1
        self._may_skip.discard(flow)
        if goes_on:
            self._ready.append(flow)

    def _can_go_on(self, flow: _OpenFlow) -> bool:
        """Skips its late calls, unless they are so many that the provider is down or just slow."""
        late = set(filter(self._answers.is_due, flow.awaited or ()))
        if not late:
            return True
        judges = {ask.judge for ask in flow.round.asks} if flow.round else set()
        is_alive = judges <= self._replies.keys() or self._progress.errors
        is_few = len(late) <= max(flow.round_calls / 2, _FEW_CALLS)
        if not (flow in self._may_skip and is_alive and is_few) or self._is_stopping():
            return False
        gaps = len(late | flow.skipped)
        if gaps > flow.calls - gaps:
            return False
        flow.skipped |= late
        self._answers.skipped |= late
        self.skipped |= late
        self._progress.log(f"Going on without {count(len(late), 'late call')}.")
        return True

    async def _wait(self) -> None:
        if await self._is_silent_for(self._patience()):
            for flow in list(self._may_skip):
                if self._can_go_on(flow):
                    self._end_wait(flow, goes_on=True)

    def _patience(self) -> float:
        if self._job.waits_for_slow_calls:
            return math.inf
        if not (self._may_skip and self._progress.is_steady):  # batches take as long as they take
            return math.inf
        usual = (self._seconds[judge] / replies for judge, replies in self._replies.items())
        return _PATIENCE + _USUAL_REPLIES * max(usual, default=0.0)

    async def _is_silent_for(self, seconds: float) -> bool:
        """Whether this long goes by without any call ending."""
        self._changed.clear()
        with anyio.move_on_after(seconds):
            await self._changed.wait()
        return not self._changed.is_set()

    def _came_late(self, flow: _OpenFlow) -> int:
        return sum(not self._answers.is_due(key) for key in flow.skipped)

    def _is_any_skipped_under_way(self) -> bool:
        keys = [key for flow in self._provisional for key in flow.skipped]
        return any(
            key in recorder.under_way for recorder in self._recorders.values() for key in keys
        )

    def _is_stopping(self) -> bool:
        for recorder in self._recorders.values():  # runs twice for each flow, so no generator
            if recorder.transport.stopped:
                return True
        return bool(self._stop)


def _reached(max_calls: int) -> Stop:
    return Stop("budget", f"--max-calls {max_calls} is reached. Raise it to go on.")
