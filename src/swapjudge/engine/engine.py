"""The queues that an online call passes through, until it has a reply or is given up.

All sending happens in `_pump`, which runs once in each turn of the event loop that changed
something. It never awaits, so calls leave in order and nothing needs a lock. The turn's replies are
written before the calls that take their places leave, so a kill never loses more than a window.
"""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Hashable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import chain

from swapjudge.calls import CallError, Fault, Reply
from swapjudge.engine.budget import Budget, OnlineShare
from swapjudge.engine.contract import CUT_SHORT, GRACE, Call, Limits, Recorder, Stop, unexpected
from swapjudge.engine.deadlines import Deadlines, TimedOut
from swapjudge.engine.endpoint import Endpoint
from swapjudge.engine.pace import Pace
from swapjudge.engine.queued_call import CallGroup, QueuedCall
from swapjudge.engine.rejections import Situation, is_rejection
from swapjudge.engine.retry_policy import RetryPolicy
from swapjudge.judges.base import Judge
from swapjudge.judges.dialect import BYTES_PER_TOKEN

_READY_CALLS = (8, 64)  # rendered and funded ahead of their turn: half a window, within these
_DELAYED_CALLS = 1024  # waiting for a retry, before new calls wait too
_SPARE_CALLS = 16  # let past the budget's caution, to tell failing calls from a failing server
_OTHER_HALF_SECONDS = 3.0  # that a stopped run waits for the turn of a paid pair's other call
_SHORTEST_TIMER = 0.001  # seconds: any less would spin
_NOT_NOTED = CallError(Fault.RETRY, "not sent, since the journal cannot be written")


