"""Whether a part of a matchup scores otherwise than its rest. docs/groups.md has the method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from swapjudge.evidence import Floats, Ints
from swapjudge.stats.estimates import Groups, holm, ratio

MIN_TESTED = 5  # prompts, in the part and in the rest
_TINY = 1e-12


class Contrasts(NamedTuple):
    """One for each part. NaN without data."""

    rest: Floats
    """The mean score outside the part."""
    variance: Floats
    """Of the part's mean less that of the rest, clustered by prompt."""
    p: Floats
    """Two-sided, for this part alone. NaN if either side has too few prompts."""
    p_among_all: Floats
    """Allowing for the number of tests (Holm)."""


class _Side(NamedTuple):
    mean: Floats
    prompts: Floats
    """As many equal prompts as would carry the same weight (Kish)."""
    squares: Floats
    """The sum of its prompts' squared errors."""


def contrasts(
    score: Floats, weight: Floats, wholes: Groups, rows: Ints, parts: Groups
) -> Contrasts:
    """`parts` divides `rows`, in which a row may come up once for each part that it is in.

    Each part lies within one of `wholes`. A NaN score is left out.
    """
    return _contrasts(score, weight, wholes, rows, parts, _p_of_rates)


def pooled_contrasts(
    score: Floats, weight: Floats, matchups: Groups, rows: Ints, parts: Groups
) -> Contrasts:
    """For parts that span matchups. Each score counts from its own matchup's mean, so a part's mix
    of models makes no difference. `rest` is on that scale too."""
    usual = matchups.mean(np.nan_to_num(score), weight * ~np.isnan(score))[matchups.index]
    together = Groups.of(matchups.cell_prompt[matchups.cell])
    return _contrasts(score - usual, weight, together, rows, parts, _p_of_residuals)


def _contrasts(
    score: Floats,
    weight: Floats,
    wholes: Groups,
    rows: Ints,
    parts: Groups,
    test: Callable[[_Side, _Side, Floats], Floats],
) -> Contrasts:
    weight = weight * ~np.isnan(score)
    points = np.nan_to_num(score) * weight
    whole, whole_cell = np.zeros(parts.size, np.intp), np.zeros(len(parts.cell_group), np.intp)
    whole[parts.index], whole_cell[parts.cell] = wholes.index[rows], wholes.cell[rows]
    part, total = parts.cell_group, parts.over_cells

    # For each prompt: its weight and its points in the whole, in the part and in the rest.
    all_w, all_s = wholes.by_cell(weight), wholes.by_cell(points)
    own_w, own_s = parts.by_cell(weight[rows]), parts.by_cell(points[rows])
    rest_w, rest_s = all_w[whole_cell] - own_w, all_s[whole_cell] - own_s

    def over_the_rest(in_whole: Floats, in_rest: Floats) -> Floats:
        """A sum over prompts. Outside the part, those of the whole are those of the rest."""
        return wholes.over_cells(in_whole)[whole] + total(in_rest - in_whole[whole_cell])

    size, rest_size = total(own_w), np.round(over_the_rest(all_w, rest_w), 6)
    mean, rest_mean = ratio(total(own_s), size), ratio(over_the_rest(all_s, rest_s), rest_size)
    error = ratio(own_s - own_w * mean[part], size[part])
    rest_error = ratio(rest_s - rest_w * rest_mean[part], rest_size[part])
    weights = over_the_rest(all_w**2, rest_w**2)
    squares = (
        over_the_rest(all_s**2, rest_s**2)
        - 2 * rest_mean * over_the_rest(all_s * all_w, rest_s * rest_w)
        + rest_mean**2 * weights
    )
    own = _Side(mean, parts.effective(own_w), total(error**2))
    rest = _Side(
        rest_mean,
        ratio(rest_size**2, weights, 0),
        ratio(np.maximum(squares, 0), rest_size**2),
    )
    variance = own.squares + rest.squares - 2 * total(error * rest_error)

    tested = np.round(np.minimum(own.prompts, rest.prompts), 6) >= MIN_TESTED
    p = np.full(parts.size, np.nan)
    own, rest_tested = (_Side(*(column[tested] for column in side)) for side in (own, rest))
    p[tested] = test(own, rest_tested, variance[tested])
    return Contrasts(rest.mean, variance, p, _among_all(p, whole, size, rest_size))


