"""The end of every job: write what is derived, and decide the exit status."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

from swapjudge.engine.contract import Stop
from swapjudge.errors import SettingsError
from swapjudge.report.markdown import to_markdown
from swapjudge.report.summary import Status
from swapjudge.runs.results import PairResult
from swapjudge.store.folder import RunFolder, replacing


class Findings(Protocol):
    """What the summaries of all jobs have in common."""

    @property
    def status(self) -> Status: ...
    @property
    def reason(self) -> str | None: ...
    @property
    def sentences(self) -> list[str]: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def check(self) -> bool: ...
    @property
    def passed(self) -> bool: ...

    def model_copy(self, *, update: dict[str, Any]) -> Self: ...
    def model_dump_json(self, *, indent: int) -> str: ...


S = TypeVar("S", bound=Findings)


@dataclass(frozen=True)
class Result(Generic[S]):
    """A run's figures, and the folder that holds the rest."""

    folder: Path
    summary: S
    exit_status: int = field(repr=False)
    """What the command line would exit with."""

    def pairs(self) -> Iterator[PairResult]:
        """Each finished pair, as results.jsonl has it."""
        if not hasattr(self.summary, "pairs"):
            raise SettingsError("A run of choices holds no pairs. Its rows are in results.jsonl.")
        with RunFolder(self.folder).results.open("rb") as file:
            yield from (PairResult.model_validate_json(line) for line in file if line[-1:] == b"\n")

    def __str__(self) -> str:
        return "\n".join(self.summary.sentences)

    def _repr_markdown_(self) -> str:
        return to_markdown(self.summary)


def deliver(
    folder: RunFolder,
    summary: S,
    stop: Stop | None,
    *,
    judged: bool,
    results: Callable[[], None] | None,
    page: Callable[[], str] | None = None,
) -> Result[S]:
    """`results` writes results.jsonl; an offline report has none, as a run may be writing it."""
    try:
        with replacing(folder.summary) as file:
            file.write(summary.model_dump_json(indent=2).encode() + b"\n")
        if results:
            results()
        if page:
            with replacing(folder.report) as file:
                file.write(page().encode())
    except OSError as error:
        warning = f"The files in {folder.path} could not be brought up to date: {error}"
        summary = summary.model_copy(update={"warnings": [warning, *summary.warnings]})
        stop = stop or (Stop("failed", warning) if results else None)
    return Result(folder.path, summary, _exit_status(summary, stop, judged=judged))


def _exit_status(summary: Findings, stop: Stop | None, *, judged: bool) -> int:
    if stop and stop.status == "interrupted":
        return 130
    if stop and stop.needs_change:
        return 2
    if summary.status == "running":  # elsewhere, or in a provider's batch: too early for a gate
        return 3
    if summary.check and (not summary.passed or summary.status == "inconsistent"):
        return 4
    if stop or summary.status != "complete":
        return 3
    return 0 if judged else 2
