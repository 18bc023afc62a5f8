"""What a summary says of `--until-clear`: each matchup's decision, and what the stop saved."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from swapjudge.evidence import Bools, Floats, Ints
from swapjudge.report.summary import Cost, Decision, Summary, UntilClear
from swapjudge.report.text import count, dollars, percent, plain
from swapjudge.stats.estimates import ALPHA, Rates, rounded

WITHOUT_IT = "Without --until-clear, the same command judges the rest."


@dataclass(frozen=True, kw_only=True)
class Stopping:
    """Where the looks have left each matchup. The arrays are in the order of `matchup_index`."""

    level: float | None
    alpha: Floats
    """The error rate of one interval, so that all looks and matchups together keep to 5%."""
    is_final: Bools
    """It has had its last look. Between looks nothing is decided."""
    unneeded: Ints
    """Its pairs past the stop, which are pending in the evidence whatever the journal holds."""
    calls: int
    """Of the whole job."""
    calls_saved: int
    calls_unused: int

    def p(self, rates: Rates) -> Floats:
        """Below 0.05 where the interval excludes 0.5."""
        return np.where(self.is_final, np.minimum(rates.p * ALPHA / self.alpha, 1), np.nan)

    def decisions(self, rates: Rates) -> list[Decision | None]:
        sides = [rates.low > 0.5, rates.high < 0.5, is_level(rates, self.level)]
        found = np.where(self.is_final, np.select(sides, [1, 2, 3], 0), 0)
        names: tuple[Decision | None, ...] = (None, "a", "b", "level")
        return [names[each] for each in found.tolist()]

    def section(self, cost: Cost) -> UntilClear:
        saved = self.calls_saved * cost.usd / cost.calls if cost.usd and cost.calls else None
        return UntilClear(
            level=self.level,
            calls_in_full=self.calls,
            calls_saved=self.calls_saved,
            calls_unused=self.calls_unused,
            usd_saved=None if saved is None else rounded(saved),
        )


def is_level(rates: Rates, level: float | None) -> Bools:
    reach = level or 0.0
    return (rates.low > 0.5 - reach) & (rates.high < 0.5 + reach)


def points(share: float) -> str:
    return f"{100 * share:g} point" + "s" * (share != 0.01)


def stopped_early(summary: Summary) -> bool:
    return any(matchup.unneeded for matchup in summary.matchups)


def stop_sentence(summary: Summary, stop: UntilClear) -> str:
    """Of a decided run."""
    pairs = summary.pairs
    said = (
        f"Stopped early, after {pairs.total - pairs.pending:,} of {count(pairs.total, 'pair')}"
        + f" ({pairs.lost:,} unusable or failed)" * bool(pairs.lost)
        + f". {plain(summary.reason or '')}"
    )
    if not stop.calls_saved:
        return said
    share = percent(stop.calls_saved / stop.calls_in_full)
    money = f", or about {dollars(stop.usd_saved)}" if stop.usd_saved else ""
    return (
        f"{said} That saved {stop.calls_saved:,} of {stop.calls_in_full:,} calls ({share}){money}."
    )


def rough_sentence(summary: Summary) -> str | None:
    if not stopped_early(summary):
        return None
    if len(summary.matchups) > 1:
        rough = (
            "The sizes of the wins are rough, and so is the order of the models: an early stop "
            "tends to overstate a lead."
        )
    elif summary.matchups[0].winner:
        rough = "The size of the win is rough: an early stop tends to overstate it."
    else:
        rough = "The win rate is rough, since the run stopped early."
    return f"{rough} {WITHOUT_IT}" if summary.status == "decided" else rough


def stop_cautions(summary: Summary) -> Iterator[str]:
    if not (summary.until_clear and stopped_early(summary)):
        return
    if len(summary.strata) > 1:
        yield (
            "The stop looked at all strata together. One that goes the other way may have too few "
            "pairs yet to show it."
        )
    used = 2 * summary.outcomes.swapped + summary.outcomes.single
    if (unused := summary.until_clear.calls_unused) > used:
        yield (
            f"The folder holds replies to {unused:,} calls past the stop, which no figure here "
            "counts. Without --until-clear they all count."
        )
