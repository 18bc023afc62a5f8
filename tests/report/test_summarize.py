from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.summaries import (
    FLIP,
    HALF_WIN,
    LOSS,
    PENDING,
    TIE,
    UNASKED,
    UNUSABLE,
    WIN,
    printed,
    summary_of,
    warned,
)
from scipy.special import ndtr
from scipy.stats import multivariate_normal
from stats.simulation import evidence_of, one_order, simulate, tournament, unlabelled

from swapjudge import stats
from swapjudge.report.markdown import to_markdown
from swapjudge.report.rate_tables import other_rates
from swapjudge.report.summary import Summary
from swapjudge.report.terminal import print_summary
from swapjudge.swap import POLICIES, Pass


def rates(matchup):
    return {policy: rate and rate.value for policy, rate in matchup.by_policy}


def test_replies_without_a_verdict_are_in_no_figure():
    summary = summary_of(evidence_of(6 * WIN + 2 * LOSS + 2 * UNUSABLE))
    assert summary.matchups[0].win_rate.value == 0.75
    assert summary.first_position.value == 0.5
    assert summary.sentences[0] == "8 of 10 pairs judged (2 unusable)."
    assert warned(summary, "2 of 10 finished pairs ended unusable or failed")


def test_ties_in_both_orders_are_consistent():
    summary = summary_of(evidence_of(4 * WIN + 2 * LOSS + 4 * TIE))
    assert (summary.matchups[0].win_rate.value, summary.consistency.value) == (0.6, 1)
    assert summary.sentences[0].startswith("No clear winner")
    assert summary.warnings == []


def test_an_incomplete_run_leads_with_its_coverage():
    summary = summary_of(evidence_of(7 * WIN + 13 * PENDING), status="failed", reason="HTTP 503")
    assert summary.sentences[0] == "7 of 20 pairs judged (13 pending): HTTP 503."


@pytest.mark.parametrize("policy", POLICIES)
def test_each_policy_scores_as_its_table_says(policy):
    passes = 5 * WIN + LOSS + TIE + 2 * FLIP + HALF_WIN + 2 * UNASKED
    summary = summary_of(evidence_of(passes, identical=np.arange(12) >= 10), on_flip=policy)
    (matchup,) = summary.matchups
    assert rates(matchup) == pytest.approx({"tie": 8 / 12, "drop": 6.5 / 9, "average": 8.25 / 12})
    assert matchup.win_rate == getattr(matchup.by_policy, policy)
    assert (summary.consistency.value, matchup.n_effective) == (0.7, 7)
    assert (summary.pairs.judged, summary.pairs.identical) == (10, 2)
    assert summary.passes == [[2, 5, 1], [1, 0, 0], [0, 0, 1]]


def test_average_uses_probabilities_and_the_other_policies_do_not():
    summary = summary_of(evidence_of(WIN, probability=[[0.9, 0.3]]))
    assert rates(summary.matchups[0]) == {"tie": 1, "drop": 1, "average": 0.8}


@pytest.mark.parametrize("passes", [[], 3 * PENDING + UNASKED, 2 * UNASKED])
def test_a_run_with_no_judged_pair_has_no_win_rate(passes):
    identical = np.array([pair == UNASKED[0] for pair in passes], dtype=bool)
    summary = summary_of(evidence_of(passes, identical=identical))
    assert all(set(rates(m).values()) == {m.win_rate} == {None} for m in summary.matchups)
    assert (summary.consistency, summary.valid, summary.passed) == (None, None, False)
    assert "no win rate" in summary.sentences[-1]


def test_a_planted_bias_gives_the_expected_figures():
    summary = summary_of(simulate(0, prompts=20_000, lead=0.3, bias=0.4, noise=0.5))
    ab, ba = ndtr(0.7 / 1.25**0.5), ndtr(-0.1 / 1.25**0.5)  # A's chance in each pass
    wins = multivariate_normal([-0.7, 0.1], [[1.25, 1], [1, 1.25]], seed=0).cdf([0, 0])
    consistency = 1 - ab - ba + 2 * wins
    assert summary.consistency.value == pytest.approx(consistency, abs=0.01)
    assert summary.first_position.value == pytest.approx((ab + 1 - ba) / 2, abs=0.005)
    expected = {"tie": (ab + ba) / 2, "drop": wins / consistency, "average": (ab + ba) / 2}
    assert rates(summary.matchups[0]) == pytest.approx(expected, abs=0.01)
    assert summary.sentences[0].startswith("x provisionally beats y")
    assert "picks the answer shown first" in summary.sentences[-2]


