"""One input row to its sampled answers, each with the prompt that it answers."""

import ast
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from swapjudge.inputs.advice import none_found
from swapjudge.inputs.cells import PRINTED
from swapjudge.inputs.columns import Columns, FieldNames, fold
from swapjudge.inputs.layouts import ANSWER_NAMES, PAIR_NAMES
from swapjudge.inputs.pair_rows import prompt_fields, prompt_of
from swapjudge.inputs.problems import RowError, column_flags, listed, quoted
from swapjudge.inputs.row import Row
from swapjudge.inputs.texts import as_answer, as_messages, as_prompt, simplest
from swapjudge.inputs.values import as_name, as_string, kind_of, native, structured
from swapjudge.pairs import MODEL_ROLES, Message, Text

_ONE = (*ANSWER_NAMES["answer"], "model_answer", "model_response", "model_output", "generated_text")
NAMES: FieldNames = {
    **{name: PAIR_NAMES[name] for name in ("id", "prompt_id", "prompt", "input", "messages")},
    **{name: PAIR_NAMES[name] for name in ("system", "stratum", "reference")},
    "answers": (*(f"{name}s" for name in _ONE), "samples", "candidates", "choices"),
    "answer": _ONE,
    "model": ANSWER_NAMES["model"],
}
_FIELD_OF = {
    fold(name): field for field in ("answers", "answer") for name in (field, *NAMES[field])
}
_NUMBERED = re.compile(r"(answer|response|output|completion|generation|sample)(?:[0-9]+|[a-r])")
_IN_AN_OBJECT = ("answer", *_ONE, "text", "message", "content")
_PYTHON_ITEM = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|None)"""
# With its commas: Python would read numpy's ['a' 'b'] as one joined text.
_PYTHON_LIST = re.compile(rf"\[{_PYTHON_ITEM}(?:, {_PYTHON_ITEM})*+\]")
_LIST_START = re.compile(r"""\[\s*["'{\[\u201c\u2018]""")
LIST_FORM = 'a list such as ["one answer", "another"]'


class NoAnswersError(RowError):
    """No column of the row holds answers."""


class Sampled(NamedTuple):
    """One answer, as given."""

    prompt: Text
    answer: Text
    model: str | None


class RowAnswers(NamedTuple):
    prompt: Text | None
    """None where only the answers, as whole conversations, have it."""
    samples: list[Sampled]
    is_list: bool
    """The row is a prompt's, and not one sample's."""
    is_chat: bool
    """The prompt came as messages, though one message is kept as its text."""


class Holder(NamedTuple):
    """Where rows with these columns have their answers."""

    field: str
    """`answers`, `answer` or `messages`; empty for a column each."""
    numbered: tuple[Any, ...]
    used: frozenset[str]
    """The fields that are read. Other columns travel along."""


def holder_of(row: Row) -> Holder:
    chosen = row.origin.chosen
    found = _holder(row.columns, chosen.get("answers"), chosen.get("answer"))
    if found is None:
        raise NoAnswersError(
            f"{none_found('answers', row, chosen)} Name a list of them with "
            "`--column answers=YOURS`, or for a row for each sample pass `--column answer=YOURS`"
        )
    return found


@lru_cache(maxsize=64)
def _holder(columns: Columns, many: str | None, one: str | None) -> Holder | None:
    """`many` and `one` are the columns that the user named."""
    key_of, numbered = columns.key_of, () if many or one else _numbered(columns.keys)
    if many or one:
        field = "answers" if many else "answer"
    else:
        _refuse_rivals(columns, numbered)
        fields = ("answers",) if numbered else ("answers", "answer", "messages")
        field = next((name for name in fields if name in key_of), "")
    if not (numbered or field in key_of):
        return None
    asking = [name for name in prompt_fields(columns) if name != field]
    used = {*NAMES} - {"prompt", "input", "messages", "answers", "answer"} | {*asking, field}
    return Holder(field, () if field else numbered, frozenset(used))


def _numbered(keys: tuple[Any, ...]) -> tuple[Any, ...]:
    """Columns such as answer_1, answer_2 and answer_3."""
    by_noun: dict[str, list[Any]] = {}
    for key in keys:
        if found := _NUMBERED.fullmatch(fold(key)):
            by_noun.setdefault(found[1], []).append(key)
    most = max(by_noun.values(), key=len, default=[])
    return tuple(most) if len(most) > 1 else ()


def _refuse_rivals(columns: Columns, numbered: tuple[Any, ...]) -> None:
    """A column of right answers must not be judged in place of the samples."""
    fields = {key: _FIELD_OF.get(fold(key), "") for key in columns.keys}
    named_otherwise = {key for name, key in columns.key_of.items() if name != fields[key]}
    rivals = [key for key in fields if fields[key] in columns.key_of and key not in named_otherwise]
    if numbered or "answers" in columns.key_of:
        rivals = [key for key in rivals if fold(key) != "answer"]  # beside samples, the right one
    if len(rivals) + bool(numbered) > 1:
        ways = [column_flags({fields[key]: key}) for key in rivals]
        if numbered:
            ways.append(
                column_flags({fields[key]: "" for key in rivals}) + " for the numbered ones"
            )
        raise RowError(
            f"the columns {listed([*rivals, *numbered[:1]])} could each hold the sampled answers. "
            f"Pass {' or '.join(ways)}"
        )


def answers_of(row: Row, holder: Holder) -> RowAnswers:
    items: list[tuple[Text, str | None]]
    if holder.numbered:
        cells = (native(row.cells[key]) for key in holder.numbered)
        items = [_item(cell) for cell in cells if cell not in (None, "")]  # n may vary by row
    elif holder.field == "answers":
        items = row.get("answers", _items) or []
    elif holder.field == "answer":
        items = row.get("answer", _one_or_more) or [("", None)]
    else:
        items = [(row.need("messages", _conversation), None)]
    is_list = holder.field in ("", "answers") or len(items) > 1
    asking = [name for name in prompt_fields(row.columns) if name != holder.field]
    prompt = prompt_of(row) if asking else None
    is_chat = bool(asking) and _holds_messages(row.cells[row.columns.key_of[asking[0]]])
    if prompt is not None and (system := row.get("system", as_string)):
        prompt = _with_system(prompt, system)
    samples, model = [], row.get("model", as_name)
    for answer, own_model in items:
        asked = prompt
        if isinstance(answer, list) and answer[0]["role"] not in MODEL_ROLES:
            (asked, answer), is_chat = _last_exchange(answer), True
            asked = _with_system(asked, row.get("system", as_string))
        samples.append(Sampled(asked or _no_prompt(row, asking), answer, own_model or model))
    if not samples:
        prompt = prompt or _no_prompt(row, asking)
    return RowAnswers(prompt, samples, is_list, is_chat)


def _no_prompt(row: Row, asking: list[str]) -> Text:
    row.need((*asking, "prompt")[0], as_prompt)
    raise RowError("the prompt is empty")


def _holds_messages(cell: Any) -> bool:
    cell = native(cell)
    return isinstance(cell[0] if isinstance(cell, list | tuple) and cell else cell, Mapping)


def _with_system(prompt: Text, system: str | None) -> Text:
    messages = as_messages(prompt, "user")
    if not system or messages[0]["role"] == "system":
        return prompt
    return [Message(role="system", content=system), *messages]


def _conversation(value: Any) -> Text:
    text = as_prompt(value)
    if isinstance(text, str) or text[0]["role"] in MODEL_ROLES:
        raise RowError("must hold the user's message and then the assistant's")
    return text


def _last_exchange(messages: list[Message]) -> tuple[Text, Text]:
    """What was sampled is the reply to the user's last message."""
    start = 1 + max((n for n, each in enumerate(messages) if each["role"] == "user"), default=0)
    if not any(each["role"] in MODEL_ROLES for each in messages[start:]):
        raise RowError("holds a conversation that does not end with the assistant's reply")
    return simplest(messages[:start], "user"), simplest(messages[start:], "assistant")


def _one_or_more(value: Any) -> list[tuple[Text, str | None]]:
    is_texts = isinstance(value, list | tuple) and all(isinstance(v, str | None) for v in value)
    return list(map(_item, value if is_texts else [value]))


def _items(value: Any) -> list[tuple[Text, str | None]]:
    if isinstance(value, str):
        value = _list_in(value)
    if not isinstance(value, list | tuple):
        raise RowError(f"is {kind_of(value)}, not {LIST_FORM}")
    return list(map(_item, value))


def _list_in(cell: str) -> Any:
    """A list as JSON or Python writes it. Other text is one answer."""
    text = cell.strip()
    if isinstance(found := structured(text), list):
        return found
    if _PYTHON_LIST.fullmatch(text):
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError):
            pass
    if text.startswith(("['", "[{'", "[[{'", "[array(")):
        raise RowError(f"holds {PRINTED}")
    if _LIST_START.match(text):
        raise RowError(f"starts as a list, but is not valid JSON. It must be {LIST_FORM}")
    return [cell]


def _item(value: Any) -> tuple[Text, str | None]:
    """An answer and its model. A null is an empty answer."""
    value, model = native(value), None
    if isinstance(value, Mapping) and not ("role" in value or "from" in value):
        parts = {fold(key): native(part) for key, part in value.items()}
        if name := next((fold(n) for n in _IN_AN_OBJECT if fold(n) in parts), None):
            value, model = parts[name], parts.get("model")
        elif not parts.keys() & {"choices", "candidates", "messages", "error"}:
            raise RowError(
                f"holds an object with {listed(value)}, and its answer must be in {quoted('text')}"
            )
    return "" if value is None else as_answer(value), None if model is None else as_name(model)
