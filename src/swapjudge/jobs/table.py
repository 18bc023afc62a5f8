"""The table of jobs: what each kind of run folder holds, and what it is good for."""

import os
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from swapjudge.errors import SettingsError
from swapjudge.fields import flag
from swapjudge.jobs.best_of.job import BestOfJob
from swapjudge.jobs.choices.job import ChoicesJob
from swapjudge.jobs.common.pair_job import PairJob
from swapjudge.jobs.compare.job import CompareJob
from swapjudge.jobs.generate.job import GenerateJob
from swapjudge.jobs.imported.job import ImportJob
from swapjudge.jobs.probe.job import ProbeJob
from swapjudge.jobs.rank.job import RankJob
from swapjudge.jobs.screen.job import ScreenJob
from swapjudge.report.settings import ReportSettings
from swapjudge.runner.job import Job
from swapjudge.runner.offline import replayed_job
from swapjudge.runner.outputs import Result, report_job
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import Manifest

Use: TypeAlias = Literal["diff", "pilot", "label", "csv", "battles", "dpo", "best"]
_EXPORTS: tuple[Use, ...] = ("csv", "battles", "dpo")


class JobKind(NamedTuple):
    job: type[Job[Any]]
    what: str
    """Completes "This folder ...", and so says why it is of no use for the rest."""
    uses: tuple[Use, ...] = ()


JOBS = {
    entry.job.kind: entry
    for entry in (
        JobKind(CompareJob, "is a run", ("diff", "pilot", "label", *_EXPORTS)),
        JobKind(ImportJob, "is an import", ("diff", "pilot", "label", *_EXPORTS)),
        JobKind(
            ScreenJob,
            "is a screen, whose own verdicts decided which pairs were judged",
            _EXPORTS,
        ),
        JobKind(
            RankJob,
            "is a leaderboard, whose own verdicts decided which pairs were judged",
            _EXPORTS,
        ),
        JobKind(
            ProbeJob,
            "is a probe, whose answers are made to test a judge and come from no model",
            ("csv",),
        ),
        JobKind(
            ChoicesJob,
            "holds choices among several options, whose decisions are in its results.jsonl",
        ),
        JobKind(
            BestOfJob,
            "holds the best and the worst of each prompt's answers",
            ("csv", "dpo", "best"),
        ),
        JobKind(
            GenerateJob,
            "holds one model's answers, in answers.jsonl, for `swapjudge run` to judge",
        ),
    )
}
RUNNABLE = {kind: entry.job for kind, entry in JOBS.items() if entry.job is not ImportJob}
_REFUSALS: dict[Use, str] = {
    "diff": "diff compares runs and imports, and so does a trend.",
    "pilot": "--pilot takes a folder from `run` or `import`, and this is from `{kind}`.",
    "label": "Labels are for a folder from `run` or `import`.",
    **dict.fromkeys(_EXPORTS, "export writes pairs of answers."),
    "best": "--format best takes a folder from `best-of`.",
}


def report_run(path: str | os.PathLike[str], settings: ReportSettings) -> Result[Any]:
    """`swapjudge report`: the figures of a folder that any command made."""
    folder = RunFolder(path)
    entry = _entry(folder)
    if idle := sorted(settings.model_fields_set & entry.job.settings_type.unused):
        raise SettingsError(f"{flag(idle[0])} does not apply to the folder of `{entry.job.kind}`.")
    return report_job(entry.job, folder, settings)


def open_pairs(
    path: str | os.PathLike[str], use: Use, *, costs: bool = False
) -> AbstractContextManager[PairJob[Any]]:
    return cast("AbstractContextManager[PairJob[Any]]", open_job(path, use, costs=costs))


def open_job(
    path: str | os.PathLike[str], use: Use, *, costs: bool = False
) -> AbstractContextManager[Job[Any]]:
    """The job that made a folder, replayed, if it is fit for this use."""
    folder = RunFolder(path)
    entry = _entry(folder)
    if use not in entry.uses:
        has_csv = use in _EXPORTS and "csv" in entry.uses
        advice = "Export it with --format csv." if has_csv else _REFUSALS[use]
        raise SettingsError(f"{folder.path} {entry.what}. {advice.format(kind=entry.job.kind)}")
    return replayed_job(entry.job, folder, costs=costs)


def _entry(folder: RunFolder) -> JobKind:
    with folder.named_in_errors():
        kind = Manifest.read(folder).kind
    if kind not in JOBS:
        raise SettingsError(
            f"{folder.manifest} is of the kind {kind[:50]!r}, which this swapjudge does not know. "
            "A newer one may have made it: upgrade swapjudge."
        )
    return JOBS[kind]
