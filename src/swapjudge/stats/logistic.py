"""Logistic regression with an intercept for each group and slopes that all groups share."""

from typing import NamedTuple

import numpy as np

from swapjudge.evidence import Floats, Ints

MAX_STEPS = 200  # only a guard: a fit ends at TOLERANCE
LONGEST_STEP = 2.0  # in log-odds; a full Newton step can overshoot where the curve is flat
TOLERANCE = 1e-14  # of log-likelihood still to gain
_INTERCEPT_RIDGE = 1e-6  # keeps a group that won everything finite


class LogisticFit(NamedTuple):
    intercept: Floats
    slopes: Floats
    fitted: Floats
    curvature: Floats
    """The information on each intercept."""
    centre: Floats
    """(features, groups): the mean x, weighted by information."""
    inverse: Floats
    """Of the information on the slopes."""


def expit(odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def fit_line(
    x: Floats, y: Floats, weight: Floats, group: Ints, size: int, slope_ridge: float
) -> LogisticFit:
    """By Newton's method, in time linear in the rows.

    `x` is (features, rows), each of about unit size at most. `y` may be fractional.
    """
    intercept, slopes = np.zeros(size), np.zeros(len(x))
    for _ in range(MAX_STEPS):
        fitted = expit(intercept[group] + slopes @ x)
        error, information = weight * (y - fitted), weight * fitted * (1 - fitted)
        curvature = np.bincount(group, information, size).astype(float) + _INTERCEPT_RIDGE
        weighted = information * x
        centre = np.array([np.bincount(group, row, size) for row in weighted]) / curvature
        spread = weighted @ x.T - (curvature * centre) @ centre.T + slope_ridge * np.eye(len(x))
        inverse = np.linalg.inv(spread).astype(float, copy=False)
        pull = np.bincount(group, error, size) - _INTERCEPT_RIDGE * intercept
        slope_step = inverse @ (x @ error - slope_ridge * slopes - centre @ pull)
        step = pull / curvature - slope_step @ centre
        if pull @ (pull / curvature) + slope_step @ spread @ slope_step < TOLERANCE:
            break
        damping = LONGEST_STEP / max(np.abs(step).max(), np.abs(slope_step).max(), LONGEST_STEP)
        intercept, slopes = intercept + damping * step, slopes + damping * slope_step
    return LogisticFit(intercept, slopes, fitted, curvature, centre, inverse)
