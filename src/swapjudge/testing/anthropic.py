"""Anthropic's messages."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from swapjudge.testing.dialect import COMMON_FAULTS, Dialect
from swapjudge.testing.exchange import Completion, Fault, Json, Refused, Request, Response
from swapjudge.testing.limits import Level
from swapjudge.testing.settings import Settings

_VERSIONS = {"2023-06-01": (), "2026-10-21": ("temperature", "top_p", "top_k")}
"""Each version, with the parameters that it refuses on every model."""
_FOREIGN = ("max_completion_tokens", "response_format", "logprobs", "top_logprobs", "seed", "n")
_ENDINGS = {"stop": "end_turn", "empty": "end_turn", "length": "max_tokens", "refusal": "refusal"}
_LIMITS = {"requests": "requests", "tokens": "input-tokens", "output": "output-tokens"}
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def _error(status: int, message: str, **more: Any) -> Response:
    error = {"type": _ERROR_TYPES.get(status, "api_error"), "message": message, **more}
    return Response(status, {"type": "error", "error": error, "request_id": "req_simulated"})


_FAULTS = {
    Fault.SERVER_ERROR: _error(500, "Internal server error"),
    Fault.UNAVAILABLE: _error(503, "The service is unavailable"),
    Fault.OVERLOADED: _error(529, "Overloaded"),
    Fault.ERROR_IN_200: _error(200, "The upstream provider failed"),
    Fault.RATE_LIMIT: _error(429, "This request would exceed your rate limit"),
    Fault.SPENT_QUOTA: _error(
        429, "Your spend limit is reached", details={"error_code": "enforced_spend_limit_reached"}
    ),
    Fault.CONTENT_FILTER: _error(400, "Output blocked by content filtering policy"),
    Fault.CONTEXT_OVERFLOW: _error(400, "prompt is too long: more tokens than the maximum"),
}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


class Anthropic(Dialect):
    """Checks requests, and words replies and errors, as Anthropic does."""

    name = "anthropic"
    roles = ("user", "assistant")
    cache_mark = "cache_control"
    faults = COMMON_FAULTS | _FAULTS

    def error(self, status: int, message: str, param: str | None = None) -> Response:
        return _error(status, message)

    def check_headers(self, headers: Mapping[str, str], api_key: str | None) -> None:
        bearer = headers.get("authorization") == f"Bearer {api_key}"
        if api_key is not None and not bearer and headers.get("x-api-key") != api_key:
            raise Refused(_error(401, "invalid API key"))
        if headers.get("anthropic-version") not in _VERSIONS:
            raise self.invalid(f"anthropic-version: header must be one of {', '.join(_VERSIONS)}")

    def check_body(self, body: Json, headers: Mapping[str, str], settings: Settings) -> None:
        self.require(body, max_tokens=int)
        for name in _FOREIGN:
            if name in body:
                raise self.invalid(f"{name}: Extra inputs are not permitted")
        for name in (*_VERSIONS[headers["anthropic-version"]], *settings.unsupported):
            # The API requires max_tokens, so no model of its own can refuse it.
            if name in body and name != "max_tokens":
                raise self.invalid(f"`{name}` is not supported for this model.")

    def schema(self, body: Json) -> Json | None:
        config = body.get("output_config") or {}
        self.require(config)
        if "format" not in config:
            return None
        self.require(config["format"], type=str, schema=dict)
        schema: Json = config["format"]["schema"]
        if schema.get("additionalProperties") is not False:
            raise self.invalid("output_config.format.schema: additionalProperties must be false")
        return schema

    def reply(self, request: Request, completion: Completion, settings: Settings) -> Json:
        tokens, text = completion.tokens, completion.wording.text
        content: list[Json] = []
        if tokens.reasoning and completion.ending != "empty":
            content.append({"type": "thinking", "thinking": "Let me see.", "signature": "none"})
        if text:
            content.append({"type": "text", "text": text})
        usage = {
            "input_tokens": tokens.input - tokens.cache_read - tokens.cache_write,
            "cache_read_input_tokens": tokens.cache_read,
            "cache_creation_input_tokens": tokens.cache_write,
            "output_tokens": tokens.output,
            "output_tokens_details": {"thinking_tokens": tokens.reasoning},
        }
        refusal = {"type": "refusal", "category": "reasoning_extraction", "explanation": None}
        return {
            "id": f"msg_{request.number}",
            "type": "message",
            "role": "assistant",
            "model": completion.model,
            "content": content,
            "stop_reason": _ENDINGS[completion.ending],
            "stop_sequence": None,
            "stop_details": refusal if completion.ending == "refusal" else None,
            "usage": None if settings.usage == "none" else usage,
        }

    def demand(self, request: Request, input_tokens: int) -> dict[str, int]:
        return {"requests": 1, "tokens": input_tokens, "output": 0}

    def limit_headers(self, level: Level) -> dict[str, str]:
        prefix = f"anthropic-ratelimit-{_LIMITS[level.name]}"
        return {
            f"{prefix}-limit": f"{level.per_minute:.0f}",
            f"{prefix}-remaining": str(level.remaining),
            f"{prefix}-reset": timestamp(math.ceil(time.time() + level.reset)),
        }

    def rate_limited(self, limit: str, wait: float) -> Response:
        error = _error(429, f"This request would exceed your limit of {_LIMITS[limit]} per minute")
        return replace(error, headers={"retry-after": str(math.ceil(wait))})

    def too_large(self, tokens: int, limit: float) -> Response:
        return _error(413, f"Request too large: {tokens} input tokens, of {limit:.0f} per minute")
