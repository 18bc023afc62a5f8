"""The statistics for users' own arrays or lists, checked first.

A score is A's: 1 for a win, 0 for a loss, 0.5 for a tie, or anything between. None or NaN leaves
a row out. Rows with equal `prompts` are not independent; without `prompts`, all rows are.
"""

from collections.abc import Sized

import numpy as np
from numpy.typing import ArrayLike

from swapjudge.errors import InputError
from swapjudge.evidence import Evidence, Floats, Ints
from swapjudge.stats import ratings
from swapjudge.stats.calibration import METHODS, Curve, Method, fit_curve
from swapjudge.stats.control import control_for, far_apart
from swapjudge.stats.correction import corrected_means
from swapjudge.stats.estimates import Estimate, Groups, Record, mean_of
from swapjudge.stats.labels import kappas
from swapjudge.stats.length import length_gap
from swapjudge.stats.position import FirstPosition, first_positions
from swapjudge.stats.power import ScoreSpread
from swapjudge.stats.ratings import MAX_MODELS, Games, Ratings
from swapjudge.stats.scores import agreement, picks, policy_scores
from swapjudge.swap import POLICIES, Pass, Policy

_PICKS = {"first": Pass.FIRST, "second": Pass.SECOND, "tie": Pass.TIE, None: Pass.UNUSABLE}


class SwapTest(Record):
    consistency: Estimate | None
    first_position: FirstPosition | None
    win_rate: dict[Policy, Estimate | None]
    """A's, under each policy."""


def win_rate(
    scores: ArrayLike, *, prompts: ArrayLike | None = None, weights: ArrayLike | None = None
) -> Estimate | None:
    """The mean score; None without any."""
    score = _numbers("scores", scores)
    return mean_of(score, _groups(prompts, score), _weights(weights, score))


def swap_test(ab: ArrayLike, ba: ArrayLike, *, prompts: ArrayLike | None = None) -> SwapTest:
    """From the judge's picks with A shown first and with B shown first.

    A pick is "first", "second" or "tie" as the judge saw the answers, or None without a verdict.
    """
    one = _picks("ab", ab)
    passes = np.column_stack([one, _picks("ba", ba, like=one)])
    groups, zeros = _groups(prompts, one), np.zeros_like(passes)
    evidence = Evidence(
        models=["A", "B"],
        strata=[None],
        model=zeros + np.arange(2),
        stratum=zeros[:, 0],
        cluster=groups.cell,
        passes=passes,
        probability=zeros + np.nan,
        strong=zeros > 0,
        identical=zeros[:, 0] > 0,
        label=zeros[:, 0] + np.nan,
        length=zeros - 1,
        flagged=zeros[:, 0] > 0,
    )
    return SwapTest(
        consistency=mean_of(agreement(evidence), groups),
        first_position=first_positions(picks(evidence), groups)[0],
        win_rate={p: mean_of(policy_scores(evidence, p), groups) for p in POLICIES},
    )


def corrected_win_rate(
    scores: ArrayLike, truth: ArrayLike, *, prompts: ArrayLike | None = None
) -> Estimate | None:
    """The mean of `truth`, which is known on a random part of the rows, sharpened by `scores`.

    `truth` holds labels, or the average of both orders for pairs otherwise judged in one.
    """
    score = _numbers("scores", scores)
    known, certain = _numbers("truth", truth, like=score), np.zeros(len(score), dtype=bool)
    return corrected_means(score, known, _groups(prompts, score), certain).estimates()[0]


def length_controlled_win_rate(
    scores: ArrayLike, length_a: ArrayLike, length_b: ArrayLike, *, prompts: ArrayLike | None = None
) -> Estimate | None:
    """The win rate that a logistic fit predicts for answers of equal length.

    None where one side is so regularly the longer that this would be a guess.
    """
    score = _numbers("scores", scores)
    a = _numbers("length_a", length_a, like=score, most=1e15)
    b = _numbers("length_b", length_b, like=score, most=1e15)
    gap = length_gap(np.nan_to_num(np.column_stack([a, b]), nan=-1).astype(np.int64))
    fit = gap[None], score, _groups(prompts, score)
    return control_for(*fit).rates.where(~far_apart(*fit)).estimates()[0]


def kappa(
    scores: ArrayLike, labels: ArrayLike, *, prompts: ArrayLike | None = None
) -> Estimate | None:
    """Cohen's kappa of two columns of 0, 0.5 and 1; None where it is undefined."""
    score = _numbers("scores", scores)
    label = _numbers("labels", labels, like=score)
    if (np.append(score, label) % 0.5 > 0).any():
        raise InputError("kappa takes scores and labels of 0, 0.5 or 1 only")
    return kappas(score, label, _groups(prompts, score)).estimates()[0]


