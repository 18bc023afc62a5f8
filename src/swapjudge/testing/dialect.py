"""What the two APIs share, and what each must say in its own words."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, Literal

from swapjudge.testing.exchange import (
    Completion,
    Fault,
    Json,
    Part,
    Refused,
    Request,
    Response,
    digest_of,
)
from swapjudge.testing.limits import Level
from swapjudge.testing.settings import Settings

_GATEWAY_PAGE = "<html><head><title>502 Bad Gateway</title></head><body>Bad Gateway</body></html>"
COMMON_FAULTS = {
    Fault.GATEWAY_HTML: Response(502, _GATEWAY_PAGE, {"content-type": "text/html"}),
    Fault.REDIRECT: Response(307, b"", {"location": "/redirected"}),
}


class Dialect(ABC):
    """Reads a request in one API's form. Each API adds its own checks, replies and errors."""

    name: Literal["openai", "anthropic"]
    roles: Collection[str]
    cache_mark: str
    faults: Mapping[Fault, Response]
    """Without those that strike only after the request is accepted."""

    @abstractmethod
    def error(self, status: int, message: str, param: str | None = None) -> Response: ...

    @abstractmethod
    def check_headers(self, headers: Mapping[str, str], api_key: str | None) -> None: ...

    @abstractmethod
    def check_body(self, body: Json, headers: Mapping[str, str], settings: Settings) -> None: ...

    @abstractmethod
    def schema(self, body: Json) -> Json | None: ...

    @abstractmethod
    def reply(self, request: Request, completion: Completion, settings: Settings) -> Json: ...

    @abstractmethod
    def demand(self, request: Request, input_tokens: int) -> dict[str, int]:
        """What a request counts against each limit on arrival."""

    @abstractmethod
    def limit_headers(self, level: Level) -> dict[str, str]: ...

    @abstractmethod
    def rate_limited(self, limit: str, wait: float) -> Response:
        """With the headers that say how long to wait."""

    @abstractmethod
    def too_large(self, tokens: int, limit: float) -> Response: ...

    def invalid(self, message: str, param: str | None = None) -> Refused:
        return Refused(self.error(400, message, param))

    def require(self, body: Any, **kinds: type) -> None:
        if not isinstance(body, dict):
            raise self.invalid("Expected a JSON object.")
        for name, kind in kinds.items():
            if not isinstance(body.get(name), kind) or not body[name]:
                raise self.invalid(f"{name}: a non-empty {kind.__name__} is required", name)

    def read(self, body: Any, headers: Mapping[str, str], settings: Settings) -> Request:
        self.require(body, model=str, messages=list)
        self.check_body(body, headers, settings)
        cap = body.get("max_completion_tokens", body.get("max_tokens"))
        if cap is not None and not (isinstance(cap, int) and cap > 0):
            raise self.invalid("max_tokens: must be an integer of at least 1", "max_tokens")
        parts, text = self._parts("system", body.get("system", [])), ""
        for message in body["messages"]:
            self.require(message, role=str)
            if message["role"] not in self.roles:
                raise self.invalid(f"messages: unexpected role {message['role']!r}", "messages")
            own = self._parts(message["role"], message.get("content"))
            parts += own
            if message["role"] == "user":
                text = "".join(part.text for part in own)
        if sum(part.marked for part in parts) > 4:
            raise self.invalid(f"A maximum of 4 blocks with {self.cache_mark} may be provided.")
        digest = digest_of(parts)
        return Request(
            api=self.name,
            body=body,
            headers=headers,
            text=text,
            key=hashlib.blake2b(digest + body["model"].encode(), digest_size=8).hexdigest(),
            _parts=parts,
            _digest=digest,
            _cap=cap,
            _schema=self.schema(body),
        )

    def _parts(self, role: str, content: Any) -> list[Part]:
        if isinstance(content, str):
            return [Part(role, content)]
        if not isinstance(content, list):
            raise self.invalid("content: expected a string or a list of blocks", "messages")
        for block in content:
            self.require(block, type=str, text=str)
        return [Part(role, block["text"], self.cache_mark in block) for block in content]
