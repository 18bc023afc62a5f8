"""Win rates, ratings and strata as rows of intervals on one axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from swapjudge.report.html.scale import Scale
from swapjudge.report.rate_tables import (
    ELO,
    SCORINGS,
    leading,
    other_scorings,
    pairs_of,
    position_note,
    ranks,
    scoring_note,
    sides,
)
from swapjudge.report.strata import BY_CHANCE, STRATUM, lone_rate, point_if_known, worst_first
from swapjudge.report.summary import UNSOUND, Matchup, Stratum, Summary
from swapjudge.report.tables import Where, rest_note
from swapjudge.report.text import MISSING, count, name, point, round_percent, span
from swapjudge.stats.estimates import Estimate
from swapjudge.stats.ratings import Rating

ROWS = 200
_BASES = {
    "swapped": "Both orders",
    "random": "One random order",
    "corrected": "Corrected for position",
    "approximate": "Calibrated, and so approximate",
    "confounded": "One fixed order, confounded with position",
}


@dataclass(frozen=True)
class IntervalRow:
    label: str
    note: str
    estimate: Estimate | None
    solid: bool = True
    leads: Where | None = None


@dataclass(frozen=True)
class Intervals:
    """A chart with one interval in each row."""

    title: str
    explanation: str
    rows: Sequence[IntervalRow]
    line: float | None = 0.5
    """What the rates are held against. Ratings have none."""
    left_out: str = ""

    @cached_property
    def scale(self) -> Scale:
        ends = [
            end for r in self.rows if r.estimate for end in (r.estimate.low, r.estimate.high)
        ] + ([] if self.line is None else [self.line])
        return Scale.around(ends, percent=self.line is not None)

    def figures(self, estimate: Estimate) -> tuple[str, str]:
        if self.line is None:
            return f"{estimate.value:.0f}", f"{estimate.low:.0f} to {estimate.high:.0f}"
        return point(estimate), span(estimate)


def intervals(summary: Summary, limit: int) -> list[Intervals]:
    if len(summary.by_criterion) > 1:
        return _by_criterion(summary.by_criterion, limit)
    if not summary.pairs.judged:
        return []
    if len(summary.matchups) == 1:
        charts = [_duel(summary, summary.matchups[0])]
    else:
        charts = [_ratings(summary, limit), _matchups(summary, limit)]
    charts += _strata(summary, limit)
    return [chart for chart in charts if any(row.estimate for row in chart.rows)]


def _by_criterion(parts: Sequence[Summary], limit: int) -> list[Intervals]:
    """One chart where two models met, and otherwise one of the matchups for each criterion."""

    def on(part: Summary, row: IntervalRow) -> IntervalRow:
        return replace(row, leads={**(row.leads or {}), "criterion": part.criterion})

    judged = [part for part in parts if any(matchup.win_rate for matchup in part.matchups)]
    if judged and all(len(part.matchups) == 1 for part in judged):
        duels = [_duel(part, part.matchups[0]) for part in judged]
        rows = [
            on(part, replace(duel.rows[0], label=name(part.criterion)))
            for part, duel in zip(judged, duels, strict=True)
        ]
        return [replace(duels[0], title=f"{duels[0].title}, by criterion", rows=rows)]
    charts = []
    for part in judged:
        chart = _matchups(part, limit)
        title, rows = f"{name(part.criterion)}: {chart.title}", [on(part, r) for r in chart.rows]
        charts.append(replace(chart, title=title, rows=rows))
    return charts


def _scored(key: str, rate: Estimate) -> IntervalRow:
    return IntervalRow(SCORINGS[key].label.capitalize(), SCORINGS[key].meaning, rate, solid=False)


def _duel(summary: Summary, matchup: Matchup) -> Intervals:
    pairs, leads = count(matchup.judged, "pair"), {"model": matchup.model_a}
    rows = [IntervalRow(_BASES[matchup.basis], pairs, matchup.win_rate, leads=leads)]
    if matchup.style_controlled:
        rows.append(_scored("style_controlled", matchup.style_controlled))
    title = "Win rate of {} against {}".format(*sides(matchup))
    return Intervals(title, f"A bar is a 95% interval. {scoring_note(summary)}", rows)


def other_intervals(summary: Summary) -> list[Intervals]:
    """A lone matchup's further win rates."""
    rates = other_scorings(summary, summary.matchups[0]) if len(summary.matchups) == 1 else {}
    rows = [_scored(key, rate) for key, rate in rates.items()]
    if not rows:
        return []
    title = f"The win rate of {sides(summary.matchups[0])[0]}, scored in other ways"
    return [Intervals(title, "The same verdicts, with 95% intervals.", rows)]


