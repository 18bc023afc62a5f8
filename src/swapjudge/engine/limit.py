"""Finding a server's rate limit from its refusals.

A burst of refusals pauses every call and cuts the rate to just under what the server accepted
in the second before. That rate is held for longer the more the burst cost, and then rises ever
faster until the next burst. Refusals that go on however far the rate falls are strays: the rate
is restored, and they are let pass until they come thick.
"""

from bisect import bisect_left, bisect_right, insort
from collections import deque
from dataclasses import dataclass
from math import inf

MARGIN = 0.95  # of the accepted rate
STEP = 0.78  # of a held rate that was refused after all
CLIMB = 0.04  # growth a second, part of the way back from such a step
ACCELERATION = 0.02  # how growth itself grows each second, once the hold is over
SEARCH = 0.5  # the fastest growth a second
MIN_PAUSE, MAX_PAUSE = 0.1, 4.0
MIN_HOLD, FIRST_HOLD, MAX_HOLD = 3.0, 12.0, 28.0
LONG_WAIT = 3.0  # a longer Retry-After tells of a window longer than a second
FEW = 40  # calls
STRIKES = 5  # bursts in a row that show slowing to be useless
STRAY_SHARE = 0.2  # thicker refusals than this are never strays
HISTORY = 50_000  # calls


@dataclass(slots=True)
class _Burst:
    """Refusals of calls that were all sent before the first of them came back."""

    began: float  # when its first call was sent
    resumed: float  # when the pause before it ended
    rate: float
    failed_cut: float | None  # when the burst before it began, if that one's rate was still held
    steady_before: float  # the average between the two bursts before it


