"""The few plain sentences that every format opens or ends with."""

from swapjudge.report.early_stop import points, rough_sentence, stop_sentence
from swapjudge.report.panel.words import choice, on_the_judges, step_for_the_judges
from swapjudge.report.rate_tables import leading, sides
from swapjudge.report.strata import reversal_sentence, reversed_strata
from swapjudge.report.summary import DONE, UNSOUND, Matchup, PairCounts, Summary
from swapjudge.report.text import (
    against,
    count,
    name,
    names,
    percent,
    plain,
    rate_in_full,
    round_percent,
)

_NOT_JUDGED = {
    "identical": "the two answers are the same, which is a tie",
    "unusable": "a reply gave no verdict to go by",
    "failed": "a call brought no reply",
    "pending": "not done yet",
}
NEXT = "Next:"
READ_SOME = "read some pairs in the run folder's report.html, to see if you agree with the judge"
MORE_PROMPTS = "to find the best model, add prompts; four times as many halve an interval's width"
_STOPPED = {
    "budget": "the budget is spent",
    "limit": "the run reached its limit",
    "interrupted": "the run was interrupted",
    "failed": "calls failed",
    "inconsistent": "the judge is too inconsistent to go on",
    "running": "the run is still going",
}


def sentences(summary: Summary, *, prompted: bool) -> list[str]:
    said = [
        coverage(summary),
        decision(summary),
        rough_sentence(summary),
        sampled(summary),
        reversal_sentence(reversed_strata(summary)),
        at_equal_style(summary.matchups[0]) if len(summary.matchups) == 1 else None,
        by_labels(summary),
        trust(summary),
        choice(summary),
        next_step(summary, _on_the_result(summary), prompted=prompted),
    ]
    return list(filter(None, said))


def coverage(summary: Summary) -> str | None:
    """How much of the run the figures rest on, unless that is all of it."""
    pairs = summary.pairs
    if summary.status == "complete" and pairs.judged + pairs.identical == pairs.total:
        return None
    if summary.status == "decided" and summary.until_clear:
        return stop_sentence(summary, summary.until_clear)
    rest = not_judged(pairs)
    why = plain(summary.reason or _STOPPED.get(summary.status, "")).rstrip(".")
    return (
        f"{pairs.judged:,} of {count(pairs.total, 'pair')} judged"
        + (f" ({rest})" if rest else "")
        + (f": {why}." if why else ".")
    )


def sampled(summary: Summary) -> str | None:
    if summary.sampled_from is None:
        return None
    return (
        f"This is a fair sample: {summary.pairs.total:,} of the input's {summary.sampled_from:,} "
        "pairs. Without --sample, the same command judges the rest."
    )


def not_judged(pairs: PairCounts, *, explained: bool = False, is_decided: bool = False) -> str:
    meanings = _NOT_JUDGED | ({"pending": "not needed for the result"} if is_decided else {})
    return ", ".join(
        f"{n:,} {kind}" + f" ({meanings[kind]})" * explained
        for kind, n in pairs
        if n and kind in _NOT_JUDGED
    )


def decision(summary: Summary) -> str:
    if not summary.pairs.judged:
        if summary.pairs.identical == summary.pairs.total > 0:
            return "The answers are identical in every pair, so there is no win rate."
        if any(member.pairs.judged for member in summary.by_judge):
            return "No pair has every judge's vote, so the majority has no win rate."
        return "No pair was judged, so there is no win rate."
    if len(summary.matchups) == 1:
        return _duel(summary, summary.matchups[0])
    return _many_matchups(summary)


def _duel(summary: Summary, matchup: Matchup) -> str:
    (a, b), rate = sides(matchup), matchup.win_rate
    if "win_rate" in matchup.withheld:
        return (
            f"No win rate is given for {a} against {b}: most pairs ended unusable or failed, and "
            "the rest are no fair sample."
        )
    if rate is None:
        return f"No winner between {a} and {b}: the two orders agree on no pair."
    if rate.value < 0.5:
        a, b = b, a
        rate = rate.complement()
    figure = rate_in_full(rate)
    agreed = matchup.outcomes.agreed
    if summary.policy == "drop" and agreed < matchup.judged:
        figure += f" on the {agreed:,} of {matchup.judged:,} pairs whose orders agree"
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
    if matchup.decision == "level":
        return f"{a} and {b} are {_level(summary)}: {a} has a win rate of {figure}."
    if summary.until_clear and matchup.p is None:
        return f"Not decided yet: against {b}, {a} has a win rate of {figure} so far."
    if matchup.winner is None:
        return f"No clear winner: against {b}, {a} has a win rate of {figure}."
    return (
        f"{a} {'provisionally ' * (summary.valid is False)}beats {b}, with a win rate of {figure}."
    )


def _level(summary: Summary) -> str:
    level = summary.until_clear.level if summary.until_clear else None
    return f"level, within {points(level or 0)} of 50%"


