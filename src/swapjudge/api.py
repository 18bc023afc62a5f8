"""The Python interface. Its keywords are the command line's flags, with underscores.

What is imported under its own name is public too: see `swapjudge.__all__`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack, overload

from swapjudge import keywords
from swapjudge.analysis.diff.command import DiffSettings, diff_runs
from swapjudge.analysis.diff.summary import Diff as Diff
from swapjudge.analysis.export.command import ExportSettings, export_run
from swapjudge.analysis.label.command import LabelSettings, write_label_page
from swapjudge.analysis.power.command import plan_run
from swapjudge.analysis.power.plan import Plan as Plan
from swapjudge.analysis.power.plan import PlanSettings
from swapjudge.analysis.report import ReportCommand, report_one
from swapjudge.analysis.trend.command import TrendSettings, trend_of
from swapjudge.analysis.trend.summary import Trend as Trend
from swapjudge.errors import SettingsError
from swapjudge.fields import validated
from swapjudge.inputs.rows import Source
from swapjudge.jobs.best_of.dry_run import BestOfDryRun as BestOfDryRun
from swapjudge.jobs.best_of.job import BestOfJob
from swapjudge.jobs.best_of.summary import BestOfSummary as BestOfSummary
from swapjudge.jobs.choices.job import ChoicesJob
from swapjudge.jobs.choices.summary import ChoicesSummary as ChoicesSummary
from swapjudge.jobs.compare.job import CompareJob
from swapjudge.jobs.generate.dry_run import GenerateDryRun as GenerateDryRun
from swapjudge.jobs.generate.job import GenerateJob
from swapjudge.jobs.generate.summary import GenerateSummary as GenerateSummary
from swapjudge.jobs.imported.job import ImportSettings, import_judgments
from swapjudge.jobs.probe.job import ProbeJob
from swapjudge.jobs.probe.summary import ProbeSummary as ProbeSummary
from swapjudge.jobs.rank.dry_run import RankDryRun as RankDryRun
from swapjudge.jobs.rank.job import RankJob
from swapjudge.jobs.rank.report.summary import RankSummary as RankSummary
from swapjudge.jobs.screen.dry_run import ScreenDryRun as ScreenDryRun
from swapjudge.jobs.screen.job import ScreenJob
from swapjudge.jobs.screen.report.summary import ScreenSummary as ScreenSummary
from swapjudge.jobs.table import RUNNABLE
from swapjudge.keywords import PathLike
from swapjudge.report.dry_run import DryRun as DryRun
from swapjudge.report.pair_result import PairResult as PairResult
from swapjudge.report.summary import Summary as Summary
from swapjudge.runner.awaiting import in_thread
from swapjudge.runner.job import Job, S
from swapjudge.runner.outputs import Result as Result
from swapjudge.runner.run import dry_run_job, run_job
from swapjudge.stats.estimates import Estimate as Estimate


def run(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.RunKeywords]
) -> Result[Summary]:
    """Judge pairs, or resume doing so, in the run folder `out`.

    A source is a file, a folder, a DataFrame or any iterable of mappings. `judge` is a spec such
    as "openai/MODEL", or a function of (prompt, first, second) that returns "first", "second",
    "tie" or the probability of first. A run that stops early returns too: see `summary.status`.
    """
    return _run(CompareJob, sources, out, settings)


async def arun(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.RunKeywords]
) -> Result[Summary]:
    """`run`, without blocking the event loop. Cancelling it stops the run cleanly."""
    return await in_thread(run, sources, {"out": out, **settings})


def screen(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.ScreenKeywords]
) -> Result[ScreenSummary]:
    """Find the best of many candidates against `baseline`: see `summary.screen`."""
    return _run(ScreenJob, sources, out, settings)


async def ascreen(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.ScreenKeywords]
) -> Result[ScreenSummary]:
    """`screen`, without blocking the event loop."""
    return await in_thread(screen, sources, {"out": out, **settings})


def rank(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.RankKeywords]
) -> Result[RankSummary]:
    """Rate many models within `budget` or `max_calls`: see `summary.ratings` and `summary.rank`."""
    return _run(RankJob, sources, out, settings)


def best_of(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.BestOfKeywords]
) -> Result[BestOfSummary]:
    """Find the best and the worst of each prompt's answers. `export` writes the training pairs."""
    return _run(BestOfJob, sources, out, settings)


def generate(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.GenerateKeywords]
) -> Result[GenerateSummary]:
    """Ask a model for its answers, which `out` then holds in answers.jsonl.

    `model` is a spec such as "openai/MODEL", or a function from chat messages to a text.
    """
    return _run(GenerateJob, sources, out, settings)


