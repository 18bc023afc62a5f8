"""The table of commands. Each imports its code only when it is asked for, so as to start fast."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

_GATES = "figures and gates"
_JUDGING = "FILE... --judge SPEC --out RUN [options]"
_RUN_FOLDER = {"RUN": "A run folder."}

Groups = Mapping[str, Any]
"""For each heading in the help, a part of the settings' model, or the names of some settings."""


class Command(NamedTuple):
    usage: str
    arguments: Mapping[str, str]
    """The help of each, by its name. FILE... takes one or more, and [FILE...] any number."""
    settings: type[Any]
    groups: Groups
    run: Callable[..., Any]
    """Takes the arguments and then the settings, as does `dry_run`."""
    dry_run: Callable[..., Any] | None = None
    has_summary: bool = True


COMMANDS: dict[str, Callable[[], Command]] = {}


def _command(load: Callable[[], Command]) -> Callable[[], Command]:
    """The function's name is the command's, and its docstring the command's description."""
    COMMANDS[load.__name__.strip("_").replace("_", "-")] = load
    return load


def _job(job: Any, files: Mapping[str, str], groups: Groups, usage: str = _JUDGING) -> Command:
    from swapjudge.report.settings import ReportSettings
    from swapjudge.runner.run import dry_run_job, run_job
    from swapjudge.setup.judge_settings import JudgeSettings
    from swapjudge.setup.settings import SendSettings

    first = {} if "judge" in job.settings_type.unused else {"judge": JudgeSettings}
    last = "report" if "check" in job.settings_type.unused else _GATES
    groups = {**first, **groups, "money, pace and faults": SendSettings, last: ReportSettings}
    run, dry_run = partial(run_job, job), partial(dry_run_job, job)
    return Command(usage, files, job.settings_type, groups, run, dry_run)


@_command
def _run() -> Command:
    """Judge every pair in both orders."""
    from swapjudge.jobs.common.pair_input import InputSettings
    from swapjudge.jobs.compare.job import CompareJob
    from swapjudge.jobs.compare.settings import PanelSettings, SampleSettings

    files = {"FILE...": "Pairs, or one answer file for each model; - is standard input."}
    groups = {
        "several judges or criteria": PanelSettings,
        "input": InputSettings,
        "what to judge": SampleSettings,
    }
    return _job(CompareJob, files, groups)


@_command
def _screen() -> Command:
    """Find the best of many models for a small share of the calls."""
    from swapjudge.jobs.common.pair_input import InputSettings
    from swapjudge.jobs.screen import settings
    from swapjudge.jobs.screen.job import ScreenJob

    usage = "FILE... --baseline NAME --judge SPEC --out RUN [options]"
    files = {"FILE...": "One answer file for each model, or pairs that each hold the baseline."}
    groups = {
        "stages": settings.StageSettings,
        "a cheaper screen": settings.ScreenerSettings,
        "input": InputSettings,
    }
    return _job(ScreenJob, files, groups, usage)


@_command
def _best_of() -> Command:
    """Make a training pair from the best and the worst of each prompt's answers."""
    from swapjudge.jobs.best_of.job import BestOfJob
    from swapjudge.jobs.best_of.read import SampleInput

    files = {"FILE...": "Rows of a prompt and a list `answers`, or a row for each sample."}
    return _job(BestOfJob, files, {"input": SampleInput})


@_command
def _rank() -> Command:
    """Rate many models without a baseline, within a budget."""
    from swapjudge.jobs.common.pair_input import InputSettings
    from swapjudge.jobs.rank.job import RankJob

    usage = "FILE... --judge SPEC --out RUN (--budget USD | --max-calls N) [options]"
    files = {"FILE...": "One answer file for each model, or a folder of them."}
    groups = {"limit": ("max_calls",), "input": InputSettings}
    return _job(RankJob, files, groups, usage)


@_command
def _generate() -> Command:
    """Ask a model for its answers to a file of prompts."""
    from swapjudge.jobs.generate.job import GenerateJob
    from swapjudge.jobs.generate.settings import SERVER

    usage = "PROMPTS... --model SPEC --out RUN [--name NAME] [--samples N] [options]"
    files = {"PROMPTS...": "Files of prompts or questions; - is standard input."}
    model = ("model", "name", "system", "samples", *SERVER)
    return _job(GenerateJob, files, {"model": model, "input": ("column", "limit")}, usage)


@_command
def _report() -> Command:
    """Show a run's figures, or the trend over several; offline, also while they go on."""
    from swapjudge.analysis.report import ReportCommand, report_runs

    runs = {"RUN...": "A run folder; or several, oldest first, for a trend."}
    groups = {f"{_GATES}; without a flag, the run's own": ReportCommand}
    return Command("RUN... [options]", runs, ReportCommand, groups, report_runs)


@_command
def _import() -> Command:
    """Make a run folder from judgments recorded elsewhere."""
    from swapjudge.jobs.imported.job import ImportInput, ImportSettings, import_judgments
    from swapjudge.report.settings import ReportSettings

    files = {
        "FILE...": "Replies, MT-Bench or Arena-Hard judgments, AlpacaEval annotations or battles; "
        "- is standard input."
    }
    groups = {"input": ImportInput, _GATES: ReportSettings}
    return Command("FILE... --out RUN [options]", files, ImportSettings, groups, import_judgments)


@_command
def _export() -> Command:
    """Write a run's results as CSV, battles or training pairs."""
    from swapjudge.analysis.export.command import ExportSettings, export_run

    usage, groups = "RUN --format FORMAT [options]", {"output": ExportSettings}
    return Command(usage, _RUN_FOLDER, ExportSettings, groups, export_run, has_summary=False)


@_command
def _label() -> Command:
    """Write a page on which a person labels a sample, to check the judge against."""
    from swapjudge.analysis.label.command import LabelSettings, write_label_page

    usage, groups = "RUN [--sample N] [--out FILE]", {"the page": LabelSettings}
    return Command(usage, _RUN_FOLDER, LabelSettings, groups, write_label_page, has_summary=False)


@_command
def _plan() -> Command:
    """Work out the pairs, calls and cost needed to detect a difference."""
    from swapjudge.analysis.power.command import plan_run
    from swapjudge.analysis.power.plan import PlanSettings

    usage = "(--difference D | --pairs N) [--pilot RUN] [options]"
    return Command(usage, {}, PlanSettings, {"the question": PlanSettings}, plan_run)


@_command
def _diff() -> Command:
    """Compare two checkpoints against one baseline, or two judges on the same answers."""
    from swapjudge.analysis.diff.command import DiffSettings, diff_runs

    runs = {
        "BEFORE": "The run folder to compare against.",
        "AFTER": "The run folder with the change.",
    }
    return Command("BEFORE AFTER [options]", runs, DiffSettings, {_GATES: DiffSettings}, diff_runs)


@_command
def _probe() -> Command:
    """Check a judge for known biases, with minimal pairs."""
    from swapjudge.jobs.probe.job import ProbeInput, ProbeJob

    usage = "[FILE...] --judge SPEC --out RUN [options]"
    files = {"[FILE...]": "Kinds of your own, to add."}
    return _job(ProbeJob, files, {"pairs": ProbeInput}, usage)


@_command
def _choices() -> Command:
    """The swap test for a choice among several options."""
    from swapjudge.jobs.choices.job import ChoicesInput, ChoicesJob

    files = {"FILE...": "Prompts with their options."}
    return _job(ChoicesJob, files, {"input": ChoicesInput})
