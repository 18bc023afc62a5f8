import random

import pytest
from support import figures, read_rows

import swapjudge
from swapjudge.testing import SimulatedJudge, synthetic_pairs


def pair(n, a, b, **more):
    answers = {"answer_a": f"one, quality={a}", "answer_b": f"other, quality={b}"}
    return {"id": n, "prompt": f"Question {n}?", **answers, **more}


@pytest.mark.slow
def test_a_planted_bias_gives_its_expected_figures(provider, run):
    bias, ties, truth = 0.2, 0.1, 0.7
    provider.judge = SimulatedJudge(bias=bias, ties=ties)
    provider.record = False
    summary = run(synthetic_pairs(4000, win_rate=truth)).summary

    honest = 1 - bias - ties
    decided = (honest + bias) * honest  # the better answer wins both passes
    consistency = decided + ties**2
    lead = truth - 0.5
    assert summary.consistency.value == pytest.approx(consistency, abs=0.025)
    assert summary.first_position.value == pytest.approx(
        (bias + honest / 2) / (1 - ties), abs=0.012
    )
    assert summary.first_position.p < 1e-9
    assert not summary.valid
    (matchup,) = summary.matchups
    assert matchup.by_policy.tie.value == pytest.approx(0.5 + lead * decided, abs=0.012)
    assert matchup.by_policy.drop.value == pytest.approx(
        0.5 + lead * decided / consistency, abs=0.018
    )
    assert matchup.by_policy.average.value == pytest.approx(0.5 + lead * honest, abs=0.012)
    assert matchup.n_effective == pytest.approx(4000 * summary.consistency.value)
    assert summary.cost.calls == provider.stats.billed == 8000
    assert summary.cost.input_tokens == provider.stats.input_tokens


def test_a_judge_that_always_picks_first_names_no_winner(provider, run):
    provider.judge = SimulatedJudge(bias=1)
    result = run(synthetic_pairs(50, win_rate=0.9))
    assert result.summary.outcomes.first == 50
    assert {pair.winner for pair in result.pairs()} == {"tie"}
    assert result.summary.matchups[0].win_rate.value == 0.5
    assert result.summary.matchups[0].by_policy.drop is None
    assert result.summary.valid is False
    assert "beats" not in str(result)


def test_ties_in_both_orders_are_consistent_and_count_half(run):
    qualities = [(1, 0)] * 4 + [(0, 1)] * 2 + [(0.5, 0.5)] * 4
    summary = run([pair(n, *both) for n, both in enumerate(qualities)]).summary
    assert (summary.pairs.judged, summary.consistency.value) == (10, 1)
    assert summary.matchups[0].win_rate.value == pytest.approx(0.6)


def test_replies_without_a_verdict_are_left_out_and_kept(provider, run, out):
    provider.script = lambda request: "Hard to say." if "quality=0.5" in request.text else None
    qualities = [(1, 0)] * 6 + [(0, 1)] * 2 + [(0.5, 0.5)] * 2
    result = run([pair(n, *both) for n, both in enumerate(qualities)])
    assert (result.summary.pairs.judged, result.summary.pairs.unusable) == (8, 2)
    assert result.summary.matchups[0].win_rate.value == 0.75
    assert result.exit_status == 0
    texts = {line.get("key"): line.get("text") for line in read_rows(out / "calls.jsonl")}
    unusable = [pair for pair in result.pairs() if pair.outcome == "unusable"]
    assert [texts[each.key] for pair in unusable for each in pair.passes] == ["Hard to say."] * 4
    assert {pair.winner for pair in unusable} == {None}


def test_replies_in_reverse_order_land_on_their_own_pairs(provider, run):
    provider.latency = lambda request: max(0.2 - request.number * 0.025, 0)
    rows = [pair(n, n % 2, 1 - n % 2, ticket=[n], outcome="mine") for n in range(4)]
    found = [(p.id, p.winner, p.ticket, p.input_outcome) for p in run(rows).pairs()]
    assert found == [(str(n), "ba"[n % 2], [n], "mine") for n in range(4)]


