"""Decides what an error means for its call and for the run: retry, give up, wait or stop."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from swapjudge.calls import CallError, Fault
from swapjudge.engine.contract import GRACE, Call, Limits, Recorder, Stop
from swapjudge.engine.endpoint import Endpoint

_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.5, 30.0
_LONGEST_RETRY_AFTER = 900.0
_SHORTEST_PATIENCE = 10.0
_REFUSALS_OF_ONE_CALL = 3  # after which they are about that call, and not about the rate
# Wrong settings show quickly, and should cost a few calls rather than a full window.
_OPENING_CALLS, _OPENING_SECONDS = 8, 0.3
# Rejections in a row that stop the run, without and with a verdict to prove the settings.
_REJECTIONS = {False: 6, True: 100}


@dataclass(slots=True)
class Attempts:
    """The history of a call that has failed before."""

    is_suspect: bool
    """It has failed while others succeeded, so its failures do not take an endpoint for down."""
    failures: int = 0
    refusals: int = 0
    """Those between which other calls got through."""
    replies_at_refusal: int = -1
    failed_at: dict[Endpoint, float] = field(default_factory=dict)
    """The last time, for each endpoint that has failed it."""

    @property
    def is_always_refused(self) -> bool:
        return self.refusals >= _REFUSALS_OF_ONE_CALL

    def fails_alone(self, endpoint: Endpoint, now: float) -> bool:
        """Note a failure. Whether the endpoint has served a call sent after the one before."""
        alone = endpoint.worked_at > self.failed_at.get(endpoint, math.inf)
        self.failed_at[endpoint] = now
        self.is_suspect |= alone
        return alone

    def untried(self, endpoints: Sequence[Endpoint]) -> list[Endpoint]:
        return [e for e in endpoints if e.down_since is None and e not in self.failed_at]


class Triage:
    def __init__(
        self,
        endpoints: Sequence[Endpoint],
        limits: Limits,
        recorder: Recorder,
        stop: Callable[[Stop, float], None],
        *,
        proven: bool,
    ) -> None:
        self._endpoints = endpoints
        self._limits = limits
        self._recorder = recorder
        self._stop = stop
        self._proven = proven
        self._replies = 0
        self._opening_ends: float | None = None
        self._rejected: list[tuple[Call, str]] = []
        self._stuck_since: float | None = None
        self._paused_until = 0.0

    def window(self, now: float) -> int:
        """How many calls may be in flight."""
        if len(self._rejected) >= _REJECTIONS[self._proven]:
            return 0
        if self._opening_ends is None:
            self._opening_ends = now + _OPENING_SECONDS
        if self._proven or now >= self._opening_ends:
            return self._limits.concurrency
        return min(_OPENING_CALLS, self._limits.concurrency)

    def widens_at(self, now: float) -> float:
        """When time alone will open the window further."""
        ends = self._opening_ends or now
        return ends if ends > now and not self._proven else math.inf

    def replied(self, endpoint: Endpoint, sent_at: float, usable: bool) -> None:
        self._replies += 1
        self._stuck_since = None
        if usable:
            self._proven = True
        else:
            self._opening_ends = math.inf
        if self._rejected:
            self._close_rejected(failed=True)
        if endpoint.answered(sent_at):
            self._recorder.log(f"{endpoint.judge} answers again.", notable=True)

    def refused(self, call: Call, error: CallError) -> None:
        """A rejection of unknown cause is the call's own fault only if other calls succeed."""
        if error.fault is Fault.FAIL or (call.has_ended and self._proven):
            self._recorder.closed(call, str(error))
        else:
            self._opening_ends = math.inf
            self._rejected.append((call, str(error)))

    def reroutes(
        self, attempts: Attempts, error: CallError, endpoint: Endpoint, now: float
    ) -> bool:
        """Whether a rejection may be one replica's own, so that another should be asked."""
        attempts.fails_alone(endpoint, now)
        if error.fault is not Fault.REJECTED or not attempts.untried(self._endpoints):
            return False
        self._blame(endpoint, error, now)
        return True

    def idle(self) -> None:
        """Nothing is in flight that could still clear the settings of suspicion."""
        if len(self._rejected) >= _REJECTIONS[self._proven]:
            self._blame_settings()

    def conclude(self) -> None:
        if self._rejected and not (self._proven or self._replies):
            self._blame_settings()
        self._close_rejected(failed=True)

    def delay(
        self, attempts: Attempts, error: CallError, endpoint: Endpoint, now: float, *, untried: bool
    ) -> float | None:
        """Seconds until the call is sent again, or None to leave it pending."""
        if error.fault is Fault.ADAPTED:
            return 0.0
        if stop := stop_for(error):
            if len(self._endpoints) > 1:
                stop = stop._replace(reason=f"{endpoint.judge}: {stop.reason}")
            self._stop(stop, GRACE)
            return None
        self._opening_ends = math.inf
        if not self._limits.retries:
            return None
        if error.fault is Fault.THROTTLE:
            self._note_pause(error, endpoint, now)
            progress = attempts.replies_at_refusal != self._replies
            attempts.replies_at_refusal = self._replies
            if progress and self._replies:
                attempts.refusals += 1
                return _jittered(error.wait, attempts.refusals * attempts.is_always_refused)
            alone, is_suspect = False, attempts.is_always_refused
        else:
            alone = attempts.fails_alone(endpoint, now) and error.fault is Fault.RETRY
            is_suspect = attempts.is_suspect and error.fault is Fault.RETRY
        if not is_suspect:
            self._blame(endpoint, error, now)
        is_up = alone or endpoint.down_since is None
        if is_up or not self._rides_out(error, now, untried=untried):
            attempts.failures += 1
        if attempts.failures > self._limits.retries or self._has_given_up(error, now):
            return None
        return _jittered(error.wait, max(attempts.failures - 1, 0))

    def describe(self, now: float) -> str:
        if down := [str(e.judge) for e in self._endpoints if e.down_since is not None]:
            return f"waiting for {', '.join(down)}"
        if self._paused_until > now:
            return f"paused for {self._paused_until - now:.0f} s by the provider"
        rates = [endpoint.pace.rate for endpoint in self._endpoints]
        return f"paced at {sum(filter(None, rates)):.3g} calls/s" if all(rates) else ""

    def _blame(self, endpoint: Endpoint, error: CallError, now: float) -> None:
        if endpoint.failed(now):
            self._recorder.log(f"{endpoint.judge} is failing; probing it: {error}", notable=True)

    def _rides_out(self, error: CallError, now: float, *, untried: bool) -> bool:
        """Whether a failure at a resting endpoint is an outage's, rather than this call's.

        With only calls left that have failed before, the two cannot be told apart.
        """
        others_work = any(endpoint.down_since is None for endpoint in self._endpoints)
        is_outage = self._replies and (untried or error.fault is Fault.UNREACHABLE)
        if others_work or is_outage or self._limits.is_patient:
            self._stuck_since = None
            return True
        self._stuck_since = self._stuck_since or now
        return False

    def _has_given_up(self, error: CallError, now: float) -> bool:
        since = [endpoint.down_since for endpoint in self._endpoints]
        if None in since:
            return False
        outage = now - max(filter(None, since), default=now)
        retries = range(min(self._limits.retries, 1000))
        backoffs = sum(max(_backoff(failure), error.wait or 0.0) for failure in retries)
        stuck = now - (self._stuck_since or now)
        if outage < self._limits.max_outage and stuck < max(backoffs, _SHORTEST_PATIENCE):
            return False
        reason = f"Every call has failed for {outage:.0f} s. The last error: {error}"
        self._stop(Stop("failed", reason), GRACE)
        return True

    def _note_pause(self, error: CallError, endpoint: Endpoint, now: float) -> None:
        pause = endpoint.pace.ready_at - now
        if error.wait and pause > 0 and now >= self._paused_until:
            self._paused_until = now + pause
            message = f"Pausing {endpoint.judge} for {pause:.1f} s after {error}"
            self._recorder.log(message, notable=pause > 10)

    def _blame_settings(self) -> None:
        count, message = len(self._rejected), self._rejected[-1][1]
        reason = f"The server rejected {count} calls in a row. It said: {message}"
        self._stop(Stop("failed", reason, needs_change=True), GRACE)
        self._close_rejected(failed=False)

    def _close_rejected(self, *, failed: bool) -> None:
        rejected, self._rejected = self._rejected, []
        for call, message in rejected:
            self._recorder.closed(call, message if failed else None)


def stop_for(error: CallError) -> Stop | None:
    if error.fault is Fault.QUOTA:
        return Stop("failed", f"The account's quota or credit is spent: {error}")
    if error.fault is Fault.SETTINGS:
        return Stop("failed", f"The server refuses these settings: {error}", needs_change=True)
    if error.wait and error.wait > _LONGEST_RETRY_AFTER:
        return Stop("failed", f"The provider asks for a wait of {error.wait:.0f} s: {error}")
    return None


def _backoff(failures: int) -> float:
    return min(_FIRST_BACKOFF * 2.0 ** min(failures, 16), _LONGEST_BACKOFF)


def _jittered(wait: float | None, failures: int) -> float:
    """Never sooner than the provider asked, and spread out so that retries do not come at once."""
    backoff = _backoff(failures)
    return max(wait or 0.0, backoff / 2) + random.uniform(0, backoff / 2)