def _p_of_rates(own: _Side, rest: _Side, variance: Floats) -> Floats:
    from scipy.special import ndtri, stdtr

    sides = own, rest
    unbiased = variance + sum(side.squares / (side.prompts - 1) for side in sides)
    outright = sum(side.mean * (1 - side.mean) / (side.prompts - 1) for side in sides)
    unseen = _unseen(own, rest)
    dispersion = (np.maximum(unbiased, 0) + unseen) / (outright + unseen)
    by_spread = 2 * stdtr(_freedom(own, rest), ndtri(_tail(own, rest, dispersion)))
    # Scores vary no more than if each prompt were won or lost outright, which needs no estimate.
    at_most = 2 * _tail(own, rest, np.maximum(dispersion, 1))
    p: Floats = np.minimum(np.minimum(by_spread, at_most), 1)
    return p


def _p_of_residuals(own: _Side, rest: _Side, variance: Floats) -> Floats:
    """Welch's test. A side that happens to lack the rare upsets varies little, so the variance is
    at least what both sides give together."""
    from scipy.special import stdtr

    sides = own, rest
    unbiased = variance + sum(side.squares / (side.prompts - 1) for side in sides)
    a_prompt = sum(side.squares * side.prompts**2 for side in sides) / (
        own.prompts + rest.prompts - 2
    )
    together = a_prompt * (1 / own.prompts + 1 / rest.prompts)
    error = np.sqrt(np.maximum(unbiased, together) + _unseen(own, rest))
    return np.asarray(2 * stdtr(_freedom(own, rest), -np.abs(own.mean - rest.mean) / error))


def _unseen(own: _Side, rest: _Side) -> Floats:
    """A few prompts that happen to agree must not pass for scores that never vary."""
    return 0.25 / own.prompts**2 + 0.25 / rest.prompts**2


def _freedom(own: _Side, rest: _Side) -> Floats:
    """Satterthwaite's, for sides whose prompts vary alike."""
    first, second = own.prompts, rest.prompts
    return (1 / first + 1 / second) ** 2 / (
        1 / (first**2 * (first - 1)) + 1 / (second**2 * (second - 1))
    )


def _tail(own: _Side, rest: _Side, dispersion: Floats) -> Floats:
    """The binomial mid-p of the smaller side. A normal tail errs where one model mostly wins."""
    from scipy.special import betainc

    both = own.prompts + rest.prompts
    pooled = (own.mean * own.prompts + rest.mean * rest.prompts) / both
    pooled = np.clip(pooled, _TINY, 1 - _TINY)
    mean = np.where(own.prompts <= rest.prompts, own.mean, rest.mean)
    trials = own.prompts * rest.prompts / both / dispersion
    trials *= (both / np.maximum(own.prompts, rest.prompts)) ** 2
    # The upper tail, of the losses where the side is below the rest.
    mean, pooled = np.where(mean < pooled, [1 - mean, 1 - pooled], [mean, pooled])
    hits, misses = np.maximum(trials * mean, _TINY), np.maximum(trials * (1 - mean), _TINY)
    tail: Floats = (betainc(hits, misses + 1, pooled) + betainc(hits + 1, misses, pooled)) / 2
    return np.minimum(tail, 0.5)


def _among_all(p: Floats, whole: Ints, size: Floats, rest_size: Floats) -> Floats:
    """Two parts that are each other's rest make one test."""
    tested = np.flatnonzero(~np.isnan(p))
    tested = tested[np.argsort(whole[tested], kind="stable")]
    first, second = tested[:-1], tested[1:]
    twins = (
        (whole[first] == whole[second])
        & (np.bincount(whole, size > 0)[whole[first]] == 2)
        & np.isclose(rest_size[first], size[second])
    )
    first, second, once = first[twins], second[twins], p.copy()
    once[first], once[second] = np.maximum(p[first], p[second]), np.nan
    adjusted = holm(once)
    adjusted[second] = adjusted[first]
    return adjusted
