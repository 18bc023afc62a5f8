"""The end of every job: write what is derived from the journal, and decide the exit status."""

import gc
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic

from swapjudge.engine.contract import Stop
from swapjudge.errors import SettingsError
from swapjudge.report.html.page import page_pieces
from swapjudge.report.notebook import InNotebook
from swapjudge.report.pair_result import PairResult
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import DONE, BaseSummary, Conclusions, Summary
from swapjudge.runner.job import Job, S
from swapjudge.runner.offline import replayed_job
from swapjudge.runner.rows import rows_of
from swapjudge.store.folder import RunFolder, replacing
from swapjudge.store.lines import write_lines
from swapjudge.store.manifest import Manifest

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped]

_LARGE_RUN = 20_000  # replies; below that, a collection costs more than its memory is worth


@dataclass(frozen=True)
class Result(InNotebook, Generic[S]):
    """A run's figures, and the folder that holds the rest."""

    folder: Path
    summary: S
    exit_status: int = field(repr=False)
    """What the command line would exit with."""
    _kind: type[Job[Any]] | None = field(default=None, repr=False, compare=False)

    def pairs(self) -> Iterator[PairResult]:
        """Each pair that is finished by now, once, in the form of results.jsonl."""
        if not (self._kind and hasattr(self.summary, "pairs")):
            raise SettingsError("This run holds no pairs. Its rows are in results.jsonl.")
        with replayed_job(self._kind, RunFolder(self.folder)) as job:
            yield from map(PairResult.model_validate, job.results())

    def to_pandas(self) -> "DataFrame":
        """A row for each pair that is finished by now, with its texts, its score and the judge's
        explanations. In a run without pairs, a row for each of its prompts."""
        try:
            from pandas import DataFrame
        except ImportError:
            raise SettingsError(
                "to_pandas() needs pandas. Run: python -m pip install pandas"
            ) from None
        assert self._kind
        scoring = {"on_flip": self.summary.policy} if isinstance(self.summary, Summary) else {}
        settings = ReportSettings.model_validate(scoring)
        with replayed_job(self._kind, RunFolder(self.folder), settings) as job:
            names, rows = rows_of(job)
            return DataFrame(list(rows), columns=names)

    def __str__(self) -> str:
        return "\n".join(self.summary.sentences)

    def _findings(self) -> Conclusions:
        return self.summary


class _OutdatedError(Exception):
    """The run ended while an offline report was being made, and has written a newer one."""


class Outputs(Generic[S]):
    """Takes what the derived files need from a replayed job, and writes them once that is gone."""

    def __init__(self, job: Job[S], stop: Stop | None = None, *, is_offline: bool = False) -> None:
        """An offline report leaves results.jsonl alone, as a run may be writing it."""
        self._kind, self._folder = type(job), job.stored.folder
        self._stop, self._is_offline = stop, is_offline
        self._file_stamp = job.stored.manifest.file_stamp
        ledger = job.stored.ledger
        self._is_large = ledger.replies + ledger.reused_replies > _LARGE_RUN
        self._error: OSError | None = None
        try:
            if not is_offline:
                write_lines(self._folder.results, job.results())
        except OSError as error:
            self._error = error
        self._findings = job.findings()

    def write(self) -> Result[S]:
        if self._is_large:
            gc.collect()  # the job's pairs and verdicts make room for the statistics
        summary, folder = self._findings.summarize(), self._folder
        stop = None if summary.status == "decided" else self._stop
        try:
            self._replace(folder.summary, [summary.model_dump_json(indent=2).encode(), b"\n"])
            self._replace(folder.report, page_pieces(summary, self._findings.browser))
        except _OutdatedError:
            pass
        except OSError as error:
            self._error = error
        if self._error:
            warning = f"The files in {folder.path} could not be brought up to date: {self._error}"
            summary = summary.model_copy(update={"warnings": [warning, *summary.warnings]})
            stop = stop or (None if self._is_offline else Stop("failed", warning))
        status = _exit_status(summary, stop, has_result=self._findings.has_result)
        return Result(folder.path, summary, status, self._kind)

    def _replace(self, path: Path, pieces: list[bytes]) -> None:
        with replacing(path, before_move=self._refuse_if_outdated) as file:
            file.writelines(pieces)

    def _refuse_if_outdated(self) -> None:
        if self._is_offline:
            now = Manifest.read(self._folder)
            if now.file_stamp != self._file_stamp and (now.status != "running" or now.reason):
                raise _OutdatedError


def report_job(kind: type[Job[S]], folder: RunFolder, settings: ReportSettings) -> Result[S]:
    """The report of a folder, offline."""
    return _gathered(kind, folder, settings).write()


def _gathered(kind: type[Job[S]], folder: RunFolder, settings: ReportSettings) -> Outputs[S]:
    with replayed_job(kind, folder, settings) as job:
        return Outputs(job, is_offline=True)


def _exit_status(summary: BaseSummary, stop: Stop | None, *, has_result: bool) -> int:
    if stop and stop.status == "interrupted":
        return 130
    if stop and stop.needs_change:
        return 2
    if summary.status == "running":  # elsewhere, or in a provider's batch: too early for a gate
        return 3
    if summary.check and (not summary.passed or summary.status == "inconsistent"):
        return 4
    if stop or summary.status not in DONE:
        return 3
    return 0 if has_result else 2