def test_a_judge_that_always_picks_first_names_no_winner_and_is_not_valid():
    summary = summary_of(evidence_of(50 * FLIP))
    (matchup,) = summary.matchups
    assert (summary.valid, matchup.winner, summary.first_position.value) == (False, None, 1)
    assert rates(matchup) == {"tie": 0.5, "drop": None, "average": 0.5}
    assert matchup.win_rate.low < 0.5 < matchup.win_rate.high
    assert summary_of(evidence_of(50 * FLIP), on_flip="drop").sentences[0].startswith("No winner")


def test_both_orders_of_fifty_prompts_count_as_fifty():
    (matchup,) = summary_of(evidence_of(35 * WIN + 15 * LOSS)).matchups
    assert matchup.by_policy.average == stats.win_rate([1] * 35 + [0] * 15)


def test_the_winner_may_be_b():
    summary = summary_of(evidence_of(45 * LOSS + 5 * WIN))
    assert (summary.matchups[0].win_rate.value, summary.matchups[0].winner) == (0.1, "y")
    assert summary.sentences[0].startswith("y beats x, with a win rate of 90.0%")


def test_a_matchup_written_both_ways_round_is_one():
    columns = {"model": [[1, 0]] * 6 + [[0, 1]] * 4, "label": [1] * 6 + [0] * 3 + [1]}
    (matchup,) = summary_of(evidence_of(6 * WIN + 3 * LOSS + WIN, **columns)).matchups
    assert (matchup.model_a, matchup.model_b, matchup.outcomes.a) == ("y", "x", 9)
    assert matchup.win_rate.value == matchup.label_corrected.value == 0.9


@pytest.mark.parametrize("order", ["both", "fixed"])
def test_row_order_and_numbering_change_nothing(order):
    rng = np.random.default_rng(0)
    evidence = unlabelled(tournament(0, [0.5, 0, 0, -1], 80, probabilities=True), keep=0.3)
    length = rng.integers(0, 900, (len(evidence), 2))
    evidence = replace(evidence, stratum=evidence.cluster % 2, strata=["s", None], length=length)
    if order == "fixed":
        evidence = one_order(evidence, order, swap_share=0.4)
    shuffled = replace(
        evidence,
        models=evidence.models[::-1],
        model=3 - evidence.model,
        strata=evidence.strata[::-1],
        stratum=1 - evidence.stratum,
        cluster=rng.permutation(80)[evidence.cluster],
    ).select(rng.permutation(len(evidence)))
    assert summary_of(shuffled, order=order) == summary_of(evidence, order=order)


def test_winners_among_many_matchups_allow_for_their_number():
    summary = summary_of(tournament(0, np.zeros(20), 60))
    assert any(not m.win_rate.low < 0.5 < m.win_rate.high for m in summary.matchups)
    assert not any(matchup.winner for matchup in summary.matchups)
    assert "may be as good. 0 of 190 matchups" in summary.sentences[0]


def test_a_clear_best_model_is_named():
    summary = summary_of(tournament(0, [0, 2, 0], 100, bias=0, noise=0.1))
    assert summary.sentences[0].startswith("m001 is the best of 3 models. 2 of 3 matchups")


def test_models_that_never_met_have_no_common_leader():
    evidence = evidence_of(60 * WIN, model=[[0, 1], [2, 3]] * 30, models=list("abcd"))
    summary = summary_of(evidence)
    assert summary.sentences[0].startswith("2 of 2 matchups")
    assert warned(summary, "2 groups that never met")
    assert warned(summary, "a (unbeaten), b (winless)")


