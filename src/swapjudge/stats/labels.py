"""How well the judge agrees with the user's labels."""

from dataclasses import replace

import numpy as np

from swapjudge.evidence import Evidence, Floats
from swapjudge.stats import scores
from swapjudge.stats.correction import corrected_means
from swapjudge.stats.estimates import Estimate, Groups, Rates, Record, means, ratio
from swapjudge.swap import Order

_CLASSES = (0.0, 0.5, 1.0)


class Labels(Record):
    """On judged pairs. A tie is right only where the label is a tie."""

    labelled: int
    accuracy: Estimate | None
    """The mean over passes, with both orders weighing alike."""
    accuracy_swapped: Estimate | None
    """Of the winner that both orders name, where a flip is a tie."""
    kappa: Estimate | None
    """Cohen's, of each pair's winner."""
    confounded: bool = False
    """The order was fixed and no labelled pair was swapped, so position counts in the figures."""


def label_agreement(evidence: Evidence, groups: Groups, order: Order) -> list[Labels | None]:
    label = np.where(scores.judged(evidence), evidence.label, np.nan)
    if np.isnan(label).all():
        return [None] * groups.size
    passes = scores.for_a(scores.picks(evidence))
    both = scores.policy_scores(evidence, "tie")
    winner = np.where(np.isnan(both), scores.over_passes(passes)[0], both)
    balanced = scores.balanced(evidence, order) & ~np.isnan(label)
    labelled, level = groups.sum(~np.isnan(label)), groups.sum(balanced)
    right = _same(passes, label[:, None])
    mean_right = scores.over_passes(right)[0]
    accuracy = means(mean_right, groups)
    if (partly := (level > 0) & (level < labelled)).any():
        one_pass = np.where(np.isnan(right[:, 0]), right[:, 1], right[:, 0])
        known = np.where(balanced, mean_right, np.nan)
        corrected = corrected_means(one_pass, known, groups, np.zeros_like(balanced))
        accuracy = corrected.where(partly, accuracy)
        winner = np.where(partly[groups.index], both, winner)
    columns = zip(
        labelled.tolist(),
        (level == 0).tolist(),
        accuracy.estimates(),
        means(_same(both, label), groups).estimates(),
        kappas(winner, label, groups).estimates(),
        strict=True,
    )
    return [
        Labels(labelled=n, accuracy=one, accuracy_swapped=two, kappa=kappa, confounded=fixed)
        if n
        else None
        for n, fixed, one, two, kappa in columns
    ]


def _same(one: Floats, other: Floats) -> Floats:
    return np.where(np.isnan(one + other), np.nan, one == other)


def kappas(one: Floats, other: Floats, groups: Groups) -> Rates:
    """Cohen's kappa of scores 0, 0.5 and 1; none where both sides always say the same one thing.

    Its interval is that of the plain agreement, given kappa's delta-method variance and rescaled.
    """
    used, row = ~np.isnan(one + other), groups.index
    agrees = (one == other).astype(float)
    observed = groups.mean(agrees, used)
    by_chance = np.zeros(len(one))  # twice each row's contribution to the chance agreement
    for side, rest in ((one, other), (other, one)):
        for score in _CLASSES:
            by_chance += (side == score) * groups.mean((rest == score).astype(float), used)[row]
    expected = groups.mean(by_chance, used) / 2
    shortfall = ratio(1 - observed, 1 - expected, 0)
    influence = agrees - observed[row] - shortfall[row] * (by_chance - 2 * expected[row])
    error, weight = groups.by_cell(influence * used), groups.by_cell(used)
    variance = ratio(groups.squares(error, weight), groups.sum(used) ** 2, 0)
    rates = Rates.of(observed, variance, groups.effective(weight), groups.unseen(error))
    value, low, high = (
        np.maximum(ratio(share - expected, 1 - expected), -1)
        for share in (rates.value, rates.low, rates.high)
    )
    return replace(rates, value=value, low=low, high=high)
