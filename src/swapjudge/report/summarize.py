"""Evidence to a summary."""

import numpy as np

from swapjudge.evidence import Evidence
from swapjudge.report.gates import gates
from swapjudge.report.matchups import Contests, matchups, meetings
from swapjudge.report.sentences import sentences
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Facts, Summary
from swapjudge.report.tallies import pass_table, tallies
from swapjudge.stats import scores
from swapjudge.stats.estimates import Groups

__all__ = ["Facts", "summarize"]


def summarize(evidence: Evidence, facts: Facts, settings: ReportSettings) -> Summary:
    (tally,) = tallies(evidence, Groups.of(evidence.cluster), facts.order, settings.min_consistency)
    policy = "average" if tally.outcomes.single else settings.on_flip
    met = meetings(evidence)
    groups = Groups.of(evidence.cluster, met.index, len(met.models))
    results = matchups(
        Contests(evidence, groups, met.models, met.turned, facts.order, policy, None), {}
    )
    checks = gates(tally, results, settings)
    summary = Summary(
        **dict(tally),
        **vars(facts),
        sentences=[],
        policy=policy,
        min_consistency=settings.min_consistency,
        prompts=len(np.unique(evidence.cluster[scores.judged(evidence)])),
        flagged=int(evidence.flagged.sum()),
        passes=pass_table(evidence),
        matchups=results,
        strata=[],
        gates=checks,
        passed=all(gate.passed for gate in checks),
        check=settings.check,
    )
    return summary.model_copy(update={"sentences": sentences(summary)})
