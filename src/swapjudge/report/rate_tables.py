"""Win rates and ratings as tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from swapjudge.report.summary import UNSOUND, Matchup, Summary, WinRate
from swapjudge.report.tables import Table, Where, rest_note
from swapjudge.report.text import MISSING, count, name, point, rate_in_full, span
from swapjudge.stats.estimates import Estimate
from swapjudge.stats.ratings import Rating
from swapjudge.swap import POLICIES, Policy

ELO = "On the Elo scale the average model has 1000, and a lead of 100 is a win rate of 64%."
_DASH = "A dash: the data cannot support a figure."
_WIDE = 0.3  # an interval so wide that its middle alone would mislead
_IF_FLIPPED: dict[Policy, str] = {
    "tie": "a pair whose two orders disagree counts as a tie",
    "drop": "a pair whose two orders disagree is left out",
    "average": "a pair scores the mean of its two verdicts",
}
_IF_ALL_FLIPPED: dict[Policy, str] = {
    "tie": "count as ties",
    "drop": "are left out",
    "average": "score the mean of two verdicts",
}
_RESULTS = {
    "wins": '"Wins" and "loses" are beyond chance, by a test that grows stricter with the number '
    "of matchups, so an interval can miss 50% and still be unclear.",
    "level": "Level: the whole interval lies within --level of 50%.",
    "approximate": "Approximate: from a calibration curve alone.",
    "confounded": "Confounded: shown in one fixed order, so position may explain it.",
}


class ScoringWords(NamedTuple):
    label: str
    meaning: str


SCORINGS = {
    "tie": ScoringWords("disagreements tie", _IF_FLIPPED["tie"]),
    "drop": ScoringWords("disagreements dropped", _IF_FLIPPED["drop"]),
    "average": ScoringWords("orders averaged", _IF_FLIPPED["average"]),
    "raw": ScoringWords("uncorrected", "the mean verdict, with no correction for position"),
    "calibrated": ScoringWords(
        "calibrated", "by the calibration curve, which pulls it towards 50%"
    ),
    "graded": ScoringWords("graded", 'a verdict of "much better" counts three times'),
    "length_controlled": ScoringWords(
        "length-controlled",
        "as if the answers were equally long, by a fit that is not AlpacaEval's",
    ),
    "style_controlled": ScoringWords(
        "style-controlled", "as if the answers had equal length, headings, lists and bold"
    ),
    "label_corrected": ScoringWords(
        "by the labels", "if the labelled pairs are a random part of all"
    ),
}


def scoring_note(summary: Summary) -> str:
    draw = "A tie counts as half a win, and 50% is a draw."
    if summary.until_clear:
        others = " and for the number of matchups" * (len(summary.matchups) > 1)
        draw += f" Intervals are widened for the repeated looks of --until-clear{others}."
    if summary.one_order:
        return draw
    if summary.by_judge:
        return (
            "A pair goes to the answer with the most votes, and equal votes are a tie. Pairs on "
            f"which every judge's two orders disagree {_IF_ALL_FLIPPED[summary.policy]}. {draw}"
        )
    swapped = "Each pair of answers is judged twice, once in each order"
    return f"{swapped}; {_IF_FLIPPED[summary.policy]}. {draw}"


def other_scorings(summary: Summary, matchup: Matchup) -> dict[str, Estimate]:
    """The matchup's further win rates, by their key in `SCORINGS`."""
    rates = {
        key: getattr(matchup.by_policy if key in POLICIES else matchup, key) for key in SCORINGS
    }
    repeated = (
        {summary.policy}
        if summary.one_order and matchup.raw != matchup.win_rate
        else {summary.policy, "raw"}
    )
    return {key: rate for key, rate in rates.items() if rate and key not in repeated}


def outcomes(summary: Summary) -> str:
    """By model, whichever a row names first."""
    a, b, tie, first, second, partial, single = (
        sum(getattr(m.outcomes, key) for m in summary.matchups)
        for key in ("a", "b", "tie", "first", "second", "partial", "single")
    )
    won = {"one model won": a + b}
    if len(summary.matchups) == 1:
        won = {
            f"{model} won": n for model, n in zip(sides(summary.matchups[0]), (a, b), strict=True)
        }
    elif summary.baseline:
        won = {f"{name(summary.baseline)} won": b, "its opponent won": a}
    is_vote = bool(summary.by_judge)
    whose = "every judge's" if is_vote else "the"
    rest = {
        "the votes were equal on" if is_vote else "both orders tied": tie,
        f"{whose} orders disagreed on": first + second + partial,
        "only one order was judged in": single,
        "the answers were identical in": sum(m.identical for m in summary.matchups),
    }
    return ", ".join(f"{what} {n:,}" for what, n in (won | rest).items() if n)


def sides(matchup: Matchup) -> tuple[str, str]:
    a, b = name(matchup.model_a), name(matchup.model_b)
    return (f"{a} (A)", f"{b} (B)") if a == b else (a, b)


def duel_table(summary: Summary) -> Table:
    (matchup,) = summary.matchups
    a, b = sides(matchup)

    def rows() -> Iterator[tuple[str, str]]:
        if matchup.win_rate:
            doubt = f", {matchup.basis}" * (matchup.basis in UNSOUND)
            yield "win rate", f"{a} has {rate_in_full(matchup.win_rate)}{doubt}"
        if matchup.style_controlled:
            yield "at equal style", f"{a} has {rate_in_full(matchup.style_controlled)}"
        if matchup.outcomes.swapped:
            yield "pairs", outcomes(summary)

    return Table(f"{a} against {b}", (), list(rows()), note=scoring_note(summary))


