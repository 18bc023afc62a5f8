import numpy as np
import pytest
from diff.simulated_runs import coverage, diff_of, two_runs
from scipy.stats import ttest_rel

from swapjudge.stats.estimates import Groups
from swapjudge.stats.paired import amount_change, changes

USUAL, WORSE = (2, 0.4), (1, 0.8)


def test_a_change_agrees_with_a_clustered_regression():
    from statsmodels.api import OLS

    draw = np.random.default_rng(0)
    prompt = draw.integers(0, 400, 2000)
    before, after = (draw.random(2000) < draw.random(400)[prompt] for _ in range(2))
    (found,) = changes(before * 1.0, after * 1.0, Groups.of(prompt))
    fit = OLS(after * 1.0 - before, np.ones(2000)).fit(
        cov_type="cluster", cov_kwds={"groups": prompt}, use_t=True
    )
    assert [found.change.low, found.change.high] == pytest.approx(fit.conf_int()[0], abs=1e-3)


def test_a_change_in_cost_is_a_paired_t_test():
    before, after = np.random.default_rng(0).gamma(2, size=(2, 30))
    found, test = amount_change(before, after, Groups.of(np.arange(30))), ttest_rel(after, before)
    assert (found.change.low, found.change.high) == pytest.approx(test.confidence_interval())
    assert found.p == pytest.approx(test.pvalue, rel=1e-4)


def test_no_difference_seen_is_no_proof_of_none():
    same = np.ones(50)
    (found,) = changes(same, same, Groups.of(np.arange(50)))
    assert found.change.low < -0.04 < 0.04 < found.change.high


@pytest.mark.slow
@pytest.mark.parametrize(("prompts", "per_prompt"), [(100, 1), (30, 8)])
def test_intervals_cover_and_an_unchanged_judge_passes(prompts, per_prompt):
    *covered, failed = coverage(300, prompts, per_prompt, USUAL, USUAL)
    assert min(covered) >= 0.92
    assert failed <= 0.06


@pytest.mark.slow
def test_intervals_cover_a_real_change_and_check_finds_it():
    *covered, failed = coverage(200, 100, 3, USUAL, WORSE)
    assert min(covered) >= 0.91
    assert failed >= 0.95


def failed_gates(before, after):
    return {g.name for g in diff_of(*two_runs(0, 3000, 1, before, after)).gates if not g.passed}


def test_each_regression_fails_its_own_gate():
    assert failed_gates(WORSE, USUAL) == set()
    assert failed_gates((2, 0.8), (2, -0.8)) == set()
    assert failed_gates((2, 0), (2, -0.3)) >= {"position"}
    assert failed_gates((2, 0), (-2, 0)) == {"accuracy"}
    assert "consistency" in failed_gates(USUAL, WORSE)
