import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import cohen_kappa_score
from stats import simulation
from statsmodels.stats.inter_rater import cohens_kappa

from swapjudge import stats
from swapjudge.stats.length import length_bias, length_gap


def test_length_control_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    length = rng.lognormal([6.5, 6], 0.5, (3000, 2)).astype(int)
    gap, prompt = length_gap(length), np.arange(3000) // 3
    won = rng.random(1000)[prompt] < expit(3 * gap)
    oracle = sm.Logit(won, sm.add_constant(gap)).fit(
        cov_type="cluster", cov_kwds={"groups": prompt}, disp=False
    )
    rate = stats.length_controlled_win_rate(won, *length.T, prompts=prompt)
    assert won.mean() > 0.6
    assert rate.value == pytest.approx(expit(oracle.params[0]), abs=1e-4)
    assert (rate.low, rate.high) == pytest.approx(expit(oracle.conf_int()[0]), abs=5e-4)


@pytest.mark.slow
def test_length_controlled_intervals_cover_95_percent():
    assert 0.93 <= simulation.length_coverage(0, runs=600, prompts=80, per_prompt=3) <= 0.97


def test_a_judge_that_only_counts_characters_shows_no_lead_at_equal_length():
    length = np.random.default_rng(0).lognormal([6.5, 6], 0.5, (500, 2)).astype(int)
    rate = stats.length_controlled_win_rate(length[:, 0] > length[:, 1], *length.T)
    assert rate.low < 0.5 < rate.high


def test_planted_length_and_position_preferences_are_told_apart():
    rng = np.random.default_rng(1)
    gap = length_gap(rng.lognormal([6.5, 6], 0.5, (4000, 2)).astype(int))
    first = rng.random((4000, 2)) < expit(0.5 + 1.5 * np.column_stack([gap, -gap]))
    bias = length_bias(gap, first.astype(float), np.arange(4000))
    assert bias.first_at_equal_length.low < expit(0.5) < bias.first_at_equal_length.high
    assert 0.6 < bias.twice_as_long.low < expit(1.5 / 3) < bias.twice_as_long.high
    assert bias.longer_shown_second.high < bias.longer.value < bias.longer_shown_first.low


def test_kappa_agrees_with_scikit_learn_and_statsmodels():
    rng = np.random.default_rng(0)
    label = rng.choice(3, 2000, p=[0.3, 0.1, 0.6])
    said = np.where(rng.random(2000) < 0.6, label, rng.choice(3, 2000))
    kappa = stats.kappa(said / 2, label / 2)
    oracle = cohens_kappa(np.bincount(3 * said + label).reshape(3, 3))
    assert kappa.value == pytest.approx(cohen_kappa_score(said, label))
    assert (kappa.low, kappa.high) == pytest.approx((oracle.kappa_low, oracle.kappa_upp), abs=2e-3)


def test_kappa_is_undefined_when_everyone_always_says_the_same():
    assert stats.kappa([1, 1, 1], [1, 1, 1]) is None


@pytest.mark.parametrize("judge", ["good", "backwards", "flattering"])
def test_labels_correct_a_wrong_judge_and_a_good_one_sharpens_them(judge):
    rng = np.random.default_rng(2)
    truth = rng.random(5000) < 0.4
    good = truth ^ (rng.random(5000) < 0.05)
    said = {"good": good, "backwards": ~good, "flattering": good | (rng.random(5000) < 0.6)}[judge]
    labels = np.where(np.arange(5000) < 400, truth, np.nan)
    corrected, alone = stats.corrected_win_rate(said, labels), stats.win_rate(labels)
    assert corrected.low < 0.4 < corrected.high
    width = (corrected.high - corrected.low) / (alone.high - alone.low)
    assert width < (0.6 if judge == "good" else 1.02)
