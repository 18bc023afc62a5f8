"""Intervals and tests, against statsmodels and by seeded simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from stats import simulation
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import binom_test, proportion_confint

from swapjudge import stats
from swapjudge.stats.estimates import Groups, holm, means


def test_ten_wins_of_ten_leave_a_lower_bound_near_70_percent():
    rate = stats.win_rate([1] * 10)
    assert (rate.value, rate.high) == (1, 1)
    assert rate.low == pytest.approx(0.70, abs=0.01)


def test_copies_of_a_prompt_add_no_evidence():
    scores = np.array([1] * 35 + [0] * 15)
    assert stats.win_rate(scores.repeat(4), prompts=np.arange(50).repeat(4)) == stats.win_rate(
        scores
    )


def test_wins_and_losses_get_wilsons_interval():
    rate = stats.win_rate([1] * 240 + [0] * 160)
    assert (rate.low, rate.high) == pytest.approx(
        proportion_confint(240, 400, method="wilson"), abs=2e-4
    )


def test_clustered_interval_agrees_with_statsmodels():
    evidence = simulation.simulate(0, prompts=400, per_prompt=range(1, 12))
    fit = sm.OLS(evidence.label, np.ones(len(evidence))).fit(
        cov_type="cluster", cov_kwds={"groups": evidence.cluster}, use_t=True
    )
    rate = stats.win_rate(evidence.label, prompts=evidence.cluster)
    assert rate.high - rate.low == pytest.approx(np.ptp(fit.conf_int()), rel=0.01)


@given(st.lists(st.tuples(st.sampled_from([0, 0.25, 0.5, 1]), st.integers(0, 9)), min_size=1))
def test_an_interval_has_width_mirrors_and_matches_its_test(rows):
    score, prompt = np.array(rows).T
    rates, mirrored = (means(s, Groups.of(prompt.astype(int))) for s in (score, 1 - score))
    assert 0 <= rates.low < rates.high <= 1
    assert rates.low - 1e-12 <= rates.value <= rates.high + 1e-12
    assert 1 - mirrored.high == pytest.approx(rates.low)
    assert (rates.p < 0.05) == (not rates.low <= 0.5 <= rates.high)


def test_holm_agrees_with_statsmodels_and_skips_missing_tests():
    p = np.array([0.04, 0.001, np.nan, 0.3, 0.012, 0.012])
    assert np.delete(holm(p), 2) == pytest.approx(multipletests(np.delete(p, 2), method="holm")[1])
    assert np.isnan(holm(p)[2])


@pytest.mark.parametrize(("first", "second"), [(14, 4), (3, 3), (0, 9), (1, 0)])
def test_position_test_is_the_exact_sign_test_on_pairs(first, second):
    flips = ["first"] * first + ["second"] * second
    result = stats.swap_test([*flips, *["first"] * 30], [*flips, *["second"] * 30])
    assert result.first_position.p == pytest.approx(binom_test(first, first + second), rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario",
    [
        {"prompts": 150},
        {"prompts": 200, "ties": 0.5},
        {"prompts": 200, "lead": 1.2, "probabilities": True},
        {"prompts": 40, "per_prompt": 10},
        {"prompts": 60, "per_prompt": range(1, 12)},
    ],
)
def test_intervals_cover_95_percent_at_ordinary_sizes(scenario):
    for figure, share in simulation.coverage(simulation.simulate(1, 2000, **scenario)).items():
        assert 0.93 <= share <= 0.97, figure


@pytest.mark.parametrize(
    "scenario",
    [
        {"prompts": 5},
        {"prompts": 12},
        {"prompts": 20, "lead": 1.45},
        {"prompts": 30, "ties": 2.0},
        {"prompts": 6, "per_prompt": 10},
    ],
)
def test_intervals_cover_no_less_at_small_sizes(scenario):
    evidence = simulation.simulate(2, 2000, **scenario)
    shares = simulation.coverage(evidence) | simulation.corrected_coverage(evidence, 0.3)
    assert min(shares.values()) >= 0.93, shares


@pytest.mark.slow
@pytest.mark.parametrize("scenario", [{"prompts": 500}, {"prompts": 200, "per_prompt": 3}])
def test_corrected_intervals_cover_95_percent(scenario):
    evidence = simulation.simulate(3, 1500, bias=simulation.BIAS_65, **scenario)
    for figure, share in simulation.corrected_coverage(evidence, 0.2).items():
        assert 0.93 <= share <= 0.97, figure


@pytest.mark.parametrize("order", ["both", "random"])
@pytest.mark.parametrize("per_prompt", [1, 5])
def test_an_unbiased_judge_is_seldom_called_asymmetric(order, per_prompt):
    evidence = simulation.simulate(4, 2000, prompts=60, per_prompt=per_prompt, bias=0)
    if order == "random":
        evidence = simulation.one_order(evidence, order)
    assert simulation.false_alarms(evidence) <= 0.055


def test_a_biased_judge_is_called_asymmetric():
    assert simulation.false_alarms(simulation.simulate(5, 200, 100, bias=simulation.BIAS_65)) > 0.95