class Engine:
    """Sends calls online as fast as the limits and the budget allow, and retries failed ones."""

    def __init__(
        self,
        judges: Sequence[Judge],
        limits: Limits,
        budget: Budget,
        recorder: Recorder,
        *,
        proven: bool,
        shared: dict[Hashable, Pace] | None = None,
        share: OnlineShare | None = None,
    ) -> None:
        """`proven`: these settings have brought a verdict before.

        Engines given the same `shared`, empty at first, keep one pace for judges of one identity.
        """
        self.stopped: Stop | None = None
        self._endpoints = [Endpoint(judge, limits, recorder, shared) for judge in judges]
        self._limits = limits
        self._ready = min(max(limits.concurrency // 2, _READY_CALLS[0]), _READY_CALLS[1])
        self._budget = budget
        self._share = share or OnlineShare(budget)
        self._recorder = recorder
        self._loop = asyncio.get_running_loop()
        self._policy = RetryPolicy(self._endpoints, limits, recorder, self.stop, proven=proven)
        self._untried: deque[QueuedCall] = deque()
        self._due: deque[QueuedCall] = deque()  # their delay is over, and they go first
        self._delayed: dict[QueuedCall, asyncio.TimerHandle] = {}  # until their retry
        self._unfunded: deque[tuple[QueuedCall, float]] = deque()  # need money, then this delay
        self._flying: dict[QueuedCall, asyncio.Task[None]] = {}
        """In the order of sending, and so of their deadlines."""
        self._outcomes: deque[tuple[QueuedCall, Reply | Exception, Endpoint]] = deque()
        """Of calls that count as flying until the next pump."""
        self._deadlines = Deadlines(
            limits.timeout, lambda: ((q.sent_at, task) for q, task in self._flying.items())
        )
        self._sent = 0
        self._spares = 0
        self._admitted = 0
        """The calls held before the first spare one. No more may fly until one is answered."""
        self._is_pump_due = False
        self._changed = asyncio.Event()
        self._submitting = 0
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = math.inf
        self._bug: Exception | None = None
        budget.listeners.append(self._changed.set)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for endpoint in self._endpoints:
                await stack.enter_async_context(endpoint.judge.open())
            try:
                yield
            except BaseException:
                self.stop(CUT_SHORT, GRACE)
                raise
            finally:
                while self._untried or self._due or self._delayed or self._unfunded or self._flying:
                    await self._next_change()
                self._commit()
                self._set_alarm(math.inf)
                self._deadlines.close()
        if self._bug:
            raise self._bug

    async def submit(self, calls: Sequence[Call]) -> bool:
        worst = sum([call.worst for call in calls])
        self._submitting += 1
        while not self.stopped:
            retrying = len(self._delayed) + len(self._due)
            if (
                len(self._untried) < self._ready
                and retrying < _DELAYED_CALLS
                and not self._unfunded
            ):
                if self._share.admit(worst, len(calls)) or self._admit_spare(worst, len(calls)):
                    break
                if not self._budget.holds:
                    self._out_of_money(worst)
                    break
            await self._next_change()
        self._submitting -= 1
        if self.stopped:
            for call in calls:
                self._recorder.closed(call, None)
            return False
        group = CallGroup()
        self._untried.extend([QueuedCall(call, group) for call in calls])
        self._pump_soon()
        return True

    def stop(self, stop: Stop, grace: float) -> None:
        self.stopped = self.stopped or stop
        waiting = [*self._untried, *self._due, *self._delayed]
        while self._unfunded:
            self._recorder.closed(self._unfunded.pop()[0].call, None)
        for timer in self._delayed.values():
            timer.cancel()
        self._untried, self._due, self._delayed = deque(), deque(), {}
        for queued in waiting:
            if stop.status == "limit" and queued.group.endpoint and not queued.attempts:
                self._untried.append(queued)  # the other half of a pair that is paid for
            else:
                self._close(queued, charged=0.0)
        self._loop.call_later(min(grace, _OTHER_HALF_SECONDS), self._close_unsent)
        if grace >= GRACE:
            grace = max(grace, self._limits.timeout or 0.0)
        self._loop.call_later(grace, self._abandon)
        self._changed.set()

    def describe(self) -> str:
        return self._policy.describe(self._loop.time())

    def _admit_spare(self, worst: float, calls: int) -> bool:
        """While all that the budget admits keep failing, only another call can show why."""
        failing = len(self._delayed) + len(self._due)
        if self._untried or self._flying or not failing or self._spares >= _SPARE_CALLS:
            return False
        if not self._share.hold(worst, calls):
            return False
        self._admitted = self._admitted if self._spares else failing
        self._spares += calls
        return True

    async def _next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
        if self._unfunded:
            self._pump()  # the money may have come free at another judge

    def _pump_soon(self) -> None:
        if not self._is_pump_due:
            self._is_pump_due = True
            self._loop.call_soon(self._pump)

    def _pump(self) -> None:
        self._is_pump_due = False
        if self._outcomes:
            self._take_outcomes()
        if self._unfunded:
            self._fund()
        leaving = list(self._leaving(self._loop.time()))
        is_noted = self._commit()
        for queued, endpoint in leaving:
            if is_noted:
                self._flying[queued] = self._loop.create_task(self._attempt(queued, endpoint))
            else:
                self._errored(queued, _NOT_NOTED, endpoint)
        if leaving:
            self._changed.set()
            self._deadlines.watch()

    def _leaving(self, now: float) -> Iterator[tuple[QueuedCall, Endpoint]]:
        """Takes the calls whose turn has come out of their queues."""
        if not (self._untried or self._due):
            return
        window = self._policy.window(now)
        room = (min(window, self._admitted) if self._spares else window) - len(self._flying)
        while self._untried or self._due:
            if room <= 0:
                self._set_alarm(self._policy.widens_at(now))
                return
            queue = self._due or self._untried
            endpoint, ready_at = queue[0].route(self._endpoints, now)
            if ready_at > now and self._due and self._untried:
                queue = self._untried  # a call that waits for one replica holds up no other
                endpoint, untried_at = queue[0].route(self._endpoints, now)
                ready_at = min(ready_at, untried_at)
            if ready_at > now:
                self._set_alarm(ready_at)
                return
            if endpoint.down_since is not None:
                # Probe with an untried call: one that failed may simply be a bad call.
                queue = self._untried or self._due
                endpoint.rest(now)
            queued = queue.popleft()
            self._sent += 1
            queued.group.endpoint, queued.sent_at, queued.number = endpoint, now, self._sent
            queued.replies_before = endpoint.window.replies
            endpoint.window.sent(now, self._sent)
            endpoint.pace.sent(now, queued.call.size // BYTES_PER_TOKEN, queued.call.question.cap)
            self._recorder.sending(queued.call)
            room -= 1
            yield queued, endpoint

    def _set_alarm(self, at: float) -> None:
        if at == self._alarm_at:
            return
        if self._alarm:
            self._alarm.cancel()
        self._alarm_at = at
        delay = max(at - self._loop.time(), _SHORTEST_TIMER)
        self._alarm = self._loop.call_later(delay, self._on_alarm) if at < math.inf else None

    def _on_alarm(self) -> None:
        self._alarm, self._alarm_at = None, math.inf
        self._pump()

    async def _attempt(self, queued: QueuedCall, endpoint: Endpoint) -> None:
        outcome: Reply | Exception
        try:
            outcome = await endpoint.judge.ask(queued.call.question)
        except asyncio.CancelledError:
            outcome = self._deadlines.error_for(queued.sent_at)
        except Exception as error:
            outcome = error
        self._outcomes.append((queued, outcome, endpoint))
        self._pump_soon()

    def _take_outcomes(self) -> None:
        """Handles the ended calls together: handling each as it arrives is a tenth slower."""
        self._changed.set()
        while self._outcomes:
            queued, outcome, endpoint = self._outcomes.popleft()
            try:
                self._take(queued, outcome, endpoint)
            except Exception as bug:
                self._stop_for(bug)
                with suppress(Exception):  # the first bug is the one to tell
                    self._recorder.closed(queued.call, None)  # or its flow would wait for ever
        self._commit()  # what these replies show may stop the run before more calls leave

    def _commit(self) -> bool:
        try:
            return self._recorder.commit()
        except Exception as bug:
            self._stop_for(bug)
            return False

    def _stop_for(self, bug: Exception) -> None:
        """Stops the run. The bug is raised once the other replies in flight are safe."""
        self._bug = self._bug or bug
        self.stop(unexpected(bug), GRACE)

    def _take(self, queued: QueuedCall, outcome: Reply | Exception, endpoint: Endpoint) -> None:
        del self._flying[queued]
        if isinstance(outcome, Reply):
            self._replied(queued, outcome, endpoint)
        elif isinstance(outcome, CallError):
            self._errored(queued, outcome, endpoint)
        else:
            raise outcome
        if not self._flying:
            self._policy.idle()

    def _replied(self, queued: QueuedCall, reply: Reply, endpoint: Endpoint) -> None:
        call, now = queued.call, self._loop.time()
        charged, usable, again = self._recorder.replied(call, reply)
        self._share.settle(call.worst, charged)
        estimate, quota = call.size // BYTES_PER_TOKEN, endpoint.judge.quota
        endpoint.pace.answered(now, estimate, reply.usage, quota)
        endpoint.window.answered(now, queued.sent_at, queued.number)
        self._policy.replied(queued, endpoint, usable)
        self._spares = 0
        if again:
            self._resend(queued, again)

    def _resend(self, queued: QueuedCall, call: Call) -> None:
        """Send the call anew with another output cap, for which other money must be held."""
        queued.call = call
        if self.stopped:
            self._recorder.closed(call, None)
        else:
            self._unfunded.append((queued, 0.0))

    def _errored(self, queued: QueuedCall, error: CallError, endpoint: Endpoint) -> None:
        call, now = queued.call, self._loop.time()
        charged = call.worst if error.maybe_billed else 0.0
        if isinstance(error, TimedOut):
            endpoint.window.timed_out(now, queued.sent_at, queued.number, queued.replies_before)
        else:
            is_fault = error.fault in (Fault.RETRY, Fault.UNREACHABLE)
            endpoint.window.lost(now, queued.sent_at, queued.number, is_fault=is_fault)
        again = self._recorder.errored(call, error)
        is_own = is_rejection(error) or (queued.attempts and queued.attempts.is_always_refused)
        if error.fault is Fault.THROTTLE and not (again or is_own):
            endpoint.pace.refused(now, queued.sent_at, error.wait, endpoint.judge.quota)
        else:
            endpoint.pace.lost()
        if again:
            self._share.settle(call.worst, charged)
            self._resend(queued, again)
        else:
            self._decide(queued, error, endpoint, charged)

    def _decide(
        self, queued: QueuedCall, error: CallError, endpoint: Endpoint, lost: float
    ) -> None:
        """Do with a call what its error calls for. `lost`: what the attempt may have cost."""
        if self.stopped and error.fault is not Fault.FAIL:
            self._close(queued, charged=lost)
            return
        under_way = chain(self._untried, self._flying)
        is_busy = any(not (other.attempts and other.attempts.rejections) for other in under_way)
        left = Situation(is_busy, has_untried=bool(self._untried or self._submitting))
        decision = self._policy.decide(queued, error, endpoint, self._loop.time(), left)
        name, delay = queued.call.key.hex(), decision.delay
        if decision.has_failed:
            self._close(queued, charged=lost, failure=str(error))
        elif delay is None:
            self._recorder.log(f"Leaving {name} pending after {error}")
            self._close(queued, charged=lost)
        elif not decision.resends and not lost:
            later = self._loop.call_later(delay, self._decide_again, queued, error, endpoint)
            self._delayed[queued] = later
        else:
            self._recorder.log(f"Retrying {name} in {delay:.1f} s after {error}")
            if lost:
                self._share.settle(lost, lost)
                self._unfunded.append((queued, delay))
            else:
                self._delay(queued, delay)

    def _decide_again(self, queued: QueuedCall, error: CallError, endpoint: Endpoint) -> None:
        del self._delayed[queued]
        self._decide(queued, error, endpoint, 0.0)
        if not self._flying:
            self._policy.idle()
        self._changed.set()
        self._pump_soon()

    def _fund(self) -> None:
        """Hold money anew for calls that were lost after sending, ahead of any new pair."""
        while self._unfunded and self._share.hold(self._unfunded[0][0].call.worst, 1):
            self._delay(*self._unfunded.popleft())
        if self._unfunded and not self._budget.holds:
            self._out_of_money(self._unfunded[0][0].call.worst)

    def _out_of_money(self, needed: float) -> None:
        self.stop(Stop("budget", self._budget.shortfall(needed)), GRACE)

    def _delay(self, queued: QueuedCall, delay: float) -> None:
        self._delayed[queued] = self._loop.call_later(delay, self._make_due, queued)

    def _make_due(self, queued: QueuedCall) -> None:
        del self._delayed[queued]
        self._due.append(queued)
        self._pump_soon()

    def _close(self, queued: QueuedCall, *, charged: float, failure: str | None = None) -> None:
        self._policy.closed(queued)
        self._share.settle(queued.call.worst, charged)
        self._recorder.closed(queued.call, failure)

    def _close_unsent(self) -> None:
        while self._untried:
            self._close(self._untried.pop(), charged=0.0)

    def _abandon(self) -> None:
        for task in self._flying.values():
            self._deadlines.give_up(task)
