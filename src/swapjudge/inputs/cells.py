"""Lists and messages that were written into text cells, as a CSV file must hold them.

An answer may itself be JSON, so a column is unpacked only if all of its first rows call for it.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from swapjudge.inputs.limits import TELLING_ROWS
from swapjudge.inputs.problems import FileError, Problems, RowError, listed, quoted
from swapjudge.inputs.row import Row
from swapjudge.inputs.values import native, structured

_PROMPTS = ("prompt", "input")
_ANSWERS = ("answer_a", "answer_b", "chosen", "rejected", "answer", "reference")
_LISTS = ("turns", "choices")
_TEXTS = (*_PROMPTS, "messages", *_ANSWERS)
_FULL_CELL = 32_767  # where Excel cuts a text
_PYTHON_MESSAGES = re.compile(r"""\[?\{'(?:\w+': .*?')??(?:role|from)': '""", re.DOTALL)
_PYTHON_LIST = re.compile(r"""\[(?:'|\{'|")""")
PRINTED = (
    "lists as Python prints them, which pandas' to_csv does and which cannot be read back safely. "
    "Save the original table with `to_json(path, orient='records', lines=True)` or `to_parquet`"
)


def unpacked(rows: Iterator[Row], problems: Problems) -> Iterator[Row]:
    """Raises `FileError` where the cells cannot be unpacked."""
    head = list(islice(rows, TELLING_ROWS))
    rows = chain(iter(head), rows)  # an iterator lets go of its list at the end
    if not head or head[0].origin.exported:
        return rows
    sides = next((s for s in (_ANSWERS[:2], _ANSWERS[2:4]) if all(map(head[0].has, s))), ())
    if sides and all(_are_turns([_cell(row, f) for f in ("prompt", *sides)]) for row in head):
        head[0].note_once("the prompt and the answers are read as lists of turns")
        return _as_conversations(rows, sides, problems)
    _check_not_printed(head, sides)
    fields = [field for field in _TEXTS if _all(head, field, _holds_messages)]
    fields += [field for field in _LISTS if _all(head, field, _holds_list)]
    if "turns" in fields:
        fields += [field for field in ("answer", "reference") if _all(head, field, _holds_list)]
    return (_with_json(row, fields) for row in rows) if fields else rows


def check_workbook_cells(row: Row) -> Row:
    """A spreadsheet changes what is typed or pasted into it, and keeps no trace of that."""
    for field in (*_PROMPTS, *_ANSWERS[:-1]):
        cell = _cell(row, field)
        if cell is None or type(cell) is int:
            continue
        column = quoted(row.columns.key_of[field])
        if not isinstance(cell, str):
            row.note_once(f"{column} is no text in the workbook; the judge sees {cell}", "kind")
        elif len(cell) == _FULL_CELL:
            row.note_once(f"{column} fills its cell, so the spreadsheet may have cut it", "full")
        elif not cell and field in _ANSWERS:
            row.note_once(f"{column} is empty, or an error such as #NAME?, read as empty", "empty")
    return row


def _cell(row: Row, field: str) -> Any:
    return native(row.cells[row.columns.key_of[field]]) if row.has(field) else None


def _all(head: list[Row], field: str, test: Any) -> bool:
    cells = [(row, cell) for row in head if isinstance(cell := _cell(row, field), str) and cell]
    return bool(cells) and all(test(row, field, cell) for row, cell in cells)


def _holds_list(_row: Row, _field: str, cell: str) -> bool:
    return isinstance(structured(cell), list)


def _holds_messages(row: Row, field: str, cell: str) -> bool:
    value = structured(cell)
    items = value if isinstance(value, list) else [value]
    if not (items and all(isinstance(item, Mapping) for item in items)):
        return False
    said = [(m.get("role", m.get("from")), m.get("content", m.get("value"))) for m in items]
    if not any(isinstance(role, str) and text is not None for role, text in said):
        return False
    if field not in _ANSWERS:
        return field == "messages" or not row.typed
    prompt = next(filter(None, (_cell(row, name) for name in (*_PROMPTS, "messages"))), None)
    if prompt is None and field != "answer":
        return True
    is_reply = said[0][0] in ("assistant", "gpt", "function_call")
    is_reply |= isinstance(prompt, str) and _holds_messages(row, "prompt", prompt)
    return any(text == prompt for _, text in said) or (is_reply and not row.typed)


def _with_json(row: Row, fields: list[str]) -> Row:
    keys = [row.columns.key_of[field] for field in fields if row.has(field)]
    row.cells = {**row.cells, **{key: structured(row.cells[key]) for key in keys}}
    return row


def _check_not_printed(head: list[Row], sides: tuple[str, ...]) -> None:
    def is_printed(_row: Row, field: str, cell: str) -> bool:
        form = _PYTHON_MESSAGES if field in _TEXTS else _PYTHON_LIST
        return bool(form.match(cell)) and structured(cell) is cell

    def is_list(_row: Row, _field: str, cell: str) -> bool:
        return bool(_PYTHON_LIST.match(cell)) and cell.endswith("]")

    first = head[0]
    texts = [field for field in _TEXTS if field != "messages" or not first.has("prompt")]
    printed = [field for field in (*texts, *_LISTS) if _all(head, field, is_printed)]
    together = ("prompt", *sides)
    if sides and not printed and all(_all(head, field, is_list) for field in together):
        printed = [f for f in together if not _all(head, f, _holds_list)]
    if not printed:
        return
    row = next(row for row in head if row.has(printed[0]))
    keys = [row.columns.key_of[field] for field in printed if row.has(field)]
    cause = f"{listed(keys)} {'holds' if len(keys) == 1 else 'hold'} {PRINTED}"
    if not (row.typed and row.has("prompt")):
        raise FileError(cause, row.place.number, row.place.unit)
    row.note_once(f"{cause}. The judge sees the cells as they are")


def _are_turns(cells: list[Any]) -> bool:
    lists = list(map(structured, cells))
    return all(
        isinstance(turns, list)
        and 0 < len(turns) == len(lists[0])
        and all(isinstance(turn, str | None) for turn in turns)
        for turns in lists
    ) and (len(lists[0]) > 1 or all(isinstance(cell, str) for cell in cells))


def _as_conversations(
    rows: Iterator[Row], sides: tuple[str, ...], problems: Problems
) -> Iterator[Row]:
    fields = ("prompt", *sides)
    for row in rows:
        asked, *replies = lists = [structured(_cell(row, field)) for field in fields]
        if not all(isinstance(turns, list) and 0 < len(turns) == len(asked) for turns in lists):
            cause = "the prompt and the answers must be lists with as many turns, as in other rows"
            problems.add(row.place, RowError(cause))
            continue
        if any(None in turns for turns in lists):
            row.note_once("a turn is null, and is read as empty, here and in any later row")
        cells = {row.columns.key_of["prompt"]: asked[0]}
        for side, turns in zip(sides, replies, strict=True):
            cells[row.columns.key_of[side]] = [
                {"role": role, "content": "" if text is None else text}
                for exchange in zip(asked, turns, strict=True)
                for role, text in zip(("user", "assistant"), exchange, strict=True)
            ]
        row.cells = {**row.cells, **cells}
        yield row