def _many_matchups(summary: Summary) -> str:
    matchups = summary.matchups
    if all(matchup.basis in UNSOUND for matchup in matchups if matchup.judged):
        if any(matchup.basis == "approximate" for matchup in matchups):
            return "The win rates are approximate, from a calibration curve, and name no winner."
        return "No winner can be named: in one fixed order, quality is confounded with position."
    decided = sum(matchup.winner is not None for matchup in matchups)
    tally = (
        f"{decided:,} of {len(matchups):,} matchups {'has' if decided == 1 else 'have'} a winner "
        "that chance cannot explain."
    )
    level = sum(matchup.decision == "level" for matchup in matchups)
    draws = f" In {count(level, 'matchup')} the models are {_level(summary)}." * bool(level)
    if not summary.baseline:
        return _leader(summary) + tally + draws
    lost = sum(matchup.winner == summary.baseline for matchup in matchups)
    (best,) = leading(summary, 1)
    if best.win_rate is None or best.basis in UNSOUND:
        return _leader(summary) + tally
    return (
        f"{_leader(summary)}Against {name(summary.baseline)}, {name(best.model_a)} has the highest "
        f"win rate, {rate_in_full(best.win_rate)}. Of {len(matchups):,} models, the evidence shows "
        f"{decided - lost:,} to be better than {name(summary.baseline)} and {lost:,} to be worse."
        + draws
    )


def _leader(summary: Summary) -> str:
    ratings = summary.ratings
    if not ratings or ratings[-1].group > 1 or any(m.basis in UNSOUND for m in summary.matchups):
        return ""
    if any("win_rate" in matchup.withheld for matchup in summary.matchups):
        return ""  # a model without a rating may be the best
    top, *level = [rating.model for rating in ratings if rating.best_rank == 1 or rating.rank == 1]
    if not level:
        provisionally = "provisionally " * (summary.valid is False)
        return f"{name(top)} is {provisionally}the best of {len(ratings):,} models. "
    if ratings[1].rank == 1:
        return "No model leads. "
    return f"{name(top)} has the highest rating, but {names(level)} may be as good. "


def at_equal_style(matchup: Matchup) -> str | None:
    if matchup.style_controlled is None:
        return None
    return (
        "If the answers had equal length, headings, lists and bold, the win rate of "
        f"{name(matchup.model_a)} would be {rate_in_full(matchup.style_controlled)}."
    )


def by_labels(summary: Summary) -> str | None:
    if not (summary.labels and (corrected := corrected_rate(summary))):
        return None
    labelled = summary.labels.labelled
    proviso = ", if they are a random part of the pairs" * (labelled < summary.pairs.judged)
    return f"By the input's own {count(labelled, 'label')}{proviso}, {corrected}."


def corrected_rate(summary: Summary) -> str | None:
    """A clause on a lone matchup's win rate by the labels."""
    matchup = summary.matchups[0] if len(summary.matchups) == 1 else None
    if not (matchup and matchup.label_corrected):
        return None
    model, rate = matchup.model_a, matchup.label_corrected
    if matchup.win_rate and matchup.win_rate.value < 0.5:  # the headline speaks of B
        model, rate = matchup.model_b, rate.complement()
    return f"the win rate of {name(model)} is {rate_in_full(rate)}"


def trust(summary: Summary) -> str | None:
    if summary.by_judge:
        return on_the_judges(summary)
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
        meaning = (
            "valid on this data, which means only that its verdicts hold"
            if summary.valid
            else "not valid on this data, as its verdict changes too often"
        )
        verdict = f"The judge is {meaning} when the answers swap places: {agree}."
        if not summary.valid:
            verdict += " So any winner is provisional."
        if summary.consistency.low < threshold < summary.consistency.high:
            verdict += " More pairs could change whether it is valid."
        if summary.valid and summary.nearly_always_ties:
            verdict += " But it nearly always ties, so that means little."
    position = summary.first_position
    if position is None or not summary.asymmetric:
        return verdict
    side = "first" if position.value > 0.5 else "second"
    share = percent(max(position.value, 1 - position.value))
    return f"{verdict} It picks the answer shown {side} {share} of the time, beyond chance."


def next_step(summary: Summary, otherwise: str | None, *, prompted: bool) -> str | None:
    """What stands most in the way of a decision. An unfinished run's coverage says its own."""
    pairs = summary.pairs
    is_done = summary.status in DONE
    if is_done and pairs.too_many_lost:
        how = ", then run the same command with --retry-failed" * prompted
        return f"{NEXT} mend what the report lists as a problem{how}."
    if step := step_for_the_judges(summary, prompted=prompted):
        return f"{NEXT} {step}."
    if not pairs.judged:
        return None
    if summary.valid is False or summary.nearly_always_ties:
        aim = "the two orders agree" if summary.valid is False else "the judge take sides"
        return f"{NEXT} to make {aim}, {better_judge(prompted=prompted)}."
    return f"{NEXT} {otherwise}." if is_done and otherwise else None


def better_judge(*, prompted: bool) -> str:
    if not prompted:
        return "judge the pairs again with a stricter rubric, with examples or by another judge"
    return (
        "give a stricter rubric (--criteria), labelled examples (--examples) or another judge "
        "(--judge), with a new --out"
    )


def _on_the_result(summary: Summary) -> str:
    if any(m.basis in UNSOUND for m in summary.matchups if m.judged):
        return "judge the pairs in both orders (swapjudge run --order both), to take position out"
    if summary.status == "decided":
        return READ_SOME
    if len(summary.matchups) == 1:
        is_clear = bool(summary.matchups[0].winner or summary.matchups[0].decision)
    else:
        is_clear = sum(rating.best_rank == 1 for rating in summary.ratings) <= 1
    return READ_SOME if is_clear else MORE_PROMPTS
