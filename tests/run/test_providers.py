import json

import pytest

from swapjudge.testing import Fault, Response, synthetic_pairs

ROWS = synthetic_pairs(20, win_rate=0.75)
JUDGES = ["openai/sim", "anthropic/sim"]


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("prompt", ["default", "verdict", "graded", "json", "token", "dutch"])
def test_every_prompt_works_in_both_dialects(provider, run, monkeypatch, judge, prompt):
    provider.api_key = "a-key-for-the-test"
    monkeypatch.setenv(f"{judge.split('/')[0].upper()}_API_KEY", provider.api_key)
    outcomes = run(ROWS, judge=judge, prompt=prompt).summary.outcomes
    assert (outcomes.a, outcomes.b) == (15, 5)


@pytest.mark.parametrize("judge", JUDGES)
def test_a_refused_temperature_is_dropped_once_for_the_whole_run(provider, run, out, judge):
    provider.unsupported = ["temperature"]
    summary = run(ROWS[:10], judge=judge, retries=0).summary
    assert (summary.pairs.judged, summary.parameters) == (10, {})
    assert any("temperature" in warning for warning in summary.warnings)
    assert json.loads((out / "run.json").read_bytes())["judges"][0]["parameters"] == {}
    provider.unsupported = []
    run(ROWS, judge=judge)
    assert not any("temperature" in request.body for request in provider.requests)


def test_a_settled_or_chosen_temperature_is_never_dropped(provider, run, tmp_path):
    assert run(ROWS[:2]).summary.parameters == {"temperature": 0}
    provider.unsupported = ["temperature"]
    assert run(ROWS).exit_status == 2
    assert run(ROWS, temperature=0, out=tmp_path / "chosen").exit_status == 2
    assert provider.stats.billed == 4


def test_the_output_cap_goes_by_the_name_that_the_server_takes(provider, run):
    run(ROWS[:1], max_tokens=77)
    assert provider.requests[-1].body["max_tokens"] == 77
    provider.unsupported = ["max_tokens"]
    assert run(ROWS, max_tokens=77, retries=0).summary.pairs.judged == 20
    assert provider.requests[-1].body["max_completion_tokens"] == 77


def test_openai_is_told_what_to_cache_only_where_writes_cost_extra(provider, run, tmp_path):
    criteria = "Prefer the answer that a careful reader could act on. " * 100
    run(ROWS[:1], judge="openai/gpt-4o-mini", criteria=criteria)
    assert "prompt_cache" not in str(provider.requests[-1].body)
    cost = run(ROWS, judge="openai/gpt-5.6", criteria=criteria, out=tmp_path / "new").summary.cost
    assert provider.requests[-1].body["prompt_cache_options"] == {"mode": "explicit"}
    assert cost.cache_read_tokens > 0


@pytest.mark.parametrize("judge", JUDGES)
def test_a_refusal_is_paid_for_and_no_verdict(provider, run, judge):
    provider.script = lambda request: Fault.REFUSAL if "Question 3?" in request.text else None
    summary = run(ROWS, judge=judge, price=(1, 4)).summary
    assert (summary.pairs.unusable, summary.cost.usd) == (1, pytest.approx(provider.stats.usd))


@pytest.mark.parametrize(
    ("message", "ending", "pick"),
    [
        ({"content": "", "reasoning": "[[A]]"}, "stop", None),
        ({"content": None, "reasoning_content": "[[A]]"}, "length", None),
        ({"content": "[[A]] and yet"}, "length", None),
        ({"content": "[[A]]"}, "content_filter", None),
        ({"content": [{"type": "thinking"}, {"type": "text", "text": "[[B]]"}]}, "stop", "second"),
    ],
)
def test_only_the_finished_visible_text_is_read(provider, run, message, ending, pick):
    body = {"choices": [{"message": message, "finish_reason": ending}], "usage": None}
    provider.script = lambda request: Response(200, body)
    (pair,) = run(ROWS[:1], retries=0).pairs()
    assert [each.pick for each in pair.passes] == [pick, pick]
