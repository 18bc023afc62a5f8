"""One way to reach a judge, with its own pace and health."""

import math

from swapjudge.calls import Quota
from swapjudge.engine.pace import Pace
from swapjudge.judges.base import Judge

_FAILURES_UNTIL_DOWN = 8
_SHORTEST_REST, _LONGEST_REST = 0.25, 30.0


class Endpoint:
    def __init__(self, judge: Judge, quota: Quota) -> None:
        self.judge = judge
        self.pace = Pace(quota)
        self.flying = 0
        self.worked_at = -math.inf
        """When the latest call that it answered was sent."""
        self.down_since: float | None = None
        self._failures = 0
        self._probe_at = 0.0

    @property
    def ready_at(self) -> float:
        if self.down_since is None:
            return self.pace.ready_at
        return max(self.pace.ready_at, self._probe_at)

    def rest(self, now: float) -> None:
        """Space the probes by a fifth of the outage so far, which bounds the time lost after it."""
        if self.down_since is not None:
            rest = (now - self.down_since) / 5
            self._probe_at = now + min(max(rest, _SHORTEST_REST), _LONGEST_REST)

    def failed(self, now: float) -> bool:
        """Whether this failure is the one that takes the endpoint for down."""
        self._failures += 1
        if self._failures != _FAILURES_UNTIL_DOWN:
            return False
        self.down_since = now
        self.rest(now)
        return True

    def answered(self, sent_at: float) -> bool:
        """Whether this ends an outage."""
        self.worked_at = max(self.worked_at, sent_at)
        was_down = self.down_since is not None
        self._failures, self.down_since = 0, None
        return was_down
