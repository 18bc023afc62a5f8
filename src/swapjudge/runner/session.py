"""One command's way to its judges: their transports, limits and budget, joined to the journal."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from swapjudge.calls import Quota
from swapjudge.engine.batch.contract import CANCELLED
from swapjudge.engine.budget import Budget, OnlineShare
from swapjudge.engine.contract import Limits, Stop
from swapjudge.engine.engine import Engine
from swapjudge.engine.pace import Pace
from swapjudge.errors import SettingsError
from swapjudge.inputs.rows import Source
from swapjudge.judges.base import Judge
from swapjudge.judges.cluster import ClusterJudge
from swapjudge.report.text import count
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.process_limits import connections_allowed
from swapjudge.runner.progress import Progress
from swapjudge.runner.recorder import JournalRecorder
from swapjudge.runner.send_thread import SendThread, Work
from swapjudge.setup.judge import Setup
from swapjudge.setup.settings import JobSettings
from swapjudge.store.journal import Journal
from swapjudge.store.rescue import close_journal
from swapjudge.store.reuse import ReusableReplies
from swapjudge.store.stored import StoredRun

_MOST_CONCURRENCY = 2048  # that a run finds by itself


@dataclass(frozen=True)
class Session:
    """A run folder that a command has opened, with that command's input, judges and settings."""

    stored: StoredRun
    sources: Sequence[Source]
    setups: Mapping[int, Setup]
    """By each judge's number in the folder."""
    settings: JobSettings
    progress: Progress
    others: ReusableReplies | None = None
    is_dry_run: bool = False

    def send(
        self, work: Work, answers: JournalAnswers, flush: Callable[[], None], lanes: int = 1
    ) -> Stop | None:
        """Run `work` with a recorder for each judge. `flush` is called about every second."""
        folder, ledger, progress = self.stored.folder, self.stored.ledger, self.progress
        journal = Journal(folder.journal)
        thread = SendThread(partial(self._recorders, journal, answers, lanes), work)
        progress.log(f"Started with {progress.done:,} of {progress.total:,} {progress.unit} done.")
        try:
            with progress.shown(folder) as show, answers.reusing(self.others, journal.keep):

                def tick(obstacle: str) -> None:
                    journal.sync()
                    if not journal.is_displaced:
                        flush()
                    show(ledger.usd, obstacle)

                stop = thread.run(tick, progress.note, self.settings.max_time)
                if stop and not stop.is_final and (note := self.open_batches()):
                    advice = "The same command collects them, and --cancel-batches cancels them."
                    stop = stop._replace(reason=f"{stop.reason} {note} {advice}")
                progress.log(f"Stopped: {stop.reason}" if stop else "Sent all that was due.")
        finally:
            trouble = close_journal(journal, self.stored)
        return Stop("failed", trouble) if trouble else stop

    def open_batches(self) -> str:
        """A sentence that names them, or nothing."""
        batches = self.stored.ledger.batches
        if not batches.by_tag:
            return ""
        names = [batch.id or batch.tag for batch in batches.by_tag.values()]
        shown = ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
        return f"Open batches ({shown}) hold {count(len(batches.by_key), 'call')}."

    def _recorders(
        self, journal: Journal, answers: JournalAnswers, lanes: int
    ) -> dict[int, JournalRecorder]:
        ledger, folder = self.stored.ledger, self.stored.folder.path
        budget = Budget(
            self.stored.manifest.budget, ledger.usd + ledger.unconfirmed_usd, ledger.usd
        )
        paces: dict[Hashable, Pace] = {}
        recorders: dict[int, JournalRecorder] = {}
        for index, setup in self.setups.items():
            settings = setup.settings or self.settings
            judges, is_proven = setup.connect(), ledger.judges[index].verdicts > 0
            limits = self._limits(setup, judges)
            share = OnlineShare(budget, index, lanes)
            engine = partial(
                Engine, judges, limits, budget, proven=is_proven, shared=paces, share=share
            )
            parts = (index, setup, answers, ledger, journal, self.progress, budget)
            has_open = any(batch.judge == index for batch in ledger.batches.by_tag.values())
            if setup.has_batches and (settings.batch or settings.cancel_batches or has_open):
                # Imported here, so that online runs start sooner.
                from swapjudge.runner.batch_recorder import BatchJournalRecorder

                recorders[index] = each = BatchJournalRecorder(*parts)
                each.transport = each.transport_for(setup, settings, engine(each), folder)
            else:
                recorders[index] = online = JournalRecorder(*parts)
                online.transport = engine(online)
                if settings.cancel_batches:
                    online.transport.stop(CANCELLED, 0)
        return recorders

    def _limits(self, setup: Setup, judges: Sequence[Judge]) -> Limits:
        settings, first = setup.settings or self.settings, setup.concurrency
        if isinstance(judges[0], ClusterJudge) and not settings.concurrency:
            first *= judges[0].workers
        most = (
            max(_MOST_CONCURRENCY, first) if setup.dialect and not settings.concurrency else first
        )
        most = connections_allowed(most, len(judges) * len(self.setups) if setup.dialect else 0)
        if most < first:
            event = f"Few files may be open, so only {most} calls go at once. See `ulimit -n`."
            self.progress.log(event, notable=True)
        return Limits(
            concurrency=most,
            first_concurrency=min(first, most),
            timeout=setup.timeout,
            retries=settings.retries,
            max_outage=settings.max_outage,
            is_patient="max_outage" in settings.model_fields_set,
            quota=Quota(settings.rpm, settings.tpm),
        )


def check_batch_settings(setups: Sequence[Setup], settings: JobSettings) -> None:
    own = [setup.settings or settings for setup in setups]
    in_batches = settings.cancel_batches or any(each.batch for each in own)
    if settings.no_wait and not in_batches:
        raise SettingsError("--no-wait goes with --batch or --cancel-batches.")
    if in_batches and not any(setup.has_batches for setup in setups):
        raise SettingsError(
            f"Batches need an openai/ or anthropic/ model, and this is {setups[0].record.name}."
        )
    if any(each.batch and len(set(each.base_url)) > 1 for each in own):
        raise SettingsError("--batch takes one --base-url.")
