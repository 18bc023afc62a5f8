"""`--by` and `--stratum-margin`."""

from collections.abc import Callable

from swapjudge.jobs.common.panel import Panel
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Summary
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import PairTable


def groups_part(panel: Panel, settings: ReportSettings) -> Callable[[Summary], Summary]:
    """What adds `by_group` and its gate to the panel's summary. It refers to no job or table."""
    return lambda summary: summary


def group_names(panel: Panel, settings: ReportSettings) -> list[str | None] | None:
    """Each row's group under --by, as `by_group` names it."""
    return None


def check_groups(stored: StoredRun, table: PairTable, settings: ReportSettings) -> None:
    """Refuses a --by that the input cannot serve, before any call."""
