from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm
from stats.simulation import evidence_of
from stopping.simulated_stops import stopped, verdicts

import swapjudge
from swapjudge.report.summarize import summarize
from swapjudge.stats.sequential import look_alphas, look_sizes
from swapjudge.swap import Pass

A, B, FLIP = (Pass.FIRST, Pass.SECOND), (Pass.SECOND, Pass.FIRST), (Pass.FIRST, Pass.FIRST)
LOST = (Pass.UNUSABLE, Pass.FIRST)


def repeated(*pattern, pairs=1000):
    return evidence_of(np.resize(pattern, (pairs, 2)))


def test_looks_grow_by_a_quarter_and_end_with_all():
    assert look_sizes(100) == [32, 40, 50, 63, 79, 98, 100]
    assert look_sizes(32) == [32]
    assert look_alphas(1) == (0.05, 0.05)


@pytest.mark.parametrize(("looks", "alpha"), [(2, 0.05), (6, 0.05), (6, 0.005)])
def test_all_looks_together_keep_the_error_rate_by_scipy(looks, alpha):
    sizes = 1.25 ** np.arange(looks)
    correlation = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    early, last = look_alphas(looks, alpha)
    bounds = norm.isf(np.array([early] * (looks - 1) + [last]) / 2)
    inside = multivariate_normal(cov=correlation, seed=0).cdf(bounds, lower_limit=-bounds)
    assert 1 - inside == pytest.approx(alpha, rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(("rates", "per_prompt"), [([0.5], 5), ([0.5] * 10, 1)])
def test_equal_models_seldom_get_a_winner(rates, per_prompt):
    runs = [stopped(verdicts(seed, rates, 100, per_prompt=per_prompt)) for seed in range(80)]
    assert sum(any(m.winner for m in run.matchups) for run in runs) <= 8


@pytest.mark.slow
def test_the_plan_foresees_the_calls_and_the_interval_covers():
    plan = swapjudge.plan(pairs=2000, consistency=0.8)
    (expected,) = (row.calls for row in plan.until_clear if row.win_rate == 0.6)
    found = [stopped(verdicts(seed, 0.6, 2000)).matchups[0] for seed in range(80)]
    assert {matchup.decision for matchup in found} == {"a"}
    assert np.mean([2 * matchup.judged for matchup in found]) == pytest.approx(expected, rel=0.2)
    assert sum(m.win_rate.low <= 0.6 <= m.win_rate.high for m in found) >= 75


def test_every_win_rate_of_a_stopped_matchup_is_widened():
    from stats.simulation import FACTS

    from swapjudge.report.settings import ReportSettings

    lengths = np.random.default_rng(0).integers(100, 200, (1000, 2))
    evidence = replace(repeated(A, A, B, FLIP, A), length=lengths)
    (early,) = stopped(evidence).matchups
    (plain,) = summarize(evidence.select(np.arange(early.judged)), FACTS, ReportSettings()).matchups
    assert early.judged < 100 and plain.p < early.p < 0.05
    for wide, narrow in (
        (early.win_rate, plain.win_rate),
        (early.by_policy.drop, plain.by_policy.drop),
        (early.length_controlled, plain.length_controlled),
    ):
        assert wide.value == pytest.approx(narrow.value) and wide.low < narrow.low - 0.03


@pytest.mark.parametrize(
    ("pattern", "settings", "decision", "gate", "is_early"),
    [
        ((A, B), {}, None, None, False),
        ((A, B), {"level": 0.1}, "level", None, True),
        ((A, B, B, B), {"level": 0.1}, "b", None, True),
        ((A, B), {"margin": 0.1}, None, True, True),
        ((A, B), {"margin": 0.01, "level": 0.1}, "level", False, False),
        ((A, B), {"require_better": True}, None, False, False),
        ((A, B), {"require_better": True, "level": 0.1}, "level", False, True),
        ((A, B), {"require_better": True, "margin": 0.1}, None, True, False),
        ((A, A, B), {"require_better": True}, "a", True, True),
        ((A, B, B), {"margin": 0.05}, "b", False, True),
        ((A, A, B, B, B), {"margin": 0.1}, "b", False, False),
    ],
)
def test_what_stops_a_matchup(pattern, settings, decision, gate, is_early):
    summary = stopped(repeated(*pattern), **settings)
    (matchup,) = summary.matchups
    assert (matchup.decision, matchup.unneeded > 0) == (decision, is_early)
    assert matchup.winner == {"a": "x", "b": "y"}.get(decision)
    assert gate is None or summary.gates[-1].passed == gate
    assert summary.gates[1].value == 1


def test_each_matchup_stops_by_itself_but_a_failed_gate_stops_all():
    evidence = verdicts(0, [0.85, 0.5, 0.15], 400)
    assert [(m.decision, m.judged < 100) for m in stopped(evidence).matchups] == [
        ("a", True),
        (None, False),
        ("b", True),
    ]
    gated = stopped(evidence, require_better=True)
    assert not gated.gates[-1].passed and max(m.judged for m in gated.matchups) < 100


def test_winners_leave_their_share_of_the_error_rate_to_the_rest():
    def last_of(others):
        evidence = verdicts(0, [*others, 0.5], 300, flips=0)
        evidence.passes[len(others) :: len(others) + 1] = np.resize([A, B], (300, 2))
        return stopped(evidence).matchups[-1].win_rate

    assert last_of([0.95] * 5) == last_of([])
    assert last_of([0.5] * 5).low < last_of([]).low - 0.01


@pytest.mark.parametrize(("odd", "gate"), [(FLIP, "consistency"), (LOST, "judged")])
def test_under_check_an_unlucky_start_fails_no_other_gate(odd, gate):
    evidence = evidence_of([odd] * 6 + [A] * 994)
    failed = [each.name for each in stopped(evidence).gates if not each.passed]
    assert failed == [gate]
    checked = stopped(evidence, check=True)
    assert checked.passed and 32 < checked.pairs.judged < 300


def test_a_matchup_of_mostly_lost_pairs_is_never_decided():
    (matchup,) = stopped(repeated(A, LOST, LOST)).matchups
    assert (matchup.decision, matchup.win_rate, matchup.unneeded) == (None, None, 0)
