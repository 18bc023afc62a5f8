"""What `export --format csv` does to a text so that a spreadsheet can hold it, and the way back."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import orjson

from swapjudge.inputs.values import structured

TEXT_COLUMNS = ("prompt", "answer_a", "answer_b", "reference")
_TELLING = ("prompt_id", "outcome", "pick_ab", "winner_ab")
_CONVERSATION = '[{"role":"'
# Apostrophes that a text already has in that place get one more, so that one can always go.
_GUARDED = re.compile(
    r"'*+(?:[\t\r]|[\s\x00-\x1f]*+[=+\-@\uff1d\uff0b\uff0d\uff20]|" + re.escape(_CONVERSATION) + ")"
)
_NUMBER = re.compile(r"[+-]?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_CUT = re.compile(r" \[cut: [0-9,]+ more characters\]\Z")
_LONGEST_CUT_MARK = 50
_CONTINUED = re.compile(r"(.*) \(continued [0-9]+\)", re.DOTALL)
_EXPLANATIONS = ("explanation_ab", "explanation_ba")
_OF_VOTER = re.compile(
    r"(\w+)(?=\[)(?:\[criterion=(.*?)\])?(?:\[judge=(.*)\])?", re.DOTALL
)  # as in winner_ab[judge=NAME]


def is_export(columns: Collection[Any]) -> bool:
    return all(name in columns for name in _TELLING)


def guarded(text: str) -> str:
    """With an apostrophe before what would pass for a formula, or for a conversation."""
    return f"'{text}" if _GUARDED.match(text) and not _NUMBER.fullmatch(text) else text


def cut_mark(characters: int) -> str:
    return f" [cut: {characters:,} more characters]"


def continued(column: str, number: int) -> str:
    """The name of a column that holds the next part of a long text."""
    return f"{column} (continued {number})"


def is_cut(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_CUT.search(cell[-_LONGEST_CUT_MARK:]))


def by_voter(record: Mapping[Any, Any]) -> Iterator[dict[Any, Any]]:
    """A row of an export as a row for each judge and criterion, with that one's calls."""
    voters: dict[tuple[str | None, str | None], dict[str, Any]] = {}
    for key, cell in record.items():
        if (found := _OF_VOTER.fullmatch(str(key))) and found[1] not in ("score", *_EXPLANATIONS):
            voters.setdefault((found[2], found[3]), {})[found[1]] = cell
    voters = {whose: calls for whose, calls in voters.items() if "winner_ab" in calls}
    if not voters:
        yield dict(record)
    for (criterion, judge), calls in voters.items():
        whose = {"criterion": criterion, "judge": judge}
        # In an import, a judge may lack a pair.
        if calls.get("outcome") != "pending" and (
            calls.get("outcome") == "identical"
            or any(cell for field, cell in calls.items() if field.startswith(("winner", "problem")))
        ):
            yield {**record, **calls, **{field: name for field, name in whose.items() if name}}


def _derived(columns: Collection[Any], *, keeps_explanations: bool) -> set[Any]:
    """What the export added after the texts. Kept, it would pass for the next run's own."""
    if not all(name in columns for name in _EXPLANATIONS):  # from release 0.1
        return set()
    found = {key for key in columns if _OF_VOTER.fullmatch(str(key))}
    for name in ("score", *_EXPLANATIONS):
        while f"swapjudge_{name}" in columns:  # the plain name is the user's own
            name = f"swapjudge_{name}"
        found.add(name)
    kept = _EXPLANATIONS if keeps_explanations else ()
    return {key for key in found if not key.removeprefix("swapjudge_").startswith(kept)}


def restored(record: Mapping[Any, Any], *, keeps_explanations: bool = False) -> dict[Any, Any]:
    """A row of an export, with its values as they were before."""
    cells: dict[Any, Any] = {}
    for key, cell in record.items():
        rest = _CONTINUED.fullmatch(str(key))
        if not (rest and rest[1] in cells):
            cells[key] = cell
        elif is_cut(start := cells[rest[1]]) and isinstance(cell, str) and cell:
            # A further part always has an apostrophe, lest it be taken for a number.
            cells[rest[1]] = start[: start.rindex(" [cut: ")] + cell.removeprefix("'")
    derived = _derived(cells, keeps_explanations=keeps_explanations)
    row = {
        _unguarded(key): _value(cell, key in TEXT_COLUMNS)
        for key, cell in cells.items()
        if key not in derived
    }
    answers = [name for name in ("answer_a", "answer_b") if name in row]
    # An empty cell is an empty answer, unless the pair was imported without its texts.
    if any(row[name] for name in answers) or row.get("outcome") == "identical":
        row |= {name: {"role": "assistant", "content": ""} for name in answers if row[name] == ""}
    return row


def _unguarded(cell: Any) -> Any:
    is_guarded = isinstance(cell, str) and cell.startswith("'") and _GUARDED.match(cell)
    return cell[1:] if is_guarded else cell


def _value(cell: Any, is_text: bool) -> Any:
    """Lists and objects were written as JSON without spaces."""
    if isinstance(cell, str) and cell.startswith(_CONVERSATION if is_text else ("[", "{")):
        value = structured(cell)
        try:
            return value if orjson.dumps(value).decode() == cell else cell
        except orjson.JSONEncodeError:
            return cell
    return _unguarded(cell)
