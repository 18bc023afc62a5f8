"""`swapjudge report RUN RUN...`: the trend over several runs."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from swapjudge.analysis.diff.checkpoints import compare, gates_of
from swapjudge.analysis.diff.command import DiffSettings
from swapjudge.analysis.diff.differences import judge_differences, shown_differences
from swapjudge.analysis.diff.links import link_runs
from swapjudge.analysis.diff.shared_pairs import refuse_several_verdicts, run_of
from swapjudge.analysis.trend import tables as tables  # registers how a trend is laid out
from swapjudge.analysis.trend.series import Step, series_of
from swapjudge.analysis.trend.summary import Series, Trend, TrendRun
from swapjudge.analysis.trend.words import cautions, sentences
from swapjudge.errors import SettingsError
from swapjudge.jobs.common.pair_job import PairJob
from swapjudge.jobs.table import open_pairs
from swapjudge.keywords import PathLike
from swapjudge.report.gates import obstacle
from swapjudge.report.html.page import page_pieces
from swapjudge.report.html.page_file import write_page
from swapjudge.report.summary import Cost, Gate, Summary, WinRate, conclusion_fields
from swapjudge.report.text import name
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import Manifest
from swapjudge.swap import Policy

TrendSettings = DiffSettings


def trend_of(paths: Sequence[PathLike], settings: TrendSettings) -> Trend:
    folders = [RunFolder(path) for path in paths]
    policy = _policy(folders, settings)
    runs: list[TrendRun] = []
    matchups: list[list[WinRate]] = []
    steps: list[Step] = []
    ends: list[PairJob[Any]] = []  # the first run and the latest, so that memory does not grow
    for folder, label in zip(folders, _names(folders), strict=True):
        with open_pairs(folder.path, "diff") as job:
            summary: Summary = job.findings().summarize()
        about = dict(run_of(job.pairs))
        runs.append(TrendRun(**about, name=label, judged=summary.pairs.judged, cost=summary.cost))
        matchups.append(list(_own_rates(summary, policy)))
        if ends:
            steps.append(_step(ends[-1], job, policy))
        ends[1:] = [job]
    overall = _step(ends[0], ends[1], policy) if len(runs) > 2 else None
    series = series_of(matchups, steps, overall)
    gates = _gates(series, steps)
    trend = Trend(
        **conclusion_fields(gates, check=settings.check, show_all=settings.all),
        policy=policy,
        runs=runs,
        series=series,
        cost=_total([run.cost for run in runs]),
        page=settings.out and str(settings.out),
    )
    words = {"sentences": sentences(trend), "warnings": list(cautions(trend, steps))}
    trend = trend.model_copy(update=words)
    if settings.out:
        write_page(page_pieces(trend), settings.out)
    return trend


def _policy(folders: Sequence[RunFolder], settings: TrendSettings) -> Policy:
    """One for all the runs. This also finds a bad folder before any is replayed."""
    if not folders:
        raise SettingsError("A trend needs run folders, oldest first.")
    manifests = []
    for folder in folders:
        with folder.named_in_errors():
            manifests.append(Manifest.read(folder))
        refuse_several_verdicts(folder, manifests[-1])
    for one, other in pairwise(sorted(folder.path.resolve() for folder in folders)):
        if one == other:
            raise SettingsError(f"{one} is given twice. Name each run once, oldest first.")
    return settings.policy_for(manifests)


def _names(folders: Sequence[RunFolder]) -> list[str]:
    """Without the folders that they share. A link keeps its own name."""
    paths = [Path(os.path.normpath(folder.path.absolute())) for folder in folders]
    for parent in paths[0].parents:
        if all(parent in path.parents for path in paths):
            return [path.relative_to(parent).as_posix() for path in paths]
    return list(map(str, paths))


def _own_rates(summary: Summary, policy: Policy) -> Iterator[WinRate]:
    for matchup in summary.matchups:
        own = {key: getattr(matchup, key) for key in WinRate.model_fields}
        if policy != summary.policy:
            own["win_rate"] = getattr(matchup.by_policy, policy)
        yield WinRate(**own)


def _step(before: PairJob[Any], after: PairJob[Any], policy: Policy) -> Step:
    linked = link_runs(before, after)
    return Step(
        compare(before, after, linked, policy),
        judge_differences(before.pairs, after.pairs),
        list(shown_differences(linked.pairs)),
    )


def _gates(series: Sequence[Series], steps: Sequence[Step]) -> list[Gate]:
    if not steps:
        return [obstacle("data", "There is no earlier run to compare with.")]
    if steps[-1].other_judge:
        text = "The last run has another judge than the one before, so they cannot be compared."
        return [obstacle("judge", text)]
    last = [one.points[-1] for one in series if one.points[-1].run == len(steps)]
    rates, obstacles = [p.change for p in last if p.change], steps[-1].found.obstacles
    if lone := next(
        (p for p in last if p.no_change == "baseline" or not (rates or obstacles)), None
    ):
        text = f"The run before has no win rate against {name(lone.baseline)} to compare with."
        obstacles = [obstacle("baseline", text), *obstacles]
    return gates_of(rates, obstacles)


def _total(costs: Sequence[Cost]) -> Cost:
    """A reused reply cost its run nothing, so none counts twice."""
    totals = {}
    for key in Cost.model_fields.keys() - {"budget_usd"}:
        known = [value for cost in costs if (value := getattr(cost, key)) is not None]
        totals[key] = round(sum(known), 10) if known else None
    return Cost.model_validate(totals)
