"""Curves from one pass's score to the chance that the first-shown answer is the better."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from swapjudge.evidence import Floats, Ints
from swapjudge.stats.estimates import Record, rounded
from swapjudge.stats.logistic import expit, fit_line

Method: TypeAlias = Literal["platt", "isotonic"]
METHODS: tuple[Method, ...] = ("platt", "isotonic")
FOLDS = 5  # so each curve is fitted on four fifths of the prompts
_SUREST = 14.0  # the log-odds that stand for a plain verdict
_GRID = 100  # cross-fitting pools scores into this many steps per unit of log-odds


class Curve(Record):
    """Call it on scores to calibrate them."""

    method: Method
    slope: float = 1.0
    intercept: float = 0.0
    """Platt: a line in log-odds."""
    scores: tuple[float, ...] = ()
    chances: tuple[float, ...] = ()
    """Isotonic: points joined by straight lines."""

    @model_validator(mode="after")
    def _has_its_points(self) -> Self:
        if self.method == "isotonic" and not 0 < len(self.scores) == len(self.chances):
            raise ValueError("an isotonic curve needs as many chances as scores, and at least one")
        return self

    def __call__(self, scores: ArrayLike) -> Floats:
        x = np.asarray(scores, dtype=float)
        if self.method == "platt":
            return expit(self.intercept + self.slope * _log_odds(x))
        return np.where(np.isnan(x), np.nan, np.interp(x, self.scores, self.chances))


class CrossFit(NamedTuple):
    curve: Curve
    """Fitted on every row with a target."""
    calibrated: Floats
    """Each row's score by a curve that did not see its prompt."""
    brier: float


def _log_odds(score: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        odds: Floats = np.log(score) - np.log1p(-score)
    return odds.clip(-_SUREST, _SUREST)


def _platt(levels: Floats, wins: Floats, count: Floats) -> Curve:
    """Platt's targets stop just short of 0 and 1, which keeps a perfect judge's line finite."""
    won, lost = wins.sum(), (count - wins).sum()
    target = (wins * (won + 1) / (won + 2) + (count - wins) / (lost + 2)) / count
    one_group = np.zeros(len(levels), dtype=np.intp)
    x = _log_odds(levels)[None] / _SUREST
    line = fit_line(x, target, count, one_group, 1, slope_ridge=1e-6)
    slope, intercept = rounded(line.slopes[0] / _SUREST), rounded(line.intercept[0])
    return Curve(method="platt", slope=slope, intercept=intercept)


def _isotonic(levels: Floats, wins: Floats, count: Floats) -> Curve:
    chance = wins / count
    if (np.diff(chance) < 0).any():  # plain verdicts seldom need this slow import
        from scipy.optimize import isotonic_regression

        chance = isotonic_regression(chance, weights=count).x
    chance = np.round(chance, 10)
    steps = np.diff(chance, prepend=-1, append=2) > 0
    corners = steps[:-1] | steps[1:]
    scores, chances = levels[corners].tolist(), chance[corners].tolist()
    return Curve(method="isotonic", scores=scores, chances=chances)


_FITS: dict[Method, Callable[[Floats, Floats, Floats], Curve]] = {
    "platt": _platt,
    "isotonic": _isotonic,
}


def fit_curve(score: Floats, target: Floats, method: Method) -> Curve:
    levels, level = np.unique(score, return_inverse=True)
    wins, count = (np.bincount(level, values).astype(float) for values in (target, None))
    return _FITS[method](levels, wins, count)


def cross_fit(score: Floats, target: Floats, prompt: Ints, method: Method) -> CrossFit:
    """Rows whose target is NaN are calibrated but teach nothing. Needs two prompts that teach."""
    edge = int(_SUREST * _GRID)
    levels = expit(np.arange(-edge, edge + 1) / _GRID)
    levels[[0, -1]] = 0, 1
    level = np.rint(_log_odds(score) * _GRID).astype(np.intp) + edge
    taught = ~np.isnan(target)
    teaches = np.bincount(prompt, taught) > 0
    fold = np.where(teaches, np.cumsum(teaches) % FOLDS, FOLDS)[prompt]
    slot, shape = fold * len(levels) + level, (FOLDS + 1, len(levels))
    wins, count = (
        np.bincount(slot, values, shape[0] * shape[1]).reshape(shape)
        for values in (np.nan_to_num(target), taught)
    )
    # The last fold holds the prompts that teach nothing, so its curve has seen everything.
    curves = []
    for other_wins, others in zip(wins.sum(0) - wins, count.sum(0) - count, strict=True):
        seen = others > 0
        curves.append(_FITS[method](levels[seen], other_wins[seen], others[seen]))
    calibrated = np.concatenate([curve(levels) for curve in curves])[slot]
    return CrossFit(curves[-1], calibrated, brier(calibrated, target))


def brier(score: Floats, target: Floats) -> float:
    return rounded(float(np.nanmean((score - target) ** 2)))
