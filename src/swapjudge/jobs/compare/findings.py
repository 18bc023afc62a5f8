"""Takes from a run what its summary needs."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from swapjudge.errors import SettingsError
from swapjudge.jobs.common.groups import groups_part
from swapjudge.jobs.common.pair_input import refuse_gates_on_arbitrary_sides
from swapjudge.jobs.common.pair_items import problems_of, with_markup
from swapjudge.jobs.common.panel import Panel
from swapjudge.jobs.common.people import people_part
from swapjudge.jobs.compare.panel.findings import PanelFindings
from swapjudge.jobs.compare.sample import Sample
from swapjudge.jobs.compare.saved_calibration import adopt_calibration
from swapjudge.report.early_stop import Stopping
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summarize import summarize
from swapjudge.report.summary import Calibration, RunInfo, Summary
from swapjudge.runner.run_info import run_info


def summarizer_of(
    panels: Sequence[Panel], sample: Sample | None, stopping: Stopping | None
) -> Callable[[], Summary]:
    """It refers to no job or table, so their memory can be freed before it is called."""
    first, *others = (member for panel in panels for member in panel.members)
    stored = first.items.stored
    manifest = stored.manifest
    refuse_gates_on_arbitrary_sides(manifest)
    saved = adopt_calibration(manifest)
    settings = ReportSettings.model_validate(manifest.report)
    problems = problems_of(first.items, first.evidence)
    info = run_info(stored, problems, first.items.judge)
    if sample:
        sample.refuse_gates_on_missing_matchups(settings)
        info = replace(info, warnings=[*info.warnings, *sample.warnings()])
    drawn = sample.drawn_from if sample else None
    if not others:
        return _of_one_judge(panels[0], info, settings, saved, stopping, drawn)
    if saved:
        raise SettingsError("--calibration takes one judge and one criterion.")
    return PanelFindings(panels, info, settings, drawn).summarizer()


def _of_one_judge(
    panel: Panel,
    info: RunInfo,
    settings: ReportSettings,
    saved: Calibration | None,
    stopping: Stopping | None,
    drawn: int | None,
) -> Callable[[], Summary]:
    evidence, criterion = panel.evidence, panel.criterion
    if settings.style_control:
        evidence = with_markup(evidence, panel.members[0].items)
    people, groups = people_part(panel), groups_part(panel, settings)

    def summary() -> Summary:
        plain = summarize(evidence, info, settings, saved, stopping=stopping, sampled_from=drawn)
        found = groups(people(plain))
        named = [found.model_copy(update={"criterion": criterion})] if criterion else []
        return found.model_copy(update={"by_criterion": named})

    return summary
