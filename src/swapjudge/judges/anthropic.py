"""Anthropic's messages."""

from typing import Any

from swapjudge.calls import Finish, Question, Reply, Usage
from swapjudge.judges import wordings
from swapjudge.judges.dialect import (
    SCHEMA,
    SYSTEM_ROLE,
    Dialect,
    count,
    shared_tokens,
    text_of,
    thinking_of,
    with_cache_mark,
    without_system_role,
)

# The last version under which older models take a temperature of 0.
_VERSION = "2023-06-01"
# Below a model's own minimum a mark is ignored, at no cost.
_SHORTEST_CACHED = 400
_FINISHES: dict[str | None, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "refusal",
    "schema_enforcement_failed": "refusal",
}


class Anthropic(Dialect):
    """Writes requests and reads replies in the format of Anthropic's messages."""

    path = "messages"
    limit_headers = tuple(
        f"anthropic-ratelimit-{pool}-limit"
        for pool in ("requests", "tokens", "input-tokens", "output-tokens")
    )

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": _VERSION} | ({"x-api-key": key} if key else {})

    def body(self, question: Question) -> dict[str, Any]:
        messages: list[Any] = list(question.messages)
        if SYSTEM_ROLE in self.concessions:
            messages = without_system_role(messages)
        elif shared_tokens(question) >= _SHORTEST_CACHED:
            messages = with_cache_mark(question, {"cache_control": {"type": "ephemeral"}})
        body = {"model": self.model, "max_tokens": question.cap, **self.parameters}
        if messages[0]["role"] == "system":
            body["system"] = messages.pop(0)["content"]
        body["messages"] = messages
        if question.form.schema and SCHEMA not in self.concessions:
            form = {"type": "json_schema", "schema": question.form.schema}
            body["output_config"] = {"format": form, **body.get("output_config", {})}
        return body

    def reply(self, payload: Any) -> Reply:
        return Reply(
            text_of(payload["content"]),
            _FINISHES.get(payload.get("stop_reason"), "stop"),
            _usage(payload.get("usage")),
            str(payload.get("model") or "") or None,
            reasoning=thinking_of(payload["content"]),
        )

    def _refused(self, complaint: str) -> list[str]:
        is_ours = "format" not in (self.parameters.get("output_config") or ())
        schema = [SCHEMA] if is_ours and wordings.NAMES_SCHEMA.search(complaint) else []
        return super()._refused(complaint) + schema


def _usage(usage: Any) -> Usage | None:
    read = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    prompt = count(usage, "input_tokens") + read + written
    if not prompt:
        return None
    thinking = count(usage.get("output_tokens_details"), "thinking_tokens")
    return Usage(prompt, count(usage, "output_tokens"), read, written, thinking)
