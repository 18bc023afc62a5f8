"""Runs any job: sends it or estimates it."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from swapjudge.engine.contract import Stop
from swapjudge.errors import SettingsError
from swapjudge.flows import Round
from swapjudge.inputs.rows import Source
from swapjudge.runner.answers import JournalAnswers, calls_to_repeat
from swapjudge.runner.driver import Driver
from swapjudge.runner.estimate import estimate
from swapjudge.runner.job import Job, S
from swapjudge.runner.lanes import Lanes
from swapjudge.runner.outputs import Outputs, Result
from swapjudge.runner.process_limits import rare_collections
from swapjudge.runner.progress import Progress
from swapjudge.runner.replay import SkippedCalls, replay, replay_stored
from swapjudge.runner.resume import manifest_for
from swapjudge.runner.reuse import reuse_before_sending, reuse_into_journal
from swapjudge.runner.session import Session, check_batch_settings
from swapjudge.setup.judge import Setup
from swapjudge.setup.settings import JobSettings
from swapjudge.store.folder import RunFolder
from swapjudge.store.lines import LineStream
from swapjudge.store.reuse import ReusableReplies
from swapjudge.store.stored import open_run


def run_job(kind: type[Job[S]], sources: Sequence[Source], settings: JobSettings) -> Result[S]:
    """Send what the folder lacks, and write the report."""
    setups = kind.judges(settings)
    check_batch_settings(setups, settings)
    with locked_folder(settings.out) as folder:
        return _send_job(_opened(kind, sources, setups, settings, folder)).write()


def dry_run_job(kind: type[Job[Any]], sources: Sequence[Source], settings: JobSettings) -> Any:
    """Reads the folder, if there is one, and leaves it as it is."""
    setups = kind.judges(settings)
    check_batch_settings(setups, settings)
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(settings.out or scratch)
        opened = _opened(kind, sources, setups, settings, folder, Path(scratch))
        with folder.named_in_errors("used"), opened as (session, job):
            answers = _answers(job, settings)
            reuse_before_sending(session, job, answers, lambda line: None)
            return job.forecast(session, answers) or estimate(session, job, answers)


@contextmanager
def locked_folder(out: str | os.PathLike[str] | None) -> Iterator[RunFolder]:
    if out is None:
        raise SettingsError("Name the run folder with --out.")
    folder = RunFolder(out)
    with folder.named_in_errors("used"), rare_collections(), folder.locked():
        yield folder


@contextmanager
def _opened(
    kind: type[Job[S]],
    sources: Sequence[Source],
    setups: Sequence[Setup],
    settings: JobSettings,
    folder: RunFolder,
    staging: Path | None = None,
) -> Iterator[tuple[Session, Job[S]]]:
    manifest = manifest_for(folder, kind, [setup.record for setup in setups], settings)
    progress = Progress(quiet=settings.quiet)
    for note in dict.fromkeys(note for setup in setups for note in setup.notes):
        progress.note(note)
    costs = kind.needs_costs
    with open_run(folder, manifest, staging, keeps_costs=costs, needs_texts=True) as stored:
        others = None
        if settings.reuse:
            others = ReusableReplies(stored, settings.reuse, verdicts_only=settings.retry_failed)
        numbered = {manifest.judges.index(setup.record): setup for setup in setups}
        session = Session(stored, sources, numbered, settings, progress, others, bool(staging))
        yield session, kind.from_input(session, settings)


def _send_job(opened: AbstractContextManager[tuple[Session, Job[S]]]) -> Outputs[S]:
    with opened as (session, job):
        stored, manifest, folder = session.stored, session.stored.manifest, session.stored.folder
        SkippedCalls.keep(manifest, ())
        manifest.write(folder)  # the input is valid, so the folder becomes a run
        stored.texts.commit()
        job.save()
        stop = job.ending(*_send_what_is_due(session, job))
        if (not stop or stop.status == "decided") and (note := session.open_batches()):
            session.progress.note(f"{note} They are not needed now; --cancel-batches cancels them.")
        manifest.status, manifest.reason = stop[:2] if stop else ("complete", None)
        for totals in stored.ledger.judges:
            if totals.parameters is not None:
                totals.judge.parameters = totals.parameters
        with suppress(OSError):  # a full disk is reported when the results are written
            manifest.write(folder)
        return Outputs(job, stop)


def _send_what_is_due(session: Session, job: Job[Any]) -> tuple[Stop | None, bytearray]:
    """Returns why sending stopped, if it did, and which flows the journal takes to their end."""
    progress, manifest = session.progress, job.stored.manifest
    answers = _answers(job, session.settings)
    if session.others and (trouble := reuse_into_journal(session, job, answers)):
        return Stop("failed", trouble), replay(job, answers)
    stops: list[Stop] = []

    def observe(now: Round, is_complete: bool) -> None:
        for ask in now.asks if is_complete and not stops else ():
            if (line := job.result(ask)) and (stop := job.observe(ask, line, progress)):
                stops.append(stop)

    ended = replay(job, answers, observe if job.may_stop_early else None)
    sample = ended[: job.limit]
    progress.unit, progress.total, progress.done = f"{job.unit}s", len(sample), sum(sample)
    if all(sample) and not (session.settings.cancel_batches and session.open_batches()):
        return None, ended
    if stops and not all(sample):
        return stops[0], ended
    job.describe(progress, answers)
    lines = LineStream(job.stored.folder.results)
    driver = (Lanes if job.lanes else Driver)(job, answers, ended, progress, lines)

    def flush() -> None:
        lines.flush()
        if SkippedCalls.keep(manifest, driver.skipped):  # for a report on the running job
            with suppress(OSError):  # the journal tells of a full disk
                manifest.write(job.stored.folder)

    stop = driver.explained(session.send(driver.send, answers, flush, len(job.lanes) or 1))
    SkippedCalls.keep(manifest, filter(answers.is_due, driver.skipped))
    return stop, replay_stored(job)


def _answers(job: Job[Any], settings: JobSettings) -> JournalAnswers:
    repeats = calls_to_repeat(job.stored.ledger, retry_failed=settings.retry_failed)
    return JournalAnswers(job.stored.ledger, job.keys, repeats=repeats)
