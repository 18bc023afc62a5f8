"""What to tell a user whose columns are not recognised, in flags that work as they stand."""

import re
from collections.abc import Mapping

from swapjudge.inputs.columns import fold
from swapjudge.inputs.layouts import NAMES
from swapjudge.inputs.nested import leaves
from swapjudge.inputs.problems import column_flags, listed
from swapjudge.inputs.row import Row

_SHOWN_COLUMNS = 30
_SIDES = ("answer_a", "answer_b")
_ITEM = re.compile(r"\.([01])(?=\.|$)")


def columns_of(row: Row) -> str:
    """With nested ones by their paths, as --column takes them."""
    paths = [path for path, _ in leaves(row.cells)]
    top_first = sorted(dict.fromkeys(paths), key=lambda path: path.count("."))
    return listed(top_first, _SHOWN_COLUMNS)


def none_found(what: str, row: Row, chosen: Mapping[str, str]) -> str:
    """Names the columns that the row has, and any that the user named and it lacks."""
    cause = f"no {what} were found in the columns {columns_of(row)}."
    missing = [column for field, column in chosen.items() if column and not row.has(field)]
    return f"{cause} --column names {listed(missing)}, which it lacks." if missing else cause


def no_answers(row: Row, chosen: Mapping[str, str]) -> str:
    cause = (
        f"{none_found('answers', row, chosen)} "
        "A pair needs prompt, answer_a and answer_b, and an answer file needs prompt and answer. "
    )
    if guess := _nested_fields(row):
        return f"{cause}Name yours, as in {column_flags(guess)}"
    advice = "Name yours, as in `--column answer_a=YOURS --column answer_b=YOURS`"
    advice += " or `--column answer=YOURS`"
    has_prompts = any(map(row.has, ("prompt", "input", "turns", "text")))
    return cause + advice + (". A file of prompts goes with --questions" if has_prompts else "")


def past_judgments(row: Row) -> str:
    cause = "holds past judgments: read them with `swapjudge import`"
    if all(map(row.has, _SIDES)):
        flags = column_flags({side: row.columns.key_of[side] for side in _SIDES})
        return f"{cause}. To judge its answers anew, pass {flags}"
    return (
        f"{cause}. If it has the prompts and answers too, name them to judge them anew, as in "
        "`--column answer_a=YOURS --column answer_b=YOURS`"
    )


def _nested_fields(row: Row) -> dict[str, str]:
    """Paths that end in a usual name, if they make a pair or an answer."""
    texts = [path for path, value in leaves(row.cells) if isinstance(value, str) and "." in path]

    def ending_in(*fields: str) -> list[str]:
        usual = {fold(name) for field in fields for name in (field, *NAMES[field])}
        words = ((path, fold(_ITEM.sub("", path).rpartition(".")[2])) for path in texts)
        return [path for path, word in words if {word, word.removesuffix("s")} & usual]

    guess = {field: paths[0] for field in ("prompt", *_SIDES) if (paths := ending_in(field))}
    if row.has("prompt") and isinstance(row.cells[row.columns.key_of["prompt"]], str):
        guess.pop("prompt", None)
    if all(side in guess for side in _SIDES):
        return guess
    guess = {field: path for field, path in guess.items() if field == "prompt"}
    chosen, rejected, answers = ending_in("chosen"), ending_in("rejected"), ending_in("answer")
    if chosen and rejected:
        return guess | {"chosen": chosen[0], "rejected": rejected[0]}
    if len(answers) > 1 and _ITEM.sub("", answers[0]) == _ITEM.sub("", answers[1]):
        return guess | dict(zip(_SIDES, answers, strict=False))
    return guess | {"answer": answers[0]} if len(answers) == 1 else {}
