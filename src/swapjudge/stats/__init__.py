"""Statistics as pure functions on arrays or lists. docs/methods.md gives the formulas.

Only the names listed here are public. Bad input raises `swapjudge.InputError`.
"""

from swapjudge.stats.arrays import (
    bradley_terry,
    calibrate,
    corrected_win_rate,
    detectable_difference,
    kappa,
    length_controlled_win_rate,
    pairs_needed,
    swap_test,
    win_rate,
)
from swapjudge.stats.estimates import Estimate

__all__ = [
    "Estimate",
    "bradley_terry",
    "calibrate",
    "corrected_win_rate",
    "detectable_difference",
    "kappa",
    "length_controlled_win_rate",
    "pairs_needed",
    "swap_test",
    "win_rate",
]
