"""The lines of answers.jsonl, which the other commands read, and those of results.jsonl."""

import re
from functools import lru_cache
from typing import Any

from swapjudge.inputs.answer_rows import Entry
from swapjudge.inputs.columns import fold
from swapjudge.inputs.generated import CUT_OFF, SAMPLE
from swapjudge.inputs.gold import may_be_output
from swapjudge.inputs.layouts import NAMES
from swapjudge.jobs.generate.row import AnswerRow

_OWN = ("id", "prompt_id", "stratum", "prompt", "turns", "reference", "system", SAMPLE, CUT_OFF)
_OF_ANSWERS = (
    "model",
    "choices",
    "answer_a",
    "answer_b",
    "chosen",
    "rejected",
    "model_a",
    "model_b",
)
_OF_OTHER_FILES = (
    "samples",
    "candidates",
    "games",
    "reply_ab",
    "reply_ba",
    "annotator",
    "g1_winner",
)
_ALIASES = (name for field in _OF_ANSWERS for name in NAMES[field])
_TAKEN = frozenset(map(fold, (*_OWN, *_OF_ANSWERS, *_ALIASES, *_OF_OTHER_FILES)))
_NUMBERED = re.compile(r"(?:answer|response|output|completion|generation|sample)(?:\d+|[a-r])")


def kept_columns(question: Entry) -> dict[str, Any]:
    """A column that a reader would take for the model's name or answer becomes input_NAME."""
    references, kept = question.turn_references, dict[str, Any]()
    if question.prompt_id:
        kept["prompt_id"] = question.prompt_id
    if any(references):
        kept["reference"] = references if len(references) > 1 else references[0]
    for name, value in question.extra.items():
        if _is_taken(name):
            name = f"input_{name}"
            while name in question.extra or name in kept:
                name = f"input_{name}"
        kept[name] = value
    return kept


@lru_cache(maxsize=1024)
def _is_taken(name: str) -> bool:
    return fold(name) in _TAKEN or may_be_output(name) or bool(_NUMBERED.fullmatch(fold(name)))


def answer_line(row: AnswerRow, model: str, samples: int) -> dict[str, Any]:
    line: dict[str, Any] = {"id": row.id, "model": model}
    if samples > 1:
        line[SAMPLE] = row.sample
    if row.stratum:
        line["stratum"] = row.stratum
    line["prompt"] = row.prompt
    if len(row.turns) > 1:
        line["turns"] = row.turns
    line["answer"] = row.answers if len(row.turns) > 1 else row.answers[0]
    line[CUT_OFF] = row.status == "cut_off"
    return line | row.columns


def result_line(row: AnswerRow) -> dict[str, Any]:
    """The reasoning is here, so that no judged run carries it along with every pair."""
    return {
        "id": row.id,
        SAMPLE: row.sample,
        "stratum": row.stratum,
        "status": row.status,
        "problem": row.problem,
        "calls": [
            {"key": key.hex(), "reasoning": reasoning or None}
            for key, reasoning in zip(row.keys, row.reasonings, strict=True)
        ],
    }
