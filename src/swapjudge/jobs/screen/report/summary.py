"""A screen's summary: the content of its summary.json."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from swapjudge.evidence import Evidence
from swapjudge.jobs.screen.report.pictures import screen_pictures
from swapjudge.jobs.screen.report.tables import measured_on, screen_tables
from swapjudge.jobs.screen.report.words import screen_cautions, screen_sentences
from swapjudge.jobs.screen.rule.result import ScreenResult
from swapjudge.report.cautions import cautions
from swapjudge.report.document import Document, document_of
from swapjudge.report.gates import gates
from swapjudge.report.html.page import pair_pictures, pictures_of
from swapjudge.report.judge_table import calibration_table, judge_details
from swapjudge.report.rate_tables import other_rates
from swapjudge.report.sentences import not_judged
from swapjudge.report.settings import ReportSettings
from swapjudge.report.strata import rates_by_stratum
from swapjudge.report.summarize import summarize
from swapjudge.report.summary import Gate, Matchup, RunInfo, Summary, Tally
from swapjudge.report.tables import Table, run_table
from swapjudge.report.tallies import tallies
from swapjudge.report.withheld import withheld_warnings
from swapjudge.stats.estimates import Groups


class ScreenSummary(Summary):
    """`pairs` and `outcomes` count every pair that the screen asked for, so that no loss is hidden.

    The screen chose those pairs by their scores, so the estimates rest on validation alone. Until
    that begins there are no matchups, and the judge's figures are those of the opening check.
    """

    screen: ScreenResult
    validation: Tally | None
    """The finalists' pairs on the held-out prompts."""
    screening_judge: str | None
    """The judge of the check and the screen, where that or its prompt is not the main one."""


class Samples(NamedTuple):
    asked: Evidence
    check: Evidence
    validation: Evidence


def summarize_screen(
    screen: ScreenResult,
    samples: Samples,
    info: RunInfo,
    settings: ReportSettings,
    screening_judge: str | None,
) -> ScreenSummary:
    validated = any(row.validated_prompts for row in screen.candidates)
    fair = summarize(samples.validation if validated else samples.check, info, settings)
    groups = Groups.of(samples.asked.cluster)
    (asked,) = tallies(samples.asked, groups, info.order, settings.min_consistency)
    matchups = _matchups(screen, fair) if validated else []
    screen = _without_unfair_rates(screen, matchups)
    checks = _gates(screen, asked, matchups, settings)
    figures = {
        "pairs": asked.pairs,
        "flagged": int(np.count_nonzero(samples.asked.flagged)),
        "valid": screen.valid,
        "matchups": matchups,
        "ratings": [],
        "notes": fair.notes if validated else [],
        "calibration": fair.calibration if validated else None,
        "strata": [stratum for stratum in fair.strata if validated and stratum.pairs.total],
        "gates": checks,
        "passed": all(gate.passed for gate in checks),
    }
    summary = fair.model_copy(update=figures)
    words = {
        "sentences": screen_sentences(
            screen, summary, fair, screening_judge, prompted=info.prompted
        ),
        "warnings": [
            *info.warnings,
            *screen_cautions(screen, summary),
            *withheld_warnings(summary, settings),
            *cautions(summary),
        ],
    }
    tally = Tally(**{field: getattr(fair, field) for field in Tally.model_fields})
    return ScreenSummary(
        **dict(summary) | words | {"outcomes": asked.outcomes},
        screen=screen,
        validation=tally if validated else None,
        screening_judge=screening_judge,
    )


def _matchups(screen: ScreenResult, fair: Summary) -> list[Matchup]:
    """Under `average`, with the screen's own intervals, which hold for all finalists together."""
    if fair.policy != "average":
        return fair.matchups
    rates = {row.model: row.win_rate for row in screen.candidates}
    return [
        each.model_copy(update={"win_rate": each.win_rate and rates[each.model_a]})
        for each in fair.matchups
    ]


def _without_unfair_rates(screen: ScreenResult, matchups: list[Matchup]) -> ScreenResult:
    """Where most of a finalist's pairs were lost, the rest are no fair sample."""
    lost = {m.model_a for m in matchups if m.lost > m.judged + m.identical}
    candidates = [
        row.model_copy(update={"win_rate": None, "by_stratum": []}) if row.model in lost else row
        for row in screen.candidates
    ]
    return screen.model_copy(update={"candidates": candidates})


def _gates(
    screen: ScreenResult, asked: Tally, matchups: list[Matchup], settings: ReportSettings
) -> list[Gate]:
    """Only the winner has to be better than the baseline."""
    rates = [rate for rate in (screen.consistency, screen.early_consistency) if rate]
    deciding = rates[0] if rates else None
    if screen.valid is False:
        deciding = min(rates, key=lambda rate: rate.value)
    winner = [matchup for matchup in matchups if matchup.model_a == screen.winner]
    return gates(asked.model_copy(update={"consistency": deciding}), winner, settings)


@document_of.register
def _of_screen(summary: ScreenSummary, rows: int) -> Document:
    tables = screen_tables(summary.screen, summary, summary.screening_judge, rows)
    if summary.show_all:
        tables += [
            *_more(summary, rows),
            judge_details(summary),
            calibration_table(summary.calibration),
        ]
    return Document.of(summary, [*tables, _run(summary)], summary.notes)


@pictures_of.register
def _pictures(summary: ScreenSummary, document: Document, limit: int) -> dict[str, Any]:
    fair = summary.model_copy(update=dict(summary.validation or {}))
    tables = [
        *screen_tables(summary.screen, summary, summary.screening_judge, limit),
        _run(summary),
    ]
    shared = pair_pictures(summary, fair, replace(document, tables=tables), _more(summary, limit))
    more = [table.within(measured_on(summary.screen)) for table in shared["more_tables"]]
    return shared | screen_pictures(summary.screen, limit) | {"more_tables": more}


def _more(summary: ScreenSummary, limit: int) -> list[Table]:
    return [other_rates(summary, limit), rates_by_stratum(summary, limit)]


def _run(summary: ScreenSummary) -> Table:
    """A screen's pairs are no sample, so they are counted and nothing more."""
    counts = [f"{summary.pairs.judged:,} judged", not_judged(summary.pairs, explained=True)]
    return run_table(summary, ("pairs", "; ".join(filter(None, counts))))