def probe(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.ProbeKeywords]
) -> Result[ProbeSummary]:
    """Check a judge for known biases. Any sources add kinds of your own."""
    return _run(ProbeJob, sources, out, settings)


def choices(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.ChoicesKeywords]
) -> Result[ChoicesSummary]:
    """The swap test for a choice among several options."""
    return _run(ChoicesJob, sources, out, settings)


@overload
def dry_run(
    *sources: Source,
    command: Literal["run"] = "run",
    out: PathLike | None = None,
    **settings: Unpack[keywords.RunKeywords],
) -> DryRun: ...
@overload
def dry_run(
    *sources: Source,
    command: Literal["screen"],
    out: PathLike | None = None,
    **settings: Unpack[keywords.ScreenKeywords],
) -> ScreenDryRun: ...
@overload
def dry_run(
    *sources: Source,
    command: Literal["rank"],
    out: PathLike | None = None,
    **settings: Unpack[keywords.RankKeywords],
) -> RankDryRun: ...
@overload
def dry_run(
    *sources: Source,
    command: Literal["best-of"],
    out: PathLike | None = None,
    **settings: Unpack[keywords.BestOfKeywords],
) -> BestOfDryRun: ...
@overload
def dry_run(
    *sources: Source,
    command: Literal["probe"],
    out: PathLike | None = None,
    **settings: Unpack[keywords.ProbeKeywords],
) -> DryRun: ...
@overload
def dry_run(
    *sources: Source,
    command: Literal["choices"],
    out: PathLike | None = None,
    **settings: Unpack[keywords.ChoicesKeywords],
) -> DryRun: ...
@overload
def dry_run(
    *sources: Source,
    command: Literal["generate"],
    out: PathLike | None = None,
    **settings: Unpack[keywords.GenerateKeywords],
) -> GenerateDryRun: ...
def dry_run(*sources: Source, command: str = "run", **settings: Any) -> DryRun | ScreenDryRun:
    """What a command would send, cost and take. Makes no call and writes nothing."""
    if command not in RUNNABLE:
        raise SettingsError(f"command is {command!r}, and must be one of {', '.join(RUNNABLE)}.")
    job = RUNNABLE[command]
    dry: DryRun | ScreenDryRun = dry_run_job(job, sources, validated(job.settings_type, settings))
    return dry


def load(folder: PathLike, **settings: Unpack[keywords.LoadKeywords]) -> Result[Any]:
    """Report on a run folder offline. The summary is of the type that its command returns."""
    return report_one(folder, validated(ReportCommand, settings))


def trend(*folders: PathLike, **settings: Unpack[keywords.DiffKeywords]) -> Trend:
    """Each run's win rate and its change from the run before. The oldest folder comes first."""
    return trend_of(folders, validated(TrendSettings, settings))


def import_run(
    *sources: Source, out: PathLike, **settings: Unpack[keywords.ImportKeywords]
) -> Result[Summary]:
    """Make a run folder from judgments recorded elsewhere."""
    return import_judgments(sources, validated(ImportSettings, {"out": out, **settings}))


def export(folder: PathLike, **settings: Unpack[keywords.ExportKeywords]) -> int:
    """Write a run's results in another `format`. Returns the number of rows."""
    return export_run(folder, validated(ExportSettings, settings))


def label(folder: PathLike, **settings: Unpack[keywords.LabelKeywords]) -> Path:
    """Write a page on which a person labels a sample. `load(labels=...)` takes what it saves."""
    return write_label_page(folder, validated(LabelSettings, settings))


def diff(before: PathLike, after: PathLike, **settings: Unpack[keywords.DiffKeywords]) -> Diff:
    """Compare two checkpoints against one baseline, or two judges on the same answers."""
    return diff_runs(before, after, validated(DiffSettings, settings))


def plan(**settings: Unpack[keywords.PlanKeywords]) -> Plan:
    """The pairs, calls and cost needed to detect a `difference`, or what `pairs` can detect."""
    return plan_run(validated(PlanSettings, settings))


def _run(
    job: type[Job[S]], sources: Sequence[Source], out: PathLike, given: Mapping[str, Any]
) -> Result[S]:
    result = run_job(job, sources, validated(job.settings_type, {"out": out, **given}))
    # The folder is in order by now, and the caller's program must stop too.
    if result.summary.status == "interrupted":
        raise KeyboardInterrupt
    return result
