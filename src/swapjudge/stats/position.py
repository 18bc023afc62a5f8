"""How often the judge picks the first position, and whether that is chance."""

import numpy as np

from swapjudge.evidence import Floats
from swapjudge.stats.estimates import Estimate, Groups, means, ratio, rounded_p


class FirstPosition(Estimate):
    """First picks as a share of first and second picks."""

    p: float
    """Two-sided, from the pairs that lean first against those that lean second."""


def first_positions(picks: Floats, groups: Groups) -> list[FirstPosition | None]:
    """`picks` is (n, 2): 1 for the first-shown answer, 0 for the second, else no pick."""
    first, second = (picks == 1).sum(axis=1), (picks == 0).sum(axis=1)
    rates = means(ratio(first, first + second), groups, first + second)
    tests = sign_test(groups.by_cell(np.sign(first - second)), groups)
    return [
        FirstPosition(**dict(rate), p=rounded_p(p)) if rate else None
        for rate, p in zip(rates.estimates(), tests, strict=True)
    ]


def sign_test(lean: Floats, groups: Groups) -> Floats:
    """The exact sign test on each prompt's net lean, with unequal leans counting as fewer."""
    from scipy.special import betainc

    trials = groups.effective(np.abs(lean))
    balance = ratio(np.abs(groups.over_cells(lean)), groups.over_cells(np.abs(lean)), 0)
    most = trials * (1 + balance) / 2
    tail = betainc(np.maximum(most, 1e-9), trials - most + 1, 0.5)
    p_value: Floats = np.minimum(2 * tail, 1)
    return p_value
