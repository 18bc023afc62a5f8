"""Tests how a run's judges differ, and picks the cheapest that is not shown to be worse."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from swapjudge.evidence import Evidence, Floats
from swapjudge.report.panel.summary import Difference, Figure, JudgeAgreement, JudgeComparison
from swapjudge.report.summary import Summary
from swapjudge.report.text import name
from swapjudge.stats import scores
from swapjudge.stats.estimates import ALPHA, MIN_PROMPTS, Groups, means, ratio
from swapjudge.stats.labels import kappas
from swapjudge.stats.length import length_gap
from swapjudge.stats.paired import allowing_for_all, changes

_MOST_LOST = 0.1  # of its finished pairs; a judge that loses more is no choice


def compare_judges(
    members: Sequence[Summary], evidence: Sequence[Evidence], usd: Sequence[float | None]
) -> JudgeComparison:
    judges = [member.judge for member in members]
    groups = Groups.of(evidence[0].cluster)
    figures = [_figures(*member) for member in zip(members, evidence, strict=True)]
    differences = [
        difference
        for figure in figures[0]
        for difference in _differences(figure, judges, [each[figure] for each in figures], groups)
    ]
    worse = {m.judge: why for m in members if (why := _unfit(m))}
    worse |= _worse([d for d in differences if worse.keys().isdisjoint((d.higher, d.lower))])
    prices = dict(zip(judges, usd, strict=True))
    rest = {judge: price for judge, price in prices.items() if judge not in worse}
    known = {judge: price for judge, price in rest.items() if price is not None}
    return JudgeComparison(
        usd_per_pair=prices,
        agreement=list(_agreement(judges, evidence, groups)),
        differences=differences,
        worse=worse,
        cheapest=min(known, key=known.__getitem__) if rest and known == rest else None,
    )


def _figures(member: Summary, evidence: Evidence) -> dict[Figure, tuple[Floats, Floats]]:
    """Each pair's score and weight in each figure."""
    picks, ones = scores.picks(evidence), np.ones(len(evidence))
    first, second = (picks == 1).sum(axis=1), (picks == 0).sum(axis=1)
    label = evidence.label[:, None]
    right = np.where(np.isnan(picks + label), np.nan, scores.for_a(picks) == label)
    gap, score = length_gap(evidence.length), scores.both_orders(evidence)
    figures: dict[Figure, tuple[Floats, Floats]] = {
        "accuracy": (scores.over_passes(right)[0], ones),
        "consistency": (scores.agreement(evidence), ones),
        "first_position": (ratio(first, first + second), (first + second).astype(float)),
        "longer": (np.select([gap > 0, gap < 0], [score, 1 - score], np.nan), ones),
    }
    if len(np.unique(evidence.model, axis=0)) == 1:  # one matchup, and A is always the same model
        figures["win_rate"] = scores.policy_scores(evidence, member.policy), ones
    return figures


def _differences(
    figure: Figure, judges: Sequence[str], scored: Sequence[tuple[Floats, Floats]], groups: Groups
) -> Iterator[Difference]:
    twos = list(combinations(range(len(judges)), 2))
    found = [
        changes(scored[one][0], scored[other][0], groups, (scored[one][1], scored[other][1]))[0]
        for one, other in twos
    ]
    for (lower, higher), change in zip(twos, allowing_for_all(found), strict=True):
        if change:
            if change.change.value < 0:
                lower, higher, change = higher, lower, change.mirrored()
            yield Difference(
                figure=figure,
                higher=judges[higher],
                lower=judges[lower],
                difference=change.change,
                p=change.p,
            )


def _unfit(member: Summary) -> str | None:
    """Such a judge would escape being shown worse, or make a good one look so."""
    pairs = member.pairs
    lost = pairs.unusable + pairs.failed
    if member.prompts < MIN_PROMPTS:
        return "has judged too few prompts"
    if lost > _MOST_LOST * (lost + pairs.judged):
        return "gave no verdict on many pairs"
    return "nearly always ties" if member.nearly_always_ties else None


def _worse(differences: Sequence[Difference]) -> Mapping[str, str]:
    """Accuracy comes first: consistency counts only against a judge that is no more accurate."""
    more_accurate = {
        (d.higher, d.lower) for d in differences if d.figure == "accuracy" and d.difference.value
    }
    worse = {}
    for d in sorted(differences, key=lambda d: (d.figure == "accuracy", d.difference.value)):
        if d.p < ALPHA and d.figure == "accuracy":
            worse[d.lower] = f"is less accurate than {name(d.higher)}"
        elif d.p < ALPHA and d.figure == "consistency" and (d.lower, d.higher) not in more_accurate:
            worse[d.lower] = f"is less consistent than {name(d.higher)}"
    return worse


def _agreement(
    judges: Sequence[str], evidence: Sequence[Evidence], groups: Groups
) -> Iterator[JudgeAgreement]:
    winners = [
        np.where(scores.swapped(each), scores.policy_scores(each, "tie"), np.nan)
        for each in evidence
    ]
    for (judge, one), (rival, other) in combinations(zip(judges, winners, strict=True), 2):
        shared = ~np.isnan(one + other)
        if same := means(np.where(shared, one == other, np.nan), groups).estimates()[0]:
            kappa = kappas(one, other, groups).estimates()[0]
            yield JudgeAgreement(judges=(judge, rival), pairs=shared.sum(), same=same, kappa=kappa)
