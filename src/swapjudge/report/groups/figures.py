"""Evidence and its groups to the figures of `by_group`."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from swapjudge.evidence import Evidence, Floats, Ints
from swapjudge.report.calibration import apply_saved, fit_calibration
from swapjudge.report.early_stop import stopped_early
from swapjudge.report.groups.summary import Group, Grouping
from swapjudge.report.matchups import MatchupData, MatchupIndex, matchup_index, win_rates
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import UNSOUND, RunInfo, Summary
from swapjudge.report.tallies import pair_counts
from swapjudge.stats import scores
from swapjudge.stats.canonical import canonical
from swapjudge.stats.contrasts import contrasts, pooled_contrasts
from swapjudge.stats.estimates import ALPHA, Groups, means, ratio, rounded, rounded_p
from swapjudge.stats.sequential import look_alphas, look_sizes
from swapjudge.swap import Outcome

_SIDES = ("model_a", "model_b")


@dataclass(frozen=True)
class Membership:
    """Which pairs are in which groups."""

    column: str | None
    kind: Literal["strata", "values", "ranges", "lists"]
    names: Sequence[str | None]
    rows: Ints
    """A pair's row comes up once for each group that it is in."""
    group: Ints
    """For each of `rows`, its place in `names`."""
    unsampled: Collection[tuple[str | None, str, str]] = ()
    """Each group and two models that the input has and --sample has not."""


def grouping(
    evidence: Evidence, members: Membership, summary: Summary, settings: ReportSettings
) -> Grouping:
    """`summary` is that of `evidence`. A group is compared with the rest of its matchup."""
    evidence, rows = canonical(evidence), members.rows
    met = matchup_index(evidence)
    size, own = len(met.models), evidence.select(rows)
    keys, index = np.unique(members.group * size + met.index[rows], return_inverse=True)
    matchups = Groups.of(evidence.cluster, met.index, size)
    cells = replace(Groups.of(own.cluster, index, len(keys)), alpha=_alpha(summary, matchups))
    calibrated = _calibrated(evidence, summary, settings)
    data = MatchupData(
        own,
        cells,
        met.models[keys % size],
        met.turned[rows],
        summary.order,
        summary.one_order,
        summary.policy,
        None if calibrated is None else calibrated[rows],
    )
    score, weight = _free_of_position(evidence, met, matchups, summary)
    found = contrasts(score, weight, matchups, rows, cells)
    p, pooled = found.p_among_all, []
    if size > 1 and not np.intersect1d(*met.models.T).size:
        parts = replace(
            Groups.of(own.cluster, members.group, len(members.names)), alpha=cells.alpha
        )
        together = replace(data, groups=parts, models=met.models[np.zeros(parts.size, int)])
        gap = (data.headline.value - found.rest)[index]
        counts = ~np.isnan(gap + scores.policy_scores(own, summary.policy))
        rest = together.headline.value - ratio(
            parts.sum(np.nan_to_num(gap) * counts), parts.sum(counts)
        )
        p_pooled = pooled_contrasts(score, weight, matchups, rows, parts).p_among_all
        if not (np.isnan(p).all() or np.isnan(p_pooled).all()):  # they share the error rate
            p, p_pooled = np.minimum(2 * p, 1), np.minimum(2 * p_pooled, 1)
        several = {s: None for s, m in zip(_SIDES, met.models.T, strict=True) if np.ptp(m)}
        pooled = [
            group.model_copy(update=several)
            for group in _groups(together, members.names, np.clip(rest, 0, 1), p_pooled, summary)
        ]
    names = [members.names[code] for code in (keys // size).tolist()]
    groups = [*_groups(data, names, found.rest, p, summary)]
    groups += (_without_pairs(*each) for each in members.unsampled)
    standing = partial(_standing, is_alone=size == 1)
    return Grouping(
        column=members.column,
        kind=members.kind,
        margin=settings.stratum_margin,
        groups=sorted(groups, key=standing),
        pooled=sorted(pooled, key=standing),
    )


def _groups(
    data: MatchupData, names: Sequence[str | None], rests: Floats, tests: Floats, summary: Summary
) -> Iterator[Group]:
    evidence, groups = data.evidence, data.groups
    is_sound = ~np.isnan(data.headline.value + rests) & ~np.isin(data.basis, UNSOUND)
    # A majority is consistent by construction.
    agreement = np.full(len(evidence), np.nan) if summary.by_judge else scores.agreement(evidence)
    for name, rate, pairs, prompts, consistency, rest, p in zip(
        names,
        win_rates(data),
        map(pair_counts, data.counts.tolist()),
        groups.prompts(~np.isnan(scores.policy_scores(evidence, summary.policy))).tolist(),
        means(agreement, groups).estimates(),
        rests.tolist(),
        np.where(is_sound, tests, np.nan).tolist(),
        strict=True,
    ):
        is_worse = rate.win_rate and rate.win_rate.value < rest
        yield Group(
            **dict(rate),
            group=name,
            total=pairs.total,
            identical=pairs.identical,
            lost=pairs.lost,
            prompts=int(prompts),
            consistency=consistency,
            rest=None if np.isnan(rest) else rounded(rest),
            p=None if np.isnan(p) else rounded_p(p),
            differs=("worse" if is_worse else "better") if p < ALPHA else None,
        )


def _calibrated(evidence: Evidence, summary: Summary, settings: ReportSettings) -> Floats | None:
    """As the summary had them. Only pairs in one fixed order need them."""
    section = summary.calibration
    if section is None or summary.order == "random" or not summary.outcomes.single:
        return None
    if section.saved:
        return apply_saved(evidence, section).passes
    info = RunInfo(
        judge=section.judge, judge_fingerprint=section.judge_fingerprint, order=summary.order
    )
    return fit_calibration(evidence, info, settings).passes


def _alpha(summary: Summary, matchups: Groups) -> float:
    """The looks of --until-clear chose where to stop, so they widen a group's interval too."""
    if not summary.until_clear:
        return ALPHA
    early, last = look_alphas(len(look_sizes(int(np.bincount(matchups.cell_group).max()))))
    return early if stopped_early(summary) or summary.pairs.pending else last


def _free_of_position(
    evidence: Evidence, met: MatchupIndex, matchups: Groups, summary: Summary
) -> tuple[Floats, Floats]:
    """Each pair's score and weight. A judge may favour a position in one group more than in others,
    so a fixed order leaves only the swapped pairs, and a like share of each identical one."""
    score = scores.policy_scores(evidence, summary.policy)
    score = np.where(met.turned, 1 - score, score)
    fair = scores.balanced(evidence, summary.order) & scores.judged(evidence)
    counted = scores.judged(evidence) if summary.policy == "average" else fair
    share = ratio(matchups.sum(fair), matchups.sum(counted), 0)
    return score, np.where(evidence.outcomes == Outcome.IDENTICAL, share[met.index], fair)


def _without_pairs(group: str | None, model_a: str, model_b: str) -> Group:
    counts = dict.fromkeys(("total", "judged", "identical", "lost", "prompts"), 0)
    figures = dict.fromkeys(("win_rate", "consistency", "rest", "p", "differs"))
    names = {"group": group, "model_a": model_a, "model_b": model_b, "basis": "swapped"}
    return Group.model_validate(names | counts | figures)


def _standing(group: Group, *, is_alone: bool) -> tuple[float, float]:
    if (rate := group.win_rate) is None:
        return 2, 2
    usual = 0 if is_alone else rate.value if group.rest is None else group.rest
    return rate.value - usual, rate.high - usual