def test_a_stratum_has_the_figures_of_a_run_of_its_own():
    evidence = tournament(1, [0.5, 0, -1], 90, ties=0.2)
    evidence = replace(evidence, stratum=evidence.cluster % 3, strata=["code", "maths", None])
    strata = summary_of(evidence).strata
    assert [stratum.stratum for stratum in strata] == evidence.strata
    for i, stratum in enumerate(strata):
        alone = summary_of(evidence.select(evidence.stratum == i))
        for field in ("pairs", "outcomes", "consistency", "first_position", "valid", "labels"):
            assert getattr(stratum, field) == getattr(alone, field)
        assert [m.win_rate for m in stratum.matchups] == [m.win_rate for m in alone.matchups]


def test_labels_score_each_pass_and_both_orders():
    summary = summary_of(evidence_of(WIN + LOSS + FLIP + WIN + WIN, label=[1, 0, 1, 0, np.nan]))
    labels = summary.labels
    assert (labels.labelled, labels.accuracy.value, labels.accuracy_swapped.value) == (
        4,
        0.625,
        0.5,
    )
    assert labels.kappa.value == 0.2
    more = summary_of(evidence_of(11 * WIN, label=[*10 * [1], np.nan]))
    assert "if they are a random part" in more.sentences[1]


def test_length_control_takes_a_wordy_models_lead_away_whichever_side_it_is_on():
    rng = np.random.default_rng(0)
    length = rng.lognormal([6.6, 6], 0.5, (2000, 2)).astype(int)
    won = rng.logistic(size=2000) < 3 * (length[:, 0] - length[:, 1]) / length.sum(1)
    passes, model = np.where(won[:, None], WIN, LOSS), np.tile([0, 1], (2000, 1))
    for column in (passes, model, length):
        column[:800] = column[:800, ::-1]
    summary = summary_of(evidence_of(passes, model=model, length=length))
    (matchup,) = summary.matchups
    assert (
        matchup.length_controlled.low < 0.5 < matchup.length_controlled.high < matchup.win_rate.low
    )
    assert summary.length.longer.low > 0.6


@pytest.mark.parametrize(
    ("evidence", "info", "words"),
    [
        (
            evidence_of(20 * WIN + 10 * LOSS + 100 * FLIP + 30 * HALF_WIN),
            {},
            "Whether a win is clear",
        ),
        (
            evidence_of(30 * WIN + 20 * LOSS + 10 * UNUSABLE + 40 * WIN + 50 * UNUSABLE),
            {},
            "overturn",
        ),
        (evidence_of(WIN + PENDING), {"check": True, "status": "limit"}, "cannot exit with 0"),
        (evidence_of(19 * TIE + WIN), {}, "calls a tie in 95.0%"),
        (evidence_of(WIN), {"served_models": {"v1": 1, "v2": 1}}, "came from v1 and v2"),
        (evidence_of(WIN, flagged=[True]), {}, "holds a verdict token"),
        (evidence_of(30 * WIN, label=np.zeros(30)), {}, "labels name the other winner"),
        (evidence_of(WIN), {"warnings": ["from the engine"]}, "from the engine"),
        (evidence_of(WIN), {"require_better": True}, "only together with --check"),
    ],
)
def test_warnings(evidence, info, words):
    assert warned(summary_of(evidence, **info), words)


@pytest.mark.parametrize(
    ("judge", "models", "kin"),
    [
        ("openai/gpt-4o", ["o3-mini", "claude-3"], True),
        ("anthropic/claude-haiku-4-5", ["Qwen2-7B", "my_sonnet_v2"], True),
        ("ollama/qwen3:8b", ["llama-3", "mistral"], False),
        ("openai/meta-llama/Llama-3-70B", ["gpt-4", "dolphin"], False),
        ("openai/gpt-4o", ["gpt-4", "gpt-3.5"], False),
        ("weighted_alpaca_eval_gpt4_turbo", ["alpaca-7b", "claude-2"], False),
        ("weighted_alpaca_eval_gpt4_turbo", ["alpaca-7b", "gpt4_1106_preview"], True),
        ("alpaca_farm_greedy_gpt4", ["vicuna-13b", "claude-2"], False),
        ("openai/llama.cpp-qwen3", ["llama-3", "mistral"], False),
        ("openai/llama-3", ["qwen2-7b-alpaca", "mistral"], False),
        ("openai/llama-3", ["alpaca-7b", "mistral"], True),
    ],
)
def test_a_judge_of_one_candidates_family_is_pointed_out(judge, models, kin):
    assert warned(summary_of(evidence_of(WIN, models=models), judge=judge), "family") == kin