@pytest.mark.parametrize("plan", [{}, {"limit": 17}, {"order": "random", "swap_share": 0.3}])
def test_concurrency_and_line_order_change_nothing(provider, run, tmp_path, plan):
    provider.judge = SimulatedJudge(bias=0.2, noise=0.2)
    rows = synthetic_pairs(60)
    first = run(rows, concurrency=1, **plan)
    calls = set(provider.times_billed)
    random.Random(1).shuffle(rows)
    second = run(rows, concurrency=64, out=tmp_path / "other", **plan)
    assert figures(second.summary) == figures(first.summary)
    assert provider.times_billed == dict.fromkeys(calls, 2)


def test_identical_answers_cost_no_call_and_stay_out_of_consistency(provider, run):
    same = {"id": "same", "prompt": "Hm?", "answer_a": "Yes", "answer_b": "Yes"}
    result = run([pair(1, 1, 0), same])
    assert provider.stats.requests == 2
    assert (result.summary.pairs.judged, result.summary.pairs.identical) == (1, 1)
    assert result.summary.matchups[0].win_rate.value == 0.75
    assert [(p.outcome, p.winner) for p in result.pairs()] == [("a", "a"), ("identical", "tie")]


def test_a_pilot_holds_its_share_of_the_identical_pairs(run):
    rows = synthetic_pairs(1000, win_rate=1)
    for row in rows[::2]:
        row["answer_b"] = row["answer_a"]
    result = run(rows, limit=200)
    assert (result.summary.status, result.exit_status) == ("limit", 3)
    assert result.summary.matchups[0].win_rate.value == pytest.approx(0.75, abs=0.06)


def test_candidates_with_the_same_answer_share_their_calls(provider, run):
    provider.latency = 0.05
    rows = [pair(1, 1, 0, model_a=name, model_b="base") for name in ("x", "y", "z")]
    assert [pair.outcome for pair in run(rows).pairs()] == ["a"] * 3
    assert provider.stats.requests == 2


def test_the_judge_sees_no_model_name_and_only_the_order_differs(provider, run):
    run([pair(1, 1, 0, model_a="secret-left", model_b="secret-right")], concurrency=1)
    first, second = (str(request.body) for request in provider.requests)
    assert "secret" not in first + second
    parts = "one, quality=1", "other, quality=0"
    assert first.replace(parts[0], "\0").replace(*parts[::-1]).replace("\0", parts[1]) == second


@pytest.mark.slow
def test_one_random_order_is_balanced_and_keeps_its_sides_when_rows_are_added(provider, run):
    rows = synthetic_pairs(90)
    pairs = list(run(rows[:60], order="random").pairs())
    assert {pair.outcome for pair in pairs} == {"single"}
    for stratum in ("code", "maths", "writing"):
        assert [p.passes[0].first for p in pairs if p.stratum == stratum].count("a") == 10
    run(rows, order="random")
    assert provider.stats.requests == 90
    run(rows)
    assert (provider.stats.requests, provider.stats.billed_again) == (180, 0)


def test_a_fixed_order_shows_a_first_and_swaps_the_share_asked_for(run):
    result = run(synthetic_pairs(60), order="fixed", swap_share=0.2)
    assert {pair.passes[0].first for pair in result.pairs()} == {"a"}
    assert result.summary.outcomes.single == 48


def test_the_offline_report_is_the_runs_own_wherever_the_folder_goes(provider, run, out, tmp_path):
    provider.judge = SimulatedJudge(bias=0.3)
    result = run(synthetic_pairs(40), on_flip="drop", price=(1, 4), limit=30)
    moved = out.rename(tmp_path / "moved")
    assert swapjudge.load(moved).summary == result.summary
    averaged = swapjudge.load(moved, on_flip="average").summary.matchups[0]
    assert averaged.win_rate == result.summary.matchups[0].by_policy.average


def test_a_check_stops_early_once_consistency_is_surely_too_low(provider, run):
    provider.judge = SimulatedJudge(bias=0.6)
    result = run(synthetic_pairs(2000), check=True, concurrency=8)
    assert (result.summary.status, result.exit_status) == ("inconsistent", 4)
    assert provider.stats.requests < 200


def test_a_change_of_the_served_model_is_reported(provider, run):
    rows = synthetic_pairs(4)
    provider.served_model = "sim-march"
    run(rows[:2])
    provider.served_model = "sim-april"
    summary = run(rows).summary
    assert summary.served_models == {"sim-april": 4, "sim-march": 4}
    assert any("sim-april" in warning for warning in summary.warnings)
