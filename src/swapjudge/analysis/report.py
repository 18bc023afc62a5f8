"""`swapjudge report`: one run's figures, or the trend over several."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from swapjudge.analysis.label.intake import store_labels
from swapjudge.analysis.trend.command import TrendSettings, trend_of
from swapjudge.analysis.trend.summary import Trend
from swapjudge.errors import SettingsError
from swapjudge.fields import Paths, flag, setting
from swapjudge.jobs.rank.report.summary import RankSummary
from swapjudge.jobs.rank.report.words import rank_cautions
from swapjudge.jobs.screen.report.summary import ScreenSummary
from swapjudge.jobs.screen.report.words import screen_cautions
from swapjudge.jobs.table import report_run
from swapjudge.keywords import PathLike
from swapjudge.report.html.figures_only import figures_page, warnings_from_figures
from swapjudge.report.html.page_file import PageFile, write_page
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Summary
from swapjudge.runner.outputs import Result
from swapjudge.runner.run_info import AnswerWarnings
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import Manifest


class ReportCommand(ReportSettings):
    out: PageFile | None = setting(
        None, "Write an HTML page: the trend with its plot, or a copy of one run's page.", "FILE"
    )
    figures_only: PageFile | None = setting(
        None, "Write a small page with no prompt, answer or reply in it, fit to publish.", "FILE"
    )
    labels: Paths = setting(
        [],
        "Keep these labels in the run folder: a file saved from `swapjudge label`, a spreadsheet "
        "of ids and labels, or another run that has labels. Repeat it for each person.",
        "FILE",
    )


def report_runs(paths: Sequence[PathLike], settings: ReportCommand) -> Result[Any] | Trend:
    # A pattern such as runs/* also finds the page that was written there the night before.
    folders = [path for path in paths if not Path(path).is_file()] or paths
    if settings.labels:  # `--labels labels-*.json` gives the flag only the first file
        more = [Path(path) for path in paths if path not in folders]
        settings = settings.model_copy(update={"labels": [*settings.labels, *more]})
    paths = folders
    if len(paths) == 1:
        return report_one(paths[0], settings)
    given = settings.model_dump(include=settings.model_fields_set)
    if idle := sorted(given.keys() - TrendSettings.model_fields.keys()):
        raise SettingsError(f"{flag(idle[0])} applies to the report of one run, not to a trend.")
    return trend_of(paths, TrendSettings.model_validate(given))


def report_one(path: PathLike, settings: ReportCommand) -> Result[Any]:
    if settings.labels:
        store_labels(path, settings.labels)
    result = report_run(path, settings)
    if settings.out:
        with (folder := RunFolder(path)).named_in_errors():
            page = folder.report.read_bytes()
        write_page([page], settings.out)
    if settings.figures_only:
        faults = Manifest.read(RunFolder(path)).state(AnswerWarnings).answer_warnings
        write_page(figures_page(result.summary, faults), settings.figures_only)
    return result


warnings_from_figures.register(RankSummary, rank_cautions)


@warnings_from_figures.register
def _of_screen(summary: ScreenSummary) -> list[str]:
    of_pairs = warnings_from_figures.dispatch(Summary)
    return [*screen_cautions(summary.screen, summary), *of_pairs(summary)]