@pytest.mark.parametrize(
    ("passes", "settings", "failed"),
    [
        (17 * WIN + 3 * FLIP, {}, []),
        (16 * WIN + 4 * FLIP, {}, ["consistency"]),
        (16 * WIN + 4 * FLIP, {"min_consistency": 0.8}, []),
        (8 * WIN + 2 * UNUSABLE, {}, ["judged"]),
        (55 * WIN + 45 * LOSS, {"require_better": True, "margin": 0.05}, ["better"]),
        (55 * WIN + 45 * LOSS, {"margin": 0.02}, ["margin"]),
        (65 * WIN + 35 * LOSS, {"require_better": True, "margin": 0}, []),
        (3 * PENDING, {"margin": 0.4, "min_judged": 0}, ["consistency", "judged", "margin"]),
    ],
)
def test_gates(passes, settings, failed):
    summary = summary_of(evidence_of(passes), check=True, **settings)
    assert [gate.name for gate in summary.gates if not gate.passed] == failed
    assert summary.passed == (not failed)


def test_a_near_miss_is_not_rounded_up_to_its_threshold():
    summary = summary_of(evidence_of(8498 * WIN + 1502 * FLIP))
    assert "agree on 84.98% of 10,000 pairs, and 85% is required" in summary.sentences[1]


SMALL = st.integers(0, 3)
ROW = st.fixed_dictionaries(
    {
        "passes": st.tuples(*[st.sampled_from([*Pass, Pass.FIRST, Pass.SECOND] * 2)] * 2),
        "model": st.tuples(SMALL, SMALL),
        "stratum": SMALL,
        "cluster": st.integers(0, 40),
        "label": st.sampled_from([np.nan, 0, 0.5, 1]),
        "length": st.tuples(*[st.sampled_from([-1, 0, 5, 10**6])] * 2),
        "probability": st.tuples(*[st.sampled_from([np.nan, 0, 0.3, 1])] * 2),
        "strong": st.tuples(st.booleans(), st.booleans()),
        "identical": st.sampled_from([False, False, False, True]),
    }
)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@given(
    st.lists(ROW, min_size=1, max_size=12),
    st.sampled_from([1, 30]),
    st.sampled_from(["both", "random", "fixed"]),
    st.sampled_from(POLICIES),
)
def test_any_evidence_gives_finite_figures_that_survive_json_and_print(rows, copies, order, policy):
    columns = {key: np.array([row[key] for row in rows] * copies) for key in rows[0]}
    columns["cluster"] += 50 * (np.arange(len(rows) * copies) // len(rows))
    evidence = evidence_of(**columns, models=list("abcd"), strata=["s", "t", "u", None])
    summary = summary_of(evidence, order=order, on_flip=policy, margin=0.1, check=True)
    assert Summary.model_validate_json(summary.model_dump_json()) == summary
    assert all(
        e["low"] <= e["value"] <= e["high"] > e["low"] for e in estimates(summary.model_dump())
    )
    assert sum(count for _, count in summary.outcomes) == summary.pairs.judged
    assert "nan" not in printed(print_summary, summary) + to_markdown(summary)


def estimates(node):
    if isinstance(node, dict) and "low" in node:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from estimates(child)


def test_another_win_rate_that_is_hardly_known_shows_as_its_interval():
    length = np.random.default_rng(0).integers(100, 900, (40, 2))
    model = 20 * [[0, 2]] + 20 * [[1, 2]]
    summary = summary_of(evidence_of(20 * (WIN + LOSS), length=length, model=model, models="xyz"))
    rate = summary.matchups[0].length_controlled
    assert rate.high - rate.low > 0.3
    assert other_rates(summary, 10).rows[0][-1] == f"{100 * rate.low:.1f}-{rate.high:.1%}"
