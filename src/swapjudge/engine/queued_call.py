"""What the engine remembers about a call until it ends."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from swapjudge.engine.contract import Call
from swapjudge.engine.endpoint import Endpoint

_REFUSALS_OF_ONE_CALL = 3  # after which they are about that call, and not about the rate


@dataclass(slots=True)
class Attempts:
    """The history of a call that has failed before."""

    is_suspect: bool
    """It has failed while others succeeded, so its failures do not take an endpoint for down."""
    failures: int = 0
    excused: int = 0
    """Failures that used no retry, since many other calls failed too."""
    counts_at_failure: tuple[int, int] | None = None
    """How many new calls had failed, and how many calls were answered, at its last failure."""
    rejections: int = 0
    refusals: int = 0
    """Those between which other calls got through."""
    replies_at_refusal: int = -1
    failed_at: dict[Endpoint, float] = field(default_factory=dict)
    """The last time, for each endpoint that has failed it."""
    is_rejected_alone: bool = False
    """A call sent after its last rejection was answered."""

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


@dataclass(slots=True)
class CallGroup:
    """Calls submitted together. They share a prefix, so one endpoint's cache can serve both."""

    endpoint: Endpoint | None = None


@dataclass(slots=True, eq=False)
class QueuedCall:
    """A call on its way through the engine."""

    call: Call
    group: CallGroup
    attempts: Attempts | None = None
    sent_at: float = 0.0
    number: int = 0
    """Of its latest attempt, among all that the engine has made."""
    replies_before: int = 0
    """How many its endpoint had given by then."""

    def route(self, endpoints: Sequence[Endpoint], now: float) -> tuple[Endpoint, float]:
        """The least busy endpoint that is ready, so a faster one gets more; and when it is."""
        if len(endpoints) == 1:
            return endpoints[0], endpoints[0].ready_at
        twin = self.group.endpoint
        if twin and not self.attempts and twin.takes_one_more(now):
            return twin, now
        if self.attempts:
            working = [endpoint for endpoint in endpoints if endpoint.down_since is None]
            endpoints = self.attempts.untried(endpoints) or working or endpoints
        best = min(endpoints, key=lambda e: (max(e.ready_at, now), e.window.flying))
        return best, best.ready_at
