"""Counts and the judge's own figures, for the whole run or for each stratum."""

import numpy as np

from swapjudge.evidence import Bools, Evidence, Ints
from swapjudge.report.summary import OutcomeCounts, PairCounts, Stratum, Tally
from swapjudge.stats import scores
from swapjudge.stats.estimates import Groups, means, rounded
from swapjudge.stats.labels import label_agreement
from swapjudge.stats.position import first_positions
from swapjudge.swap import Order, Outcome, Pass


def tallies(evidence: Evidence, groups: Groups, order: Order, threshold: float) -> list[Tally]:
    picks = np.where(scores.balanced(evidence, order)[:, None], scores.picks(evidence), np.nan)
    columns = zip(
        outcome_table(evidence.outcomes, groups).tolist(),
        means(scores.agreement(evidence), groups).estimates(),
        first_positions(picks, groups),
        label_agreement(evidence, groups, order),
        strict=True,
    )
    return [
        Tally(
            pairs=pair_counts(counts),
            outcomes=outcome_counts(counts),
            consistency=consistency,
            first_position=first_position,
            valid=None if consistency is None else consistency.value >= rounded(threshold),
            labels=labels,
        )
        for counts, consistency, first_position, labels in columns
    ]


def stratum_tallies(evidence: Evidence, order: Order, threshold: float) -> list[Stratum]:
    """With no matchups yet. Empty if no pair has a stratum."""
    if not any(stratum is not None for stratum in evidence.strata):
        return []
    groups = Groups.of(evidence.cluster, evidence.stratum, len(evidence.strata))
    found = zip(evidence.strata, tallies(evidence, groups, order, threshold), strict=True)
    return [Stratum(**dict(tally), stratum=name, matchups=[]) for name, tally in found]


def tie_rate(evidence: Evidence) -> float | None:
    picks = scores.picks(evidence)
    verdicts = picks[~np.isnan(picks)]
    return rounded((verdicts == 0.5).mean()) if len(verdicts) else None


def outcome_table(outcomes: Ints, groups: Groups) -> Ints:
    """(groups, outcomes): how many pairs."""
    width = len(Outcome)
    counts = np.bincount(groups.index * width + outcomes, minlength=groups.size * width)
    return counts.reshape(-1, width)


def pass_table(evidence: Evidence, turned: Bools) -> list[list[int]]:
    width = Pass.TIE + 1
    passes = np.where(turned[:, None], evidence.passes[:, ::-1], evidence.passes)
    passes = passes[scores.swapped(evidence)]
    counts = np.bincount(passes[:, 0] * width + passes[:, 1], minlength=width**2)
    table: list[list[int]] = counts.reshape(width, width).tolist()
    return table


def outcome_counts(counts: list[int]) -> OutcomeCounts:
    return OutcomeCounts(
        **{key: counts[Outcome[key.upper()]] for key in OutcomeCounts.model_fields}
    )


def pair_counts(counts: list[int]) -> PairCounts:
    return PairCounts(
        total=sum(counts),
        judged=sum(counts[: Outcome.SINGLE + 1]),
        identical=counts[Outcome.IDENTICAL],
        unusable=counts[Outcome.UNUSABLE],
        failed=counts[Outcome.FAILED],
        pending=counts[Outcome.PENDING],
    )
