"""Keeps a column of right answers from being judged in place of the models' own."""

import re
from collections.abc import Sequence

from swapjudge.errors import InputError
from swapjudge.inputs.answer_buffer import AmbiguousAnswer, AnswerBuffer
from swapjudge.inputs.columns import fold
from swapjudge.inputs.matching import Match
from swapjudge.inputs.problems import column_flags, printable, quoted
from swapjudge.inputs.row import Row
from swapjudge.inputs.values import native

_OUTPUT = re.compile(
    r"(?:model|generated|predicted|llm|raw|final|actual|candidate)?"
    r"(?:answer|response|resp|output|completion|prediction|pred|generation)s?(?:text)?"
    r"|(?:generated|predicted|decoded)(?:text)?|hypothesis|reply"
)


def may_be_output(column: object) -> bool:
    return bool(_OUTPUT.fullmatch(fold(column)))


def ambiguity_of(row: Row) -> AmbiguousAnswer | None:
    if not row.has("answer") or "answer" in row.origin.chosen:
        return None
    used = row.columns.key_of
    taken = {key for field, key in used.items() if field in row.origin.chosen} | {used["answer"]}
    for key, cell in row.cells.items():
        if key not in taken and may_be_output(key) and native(cell) not in (None, ""):
            return AmbiguousAnswer(row.place, str(used["answer"]), str(key))
    return None


def settle(buffer: AnswerBuffer, found: Sequence[Match]) -> str:
    """Raises `InputError` unless the column that was taken looks like the models' own.

    Returns a note.
    """
    ambiguities = buffer.ambiguities
    first = next(iter(ambiguities.values()))
    taken, other = quoted(first.taken), quoted(first.other)
    is_everywhere = {a.other for a in ambiguities.values()} == {first.other}
    is_everywhere &= len(ambiguities) == len(buffer.answers)
    if is_everywhere:
        advice = f"If it is {other}, pass {column_flags({'answer': first.other})}"
    else:
        advice = f"If it is {other}, name it {taken} in this file"
    shared = sum(_is_shared(buffer, match) for match in found)
    if 2 * shared > len(found):
        cause = f", and {taken} is mostly the same for all models, as a gold answer is"
    elif any(
        fold(a.taken) == "answer" and fold(a.other) == "prediction" for a in ambiguities.values()
    ):
        cause = ""
    else:
        return printable(f"{first}, and {taken} is judged. {advice}")
    otherwise = f"; if not, pass {column_flags({'answer': first.taken})}"
    raise InputError(printable(f"{first}{cause}. {advice}{otherwise}"))


def _is_shared(buffer: AnswerBuffer, match: Match) -> bool:
    return len({repr(buffer.fetch(ref).replies) for ref in match.answers.values()}) == 1
