"""`--reuse`: takes what other run folders hold of a job, and says what came of that."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from swapjudge.flows import Flow
from swapjudge.report.text import count, names
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.job import Job
from swapjudge.runner.replay import rounds_of
from swapjudge.runner.session import Session
from swapjudge.store.journal import Journal
from swapjudge.store.records import JournalLine
from swapjudge.store.rescue import close_journal
from swapjudge.store.reuse import OtherRun, ReusableReplies
from swapjudge.store.stored import StoredRun


def reuse_into_journal(session: Session, job: Job[Any], answers: JournalAnswers) -> str | None:
    """Returns what went wrong with the journal, if anything did."""
    journal = Journal(session.stored.folder.journal)
    try:
        reuse_before_sending(session, job, answers, journal.keep)
    finally:
        trouble = close_journal(journal, session.stored)
    return trouble


def reuse_before_sending(
    session: Session, job: Job[Any], answers: JournalAnswers, write: Callable[[JournalLine], None]
) -> None:
    """Takes each flow as far as the other folders can. Its later rounds reuse as they are sent."""
    if not (others := session.others):
        return
    with answers.reusing(others, write):
        due = sum(_first_calls_due(job, flow, answers) for flow in islice(job.flows(), job.limit))
        # A dry run prices the later rounds too, so it must know what they will reuse.
        if session.is_dry_run and (outlook := job.outlook()):
            due += sum(answers.is_due(key) for ask in outlook.later for key in job.keys(ask))
    note = session.progress.note
    if givers := [run for run in others.runs if run.taken]:
        taken = sum(run.taken for run in givers)
        replies = "1 reply" if taken == 1 else f"{taken:,} replies"
        places = names([str(run.folder.path) for run in givers])
        skipped = sum((run.skipped for run in others.runs), Counter[str]())
        left_out = f" Left out: {_listed(skipped)}." * bool(skipped)
        note(f"Reusing {replies} from {places} before any call.{left_out}")
    elif due and not job.stored.ledger.reused:
        for cause in _why_nothing(job.stored, others):
            note(f"Nothing is reused{cause}.")


def _first_calls_due(job: Job[Any], flow: Flow, answers: JournalAnswers) -> int:
    for now in rounds_of(flow, answers):
        if due := sum(answers.is_due(key) for ask in now.asks for key in job.keys(ask)):
            return due
    return 0


def _why_nothing(own: StoredRun, others: ReusableReplies, most: int = 3) -> Iterator[str]:
    if not others.runs:
        yield ": --reuse finds no other run folder"
    for run in others.runs[:most]:
        yield f" from {run.folder.path}: {_cause(own, run)}"
    if len(others.runs) > most:
        yield f" from {count(len(others.runs) - most, 'more folder')}"


def _cause(own: StoredRun, run: OtherRun) -> str:
    if run.manifest.is_imported:
        return "its judgments were imported, so it is not known what their judge was sent"
    if run.index is None:
        theirs, ours = run.manifest.judges, own.manifest.judges
        differences = min((one.differences(other) for one in theirs for other in ours), key=len)
        return f"its calls were asked for otherwise. What differs: {'; '.join(differences)}"
    if run.skipped:
        return f"its replies to these calls are {_listed(run.skipped)}"
    if not run.index:
        return "it has no replies yet"
    return "its judge is the same, but no call that is due has the same prompt and answers there"


def _listed(skipped: Counter[str]) -> str:
    return ", ".join(f"{n:,} {reason}" for reason, n in skipped.most_common())
