"""What a screen adds to report.html."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from swapjudge.jobs.screen.report.tables import measured_on, standing
from swapjudge.jobs.screen.rule.result import Point, ScreenResult, Standing
from swapjudge.report.html.intervals import IntervalRow, Intervals
from swapjudge.report.html.scale import UNIT, Scale
from swapjudge.report.tables import Where, rest_note
from swapjudge.report.text import count, name, percent


class ScorePlot(NamedTuple):
    """A candidate's score and bounds, round by round, on axes that all candidates share."""

    model: str
    finalist: bool
    figure: str
    line: str
    band: str
    last: tuple[float, float]
    standing: str
    leads: Where


class ScorePlots(NamedTuple):
    paths: list[ScorePlot]
    rounds: int
    left_out: str


def _score_plots(candidates: Sequence[Standing], limit: int) -> ScorePlots | None:
    """`candidates` come best first."""
    seen = [candidate for candidate in candidates if candidate.path]
    if not seen:
        return None
    first = min(candidate.path[0].round for candidate in seen)
    last = max(candidate.path[-1].round for candidate in seen)
    x = Scale(first - 0.5, last + 0.5, 1, percent=False)
    paths = [_score_plot(candidate, x) for candidate in seen[:limit]]
    return ScorePlots(paths, last - first + 1, rest_note(len(seen), limit, "weaker candidates"))


def _score_plot(candidate: Standing, x: Scale) -> ScorePlot:
    def through(points: Iterable[Point], height: str) -> str:
        return " ".join(f"{x(p.round)},{UNIT(1 - getattr(p, height))}" for p in points)

    points, end = candidate.path, candidate.path[-1]
    return ScorePlot(
        model=name(candidate.model),
        finalist=candidate.finalist,
        figure=f"{percent(end.mean)} on {count(end.prompts, 'prompt')}",
        line=through(points, "mean"),
        band=f"{through(points, 'high')} {through(reversed(points), 'low')}",
        last=(x(end.round), UNIT(1 - end.mean)),
        standing=standing(candidate),
        leads={"model": candidate.model},
    )


def screen_pictures(screen: ScreenResult, limit: int) -> dict[str, Any]:
    rows = [
        IntervalRow(
            name(row.model),
            count(row.validated_prompts, "prompt"),
            row.win_rate,
            leads={"model": row.model, "stage": "validate"},
        )
        for row in screen.candidates
        if row.is_validated
    ]
    explanation = (
        "Against the baseline, on prompts that played no part in picking the finalists. The 95% "
        "intervals are widened so as to hold for all finalists at once."
    )
    paths = _score_plots(screen.candidates, limit)
    return {
        "charts": [Intervals("The finalists' win rates", explanation, rows)] if rows else [],
        "grid_of": "The finalists' pairs" if rows else "The opening check's pairs",
        "grid_within": measured_on(screen),
        "paths": paths,
        "own_template": "paths.html" if paths else None,
    }
