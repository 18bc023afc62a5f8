"""Win rates, ratings and strata as rows of intervals on one axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from swapjudge.report.html.scale import Scale
from swapjudge.report.summary import UNSOUND, Matchup, Stratum, Summary
from swapjudge.report.tables import leading
from swapjudge.report.text import count, name, point, round_percent, span
from swapjudge.screening.result import Standing
from swapjudge.stats.estimates import Estimate
from swapjudge.stats.ratings import Rating

ROWS = 200
_POLICIES = {
    "tie": "Disagreements count as ties",
    "drop": "Disagreements are left out",
    "average": "Each pass counts half",
}
_BASES = {
    "swapped": "Both orders",
    "random": "One random order",
    "corrected": "Corrected for position",
    "approximate": "Calibrated, and so approximate",
    "confounded": "One fixed order, confounded with position",
}
_OTHER_RATES = {
    "raw": ("Raw passes", "before any correction"),
    "calibrated": ("Calibrated", "approximate; pulled towards 50%"),
    "graded": ("Graded", '"much better" counts three times'),
    "length_controlled": ("Length-controlled", "as if the answers were equally long"),
    "label_corrected": ("Label-corrected", "if the labelled pairs are a random part"),
}


@dataclass(frozen=True)
class Row:
    label: str
    note: str
    estimate: Estimate | None
    solid: bool = True


@dataclass(frozen=True)
class Intervals:
    title: str
    explanation: str
    rows: Sequence[Row]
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


def intervals(summary: Summary) -> list[Intervals]:
    if not summary.pairs.judged:
        return []
    if len(summary.matchups) == 1:
        charts = [_duel(summary, summary.matchups[0])]
    elif summary.baseline:
        charts = [_matchups(summary), _ratings(summary)]
    else:
        charts = [_ratings(summary), _matchups(summary)]
    charts += _strata(summary)
    return [chart for chart in charts if any(row.estimate for row in chart.rows)]


def finalists(candidates: Sequence[Standing]) -> list[Intervals]:
    rows = [
        Row(name(row.model), count(row.validated_prompts, "held-out prompt"), row.win_rate)
        for row in candidates
        if row.win_rate
    ]
    explanation = "Against the baseline. The intervals hold at 95% all together."
    return [Intervals("Validated win rates", explanation, rows)] if rows else []


def left_out(total: int, what: str, limit: int = ROWS) -> str:
    return f"Left out: {total - limit:,} {what}, which summary.json has." * (total > limit)


def _duel(summary: Summary, matchup: Matchup) -> Intervals:
    if summary.one_order:
        rows = [Row(_BASES[matchup.basis], "reported", matchup.win_rate)]
    else:
        rows = []
        for policy, rate in sorted(matchup.by_policy, key=lambda item: item[0] != summary.policy):
            reported = policy == summary.policy
            note = f"--on-flip {policy}" + ", reported" * reported
            if policy == "drop" and matchup.n_effective is not None:
                note += f"; effective size {matchup.n_effective:,.0f}"
            rows.append(Row(_POLICIES[policy], note, rate, reported))
    for field, (label, note) in _OTHER_RATES.items():
        rate = getattr(matchup, field)
        if rate and not (field == "raw" and rate in (matchup.by_policy.average, matchup.win_rate)):
            rows.append(Row(label, note, rate, solid=False))
    a, b = name(matchup.model_a), name(matchup.model_b)
    return Intervals(
        f"Win rate of {a} against {b}",
        "Bars are 95% intervals, and 50% is a draw. The solid dot is the rate reported; hollow "
        "dots score the same verdicts in other ways.",
        rows,
    )


def _matchups(summary: Summary) -> Intervals:
    baseline = summary.baseline

    def row(m: Matchup) -> Row:
        label = name(m.model_a) + ("" if baseline else f" against {name(m.model_b)}")
        notes = [count(m.judged, "pair")]
        if m.basis in UNSOUND:
            notes.append(m.basis)
        if not summary.one_order:
            notes += [f"{p} {point(rate)}" for p, rate in m.by_policy if p != summary.policy]
        elif m.raw and m.raw != m.win_rate:
            notes.append(f"raw {point(m.raw)}")
        return Row(label, ", ".join(notes), m.win_rate, m.winner is not None)

    return Intervals(
        f"Win rates against {name(baseline)}" if baseline else "Matchups, clearest first",
        f"{'Win rates' if baseline else 'Win rate of the model named first,'} under the "
        f"{summary.policy} policy, with 95% intervals. A solid dot marks a clear result, allowing "
        "for the number of matchups.",
        [row(m) for m in leading(summary, ROWS)],
        left_out=left_out(len(summary.matchups), "weaker models" if baseline else "more matchups"),
    )


def _ratings(summary: Summary) -> Intervals:
    split = any(rating.group > 1 for rating in summary.ratings)

    def row(r: Rating) -> Row:
        ranks = r.rank if r.best_rank == r.worst_rank else f"{r.best_rank} to {r.worst_rank}"
        notes = [f"group {r.group}" * split, f"rank {ranks}", r.extreme]
        return Row(name(r.model), ", ".join(filter(None, notes)), r.rating)

    explanation = "Elo scale, with 95% intervals: a lead of 100 points is a win rate of 64%."
    if split:
        explanation += " Models of different groups never met, and cannot be compared."
    if position := summary.position_advantage:
        explanation += f" Being shown first is worth {position.value:+.0f} points, taken out here."
    rows = [row(rating) for rating in summary.ratings[:ROWS]]
    return Intervals(
        "Ratings", explanation, rows, None, left_out(len(summary.ratings), "more models")
    )


def _strata(summary: Summary) -> Iterator[Intervals]:
    if len(summary.strata) < 2:
        return
    shown = sorted(summary.strata, key=lambda stratum: -stratum.pairs.total)[:ROWS]
    more = left_out(len(summary.strata), "more strata, none larger")
    if len(summary.matchups) == 1:
        yield Intervals(
            f"Win rate of {name(summary.matchups[0].model_a)} by stratum",
            "Each 95% interval stands alone: among many strata, some will miss 50% by chance.",
            [Row(name(s.stratum), count(s.pairs.judged, "pair"), _only_rate(s)) for s in shown],
            left_out=more,
        )
    yield Intervals(
        "Consistency by stratum",
        "How often both orders agree. A hollow dot falls short of the "
        f"{round_percent(summary.min_consistency)} required, which is the dashed line.",
        [Row(name(s.stratum), _habits(s), s.consistency, bool(s.valid)) for s in shown],
        summary.min_consistency,
        more,
    )


def _only_rate(stratum: Stratum) -> Estimate | None:
    return stratum.matchups[0].win_rate if stratum.matchups else None


def _habits(stratum: Stratum) -> str:
    figures = {
        "picks first": stratum.first_position,
        "accuracy": stratum.labels and stratum.labels.accuracy,
    }
    return ", ".join(f"{label} {point(figure)}" for label, figure in figures.items() if figure)
