"""Finding a server's rate limit from its refusals.

A burst of refusals pauses every call and cuts the rate to just under what the server accepted
in the second before. That rate is held for longer the more the burst cost, and then rises ever
faster until the next burst. A rate far below one that has worked is held only briefly, and climbs
back in seconds. If refusals go on however far the rate falls, it is restored and they are let pass.
"""

from dataclasses import dataclass
from math import inf, log

from swapjudge.engine.history import History
from swapjudge.engine.strays import OVERLOAD_SHARE, Strays

# The cut.
MARGIN = 0.95  # of the accepted rate, since calls arrive less evenly than they leave
SAMPLE = 10  # calls that the accepted rate is measured on at least
FEW = 40  # calls: so many refusals are cheap, and so many replies prove little
LEAST_CUT, DEEPEST_CUT = 0.9, 0.25  # of a rising rate: one second's count may be off either way
STEP, DEEPEST_STEP = 0.78, 0.1  # of a held rate that was refused after all: usually, and at most
STEP_BACK, BELOW_REFUSED = 1.25, 0.92  # a step may be too deep: climb this far, but stay under
SAME_AVERAGE = 0.03  # two averages that differ by less than this share measure one limit
VOLLEY, SHORTEST_VOLLEY = 0.5, 0.3  # seconds; an opening this short went out all at once
SAVED_UP = 3 * FEW  # refusals at the first burst that show we were living on a saved allowance

# The pause, which doubles while nothing is accepted.
MIN_PAUSE, MAX_PAUSE = 0.1, 4.0  # seconds: about a round trip, and still soon after an outage
LONG_WAIT = 3.0  # a longer Retry-After tells of a window longer than a second

# The hold, in seconds. The next burst should cost a few percent of the time and calls until then.
MIN_HOLD, FIRST_HOLD, MAX_HOLD = 3.0, 12.0, 28.0
HOLD_FOR_WAIT, HOLD_FOR_REFUSAL = 25, 60  # times the pause, and times the calls refused
WINDOWS_HELD = 3  # times the Retry-After at least, to see the rate through whole windows
FULL_COUNT = 0.8  # seconds; a shorter count may be far too low, and is held for MIN_HOLD

# Growth, as a share of the rate each second.
CLIMB = 0.04  # back from a step
ACCELERATION = 0.02  # how growth itself grows each second, once the hold is over
SLOW_RATE = 10  # calls a second, below which it grows by the call: each refusal costs more there
SEARCH = 0.5  # the fastest, where nothing is known
UNUSED = 4  # a rate this many times the one in use limits nothing, and is dropped

# The way back to the best rate so far.
PROOF = 4.0  # seconds without a pause that show a rate to work
NEAR_BEST = 0.85  # of it; a limit that is found anew falls within this
RECOVERY = 20.0  # seconds for the hold and the climb together, which take some more to get going
FIRST_RECOVERY, FASTEST_RECOVERY = 0.03, 0.7  # growth doubles each second, up to a doubling rate
FAILED_RECOVERY = 1.4  # times the rate before; a climb that is refused below it found no room
LOWEST_RATE, LOWEST_SHARE = 0.5, 0.25  # of the best; below both, a change would be seen too late

# Telling strays from a limit.
STRIKES = 5  # bursts in a row that show slowing to be useless
STRIKES_AMONG_STRAYS = 2  # each takes several refusals more than usual, and so says more
FALLEN = 0.6  # of an earlier rate; closing in on a true limit brings bursts at much the same rate
RARE_SHARE = 0.02  # refusals so rare are let pass even if the rate has not fallen
OVERLOAD_RATE = 0.5  # of the best: it relieves the provider, and shows the end at once


@dataclass(slots=True)
class _Burst:
    """Refusals of calls that were all sent before the first of them came back."""

    began: float  # when its first call was sent
    resumed: float  # when the pause before it ended
    rate: float
    failed_cut: float | None  # when the burst before it began, if that one's rate was still held
    steady_before: float  # the average between the two bursts before it
    safe_rate: float  # one that was held before a climb back, if it is lower than this


