"""When the next call may go to an endpoint."""

from swapjudge.calls import Quota, Usage

HEADROOM = 0.98
TIMER_SLACK = 0.02


class Pace:
    """Spaces calls evenly. The time is passed in, in seconds on any steady clock."""

    def __init__(self, given: Quota) -> None:
        self.ready_at = float("-inf")
        self.rate = HEADROOM * given.requests / 60 if given.requests else None
        self._token_cost = 60 / HEADROOM / given.tokens if given.tokens else 0.0

    def sent(self, now: float, input_tokens: int, cap: int) -> None:
        gap = max(1 / self.rate if self.rate else 0.0, input_tokens * self._token_cost)
        self.ready_at = (self.ready_at if now - self.ready_at < TIMER_SLACK else now) + gap

    def answered(
        self,
        now: float,
        sent_at: float,
        input_tokens: int,
        usage: Usage | None,
        quota: Quota | None,
    ) -> None:
        if usage:
            self.ready_at += (usage.input + usage.output - input_tokens) * self._token_cost

    def refused(self, now: float, sent_at: float, wait: float | None, quota: Quota | None) -> None:
        self.ready_at = max(self.ready_at, now + (wait or 0.5))
