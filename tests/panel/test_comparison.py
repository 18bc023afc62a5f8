"""Which differences between judges count as more than chance, by seeded simulation."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from swapjudge.evidence import Evidence
from swapjudge.report.panel.compare import compare_judges
from swapjudge.stats.majority import joint_passes
from swapjudge.stats.scores import agreement
from swapjudge.swap import Outcome, Pass, outcome_of

A, B, TIE = (Pass.FIRST, Pass.SECOND), (Pass.SECOND, Pass.FIRST), (Pass.TIE, Pass.TIE)
FLIP, LOST, DUE = (Pass.FIRST,) * 2, (Pass.FIRST, Pass.FAILED), (Pass.PENDING, Pass.FIRST)


@pytest.mark.parametrize(
    ("members", "outcome"),
    [
        ((A, A, B), Outcome.A),
        ((B, FLIP, FLIP), Outcome.B),
        ((A, TIE, TIE), Outcome.A),
        ((A, B, FLIP), Outcome.TIE),
        ((FLIP, FLIP), Outcome.FIRST),
        ((A, B, LOST), Outcome.FAILED),
        ((A, A, LOST), Outcome.FAILED),
        ((TIE, TIE, DUE), Outcome.PENDING),
    ],
)
def test_the_majority(members, outcome):
    assert outcome_of(*joint_passes(members)) == outcome


def judged_by(rng, noises, prompts=60, each=3):
    """Hard prompts are hard for every judge, and each judge has its own slant on a prompt."""
    n, cluster = prompts * each, np.repeat(np.arange(prompts), each)
    gap = rng.normal(size=prompts)[cluster] + rng.normal(size=n) / 2
    shared = {
        "models": ["a", "b"],
        "strata": [None],
        "model": np.tile([0, 1], (n, 1)),
        "stratum": np.zeros(n, dtype=int),
        "cluster": cluster,
        "probability": np.full((n, 2), np.nan),
        "strong": np.zeros((n, 2), dtype=bool),
        "identical": np.zeros(n, dtype=bool),
        "flagged": np.zeros(n, dtype=bool),
        "label": (gap > 0).astype(float),
        "length": rng.integers(1, 99, (n, 2)),
    }
    for noise in noises:
        seen = gap + noise * rng.normal(size=prompts)[cluster]
        first = np.column_stack([seen, -seen]) + 0.2 + noise * rng.normal(size=(n, 2))
        yield Evidence(passes=(first < 0).astype(np.int8), **shared)


def compared(evidence, usd, **of_the_first):
    counts = SimpleNamespace(unusable=0, failed=0, judged=len(evidence[0]))
    usual = {"pairs": counts, "prompts": 60, "policy": "tie", "nearly_always_ties": False}
    members = [
        SimpleNamespace(judge=f"j{n}", **usual | (of_the_first if n == 0 else {}))
        for n in range(len(evidence))
    ]
    return compare_judges(members, evidence, usd)


@pytest.mark.slow
def test_equal_judges_are_seldom_told_apart():
    rng, runs = np.random.default_rng(0), 200
    found = [compared(list(judged_by(rng, [0.5] * 3)), [3, 2, 1]) for _ in range(runs)]
    for figure in ("accuracy", "consistency", "first_position", "longer", "win_rate"):
        told = sum(any(d.p < 0.05 for d in c.differences if d.figure == figure) for c in found)
        assert told / runs <= 0.08, figure  # 5%, and two standard errors
    assert sum(each.cheapest == "j2" for each in found) / runs >= 0.9


@pytest.mark.slow
def test_the_cheapest_is_passed_over_when_it_is_worse():
    rng = np.random.default_rng(1)
    chosen = [compared(list(judged_by(rng, [0.3, 0.3, 1.2])), [9, 3, 1]) for _ in range(40)]
    assert sum(each.cheapest == "j1" for each in chosen) >= 36


def test_no_judge_is_chosen_for_always_tying_or_with_prices_unknown():
    evidence = list(judged_by(np.random.default_rng(2), [0.01, 0.8]))
    assert compared(evidence, [1, 2]).cheapest == "j0"
    assert compared(evidence, [1, 2], nearly_always_ties=True).cheapest == "j1"
    assert compared(evidence, [None, 2]).cheapest is None


def test_a_difference_is_a_paired_test_on_prompts():
    evidence = list(judged_by(np.random.default_rng(3), [0.5, 0.6], prompts=400))
    (ours,) = [d for d in compared(evidence, [1, 1]).differences if d.figure == "consistency"]
    theirs = ttest_rel(*(agreement(each).reshape(-1, 3).mean(axis=1) for each in evidence))
    assert (ours.higher, ours.p) == ("j0", pytest.approx(theirs.pvalue, rel=0.15))
    low, high = theirs.confidence_interval()
    assert (ours.difference.low, ours.difference.high) == pytest.approx((low, high), abs=0.002)
