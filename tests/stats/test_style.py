import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from stats import simulation

from swapjudge import stats
from swapjudge.stats.control import control_for, supported_control
from swapjudge.stats.estimates import Groups, means
from swapjudge.stats.reversals import reversals
from swapjudge.stats.style import markup_counts, style_gaps


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("# One\n###### Six\n####### Seven\n#tag\n # indented", [2, 0, 0]),
        ("1. a\n  22. b\n- c\n\t* d\n+ e\n-f\n3) g\n1.5 h", [0, 5, 0]),
        ("**a** and __b__, but not *c*, ** or **d\ne**", [0, 0, 3]),
        ("```python\n# comment\n- x\n__init__\n```\n## Real", [1, 0, 0]),
        ("\n" * 200_000 + "*" * 200_000, [0, 0, 0]),
    ],
    ids=["headings", "lists", "bold", "code", "long"],
)
def test_markup_is_counted_by_arena_hards_rules(text, counts):
    assert markup_counts(text) == counts


def test_a_gap_in_markup_is_one_of_density():
    gaps = style_gaps(
        np.array([[7996, 3996], [-1, 5]]), np.array([[[20, 20, 0], [10, 0, 0]], [[-1] * 3] * 2])
    )
    assert gaps[:, 0] == pytest.approx([4000 / 11992, 0, 10 * 0.01 / 1.01, 0])
    assert np.isnan(gaps[:, 1]).all()


def test_weighted_style_control_of_several_matchups_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    gaps, won, prompt = simulation.styled(rng, 2000, 3)
    matchup, weight = np.arange(6000) % 3, rng.choice([2.0, 4.0, 6.0], 6000)
    rows = np.arange(6000).repeat(weight.astype(int))
    oracle = sm.Logit(won[rows], np.column_stack([np.eye(3)[matchup], gaps.T])[rows]).fit(
        cov_type="cluster", cov_kwds={"groups": prompt[rows]}, disp=False
    )
    fit = control_for(gaps, won, Groups.of(prompt, matchup, 3), weight)
    assert fit.rates.value == pytest.approx(expit(oracle.params[:3]), abs=1e-4)
    assert fit.slopes == pytest.approx(oracle.params[3:], abs=2e-3)
    assert fit.slope_errors == pytest.approx(oracle.bse[3:], rel=0.01)
    ends = np.column_stack([fit.rates.low, fit.rates.high])
    assert ends == pytest.approx(expit(oracle.conf_int()[:3]), abs=5e-4)


@pytest.mark.slow
def test_style_controlled_intervals_cover_95_percent():
    assert 0.93 <= simulation.style_coverage(0, runs=400, prompts=100, per_prompt=2) <= 0.975


def test_styles_that_overlap_one_by_one_but_never_together_get_no_figure():
    one = np.random.default_rng(0).uniform(-0.3, 0.7, 500)
    won, groups = np.arange(500) % 2.0, Groups.of(np.arange(500))
    assert not supported_control(one[None], won, groups).apart
    assert supported_control(np.array([one, 0.4 - one]), won, groups).apart


def test_the_public_length_control_does_not_extrapolate():
    won, wobble = np.arange(100) % 2, np.arange(100)
    assert stats.length_controlled_win_rate(won, 10 + wobble, 1000 + wobble[::-1]) is None
    assert stats.length_controlled_win_rate(
        won, 1000 + wobble, 1001 + wobble
    ).value == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("rate", [0.5, 0.55, 0.7])
def test_equal_strata_seldom_seem_to_go_the_other_way(rate):
    rng, row, alarms = np.random.default_rng(0), np.arange(400), 0
    strata, whole = Groups.of(row, row // 20, 20), Groups.of(row)
    for _ in range(200):
        won = (rng.random(400) < rate).astype(float)
        (overall,) = means(won, whole).estimates()
        alarms += bool(reversals([(part, overall) for part in means(won, strata).estimates()]))
    assert alarms <= 10
