"""Puts the judge's decision in the form that a prompt asks for."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

import orjson

from swapjudge.testing.exchange import Json, Request, Wording
from swapjudge.testing.judge import SimulatedJudge, qualities_in

_REASON = "I compared the answers."
_LEAD = f"{_REASON}\nFinal verdict: [["
_GRADES = ("A>B", "B>A", "A=B")
_SLOT = "\ue000"
_BLANKS = {"string": _REASON, "integer": 1, "number": 1, "boolean": True, "array": []}


class Form(NamedTuple):
    before: str
    labels: Sequence[str]
    """One for each option, and one more where a tie is on offer."""
    after: str = ""


def reply_to(request: Request, judge: SimulatedJudge) -> Wording:
    qualities = qualities_in(request)
    form = _form(request, len(qualities))
    qualities = qualities[: len(form.labels)]
    decision = judge._decide(request, qualities, may_tie=len(form.labels) > len(qualities))
    labels = form.labels
    if labels == _GRADES and decision.strong:
        labels = [label.replace(">", ">>") for label in labels]
    probabilities = dict(zip(labels, decision.probabilities, strict=False))
    return Wording(form.before, labels[decision.pick], form.after, probabilities)


def _form(request: Request, options: int) -> Form:
    if request._schema is not None:
        return _schema_form(request._schema)
    letters = list(ascii_uppercase[:options])
    with_tie = [*letters, "C"] if options == 2 else letters
    # The earliest part that names a form decides, since the answers after it may quote another.
    for part in request._parts:
        if form := _form_named(part.text, letters, with_tie):
            return form
    if request.body.get("logprobs") or request._cap == 1:
        return Form("", letters)
    return Form(_LEAD, with_tie, "]]")


def _form_named(text: str, letters: list[str], with_tie: list[str]) -> Form | None:
    if "[[A>>B]]" in text:
        return Form(_LEAD, _GRADES, "]]")
    if "[[A]]" in text or "[[X]]" in text:
        lead = "[[" if "nothing else" in text else _LEAD
        return Form(lead, with_tie if "[[C]]" in text else letters, "]]")
    if "KANDIDAAT_1" in text:
        tie = ["GELIJKSPEL"] if "GELIJKSPEL" in text else []
        return Form("Ik heb ze vergeleken.\nWINNAAR: ", ["KANDIDAAT_1", "KANDIDAAT_2", *tie])
    if '"winner"' in text:
        return Form(f'{{"why": "{_REASON}", "winner": "', [*letters, "tie"], '"}')
    if "single letter" in text:
        return Form("", with_tie if " C " in text else letters)
    return None


def _schema_form(schema: Json) -> Form:
    """The schema's first enumeration holds the verdict: the options in order, and then a tie."""
    labels: list[str] = []

    def fill(node: Json) -> Any:
        if "$ref" in node:
            return fill(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if "enum" in node:
            if labels:
                return node["enum"][0]
            labels.extend(map(str, node["enum"]))
            return _SLOT
        if "properties" in node:
            return {name: fill(child) for name, child in node["properties"].items()}
        return _BLANKS.get(str(node.get("type")))

    before, _, after = orjson.dumps(fill(schema)).decode().partition(_SLOT)
    return Form(before, _GRADES if "A>>B" in labels else labels or [""], after)