class LimitFinder:
    """Learns from refusals how many calls a second may go (`rate`), and when (`resume_at`)."""

    def __init__(self) -> None:
        self.resume_at = -inf
        self._history = History()
        self._pause = MIN_PAUSE
        self._strays: Strays | None = None
        self.forget(-inf)

    def forget(self, now: float) -> None:
        """Start afresh: refusals of the calls sent so far say nothing about the rate."""
        self._proven = 0.0  # the highest rate that has worked
        self._best = 0.0  # the same, or a guess until there is one
        self._restart(now, inf)

    def _restart(self, now: float, rate: float) -> None:
        self.rate, self._noticed_at = rate, now
        self._strikes: list[_Burst] = []
        self._cut: _Burst | None = None  # the last burst that set the rate
        self._cutting = False
        self._plateau = self._hold = self._growth = 0.0
        self._steady = 0.0  # calls accepted a second between two bursts
        self._recovers_at, self._recovery = now, FIRST_RECOVERY
        self._safe_rate = 0.0

    def sent(self, now: float) -> None:
        self._history.sends.append(now)
        if self.rate == inf:
            return
        # Steps are taken per call, so that idle time earns no higher rate.
        if now >= self._recovers_at and self.rate < NEAR_BEST * self._best:
            self._recover(now)
        elif self.rate < self._plateau:
            self.rate += CLIMB
        elif self._hold > 0:
            self._hold -= 1 / self.rate
        else:
            self._growth = min(self._growth + ACCELERATION / max(self.rate, SLOW_RATE), SEARCH)
            self.rate += self._growth
            if self.rate > UNUSED * self._history.sending_rate(self.resume_at):
                self.rate = inf

    def lost(self) -> None:
        self._history.add_loss()

    def refused(self, now: float, sent_at: float, wait: float) -> None:
        self._recovery = FIRST_RECOVERY
        if self._is_stray(now, sent_at) and wait <= LONG_WAIT:
            return
        first = sent_at > self._noticed_at
        if first:
            self._noticed_at = now
            self._begin_burst(sent_at)
        if self._cut and self._cutting:
            self._cut.began = min(self._cut.began, sent_at)
            self._set_rate(self._cut, wait)
            self._plan_recovery(now)
        if not (first and self._finds_strays(now)) or wait > LONG_WAIT:
            self.resume_at = max(self.resume_at, now + max(wait, self._pause))

    def _plan_recovery(self, now: float) -> None:
        self.rate = max(self.rate, min(LOWEST_RATE, LOWEST_SHARE * self._best))
        climb = log(max(self._best / self.rate, 1.0)) / FASTEST_RECOVERY
        self._recovers_at = now + max(RECOVERY - climb, MIN_HOLD)

    def _recover(self, now: float) -> None:
        if (
            self._recovery == FIRST_RECOVERY
            and self._history.accepted(self.resume_at, now) > SAMPLE
        ):
            self._safe_rate = self.rate
        self._plateau = self._hold = 0.0
        self._recovery = min(self._recovery * 2 ** min(1 / self.rate, PROOF), FASTEST_RECOVERY)
        self.rate += self._recovery * min(self._best, 1.0)
        if self.rate >= NEAR_BEST * self._best:
            self.rate = MARGIN * self._best
            self._growth = 0.0 if self._proven else SEARCH

    def _is_stray(self, now: float, sent_at: float) -> bool:
        history, strays = self._history, self._strays
        if strays and strays.have_ended(history, sent_at, self._noticed_at):
            strays = self._strays = None
        history.add_refusal(sent_at)
        if strays and strays.is_overload:
            self.rate, self._hold = min(self.rate, OVERLOAD_RATE * self._best), MIN_HOLD
            self._recovers_at = now + MIN_HOLD
        return bool(strays and strays.explain(history, sent_at, self._noticed_at))

    def _begin_burst(self, sent_at: float) -> None:
        # An outage, or a window still full from the last burst, says nothing about this rate.
        last, history = self._cut, self._history
        accepted = history.accepted(self.resume_at, sent_at) - history.lost_since(self.resume_at)
        self._cutting = accepted > 0 and (last is None or sent_at >= last.began + 1)
        self._pause = MIN_PAUSE if self._cutting else min(2 * self._pause, MAX_PAUSE)
        if not self._cutting and accepted * OVERLOAD_SHARE <= 1:
            return
        start = max(self.resume_at, history.sends[0], history.look_back(sent_at - MAX_HOLD, FEW))
        sent, refused = history.count(start, sent_at)
        served = sent - refused - history.lost_since(start)
        if sent_at - start >= PROOF and served > max(SAMPLE, (1 - OVERLOAD_SHARE) * sent):
            self._best = self._proven = max(self._proven, served / (sent_at - start))
        failed_cut = last.began if last and self._hold > 0 else None
        if last and failed_cut is None and self.rate > MARGIN * last.rate:
            self._strikes = []  # slowing helped: the rate got back to where it was refused
        if self._safe_rate >= MARGIN * self.rate or sent_at > self.resume_at + MAX_HOLD:
            self._safe_rate = 0.0
        burst = _Burst(
            sent_at, self.resume_at, self.rate, failed_cut, self._steady, self._safe_rate
        )
        self._strikes = [*self._strikes[-2 * STRIKES :], burst]
        if len(self._strikes) > STRIKES / 2 and not self._proven:
            self._best = max([self._best, *(b.rate for b in self._strikes if b.rate < inf)])
        if self._cutting:
            self._cut = burst

    def _finds_strays(self, now: float) -> bool:
        """Restore the rate, if the last bursts show that slowing down is useless."""
        strikes = self._strikes
        has_collapsed = bool(strikes) and strikes[-1].rate <= LOWEST_SHARE * self._best
        needed = STRIKES_AMONG_STRAYS if self._strays and has_collapsed else STRIKES
        if len(strikes) < needed:
            return False
        sent, refused = self._history.count(strikes[1 - needed].resumed, inf)
        strays = Strays(refused / max(sent, 1), now)
        rate = max(burst.rate for burst in strikes)
        if strays.is_overload:
            rate = OVERLOAD_RATE * self._best
            is_useless = has_collapsed or strikes[-1].rate <= LOWEST_RATE
        else:
            has_fallen = any(strikes[-1].rate < FALLEN * burst.rate < inf for burst in strikes)
            is_useless = has_fallen or (len(strikes) > STRIKES + 1 and strays.share < RARE_SHARE)
        if not (is_useless and refused and rate):
            return False
        self._strays = strays
        self._restart(now, rate)
        return True

    def _set_rate(self, burst: _Burst, wait: float) -> None:
        """Called again with each refusal of the burst, as each sharpens the count."""
        history = self._history
        start = max(history.look_back(burst.began, SAMPLE), burst.resumed, history.sends[0])
        span = burst.began - start
        accepted = max(history.accepted(start, start + max(span, 1.0)), 1)
        refused = history.count(burst.began, inf)[1]
        self.rate = MARGIN * min(accepted / max(span, 1.0), burst.rate)
        self._plateau = self._growth = 0.0
        if burst.failed_cut is not None:
            self._step_down(burst, burst.failed_cut, refused, wait)
        elif burst.rate < inf:
            self.rate = max(min(self.rate, LEAST_CUT * burst.rate), DEEPEST_CUT * burst.rate)
            if self.rate < FAILED_RECOVERY * burst.safe_rate:
                self.rate = burst.safe_rate
        cost = HOLD_FOR_WAIT * wait + HOLD_FOR_REFUSAL * refused / self.rate
        hold = min(MIN_HOLD + cost, MAX_HOLD)
        if burst.rate == inf:
            hold = min(hold, FIRST_HOLD)
        elif span < FULL_COUNT and burst.failed_cut is None:
            hold = MIN_HOLD
        self._hold = max(hold, WINDOWS_HELD * wait, FEW / self.rate)
        self._pause = max(self._pause, min(refused / FEW, 1.0))
        if burst.rate == inf and span < VOLLEY and accepted < 2 * FEW:
            # An opening volley shows the size of the server's bucket, not its rate.
            self.rate = min(accepted / max(span, SHORTEST_VOLLEY), accepted + FEW)
            self._hold, self._growth = 0.0, SEARCH
        elif burst.rate == inf and refused > SAVED_UP:
            self.rate, self._plateau, self._hold = self.rate / 2, self.rate, MIN_HOLD

    def _step_down(self, burst: _Burst, since: float, refused: int, wait: float) -> None:
        """The server was full at both bursts, so no allowance flatters the average between."""
        since = max(since, self._history.sends[0])
        accepted = self._history.accepted(since, burst.began)
        self._steady = accepted / max(burst.began - since, 1.0)
        self.rate = max(min(self.rate, MARGIN * self._steady), DEEPEST_STEP * burst.rate)
        if burst.safe_rate and not self._strays:  # the climb back lived on a saved allowance
            self.rate = max(MARGIN * self._steady, burst.safe_rate)
            return
        # The same average at two rates is a true limit, and no sign of strays.
        is_same = abs(self._steady - burst.steady_before) < SAME_AVERAGE * self._steady
        if is_same and accepted > SAMPLE / 2 and self._steady < MARGIN * burst.rate:
            is_far_over = self._steady < DEEPEST_CUT * burst.rate
            self._strikes = [] if is_far_over else [b for b in self._strikes if b is not burst]
            return
        # That average includes our own pause, which a short window does not give back.
        floor = STEP * burst.rate - refused if wait < LONG_WAIT and refused < 2 * FEW else 0.0
        self.rate = max(self.rate, floor)
        self._plateau = min(STEP_BACK * self.rate, BELOW_REFUSED * burst.rate)
