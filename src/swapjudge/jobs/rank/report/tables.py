"""A leaderboard as tables and as a page."""

import math
from dataclasses import replace
from typing import Any

from swapjudge.jobs.rank.report.summary import Gap, RankSummary, RatedStratum
from swapjudge.jobs.rank.report.words import has_fresh_prompts, neighbours, progress
from swapjudge.report.document import Document, document_of
from swapjudge.report.html.intervals import Intervals, intervals
from swapjudge.report.html.page import pair_pictures, pictures_of
from swapjudge.report.judge_table import judge_details, judge_table
from swapjudge.report.rate_tables import ratings_table
from swapjudge.report.sentences import not_judged
from swapjudge.report.strata import STRATUM
from swapjudge.report.tables import Table, Where, rest_note, run_table
from swapjudge.report.text import MISSING, count, name, plain
from swapjudge.stats.estimates import MIN_PROMPTS
from swapjudge.stats.ratings import Rating

_MODELS = 30  # rows; here the board is the whole result
_STRATA = 5  # columns that fit a terminal
_STRATUM_NAME = 24  # characters of a heading
_WITHIN_REACH = 4  # times the calls so far; a forecast from a smaller lead is mere noise
_CLOSE_CALLS = 5
_CHARTED_STRATA = 12
_ENDINGS = {
    "max_calls": "--max-calls is reached",
    "budget": "the budget is used as far as is safe",
    "prompts": "there is nothing left to judge",
}


@document_of.register
def _of_rank(summary: RankSummary, rows: int) -> Document:
    rows = max(rows, _MODELS)
    tables = [_ratings(summary, rows), _by_stratum(summary, rows), _close_calls(summary)]
    tables.append(judge_table(summary))
    if summary.show_all:
        tables += [_leads(summary, rows), judge_details(summary)]
    return Document.of(summary, [*tables, _run(summary)])


@pictures_of.register
def _pictures(summary: RankSummary, document: Document, limit: int) -> dict[str, Any]:
    tables = [
        _by_stratum(summary, limit),
        _close_calls(summary),
        judge_table(summary),
        _run(summary),
    ]
    shown = replace(document, tables=[table for table in tables if table.rows])
    parts = pair_pictures(summary, summary, shown, [_leads(summary, limit)])
    notice = progress(summary)
    return parts | {
        "coverage": notice,
        "sentences": [line for line in parts["sentences"] if line != notice],
        "charts": _charts(summary, limit),
        "more_charts": [
            replace(chart, title=f"Ratings in {name(stratum.stratum)}")
            for stratum in _rated_strata(summary)[:_CHARTED_STRATA]
            for chart in _charts(summary, limit, ratings=stratum.ratings, position_advantage=None)
        ],
    }


def _charts(summary: RankSummary, limit: int, **figures: object) -> list[Intervals]:
    """That of the ratings, if there are any. The strata have too few swapped pairs for theirs."""
    return intervals(summary.model_copy(update={"strata": [], **figures}), limit)


def _ratings(summary: RankSummary, limit: int) -> Table:
    table = ratings_table(summary, limit)
    pairs = {each.model: each.pairs for each in summary.rank.models}
    rows = zip(table.rows, summary.ratings, strict=False)
    return replace(
        table,
        header=[*table.header, "pairs"],
        rows=[[*row, f"{pairs[rating.model]:,}"] for row, rating in rows],
    )


def _rated_strata(summary: RankSummary) -> list[RatedStratum]:
    """Those in which the leader is beaten come first, and then the largest."""
    upset = {each.stratum for each in summary.rank.upsets}
    rated = [stratum for stratum in summary.strata if stratum.ratings]
    return sorted(rated, key=lambda s: (s.stratum not in upset, -s.pairs.judged))