def leading(summary: Summary, limit: int) -> list[Matchup]:
    """Against a baseline the best come first; otherwise the clearest."""
    baseline = summary.baseline

    def standing(m: Matchup) -> tuple[float, float]:
        if (rate := m.win_rate) is None:
            return 3, 0
        if baseline:
            return 0, -rate.value
        return 2 if m.p is None else m.p, min(0.5 - rate.low, rate.high - 0.5)

    return sorted(summary.matchups, key=standing)[:limit]


def model_columns(summary: Summary, shown: Sequence[WinRate]) -> dict[str, list[str]]:
    models = {"model": [name(m.model_a) for m in shown]}
    return models if summary.baseline else models | {"against": [name(m.model_b) for m in shown]}


def pairs_of(matchup: WinRate) -> Where:
    return {"model": matchup.model_a, "against": matchup.model_b}


def _result(matchup: Matchup) -> str:
    if matchup.win_rate is None:
        return MISSING
    if matchup.basis in UNSOUND:
        return matchup.basis
    if matchup.winner is None:
        return matchup.decision or "unclear"
    return "wins" if matchup.win_rate.value > 0.5 else "loses"


def style_column(shown: Sequence[Matchup]) -> tuple[dict[str, list[str]], str]:
    """With its note."""
    cells = [_point_or_span(m.style_controlled) for m in shown]
    note = f"At equal style: {SCORINGS['style_controlled'].meaning}."
    note += f" {_DASH}" * (MISSING in cells)
    return {"at equal style": cells}, note * any(m.style_controlled for m in shown)


def matchups_table(summary: Summary, limit: int) -> Table:
    shown = leading(summary, limit)
    models, results = model_columns(summary, shown), list(map(_result, shown))
    style, style_note = style_column(shown)
    figures = {
        "pairs": [f"{m.judged:,}" for m in shown],
        "win rate": [point(m.win_rate) for m in shown],
        "95% interval": [span(m.win_rate) for m in shown],
        "result": results,
    }
    kinds = {"wins" if result in ("loses", "unclear") else result for result in results}
    if summary.until_clear:  # its intervals and its results are one test
        kinds.discard("wins")
    return Table.of(
        f"Win rates against {name(summary.baseline)}"
        if summary.baseline
        else "Matchups, clearest first",
        models | figures | style,
        scoring_note(summary),
        *(note for kind, note in _RESULTS.items() if kind in kinds),
        style_note,
        rest_note(len(summary.matchups), limit, "matchups"),
        names=len(models),
        leads=list(map(pairs_of, shown)),
        deciding="win rate",
    )


def _point_or_span(estimate: Estimate | None) -> str:
    return span(estimate) if estimate and estimate.high - estimate.low > _WIDE else point(estimate)


def other_rates(summary: Summary, limit: int) -> Table:
    """What only --all shows."""
    shown = leading(summary, limit)
    rates = [other_scorings(summary, matchup) for matchup in shown]
    used = {key: scoring for key, scoring in SCORINGS.items() if any(key in own for own in rates)}
    notes = [f"{label.capitalize()}: {meaning}." for label, meaning in used.values()]
    if len(summary.matchups) == 1:
        rows = [(used[key].label, point(rate), span(rate)) for key, rate in rates[0].items()]
        if (size := shown[0].n_effective) is not None and shown[0].by_policy.drop:
            notes.append(f"The orders agree on {size:,.0f} of {count(shown[0].judged, 'pair')}.")
        title = f"The win rate of {sides(shown[0])[0]}, scored in other ways"
        return Table(title, ("scoring", "win rate", "95% interval"), rows, note=" ".join(notes))
    models = model_columns(summary, shown if used else [])
    columns = {s.label: [_point_or_span(own.get(key)) for own in rates] for key, s in used.items()}
    notes.append("A range is a 95% interval too wide for one figure; summary.json has them all.")
    notes.append(_DASH * any(MISSING in cells for cells in columns.values()))
    return Table.of(
        "Win rates, scored in other ways",
        models | columns,
        *notes,
        names=len(models),
        leads=list(map(pairs_of, shown)),
    )


def ranks(rating: Rating) -> str:
    best, worst = rating.best_rank, rating.worst_rank
    return str(rating.rank) if best == worst else f"{best} to {worst}"


def elo(rating: Rating) -> tuple[str, str]:
    """Its value and its interval. Those of an extreme model come from an added tie, not data."""
    if rating.extreme:
        return MISSING, rating.extreme
    return f"{rating.rating.value:.0f}", f"{rating.rating.low:.0f} to {rating.rating.high:.0f}"


def position_note(summary: Summary) -> str:
    if position := summary.position_advantage:
        return f"Being shown first is worth {position.value:+.0f} points, taken out here."
    return "Position is not taken out of these." * any(m.basis in UNSOUND for m in summary.matchups)


def ratings_table(summary: Summary, limit: int) -> Table:
    shown, split = summary.ratings[:limit], any(rating.group > 1 for rating in summary.ratings)
    columns = {
        "model": [name(r.model) for r in shown],
        "group": [str(r.group) if split else MISSING for r in shown],
        "rating": [elo(r)[0] for r in shown],
        "95% interval": [elo(r)[1] for r in shown],
        "possible ranks": list(map(ranks, shown)),
    }
    more = rest_note(len(summary.ratings), limit, "models")
    open_ranks = "Possible ranks: the places that the evidence does not rule out."
    notes = ELO, open_ranks, position_note(summary), more
    leads = [{"model": r.model} for r in shown]
    return Table.of("Ratings", columns, *notes, leads=leads, deciding="rating")
