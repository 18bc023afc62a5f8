import random
import time
from collections import Counter

import pytest
from support import finish, read_rows, start, wait_until, write_rows

import swapjudge
from swapjudge.testing import Fault, Response, synthetic_pairs

PRICE = (1.0, 4.0)


def worst_call(out):
    return max(line["usd"] for line in read_rows(out / "calls.jsonl") if line["type"] == "reserve")


@pytest.mark.slow
@pytest.mark.parametrize("judge", ["openai/sim", "anthropic/sim"])
def test_a_capped_run_is_a_fair_sample_that_uses_its_budget(provider, run, out, judge):
    provider.latency = 0.01
    rows = synthetic_pairs(600, strata=("large", "large", "small"))
    result = run(rows, judge=judge, price=PRICE, budget=0.1, concurrency=50)
    assert (result.summary.status, result.exit_status) == ("budget", 3)
    assert 0.1 - 2 * worst_call(out) < provider.stats.usd <= 0.1
    assert result.summary.cost.usd == pytest.approx(provider.stats.usd)
    assert provider.stats.billed == 2 * result.summary.pairs.judged
    strata = Counter(pair.stratum for pair in result.pairs())
    assert abs(strata["large"] - 2 * strata["small"]) <= 3
    assert f"{result.summary.pairs.judged} of 600" in result.summary.sentences[0]


def test_the_cap_and_the_price_outlast_the_command_until_the_cap_is_raised(provider, run):
    rows = synthetic_pairs(100)
    run(rows, price=PRICE, budget=0.02)
    billed = provider.stats.billed
    assert (run(rows).summary.status, provider.stats.billed) == ("budget", billed)
    assert run(rows, budget=1).summary.status == "complete"
    assert provider.stats.billed == 200


def test_calls_from_before_a_price_was_known_count_against_a_later_cap(provider, run):
    rows = synthetic_pairs(200)
    assert run(rows, limit=50).summary.cost.usd is None
    summary = run(rows, price=PRICE, budget=0.05).summary
    assert summary.cost.usd == pytest.approx(provider.stats.usd)
    assert provider.stats.usd <= 0.05


def test_a_cap_without_a_known_price_is_refused_before_anything_is_made(provider, run, out):
    with pytest.raises(swapjudge.SettingsError, match="--price"):
        run(synthetic_pairs(2), budget=1)
    assert (provider.stats.requests, out.exists()) == (0, False)


def test_a_listed_price_is_used(provider, run):
    provider.price = (0.15, 0.6)
    summary = run(synthetic_pairs(5), judge="openai/gpt-4o-mini", budget=1).summary
    assert summary.cost.usd == pytest.approx(provider.stats.usd)


@pytest.mark.parametrize("usage", ["inside", "outside"])
def test_reasoning_tokens_are_counted_once(provider, run, usage):
    provider.usage, provider.reasoning_tokens = usage, 300
    cost = run(synthetic_pairs(5), price=PRICE).summary.cost
    assert cost.usd == pytest.approx(provider.stats.usd)
    assert (cost.reasoning_tokens, cost.output_tokens) == (3000, provider.stats.output_tokens)


def test_missing_usage_is_never_free(provider, run):
    provider.usage = "none"
    summary = run(synthetic_pairs(100), price=PRICE, budget=0.1).summary
    assert summary.status == "budget"
    assert provider.stats.usd <= summary.cost.unconfirmed_usd <= 0.1


def test_a_server_that_ignores_the_output_cap_has_more_reserved(provider, run):
    usage = {"prompt_tokens": 100, "completion_tokens": 10_000}
    body = {"choices": [{"message": {"content": "[[A]]"}}], "usage": usage}
    provider.script = lambda request: Response(200, body)
    summary = run(synthetic_pairs(500), price=PRICE, budget=5, concurrency=16).summary
    assert 4.8 < summary.cost.usd <= 5
    assert 5.3 < run(synthetic_pairs(500), budget=5.5, concurrency=200).summary.cost.usd <= 5.5


@pytest.mark.slow
def test_the_opening_is_small_until_a_bill_shows_that_the_cap_is_ignored(provider, run):
    usage = {"prompt_tokens": 400, "completion_tokens": 6000}
    body = {"choices": [{"message": {"content": "[[A]]"}}], "usage": usage}
    provider.script, provider.latency = lambda request: Response(200, body), 0.4
    summary = run(synthetic_pairs(200), price=(1.25, 10), budget=0.4, max_tokens=50).summary
    assert summary.status == "budget"
    assert summary.cost.usd == pytest.approx(provider.stats.requests * 0.0605)
    assert summary.cost.usd <= 0.4


@pytest.mark.slow
@pytest.mark.parametrize("at", [3, 30, 400])
def test_losing_every_call_in_flight_leaves_enough_to_finish(provider, flags, tmp_path, out, at):
    provider.reasoning_tokens, provider.price, provider.latency = 325, (1.25, 10), 0.02
    command = ["run", write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(400)), *flags]
    command += ["--price", "1.25,10", "--budget", 5, "--max-tokens", 16_000]
    provider.script = lambda request: Fault.HANG if request.number > at else None
    process = start(*command)
    wait_until(lambda: provider.stats.requests > at)
    time.sleep(0.5)
    process.kill()
    process.communicate()
    provider.script = None
    assert finish(start(*command)).returncode == 0
    cost = swapjudge.load(out).summary.cost
    assert 2.7 < cost.usd < provider.stats.usd <= cost.usd + cost.unconfirmed_usd <= 5


