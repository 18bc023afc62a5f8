"""Means of scores in [0, 1] with intervals clustered by prompt, for many groups at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict

from swapjudge.evidence import Bools, Floats, Ints

Numbers: TypeAlias = Floats | Ints | Bools

ALPHA = 0.05
MIN_PROMPTS = 10
"""The fewest that a fitted figure may rest on: its interval's coverage is measured down to here."""
_DIGITS = 10  # drops the last bits of a sum, which depend on the order of the rows
_TINY = 1e-9  # makes 0 / 0 come out as 1
_FADE = 5.0  # the allowance for unseen outcomes fades at about this many informative prompts


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Estimate(Record):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, low: float, high: float) -> Self:
        return cls(value=rounded(value), low=rounded(low), high=rounded(high))

    def complement(self) -> Self:
        """Of a win rate, the other side's."""
        return self.of(1 - self.value, 1 - self.high, 1 - self.low)


def rounded(value: float) -> float:
    return round(float(value), _DIGITS) + 0.0


def rounded_p(p: float) -> float:
    return float(f"{p:.6g}")


def ratio(top: Floats | Ints, bottom: Floats | Ints, otherwise: float = np.nan) -> Floats:
    result = np.full(top.shape, otherwise, dtype=float)
    np.divide(top, bottom, out=result, where=bottom > 0)
    return result


def count_prompts(prompt: Ints) -> int:
    return int(np.count_nonzero(np.bincount(prompt)))


def critical(freedom: Floats, alpha: Floats | float = ALPHA) -> Floats:
    """Student's two-sided critical value."""
    from scipy.special import stdtrit

    if isinstance(alpha, np.ndarray):
        return np.asarray(stdtrit(np.maximum(freedom, 0.5), 1 - alpha / 2), dtype=float)
    distinct, index = np.unique(np.maximum(freedom, 0.5), return_inverse=True)
    return np.asarray(stdtrit(distinct, 1 - alpha / 2), dtype=float)[index]


