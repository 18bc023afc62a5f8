"""What every job that sends calls does with its run folder: open it, send, and note the end."""

import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from swapjudge.calls import Quota
from swapjudge.engine.budget import Budget
from swapjudge.engine.contract import Limits, Stop
from swapjudge.engine.engine import Engine
from swapjudge.errors import SettingsError
from swapjudge.runs.progress import Progress
from swapjudge.runs.resume import manifest_for
from swapjudge.runs.sender import Backlog, Sender
from swapjudge.runs.settings import JobSettings
from swapjudge.runs.setup import Setup
from swapjudge.runs.sitting import Sitting, Work
from swapjudge.store.folder import RunFolder
from swapjudge.store.journal import Journal
from swapjudge.store.stored import StoredRun, open_run

_OTHER_FILES = 48


class Session:
    def __init__(
        self, stored: StoredRun, setups: Sequence[Setup], settings: JobSettings, progress: Progress
    ) -> None:
        self.stored = stored
        self.setups = setups
        self.settings = settings
        self.progress = progress
        self.backlogs = [
            Backlog(stored.ledger, setup.record.max_tokens, retry_failed=settings.retry_failed)
            for setup in setups
        ]

    def commit(self) -> None:
        """The input is valid: make the folder a run."""
        self.stored.manifest.write(self.stored.folder)
        self.stored.texts.commit()

    def send(self, work: Work, flush: Callable[[], None]) -> Stop | None:
        """Run `work` with a sender for each judge. `flush` is called a few times a second."""
        folder, ledger, progress = self.stored.folder, self.stored.ledger, self.progress
        journal = Journal(folder.journal)
        sitting = Sitting(lambda: self._senders(journal), work)
        progress.log(f"Started with {progress.done:,} of {progress.total:,} {progress.unit} done.")
        try:
            with progress.shown(folder.log) as show:

                def tick(obstacle: str) -> None:
                    journal.sync()
                    flush()
                    show(ledger.usd, obstacle)

                stop = sitting.run(tick, progress.note, self.settings.max_time)
                progress.log(f"Stopped: {stop.reason}" if stop else "Sent all that was due.")
        finally:
            unwritten = journal.close()
        return _rescued(unwritten, journal, folder) if unwritten else stop

    def conclude(self, stop: Stop | None) -> None:
        """Note how the run ended; without a `stop`, it is complete."""
        manifest = self.stored.manifest
        manifest.status, manifest.reason = (
            (stop.status, stop.reason) if stop else ("complete", None)
        )
        for account in self.stored.ledger.accounts:
            if account.parameters is not None:
                account.judge.parameters = account.parameters
        with suppress(OSError):  # a full disk is reported when the results are written
            manifest.write(self.stored.folder)

    def _senders(self, journal: Journal) -> list[Sender]:
        ledger, settings = self.stored.ledger, self.settings
        budget = Budget(self.stored.manifest.budget, ledger.usd + ledger.unconfirmed_usd)
        senders = []
        for index, (setup, backlog) in enumerate(zip(self.setups, self.backlogs, strict=True)):
            judges = setup.connect()
            sockets = len(judges) * len(self.setups) if setup.dialect else 0
            limits = Limits(
                concurrency=self._within_file_limit(setup.concurrency, sockets),
                max_tokens=setup.record.max_tokens,
                timeout=setup.timeout,
                retries=settings.retries,
                max_outage=settings.max_outage,
                quota=Quota(settings.rpm, settings.tpm),
            )
            sender = Sender(index, setup, backlog, ledger, journal, self.progress)
            proven = ledger.accounts[index].verdicts > 0
            sender.carrier = Engine(judges, limits, budget, sender, proven=proven)
            senders.append(sender)
        return senders

    def _within_file_limit(self, concurrency: int, pools: int) -> int:
        """Each pool of connections may grow to the concurrency, and each takes a descriptor."""
        if sys.platform == "win32" or not pools:
            return concurrency
        import resource

        needed = concurrency * pools + _OTHER_FILES
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < needed:
            with suppress(ValueError, OSError):
                raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
                soft = raised
        if not 0 <= soft < needed:
            return concurrency
        allowed = max(1, (soft - _OTHER_FILES) // pools)
        event = f"Only {soft} files may be open, so {allowed} calls go at once. See `ulimit -n`."
        self.progress.log(event, notable=True)
        return allowed


@contextmanager
def open_session(
    kind: str, setups: Sequence[Setup], settings: JobSettings, *, dry: bool = False
) -> Iterator[Session]:
    """A dry session reads the folder, if there is one, and leaves it as it is."""
    if settings.out is None and not dry:
        raise SettingsError("Name the run folder with --out.")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())) if dry else None
        folder = RunFolder(settings.out or scratch or "")
        try:
            if not dry:
                stack.enter_context(folder.locked())
            manifest = manifest_for(folder, kind, [setup.record for setup in setups], settings)
            stored = stack.enter_context(open_run(folder, manifest, scratch))
            yield Session(stored, setups, settings, Progress(quiet=settings.quiet))
            stack.close()
        except OSError as error:
            with suppress(OSError):
                stack.close()
            raise SettingsError(f"The run folder {folder.path} cannot be used: {error}") from None


def _rescued(unwritten: bytes, journal: Journal, folder: RunFolder) -> Stop:
    reason = f"The journal cannot be written: {journal.error}."
    with suppress(OSError):
        with tempfile.NamedTemporaryFile(
            prefix="swapjudge-", suffix=".jsonl", delete=False
        ) as file:
            file.write(unwritten)
        reason += f" Its last lines are in {file.name}: append them to {folder.journal} first."
    return Stop("failed", reason)
