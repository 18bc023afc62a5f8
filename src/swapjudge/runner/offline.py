"""Opens a job from its folder alone, without a call or a key, also while it is running."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import DONE
from swapjudge.runner.job import Job
from swapjudge.runner.replay import replay_stored
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import Manifest
from swapjudge.store.stored import open_run

J = TypeVar("J", bound=Job[Any])
_SILENT_SECONDS = 120  # a process that is not suspended tells of its progress every second


@contextmanager
def replayed_job(
    kind: type[J], folder: RunFolder, settings: ReportSettings | None = None, *, costs: bool = False
) -> Iterator[J]:
    """`settings` amend the run's own. With `costs`, the ledger keeps each call's."""
    with folder.named_in_errors():
        manifest = Manifest.read(folder)
        # A run that left its batches running gave a reason as it ended.
        if manifest.status == "running" and not manifest.reason:
            if folder.is_locked():
                manifest.reason = _still_going(folder)
            else:
                manifest.status = "interrupted"
                manifest.reason = "The process ended before the run did. The same command resumes."
        given = settings.model_fields_set & ReportSettings.model_fields.keys() if settings else ()
        manifest.report |= {"check": False, "all": False}  # those are for one command only
        manifest.report |= {name: getattr(settings, name) for name in given}
        with open_run(folder, manifest, keeps_costs=costs or kind.needs_costs) as stored:
            job = kind.from_folder(stored)
            if not job.is_finished(replay_stored(job)) and manifest.status in DONE:
                manifest.status = "failed"
                manifest.reason = (
                    "The journal lacks replies that it once held. The same command resumes."
                )
            yield job


def _still_going(folder: RunFolder) -> str | None:
    line, age = folder.progress() or ("", 0)
    if age > _SILENT_SECONDS:
        silence = timedelta(seconds=round(age))
        return f"The run's process is alive, but has shown no progress for {silence}."
    return f"The run is still going ({line})." if line else None
