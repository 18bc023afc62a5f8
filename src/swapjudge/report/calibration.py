"""A run's calibration: fitted on its own evidence, or taken from an earlier run's summary."""

from typing import NamedTuple

import numpy as np

from swapjudge.errors import SettingsError
from swapjudge.evidence import Evidence, Floats
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Calibration, CalibrationPoint, RunInfo
from swapjudge.report.text import name
from swapjudge.stats import scores
from swapjudge.stats.calibration import METHODS, brier, cross_fit
from swapjudge.stats.estimates import count_prompts, rounded

_LEAST_PROMPTS = 20  # a curve fitted to fewer is mostly noise
_BINS = 10  # of the plotted points; the fit uses none


class Calibrated(NamedTuple):
    section: Calibration | None = None
    passes: Floats | None = None
    """(n, 2): each pass's calibrated score for the first-shown answer."""


def check_calibration(saved: Calibration | None, judge_fingerprint: str) -> Calibration:
    """An earlier summary's `calibration`, if it may serve this judge and prompt."""
    if saved is None:
        raise SettingsError(
            "That run has no calibration. It takes at least "
            f"{_LEAST_PROMPTS} prompts judged in both orders (--order both, or --swap-share)."
        )
    if saved.judge_fingerprint != judge_fingerprint:
        raise SettingsError(
            f"That calibration was made for another judge or prompt ({name(saved.judge)}, "
            f"fingerprint {name(saved.judge_fingerprint)}; this run's is {judge_fingerprint}). "
            "Use the same judge, parameters and prompt, or calibrate anew with --swap-share."
        )
    return saved


def apply_saved(evidence: Evidence, saved: Calibration) -> Calibrated:
    return Calibrated(
        saved.model_copy(update={"saved": True}), saved.curve(scores.first_scores(evidence))
    )


def fit_calibration(evidence: Evidence, info: RunInfo, settings: ReportSettings) -> Calibrated:
    level = scores.judged(evidence) & scores.balanced(evidence, info.order)
    # In a fixed order, the curve would learn which side the labels favour.
    truth = np.where(level if level.any() else scores.judged(evidence), evidence.label, np.nan)
    by_labels = count_prompts(evidence.cluster[~np.isnan(truth)]) >= settings.min_labels
    if not by_labels:
        truth = scores.both_orders(evidence)
        if count_prompts(evidence.cluster[~np.isnan(truth)]) < _LEAST_PROMPTS:
            return Calibrated()

    passes = scores.first_scores(evidence)
    used = ~np.isnan(passes)
    row = np.nonzero(used)[0]
    score, target = passes[used], np.column_stack([truth, 1 - truth])[used]
    methods = METHODS if settings.calibration_method == "auto" else [settings.calibration_method]
    fits = [cross_fit(score, target, evidence.cluster[row], method) for method in methods]
    fit = min(fits, key=lambda fit: fit.brier)
    passes[used] = fit.calibrated
    balanced = level[row]
    section = Calibration(
        judge=info.judge,
        judge_fingerprint=info.judge_fingerprint,
        target="labels" if by_labels else "both orders",
        pairs=np.count_nonzero(~np.isnan(truth)),
        curve=fit.curve,
        brier_before=brier(score, target),
        brier_after=fit.brier,
        first_before=rounded(score[balanced].mean()) if balanced.any() else None,
        first_after=rounded(fit.calibrated[balanced].mean()) if balanced.any() else None,
        points=_points(score, target),
    )
    return Calibrated(section, passes)


def _points(score: Floats, target: Floats) -> list[CalibrationPoint]:
    known = ~np.isnan(target)
    bins = np.rint(score[known] * _BINS).astype(np.intp)
    sums = (np.bincount(bins, values) for values in (None, score[known], target[known]))
    return [
        CalibrationPoint(score=rounded(x / n), observed=rounded(y / n), passes=int(n))
        for n, x, y in zip(*sums, strict=True)
        if n
    ]
