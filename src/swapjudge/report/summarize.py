"""Evidence to a summary."""

from dataclasses import replace

import numpy as np

from swapjudge.evidence import Evidence, Floats
from swapjudge.report.calibration import Calibrated, apply_saved, check_calibration, fit_calibration
from swapjudge.report.cautions import cautions, policy_notes
from swapjudge.report.early_stop import Stopping
from swapjudge.report.gates import gates
from swapjudge.report.matchups import MatchupData, further_rates, matchup_index, matchups, win_rates
from swapjudge.report.panel.words import panel_cautions
from swapjudge.report.sentences import sentences
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import (
    MAX_STRATUM_MATCHUPS,
    Calibration,
    RunInfo,
    Stratum,
    Summary,
    base_fields,
)
from swapjudge.report.tallies import pass_table, stratum_tallies, tallies, tie_rate
from swapjudge.report.withheld import withheld_notes, withheld_warnings
from swapjudge.stats import scores
from swapjudge.stats.canonical import canonical
from swapjudge.stats.estimates import Groups, count_prompts
from swapjudge.stats.length import length_bias, length_gap
from swapjudge.stats.ratings import (
    MAX_MODELS,
    Games,
    RatingFit,
    Ratings,
    fit_ratings,
    games_of_passes,
)


def summarize(
    evidence: Evidence,
    info: RunInfo,
    settings: ReportSettings,
    calibration: Calibration | None = None,
    *,
    stopping: Stopping | None = None,
    sampled_from: int | None = None,
) -> Summary:
    """`calibration` is an earlier summary's, for the pairs that this run judged in one order."""
    summary = figures_of(
        evidence, info, settings, calibration, stopping=stopping, sampled_from=sampled_from
    )
    if calibration and not summary.one_order and summary.pairs.judged:
        unused = "The saved calibration is not used: the pairs were judged in both orders."
        info = replace(info, warnings=[*info.warnings, unused])
    return with_words(summary, info, settings)


def with_words(summary: Summary, info: RunInfo, settings: ReportSettings) -> Summary:
    found = [*withheld_warnings(summary, settings), *panel_cautions(summary), *cautions(summary)]
    words = {
        "sentences": sentences(summary, prompted=info.prompted),
        "warnings": [*info.warnings, *found],
        "notes": [*withheld_notes(summary), *policy_notes(summary)],
    }
    return summary.model_copy(update=words)


def figures_of(
    evidence: Evidence,
    info: RunInfo,
    settings: ReportSettings,
    calibration: Calibration | None = None,
    *,
    stopping: Stopping | None = None,
    sampled_from: int | None = None,
    calibrates: bool = True,
) -> Summary:
    saved = calibration and check_calibration(calibration, info.judge_fingerprint)
    evidence = canonical(evidence)
    (tally,) = tallies(evidence, Groups.of(evidence.cluster), info.order, settings.min_consistency)
    # A few imported pairs that lack an order do not cost the rest their policies.
    one_order = tally.outcomes.single > (tally.outcomes.swapped if info.order == "both" else 0)
    policy = "average" if one_order else settings.on_flip
    # The largest of the fits comes first, while little else is in memory.
    gap = length_gap(evidence.length)
    gap[~(scores.balanced(evidence, info.order) | evidence.identical)] = np.nan
    length = length_bias(gap, scores.first_scores(evidence), evidence.cluster)
    if saved and one_order:
        calibrated = apply_saved(evidence, saved)
    else:
        calibrated = fit_calibration(evidence, info, settings) if calibrates else Calibrated()

    met = matchup_index(evidence)
    groups = Groups.of(evidence.cluster, met.index, len(met.models))
    if stopping:
        groups = replace(groups, alpha=stopping.alpha)
    data = MatchupData(
        evidence, groups, met.models, met.turned, info.order, one_order, policy, calibrated.passes
    )
    results = matchups(data, *further_rates(data, tally, gap), stopping)
    ratings = _ratings(data)
    return Summary(
        **dict(tally),
        **base_fields(info, settings, gates(tally, results, settings)),
        order=info.order,
        one_order=one_order,
        policy=policy,
        min_consistency=settings.min_consistency,
        prompts=count_prompts(evidence.cluster[scores.judged(evidence)]),
        flagged=np.count_nonzero(evidence.flagged),
        tie_rate=tie_rate(evidence),
        passes=pass_table(evidence, met.turned),
        matchups=results,
        ratings=ratings.ratings,
        position_advantage=ratings.position,
        length=length,
        calibration=calibrated.section,
        strata=_strata(data, settings.min_consistency),
        until_clear=stopping and stopping.section(info.cost),
        sampled_from=sampled_from,
    )


def _ratings(data: MatchupData) -> Ratings:
    """None for two models, whose win rate says it all."""
    evidence = data.evidence
    if not (data.rated.any() and 2 < len(evidence.models) <= MAX_MODELS):
        return Ratings(ratings=[], position=None)
    weight = data.rated[data.groups.index].astype(float)
    if data.one_order:
        fit = fit_to_passes(evidence, weight)
    else:
        (a, b), score = evidence.model.T, scores.policy_scores(evidence, data.policy)
        fit = fit_ratings(Games(a, b, score, weight, np.zeros_like(a), evidence.cluster))
    return fit.ratings(evidence.models) if fit else Ratings(ratings=[], position=None)


def fit_to_passes(evidence: Evidence, weight: Floats) -> RatingFit | None:
    """With each pass a game, and a term for being shown first."""
    games = games_of_passes(evidence, weight)
    fit = fit_ratings(games)
    if fit and not fit.has_position:
        # A term that cannot be measured would swamp every interval; the warnings say what is lost.
        return fit_ratings(games._replace(side=np.zeros_like(games.side)))
    return fit


def _strata(data: MatchupData, threshold: float) -> list[Stratum]:
    evidence, size = data.evidence, data.groups.size
    if not (strata := stratum_tallies(evidence, data.order, threshold)):
        return []
    codes = evidence.stratum.astype(np.int64) * size + data.groups.index
    keys, index = np.unique(codes, return_inverse=True)
    if len(keys) <= MAX_STRATUM_MATCHUPS:
        cells = Groups.of(evidence.cluster, index, len(keys))
        within = replace(data, groups=cells, models=data.models[keys % size])
        for stratum, rate in zip((keys // size).tolist(), win_rates(within), strict=True):
            strata[stratum].matchups.append(rate)
    return strata
