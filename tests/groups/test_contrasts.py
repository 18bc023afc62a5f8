"""Which groups are marked: by seeded simulation, and against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from groups.simulated_groups import DESIGNS, POWER, marked
from statsmodels.stats.multitest import multipletests

from swapjudge.stats.contrasts import contrasts
from swapjudge.stats.estimates import Groups

RUNS = 200


@pytest.mark.slow
@pytest.mark.parametrize(
    "title",
    [
        "50 prompts a group",
        "2 to 1,000, A wins 90%",
        "1 to 8 pairs a prompt, 2 to 1,000, 90%",
        "4 matchups, another mix in each group",
        "fixed order, 30% swapped, position differs by group",
    ],
)
def test_twenty_groups_that_do_not_differ_are_seldom_marked(title):
    assert sum(map(bool, marked(DESIGNS[title], RUNS))) <= 0.06 * RUNS


def test_a_group_that_differs_is_found():
    found = list(marked(POWER["200 prompts a group, 50% to 30%"], 30))
    assert sum("0" in names for names in found) >= 28


def test_variance_and_p_are_those_of_a_regression_clustered_by_prompt():
    rng = np.random.default_rng(0)
    prompt = np.repeat(np.arange(900), 3)
    group = rng.integers(0, 4, len(prompt))
    gap = rng.normal(size=900)[prompt] + rng.normal(size=len(prompt)) - 0.15 * (group == 0)
    score = np.digitize(gap, [-0.3, 0.3]) / 2
    rows, weight = np.arange(len(prompt)), np.ones(len(prompt))
    found = contrasts(score, weight, Groups.of(prompt), rows, Groups.of(prompt, group, 4))
    for one in range(4):
        fit = sm.OLS(score, sm.add_constant((group == one) * 1.0)).fit(
            cov_type="cluster", cov_kwds={"groups": prompt, "use_correction": False}
        )
        assert found.rest[one] == pytest.approx(fit.params[0])
        assert found.variance[one] == pytest.approx(fit.bse[1] ** 2)
        assert found.p[one] == pytest.approx(fit.pvalues[1], rel=0.15)
    assert found.p_among_all == pytest.approx(multipletests(found.p, method="holm")[1])
