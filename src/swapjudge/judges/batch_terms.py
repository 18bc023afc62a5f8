"""What a provider says of a batch, whichever provider it is."""

from typing import Any, Literal, NamedTuple


class Mark(NamedTuple):
    """Taken just before a batch is created, to find it by if its id never arrives."""

    time: float
    """By the provider's clock: the batch is no older."""
    id: str


class Status(NamedTuple):
    id: str
    created: float
    size: int
    stage: Literal["validating", "running", "cancelling", "ended"]
    succeeded: int
    results: list[str]
    """The paths to download."""
    cancelled: bool
    tag: str | None = None
    input_file: str | None = None
    refusal: Any = None
    """The error, if the provider turned the whole batch down."""


class BatchResult(NamedTuple):
    custom_id: str
    status: int | None
    """As an online call's; None if the batch ended before the call was made."""
    payload: Any = None
