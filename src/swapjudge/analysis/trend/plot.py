"""Each series as a plot: a line for the page, and rows of characters for a terminal."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from swapjudge.analysis.trend.summary import Series, Trend, TrendPoint
from swapjudge.report.document import row_limit
from swapjudge.report.html.scale import Scale
from swapjudge.report.tables import Table
from swapjudge.report.terminal import plots_of
from swapjudge.report.text import name, plain, rate

_MOST_LABELS = 10  # on the axis of runs: as many as a phone has room for
_LABEL_LENGTH = 16
_TEXT_PLOTS = 3
_TEXT_WIDTHS = 21, 51


class PlotPoint(NamedTuple):
    """Places are from 0 to 100, from the top left."""

    x: float
    y: float
    top: float
    bottom: float
    fell: bool
    text: str


class LinePlot(NamedTuple):
    title: str
    scale: Scale
    labels: list[tuple[float, str]]
    marks: list[PlotPoint]
    lines: list[tuple[PlotPoint, PlotPoint]]
    """Between runs that can be compared."""


def title_of(series: Series) -> str:
    def whose(word: str, models: set[str]) -> str:
        return f" {word} {name(models.pop())}" if len(models) == 1 else ""

    points = series.points
    title = whose("of", {p.model for p in points}) or f" up to {name(points[-1].model)}"
    return f"Win rate{title}{whose('against', {p.baseline for p in points})}"


def _rated(trend: Trend, limit: int) -> tuple[list[Series], Scale]:
    """The series with something to draw, and one scale for all."""
    shown = [one for one in trend.series if sum(bool(p.win_rate) for p in one.points) > 1][:limit]
    rates = [p.win_rate for one in shown for p in one.points if p.win_rate]
    return shown, Scale.around([0.5, *(end for r in rates for end in (r.low, r.high))])


def line_plots(trend: Trend, limit: int) -> list[LinePlot]:
    shown, y = _rated(trend, limit)
    size = len(trend.runs)
    x = Scale(-0.5, size - 0.5, 1, percent=False)
    named = range(size - 1, -1, -ceil(size / _MOST_LABELS))
    labels = [(x(run), plain(trend.runs[run].name, _LABEL_LENGTH)) for run in named]

    def mark(point: TrendPoint) -> PlotPoint | None:
        if not (own := point.win_rate):
            return None
        value, top, bottom = (round(100 - y(v), 2) for v in (own.value, own.high, own.low))
        text = f"{name(trend.runs[point.run].name)}: {name(point.model)}, {rate(own)}"
        return PlotPoint(x(point.run), value, top, bottom, point.fell, text)

    plots = []
    for one in shown:
        marks = list(map(mark, one.points))
        steps = zip(pairwise(marks), one.points[1:], strict=True)
        lines = [(a, b) for (a, b), point in steps if a and b and point.change]
        plots.append(LinePlot(title_of(one), y, labels, list(filter(None, marks)), lines))
    return plots


@plots_of.register
def _text_plots(trend: Trend, columns: int) -> Iterator[Table]:
    shown, scale = _rated(trend, row_limit(trend, _TEXT_PLOTS))
    labels = [name(run.name) for run in trend.runs]
    least, most = _TEXT_WIDTHS
    width = min(max(columns - max(map(len, labels)) - 8, least), most)

    def row(point: TrendPoint) -> str:
        cells = ["."] * width
        cells[round(scale(0.5) / 100 * (width - 1))] = "|"
        if own := point.win_rate:
            low, at, high = (
                round(scale(v) / 100 * (width - 1)) for v in (own.low, own.value, own.high)
            )
            cells[low : high + 1] = "=" * (high + 1 - low)
            cells[at] = "X" if point.fell else "O"
        return "".join(cells)

    left, right = scale.ticks[0][1], scale.ticks[-1][1]
    note = "O is the win rate, X one that fell beyond chance, = its 95% interval, and | is 50%."
    for one in shown:
        rows = [(labels[point.run], row(point)) for point in one.points]
        header = ("run", left + right.rjust(width - len(left)))
        yield Table(f"{title_of(one)}, plotted", header, rows, 2, note * (one is shown[-1]))
