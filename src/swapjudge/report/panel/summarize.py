"""The summary of several judges' majority, and that of several criteria."""

from collections.abc import Sequence

import numpy as np

from swapjudge.evidence import Evidence
from swapjudge.report.gates import gates
from swapjudge.report.panel.words import choice, joint_consistency, on_several_criteria
from swapjudge.report.sentences import NEXT, READ_SOME, coverage, decision, next_step, trust
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summarize import figures_of
from swapjudge.report.summary import RunInfo, Summary, base_fields
from swapjudge.report.tallies import outcome_counts, pair_counts
from swapjudge.report.text import name
from swapjudge.stats.majority import pooled
from swapjudge.swap import Outcome

_OF_THE_JUDGES = ("consistency", "first_position", "valid")


def majority_figures(
    evidence: Evidence, members: Sequence[Evidence], info: RunInfo, settings: ReportSettings
) -> Summary:
    """A majority is consistent by construction, so such figures are over the judges' verdicts."""
    joint = figures_of(evidence, info, settings, calibrates=False)
    judges = figures_of(pooled(members), info, settings, calibrates=False)
    strata = [
        own.model_copy(update={key: getattr(theirs, key) for key in _OF_THE_JUDGES})
        for own, theirs in zip(joint.strata, judges.strata, strict=True)
    ]
    taken = {key: getattr(judges, key) for key in (*_OF_THE_JUDGES, "passes", "length")}
    summary = joint.model_copy(update=taken | {"strata": strata})
    return summary.model_copy(
        update=base_fields(info, settings, gates(summary, summary.matchups, settings))
    )


def of_criteria(
    parts: Sequence[Summary],
    evidence: Sequence[Evidence],
    voters: Sequence[Evidence],
    info: RunInfo,
    settings: ReportSettings,
) -> Summary:
    """It has no win rate. A pair counts as judged once it is judged on every criterion."""
    judges = figures_of(pooled(voters), info, settings, calibrates=False)
    counts = np.bincount(
        np.max([each.outcomes for each in evidence], axis=0), minlength=len(Outcome)
    )
    named = [
        gate.model_copy(
            update={"criterion": part.criterion, "text": f"{name(part.criterion)}: {gate.text}"}
        )
        for part in parts
        for gate in part.gates
    ]
    summary = judges.model_copy(
        update=base_fields(info, settings, named)
        | {
            "pairs": pair_counts(counts.tolist()),
            "outcomes": outcome_counts([0] * len(Outcome)),
            "valid": None if judges.valid is None else all(p.valid is not False for p in parts),
            "prompts": min(part.prompts for part in parts),
            "flagged": parts[0].flagged,
            "sampled_from": parts[0].sampled_from,
            "by_criterion": list(parts),
        }
        | {key: [] for key in ("matchups", "ratings", "strata")}
        | dict.fromkeys(("labels", "length", "position_advantage"))
    )
    words = {"sentences": _sentences(summary), "warnings": _warnings(parts)}
    return summary.model_copy(update=words)


def _sentences(summary: Summary) -> list[str]:
    parts = summary.by_criterion
    said = [coverage(summary)]
    for part in parts:
        # The rest of what is said of a criterion is the same for all, or is in the tables.
        lead = part.sentences.index(decision(part))
        own = part.sentences[lead:]
        usual = trust(part), choice(part)
        own = [line for line in own if not line.startswith(NEXT) and line not in usual]
        doubt = None
        if part.valid is False:
            doubt = joint_consistency(part) if part.by_judge else trust(part)
        said.append(f"{name(part.criterion)}: {' '.join(filter(None, [*own, doubt]))}")
    said += on_several_criteria(parts)
    step = next_step(summary, READ_SOME, prompted=True)
    return list(filter(None, [*said, step and step.replace("(--criteria)", "(--criterion)")]))


def _warnings(parts: Sequence[Summary]) -> list[str]:
    shared = [each for each in parts[0].warnings if all(each in part.warnings for part in parts)]
    return shared + [
        f"{name(part.criterion)}: {each}"
        for part in parts
        for each in part.warnings
        if each not in shared
    ]
