"""What a leaderboard says in sentences: who leads, how surely, and where more calls would help."""

import math
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from swapjudge.jobs.rank.report.summary import Gap, RankSummary
from swapjudge.report.cautions import judge_cautions, pair_cautions, rating_cautions
from swapjudge.report.sentences import NEXT, READ_SOME, better_judge, not_judged, trust
from swapjudge.report.text import count, name, names, plain
from swapjudge.stats.estimates import MIN_PROMPTS, Estimate

_NAMED_STRATA = 3
_BEHIND = 0.5  # of the usual model's pairs: a model with fewer gets the next calls


def rank_sentences(summary: RankSummary, *, prompted: bool) -> list[str]:
    said = [
        progress(summary),
        _leader(summary),
        _precision(summary),
        _upsets(summary),
        trust(summary),
        _next_step(summary, prompted=prompted),
    ]
    return list(filter(None, said))


def progress(summary: RankSummary) -> str | None:
    """Only if the run has not ended normally."""
    if summary.status == "complete":
        return None
    rest, why = not_judged(summary.pairs), plain(summary.reason or "The run is still going.")
    return f"{count(summary.pairs.judged, 'pair')} judged so far{rest and f' ({rest})'}. {why}"


def points(estimate: Estimate) -> str:
    return f"{estimate.value:.0f} (95% interval {estimate.low:.0f} to {estimate.high:.0f})"


def _leader(summary: RankSummary) -> str:
    ratings, pairs = summary.ratings, summary.pairs
    if summary.only_sees_position:
        return "There are no ratings: the judge picks a position, whatever the answers say."
    if pairs.identical == pairs.total > 0:
        return "The answers are identical in every pair, so there are no ratings."
    if not ratings:
        return f"{'Too few pairs were' if pairs.judged else 'No pair was'} judged for any rating."
    if ratings[-1].group > 1:
        return "No leader can be named: the models form groups that have not met."
    if ratings[1].rank == 1:
        return f"No model leads: {names([r.model for r in ratings if r.rank == 1])} are level."
    top, level = ratings[0], [rating.model for rating in ratings[1:] if rating.best_rank == 1]
    rated = "rated " * (len(ratings) < len(summary.rank.models))
    board = f"of {len(ratings):,} {rated}models"
    figure = f"it is {top.extreme}" if top.extreme else f"it is rated {points(top.rating)}"
    if level:
        return f"{name(top.model)} leads the field {board}, but {names(level)} may be as good."
    provisionally = "provisionally " * (summary.valid is False)
    return f"{name(top.model)} is {provisionally}the best {board}: {figure}."


def neighbours(summary: RankSummary) -> list[Gap]:
    """The gap from each model to the next."""
    order = [rating.model for rating in summary.ratings]
    adjacent = set(pairwise(order))
    return [gap for gap in summary.rank.gaps[: len(order)] if (gap.ahead, gap.behind) in adjacent]


def _precision(summary: RankSummary) -> str | None:
    if summary.rank.margin is None or not summary.rank.gaps:
        return None
    needed = median(
        gap.lead.high - gap.lead.value for gap in neighbours(summary) or summary.rank.gaps
    )
    return (
        f"A typical rating is known to within {summary.rank.margin:.0f} Elo points, and two models "
        f"must be about {needed:.0f} points apart to tell which is better."
    )


def _upsets(summary: RankSummary) -> str | None:
    if not (upsets := summary.rank.upsets):
        return None
    told = [
        f"in {name(each.stratum)}, {name(each.ahead)} is ahead of {name(each.behind)} by "
        + points(each.lead)
        for each in upsets[:_NAMED_STRATA]
    ]
    if rest := [name(each.stratum) for each in upsets[_NAMED_STRATA:]]:
        told.append(f"so are others in {names(rest)}")
    return f"The leader does not lead everywhere: {'; '.join(told)}."