@dataclass(frozen=True)
class Groups:
    """Rows split into groups, and each group into cells: its rows on one prompt."""

    size: int
    index: Ints
    """Each row's group."""
    cell: Ints
    cell_group: Ints
    cell_prompt: Ints
    alpha: Floats | float = ALPHA
    """The error rate of each group's interval. It is less for one that is looked at repeatedly."""

    @classmethod
    def of(cls, prompt: Ints, index: Ints | None = None, size: int = 1) -> Self:
        index = np.zeros(len(prompt), dtype=np.int64) if index is None else index.astype(np.int64)
        span = int(prompt.max(initial=0)) + 1
        keys, cell = np.unique(index * span + prompt, return_inverse=True)
        return cls(size, index, cell, keys // span, keys % span)

    def sum(self, values: Numbers) -> Floats:
        return np.bincount(self.index, values, self.size).astype(float, copy=False)

    def mean(self, values: Floats, weight: Floats | Bools) -> Floats:
        """Zero for a group without weight."""
        return ratio(self.sum(values * weight), self.sum(weight), 0)

    def by_cell(self, values: Numbers) -> Floats:
        return np.bincount(self.cell, values, len(self.cell_group)).astype(float, copy=False)

    def over_cells(self, values: Floats) -> Floats:
        return np.bincount(self.cell_group, values, self.size).astype(float, copy=False)

    def prompts(self, rows: Bools) -> Floats:
        """How many prompts of each group have one of these rows."""
        return self.over_cells(np.sign(self.by_cell(rows)))

    def effective(self, values: Floats) -> Floats:
        """How many equal cells would be as concentrated as these non-negative values (Kish)."""
        return ratio(self.over_cells(values) ** 2, self.over_cells(values**2), 0)

    def unseen(self, error: Floats) -> Floats:
        """Near 1 while a few cells hold all the error, whose variance then says little."""
        return np.exp(-((self.effective(np.round(error, _DIGITS) ** 2) / _FADE) ** 2))

    def in_step(self, error: Floats, weight: Floats, squares: Floats) -> Floats:
        """1 if the rows of each cell err alike, and 1 / their number if they err apart.

        `squares` is each cell's sum of its rows' squared errors.
        """
        return (self.over_cells(error**2) + _TINY) / (self.over_cells(weight * squares) + _TINY)

    def squares(self, error: Floats, weight: Floats) -> Floats:
        """The sum of the cells' squared errors, each restored for its own pull on the mean."""
        leverage = ratio(weight, self.over_cells(weight)[self.cell_group], 0)
        return self.over_cells(ratio(error**2, 1 - leverage, 0))


@dataclass(frozen=True)
class Rates:
    """One rate a group, NaN without data. docs/methods.md derives the interval."""

    value: Floats
    low: Floats
    high: Floats
    p: Floats
    """Two-sided, against 0.5."""

    @classmethod
    def of(
        cls,
        value: Floats,
        variance: Floats,
        prompts: Floats,
        unseen: Floats,
        alpha: Floats | float = ALPHA,
        *,
        mean: bool = False,
    ) -> Self:
        """Wilson's interval at the sample size that `variance` implies.

        A plain `mean` varies no more than if each prompt were won or lost outright.
        """
        from scipy.special import stdtr

        value = np.where(prompts > 0, np.clip(value, 0, 1), np.nan)
        prompts = np.maximum(prompts, 1)
        unseen = np.maximum(unseen, 1e-12)
        dispersion = (prompts**2 * variance + unseen) / (prompts * value * (1 - value) + unseen)
        reach = dispersion * critical(prompts - 1, alpha) ** 2 / prompts
        distance = np.abs(2 * value - 1) * np.sqrt(prompts)
        p = 2 * stdtr(np.maximum(prompts - 1, 0.5), -distance / np.sqrt(dispersion))
        if mean:
            reach = np.minimum(reach, critical(2 * prompts, alpha) ** 2 / prompts)
            p = np.minimum(p, 2 * stdtr(2 * prompts, -distance))
        return cls(value, *_wilson(value, reach), p)

    def estimates(self) -> list[Estimate | None]:
        rows = np.round(np.column_stack([self.value, self.low, self.high]), _DIGITS).tolist()
        return [Estimate(value=v, low=lo, high=hi) if v == v else None for v, lo, hi in rows]

    def where(self, keep: Bools, other: "Rates | None" = None) -> "Rates":
        """These rates for the groups to keep, and `other`'s or none for the rest."""
        rest = np.nan if other is None else np.array(list(vars(other).values()))
        return Rates(*np.where(keep, list(vars(self).values()), rest))


def _wilson(value: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """Towards the nearer edge, where Wilson's bound is too tight, it is Agresti and Coull's."""
    centre = (value + reach / 2) / (1 + reach)
    inward = np.sqrt(reach * value * (1 - value) + reach**2 / 4) / (1 + reach)
    outward = np.sqrt(reach * centre * (1 - centre) / (1 + reach))
    low = centre - np.where(value < 0.5, outward, inward)
    high = centre + np.where(value > 0.5, outward, inward)
    return np.maximum(low, 0), np.minimum(high, 1)


def means(score: Numbers, groups: Groups, weight: Numbers | None = None) -> Rates:
    """Each group's mean score. A NaN is left out."""
    scores = np.asarray(score, dtype=float)
    weight = ~np.isnan(scores) * (1.0 if weight is None else weight)
    cell_weight = groups.by_cell(weight)
    cell_score = groups.by_cell(np.nan_to_num(scores) * weight)
    total = groups.over_cells(cell_weight)
    value = ratio(groups.over_cells(cell_score), total, 0)
    error = cell_score - cell_weight * value[groups.cell_group]
    variance = ratio(groups.squares(error, cell_weight), total**2, 0)
    prompts = groups.effective(cell_weight)
    return Rates.of(value, variance, prompts, groups.unseen(error), groups.alpha, mean=True)


def mean_of(score: Numbers, whole: Groups, weight: Numbers | None = None) -> Estimate | None:
    """Of rows that are all in one group."""
    return means(score, whole, weight).estimates()[0]


def holm(p: Floats) -> Floats:
    """P-values that allow for all the tests made. A NaN is no test."""
    order = np.argsort(p)
    remaining = np.count_nonzero(~np.isnan(p)) - np.arange(len(p))
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * remaining), 1)
    return adjusted


def clearly_below(counts: Sequence[tuple[int, int]], share: float) -> Bools:
    """Which (hits, trials) fall short of `share` by more than chance, allowing for their number."""
    from scipy.special import bdtr

    hits, trials = np.array(counts, dtype=np.intp).reshape(-1, 2).T
    return holm(np.asarray(bdtr(hits, trials, share), dtype=float)) < ALPHA
