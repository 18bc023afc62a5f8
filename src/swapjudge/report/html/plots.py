"""The pictures with two axes."""

from typing import NamedTuple

import numpy as np

from swapjudge.report.html.scale import UNIT, Scale
from swapjudge.report.judge_table import calibration_rows
from swapjudge.report.rate_tables import sides
from swapjudge.report.summary import Calibration, Summary
from swapjudge.report.text import name
from swapjudge.swap import Outcome, Pass, outcome_of

_CELLS = {
    Outcome.A: ("agree", "A wins"),
    Outcome.B: ("agree", "B wins"),
    Outcome.TIE: ("agree", "a tie"),
    Outcome.FIRST: ("flip", "flip to first"),
    Outcome.SECOND: ("flip", "flip to second"),
    Outcome.PARTIAL: ("partial", "one tie"),
}


class Cell(NamedTuple):
    kind: str
    label: str
    pairs: int
    share: float
    picks: str
    """The value of that filter which finds them."""


class CurvePlot(NamedTuple):
    scale: Scale
    line: str
    dots: list[tuple[float, float, float]]
    """Each one's x, y and radius."""
    figures: list[tuple[str, str]]


def _models(summary: Summary) -> dict[Outcome, str]:
    """A and B, where they are the same model in every pair."""
    part = (summary.by_criterion or [summary])[0]
    if len(part.matchups) == 1:
        return dict(zip((Outcome.A, Outcome.B), sides(part.matchups[0]), strict=True))
    return {Outcome.B: name(part.baseline)} if part.baseline else {}


def grid_note(summary: Summary) -> str:
    parts, models = summary.by_criterion or [summary], _models(summary)
    each = ["judge"] * bool(parts[0].by_judge) + ["criterion"] * (len(parts) > 1)
    counted = f"A pair counts once for each {' and '.join(each)}. " * bool(each)
    if Outcome.A in models:
        a, b = models.values()
        return counted + f"A is {a} and B is {b}." * ((a, b) != ("A", "B"))
    if models:
        return f"{counted}B is {models[Outcome.B]}, and A is the other model."
    whole = "matchup" if parts[0].matchups else "pair"
    return f"{counted}A is the model that a {whole} names first."


def pass_grid(summary: Summary) -> list[list[Cell]]:
    swapped = sum(map(sum, summary.passes))
    named = {outcome: ("agree", f"{model} wins") for outcome, model in _models(summary).items()}
    cells: dict[Outcome, tuple[str, str]] = _CELLS | named
    return [
        [
            Cell(*cells[outcome_of(ab, ba)], pairs, pairs / swapped, f"{ab.name}-{ba.name}".lower())
            for ba, pairs in zip(Pass, row, strict=False)
        ]
        for ab, row in zip(Pass, summary.passes if swapped else [], strict=False)
    ]


def calibration_plot(fit: Calibration) -> CurvePlot:
    scores = [point.score for point in fit.points]
    # Between plain verdicts a curve was fitted to nothing, so their points are simply joined.
    xs = scores if set(scores) <= {0, 0.5, 1} else np.linspace(scores[0], scores[-1], 101).tolist()
    line = " ".join(f"{UNIT(x)},{UNIT(1 - y)}" for x, y in zip(xs, fit.curve(xs), strict=True))
    most = max((point.passes for point in fit.points), default=1)
    dots = [
        (UNIT(p.score), UNIT(1 - p.observed), round(max(2.5, 9 * (p.passes / most) ** 0.5), 1))
        for p in fit.points
    ]
    return CurvePlot(UNIT, line, dots, calibration_rows(fit))
