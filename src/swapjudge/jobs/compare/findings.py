"""Takes from a run what its summary needs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from swapjudge.errors import SettingsError
from swapjudge.evidence import Evidence
from swapjudge.jobs.common.groups import groups_part
from swapjudge.jobs.common.pair_input import refuse_gates_on_arbitrary_sides
from swapjudge.jobs.common.pair_items import PairItems, problems_of, with_markup
from swapjudge.jobs.common.panel import Member, Panel
from swapjudge.jobs.common.people import people_part
from swapjudge.jobs.compare.sample import Sample
from swapjudge.jobs.compare.saved_calibration import adopt_calibration
from swapjudge.report.cautions import served_changed
from swapjudge.report.early_stop import Stopping
from swapjudge.report.panel.compare import compare_judges
from swapjudge.report.panel.summarize import majority_figures, of_criteria
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summarize import summarize, with_words
from swapjudge.report.summary import RunInfo, Summary
from swapjudge.report.text import name
from swapjudge.runner.run_info import cost_of, run_info
from swapjudge.swap import Pass


class RunFindings:
    """Gives functions that make the summary. They refer to no job or table, which can be freed."""

    def __init__(
        self, panels: Sequence[Panel], sample: Sample | None, stopping: Stopping | None
    ) -> None:
        self._panels, self._stopping = panels, stopping
        self._members = members = [member for panel in panels for member in panel.members]
        self._items, stored = members[0].items, members[0].items.stored
        refuse_gates_on_arbitrary_sides(stored.manifest)
        self._saved = adopt_calibration(stored.manifest)
        self._settings = settings = ReportSettings.model_validate(stored.manifest.report)
        info = run_info(stored, problems_of(self._items, members[0].evidence), self._items.judge)
        if sample:
            sample.refuse_gates_on_missing_matchups(settings)
            info = replace(info, warnings=[*info.warnings, *sample.warnings()])
        if self._saved and len(members) > 1:
            raise SettingsError("--calibration takes one judge and one criterion.")
        self._whole, self._drawn = info, sample.drawn_from if sample else None
        self._markup = None
        if settings.style_control:
            voters = [member.evidence for member in members]
            furthest = min(voters, key=lambda each: np.count_nonzero(each.passes == Pass.PENDING))
            self._markup = with_markup(furthest, self._items).markup

    def summarizer(self) -> Callable[[], Summary]:
        panels, members, settings = self._panels, self._members, self._settings
        if len(members) == 1:
            only = self._on_criterion(panels[0], self._whole)
            return lambda: _as_whole_run(only())
        info = replace(self._info(members), cost=self._whole.cost)
        if len(panels) == 1:
            return self._on_criterion(panels[0], info)
        parts = [self._on_criterion(panel, self._info(panel.members)) for panel in panels]
        info = replace(info, criteria=None)
        evidence, voters = [p.evidence for p in panels], [member.evidence for member in members]
        return lambda: of_criteria([part() for part in parts], evidence, voters, info, settings)

    def _on_criterion(self, panel: Panel, info: RunInfo) -> Callable[[], Summary]:
        of_panel = self._of_majority if len(panel.members) > 1 else self._of_one_judge
        figures, groups = of_panel(panel, info), groups_part(panel, self._settings)
        people = people_part(panel) if len(self._panels) == 1 else lambda summary: summary
        return lambda: groups(people(figures()))

    def _of_one_judge(self, panel: Panel, info: RunInfo) -> Callable[[], Summary]:
        given = self._measured(panel.evidence), info, self._settings, self._saved
        figures = partial(summarize, *given, stopping=self._stopping, sampled_from=self._drawn)
        named = {"criterion": panel.criterion}
        return lambda: figures().model_copy(update=named)

    def _of_majority(self, panel: Panel, info: RunInfo) -> Callable[[], Summary]:
        settings, drawn, joint = self._settings, self._drawn, self._measured(panel.evidence)
        evidence = [self._measured(member.evidence) for member in panel.members]
        infos = [self._info([member]) for member in panel.members]
        usd = [_usd_per_pair(member.items) for member in panel.members]
        known = {"criterion": panel.criterion, "sampled_from": drawn}

        def summary() -> Summary:
            of_judge = partial(summarize, settings=settings, sampled_from=drawn)
            alone = list(map(of_judge, map(_own_rows, evidence), infos))
            comparison = compare_judges(alone, evidence, usd)
            more = known | {"by_judge": alone, "judge_comparison": comparison}
            figures = majority_figures(joint, evidence, info, settings).model_copy(update=more)
            return with_words(figures, info, settings)

        return summary

    def _measured(self, evidence: Evidence) -> Evidence:
        """Labels say which answer is better on the whole, and so fit none of several criteria."""
        label = evidence.label if len(self._panels) == 1 else np.full(len(evidence), np.nan)
        return replace(evidence, markup=self._markup, label=label)

    def _info(self, members: Sequence[Member]) -> RunInfo:
        stored, whole = self._items.stored, self._whole
        judges = list(dict.fromkeys(member.name for member in members))
        problems = Counter[str]()
        for member in members:
            found, whose = problems_of(member.items, member.evidence), f"{name(member.name)}: "
            problems.update({whose * (len(judges) > 1) + why: n for why, n in found.items()})
        first, *others = (run_info(stored, problems, member.items.judge) for member in members)
        numbers = [member.items.judge for member in members]
        info = replace(
            first, judge=", ".join(judges), cost=cost_of(stored, numbers), warnings=whole.warnings
        )
        if len(judges) == 1:
            return info
        served = sorted(whole.served_models)  # `whole` warns of a change in all judges but its own
        return replace(
            info,
            judge=f"majority of {len(judges)} judges",
            judge_fingerprint="+".join(sorted(i.judge_fingerprint for i in (first, *others))),
            criteria=first.criteria if all(i.criteria == first.criteria for i in others) else None,
            parameters={},
            served_models={},
            warnings=[*whole.warnings, *[served_changed(served, whole.judge)] * (len(served) > 1)],
        )


def _as_whole_run(summary: Summary) -> Summary:
    """One judge's figures on a named criterion stand both at the top and under that name."""
    named = [summary] if summary.criterion else []
    return summary.model_copy(update={"criterion": None, "by_criterion": named})


def _own_rows(evidence: Evidence) -> Evidence:
    """In an import, a judge may have only some of the pairs."""
    absent = (evidence.passes == Pass.UNPLANNED).all(axis=1) & ~evidence.identical
    return evidence.select(~absent) if absent.any() else evidence


def _usd_per_pair(items: PairItems) -> float | None:
    """What its replies have cost, here or where they were reused from, for two verdicts."""
    paid = [items.totals, *filter(None, [items.stored.ledger.reused.get(items.judge)])]
    usd, verdicts = sum(each.usd for each in paid), sum(each.verdicts for each in paid)
    return round(2 * usd / verdicts, 10) if verdicts and (usd or items.totals.judge.price) else None
