"""What passes between a client, the provider and a test's script."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, NamedTuple, TypeAlias

import orjson

Json: TypeAlias = dict[str, Any]


class Fault(Enum):
    """A way to go wrong, which each API words in its own way."""

    SERVER_ERROR = "server_error"
    UNAVAILABLE = "unavailable"
    OVERLOADED = "overloaded"
    GATEWAY_HTML = "gateway_html"
    ERROR_IN_200 = "error_in_200"
    RATE_LIMIT = "rate_limit"
    SPENT_QUOTA = "spent_quota"
    CONTENT_FILTER = "content_filter"
    CONTEXT_OVERFLOW = "context_overflow"
    REDIRECT = "redirect"
    # The rest happen after the request is accepted, and so are billed.
    EMPTY_CHOICES = "empty_choices"
    REFUSAL = "refusal"
    DROP = "drop"
    HANG = "hang"
    TRICKLE = "trickle"
    ENDLESS = "endless"


WIRE_FAULTS = (Fault.DROP, Fault.HANG, Fault.TRICKLE, Fault.ENDLESS)
TRANSIENT_FAULTS = (
    Fault.SERVER_ERROR,
    Fault.UNAVAILABLE,
    Fault.OVERLOADED,
    Fault.GATEWAY_HTML,
    Fault.ERROR_IN_200,
    Fault.RATE_LIMIT,
    Fault.EMPTY_CHOICES,
    Fault.DROP,
    Fault.HANG,
    Fault.TRICKLE,
)


@dataclass(frozen=True, slots=True)
class Response:
    """Sent as it stands. A body that is neither text nor bytes goes as JSON."""

    status: int
    body: Any = b""
    headers: Mapping[str, str] = field(default_factory=dict)

    def encoded(self) -> bytes:
        if isinstance(self.body, str):
            return as_bytes(self.body)
        return self.body if isinstance(self.body, bytes) else as_json(self.body)


def as_bytes(text: str) -> bytes:
    """A script may give half of a surrogate pair, as real servers sometimes do."""
    return text.encode(errors="surrogatepass")


def as_json(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # a lone surrogate, which JSON can hold only escaped
        return json.dumps(value).encode()


class Part(NamedTuple):
    """A stretch of the prompt. A marked one ends a prefix to cache."""

    role: str
    text: str
    marked: bool = False


@dataclass(slots=True, kw_only=True)
class Request:
    """A valid request for a completion, online or in a batch."""

    api: Literal["openai", "anthropic"]
    body: Json
    headers: Mapping[str, str]
    text: str
    """The last user message."""
    key: str
    """A hash of the model and the messages: the same for every attempt at one call."""
    number: int = 0
    """Its place, from 1, among the requests that the rate limits let through."""
    attempt: int = 0
    """The same, among those with this key."""
    time: float = 0.0
    in_batch: bool = False
    _parts: list[Part] = field(repr=False)
    _digest: bytes = field(repr=False)
    _cap: int | None = field(repr=False)
    _schema: Json | None = field(repr=False)


class Tokens(NamedTuple):
    """`input` includes cache reads and writes, and `output` includes reasoning."""

    input: int
    cache_read: int
    cache_write: int
    output: int
    reasoning: int


class Wording(NamedTuple):
    """A reply, cut around its label so that the label can be a token of its own."""

    before: str
    label: str = ""
    after: str = ""
    probabilities: Mapping[str, float] | None = None

    @property
    def text(self) -> str:
        return self.before + self.label + self.after


class Completion(NamedTuple):
    """An accepted request's result, before an API gives it a shape."""

    model: str
    wording: Wording
    ending: Literal["stop", "length", "refusal", "empty"]
    tokens: Tokens


class Refused(Exception):
    """Ends the handling of a request with an error response."""

    def __init__(self, response: Response) -> None:
        self.response = response


def digest_of(parts: list[Part]) -> bytes:
    """Equal for equal messages, however they were cut into parts or marked for caching."""
    digest, role = hashlib.sha256(), ""
    for part in parts:
        if part.role != role:
            role = part.role
            digest.update(f"\0{role}\0".encode())
        digest.update(part.text.encode())
    return digest.digest()


def draw(digest: bytes, purpose: str) -> float:
    """A number in [0, 1) that depends on nothing but the arguments."""
    bits = hashlib.blake2b(digest + purpose.encode(), digest_size=6).digest()
    return int.from_bytes(bits) / 2**48
