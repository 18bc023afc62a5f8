"""A leaderboard's evidence to its summary."""

from collections.abc import Sequence

import numpy as np

from swapjudge.evidence import Bools, Evidence, Floats, Ints
from swapjudge.jobs.rank.report import tables  # noqa: F401 - it registers the layouts
from swapjudge.jobs.rank.report.summary import (
    Entrant,
    Gap,
    Leaderboard,
    RankSummary,
    RatedStratum,
    Upset,
)
from swapjudge.jobs.rank.report.words import rank_cautions, rank_sentences
from swapjudge.jobs.rank.settings import RankState
from swapjudge.report.gates import gates
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summarize import fit_to_passes
from swapjudge.report.summary import RunInfo, base_fields
from swapjudge.report.tallies import pass_table, stratum_tallies, tallies, tie_rate
from swapjudge.stats import scores
from swapjudge.stats.estimates import ALPHA, MIN_PROMPTS, Estimate, Groups, count_prompts, rounded
from swapjudge.stats.length import length_bias, length_gap
from swapjudge.stats.ratings import Rating, RatingFit
from swapjudge.store.table import BOTH
from swapjudge.swap import Outcome

_MOST_GAPS = 25_000  # more would swell summary.json past use


def summarize_rank(
    evidence: Evidence, state: RankState, info: RunInfo, settings: ReportSettings
) -> RankSummary:
    threshold = settings.min_consistency
    (tally,) = tallies(evidence, Groups.of(evidence.cluster), "random", threshold)
    strata = stratum_tallies(evidence, "random", threshold)
    entrants = _entrants(evidence, state)
    board = Leaderboard(
        prompts=state.prompts,
        models=entrants,
        gaps=[],
        upsets=[],
        margin=None,
        max_calls=state.max_calls,
        ended_by=state.ended_by,
        full_swap_calls=len(BOTH) * state.all_pairs,
    )
    summary = RankSummary(
        **dict(tally),
        **base_fields(info, settings, gates(tally, [], settings)),
        order="random",
        one_order=True,
        policy="average",
        min_consistency=threshold,
        prompts=count_prompts(evidence.cluster[scores.judged(evidence)]),
        flagged=np.count_nonzero(evidence.flagged),
        tie_rate=tie_rate(evidence),
        passes=pass_table(evidence, np.zeros(len(evidence), dtype=bool)),
        matchups=[],
        ratings=[],
        position_advantage=None,
        length=length_bias(
            length_gap(evidence.length), scores.first_scores(evidence), evidence.cluster
        ),
        calibration=None,
        strata=[RatedStratum(**dict(stratum), ratings=[]) for stratum in strata],
        rank=board,
    )
    if tally.pairs.judged and not summary.only_sees_position:
        summary = _with_ratings(summary, evidence)
    words = {
        "sentences": rank_sentences(summary, prompted=info.prompted),
        "warnings": [*info.warnings, *rank_cautions(summary)],
    }
    return summary.model_copy(update=words)


def _entrants(evidence: Evidence, state: RankState) -> list[Entrant]:
    found = dict(zip(evidence.models, np.transpose(_by_model(evidence)).tolist(), strict=True))
    return [
        Entrant(model=model, answered=answered, pairs=pairs, prompts=prompts, lost=lost)
        for model, answered in state.answered.items()
        for pairs, prompts, lost in [found.get(model, [0, 0, 0])]
    ]


def _by_model(evidence: Evidence) -> tuple[Floats, Floats, Floats]:
    """Each model's pairs that count, the prompts among those, and its pairs that were lost."""
    sides = Groups.of(evidence.cluster.repeat(2), evidence.model.ravel(), len(evidence.models))
    outcomes = evidence.outcomes.repeat(2)
    counted = outcomes <= Outcome.IDENTICAL
    lost = np.isin(outcomes, (Outcome.UNUSABLE, Outcome.FAILED))
    return sides.sum(counted), sides.prompts(counted), sides.sum(lost)


