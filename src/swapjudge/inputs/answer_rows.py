"""One row of an answer, question or reference file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from swapjudge.inputs.columns import Columns
from swapjudge.inputs.messages import content_of
from swapjudge.inputs.pair_rows import prompt_fields, prompt_of
from swapjudge.inputs.problems import RowError
from swapjudge.inputs.row import Row
from swapjudge.inputs.texts import as_answer, as_prompt, before_assistant, first_reply, simplest
from swapjudge.inputs.values import as_id, as_name, native
from swapjudge.pairs import Text

_QUESTION_FIELDS = frozenset({"id", "prompt_id", "turns", "stratum", "reference"})


@dataclass(slots=True, kw_only=True)
class Entry:
    """What one row says about one prompt. Each list has an item for each turn."""

    id: str | None
    prompt_id: str | None
    stratum: str | None
    prompts: list[Text]
    references: list[Text]
    extra: dict[str, Any]
    replies: list[Text] = field(default_factory=list)
    tool_turns: int = 0
    """How many messages of a whole conversation lie between its prompt and the assistant's."""

    @property
    def turn_references(self) -> list[Text]:
        """Several right answers to one question are joined, so that no turn has more than one."""
        if len(self.prompts) == 1 < len(self.references):
            return ["\n\n".join(text for text in self.references if isinstance(text, str))]
        return self.references


@lru_cache(maxsize=64)
def question_fields(columns: Columns) -> frozenset[str]:
    """Vicuna's files call a question `text`, and an answer too."""
    has_turns = "turns" in columns.key_of
    return _QUESTION_FIELDS.union(prompt_fields(columns) or (() if has_turns else ("text",)))


@lru_cache(maxsize=64)
def answer_fields(columns: Columns) -> frozenset[str]:
    key_of, holder = columns.key_of, _holder(columns)
    asking = [name for name in prompt_fields(columns) if key_of[name] != key_of.get(holder)]
    return _QUESTION_FIELDS.union(asking, ("model", holder))


@lru_cache(maxsize=64)
def _holder(columns: Columns) -> str:
    """The field that holds the answer."""
    holders = ("answer", "choices", "messages", "text")
    return next((name for name in holders if name in columns.key_of), "answer")


def question_of(row: Row) -> Entry:
    used = question_fields(row.columns)
    entry = _entry(row, used, row.get("text", as_prompt) if "text" in used else prompt_of(row))
    if not entry.prompts:
        row.need((*prompt_fields(row.columns), "prompt")[0], as_prompt)
        raise RowError("has no prompt")
    return entry


def answer_of(row: Row) -> Entry:
    used, holder = answer_fields(row.columns), _holder(row.columns)
    is_asked = "prompt" in used or not row.has("prompt")
    entry = _entry(row, used, prompt_of(row) if is_asked else None)
    if holder == "choices":
        entry.replies = row.need("choices", _only_choice)
    elif holder == "messages":
        prompt, reply, entry.tool_turns = row.need("messages", _prompt_and_reply)
        entry.prompts, entry.replies = [prompt], [reply]
    else:
        entry.replies = row.need(holder, _answers, empty=[""])
    if entry.id is None and not entry.prompts:
        raise RowError(
            "has neither an id nor a prompt, so it cannot be matched. Name one, as in "
            "`--column prompt=YOURS`"
        )
    return entry


def _entry(row: Row, used: frozenset[str], prompt: Text | None) -> Entry:
    return Entry(
        id=row.get("id", as_id),
        prompt_id=row.get("prompt_id", as_id),
        stratum=row.get("stratum", as_name),
        prompts=row.get("turns", _turns) or ([] if prompt is None else [prompt]),
        references=row.get("reference", _answers) or [],
        extra=row.extra(used),
    )


def _turns(value: Any) -> list[Text]:
    if not isinstance(value, list | tuple):
        raise RowError("must be a list, with a text for each turn")
    if any(native(turn) is None for turn in value):
        raise RowError("has a turn that is null")
    return [as_prompt(turn) if _is_conversation(turn) else content_of(turn) for turn in value]


def _is_conversation(turn: Any) -> bool:
    """As a first turn is, with its system prompt."""
    is_list = isinstance(turn, list) and len(turn) > 1
    return is_list and all(isinstance(m, Mapping) and "role" in m and "content" in m for m in turn)


def _answers(value: Any) -> list[Text]:
    if isinstance(value, list | tuple) and value and isinstance(value[0], str):
        return _turns(value)
    return [as_answer(value)]


def _only_choice(value: Any) -> list[Text]:
    """MT-Bench's `choices`, or those of a chat completion."""
    if not (isinstance(value, list | tuple) and value and isinstance(value[0], Mapping)):
        raise RowError("must be a list that holds the answer, as in [{'turns': [...]}]")
    if len(value) > 1:
        raise RowError(f"holds {len(value)} answers. Keep the one that is to be judged")
    choice = value[0]
    if isinstance(choice.get("text"), str) and "turns" not in choice and "message" not in choice:
        return [as_answer(choice["text"])]
    if "message" in choice:
        return [as_answer(choice["message"])]
    return _turns(native(choice.get("turns")))


def _prompt_and_reply(value: Any) -> tuple[Text, Text, int]:
    conversation = as_prompt(value)
    if isinstance(conversation, str) or not (start := first_reply(conversation)):
        raise RowError("must hold the user's message and then the assistant's")
    prompt, reply = conversation[:start], conversation[start:]
    return simplest(prompt, "user"), simplest(reply, "assistant"), len(before_assistant(reply))
