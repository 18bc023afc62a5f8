"""A summary with its groups: their figures, their sentence and their gate."""

from swapjudge.report.groups.gate import group_gate
from swapjudge.report.groups.summary import Grouping
from swapjudge.report.groups.words import group_sentence
from swapjudge.report.sentences import NEXT, trust
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Summary

NOT_CHECKED = "--stratum-margin sets the exit status only together with --check."


def with_groups(summary: Summary, found: Grouping | None, settings: ReportSettings) -> Summary:
    summary = summary.model_copy(update={"by_group": found})
    said, gates, warnings = list(summary.sentences), list(summary.gates), list(summary.warnings)
    if sentence := group_sentence(summary):
        on_judge = trust(summary)
        closing = (n for n, line in enumerate(said) if line == on_judge or line.startswith(NEXT))
        said.insert(next(closing, len(said)), sentence)
    if settings.stratum_margin is not None:
        gates.append(group_gate(summary, settings.stratum_margin, settings.min_judged))
        warnings += [] if settings.check else [NOT_CHECKED]
    passed = summary.passed and all(gate.passed for gate in gates)
    return summary.model_copy(
        update={"sentences": said, "gates": gates, "warnings": warnings, "passed": passed}
    )
