"""Cells to prompts and answers, from the forms that chat data comes in."""

import re
from collections.abc import Mapping
from typing import Any

import orjson

from swapjudge.inputs.problems import RowError
from swapjudge.inputs.values import as_json, as_string, kind_of, native, well_formed
from swapjudge.pairs import Message, Text

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "bot": "assistant"}
_SPEAKER = re.compile(r"\n\n(Human|Assistant): ?")


def as_prompt(value: Any) -> Text:
    return well_formed(value) if type(value) is str else simplest(_text(value), "user")


def as_answer(value: Any) -> Text:
    return well_formed(value) if type(value) is str else simplest(_text(value), "assistant")


def simplest(text: Text, role: str) -> Text:
    """One message is its text, so that the form it came in changes no id and no call."""
    if isinstance(text, list) and len(text) == 1 and text[0]["role"] == role:
        return text[0]["content"]
    return text


def as_messages(text: Text, role: str) -> list[Message]:
    return [Message(role=role, content=text)] if isinstance(text, str) else text


def first_reply(conversation: list[Message]) -> int:
    """Where the prompt of a whole conversation ends."""
    for index, message in enumerate(conversation):
        if message["role"] == "assistant":
            return index
    raise RowError("holds a conversation without an assistant message")


def transcript(text: Text) -> Text:
    """The messages of a conversation written as Human: and Assistant: paragraphs."""
    if not (isinstance(text, str) and text.startswith("\n\nHuman:")):
        return text
    parts = _SPEAKER.split(text)
    return [
        Message(role=_role(speaker), content=content)
        for speaker, content in zip(parts[1::2], parts[2::2], strict=True)
    ]


def content_of(value: Any) -> str:
    """A message's text: plain, in parts, or as Arena-Hard wraps it."""
    value = native(value)
    if isinstance(value, Mapping):
        value = native(value.get("answer", value.get("content", value)))
    if isinstance(value, list | tuple):
        return "\n".join(_part(part) for part in value)
    return as_string(value)


def _part(part: Any) -> str:
    text = part.get("text") if isinstance(part, Mapping) else part
    if not isinstance(text, str):
        raise RowError("has a part that is not text; only text can be judged")
    return well_formed(text)


def _text(value: Any) -> Text:
    if isinstance(value, Mapping):
        return [_message(value)]
    if not isinstance(value, list | tuple):
        return as_string(value)
    if not value:
        raise RowError("is an empty list")
    if len(value) == 1 and isinstance(value[0], str):
        return well_formed(value[0])
    return [_message(item) for item in value]


def _role(name: str) -> str:
    role = well_formed(name).strip().lower()
    return _ROLES.get(role, role)


def _message(item: Any) -> Message:
    role = item.get("role", item.get("from")) if isinstance(item, Mapping) else None
    if not isinstance(role, str):
        raise RowError(
            f"must be text, or chat messages with a role and a content; it holds {kind_of(item)} "
            "without a role"
        )
    content = native(item.get("content", item.get("value")))
    parts = [] if content is None else [content_of(content)]
    if calls := as_json(item.get("tool_calls")):
        parts.append(orjson.dumps({"tool_calls": calls}).decode())
    if not parts:
        raise RowError("has a message whose content is null")
    return Message(role=_role(role), content="\n".join(parts))
