"""OpenAI's chat completions, which most other servers speak too."""

from collections.abc import Mapping
from typing import Any

from swapjudge.calls import Finish, Question, Reply, Usage
from swapjudge.judges import wordings
from swapjudge.judges.dialect import (
    JSON_MODE,
    LOGPROBS,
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
from swapjudge.judges.logprobs import label_probabilities

_SHORTEST_CACHED = 1024  # tokens; OpenAI caches no shorter prefix
_EXPLICIT = {"mode": "explicit"}
_TOP_LOGPROBS = 5  # the most that every provider allows
_NEWER_CAP, _CACHE_MARKS = "use 'max_completion_tokens'", "prompt_cache"
_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("length", "model_length", "max_tokens"), "length"),
    **dict.fromkeys(("refusal", "safety", "recitation", "prohibited_content"), "refusal"),
}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class OpenAI(Dialect):
    """Writes requests and reads replies in the format of OpenAI's chat completions."""

    path = "chat/completions"
    limit_headers = ("x-ratelimit-limit-requests", "x-ratelimit-limit-tokens")

    def __init__(
        self,
        model: str,
        requested: Mapping[str, Any],
        *,
        own_server: bool,
        charges_cache_writes: bool,
        reads_logprobs: bool = False,
    ) -> None:
        """`reads_logprobs`: the verdict is one token. Other replies begin with any word."""
        super().__init__(model, requested)
        # Some servers silently ignore the newer name, which would lift the cap. One that dislikes
        # the older name says so.
        self._cap_name = "max_completion_tokens" if own_server else "max_tokens"
        self._marks_cache = charges_cache_writes
        self._reads_logprobs = reads_logprobs

    def headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def body(self, question: Question) -> dict[str, Any]:
        form, given_up = question.form, self.concessions
        body = {"model": self.model, "messages": question.messages, self._cap_name: question.cap}
        if form.logprobs and LOGPROBS not in given_up and self.parameters.get("logprobs", True):
            body |= {"logprobs": True, "top_logprobs": _TOP_LOGPROBS}
        if form.schema and SCHEMA not in given_up:
            schema = {"name": "verdict", "schema": form.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif form.schema and JSON_MODE not in given_up:
            body["response_format"] = {"type": "json_object"}
        if self._marks_cache:
            # Left alone, the provider would charge for caching each one-off prompt.
            body["prompt_cache_options"] = _EXPLICIT
        if SYSTEM_ROLE in given_up:
            body["messages"] = without_system_role(question.messages)
        elif self._marks_cache and shared_tokens(question) >= _SHORTEST_CACHED:
            body["messages"] = with_cache_mark(question, {"prompt_cache_breakpoint": _EXPLICIT})
        body |= self.parameters
        return body

    def adapt(self, complaint: str) -> bool:
        if self._cap_name == "max_tokens" and _NEWER_CAP in complaint:
            self._cap_name = "max_completion_tokens"
            return self._concede(_NEWER_CAP)
        if self._marks_cache and _CACHE_MARKS in complaint:
            self._marks_cache = False
            return self._concede(_CACHE_MARKS)
        return super().adapt(complaint)

    def reply(self, payload: Any) -> Reply:
        choice = payload["choices"][0]
        ending = str(choice.get("finish_reason")).lower()
        if ending in _BROKEN_OFF or choice.get("error") or payload.get("error"):
            raise ValueError("an error in place of a reply")
        # Gemini adds the filter's name, and may leave the message out.
        is_filtered = ending.startswith("content_filter")
        message = (choice.get("message") or {}) if is_filtered else choice["message"]
        refusal = message.get("refusal")
        text = text_of(refusal or message.get("content"))
        reasoning = message.get("reasoning_content") or message.get("reasoning")
        return Reply(
            text,
            "refusal" if refusal or is_filtered else _FINISHES.get(ending, "stop"),
            _usage(payload.get("usage")),
            str(payload.get("model") or "") or None,
            label_probabilities(choice.get("logprobs"), text) if self._reads_logprobs else None,
            None,
            reasoning if isinstance(reasoning, str) else thinking_of(message.get("content")),
        )

    def _refused(self, complaint: str) -> list[str]:
        refused = super()._refused(complaint)
        is_chosen = "logprobs" in self.parameters or "top_logprobs" in self.parameters
        if self._reads_logprobs and not is_chosen and "logprobs" in complaint:
            refused.append(LOGPROBS)
        if "response_format" not in self.parameters and wordings.NAMES_SCHEMA.search(complaint):
            refused += (SCHEMA, JSON_MODE)
        return refused


def _usage(usage: Any) -> Usage | None:
    prompt = count(usage, "prompt_tokens")
    if not prompt:
        return None
    completion = count(usage, "completion_tokens")
    details = usage.get("completion_tokens_details")
    reasoning = count(details, "reasoning_tokens") if details else 0
    if reasoning > completion:
        completion += reasoning
    # Where reasoning is left out of the completion count, the total still holds it.
    output = max(completion, count(usage, "total_tokens") - prompt)
    read = written = 0
    if cache := usage.get("prompt_tokens_details"):
        read = min(count(cache, "cached_tokens"), prompt)
        written = min(count(cache, "cache_write_tokens"), prompt - read)
    return Usage(prompt, output, read, written, reasoning or output - completion)
