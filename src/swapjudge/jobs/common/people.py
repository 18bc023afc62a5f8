"""The labels that people gave for a run."""

from collections.abc import Callable

from swapjudge.jobs.common.panel import Panel
from swapjudge.report.summary import Summary
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import PairTable


def adopt_labels(stored: StoredRun, table: PairTable) -> None:
    """Lays the folder's stored labels over the input's."""


def people_part(panel: Panel) -> Callable[[Summary], Summary]:
    """What adds `people` to the panel's summary. It refers to no job or table."""
    return lambda summary: summary
