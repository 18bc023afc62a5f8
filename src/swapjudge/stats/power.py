"""How many pairs a difference needs, and what difference some pairs can show."""

from dataclasses import dataclass
from math import ceil, sqrt
from statistics import NormalDist
from typing import Literal, Self, TypeAlias

from swapjudge.swap import Policy

Scoring: TypeAlias = Policy | Literal["random"]
"""A policy for pairs judged in both orders, or one call a pair in a random order."""


@dataclass(frozen=True)
class Design:
    """How the scores of independent pairs scatter under one way of scoring."""

    kept: float
    """The share of pairs that get a score."""
    variance: float
    """Of one score, when the models are level."""
    widest: float
    """The furthest that the win rate can be from 0.5."""

    @classmethod
    def of(
        cls,
        scoring: Scoring,
        consistency: float,
        ties: float = 0,
        partial: float = 0,
        lost: float = 0,
    ) -> Self:
        """Shares of pairs: a tie in both orders, a tie in one, and no verdict."""
        decisive, kept = max(consistency - ties, 0), 1 - lost
        if scoring == "drop":
            share = decisive / consistency if consistency else 0
            return cls(kept * consistency, share / 4, share / 2)
        if scoring == "tie":
            return cls(kept, decisive / 4, decisive / 2)
        widest = decisive / 2 + partial / 4
        if scoring == "average":
            return cls(kept, decisive / 4 + partial / 16, widest)
        return cls(kept, (1 - ties - partial / 2) / 4, widest)

    def usable_needed(self, difference: float, alpha: float, power: float) -> int | None:
        """Scored pairs for a two-sided test; None if no win rate can be that far from 0.5."""
        if difference > self.widest:
            return None
        z_alpha, z_power = _quantiles(alpha, power)
        shifted = max(self.variance - difference**2, 0)
        return ceil(((z_alpha * sqrt(self.variance) + z_power * sqrt(shifted)) / difference) ** 2)

    def pairs_needed(self, difference: float, alpha: float, power: float) -> int | None:
        usable = self.usable_needed(difference, alpha, power)
        return None if usable is None else ceil(round(usable / self.kept, 6))

    def detectable(self, pairs: int, alpha: float, power: float) -> float | None:
        """The inverse of `pairs_needed`; None if these pairs are too few for any difference."""
        z_alpha, z_power = _quantiles(alpha, power)
        usable = pairs * self.kept
        if usable < z_alpha**2:
            return None
        root = z_alpha * sqrt(usable) + z_power * sqrt(usable + z_power**2 - z_alpha**2)
        difference = sqrt(self.variance) * root / (usable + z_power**2)
        return difference if 0 < difference <= self.widest else None


def _quantiles(alpha: float, power: float) -> tuple[float, float]:
    return -NormalDist().inv_cdf(alpha / 2), NormalDist().inv_cdf(power)
