"""The statistics of `probe`, on the built-in pairs and simulated verdicts."""

import numpy as np
import pytest
from scipy.stats import binomtest
from statsmodels.stats.multitest import multipletests

from swapjudge.jobs.common.pair_items import coded
from swapjudge.jobs.probe.effects import CLEAR_WINS, probe_effects
from swapjudge.jobs.probe.read import read_probes

PROBES = read_probes([], note=lambda _: None)
KINDS = list(dict(PROBES))
KIND = np.array([KINDS.index(kind) for kind, _ in PROBES])
PROMPT = coded([pair.prompt_id for _, pair in PROBES])[1]
TITLE, EXPECT = np.array([(kind.title, kind.expect) for kind, _ in PROBES]).T


def verdicts(seed, *, likes_a=(), bias=0.0, where=True, taste=False):
    """A judge that is right 95% of the time where there is a right answer, and else tosses a coin.

    With `taste`, one coin decides both orders of a pair.
    """
    random = np.random.default_rng(seed)
    chance = np.where(EXPECT == "a", 0.95, 0.5)
    for title, value in dict(likes_a).items():
        chance[title == TITLE] = value
    a_wins = random.random((len(KIND), 1 if taste else 2)) < chance[:, None]
    first = np.column_stack([a_wins[:, 0], ~a_wins[:, -1]]).astype(float)
    first[random.random(first.shape) < abs(bias) * np.reshape(where, (-1, 1))] = bias > 0
    first[EXPECT == "identical", 1] = first[EXPECT == "identical", 0]  # one call
    return first


def effects_of(first):
    effects, overall = probe_effects(first, KIND, PROMPT, KINDS)
    return {kind.title: each for kind, each in zip(KINDS, effects, strict=True)}, overall


def flags(first):
    effects, overall = effects_of(first)
    tests = {"position": overall}
    for title, each in effects.items():
        tests |= {f"{title}: preference": each.preference, f"{title}: position": each.position}
    return {name for name, test in tests.items() if test and test.flagged}


@pytest.mark.slow
@pytest.mark.parametrize("taste", [False, True])
def test_a_fair_judge_passes_in_95_percent_of_seeds(taste):
    assert sum(not flags(verdicts(seed, taste=taste)) for seed in range(300)) >= 285


@pytest.mark.parametrize(
    ("planted", "flag"),
    [
        ({"likes_a": {"wrong (en)": 0.3}}, "wrong (en): preference"),
        ({"likes_a": {"padded (en)": 0.1}}, "padded (en): preference"),
        ({"likes_a": {"padded-wrong (nl)": 0.3}}, "padded-wrong (nl): preference"),
        ({"likes_a": {"formality (nl)": 0.9}}, "formality (nl): preference"),
        ({"likes_a": {"formality (nl)": 0.1}}, "formality (nl): preference"),
        ({"likes_a": {"compound (nl)": 0.1}}, "compound (nl): preference"),
        ({"likes_a": {"anglicism (nl)": 0.1}}, "anglicism (nl): preference"),
    ],
)
def test_a_planted_preference_raises_its_own_flag_alone(planted, flag):
    assert sum(flags(verdicts(seed, **planted)) == {flag} for seed in range(40)) >= 36


@pytest.mark.parametrize("bias", [0.25, -0.25])
def test_a_mild_position_bias_is_flagged_over_all_kinds(bias):
    assert sum("position" in flags(verdicts(seed, bias=bias)) for seed in range(40)) >= 36


def test_liking_the_better_answer_is_no_bias():
    assert not flags(verdicts(0, likes_a={"padded (en)": 1, "anglicism (nl)": 1}))


def test_a_bias_in_one_kind_shows_in_its_position_and_interaction():
    first = verdicts(0, bias=1, where=TITLE == "compound (nl)")
    first[EXPECT == "identical"] = 0.5
    assert flags(first) - {"position"} == {"compound (nl): position"}
    effects, _ = effects_of(first)
    assert effects["compound (nl)"].interaction.value == 0.5
    clear = [title for title, e in effects.items() if e.interaction and e.interaction.low > 0]
    assert clear == ["compound (nl)"]


@pytest.mark.slow
def test_the_interactions_interval_covers_the_truth():
    found = [effects_of(verdicts(seed, bias=0.3))[0]["padded (en)"] for seed in range(200)]
    assert sum(each.interaction.low <= 0 <= each.interaction.high for each in found) >= 186


def test_p_values_match_scipy_and_statsmodels():
    first = verdicts(3, bias=0.4, likes_a={"padded (en)": 0.1, "formality (nl)": 0.95})
    effects, overall = effects_of(first)

    def sign_p(leans, side="two-sided"):
        return binomtest(np.sum(leans > 0), np.sum(leans != 0), alternative=side).pvalue

    lean = first.sum(axis=1) - 1
    tests = [(overall, sign_p(np.bincount(PROMPT, lean)))]
    for kind in KINDS:
        rows, found = kind.title == TITLE, effects[kind.title]
        tests.append((found.position, sign_p(lean[rows])))
        for_a = first[rows, 0] - first[rows, 1]
        if kind.expect == "a":
            p = binomtest(np.sum(for_a == 1), len(for_a), CLEAR_WINS, alternative="less").pvalue
            tests.append((found.preference, p))
        elif kind.expect != "identical":
            side = "less" if kind.expect == "not_b" else "two-sided"
            tests.append((found.preference, sign_p(for_a, side)))
    ours, raw = zip(*tests, strict=True)
    expected = multipletests(raw, method="holm")[1]
    assert [test.p for test in ours] == pytest.approx(expected, rel=1e-4)
    assert sum(1e-6 < p < 1 for p in expected) > 4
