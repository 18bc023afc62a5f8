"""Two runs' evidence on the same pairs, row for row: what changed, and what agrees."""

from dataclasses import replace

import numpy as np

from swapjudge.evidence import Bools, Evidence, Floats
from swapjudge.stats import scores
from swapjudge.stats.estimates import Estimate, Groups, Record, mean_of, ratio
from swapjudge.stats.labels import kappas
from swapjudge.stats.paired import Change, changes
from swapjudge.swap import Order, Outcome, Pass


class Agreement(Record):
    winner: Estimate | None
    """The share of pairs with the same winner, where a flip is a tie."""
    kappa: Estimate | None
    pick: Estimate | None
    """The share of calls, a pair in one order, with the same pick."""


class Noise(Record):
    """Were position nothing to the judge, swapping would change a verdict as often as repeating."""

    repeated: Estimate
    """How often the same call, made again, names another winner."""
    swapped: Estimate
    """How often the other order does."""
    order_effect: Estimate
    """The second less the first."""
    p: float


def consistency(before: Evidence, after: Evidence, groups: Groups) -> Change | None:
    return changes(scores.agreement(before), scores.agreement(after), groups)[0]


def readable(before: Evidence, after: Evidence, groups: Groups) -> Change | None:
    """Judged pairs, as a share of those that are judged, unusable or failed."""
    old, new = (
        np.where(
            np.isin(run.outcomes, (Outcome.PENDING, Outcome.IDENTICAL)), np.nan, scores.judged(run)
        )
        for run in (before, after)
    )
    return changes(old, new, groups)[0]


def accuracy(
    before: Evidence, after: Evidence, orders: tuple[Order, Order], groups: Groups
) -> Change | None:
    """The mean over passes, in the pairs where position cancels in both runs."""
    old, new = (
        np.where(scores.balanced(run, order), _share_alike(_sides(run), run.label[:, None]), np.nan)
        for run, order in zip((before, after), orders, strict=True)
    )
    return changes(old, new, groups)[0]


def ties(before: Evidence, after: Evidence, groups: Groups) -> Change | None:
    """The share of verdicts that are a tie."""
    old, new = (_share_alike(scores.picks(run), np.array(0.5)) for run in (before, after))
    return changes(old, new, groups)[0]


def on_shared_passes(before: Evidence, after: Evidence) -> tuple[Evidence, Evidence, Bools]:
    """Both without the passes that the other lacks; and the pairs judged in opposite orders only.

    Those have no pass to share, and are left as they are.
    """
    shared = ~np.isnan(scores.picks(before) + scores.picks(after))
    extra = shared.any(axis=1, keepdims=True) & ~shared
    old, new = (
        replace(run, passes=np.where(extra, Pass.UNPLANNED, run.passes)) for run in (before, after)
    )
    return old, new, scores.judged(before) & scores.judged(after) & ~shared.any(axis=1)


def first_position(
    before: Evidence, after: Evidence, orders: tuple[Order, Order], groups: Groups
) -> tuple[Change | None, float]:
    """With the two-sided p of a change in the rate's distance from one half."""
    (old, old_weight), (new, new_weight) = map(_first_share, (before, after), orders)
    (change,) = changes(old, new, groups, (old_weight, new_weight))
    # The distance is the same if the rate is the same, and also if it is its mirror image.
    (mirrored,) = changes(1 - old, new, groups, (old_weight, new_weight))
    return change, max(change.p, mirrored.p) if change and mirrored else 1.0


def _first_share(run: Evidence, order: Order) -> tuple[Floats, Floats]:
    picks = scores.picks(run)
    first, decided = (picks == 1).sum(axis=1), ((picks == 1) | (picks == 0)).sum(axis=1)
    counted = scores.judged(run) & scores.balanced(run, order)
    return np.where(counted, ratio(first, decided, 0), np.nan), decided.astype(float)


def agreement(before: Evidence, after: Evidence, groups: Groups) -> Agreement:
    old, new = winners(before), winners(after)
    return Agreement(
        winner=mean_of(_share_alike(old[:, None], new[:, None]), groups),
        kappa=kappas(old, new, groups).estimates()[0],
        pick=mean_of(_share_alike(_sides(before), _sides(after)), groups),
    )


def noise(before: Evidence, after: Evidence, groups: Groups) -> Noise | None:
    old, new = _sides(before), _sides(after)
    both = np.where(scores.swapped(before) & scores.swapped(after), 1, np.nan)
    repeated = both - _share_alike(old, new)
    swapped = both - (scores.agreement(before) + scores.agreement(after)) / 2
    (effect,) = changes(repeated, swapped, groups)
    again, other_order = mean_of(repeated, groups), mean_of(swapped, groups)
    if not (effect and again and other_order):
        return None
    return Noise(repeated=again, swapped=other_order, order_effect=effect.change, p=effect.p)


def winners(run: Evidence) -> Floats:
    """A's score by each judged pair's winner."""
    one_pass = scores.over_passes(_sides(run))[0]
    return np.where(scores.swapped(run), scores.policy_scores(run, "tie"), one_pass)


def _sides(run: Evidence) -> Floats:
    return scores.for_a(scores.picks(run))


def _share_alike(one: Floats, other: Floats) -> Floats:
    alike = np.where(np.isnan(one + other), np.nan, one == other)
    return ratio(np.nansum(alike, axis=1), (~np.isnan(alike)).sum(axis=1))
