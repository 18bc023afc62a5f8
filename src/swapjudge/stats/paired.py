"""How a figure changed between two runs of the same pairs, clustered by prompt."""

from collections.abc import Sequence
from typing import Self, TypeVar

import numpy as np

from swapjudge.evidence import Floats
from swapjudge.stats.estimates import (
    ALPHA,
    Estimate,
    Groups,
    Rates,
    Record,
    critical,
    holm,
    ratio,
    rounded,
    rounded_p,
)


class Change(Record):
    """On the pairs that have the figure in both runs."""

    before: float
    after: float
    change: Estimate
    p: float
    """Two-sided, against no change."""
    pairs: int

    @property
    def fell(self) -> bool:
        """By more than chance."""
        return self.p < ALPHA and self.change.value < 0

    @property
    def rose(self) -> bool:
        return self.p < ALPHA and self.change.value > 0

    def mirrored(self) -> Self:
        """The change in one less the rate."""
        change = Estimate.of(-self.change.value, -self.change.high, -self.change.low)
        before, after = rounded(1 - self.before), rounded(1 - self.after)
        return self.model_copy(update={"before": before, "after": after, "change": change})


C = TypeVar("C", bound=Change)


def allowing_for_all(found: Sequence[C | None]) -> list[C | None]:
    """With each `p` allowing for their number (Holm)."""
    tests = holm(np.array([change.p if change else np.nan for change in found]))
    return [
        change and change.model_copy(update={"p": rounded_p(p)})
        for change, p in zip(found, tests, strict=True)
    ]


def changes(
    before: Floats, after: Floats, groups: Groups, weights: tuple[Floats, Floats] | None = None
) -> list[Change | None]:
    """Each group's change in a mean of scores in [0, 1]. A NaN leaves a pair out of both runs.

    Half of (1 + the change) is itself a rate, and gets a rate's interval.
    """
    shared = ~np.isnan(before + after)
    ones = np.ones(len(shared))
    sides = zip((before, after), weights or (ones, ones), strict=True)
    (old, old_error, old_share), (new, new_error, new_share) = (
        _mean(np.nan_to_num(score), np.nan_to_num(weight) * shared, groups)
        for score, weight in sides
    )
    share = (old_share + new_share) / 2
    prompts = groups.effective(share)
    error = (new_error - old_error) / 2
    unseen = groups.unseen(error * prompts[groups.cell_group])
    rates = Rates.of((1 + new - old) / 2, groups.squares(error, share), prompts, unseen)
    columns = zip(old, new, rates.low, rates.high, rates.p, groups.sum(shared), strict=True)
    return [
        _change(was, now, 2 * low - 1, 2 * high - 1, p, pairs) if not np.isnan(was + now) else None
        for was, now, low, high, p, pairs in columns
    ]


def _mean(score: Floats, weight: Floats, groups: Groups) -> tuple[Floats, Floats, Floats]:
    """Each group's weighted mean, and each cell's part in its error and in its weight."""
    total = groups.sum(weight)
    value = ratio(groups.sum(score * weight), total)
    part = ratio(weight, total[groups.index], 0)
    error = (score - np.nan_to_num(value)[groups.index]) * part
    return value, groups.by_cell(error), groups.by_cell(part)


def amount_change(before: Floats, after: Floats, groups: Groups) -> Change | None:
    """The change in a mean that has no bounds, such as a cost, by Student's t. One group."""
    from scipy.special import stdtr

    shared = ~np.isnan(before + after)
    size = groups.by_cell(shared)
    freedom = groups.effective(size) - 1
    if freedom[0] <= 0:
        return None
    old, new = before[shared].mean(), after[shared].mean()
    error = groups.by_cell(np.where(shared, after - before - (new - old), 0))
    spread = max(np.sqrt(groups.squares(error, size)[0]) / shared.sum(), 1e-300)
    reach = critical(freedom)[0] * spread
    p = 2 * stdtr(freedom[0], -abs(rounded(new - old)) / spread)
    return _change(old, new, new - old - reach, new - old + reach, p, shared.sum())


def _change(before: float, after: float, low: float, high: float, p: float, pairs: float) -> Change:
    return Change(
        before=rounded(before),
        after=rounded(after),
        change=Estimate.of(after - before, low, high),
        p=rounded_p(p),
        pairs=int(pairs),
    )
