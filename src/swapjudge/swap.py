"""The swap test: the rule that turns a pair's two passes into one outcome.

Pass 1 shows A first and pass 2 shows B first.
"""

from enum import IntEnum
from typing import Literal, TypeAlias

from swapjudge.pairs import Side

Policy: TypeAlias = Literal["tie", "drop", "average"]
POLICIES: tuple[Policy, ...] = ("tie", "drop", "average")

Order: TypeAlias = Literal["both", "random", "fixed"]


class Pass(IntEnum):
    """Where one pass stands. The first three are picks, as the judge saw the answers."""

    FIRST = 0
    SECOND = 1
    TIE = 2
    UNUSABLE = 3
    FAILED = 4
    PENDING = 5
    UNPLANNED = 6


class Outcome(IntEnum):
    """Where a pair stands. Those up to SINGLE have been judged."""

    A = 0
    B = 1
    TIE = 2
    FIRST = 3
    SECOND = 4
    PARTIAL = 5
    SINGLE = 6
    IDENTICAL = 7
    UNUSABLE = 8
    FAILED = 9
    PENDING = 10


_WINNERS: tuple[dict[Pass, Side], dict[Pass, Side]] = (
    {Pass.FIRST: "a", Pass.SECOND: "b", Pass.TIE: "tie"},
    {Pass.FIRST: "b", Pass.SECOND: "a", Pass.TIE: "tie"},
)
_SWAPPED = {
    (Pass.FIRST, Pass.SECOND): Outcome.A,
    (Pass.SECOND, Pass.FIRST): Outcome.B,
    (Pass.TIE, Pass.TIE): Outcome.TIE,
    (Pass.FIRST, Pass.FIRST): Outcome.FIRST,
    (Pass.SECOND, Pass.SECOND): Outcome.SECOND,
}


def pass_winner(state: Pass, *, b_first: bool) -> Side | None:
    return _WINNERS[b_first].get(state)


def outcome_of(ab: Pass, ba: Pass) -> Outcome:
    """The outcome of a pair whose answers differ."""
    if Pass.PENDING in (ab, ba) or ab == ba == Pass.UNPLANNED:
        return Outcome.PENDING
    if Pass.FAILED in (ab, ba):
        return Outcome.FAILED
    if Pass.UNUSABLE in (ab, ba):
        return Outcome.UNUSABLE
    if Pass.UNPLANNED in (ab, ba):
        return Outcome.SINGLE
    return _SWAPPED.get((ab, ba), Outcome.PARTIAL)


def winner_of(ab: Pass, ba: Pass) -> Side | None:
    """A swapped pair has a winner only if both orders name it."""
    if outcome_of(ab, ba) > Outcome.SINGLE:
        return None
    named = {pass_winner(ab, b_first=False), pass_winner(ba, b_first=True)} - {None}
    return named.pop() if len(named) == 1 else "tie"