def calibrate(scores: ArrayLike, targets: ArrayLike, *, method: Method = "platt") -> Curve:
    """The curve from `scores` to the mean of `targets`, by "platt" or "isotonic"."""
    _one_of("method", method, METHODS)
    score = _numbers("scores", scores)
    target = _numbers("targets", targets, like=score)
    used = ~np.isnan(score + target)
    if not used.any():
        raise InputError("no row has both a score and a target")
    return fit_curve(score[used], target[used], method)


def bradley_terry(
    model_a: ArrayLike,
    model_b: ArrayLike,
    scores: ArrayLike,
    *,
    prompts: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    a_first: ArrayLike | None = None,
) -> Ratings:
    """Ratings on the Elo scale. `a_first`, true where A was shown first, adds a position term."""
    score = _numbers("scores", scores)
    sides = [_column("model_a", model_a, score), _column("model_b", model_b, score)]
    names, model = np.unique(np.concatenate(sides).astype(str), return_inverse=True)
    if len(names) > MAX_MODELS:
        raise InputError(f"{len(names):,} models are too many to rate; the limit is {MAX_MODELS:,}")
    side = np.zeros(len(score)) if a_first is None else 2 * _numbers("a_first", a_first, score) - 1
    a, b = model.reshape(2, -1)
    weight, prompt = _weights(weights, score), _groups(prompts, score).cell
    games = Games(a, b, score, weight, np.sign(np.nan_to_num(side)).astype(np.intp), prompt)
    return ratings.bradley_terry(games, names.tolist())


def pairs_needed(
    difference: float,
    *,
    consistency: float = 1.0,
    policy: Policy = "tie",
    alpha: float = 0.05,
    power: float = 0.8,
) -> int | None:
    """Pairs to tell a win rate of 0.5 + `difference` from 0.5; None if it cannot be that high."""
    _within("difference", difference, 1e-6, 0.5)
    return _spread(consistency, policy, alpha, power).pairs_needed(difference, alpha, power)


def detectable_difference(
    pairs: int,
    *,
    consistency: float = 1.0,
    policy: Policy = "tie",
    alpha: float = 0.05,
    power: float = 0.8,
) -> float | None:
    """The reverse of `pairs_needed`; None if the pairs are too few for any difference."""
    _within("pairs", pairs, 1, 1e12)
    return _spread(consistency, policy, alpha, power).detectable(pairs, alpha, power)


def _spread(consistency: float, policy: Policy, alpha: float, power: float) -> ScoreSpread:
    _within("consistency", consistency, 0, 1)
    _within("alpha", alpha, 1e-12, 0.5)
    _within("power", power, 0.5, 0.999999)
    _one_of("policy", policy, POLICIES)
    return ScoreSpread.of(policy, consistency)


def _within(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} must lie between {least:g} and {most:g}, not {value:g}")


def _one_of(name: str, value: object, allowed: tuple[object, ...]) -> None:
    if value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def _column(name: str, values: ArrayLike, like: Sized | None) -> np.ndarray:
    try:
        column = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be one-dimensional, but its rows differ in shape") from None
    if column.ndim != 1:
        raise InputError(f"{name} must be one-dimensional, but has shape {column.shape}")
    if like is not None and len(column) != len(like):
        raise InputError(f"{name} has {len(column):,} rows, where {len(like):,} were expected")
    return column


def _numbers(name: str, values: ArrayLike, like: Sized | None = None, most: float = 1) -> Floats:
    try:
        numbers = _column(name, values, like).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None
    for row in np.flatnonzero((numbers < 0) | (numbers > most))[:1]:
        _within(f"{name}[{row}]", numbers[row], 0, most)
    return numbers


def _weights(weights: ArrayLike | None, like: Sized) -> Floats:
    if weights is None:
        return np.ones(len(like))
    return np.nan_to_num(_numbers("weights", weights, like, most=1e15))


def _picks(name: str, values: ArrayLike, like: Sized | None = None) -> Ints:
    column = [None if pick != pick else pick for pick in _column(name, values, like).tolist()]
    for row, pick in enumerate(column):
        _one_of(f"{name}[{row}]", pick, tuple(_PICKS))
    return np.array([_PICKS[pick] for pick in column], dtype=np.intp)


def _groups(prompts: ArrayLike | None, like: Sized) -> Groups:
    if prompts is None:
        return Groups.of(np.arange(len(like)))
    column = _column("prompts", prompts, like)
    comparable = column.astype(str) if column.dtype == object else column
    return Groups.of(np.unique(comparable, return_inverse=True)[1])
