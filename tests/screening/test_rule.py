"""The rule as the engine meets it: rounds out, feedback in."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from swapjudge.errors import SettingsError
from swapjudge.jobs.screen.rule.conclusion import win_rate
from swapjudge.jobs.screen.rule.design import FEW_ROUNDS, ONLINE, Design
from swapjudge.jobs.screen.rule.forecast import forecast, look_up, replay, simulate
from swapjudge.jobs.screen.rule.rounds import Feedback
from swapjudge.jobs.screen.rule.screen import Screen
from swapjudge.swap import Pass


def field(candidates=20, prompts=300, *, seed=0, bias=0.3, **options):
    """The last candidate is the strongest."""
    strength = np.linspace(-1, 1, candidates)[:, None]
    scores = simulate(strength, prompts, np.random.default_rng(seed), bias=bias)
    design = Design(
        candidates=[f"m{i}" for i in range(candidates)],
        prompts=[f"p{i}" for i in range(prompts)],
        seed=seed,
        **options,
    )
    return design, scores


def named(design, calls, screener=False):
    columns = calls.candidate, calls.prompt, calls.pair.tolist(), calls.b_first.tolist()
    return [
        (design.candidates[candidate], design.prompts[prompt], pair, b_first, screener)
        for candidate, prompt, pair, b_first in zip(*columns, strict=True)
    ]


def drive(design, scores, *, cheap_scores=None, price=0.0, cheap_price=0.0):
    """The result and the calls by stage. On the way it checks what every round promises."""
    screen, stages, sent, ahead = Screen(design), {}, set(), set()
    while now := screen.round:
        calls = named(design, now.calls, now.screener)
        assert len(set(calls) - sent) == len(calls) > 0
        assert ahead <= set(calls)
        sent.update(calls)
        ahead = set(named(design, now.ahead, now.screener))
        stages.setdefault(now.stage, []).extend(calls)
        judge = (cheap_scores, cheap_price) if now.screener else (scores, price)
        screen.record(look_up(now.calls, *judge))
    assert not ahead
    result = screen.result()
    assert result.calls == len(sent)
    return result, stages


def standing(result, model):
    return next(row for row in result.candidates if row.model == model)


def test_it_finds_the_best_and_says_why_the_others_stopped():
    design, scores = field()
    result, _ = drive(design, scores)
    assert result.winner == f"m{scores.mean(axis=(1, 2)).argmax()}"
    assert result.status == "complete"
    assert result.calls < 0.25 * result.full_swap_calls == 0.25 * scores.size
    assert [row.finalist for row in result.candidates] == [True] * 3 + [False] * 17
    weakest = standing(result, "m0")
    assert (weakest.stopped, weakest.win_rate) == ("behind", None)
    assert weakest.prompts == weakest.path[-1].prompts < 25
    assert all(p.low <= p.mean <= p.high for row in result.candidates for p in row.path)


def test_validation_is_held_out_proportional_and_alone_gives_the_win_rates():
    strata = ["big"] * 210 + ["small"] * 60 + [None] * 30
    design, scores = field(strata=strata)
    result, stages = drive(design, scores)
    subset = {call[1] for call in stages["validate"]}
    assert not subset & {call[1] for call in stages["check"] + stages["screen"]}
    columns = [int(prompt[1:]) for prompt in subset]
    validated = scores[[int(name[1:]) for name in result.finalists]][:, columns]

    best = result.candidates[0]
    assert best.win_rate.value == pytest.approx(validated[0].mean())
    assert {s.stratum: s.prompts for s in best.by_stratum} == {"big": 70, "small": 20, None: 10}
    small = [column for column in columns if strata[column] == "small"]
    assert best.by_stratum[1].win_rate.value == pytest.approx(
        scores[int(best.model[1:]), small].mean()
    )
    assert result.consistency.value == pytest.approx(
        (validated[..., 0] == validated[..., 1]).mean()
    )


def test_the_screen_shows_everyone_a_prompt_in_the_same_position():
    _, stages = drive(*field(full_pass=True))
    sides = {(prompt, b_first) for _, prompt, _, b_first, _ in stages["screen"]}
    assert len(sides) == len({prompt for prompt, _ in sides}) == 200
    assert sum(b_first for _, b_first in sides) == 100


def test_a_full_pass_is_the_plain_two_stage_plan():
    result, _ = drive(*field(full_pass=True, validate=50))
    swapped = result.stage_calls["check"] // 2
    assert result.calls == 20 * 250 + swapped + 3 * 50 * 2
    assert {row.prompts for row in result.candidates} == {250, 300}


@pytest.mark.parametrize("wins", [50, 80, 97])
def test_simultaneous_intervals_are_bonferronis(wins):
    rate = win_rate((np.arange(100) < wins).astype(float), among=3)
    low, high = proportion_confint(wins, 100, alpha=0.05 / 3, method="wilson")
    assert rate.low == pytest.approx(low, abs=0.01)
    assert rate.high == pytest.approx(high, abs=0.012)


def test_the_order_of_files_and_rows_changes_nothing():
    design, scores = field(strata=[f"s{i % 7}" for i in range(300)])
    backwards = replace(
        design,
        candidates=design.candidates[::-1],
        prompts=design.prompts[::-1],
        strata=design.strata[::-1],
    )
    assert drive(design, scores) == drive(backwards, scores[::-1, ::-1])


def test_an_added_candidate_costs_little_more_than_its_own_calls():
    design, scores = field(21)
    _, before = drive(replace(design, candidates=design.candidates[1:]), scores[1:])
    _, after = drive(design, scores)
    assert {call for call in after["check"] if call[0] != "m0"} <= set(before["check"])
    paid = {call for calls in before.values() for call in calls}
    new = [call for calls in after.values() for call in calls if call not in paid]
    assert len(new) < 0.05 * len(paid)


def test_looking_at_half_finished_rounds_is_provisional_and_changes_nothing():
    design, scores = field(min_consistency=0.5)
    screen, spent = Screen(design), 0
    while screen.round:
        feedback = look_up(screen.round.calls, scores)
        size = len(feedback.picks)
        half = replace(
            feedback, picks=np.where(np.arange(size) < size // 2, feedback.picks, Pass.PENDING)
        )
        now = screen.branch(half).result()
        assert (now.status, now.stage, now.calls) == (
            "running",
            screen.round.stage,
            spent + size // 2,
        )
        assert now.caveats == ["unfinished"] and now.winner and not now.separated
        if now.stage == "validate":
            assert now.candidates[0].validated_prompts == 50
        with pytest.raises(ValueError, match="pending"):
            screen.record(half)
        screen.record(feedback)
        spent += size
    assert screen.result() == replay(design, scores)
    assert not screen.result().provisional


def test_much_of_the_work_can_be_sent_ahead_in_few_rounds():
    design, scores = field(100, 2000)
    screen, ahead = Screen(design), 0
    while screen.round:
        ahead += len(screen.round.ahead)
        screen.record(look_up(screen.round.calls, scores))
    result = screen.result()
    assert result.rounds <= 30 and ahead > 0.4 * result.calls


def test_one_that_fell_behind_returns_when_the_leader_sinks():
    design, _ = field(5, top_k=1)
    opening = design.seeded.prompt[100:120]
    scores = np.zeros((5, 300, 2))
    scores[0, opening] = 1
    scores[1] = 1
    scores[1, opening[::2]] = 0
    assert drive(design, scores)[0].winner == "m1"


def test_a_clear_winner_is_separated_without_a_runoff():
    design, scores = field()
    scores[7] = 1
    result, stages = drive(design, scores)
    assert (result.winner, result.separated, result.level) == ("m7", True, [])
    assert "runoff" not in stages


def test_twins_use_up_the_prompts_and_stay_level():
    design, scores = field(2)
    scores[0] = scores[1]
    result, _ = drive(design, scores)
    assert (result.separated, result.level) == (False, [result.runner_up])
    assert result.calls == result.full_swap_calls


@pytest.mark.parametrize(("candidates", "top_k"), [(2, 3), (1, 3), (4, 9)])
def test_a_field_within_top_k_is_simply_validated(candidates, top_k):
    result, stages = drive(*field(candidates, 30, top_k=top_k))
    assert "screen" not in stages
    assert result.winner == f"m{candidates - 1}"
    assert [row.validated_prompts for row in result.candidates] == [30] * candidates
    assert result.calls == result.full_swap_calls


def test_few_prompts_are_shared_between_screen_and_validation():
    result, _ = drive(*field(6, 30, validate=100))
    assert result.candidates[0].validated_prompts == 15


def test_an_inconsistent_judge_makes_the_winner_provisional_or_stops_the_run():
    design, scores = field(bias=1.5)
    result = replay(design, scores)
    assert (result.status, result.valid, result.caveats) == ("complete", False, ["inconsistent"])
    result, stages = drive(replace(design, stop_below=0.85), scores)
    assert (result.status, list(stages), result.calls) == ("inconsistent", ["check"], 120)


def test_a_near_miss_of_the_threshold_is_measured_again_before_stopping():
    design, scores = field()
    first_look = replay(design, scores).early_consistency.value
    result = replay(replace(design, stop_below=first_look + 0.01), scores)
    assert result.stage_calls["check"] == 480


def test_a_cheaper_judge_screens_and_only_the_main_one_decides():
    design, cheap = field(screener=True)
    main = np.zeros_like(cheap)
    main[18] = 1
    result, stages = drive(design, main, cheap_scores=cheap)
    assert {stage: {call[4] for call in calls} for stage, calls in stages.items()}.items() >= {
        "check": {True},
        "screen": {True},
        "validate": {False},
    }.items()
    assert result.winner == "m18"
    assert [row.score for row in result.candidates[:3]] == [1, 0, 0]
    assert result.consistency.value == 1 > result.early_consistency.value


def test_a_candidate_that_loses_its_defeats_is_flagged_and_puts_nobody_out():
    design, scores = field(min_consistency=0)
    scores[10][scores[10] < 1] = np.nan
    result = replay(design, scores)
    assert standing(result, "m10").flag == "unreadable"
    assert result.caveats == ["flagged"]
    assert "m19" in result.finalists


def test_hopeless_candidates_stop_early_and_are_not_ranked():
    pairs = np.ones((20, 300), dtype=int)
    pairs[18, 5:] = 0
    design, scores = field(pairs=pairs)
    scores[19], scores[18] = np.nan, 1
    result, _ = drive(design, scores)
    failing, absent = standing(result, "m19"), standing(result, "m18")
    assert (failing.stopped, failing.flag, failing.score) == ("unreadable", "unreadable", None)
    assert failing.lost_calls == failing.calls < 30
    assert (absent.stopped, absent.flag, absent.missing_prompts) == ("incomplete",) * 2 + (295,)
    assert "flagged" in result.caveats


def test_no_verdict_at_all_gives_no_winner():
    design, scores = field()
    result = replay(design, scores * np.nan)
    assert (result.status, result.winner, result.consistency) == ("failed", None, None)


def test_calls_sent_ahead_are_asked_for_even_if_every_finalist_then_fails():
    design, scores = field(2, validate=2)
    scores[:, design.seeded.prompt[:2]] = 1
    scores[:, design.seeded.prompt[2:]] = np.nan
    assert drive(design, scores)[0].status == "failed"


def test_a_cell_is_the_mean_of_its_pairs_and_identical_ones_are_free():
    shape = (1, 30)
    design, _ = field(*shape, pairs=np.full(shape, 3), identical=np.ones(shape, dtype=int))
    screen = Screen(design)
    while screen.round:
        pair, b_first = screen.round.calls.pair, screen.round.calls.b_first
        # The first turn is won, the second flips, and the third loses one of its orders.
        picks = np.where((pair == 0) & b_first, Pass.SECOND, Pass.FIRST)
        picks[(pair == 2) & b_first] = Pass.FAILED
        screen.record(Feedback(picks=picks, scores=1.0 * ((picks == Pass.FIRST) != b_first)))
    result = screen.result()
    assert result.candidates[0].win_rate.value == pytest.approx((1 + 0.5 + 0.5) / 3)
    assert (result.consistency.value, result.calls) == (0.5, 180)


@pytest.mark.parametrize("limit", [400, 700, 1200])
def test_max_calls_covers_all_stages_and_validation_comes_first(limit):
    result, _ = drive(*field(max_calls=limit))
    assert 0.9 * limit < result.calls <= limit
    assert result.status == "complete"
    assert result.candidates[0].validated_prompts >= max(20, limit // 18)


@pytest.mark.parametrize("price", [0.005, 0.01, 0.02])
def test_a_budget_follows_real_prices_not_the_estimate(price):
    design, scores = field(budget=12.0, call_usd=0.01, validate=50)
    result, _ = drive(design, np.broadcast_to(scores[0], scores.shape), price=price)
    assert 0.9 * 12 < result.usd <= 12
    assert result.candidates[0].validated_prompts == 50
    assert result.full_swap_usd == pytest.approx(price * scores.size, rel=0.01)


def test_validation_shrinks_to_its_share_once_the_check_shows_a_dearer_price():
    design, scores = field(budget=12.0, call_usd=0.001)
    result, _ = drive(design, np.broadcast_to(scores[0], scores.shape), price=0.015)
    assert result.status == "complete" and result.usd <= 12
    assert result.stage_calls["screen"] > result.stage_calls["validate"] >= 0.3 * result.calls


def test_a_main_judge_far_dearer_than_estimated_ends_on_the_budget():
    design, scores = field(budget=10.0, call_usd=0.01, screener=True, screener_call_usd=0.001)
    result, _ = drive(design, scores, cheap_scores=scores, price=0.1, cheap_price=0.001)
    assert result.status == "budget" and result.provisional and result.usd <= 10


@pytest.mark.parametrize(
    ("flag", "options"),
    [
        ("--max-calls", {"max_calls": 100}),
        ("--max-calls", {"max_calls": 1000, "full_pass": True}),
        ("--max-calls", {"max_calls": 500, "validate": 100}),
        ("--budget", {"budget": 0.5, "call_usd": 0.01}),
    ],
)
def test_a_budget_too_small_is_refused_with_the_one_that_would_do(flag, options):
    design, scores = field(**options)
    with pytest.raises(SettingsError, match=f"Raise {flag} to") as refusal:
        Screen(design)
    enough = float(str(refusal.value).split(f"{flag} to ")[1].split()[0])
    name = flag[2:].replace("-", "_")
    assert replay(replace(design, **{name: enough}), scores).status == "complete"
    with pytest.raises(SettingsError):
        Screen(replace(design, **{name: enough * 0.99}))


@pytest.mark.parametrize("options", [{"top_k": 0}, {"validate": 0}, {"candidates": 0}])
def test_senseless_settings_are_refused(options):
    with pytest.raises(SettingsError):
        field(**options)


def test_the_forecast_brackets_a_run_and_keeps_to_its_budget():
    design, scores = field(call_usd=0.01)
    plan, result = forecast(design, is_priced=True), replay(design, scores)
    low, high = plan.whole.calls_range
    assert low <= result.calls <= high < result.full_swap_calls
    validation = plan.stages["validate"]
    assert (validation.calls, validation.calls_range) == (600, (600, 600))
    assert validation.usd == pytest.approx(6)
    assert result.full_swap_usd == pytest.approx(120)
    assert forecast(replace(design, max_calls=900), is_priced=True).whole.calls_range[1] <= 900


@pytest.mark.slow
@settings(max_examples=150)
@given(
    candidates=st.integers(1, 9),
    prompts=st.integers(1, 140),
    seed=st.integers(0, 1000),
    strata=st.sampled_from([1, 3, 1000]),
    ragged=st.booleans(),
    lost=st.sampled_from([0, 0.2, 0.9]),
    options=st.fixed_dictionaries(
        {
            "top_k": st.integers(1, 5),
            "validate": st.none() | st.integers(1, 200),
            "max_calls": st.none() | st.integers(0, 1500),
            "full_pass": st.booleans(),
            "screener": st.booleans(),
            "stop_below": st.sampled_from([None, 0.85]),
            "pace": st.sampled_from([ONLINE, FEW_ROUNDS]),
        }
    ),
)
def test_any_design_ends_within_its_limit(candidates, prompts, seed, strata, ragged, lost, options):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 3, (2, candidates, prompts)) if ragged else (None, None)
    design, scores = field(
        candidates,
        prompts,
        seed=seed,
        strata=[str(stratum) for stratum in rng.integers(0, strata, prompts)],
        pairs=counts[0],
        identical=counts[1],
        **options,
    )
    scores[rng.random(scores.shape) < lost] = np.nan
    try:
        result, _ = drive(design, scores, cheap_scores=scores)
    except SettingsError:
        assert design.max_calls is not None
        return
    assert design.max_calls is None or result.calls <= design.max_calls
    assert result.status in ("complete", "inconsistent", "failed")
    assert "NaN" not in str(result.model_dump()).replace("nan", "NaN")
    if result.status == "complete":
        assert result.winner == result.finalists[0]
        assert all(row.finalist != bool(row.stopped) for row in result.candidates)