class LimitFinder:
    """`rate` is in calls a second, and no call should go before `resume_at`."""

    def __init__(self) -> None:
        self.resume_at = -inf
        self._history = _History()
        self._pause = MIN_PAUSE
        self._stray_spacing = 0.0  # calls between strays; 0 while every refusal is believed
        self.forget(-inf)

    def forget(self, now: float, rate: float = inf) -> None:
        """Start afresh: refusals of the calls sent so far say nothing about the rate."""
        self.rate, self._noticed_at = rate, now
        self._strikes: list[_Burst] = []
        self._cut: _Burst | None = None  # the last burst that set the rate
        self._cutting = False
        self._plateau = self._hold = self._growth = 0.0
        self._steady = 0.0  # calls accepted a second between two bursts

    def sent(self, now: float) -> None:
        self._history.sends.append(now)
        if self.rate == inf:
            return
        # Steps are taken per call, so that idle time earns no higher rate.
        if self.rate < self._plateau:
            self.rate += CLIMB
        elif self._hold > 0:
            self._hold -= 1 / self.rate
        else:
            self._growth = min(self._growth + ACCELERATION / max(self.rate, 10), SEARCH)
            self.rate += self._growth
            if self.rate > 4 * self._history.sending_rate(self.resume_at):
                self.rate = inf

    def refused(self, now: float, sent_at: float, wait: float) -> None:
        if self._is_stray(sent_at):
            return
        first = sent_at > self._noticed_at
        if first:
            self._noticed_at = now
            self._begin_burst(sent_at)
        if self._cut and self._cutting:
            self._cut.began = min(self._cut.began, sent_at)
            self._set_rate(self._cut, wait)
        if first and (spacing := self._spacing_if_strays()):
            self._stray_spacing = spacing
            self.forget(now, max(burst.rate for burst in self._strikes))
        else:
            self.resume_at = max(self.resume_at, now + max(wait, self._pause))

    def _is_stray(self, sent_at: float) -> bool:
        history = self._history
        if self._stray_spacing:
            # A long clean run shows that the strays have ended, or that the last cut helped.
            last = history.refusals[-1]
            patience = 3 if self._cut and last <= self._noticed_at else 30
            if history.count(last, sent_at)[0] > patience * self._stray_spacing:
                self._stray_spacing = 0.0
        history.add_refusal(sent_at)
        if not self._stray_spacing:
            return False
        start = max(history.look_back(sent_at, 50), self._noticed_at)
        sent, refused = history.count(start, sent_at)
        return refused <= min(STRAY_SHARE, 3 / self._stray_spacing) * sent + 5

    def _begin_burst(self, sent_at: float) -> None:
        # An outage, or a window still full from the last burst, says nothing about this rate.
        last = self._cut
        accepted = self._history.accepted(self.resume_at, sent_at)
        self._cutting = accepted > 0 and (last is None or sent_at >= last.began + 1)
        self._pause = MIN_PAUSE if self._cutting else min(2 * self._pause, MAX_PAUSE)
        if not self._cutting and accepted * STRAY_SHARE <= 1:
            return
        failed_cut = last.began if last and self._hold > 0 else None
        if last and failed_cut is None and self.rate > MARGIN * last.rate:
            self._strikes = []  # slowing helped: the rate got back to where it was refused
        burst = _Burst(sent_at, self.resume_at, self.rate, failed_cut, self._steady)
        self._strikes = [*self._strikes[-2 * STRIKES :], burst]
        if self._cutting:
            self._cut = burst

    def _spacing_if_strays(self) -> float:
        if len(self._strikes) < STRIKES:
            return 0.0
        sent, refused = self._history.count(self._strikes[1 - STRIKES].resumed, inf)
        # Closing in on a true limit also brings a few bursts, but at much the same rate.
        if any(self._strikes[-1].rate < 0.6 * burst.rate < inf for burst in self._strikes):
            share = STRAY_SHARE
        else:
            share = STRAY_SHARE / 10 if len(self._strikes) > STRIKES + 1 else 0.0
        return sent / refused if 0 < refused < share * sent else 0.0

    def _set_rate(self, burst: _Burst, wait: float) -> None:
        """Called again with each refusal of the burst, as each sharpens the count."""
        history = self._history
        start = max(history.look_back(burst.began, 10), burst.resumed, history.sends[0])
        span = burst.began - start
        accepted = max(history.accepted(start, start + max(span, 1.0)), 1)
        refused = history.count(burst.began, inf)[1]
        self.rate = MARGIN * min(accepted / max(span, 1.0), burst.rate)
        self._plateau = self._growth = 0.0
        if burst.failed_cut is not None:
            self._step_down(burst, burst.failed_cut, refused, wait)
        elif burst.rate < inf:
            self.rate = max(min(self.rate, 0.9 * burst.rate), burst.rate / 4)
        # The next burst should cost only a few percent of the time and the calls until then.
        hold = min(MIN_HOLD + 25 * wait + 60 * refused / self.rate, MAX_HOLD)
        if burst.rate == inf:
            hold = min(hold, FIRST_HOLD)
        elif span < 0.8 and burst.failed_cut is None:
            hold = MIN_HOLD  # less than a second's count may be far too low
        self._hold = max(hold, 3 * wait, FEW / self.rate)
        self._pause = max(self._pause, min(refused / FEW, 1.0))
        if burst.rate == inf and span < 0.5 and accepted < 2 * FEW:
            # An opening volley shows the size of the server's bucket, not its rate.
            self.rate = min(accepted / max(span, 0.3), accepted + FEW)
            self._hold, self._growth = 0.0, SEARCH
        elif burst.rate == inf and refused > 3 * FEW:
            # So many refusals mean that we were living on an allowance saved up.
            self.rate, self._plateau, self._hold = self.rate / 2, self.rate, MIN_HOLD

    def _step_down(self, burst: _Burst, since: float, refused: int, wait: float) -> None:
        """The server was full at both bursts, so no allowance flatters the average between."""
        since = max(since, self._history.sends[0])
        self._steady = self._history.accepted(since, burst.began) / max(burst.began - since, 1.0)
        self.rate = max(min(self.rate, MARGIN * self._steady), 0.1 * burst.rate)
        # The same average at two rates is a true limit, and no sign of strays.
        same = 0.97 * burst.steady_before < self._steady < 1.06 * burst.steady_before
        if same and 0.65 < self._steady / burst.rate < 0.97:
            self._strikes = [other for other in self._strikes if other is not burst]
            return
        # That average includes our own pause, which a short window does not give back.
        floor = STEP * burst.rate - refused if wait < LONG_WAIT and refused < 2 * FEW else 0.0
        self.rate = max(self.rate, floor)
        self._plateau = min(1.25 * self.rate, 0.92 * burst.rate)


class _History:
    """When recent calls were sent, and when the refused ones among them were."""

    def __init__(self) -> None:
        self.sends: deque[float] = deque(maxlen=HISTORY)
        self.refusals: list[float] = []

    def add_refusal(self, sent_at: float) -> None:
        insort(self.refusals, sent_at)
        del self.refusals[:-HISTORY]

    def count(self, start: float, end: float) -> tuple[int, int]:
        """The calls sent from `start` to `end` inclusive, and how many of them were refused."""
        sent, refused = (
            bisect_right(times, end) - bisect_left(times, start)
            for times in (self.sends, self.refusals)
        )
        return sent, refused

    def accepted(self, start: float, end: float) -> int:
        sent, refused = self.count(start, end)
        return sent - refused

    def look_back(self, end: float, calls: int) -> float:
        """A time at least a second, and at least so many calls, before `end`."""
        return min(end - 1, self.sends[max(bisect_left(self.sends, end) - calls, 0)])

    def sending_rate(self, since: float, calls: int = 500) -> float:
        """Calls a second of late; infinite if there have been too few `since` to tell."""
        if len(self.sends) < calls or self.sends[-calls] < since:
            return inf
        return calls / max(self.sends[-1] - self.sends[-calls], 1e-9)
