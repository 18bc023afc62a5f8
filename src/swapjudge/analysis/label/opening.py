"""Opens a run that can take labels."""

from collections.abc import Iterator
from contextlib import contextmanager

from swapjudge.errors import SettingsError
from swapjudge.jobs.common.panel import Panel
from swapjudge.jobs.table import open_pairs
from swapjudge.keywords import PathLike
from swapjudge.store.table import PairTable


@contextmanager
def open_panel(folder: PathLike) -> Iterator[Panel]:
    with open_pairs(folder, "label") as job:
        if len(job.panels) > 1:
            raise SettingsError(
                f"{job.stored.folder.path} judges by {len(job.panels)} criteria, and a label says "
                "which answer is better by one. Make a run with one criterion, and label that."
            )
        yield job.panels[0]


def whole_input(panel: Panel) -> PairTable:
    """With the pairs outside a --sample too."""
    items = panel.members[0].items
    is_sample = items.stored.manifest.job.get("sample")
    return PairTable.read(items.stored.folder.pairs) if is_sample else items.table
