"""OpenAI's chat completions."""

import math
from collections.abc import Mapping
from dataclasses import replace

from swapjudge.testing.dialect import COMMON_FAULTS, Dialect
from swapjudge.testing.exchange import (
    Completion,
    Fault,
    Json,
    Refused,
    Request,
    Response,
    Tokens,
    Wording,
    as_bytes,
)
from swapjudge.testing.limits import Level
from swapjudge.testing.settings import Settings

_NEGLIGIBLE = -9999.0


def _error(
    status: int, message: str, kind: str, code: str | int | None = None, param: str | None = None
) -> Response:
    error = {"message": message, "type": kind, "param": param, "code": code}
    return Response(status, {"error": error})


_INVALID = "invalid_request_error"
_FAULTS = {
    Fault.SERVER_ERROR: _error(500, "The server had an error.", "server_error"),
    Fault.UNAVAILABLE: _error(503, "The service is unavailable.", "server_error"),
    Fault.OVERLOADED: _error(529, "Overloaded.", "server_error", "server_is_overloaded"),
    Fault.ERROR_IN_200: _error(200, "The upstream provider failed.", "server_error", 502),
    Fault.RATE_LIMIT: _error(429, "Rate limit reached.", "requests", "rate_limit_exceeded"),
    Fault.SPENT_QUOTA: _error(
        429, "You exceeded your current quota.", "insufficient_quota", "insufficient_quota"
    ),
    Fault.CONTENT_FILTER: _error(
        400, "The prompt was filtered by the content policy.", _INVALID, "content_filter", "prompt"
    ),
    Fault.CONTEXT_OVERFLOW: _error(
        400,
        "The messages exceed this model's maximum context length.",
        _INVALID,
        "context_length_exceeded",
        "messages",
    ),
}


class OpenAI(Dialect):
    """Checks requests, and words replies and errors, as OpenAI does."""

    name = "openai"
    roles = ("system", "developer", "user", "assistant")
    cache_mark = "prompt_cache_breakpoint"
    faults = COMMON_FAULTS | _FAULTS

    def error(self, status: int, message: str, param: str | None = None) -> Response:
        return _error(status, message, _INVALID, param=param)

    def check_headers(self, headers: Mapping[str, str], api_key: str | None) -> None:
        if api_key is None or headers.get("api-key") == api_key:
            return
        if headers.get("authorization") != f"Bearer {api_key}":
            raise Refused(_error(401, "Incorrect API key provided.", _INVALID, "invalid_api_key"))

    def check_body(self, body: Json, headers: Mapping[str, str], settings: Settings) -> None:
        if "system" in body:
            raise self.invalid("Unknown parameter: 'system'.", "system")
        if body.get("top_logprobs") is not None and not (
            body.get("logprobs") and body["top_logprobs"] in range(21)
        ):
            raise self.invalid("'top_logprobs' is 0 to 20, and needs 'logprobs'.", "top_logprobs")
        for name in settings.unsupported:
            if name in body:
                raise Refused(_unsupported(name, body[name]))

    def schema(self, body: Json) -> Json | None:
        wanted = body.get("response_format")
        if wanted is None:
            return None
        self.require(wanted, type=str)
        if wanted["type"] != "json_schema":
            return None
        self.require(wanted.get("json_schema"), name=str, schema=dict)
        schema: Json = wanted["json_schema"]["schema"]
        if wanted["json_schema"].get("strict") and (
            schema.get("additionalProperties") is not False
            or set(schema.get("required", ())) != set(schema.get("properties", ()))
        ):
            message = "Invalid schema: require every field, and set additionalProperties to false."
            raise self.invalid(message, "response_format")
        return schema

    def reply(self, request: Request, completion: Completion, settings: Settings) -> Json:
        refused = completion.ending == "refusal"
        text = completion.wording.text
        eaten = completion.ending == "length" and not text
        choice = {
            "index": 0,
            "message": {
                "role": "assistant",
                "content": None if refused or eaten else text,
                "refusal": text if refused else None,
            },
            "logprobs": _logprobs(completion.wording, request.body),
            "finish_reason": "length" if completion.ending == "length" else "stop",
        }
        return {
            "id": f"chatcmpl-{request.number}",
            "object": "chat.completion",
            "created": int(request.time),
            "model": completion.model,
            "choices": [] if completion.ending == "empty" else [choice],
            "usage": _usage(completion.tokens, settings),
        }

    def demand(self, request: Request, input_tokens: int) -> dict[str, int]:
        return {"requests": 1, "tokens": max(input_tokens, request._cap or 0)}

    def limit_headers(self, level: Level) -> dict[str, str]:
        if level.name == "output":
            return {}
        return {
            f"x-ratelimit-limit-{level.name}": f"{level.per_minute:.0f}",
            f"x-ratelimit-remaining-{level.name}": str(level.remaining),
            f"x-ratelimit-reset-{level.name}": _duration(level.reset),
        }

    def rate_limited(self, limit: str, wait: float) -> Response:
        error = _error(429, f"Rate limit reached on {limit} per min.", limit, "rate_limit_exceeded")
        waits = {"retry-after": math.ceil(wait), "retry-after-ms": math.ceil(wait * 1000)}
        return replace(error, headers={name: str(value) for name, value in waits.items()})

    def too_large(self, tokens: int, limit: float) -> Response:
        message = f"Request too large on tokens per min: Limit {limit:.0f}, Requested {tokens}."
        return _error(429, message, "tokens", "rate_limit_exceeded")


def _unsupported(name: str, value: object) -> Response:
    if name == "temperature":
        message = f"Unsupported value: 'temperature' does not support {value} with this model."
        return _error(400, message, _INVALID, "unsupported_value", name)
    message = f"Unsupported parameter: '{name}' is not supported with this model."
    if name == "max_tokens":
        message += " Use 'max_completion_tokens' instead."
    return _error(400, message, _INVALID, "unsupported_parameter", name)


def _usage(tokens: Tokens, settings: Settings) -> Json | None:
    if settings.usage == "none":
        return None
    inside = settings.usage == "inside"
    return {
        "prompt_tokens": tokens.input,
        "completion_tokens": tokens.output if inside else tokens.output - tokens.reasoning,
        "total_tokens": tokens.input + tokens.output,
        "prompt_tokens_details": {
            "cached_tokens": tokens.cache_read,
            "cache_write_tokens": tokens.cache_write,
        },
        "completion_tokens_details": {"reasoning_tokens": tokens.reasoning} if inside else None,
    }


def _logprobs(wording: Wording, body: Json) -> Json | None:
    if not body.get("logprobs"):
        return None

    def entry(token: str, probability: float) -> Json:
        logprob = math.log(probability) if probability else _NEGLIGIBLE
        return {"token": token, "logprob": logprob, "bytes": list(as_bytes(token))}

    content = []
    for choices in ({wording.before: 1.0}, wording.probabilities, {wording.after: 1.0}):
        ranked = sorted((choices or {}).items(), key=lambda choice: -choice[1])
        if ranked and ranked[0][0]:
            top = [entry(*choice) for choice in ranked[: body.get("top_logprobs") or 0]]
            content.append(entry(*ranked[0]) | {"top_logprobs": top})
    return {"content": content, "refusal": None}


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{math.ceil(seconds * 1000)}ms"
    minutes, rest = divmod(round(seconds, 3), 60)
    return f"{minutes:.0f}m{round(rest, 3):g}s" if minutes else f"{rest:g}s"
