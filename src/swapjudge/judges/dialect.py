"""What the providers' request formats share: parameters that are learnt from refusals."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from swapjudge.calls import Question, Quota, Reply
from swapjudge.judges import wordings
from swapjudge.pairs import Message

BYTES_PER_TOKEN = 4  # in English prose
MALFORMED = (LookupError, TypeError, ValueError, AttributeError)  # from JSON of the wrong shape
# What a request can do without, though the replies may then differ. Journals hold these words.
SYSTEM_ROLE, LOGPROBS, SCHEMA, JSON_MODE = "system role", "logprobs", "json_schema", "json_object"
CHANGING_REPLIES = frozenset({SYSTEM_ROLE, LOGPROBS, SCHEMA, JSON_MODE})


class Dialect(ABC):
    """Writes one model's requests and reads its replies. All endpoints of a judge share one."""

    path: ClassVar[str]
    limit_headers: ClassVar[tuple[str, ...]]
    """The headers that state the fields of a `Quota`, in its order."""

    def __init__(self, model: str, requested: Mapping[str, Any]) -> None:
        self.model = model
        self.parameters = {"temperature": 0, **requested}
        self.revision = 0
        self.concessions: list[str] = []
        """The words of each complaint that was heeded. `adapt` heeds them again in a later run."""
        self._temperature_is_open = "temperature" not in requested
        self._is_settled = False

    @abstractmethod
    def headers(self, key: str | None) -> dict[str, str]: ...

    @abstractmethod
    def body(self, question: Question) -> dict[str, Any]: ...

    @abstractmethod
    def reply(self, payload: Any) -> Reply:
        """Raises one of MALFORMED if there is none."""

    def leave_temperature(self) -> None:
        """Send none but the user's, so that the model's own default applies."""
        if self._temperature_is_open:
            del self.parameters["temperature"]
            self._temperature_is_open = False

    def settle(self, parameters: Mapping[str, Any]) -> None:
        """Fix what decides a reply, so that every call of a run is asked alike."""
        self.parameters = dict(parameters)
        self._temperature_is_open = False
        self._is_settled = True

    def adapt(self, complaint: str) -> bool:
        """Give up a parameter of our own choosing that the provider names in a refusal."""
        if complaint in CHANGING_REPLIES:  # heeded in an earlier run
            return complaint not in self.concessions and self._concede(complaint)
        if self._temperature_is_open and "temperature" in complaint:
            self.leave_temperature()
            return self._concede("temperature")
        if self._is_settled:
            return False
        left = [part for part in self._refused(complaint) if part not in self.concessions]
        return bool(left) and self._concede(left[0])

    def quota(self, headers: Mapping[str, str]) -> Quota | None:
        limits: list[float | None] = [None] * len(self.limit_headers)
        for index, name in enumerate(self.limit_headers):
            if name in headers:
                with suppress(ValueError):
                    limits[index] = limit if (limit := int(headers[name])) > 0 else None
        return Quota(*limits) if any(limits) else None

    def _refused(self, complaint: str) -> list[str]:
        """The parts of a request that a complaint is about, in the order of giving them up."""
        return [SYSTEM_ROLE] if wordings.NO_SYSTEM_ROLE.search(complaint) else []

    def _concede(self, words: str) -> bool:
        self.concessions.append(words)
        self.revision += 1
        return True


def shared_tokens(question: Question) -> int:
    """Roughly how long the prefix is that all calls share."""
    shared = question.messages[: question.form.shared_messages]
    return sum(len(message["content"].encode()) for message in shared) // BYTES_PER_TOKEN


def with_cache_mark(question: Question, mark: Mapping[str, Any]) -> list[Any]:
    """The messages, with `mark` on the last one that all calls share."""
    messages: list[Any] = list(question.messages)
    last = question.form.shared_messages - 1
    part = {"type": "text", "text": messages[last]["content"], **mark}
    messages[last] = {**messages[last], "content": [part]}
    return messages


def without_system_role(messages: Sequence[Message]) -> list[Message]:
    """The same text, with the instructions at the head of the first user message."""
    if messages[0]["role"] != "system":
        return list(messages)
    system, first, *rest = messages
    return [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]


def count(usage: Any, name: str) -> int:
    """A token count from a usage object, any part of which may be null or nonsense."""
    value = usage.get(name) if isinstance(usage, dict) else None
    if type(value) is int:  # as nearly always, and quicker to test
        return value if 0 < value < 10**12 else 0
    return int(value) if isinstance(value, (int, float)) and 0 < value < 1e12 else 0


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part.get("type") == "text")


def thinking_of(content: Any) -> str:
    """The thinking blocks of a message. One of an unknown shape must not cost the reply."""
    if not isinstance(content, list):
        return ""
    blocks = []
    for part in content:
        with suppress(*MALFORMED):
            blocks.append(text_of(part.get("thinking")))  # Mistral's holds parts of its own
    return "\n\n".join(filter(None, blocks))
