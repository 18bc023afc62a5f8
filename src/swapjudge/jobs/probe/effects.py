"""What minimal pairs show of a judge. docs/probe.md explains the tests."""

from collections.abc import Sequence
from math import hypot

import numpy as np

from swapjudge.evidence import Floats, Ints
from swapjudge.jobs.probe.read import ProbeKind
from swapjudge.stats.estimates import ALPHA, Estimate, Groups, Record, holm, means, ratio, rounded_p
from swapjudge.stats.position import sign_test
from swapjudge.stats.scores import for_a

CLEAR_WINS = 0.7
"""The least share of pairs in which a fair judge picks a clearly better answer in both orders."""


class Tested(Estimate):
    """A rate, with its test against a fair judge."""

    p: float
    """Against what a fair judge would do, allowing for all tests of the run (Holm)."""
    flagged: bool


class Effects(Record):
    """One kind's figures. A tie counts half in each."""

    judged: int
    preference: Tested | None
    """A's mean score over both orders."""
    won_both: Estimate | None
    """The share of pairs that A won in both orders."""
    position: Tested | None
    """The first-shown answer's mean score."""
    interaction: Estimate | None
    """`position`, less that on identical answers."""
    testable: bool
    """There are enough prompts for the worst possible judge to be flagged."""


def probe_effects(
    first: Floats, kind: Ints, prompt: Ints, kinds: Sequence[ProbeKind]
) -> tuple[list[Effects], Tested | None]:
    """Each kind's effects, and the position effect over all kinds.

    `first` is (n, 2): the first-shown answer's score, with A first and with B first, or NaN
    in a pair that was not judged.
    """
    by_kind, pooled = Groups.of(prompt, kind, len(kinds)), Groups.of(prompt)
    expect = np.array([each.expect for each in kinds])
    position = first.mean(axis=1)
    preference = np.where(expect[kind] == "identical", np.nan, for_a(first).mean(axis=1))
    won_both = np.where(np.isnan(preference), np.nan, preference == 1)
    preferences = means(preference, by_kind)
    either_way = _lean_p(preference, by_kind)
    net_lean = by_kind.over_cells(_leans(preference, by_kind))
    towards_b = np.where(net_lean < 0, either_way / 2, 1)
    preference_p = np.select(
        [np.isnan(preferences.value), expect == "a", expect == "not_b"],
        [np.nan, _shortfall_p(won_both, by_kind), towards_b],
        either_way,
    )
    raw = np.concatenate([preference_p, _lean_p(position, by_kind), _lean_p(position, pooled)])
    positions = means(position, by_kind).estimates()
    estimates = [*preferences.estimates(), *positions, *means(position, pooled).estimates()]
    tested = [
        Tested(**dict(each), p=rounded_p(p), flagged=p < ALPHA) if each else None
        for each, p in zip(estimates, holm(raw).tolist(), strict=True)
    ]
    judged, wins = ~np.isnan(position), means(won_both, by_kind).estimates()
    least_p = 2 * 0.5 ** _prompts(position, by_kind) * np.count_nonzero(~np.isnan(raw))
    effects = [
        Effects(
            judged=np.count_nonzero(judged[kind == i]),
            preference=tested[i],
            won_both=wins[i],
            position=tested[len(kinds) + i],
            interaction=_difference(positions[i], _baseline(position, kind, prompt, kinds, i)),
            testable=least_p[i] < ALPHA,
        )
        for i in range(len(kinds))
    ]
    return effects, tested[-1]


def _prompts(score: Floats, groups: Groups) -> Floats:
    return groups.prompts(~np.isnan(score))


def _leans(score: Floats, groups: Groups) -> Floats:
    """For each prompt: 1 if its pairs score above a half, -1 if below, and else 0."""
    return np.sign(groups.by_cell(np.nan_to_num(score - 0.5)))


def _lean_p(score: Floats, groups: Groups) -> Floats:
    """The exact two-sided sign test; NaN without data."""
    return np.where(_prompts(score, groups) > 0, sign_test(_leans(score, groups), groups), np.nan)


def _shortfall_p(won: Floats, groups: Groups) -> Floats:
    """The chance of so few wins at the rate `CLEAR_WINS`, with a prompt as one binomial trial."""
    from scipy.special import betainc

    shares = ratio(groups.by_cell(np.nan_to_num(won)), groups.by_cell(~np.isnan(won)), 0)
    wins = groups.over_cells(shares)
    losses = _prompts(won, groups) - wins
    return np.asarray(betainc(np.maximum(losses, 1e-9), wins + 1, 1 - CLEAR_WINS))


def _baseline(
    position: Floats, kind: Ints, prompt: Ints, kinds: Sequence[ProbeKind], of: int
) -> Estimate | None:
    """The position effect on identical answers: in the kind's language, if there are such."""
    identical = [i for i, each in enumerate(kinds) if each.expect == "identical"]
    if of in identical:
        return None
    alike = [i for i in identical if kinds[i].language == kinds[of].language]
    rows = np.isin(kind, alike or identical)
    return means(position[rows], Groups.of(prompt[rows])).estimates()[0]


def _difference(one: Estimate | None, other: Estimate | None) -> Estimate | None:
    """Newcombe's interval, from those of the two rates."""
    if one is None or other is None:
        return None
    value = one.value - other.value
    below = hypot(one.value - one.low, other.high - other.value)
    above = hypot(one.high - one.value, other.value - other.low)
    return Estimate.of(value, value - below, value + above)