def _matchups(summary: Summary, limit: int) -> Intervals:
    baseline = summary.baseline

    def row(m: Matchup) -> IntervalRow:
        label = name(m.model_a) + ("" if baseline else f" against {name(m.model_b)}")
        notes = [count(m.judged, "pair"), *[m.basis] * (m.basis in UNSOUND)]
        if style := m.style_controlled:
            notes.append(f"at equal style {point(style)} ({span(style)})")
        return IntervalRow(label, ", ".join(notes), m.win_rate, m.winner is not None, pairs_of(m))

    return Intervals(
        f"Win rates against {name(baseline)}" if baseline else "Matchups, clearest first",
        f"{'Win rates' if baseline else 'Win rates of the model named first'}, with 95% intervals. "
        f"{scoring_note(summary)} A solid dot is a win or a loss beyond chance, by a test that "
        "grows stricter with the number of matchups.",
        [row(m) for m in leading(summary, limit)],
        left_out=rest_note(len(summary.matchups), limit, "matchups"),
    )


def _ratings(summary: Summary, limit: int) -> Intervals:
    split = any(rating.group > 1 for rating in summary.ratings)

    def row(r: Rating) -> IntervalRow:
        notes = [f"group {r.group}" * split, f"rank {ranks(r)}", r.extreme]
        note, rating = ", ".join(filter(None, notes)), None if r.extreme else r.rating
        return IntervalRow(name(r.model), note, rating, leads={"model": r.model})

    apart = "Models of different groups never met, and cannot be compared. " * split
    explanation = f"With 95% intervals. {ELO} {apart}{position_note(summary)}"
    rows = [row(rating) for rating in summary.ratings[:limit]]
    more = rest_note(len(summary.ratings), limit, "models")
    return Intervals("Ratings", explanation, rows, None, more)


def _strata(summary: Summary, limit: int) -> Iterator[Intervals]:
    if len(summary.strata) < 2:
        return
    more = rest_note(len(summary.strata), limit, "strata")
    if len(summary.matchups) == 1:
        worst, model = worst_first(summary)[:limit], summary.matchups[0].model_a
        yield Intervals(
            f"Win rate of {name(model)} by stratum, worst first",
            f"{STRATUM} {BY_CHANCE}",
            [
                IntervalRow(
                    name(s.stratum),
                    count(s.pairs.judged, "pair"),
                    lone_rate(s),
                    leads={"model": model, "stratum": s.stratum},
                )
                for s in worst
            ],
            left_out=more,
        )
    least = sorted(summary.strata, key=lambda s: s.consistency.value if s.consistency else 2)
    yield Intervals(
        "Consistency by stratum, worst first",
        "How often both orders agree. A hollow dot falls short of the "
        f"{round_percent(summary.min_consistency)} required, which is the dashed line.",
        [
            IntervalRow(
                name(s.stratum), _habits(s), s.consistency, bool(s.valid), {"stratum": s.stratum}
            )
            for s in least[:limit]
        ],
        summary.min_consistency,
        more,
    )


def _habits(stratum: Stratum) -> str:
    first = point_if_known(stratum.first_position)
    return count(stratum.pairs.judged, "pair") + f", {first} of picks go first" * (first != MISSING)
