"""The money cap, and the provider's limits on a batch and on its queue."""

from functools import partial

import pytest
from support import read_rows

import swapjudge
from swapjudge.judges.anthropic_batches import AnthropicBatches
from swapjudge.judges.openai_batches import OpenAIBatches
from swapjudge.testing import Fault

TERMS = {"price": (1, 4), "max_tokens": 1024}
# A budget lowers no first cap below this one, so each call reserves what the dry run says.
SMALL_CAP = pytest.mark.parametrize("terms", [TERMS | {"max_tokens": 256}], ids=["small cap"])


@pytest.fixture
def terms():
    return TERMS


@pytest.fixture
def batch(batch, terms):
    return partial(batch, **terms)


@pytest.fixture
def worst(judge, rows, terms):
    return swapjudge.dry_run(rows, judge=judge, batch=True, **terms).worst_usd


def test_a_budget_below_the_worst_case_is_spent_in_waves(provider, batch, worst, assert_as_online):
    assert_as_online(batch(budget=worst / 3))
    assert 1 < provider.stats.batches <= 3


@pytest.mark.parametrize("in_batches", [(True, True), (True, False), (False, True)])
def test_the_cap_holds_against_the_dearest_bill_and_buys_whole_pairs(
    provider, batch, worst, in_batches
):
    first, then = in_batches
    provider.bytes_per_token, provider.batch_time = 1, None
    provider.reasoning_tokens = 900
    batch(budget=worst / 2, limit=3, batch=first, no_wait=first)

    def end_them(step):
        if step == "poll":
            provider.advance_batches()

    provider.batch_hook = end_them
    summary = batch(batch=then).summary
    assert summary.status == "budget"
    assert worst * (1 / 2 - 1 / 9) < provider.stats.usd <= worst / 2
    assert summary.cost.usd == pytest.approx(provider.stats.usd)
    assert provider.stats.billed == 2 * summary.pairs.judged


@SMALL_CAP
def test_an_open_batch_keeps_its_money_from_later_commands(provider, batch, worst):
    provider.batch_time = None
    for _ in range(2):
        summary = batch(budget=worst * 0.26, no_wait=True).summary
        assert "Another 30 calls wait for room" in summary.reason
    batch(batch=False, max_time=0.3)
    assert (provider.stats.batch_requests, provider.stats.requests) == (10, 0)


def test_a_budget_too_small_for_one_pair_submits_nothing(provider, batch, worst):
    assert (batch(budget=worst / 60).summary.status, provider.stats.batches) == ("budget", 0)


@SMALL_CAP
def test_replies_without_usage_count_at_their_worst(provider, batch, worst):
    provider.usage = "none"
    summary = batch(budget=worst / 2).summary
    assert summary.status == "budget"
    assert provider.stats.usd <= summary.cost.unconfirmed_usd <= worst / 2


def test_a_price_given_later_is_halved_for_earlier_batches(provider, batch, assert_as_online):
    assert batch(price=None, limit=8).summary.cost.usd is None
    assert_as_online(batch())


def test_listed_batch_prices_are_used(provider, run, rows):
    provider.price = (0.15, 0.6)
    summary = run(rows, judge="openai/gpt-4o-mini", batch=True, budget=1).summary
    assert summary.cost.usd == pytest.approx(provider.stats.usd)


def sizes_submitted(out):
    return [len(line["calls"]) for line in read_rows(out / "calls.jsonl") if "calls" in line]


def test_batches_are_split_to_the_known_number_of_calls_between_pairs(
    provider, batch, out, assert_as_online, monkeypatch
):
    provider.batch_max_requests = 9
    for api in (OpenAIBatches, AnthropicBatches):
        monkeypatch.setattr(api, "most_calls", 9)
    assert_as_online(batch())
    assert sizes_submitted(out) == [8] * 5


def test_a_lower_limit_is_found_by_halving(provider, batch, out, assert_as_online):
    provider.batch_max_requests = 12
    assert_as_online(batch())
    assert sizes_submitted(out) == [40, 20, 10, 10, 10, 10]


@pytest.mark.parametrize("is_known", [True, False])
def test_batches_are_split_to_the_providers_bytes(
    provider, batch, out, assert_as_online, monkeypatch, is_known
):
    provider.batch_max_bytes = 16_000
    for api in (OpenAIBatches, AnthropicBatches) if is_known else ():
        monkeypatch.setattr(api, "most_bytes", 16_000)
    assert_as_online(batch())
    assert provider.stats.batches > 2
    assert ("refused" not in (out / "run.log").read_text()) == is_known


@pytest.mark.slow
def test_a_full_queue_is_filled_in_turns(provider, batch, judge, online, assert_as_online):
    provider.batch_queue = 12 if judge.startswith("anthropic") else online[1].input_tokens * 0.3
    provider.batch_time = None
    for _ in range(10):
        result = batch(no_wait=True)
        if result.summary.status != "running":
            break
        assert provider.stats.batch_requests - provider.stats.billed <= 12
        provider.advance_batches()
    assert_as_online(result)


def test_a_waiting_run_fills_the_queue_as_it_empties(
    provider, batch, judge, online, assert_as_online
):
    provider.batch_queue = 12 if judge.startswith("anthropic") else online[1].input_tokens * 0.3
    provider.batch_time = 0.05
    assert_as_online(batch())


def test_a_queue_that_others_have_filled_ends_the_command_with_nothing_owed(provider, batch):
    provider.batch_queue = 0
    result = batch(no_wait=True, retries=0)
    assert (result.summary.status, result.exit_status) == ("failed", 3)
    assert result.summary.cost.unconfirmed_usd == 0


def test_spent_credit_stops_the_run_with_nothing_owed(provider, batch):
    provider.batch_hook = lambda step: Fault.SPENT_QUOTA if step == "create" else None
    result = batch()
    assert (result.exit_status, result.summary.cost.unconfirmed_usd) == (3, 0)
    assert "quota or credit is spent" in result.summary.reason


def test_a_dry_run_shows_batch_prices_waves_and_what_is_submitted(
    provider, batch, judge, rows, out, worst
):
    def dry(**settings):
        return swapjudge.dry_run(rows, judge=judge, **TERMS, **settings)

    online, halved = dry(), dry(batch=True)
    assert halved.usd == pytest.approx([usd / 2 for usd in online.usd])
    assert (halved.worst_usd, halved.seconds[1]) == (pytest.approx(online.worst_usd / 2), 86_400)
    assert "waves" in dry(batch=True, budget=worst / 3).paced_by
    provider.batch_time = None
    batch(limit=5, no_wait=True)
    later = dry(batch=True, out=out)
    assert (later.calls, later.calls_in_batches) == (30, 10)
