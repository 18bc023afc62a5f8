"""Takes from a run of several judges or criteria what its summary needs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from swapjudge.evidence import Evidence
from swapjudge.jobs.common.groups import groups_part
from swapjudge.jobs.common.pair_items import PairItems, problems_of, with_markup
from swapjudge.jobs.common.panel import Member, Panel
from swapjudge.jobs.common.people import people_part
from swapjudge.report.cautions import served_changed
from swapjudge.report.panel.compare import compare_judges
from swapjudge.report.panel.summarize import majority_figures, of_criteria
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summarize import summarize, with_words
from swapjudge.report.summary import RunInfo, Summary
from swapjudge.report.text import name
from swapjudge.runner.run_info import cost_of, run_info
from swapjudge.swap import Pass


class PanelFindings:
    """Gives functions that make the summary, and that refer to no job or table."""

    def __init__(
        self, panels: Sequence[Panel], whole: RunInfo, settings: ReportSettings, drawn: int | None
    ) -> None:
        """`whole` is what is known of the folder, and `drawn` the size that a sample is of."""
        self._panels, self._whole, self._settings, self._drawn = panels, whole, settings, drawn
        self._items = panels[0].members[0].items
        self._markup = None
        if settings.style_control:
            voters = [member.evidence for panel in panels for member in panel.members]
            furthest = min(voters, key=lambda each: np.count_nonzero(each.passes == Pass.PENDING))
            self._markup = with_markup(furthest, self._items).markup

    def summarizer(self) -> Callable[[], Summary]:
        panels, settings = self._panels, self._settings
        if len(panels) == 1:
            return self._of_panel(panels[0], self._whole_info(panels[0].members))
        parts = [self._of_panel(panel, self._info(panel.members)) for panel in panels]
        members = [member for panel in panels for member in panel.members]
        info = replace(self._whole_info(members), criteria=None)
        evidence, voters = [p.evidence for p in panels], [member.evidence for member in members]
        return lambda: of_criteria([part() for part in parts], evidence, voters, info, settings)

    def _of_panel(self, panel: Panel, info: RunInfo) -> Callable[[], Summary]:
        settings, drawn, criterion = self._settings, self._drawn, panel.criterion
        joint, groups = self._measured(panel.evidence), groups_part(panel, settings)
        people = people_part(panel) if len(self._panels) == 1 else lambda summary: summary
        evidence = [self._measured(member.evidence) for member in panel.members]
        infos = [self._info([member]) for member in panel.members]
        usd = [_usd_per_pair(member.items) for member in panel.members]

        def summary() -> Summary:
            alone = [
                summarize(_own_rows(each), its, settings, sampled_from=drawn)
                for each, its in zip(evidence, infos, strict=True)
            ]
            if len(alone) == 1:
                return groups(people(alone[0].model_copy(update={"criterion": criterion})))
            figures = majority_figures(joint, evidence, info, settings).model_copy(
                update={
                    "criterion": criterion,
                    "by_judge": alone,
                    "judge_comparison": compare_judges(alone, evidence, usd),
                    "sampled_from": drawn,
                }
            )
            return groups(people(with_words(figures, info, settings)))

        return summary

    def _measured(self, evidence: Evidence) -> Evidence:
        """Labels say which answer is better on the whole, and so fit none of several criteria."""
        label = evidence.label if len(self._panels) == 1 else np.full(len(evidence), np.nan)
        return replace(evidence, markup=self._markup, label=label)

    def _whole_info(self, members: Sequence[Member]) -> RunInfo:
        return replace(self._info(members), cost=self._whole.cost)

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


def _own_rows(evidence: Evidence) -> Evidence:
    """In an import, a judge may have only some of the pairs."""
    absent = (evidence.passes == Pass.UNPLANNED).all(axis=1) & ~evidence.identical
    return evidence.select(~absent) if absent.any() else evidence


def _usd_per_pair(items: PairItems) -> float | None:
    """What its replies have cost, here or where they were reused from, for two verdicts."""
    paid = [items.totals, *filter(None, [items.stored.ledger.reused.get(items.judge)])]
    usd, verdicts = sum(each.usd for each in paid), sum(each.verdicts for each in paid)
    return round(2 * usd / verdicts, 10) if verdicts and (usd or items.totals.judge.price) else None