def _next_step(summary: RankSummary, *, prompted: bool) -> str | None:
    if summary.status != "complete":
        return None
    if summary.pairs.too_many_lost:
        higher = " and a higher limit" * (summary.rank.ended_by != "prompts")
        how = f", then run the same command with --retry-failed{higher}"
        return f"{NEXT} mend what the report lists as a problem{how}."
    if not summary.pairs.judged:
        return None
    if summary.only_sees_position or summary.nearly_always_ties:
        return f"{NEXT} to make the judge go by the answers, {better_judge(prompted=prompted)}."
    step = f"{NEXT} {_more_calls(summary)}."
    if summary.valid is False:
        step += f" To make the two orders agree, {better_judge(prompted=prompted)}."
    return step


def usual_pairs(summary: RankSummary) -> float:
    return median(each.pairs + each.lost for each in summary.rank.models)


def has_fresh_prompts(summary: RankSummary) -> bool:
    """Whether most answers are still to be judged. Judging one again tells less."""
    return usual_pairs(summary) <= median(each.answered for each in summary.rank.models) / 2


def _more_calls(summary: RankSummary) -> str:
    board, usual = summary.rank, usual_pairs(summary)
    if summary.ratings and all(r.best_rank == r.worst_rank for r in summary.ratings):
        return f"every rank is settled, so more calls are not needed; {READ_SOME}"
    if board.ended_by == "prompts":
        return "there is nothing left to judge, so only more prompts can narrow the ratings"
    played = {each.model: each.pairs + each.lost for each in board.models}
    behind = [e.model for e in board.models if played[e.model] < _BEHIND * min(usual, e.answered)]
    if behind:
        calls = sum(usual - played[model] for model in behind)
        return (
            f"more calls go first to {names(behind)}, which had fewer pairs than the rest. "
            f"{_raised(summary, calls)} is enough to catch up"
        )
    doubled = _raised(summary, summary.cost.calls or summary.pairs.total)
    if not has_fresh_prompts(summary):
        return (
            "most answers have been judged by now, so add prompts if you can. "
            f"{doubled} doubles the calls"
        )
    margin = f"to about {board.margin / math.sqrt(2):.0f} points" if board.margin else "by 30%"
    return f"twice the calls would narrow a typical rating {margin}. {doubled} goes on from here"


def _raised(summary: RankSummary, calls: float) -> str:
    """The limits that allow so many more calls."""
    cost, limits = summary.cost, []
    if (most := summary.rank.max_calls) and (needed := cost.calls + math.ceil(calls)) > most:
        limits.append(f"--max-calls {_rounded_up(needed):.0f}")
    if cost.budget_usd is not None and cost.usd:
        spent = cost.usd if summary.rank.ended_by != "budget" else cost.budget_usd
        if (usd := spent * (1 + calls / cost.calls)) > cost.budget_usd:
            limits.append(f"--budget {_rounded_up(usd):g}")
    return f"The same command with {' '.join(limits) or 'a higher limit'}"


def _rounded_up(value: float) -> float:
    """To two digits."""
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return math.ceil(round(value / step, 9)) * step


def rank_cautions(summary: RankSummary) -> Iterator[str]:
    yield from judge_cautions(summary, [[each.model for each in summary.rank.models]])
    yield from pair_cautions(summary)
    yield from _on_the_models(summary)
    yield from rating_cautions(summary)


def _on_the_models(summary: RankSummary) -> Iterator[str]:
    models, ratings = summary.rank.models, summary.ratings
    rated = {rating.model for rating in ratings}
    if unfair := [each.model for each in models if each.lost > each.pairs]:
        yield (
            f"No rating is given for {names(unfair)}: most of their pairs ended unusable or "
            "failed, and the rest are no fair sample."
        )
    if ratings and (rest := [e.model for e in models if e.model not in {*rated, *unfair}]):
        yield f"No rating is given for {names(rest)}, as no pair of theirs counts yet."
    if thin := [e.model for e in models if e.model in rated and e.prompts < MIN_PROMPTS]:
        yield (
            f"Fewer than {MIN_PROMPTS} prompts were judged for {names(thin)}, too few to rely on "
            "a rating or its interval."
        )
    incomplete = (each for each in models if each.answered < summary.rank.prompts)
    if short := [f"{plain(each.model, 40)} (has {each.answered:,})" for each in incomplete]:
        yield (
            f"Of the {summary.rank.prompts:,} prompts, some have no answer from {names(short)}. "
            "A model is rated on those that it answered, which may be easier for it than the rest."
        )
