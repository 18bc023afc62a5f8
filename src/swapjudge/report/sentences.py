"""The few plain sentences that every format opens or ends with."""

from swapjudge.report.summary import UNSOUND, Matchup, PairCounts, Summary
from swapjudge.report.text import (
    against,
    count,
    name,
    names,
    p_value,
    percent,
    plain,
    round_percent,
)
from swapjudge.stats.estimates import Estimate

_STOPPED = {
    "budget": "the budget is spent",
    "limit": "the run reached its limit",
    "interrupted": "the run was interrupted",
    "failed": "calls failed",
    "inconsistent": "the judge is too inconsistent to go on",
    "running": "the run is still going",
}


def sentences(summary: Summary) -> list[str]:
    return list(
        filter(None, [coverage(summary), decision(summary), by_labels(summary), trust(summary)])
    )


def coverage(summary: Summary) -> str | None:
    """How much of the run the figures rest on, unless that is all of it."""
    pairs = summary.pairs
    if summary.status == "complete" and pairs.judged + pairs.identical == pairs.total:
        return None
    rest = not_judged(pairs)
    why = plain(summary.reason or _STOPPED.get(summary.status, "")).rstrip(".")
    return (
        f"{pairs.judged:,} of {count(pairs.total, 'pair')} judged"
        + (f" ({rest})" if rest else "")
        + (f": {why}." if why else ".")
    )


def not_judged(pairs: PairCounts) -> str:
    return ", ".join(f"{n:,} {kind}" for kind, n in pairs if n and kind not in ("total", "judged"))


def decision(summary: Summary) -> str:
    if not summary.pairs.judged:
        if summary.pairs.identical == summary.pairs.total > 0:
            return "The answers are identical in every pair, so there is no win rate."
        return "No pair was judged, so there is no win rate."
    if len(summary.matchups) == 1:
        return _duel(summary.matchups[0], provisional=summary.valid is False)
    return _field(summary)


def _duel(matchup: Matchup, *, provisional: bool) -> str:
    a, b, rate = name(matchup.model_a), name(matchup.model_b), matchup.win_rate
    if a == b:
        a, b = f"{a} (A)", f"{b} (B)"
    if rate is None:
        return f"No winner between {a} and {b}: the two orders agree on no pair."
    if rate.value < 0.5:
        a, b = b, a
        rate = Estimate.of(1 - rate.value, 1 - rate.high, 1 - rate.low)
    figure = _figure(rate)
    if matchup.basis == "confounded":
        return (
            f"No winner can be named: {a} scores {figure} against {b}, but in one fixed order, "
            "so that is confounded with position."
        )
    if matchup.basis == "approximate":
        return (
            f"By the calibration curve, {a} scores about {figure} against {b}. "
            "That is approximate, and names no winner."
        )
    if matchup.basis == "corrected":
        figure += ", corrected for position"
    if matchup.winner is None:
        return f"No clear winner: against {b}, {a} has a win rate of {figure}."
    return f"{a} {'provisionally ' * provisional}beats {b}, with a win rate of {figure}."


def _field(summary: Summary) -> str:
    matchups = summary.matchups
    if all(matchup.basis in UNSOUND for matchup in matchups if matchup.judged):
        if any(matchup.basis == "approximate" for matchup in matchups):
            return "The win rates are approximate, from a calibration curve, and name no winner."
        return "No winner can be named: in one fixed order, quality is confounded with position."
    decided = sum(matchup.winner is not None for matchup in matchups)
    return (
        f"{_leader(summary)}{decided:,} of {len(matchups):,} matchups "
        f"{'has' if decided == 1 else 'have'} a clear winner, allowing for their number."
    )


def _leader(summary: Summary) -> str:
    ratings = summary.ratings
    if not ratings or ratings[-1].group > 1 or any(m.basis in UNSOUND for m in summary.matchups):
        return ""
    top, *level = [rating.model for rating in ratings if rating.best_rank == 1 or rating.rank == 1]
    if not level:
        provisionally = "provisionally " * (summary.valid is False)
        return f"{name(top)} is {provisionally}the best of {len(ratings):,} models. "
    if ratings[1].rank == 1:
        return "No model leads. "
    return f"{name(top)} has the highest rating, but {names(level)} may be as good. "


def by_labels(summary: Summary) -> str | None:
    if len(summary.matchups) != 1 or not summary.labels:
        return None
    (matchup,) = summary.matchups
    if matchup.label_corrected is None:
        return None
    labelled = summary.labels.labelled
    proviso = ", if they are a random part of the pairs" * (labelled < summary.pairs.judged)
    return (
        f"By the {count(labelled, 'label')}{proviso}, the win rate of {name(matchup.model_a)} is "
        f"{_figure(matchup.label_corrected)}."
    )


def _figure(rate: Estimate) -> str:
    return f"{percent(rate.value)} (95% interval {percent(rate.low)} to {percent(rate.high)})"


def trust(summary: Summary) -> str | None:
    if not summary.pairs.judged:
        return None
    if summary.consistency is None:
        verdict = "No pair was judged in both orders, so the judge's consistency is unknown."
    else:
        threshold = summary.min_consistency
        agree = (
            f"both orders agree on {against(summary.consistency.value, threshold)} of "
            f"{count(summary.outcomes.swapped, 'pair')}, and {round_percent(threshold)} is required"
        )
        verdict = f"The judge is {'valid' if summary.valid else 'not valid'} on this data: {agree}."
        if summary.consistency.low < threshold < summary.consistency.high:
            verdict += " More pairs could change that."
        if summary.valid and summary.nearly_always_ties:
            verdict += " But it nearly always ties, so that means little."
    position = summary.first_position
    if position is None or not summary.asymmetric:
        return verdict
    side = "first" if position.value > 0.5 else "second"
    share = percent(max(position.value, 1 - position.value))
    return (
        f"{verdict} It picks the answer shown {side} {share} of the time ({p_value(position.p)})."
    )
