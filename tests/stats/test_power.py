import pytest
from stats import simulation
from statsmodels.stats.power import normal_sample_size_one_tail

from swapjudge import stats


def test_pairs_needed_agrees_with_statsmodels():
    spread = (0.52 * 0.48) ** 0.5
    oracle = normal_sample_size_one_tail(0.02, 0.9, 0.005, std_null=0.5, std_alternative=spread)
    assert stats.pairs_needed(0.02, alpha=0.01, power=0.9) == pytest.approx(oracle + 0.5, abs=0.5)


@pytest.mark.parametrize("policy", ["tie", "drop"])
@pytest.mark.parametrize("difference", [0.07, 0.3])
def test_planned_sizes_reach_their_power(policy, difference):
    # 0.78 is two standard errors of this simulation below 0.8.
    assert 0.78 <= simulation.achieved_power(0, 1600, difference, 0.8, policy) < 0.9


@pytest.mark.parametrize("policy", ["tie", "drop", "average"])
@pytest.mark.parametrize("pairs", [40, 400, 40_000])
def test_the_reverse_is_the_least_difference_those_pairs_serve(policy, pairs):
    options = {"consistency": 0.8, "policy": policy}
    difference = stats.detectable_difference(pairs, **options)
    assert stats.pairs_needed(difference, **options) <= pairs
    assert stats.pairs_needed(difference - 2e-6, **options) > pairs


def test_what_cannot_be_reached_has_no_answer():
    assert stats.pairs_needed(0.3, consistency=0.5) is None
    assert stats.pairs_needed(0.1, consistency=0, policy="drop") is None
    assert stats.detectable_difference(3) is None
