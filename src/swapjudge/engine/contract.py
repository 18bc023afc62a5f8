"""What the engine is given, and whom it tells."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

import orjson

from swapjudge.calls import CallError, Question, Quota, Reply

GRACE = 30.0  # seconds to wait for paid replies when the run stops by itself, or else --timeout
# Tokens that providers add around each message, around a request, and to explain a schema.
_MESSAGE_FRAME, _REQUEST_FRAME, _SCHEMA_FRAME = 8, 64, 512


@dataclass(slots=True, eq=False)
class Call:
    key: bytes
    question: Question
    size: int
    """An upper bound on the input tokens: `request_size`."""
    worst: float
    """The most that one attempt can cost; 0 where no price is known."""
    has_errored: bool = False
    """An earlier run left it pending after an error, so another says little about the server."""
    has_ended: bool = False
    """It failed for good or was unusable, and is sent again on request."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    concurrency: int
    """The most calls in flight."""
    first_concurrency: int
    """How many to begin with. It is less where the engine is to find the right number."""
    timeout: float | None
    retries: int
    max_outage: float
    is_patient: bool = False
    """Wait out `max_outage` even where an outage cannot be told from calls that always fail."""
    quota: Quota = field(default_factory=Quota)


class Stop(NamedTuple):
    """Why a run ended early."""

    status: Literal[
        "budget", "limit", "interrupted", "failed", "inconsistent", "running", "decided"
    ]
    """`running`: the provider goes on with batches that the run does not wait for."""
    reason: str
    needs_change: bool = False
    """The same command would only stop the same way."""

    @property
    def is_final(self) -> bool:
        """More replies would be of no use."""
        return self.needs_change or self.status == "inconsistent"


CUT_SHORT = Stop("interrupted", "The run was cut short.")


def unexpected(bug: Exception) -> Stop:
    return Stop("failed", f"Unexpected error: {bug!r}")


class Receipt(NamedTuple):
    """What the recorder makes of a reply."""

    charged: float
    is_usable: bool
    """It holds a verdict."""
    again: Call | None = None
    """It was cut off, and this is the same call with a higher output cap."""


class Recorder(Protocol):
    """Keeps what happens. Every submitted call ends in one `replied` or one `closed`."""

    def sending(self, call: Call) -> None:
        """Note an attempt, which may be made once that is committed."""

    def commit(self) -> bool:
        """Write down the attempts and replies noted so far, and pass the replies on.

        A failure to write stops the transport, but the replies are still passed on.
        """

    def replied(self, call: Call, reply: Reply) -> Receipt:
        """Note a reply. That ends the call, unless the receipt holds it `again`."""

    def errored(self, call: Call, error: CallError) -> Call | None:
        """Keep an attempt's error. Returns the call with another output cap, if that may help."""

    def closed(self, call: Call, failure: str | None) -> None:
        """The call failed for good, or without a `failure` is left for the next run."""

    def log(self, event: str, *, notable: bool = False) -> None: ...


class Transport(Protocol):
    """Takes calls to a judge. Leaving `open` waits for all that were submitted."""

    @property
    def stopped(self) -> Stop | None: ...

    def open(self) -> AbstractAsyncContextManager[object]: ...

    async def submit(self, calls: Sequence[Call]) -> bool:
        """Take calls that are only worth their money together. False once stopped."""

    def stop(self, stop: Stop, grace: float) -> None:
        """Send nothing new, and wait this many seconds for replies that are paid for."""

    def describe(self) -> str:
        """What is holding things up, for the progress line; empty if nothing is."""


def request_size(question: Question) -> int:
    size = _REQUEST_FRAME
    for message in question.messages:
        text = message["content"]
        size += _MESSAGE_FRAME + (len(text) if text.isascii() else len(text.encode()))
    if question.form.schema:
        size += _SCHEMA_FRAME + len(orjson.dumps(question.form.schema))
    return size
