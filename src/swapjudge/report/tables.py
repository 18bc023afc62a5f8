"""A summary as tables of plain text, which the terminal and Markdown both lay out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from swapjudge.report.sentences import not_judged
from swapjudge.report.summary import UNSOUND, Calibration, Cost, Matchup, Summary, WinRate
from swapjudge.report.text import (
    MISSING,
    count,
    dollars,
    name,
    p_value,
    percent,
    plain,
    point,
    rate,
    span,
)
from swapjudge.stats.estimates import Estimate
from swapjudge.stats.labels import Labels
from swapjudge.swap import POLICIES

_PROBLEMS = 3
_STRATUM_COLUMNS = 20
_WIDE = 0.3
_OUTCOMES = {
    "a": "A wins",
    "b": "B wins",
    "tie": "ties",
    "first": "first twice",
    "second": "second twice",
    "partial": "ties in one order",
    "single": "one order only",
}
_BASIS_MARKS = {"approximate": "~", "confounded": "?"}
_MARKS = {
    "*": "A clear winner, allowing for the number of matchups.",
    "~": "Approximate.",
    "?": "Confounded with position.",
}
_OTHER_RATES = {
    "raw": "raw passes",
    "calibrated": "calibrated (approximate)",
    "graded": "graded",
    "length_controlled": "length-controlled",
    "label_corrected": "label-corrected",
}
_RATE_HEADINGS = {
    "raw": "raw",
    "calibrated": "calibrated~",
    "graded": "graded",
    "length_controlled": "equal length",
    "label_corrected": "by labels",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    """Empty for a list of figures, each row a name and its value."""
    rows: Sequence[Sequence[str]]
    names: int = 1
    """How many leading columns hold names and not numbers."""
    note: str = ""


def tables(summary: Summary, limit: int) -> list[Table]:
    """Each has at most `limit` rows of matchups, models or strata, and says what it leaves out."""
    result = [Table("Run", (), list(_run(summary))), Table("Judge", (), list(_judge(summary)))]
    if summary.pairs.judged:
        single = len(summary.matchups) == 1
        result += [
            _duel(summary, summary.matchups[0]) if single else _matchups(summary, limit),
            *([other_rates(summary, limit)] if summary.baseline else []),
            _ratings(summary, limit),
            _strata(summary, limit),
        ]
    return [table for table in result if table.rows]


def rest_note(total: int, limit: int, what: str) -> str:
    return f"{total - limit:,} more {what} in summary.json." if total > limit else ""


def _mark(row: WinRate) -> str:
    return "*" if isinstance(row, Matchup) and row.winner else _BASIS_MARKS.get(row.basis, "")


def _marked(row: WinRate) -> str:
    return f"{_mark(row)} {rate(row.win_rate)}".lstrip()


def _legend(rows: Sequence[WinRate], *others: str) -> list[str]:
    return [f"{mark} {_MARKS[mark]}" for mark in sorted({*map(_mark, rows), *others}) if mark]


def _accuracy(labels: Labels | None) -> str:
    return "? " * labels.confounded + point(labels.accuracy) if labels else MISSING


def _point_or_span(estimate: Estimate | None) -> str:
    return span(estimate) if estimate and estimate.high - estimate.low > _WIDE else point(estimate)


def _run(summary: Summary) -> Iterator[tuple[str, str]]:
    parameters = ", ".join(f"{key} {value}" for key, value in summary.parameters.items())
    yield "judge", name(summary.judge) + (f" ({plain(parameters, 100)})" if parameters else "")
    pairs = summary.pairs
    judged = f"{pairs.judged:,} of {pairs.total:,} judged, on {count(summary.prompts, 'prompt')}"
    yield "pairs", "; ".join(filter(None, [judged, not_judged(pairs)]))
    if summary.pairs.judged:
        yield "outcomes", ", ".join(f"{_OUTCOMES[key]} {n:,}" for key, n in _outcomes(summary) if n)
    problems = sorted(summary.problems.items(), key=lambda item: (-item[1], item[0]))
    for problem, passes in problems[:_PROBLEMS]:
        yield "problem", f"{passes:,} x {plain(problem, 300)}"
    if more := rest_note(len(problems), _PROBLEMS, "kinds"):
        yield "problem", more
    if summary.cost.calls or summary.cost.unconfirmed_usd:
        yield "cost", cost_line(summary.cost)


def _outcomes(summary: Summary) -> Iterator[tuple[str, int]]:
    """With A and B as the matchups have them, whichever model a row names first."""
    for key in _OUTCOMES:
        yield key, sum(getattr(matchup.outcomes, key) for matchup in summary.matchups)


def cost_line(cost: Cost) -> str:
    if cost.usd is None and not cost.input_tokens:  # imported, or judged by a function
        return count(cost.calls, "call")
    money = "price unknown" if cost.usd is None else dollars(cost.usd)
    if cost.budget_usd is not None:
        money += f" of {dollars(cost.budget_usd)}"
    if cost.unconfirmed_usd:
        money += f", and up to {dollars(cost.unconfirmed_usd)} unconfirmed"
    cached = f" ({cost.cache_read_tokens:,} cached)" if cost.cache_read_tokens else ""
    thought = f" ({cost.reasoning_tokens:,} reasoning)" if cost.reasoning_tokens else ""
    tokens = f"{cost.input_tokens:,} tokens in{cached}, {cost.output_tokens:,} out{thought}"
    return f"{money}; {count(cost.calls, 'call')}; {tokens}"


def _judge(summary: Summary) -> Iterator[tuple[str, str]]:
    if summary.consistency:
        yield "consistency", f"{rate(summary.consistency)}, {'not ' * (not summary.valid)}valid"
    if position := summary.first_position:
        yield "first position", f"{rate(position)}, {p_value(position.p)}"
    if length := summary.length:
        shown = f"shown first {point(length.longer_shown_first)}, second"
        yield "longer answer", f"{rate(length.longer)}; {shown} {point(length.longer_shown_second)}"
    if labels := summary.labels:
        basis = count(labels.labelled, "label") + ", confounded with position" * labels.confounded
        yield "accuracy", f"{rate(labels.accuracy)} a pass, on {basis}"
        if labels.accuracy_swapped:
            yield "both orders", f"{rate(labels.accuracy_swapped)} accurate"
        if kappa := labels.kappa:
            yield "kappa", f"{kappa.value:.2f} ({kappa.low:.2f} to {kappa.high:.2f})"
    if summary.calibration and (summary.asymmetric or summary.one_order):
        yield from _calibration(summary.calibration)


def _calibration(fit: Calibration) -> Iterator[tuple[str, str]]:
    source = " of an earlier run" if fit.saved else ""
    yield (
        "calibration",
        f"{fit.curve.method}, to {fit.target} on {count(fit.pairs, 'pair')}{source}",
    )
    yield "held-out Brier", f"{fit.brier_before:.3f} raw, {fit.brier_after:.3f} calibrated"
    if fit.first_before is not None and fit.first_after is not None:
        yield (
            "first's score",
            f"{percent(fit.first_before)} raw, {percent(fit.first_after)} calibrated",
        )


def _duel(summary: Summary, matchup: Matchup) -> Table:
    if summary.one_order:
        rates = {f"average ({matchup.basis})": matchup.win_rate}
    else:
        rates = {
            f"--on-flip {policy}{' (reported)' * (policy == summary.policy)}": value
            for policy, value in matchup.by_policy
        }
    rates |= {label: getattr(matchup, field) for field, label in _OTHER_RATES.items()}
    if matchup.raw == matchup.by_policy.average:
        del rates[_OTHER_RATES["raw"]]
    rows = [(label, point(value), span(value)) for label, value in rates.items() if value]
    note = ""
    if matchup.n_effective is not None:
        note = f"Effective size: {matchup.n_effective:,.0f} of {count(matchup.judged, 'pair')}."
    title = f"{name(matchup.model_a)} (A) against {name(matchup.model_b)} (B)"
    return Table(title, ("scoring", "A's win rate", "95% interval"), rows, note=note)


def leading(summary: Summary, limit: int) -> list[Matchup]:
    """Against a baseline the best come first; otherwise the clearest."""
    baseline = summary.baseline

    def standing(m: Matchup) -> tuple[float, float]:
        if m.win_rate is None:
            return 3, 0
        lead = m.win_rate.value - 0.5
        return (0, -lead) if baseline else (2 if m.p is None else m.p, -abs(lead))

    return sorted(summary.matchups, key=standing)[:limit]


def _sides(summary: Summary, shown: Sequence[Matchup]) -> dict[str, list[str]]:
    sides = {"A": [name(m.model_a) for m in shown]}
    return sides if summary.baseline else sides | {"B": [name(m.model_b) for m in shown]}


def _matchups(summary: Summary, limit: int) -> Table:
    shown = leading(summary, limit)
    sides = _sides(summary, shown)
    figures = {
        "pairs": [f"{m.judged:,}" for m in shown],
        summary.policy: [point(m.win_rate) + (_mark(m) or " ") for m in shown],
        "95% interval": [span(m.win_rate) for m in shown],
    }
    others: dict[str, list[Estimate | None]] = {
        p: [getattr(m.by_policy, p) for m in shown] for p in POLICIES if p != summary.policy
    }
    if summary.one_order:
        others = {"raw": [m.raw if m.raw != m.win_rate else None for m in shown]}
    figures |= {key: list(map(point, rates)) for key, rates in others.items() if any(rates)}
    notes = _legend(shown)
    notes.append(rest_note(len(summary.matchups), limit, "matchups"))
    against = f"against {name(summary.baseline)}" if summary.baseline else "of A, clearest first"
    rows = list(zip(*sides.values(), *figures.values(), strict=True))
    return Table(f"Win rates {against}", [*sides, *figures], rows, len(sides), " ".join(notes))


def other_rates(summary: Summary, limit: int) -> Table:
    """For several matchups; a lone one has these in its own table."""
    shown = leading(summary, limit) if len(summary.matchups) > 1 else []
    sides = _sides(summary, shown)
    columns = {
        heading: [_point_or_span(getattr(m, field)) for m in shown]
        for field, heading in _RATE_HEADINGS.items()
        if any(getattr(m, field) for m in shown)
    }
    adds_something = bool(columns.keys() - {"raw"})
    rows = list(zip(*sides.values(), *columns.values(), strict=True)) if adds_something else []
    note = "~ Approximate: the curve pulls it towards 50%. " * ("calibrated~" in columns)
    note += "A range is a 95% interval too wide for one figure. summary.json has all intervals."
    return Table("A's win rate, scored in other ways", [*sides, *columns], rows, len(sides), note)


def rates_by_stratum(summary: Summary, limit: int) -> Table:
    """For several matchups. Too wide for a terminal."""
    strata = sorted(summary.strata, key=lambda stratum: -stratum.pairs.total)[:_STRATUM_COLUMNS]
    wanted = len(summary.matchups) > 1 and len(strata) > 1 and strata[0].matchups
    shown = leading(summary, limit) if wanted else []
    sides = _sides(summary, shown)
    found = [{(m.model_a, m.model_b): _marked(m) for m in s.matchups} for s in strata]
    columns = [[rates.get((m.model_a, m.model_b), MISSING) for m in shown] for rates in found]
    notes = [
        *_legend([m for s in strata for m in s.matchups]),
        "Each 95% interval stands alone: among many, some will miss 50% by chance.",
        rest_note(len(summary.strata), _STRATUM_COLUMNS, "strata, none larger,"),
    ]
    header = [*sides, *(name(s.stratum) for s in strata)]
    rows = list(zip(*sides.values(), *columns, strict=True))
    return Table("A's win rate by stratum", header, rows, len(sides), " ".join(notes))


def _ratings(summary: Summary, limit: int) -> Table:
    split = any(rating.group > 1 for rating in summary.ratings)
    rows = [
        (
            name(r.model) + (f" ({r.extreme})" if r.extreme else ""),
            *[str(r.group)] * split,
            f"{r.rating.value:.0f}",
            f"{r.rating.low:.0f} to {r.rating.high:.0f}",
            str(r.rank) if r.best_rank == r.worst_rank else f"{r.best_rank}-{r.worst_rank}",
        )
        for r in summary.ratings[:limit]
    ]
    note = rest_note(len(summary.ratings), limit, "models")
    if position := summary.position_advantage:
        note += f" Being shown first is worth {position.value:+.0f} points, taken out here."
    elif any(matchup.basis in UNSOUND for matchup in summary.matchups):
        note += " Position is not taken out of these."
    header = ("model", *["group"] * split, "Elo", "95% interval", "rank")
    return Table("Ratings", header, rows, note=note)


def _strata(summary: Summary, limit: int) -> Table:
    if len(summary.strata) < 2:
        return Table("Strata", (), ())
    shown = sorted(summary.strata, key=lambda stratum: -stratum.pairs.total)[:limit]
    columns = {
        "stratum": [name(s.stratum) for s in shown],
        "pairs": [f"{s.pairs.judged:,}" for s in shown],
        "consistency": [point(s.consistency) for s in shown],
        "first": [point(s.first_position) for s in shown],
        "accuracy": [_accuracy(s.labels) for s in shown],
    }
    rates = [m for s in shown for m in s.matchups] if len(summary.matchups) == 1 else []
    if rates:
        columns["A's win rate"] = list(map(_marked, rates))
    columns = {key: cells for key, cells in columns.items() if set(cells) != {MISSING}}
    notes = _legend(rates, "?" * any(s.labels and s.labels.confounded for s in shown))
    notes.append(rest_note(len(summary.strata), limit, "strata, none larger,"))
    rows = list(zip(*columns.values(), strict=True))
    return Table("Strata", list(columns), rows, note=" ".join(notes))
