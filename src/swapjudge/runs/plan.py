"""`swapjudge plan`: the size of a run to come, perhaps from a pilot's folder."""

from collections import Counter
from pathlib import Path

from swapjudge.errors import SettingsError
from swapjudge.report.plan import Plan, PlanSettings, plan
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summarize import summarize
from swapjudge.report.summary import Summary
from swapjudge.runs.offline import read_run, stored_pairs
from swapjudge.runs.publish import facts_of


def plan_run(settings: PlanSettings) -> Plan:
    return plan(settings, _pilot(settings.pilot) if settings.pilot else None)


def _pilot(path: Path) -> Summary:
    """From the journal, since the pilot may still be going. Nothing is written."""
    with read_run(path) as stored:
        if (kind := stored.manifest.kind) not in ("run", "import"):
            raise SettingsError(
                f"--pilot takes a folder from `run` or `import`, and {path} is from `{kind}`."
            )
        _, evidence = stored_pairs(stored)
        return summarize(evidence, facts_of(stored, Counter()), ReportSettings())
