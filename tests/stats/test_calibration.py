import numpy as np
import pytest
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from stats import simulation

from swapjudge import stats
from swapjudge.stats.calibration import METHODS, cross_fit

GRID = np.linspace(0.01, 0.99, 50)


@pytest.fixture
def passes():
    evidence = simulation.simulate(0, prompts=600, bias=0.5, noise=1, probabilities=True)
    return evidence.probability[:, 0], evidence.label


def test_platt_agrees_with_scikit_learn(passes):
    score, label = passes
    odds = logit(score)[:, None]
    fitted = FrozenEstimator(LogisticRegression().fit(odds, label))
    oracle = CalibratedClassifierCV(fitted, method="sigmoid").fit(odds, label)
    expected = oracle.predict_proba(logit(GRID)[:, None])[:, 1]
    assert stats.calibrate(score, label)(GRID) == pytest.approx(expected, abs=1e-5)


def test_isotonic_agrees_with_scikit_learn(passes):
    score, label = passes[0].round(2), passes[1]
    expected = IsotonicRegression(out_of_bounds="clip").fit(score, label).predict(GRID)
    assert stats.calibrate(score, label, method="isotonic")(GRID) == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS)
def test_a_prompt_never_teaches_its_own_curve(passes, method):
    score, label = passes
    prompt = np.arange(len(score)) // 30
    changed = np.where(prompt == 3, 1 - label, label)
    before, after = (cross_fit(score, y, prompt, method).calibrated for y in (label, changed))
    assert (before == after)[prompt == 3].all()
    assert (before != after)[prompt == 4].any()


@pytest.mark.parametrize("method", METHODS)
def test_a_judge_with_one_answer_gets_the_base_rate(method):
    curve = stats.calibrate([1] * 100, [0, 1] * 50, method=method)
    assert curve([1, np.nan]) == pytest.approx([0.5, np.nan], nan_ok=True)


@pytest.mark.parametrize(("lead", "win_rate"), [(0, 0.5), (0.45, 0.65), (0.8, 0.75), (1.25, 0.85)])
def test_a_swapped_fifth_at_least_halves_the_error_of_a_fixed_order(lead, win_rate):
    errors = simulation.correction_errors(runs=12, prompts=1000, lead=lead)
    assert errors["win rate"] == pytest.approx(win_rate, abs=0.015)
    assert errors["corrected"] < errors["raw"] / 2
    assert errors["Brier gain"] > 0