def test_the_message_keeps_billed_and_unconfirmed_money_apart(provider, run):
    provider.script = lambda request: Fault.DROP if request.number == 20 else None
    summary = run(synthetic_pairs(200), price=PRICE, budget=0.05).summary
    cost = summary.cost
    assert (
        f"${cost.usd:.4f} is billed, ${cost.unconfirmed_usd:.4f} is unconfirmed" in summary.reason
    )


def test_the_providers_own_cost_settles_a_call_and_raises_the_worst_case(provider, run):
    usage = {"prompt_tokens": 393, "completion_tokens": 100, "cost": 0.0005}
    body = {"choices": [{"message": {"content": "[[A]]"}}], "usage": usage}
    provider.script, provider.latency = lambda request: Response(200, body), 0.01
    summary = run(
        synthetic_pairs(200), judge="openrouter/m", price=(0.04, 0.2), budget=0.02
    ).summary
    assert summary.cost.usd == pytest.approx(provider.stats.requests * 0.0005)
    assert 0.014 < summary.cost.usd <= 0.02


def test_a_truncated_reply_is_paid_for_and_sent_again_under_a_higher_cap(provider, run):
    rows = synthetic_pairs(6)
    run(rows[:4], price=PRICE, max_tokens=100)
    provider.reasoning_tokens = 200
    summary = run(rows, max_tokens=100).summary
    assert (summary.pairs.unusable, summary.cost.usd) == (2, pytest.approx(provider.stats.usd))
    assert "--max-tokens" in "".join(summary.problems)
    assert run(rows, max_tokens=100).summary.cost.calls == 12
    assert run(rows, max_tokens=400).summary.pairs.judged == 6
    assert provider.stats.requests == 16


def test_a_long_shared_prefix_is_cached_at_anthropic(provider, run):
    criteria = "Prefer the answer that a careful reader could act on. " * 100
    settings = {"judge": "anthropic/sim", "criteria": criteria, "price": (1, 4, 0.1)}
    cost = run(synthetic_pairs(20), concurrency=1, **settings).summary.cost
    assert cost.cache_read_tokens == 39 * cost.cache_write_tokens > 0
    assert cost.usd == pytest.approx(provider.stats.usd)


@pytest.mark.slow
def test_max_time_ends_with_whole_pairs(provider, run):
    provider.latency = 0.02
    summary = run(synthetic_pairs(2000), max_time="1s", concurrency=3).summary
    assert summary.status == "limit"
    assert provider.stats.billed == 2 * summary.pairs.judged > 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_providers_bill_stays_under_the_cap_through_faults_and_kills(
    provider, flags, out, tmp_path, seed
):
    rng = random.Random(seed)
    # The dearest replies there can be: a token for each byte, and long reasoning.
    provider.bytes_per_token, provider.reasoning_tokens, provider.price = 1, 900, (10, 80)
    if seed % 2:  # lengths that the cap has to learn, and that it often cuts off
        provider.reasoning_tokens = lambda r: int(random.Random(r.key).lognormvariate(6, 1.5))
    provider.latency = lambda request: 0.01 + request.number * 7 % 30 / 1000
    provider.fault_share, provider.fault_seed = 0.2, seed
    provider.faults = (Fault.DROP, Fault.EMPTY_CHOICES, Fault.SERVER_ERROR, Fault.HANG)
    pairs = write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(300))
    command = ["run", pairs, *flags, "--budget", 12, "--price", "10,80", "--timeout", 1]
    command += ["--concurrency", rng.choice([10, 25, 50])]
    for _ in range(2):
        process, due = start(*command), provider.stats.requests + rng.randint(1, 15)
        wait_until(lambda: provider.stats.requests >= due or process.poll() is not None)  # noqa: B023
        process.kill()
        process.communicate()
    assert finish(start(*command)).returncode == 3
    cost = swapjudge.load(out).summary.cost
    assert cost.usd < provider.stats.usd <= cost.usd + cost.unconfirmed_usd <= 12
    assert cost.usd + cost.unconfirmed_usd > 12 - 2 * worst_call(out)


def test_a_dry_run_sends_nothing_writes_nothing_and_brackets_the_cost(provider, run, out):
    rows = synthetic_pairs(120, size=2000)
    settings = {"judge": "openai/sim", "base_url": provider.url, "out": out, "price": PRICE}
    dry = swapjudge.dry_run(rows, rpm=6, **settings)
    assert (dry.calls, dry.seconds, provider.stats.requests) == (240, (2400, 2400), 0)
    assert not out.exists()
    run(rows, limit=20, concurrency=1)
    assert dry.messages == [request.body["messages"] for request in provider.requests[:2]]
    assert swapjudge.dry_run(rows, **settings).calls == 200
    run(rows)
    assert dry.usd[0] < provider.stats.usd < dry.usd[1] < dry.worst_usd


def test_a_dry_run_needs_no_key_and_shows_what_examples_add():
    examples = [row | {"label": "a"} for row in synthetic_pairs(2, size=500, seed=9)]
    settings = {"judge": "openai/gpt-4o-mini", "quiet": True}
    without = swapjudge.dry_run(synthetic_pairs(100), **settings)
    dry = swapjudge.dry_run(synthetic_pairs(100), examples=examples, **settings)
    assert (without.examples_share, without.examples_usd) == (0, 0)
    added = (dry.input_tokens - without.input_tokens) * 0.15 / 1e6
    assert dry.examples_usd == pytest.approx(added, rel=0.05)
