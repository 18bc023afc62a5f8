"""What goes to a judge and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, NamedTuple, TypeAlias

from swapjudge.pairs import Message, Text


@dataclass(frozen=True, slots=True, kw_only=True)
class ReplyForm:
    """What a prompt asks of the judge besides its messages."""

    labels: tuple[str, ...]
    """One short token for each option, in the order shown, such as ("A", "B")."""
    opening: str = ""
    """The reply up to its label, for a judge whose turn is begun for it."""
    logprobs: bool = False
    schema: Mapping[str, Any] | None = None
    shared_messages: int = 0
    """How many leading messages are the same in every call, and so worth caching."""


@dataclass(slots=True)
class Question:
    """One prompt with its options in one order."""

    messages: list[Message]
    form: ReplyForm
    prompt: Text
    options: Sequence[Text]
    """Empty where a model is asked for an answer of its own."""
    cap: int = 0
    """The most output tokens that this attempt may use, reasoning included."""


@dataclass(slots=True)
class Usage:
    """Tokens. `input` includes cache reads and writes, and `output` includes reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0

    def add(self, other: "Usage") -> None:
        """All of it, or nothing if a count from a damaged journal is no number."""
        self.input, self.output, self.cache_read, self.cache_write, self.reasoning = (
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.reasoning + other.reasoning,
        )


Finish: TypeAlias = Literal["stop", "length", "refusal", "prompt_cut"]
"""`length`: the reply was cut off. `prompt_cut`: the server read only part of the prompt."""


@dataclass(slots=True)
class Reply:
    text: str
    finish: Finish = "stop"
    usage: Usage | None = None
    model: str | None = None
    probabilities: dict[str, float] | None = None
    """The likeliest tokens where the label belongs, spelled as the judge gave them."""
    cost: float | None = None
    """Dollars, where the provider says what it charged."""
    reasoning: str = ""
    """What the provider sent in a field or a block of its own."""


class Verdict(NamedTuple):
    """A reply as read. It holds an option, a tie or a problem: exactly one of them."""

    option: int | None = None
    """The position of the option picked; 0 was shown first."""
    tie: bool = False
    problem: str | None = None
    """Why there is no verdict, as a short phrase that many replies share."""
    probability: float | None = None
    """With two options, the chance that the first is the better; a tie counts half."""
    strong: bool = False
    """A graded verdict of "much better"."""


class Failure(NamedTuple):
    """A call that the provider refused for good."""

    message: str


class Fault(Enum):
    """What an error calls for."""

    RETRY = "retry"
    UNREACHABLE = "unreachable"  # retry; it says nothing about this call
    THROTTLE = "throttle"  # retry, and slow everything down
    ADAPTED = "adapted"  # the judge gave up a refused parameter; send again
    REJECTED = "rejected"  # this call's fault if others succeed, else the settings'
    FAIL = "fail"  # this call will never succeed
    QUOTA = "quota"  # stop; the same command works once the account does
    SETTINGS = "settings"  # stop; the key, model or parameters must change


class CallError(Exception):
    """A call that brought no reply."""

    def __init__(
        self,
        fault: Fault,
        message: str,
        *,
        maybe_billed: bool = False,
        wait: float | None = None,
        status: int | None = None,
        is_starting: bool = False,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.maybe_billed = maybe_billed
        self.wait = wait
        self.status = status
        """The HTTP status meant, also by an error inside a 200. None without a response."""
        self.is_starting = is_starting
        """The server says that it is starting, or loading a model."""

    def __reduce__(self) -> tuple[Any, ...]:
        return CallError, (self.fault, str(self)), self.__dict__


class Quota(NamedTuple):
    """Limits per minute, as a user or a provider's headers state them."""

    requests: float | None = None
    tokens: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
