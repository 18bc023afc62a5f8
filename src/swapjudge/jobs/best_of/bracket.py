"""The calls that find the best and the worst of one prompt's answers.

The answers, numbered in a seeded order, meet in pairs. The winners then play a knockout for the
best, and the losers one for the worst. Those two meet in a final, in both orders.
"""

from collections.abc import Generator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from swapjudge.flows import Answers, Ask, Round
from swapjudge.jobs.common.pair_items import pass_of
from swapjudge.swap import Outcome, Pass, outcome_of

Ending: TypeAlias = Literal["pair", "tie", "contradicted", "equal", "too_few", "unusable", "failed"]
Match: TypeAlias = tuple[int, int]
"""Two answers: as shown, or as winner and loser."""

_CALLS_FOR_TEN_ANSWERS = 17  # a bracket takes up to 16 or so, and the rest may settle ties
_NO_VERDICT = (Pass.UNUSABLE, Pass.FAILED)
_BY_PICKS: dict[tuple[Pass, Pass], Ending] = {
    (Pass.FIRST, Pass.SECOND): "pair",
    (Pass.FIRST, Pass.TIE): "tie",
    (Pass.TIE, Pass.SECOND): "tie",
    (Pass.TIE, Pass.TIE): "tie",
}
"""The final's picks with the best shown first, and then second. Any others favour the worst."""


class BracketEnd(NamedTuple):
    ending: Ending
    final: Match | None = None
    """The best and the worst, if they met."""


def most_calls(size: int) -> int:
    """For this many answers. Only a call that brings no verdict can add another."""
    return _CALLS_FOR_TEN_ANSWERS * size // 10 if size > 2 else size * (size - 1)


def most_rounds(size: int) -> int:
    if size <= 2:
        return size // 2
    levels = (size - 1).bit_length()
    return levels + min(levels, _spare_calls(size)) + 1


def _spare_calls(size: int) -> int:
    opening, each_knockout, final = size // 2, (size - 1) // 2, 2
    return most_calls(size) - opening - 2 * each_knockout - final


def shown_in(ask: Ask, size: int) -> list[Match]:
    return [divmod(order, size) for order in ask.orders]


class Bracket:
    """Finds one prompt's best and worst answer by two knockouts. Its flow sets `finish`."""

    def __init__(self, row: int, size: int) -> None:
        """`size` counts the answers that differ, and is at least 2."""
        self.finish: BracketEnd | None = None
        self._row, self._size = row, size
        self._spare = _spare_calls(size)

    def flow(self) -> Generator[Round, Answers, None]:
        field = list(range(self._size))
        if self._size == 2:
            yield from self._final(0, 1)
            return
        if not (played := (yield from self._level(_in_pairs(field)))):
            return
        winners = _bye(field) + [winner for winner, _ in played]
        losers = _bye(field) + [loser for _, loser in played]
        while len(winners) > 1:
            if not (played := (yield from self._level(_in_pairs(winners) + _in_pairs(losers)))):
                return
            half = len(played) // 2
            winners = _bye(winners) + [winner for winner, _ in played[:half]]
            losers = _bye(losers) + [loser for _, loser in played[half:]]
        if winners == losers:  # the odd one out plays in both knockouts
            self.finish = BracketEnd("contradicted")
        else:
            yield from self._final(winners[0], losers[0])

    def _level(self, matches: Sequence[Match]) -> Generator[Round, Answers, list[Match]]:
        """Each match's winner and loser; nothing if one has no verdict in either order."""
        picks = yield from self._round([self._ask(match) for match in matches])
        ties = [n for n, pick in enumerate(picks) if pick == Pass.TIE][: self._spare]
        self._spare -= len(ties)
        again = ties + [n for n, pick in enumerate(picks) if pick in _NO_VERDICT]
        # A tie that stands goes to the second, as judges mostly lean to the first.
        first_wins = [pick == Pass.FIRST for pick in picks]
        if again:
            swapped = yield from self._round([self._ask(_turned(matches[n])) for n in again])
            for n, pick in zip(again, swapped, strict=True):
                if picks[n] in _NO_VERDICT and pick in _NO_VERDICT:
                    self.finish = BracketEnd(_loss(picks[n], pick))
                    return []
                first_wins[n] = pick == Pass.SECOND
        return [m if won else _turned(m) for m, won in zip(matches, first_wins, strict=True)]

    def _final(self, best: int, worst: int) -> Generator[Round, Answers, None]:
        one, other = yield from self._round([self._ask((best, worst), (worst, best))])
        if self._size == 2 and (other, one) in _BY_PICKS and (one, other) not in _BY_PICKS:
            best, worst, one, other = worst, best, other, one  # no bracket has ranked them
        if one in _NO_VERDICT or other in _NO_VERDICT:
            self.finish = BracketEnd(_loss(one, other), (best, worst))
        else:
            self.finish = BracketEnd(_BY_PICKS.get((one, other), "contradicted"), (best, worst))

    def _ask(self, *matches: Match) -> Ask:
        return Ask(0, self._row, tuple(first * self._size + second for first, second in matches))

    def _round(self, asks: Sequence[Ask]) -> Generator[Round, Answers, list[Pass]]:
        answers = yield Round(asks)
        return [pass_of(state) for ask in asks for state in answers.to(ask)]


def _in_pairs(field: Sequence[int]) -> list[Match]:
    return list(zip(field[::2], field[1::2], strict=False))


def _bye(field: list[int]) -> list[int]:
    """The one left without an opponent. It heads the next list, so that it plays next."""
    return field[len(field) // 2 * 2 :]


def _turned(match: Match) -> Match:
    return match[1], match[0]


def _loss(one: Pass, other: Pass) -> Ending:
    return "failed" if outcome_of(one, other) == Outcome.FAILED else "unusable"
