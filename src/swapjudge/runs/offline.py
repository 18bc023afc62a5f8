"""Reads a run folder without a call or a key."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from swapjudge.errors import SettingsError
from swapjudge.evidence import Evidence
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Summary
from swapjudge.runs.comparison import Comparison
from swapjudge.runs.deliver import Result
from swapjudge.runs.publish import publish
from swapjudge.runs.schedule import sequence_of
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import Manifest
from swapjudge.store.stored import StoredRun, open_run
from swapjudge.store.table import PairTable
from swapjudge.swap import Outcome


@contextmanager
def read_run(
    path: str | os.PathLike[str], settings: ReportSettings | None = None
) -> Iterator[StoredRun]:
    """Open a folder for reading, also while it is being written. `settings` amend the stored."""
    folder = RunFolder(path)
    try:
        manifest = Manifest.read(folder)
        # A run that left its batches running gave a reason as it ended.
        if manifest.status == "running" and not manifest.reason and not folder.is_locked():
            manifest.status = "interrupted"
            manifest.reason = "The process ended before the run did. The same command resumes."
        amended = settings.model_dump(mode="json", exclude_unset=True) if settings else {}
        manifest.report |= {"check": False, **amended}
        with open_run(folder, manifest) as stored:
            yield stored
    except OSError as error:
        raise SettingsError(f"The run folder {folder.path} cannot be read: {error}") from None


def stored_pairs(stored: StoredRun) -> tuple[Comparison, Evidence]:
    comparison = Comparison(stored, PairTable.read(stored.folder.pairs))
    return comparison, comparison.evidence(sequence_of(comparison.table, stored.manifest.seed))


def report_pairs(stored: StoredRun) -> Result[Summary]:
    comparison, evidence = stored_pairs(stored)
    note_lost_replies(stored.manifest, pending=Outcome.PENDING in evidence.outcomes)
    return publish(comparison, evidence, offline=True)


def note_lost_replies(manifest: Manifest, *, pending: bool) -> None:
    if pending and manifest.status == "complete":
        manifest.status = "failed"
        manifest.reason = "The journal lacks replies that it once held. The same command resumes."