def _by_stratum(summary: RankSummary, limit: int) -> Table:
    rated = _rated_strata(summary)
    strata = rated if summary.show_all else rated[:_STRATA]
    models = [rating.model for rating in summary.ratings[:limit]] if rated else []
    columns = []
    for stratum in strata:
        # Only one group's ratings can be compared down a column.
        groups = [rating.group for rating in stratum.ratings]
        largest = max(sorted(set(groups)), key=groups.count)
        cells = {r.model: _with_margin(r) for r in stratum.ratings if r.group == largest}
        columns.append([cells.get(model, MISSING) for model in models])
    small = len(summary.strata) - len(rated)
    notes = [
        f"{STRATUM} Each column is fitted alone, and ± is half of a 95% interval.",
        "A dash: too few pairs." * any(MISSING in column for column in columns),
        f"Left out, with under {MIN_PROMPTS} prompts a model: {small:,} of the strata."
        * bool(small),
        rest_note(len(rated), len(strata), "strata"),
    ]
    return Table(
        "Ratings by stratum",
        ["model", *(plain(name(stratum.stratum), _STRATUM_NAME) for stratum in strata)],
        list(zip(map(name, models), *columns, strict=True)),
        note=" ".join(filter(None, notes)),
        leads=[{"model": model} for model in models],
    )


def _with_margin(rating: Rating) -> str:
    estimate = rating.rating
    return rating.extreme or f"{estimate.value:.0f} ±{estimate.high - estimate.value:.0f}"


def _gap_columns(gaps: list[Gap]) -> dict[str, list[str]]:
    return {
        "model": [name(gap.ahead) for gap in gaps],
        "next in rank": [name(gap.behind) for gap in gaps],
        "lead": [f"{gap.lead.value:.0f}" for gap in gaps],
        "95% interval": [f"{round(gap.lead.low)} to {round(gap.lead.high)}" for gap in gaps],
    }


def _meetings(gap: Gap) -> Where:
    return {"model": gap.ahead, "against": gap.behind}


def _close_calls(summary: RankSummary) -> Table:
    def factor(gap: Gap) -> float:
        lead = gap.lead
        return ((lead.high - lead.value) / lead.value) ** 2 if lead.value > 0 else math.inf

    can_go_on = summary.rank.ended_by != "prompts" and has_fresh_prompts(summary)
    open_gaps = [gap for gap in neighbours(summary) if can_go_on and gap.lead.low <= 0]
    near = [gap for gap in open_gaps if factor(gap) <= _WITHIN_REACH]
    shown = near if summary.show_all else near[:_CLOSE_CALLS]
    needed = [f"{math.ceil(10 * factor(gap)) / 10:.1f} times" for gap in shown]
    far = len(open_gaps) - len(near)
    return Table.of(
        "Where more calls would help",
        _gap_columns(shown) | {"calls needed": needed},
        "These leads, in Elo points, may still be chance. If one is real, so many times the calls "
        "so far have an even chance to show it.",
        rest_note(len(near), len(shown), "of them"),
        f"Too close to tell apart at any such cost: {count(far, 'more gap')}." * bool(far),
        names=2,
        leads=list(map(_meetings, shown)),
        deciding="calls needed",
    )


def _leads(summary: RankSummary, limit: int) -> Table:
    gaps = neighbours(summary)
    note = "In Elo points. Each interval holds alone; summary.json compares every two models."
    more = rest_note(len(gaps), limit, "gaps")
    columns, leads = _gap_columns(gaps[:limit]), list(map(_meetings, gaps[:limit]))
    return Table.of("Each model's lead", columns, note, more, names=2, leads=leads, deciding="lead")


def _run(summary: RankSummary) -> Table:
    board, pairs = summary.rank, summary.pairs
    judged = f"{pairs.judged:,} judged, on {count(summary.prompts, 'prompt')}"
    swapped = f"{summary.outcomes.swapped:,} of them in both orders"
    rows = [
        ("input", f"{count(len(board.models), 'model')}, {count(board.prompts, 'prompt')}"),
        ("pairs", "; ".join(filter(None, [judged, swapped, not_judged(pairs, explained=True)]))),
    ]
    if board.ended_by and summary.status == "complete":
        rows.append(("ended", _ENDINGS[board.ended_by]))
    if board.ended_by != "prompts":
        rows.append(("all matchups", f"would take {board.full_swap_calls:,} calls in both orders"))
    return run_table(summary, *rows)