def _with_ratings(summary: RankSummary, evidence: Evidence) -> RankSummary:
    # Replies are not lost at random, so what is left of such a model's pairs is no fair sample.
    pairs, _, lost = _by_model(evidence)
    evidence = _among(lost <= pairs, evidence)
    if not (fit := fit_to_passes(evidence, np.ones(len(evidence)))):
        return summary
    ratings = fit.ratings(evidence.models)
    bounded = [rating for rating in ratings.ratings if not rating.extreme]
    reaches = [(each.rating.high - each.rating.low) / 2 for each in bounded]
    strata, upsets = _by_stratum(summary.strata, evidence, ratings.ratings[0].model)
    figures = {
        "gaps": _gaps(fit, evidence.models, bounded),
        "upsets": upsets,
        "margin": rounded(float(np.median(reaches))) if reaches else None,
    }
    return summary.model_copy(
        update={
            "ratings": ratings.ratings,
            "position_advantage": ratings.position,
            "strata": strata,
            "rank": summary.rank.model_copy(update=figures),
        }
    )


def _places(fit: RatingFit, models: Sequence[str]) -> dict[str, int]:
    return {models[model]: place for place, model in enumerate(fit.present.tolist())}


def _gaps(fit: RatingFit, models: Sequence[str], ranked: Sequence[Rating]) -> list[Gap]:
    place = _places(fit, models)
    order = np.array([place[rating.model] for rating in ranked], dtype=int)
    ahead, behind = np.triu_indices(len(order), 1)
    nearest = np.argsort(behind - ahead, kind="stable")
    a, b = order[ahead[nearest]], order[behind[nearest]]
    a, b = (side[fit.group[a] == fit.group[b]][:_MOST_GAPS] for side in (a, b))
    return _between(fit, models, a, b, ALPHA)


def _between(fit: RatingFit, models: Sequence[str], a: Ints, b: Ints, alpha: float) -> list[Gap]:
    rows = zip(
        fit.present[a].tolist(), fit.present[b].tolist(), *fit.gaps(a, b, alpha), strict=True
    )
    return [
        Gap(ahead=models[x], behind=models[y], lead=Estimate.of(lead, lead - reach, lead + reach))
        for x, y, lead, reach in rows
    ]


def _by_stratum(
    strata: Sequence[RatedStratum], evidence: Evidence, leader: str
) -> tuple[list[RatedStratum], list[Upset]]:
    rated, upsets = list(strata), []
    sizes = np.bincount(evidence.stratum, minlength=len(strata))
    large = np.flatnonzero(sizes >= MIN_PROMPTS).tolist() if len(strata) > 1 else []
    for number in large:
        part = _well_sampled(evidence.select(evidence.stratum == number))
        if not (fit := fit_to_passes(part, np.ones(len(part)))):
            continue
        ratings = fit.ratings(part.models).ratings
        rated[number] = rated[number].model_copy(update={"ratings": ratings})
        place, first = _places(fit, part.models), ratings[0]
        own = next((rating for rating in ratings if rating.model == leader), first)
        if own.rank > 1 and own.group == first.group and not (own.extreme or first.extreme):
            a, b = np.array([place[first.model]]), np.array([place[leader]])
            (strict,) = _between(fit, part.models, a, b, ALPHA / len(large) / (len(ratings) - 1))
            if strict.lead.low > 0:
                (gap,) = _between(fit, part.models, a, b, ALPHA)
                upsets.append(Upset(**dict(gap), stratum=rated[number].stratum))
    return rated, sorted(upsets, key=lambda upset: -upset.lead.low)


def _well_sampled(evidence: Evidence) -> Evidence:
    """The pairs between models that each have enough prompts for a rating."""
    _, prompts, _ = _by_model(evidence)
    return _among(prompts >= MIN_PROMPTS, evidence)


def _among(models: Bools, evidence: Evidence) -> Evidence:
    a, b = models[evidence.model].T
    return evidence.select(a & b)
