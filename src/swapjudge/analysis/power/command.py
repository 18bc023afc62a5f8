"""`swapjudge plan`: the size of a run to come, perhaps from a pilot's folder."""

from collections import Counter
from pathlib import Path

from swapjudge.analysis.power.plan import Plan, PlanSettings, plan
from swapjudge.errors import SettingsError
from swapjudge.jobs.table import open_pairs
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summarize import summarize
from swapjudge.report.summary import Summary
from swapjudge.runner.run_info import run_info


def plan_run(settings: PlanSettings) -> Plan:
    return plan(settings, _pilot(settings.pilot) if settings.pilot else None)


def _pilot(path: Path) -> Summary:
    """From the journal, since the pilot may still be going. Nothing is written."""
    with open_pairs(path, "pilot") as job:
        info = run_info(job.stored, Counter(), job.pairs.judge)
        if len(job.panels) > 1 or len(job.panels[0].members) > 1:
            raise SettingsError(
                f"--pilot takes a run of one judge and one criterion, and {path} has several. Run "
                f"one of them with a new --out and --reuse {path}, which repeats no call."
            )
        return summarize(job.evidence, info, ReportSettings())
