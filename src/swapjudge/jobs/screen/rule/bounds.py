"""How good a candidate may be, and how far one is ahead of another.

These steer the spending. They are heuristics whose error rates benchmarks/screening.py measures.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from swapjudge.evidence import Bools, Floats, Ints
from swapjudge.jobs.screen.rule.scores import ScoreTable

REACH_Z = 2.3  # deviations from a mean to its bounds
LEADER_Z = 0.5  # down to its merit
FIRM_Z = 1.25  # down to the firm bar


class Bounds:
    """For each candidate, where its score in a full swap of these prompts is likely to lie."""

    def __init__(self, table: ScoreTable) -> None:
        known = ~np.isnan(table.scores)
        scores = np.where(known, table.scores, 0.0)
        prompts, total = known.sum(axis=0), scores.sum(axis=0)
        mean = np.where(prompts > 0, total / np.maximum(prompts, 1), 0.5)

        # Ties and probabilities vary less than coin flips, and so are worth more of them.
        squares = np.einsum("ij,ij->j", scores, scores) - total * mean
        as_coins = total * (1 - mean)
        pooled = (squares.sum() + 1) / (as_coins.sum() + 1)
        dispersion = np.maximum(pooled, (squares + 2 * pooled) / (as_coins + 2))
        # One pass over every prompt is half of a full swap.
        unseen = 1 - prompts / (2 * len(scores))
        flips = np.maximum(prompts, 1e-9) / (dispersion * unseen)

        # Half a won prompt keeps a lucky opening streak from setting the bar for everyone.
        shrunk = (total + 0.5) / (prompts + 1)
        z = np.array([[-REACH_Z], [REACH_Z], [-LEADER_Z], [-FIRM_Z]])
        low, high, merit, firm = _chernoff(np.stack([mean, mean, shrunk, shrunk]), flips, z)

        self.prompts: Ints = prompts
        self.mean: Floats = mean
        """0.5 before the first score."""
        self.low: Floats = low
        self.high: Floats = high
        self.ranked: Bools = (prompts > 0) & ~table.hopeless()
        """It has a score, and is not `ScoreTable.hopeless`."""
        self.merit: Floats = np.where(self.ranked, merit, -1.0)
        """The mean, marked down a little for thin evidence. It ranks the candidates."""
        # A score on part of the prompts may be flattered, and must not put anyone else out.
        sound = self.ranked & ~table.unreadable() & ~table.incomplete()
        leading = sound if sound.any() else self.ranked
        self.bar = float(merit.max(where=leading, initial=0))
        """The leader's merit, which an upper bound must reach."""
        firm_bar = float(firm.max(where=leading, initial=0))  # the bar is unlikely to sink below it
        self.in_doubt: Bools = self.ranked & (high >= firm_bar)
        """Those who could still be the best, should the leader sink."""


def _chernoff(mean: Floats, flips: Floats, z: Floats) -> Floats:
    """The rate from which `mean` lies z deviations away by the likelihood ratio of coin flips.

    Unlike mean + z standard errors, it holds up after eight prompts and near 0 and 1.
    """

    def fit(rate: Floats) -> Floats:
        rate = rate.clip(1e-9, 1 - 1e-9)
        return mean * np.log(rate) + (1 - mean) * np.log1p(-rate)

    least = fit(mean) - z**2 / (2 * flips)
    rate, step = mean, (z > 0) - mean
    for _ in range(14):
        step = step / 2
        rate = rate + step * (fit(rate + step) >= least)
    return rate


class ScoreGap(NamedTuple):
    """One candidate's lead over another, on the prompts and orders that both were judged in."""

    lead: float
    prompts: int
    error: float
    """The standard error as an estimate of the difference between the two models."""
    remaining_error: float
    """The standard error as an estimate of what a full swap of these prompts would show."""


def gap(table: ScoreTable, leader: int, rival: int) -> ScoreGap:
    passes = table.passes[:, leader] - table.passes[:, rival]
    orders = (~np.isnan(passes)).sum(axis=1)
    passes, orders = passes[orders > 0], orders[orders > 0]
    n = len(passes)
    if n < 2:
        return ScoreGap(0.0, n, 1.0, 1.0)
    differences = np.nansum(passes, axis=1) / orders
    swapped = passes[orders == 2]
    between = _variance(swapped.mean(axis=1))
    within = _variance((swapped[:, 0] - swapped[:, 1]) / 2)
    remaining = between * (1 / n - 1 / len(table.passes)) + within * (orders == 1).sum() / n**2
    return ScoreGap(float(differences.mean()), n, sqrt(_variance(differences) / n), sqrt(remaining))


def _variance(differences: Floats) -> float:
    """With one imagined disagreement, so that a few like differences do not pass for certainty."""
    squares = float(differences.var()) * len(differences) if len(differences) else 0.0
    return (squares + 1) / max(len(differences), 1)
