"""How far the judge favours the longer answer, and win rates at equal length."""

from typing import NamedTuple

import numpy as np

from swapjudge.evidence import Floats, Ints
from swapjudge.stats.estimates import (
    Estimate,
    Groups,
    Rates,
    Record,
    count_prompts,
    critical,
    means,
    ratio,
)
from swapjudge.stats.logistic import expit, fit_line

_SLOPE_PRIOR = 0.01  # a precision: where length never varies, the interval says "unknown"
_TWICE_AS_LONG = 1 / 3  # as a `length_gap`


class LengthBias(Record):
    """Longer answers may also be better, so this is a preference and not always a fault."""

    longer: Estimate
    """The longer answer's mean score."""
    longer_shown_first: Estimate | None
    longer_shown_second: Estimate | None
    twice_as_long: Estimate
    """An answer's chance against one of half its length, with position held level."""
    first_at_equal_length: Estimate | None
    """The first-shown answer's chance, with length held level."""


class Controlled(NamedTuple):
    rates: Rates
    """Each group's rate where the gap is 0."""
    slope: float
    slope_error: float


def length_gap(length: Ints) -> Floats:
    """(a - b) / (a + b), which no single huge answer can dominate; NaN where a text is missing."""
    a, b = length.astype(np.int64).T
    return np.where((a < 0) | (b < 0), np.nan, ratio(a - b, a + b, 0))


def control_for(gap: Floats, score: Floats, groups: Groups) -> Controlled:
    """Fit log-odds = the group's own term + slope * gap, with errors clustered by prompt."""
    used = ~np.isnan(gap + score)
    gap, score, weight = np.nan_to_num(gap), np.nan_to_num(score), used.astype(float)
    line = fit_line(gap, score, weight, groups.index, groups.size, _SLOPE_PRIOR)
    residual = weight * (score - line.fitted)
    error, cell_weight = groups.by_cell(residual), groups.by_cell(weight)
    prompts = groups.effective(cell_weight)

    tilt = groups.by_cell(residual * (gap - line.centre[groups.index]))
    slope_shift = np.bincount(groups.cell_prompt, tilt) / line.spread
    slope_variance = slope_shift @ slope_shift + _SLOPE_PRIOR / line.spread**2
    shared = groups.over_cells(error * slope_shift[groups.cell_prompt]) / line.curvature
    own = groups.squares(error, cell_weight) / line.curvature**2
    # Where length alone decides, the residuals vanish and no longer show the uncertainty.
    own += min(_SLOPE_PRIOR * line.slope**2, 1) ** 2 / line.curvature
    variance = np.maximum(own - 2 * line.centre * shared + line.centre**2 * slope_variance, 0)
    fitted_on = count_prompts(groups.cell_prompt[cell_weight > 0])
    variance *= fitted_on / max(fitted_on - 2, 1)  # the slope, too, has pulled the errors in

    value = expit(line.intercept)
    plain_error = groups.by_cell(weight * (score - groups.mean(score, weight)[groups.index]))
    unseen = np.maximum(groups.unseen(plain_error), groups.unseen(error))
    rates = Rates.of(value, variance * (value * (1 - value)) ** 2, prompts, unseen)
    return Controlled(rates, line.slope, float(np.sqrt(slope_variance)))


def length_bias(gap: Floats, first: Floats, prompt: Ints) -> LengthBias | None:
    """`first` is (n, 2): the first-shown answer's score in each pass, and `gap` is A's.

    Give balanced pairs only: in a fixed order, a liking for one position passes for one of length.
    """
    gaps = np.column_stack([gap, -gap])
    used = ~np.isnan(gaps + first)
    gaps, first = gaps[used], first[used]
    groups = Groups.of(np.column_stack([prompt, prompt])[used])
    score = np.where(gaps > 0, first, 1 - first)
    longer, shown_first, shown_second = (
        means(score, groups, rows.astype(float)).estimates()[0]
        for rows in (gaps != 0, gaps > 0, gaps < 0)
    )
    if longer is None:
        return None
    fit = control_for(gaps, first, groups)
    reach = critical(groups.effective(groups.by_cell(gaps != 0)) - 1)[0] * fit.slope_error
    return LengthBias(
        longer=longer,
        longer_shown_first=shown_first,
        longer_shown_second=shown_second,
        twice_as_long=Estimate.of(
            *expit(_TWICE_AS_LONG * (fit.slope + np.array([0, -1, 1]) * reach))
        ),
        first_at_equal_length=fit.rates.estimates()[0],
    )
