"""Logistic regression with an intercept for each group and one slope for all."""

from typing import NamedTuple

import numpy as np

from swapjudge.evidence import Floats, Ints

MAX_STEPS = 200
LONGEST_STEP = 2.0  # in log-odds; a full Newton step can overshoot where the curve is flat
TOLERANCE = 1e-14  # of log-likelihood still to gain
_INTERCEPT_RIDGE = 1e-6  # keeps a group that won everything finite


class Line(NamedTuple):
    intercept: Floats
    slope: float
    fitted: Floats
    curvature: Floats
    """The information on each intercept."""
    centre: Floats
    """Each group's mean x, weighted by information."""
    spread: float
    """The information on the slope."""


def expit(odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def fit_line(
    x: Floats, y: Floats, weight: Floats, group: Ints, size: int, slope_ridge: float
) -> Line:
    """By Newton's method, in linear time. `x` lies in [-1, 1], and `y` may be fractional."""
    intercept, slope = np.zeros(size), 0.0
    for _ in range(MAX_STEPS):
        fitted = expit(intercept[group] + slope * x)
        error, information = weight * (y - fitted), weight * fitted * (1 - fitted)
        curvature = np.bincount(group, information, size).astype(float) + _INTERCEPT_RIDGE
        centre = np.bincount(group, information * x, size) / curvature
        spread = max(information @ x**2 - curvature @ centre**2, 0) + slope_ridge
        pull = np.bincount(group, error, size) - _INTERCEPT_RIDGE * intercept
        slope_step = (error @ x - slope_ridge * slope - pull @ centre) / spread
        step = pull / curvature - centre * slope_step
        if pull @ (pull / curvature) + slope_step**2 * spread < TOLERANCE:
            break
        damping = LONGEST_STEP / max(np.abs(step).max(), abs(slope_step), LONGEST_STEP)
        intercept, slope = intercept + damping * step, float(slope + damping * slope_step)
    return Line(intercept, slope, fitted, curvature, centre, float(spread))
