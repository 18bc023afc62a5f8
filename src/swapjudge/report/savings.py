"""What `--until-clear` is expected to save, for `plan` and the dry run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np

from swapjudge.report.tables import Table
from swapjudge.report.text import MISSING, dollars, percent, round_percent
from swapjudge.stats.estimates import ALPHA, Record, rounded
from swapjudge.stats.power import ScoreSpread
from swapjudge.stats.sequential import chances_of_going_on

WIN_RATES = (0.5, 0.52, 0.55, 0.6, 0.7)
_LEAST_VARIANCE = 1e-4  # keeps scores that never vary from a division by zero


class ExpectedCalls(Record):
    """What `--until-clear` takes on average, if A's true win rate is this in every matchup."""

    win_rate: float
    calls: int
    saving: float
    """The share of the calls that are then not made."""
    usd: float | None = None


class OpenMatchups(NamedTuple):
    """Matchups with equally many looks, taken together."""

    prompts: int
    """Of any of them."""
    calls: Sequence[float]
    """For each look, the calls that it adds and that are still to be made."""


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """Works out how many calls `--until-clear` is likely to take, at several true win rates.

    Each prompt is taken to weigh as one pair, so several pairs to a prompt may save more.
    """

    matchups: Sequence[OpenMatchups]
    spread: ScoreSpread
    alpha: float = ALPHA
    threshold: float = 0.5
    level: float | None = None
    looks_taken: int = 0
    sent_at: Sequence[int] = ()
    """For each look, the look before which its calls go out, where that is an earlier one."""

    def expected(
        self, calls: int, usd: float | None, win_rates: Iterable[float] = WIN_RATES
    ) -> list[ExpectedCalls]:
        """`calls` and `usd` are what it takes if no matchup stops early."""
        reachable = (rate for rate in win_rates if abs(rate - 0.5) <= self.spread.widest + 1e-9)
        shares = {rate: self._share(rate) for rate in reachable if calls}
        return [
            ExpectedCalls(
                win_rate=rounded(rate),
                calls=round(share * calls),
                saving=round(1 - share, 4),
                usd=None if usd is None else rounded(share * usd),
            )
            for rate, share in shares.items()
        ]

    def _share(self, win_rate: float) -> float:
        variance = max(self.spread.variance - (win_rate - 0.5) ** 2, _LEAST_VARIANCE)
        deviation = sqrt(variance / self.spread.kept)
        lead, level = (win_rate - self.threshold) / deviation, (self.level or 0) / deviation
        expected = total = 0.0
        for prompts, calls in self.matchups:
            chances = chances_of_going_on(prompts, self.alpha, lead, level) + 1e-300
            reached = chances[min(self.looks_taken, len(chances) - 1)]
            if self.sent_at:
                chances = chances[list(self.sent_at[: len(chances)])]
            expected += float(np.minimum(chances / reached, 1) @ np.array(calls))
            total += sum(calls)
        return expected / total if total else 1.0


def savings_table(title: str, expected: Sequence[ExpectedCalls], *notes: str) -> Table:
    columns = {
        "true win rate": [round_percent(round(each.win_rate, 4)) for each in expected],
        "calls": [f"{each.calls:,}" for each in expected],
        "saving": [percent(each.saving) for each in expected],
        "cost": [MISSING if each.usd is None else dollars(each.usd) for each in expected],
    }
    return Table.of(title, columns, *notes)
