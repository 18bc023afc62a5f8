"""Submitting, leaving, collecting, cancelling, and changing between batches and online."""

import pytest
from support import read_rows

import swapjudge
from swapjudge.testing import Fault, Response, synthetic_pairs


def test_batches_give_the_online_results_at_half_the_price(provider, batch, assert_as_online):
    assert_as_online(batch())
    assert (provider.stats.batches, provider.stats.requests) == (1, 0)


def test_no_wait_submits_and_the_same_command_collects(provider, batch, out, assert_as_online):
    provider.batch_time = None
    for result in (batch(no_wait=True), batch(no_wait=True), swapjudge.load(out)):
        summary = result.summary
        assert (summary.status, result.exit_status, summary.pairs.pending) == ("running", 3, 20)
        assert "The same command collects them" in summary.reason
    provider.advance_batches()
    assert summary.cost.unconfirmed_usd >= provider.stats.usd
    assert_as_online(batch(no_wait=True))
    assert provider.stats.batches == 1


def test_max_time_ends_the_wait_and_not_the_batch(provider, batch, assert_as_online):
    provider.batch_time = None
    batch(no_wait=True)
    assert batch(max_time=0.1).summary.status == "limit"
    provider.advance_batches()
    assert_as_online(batch())
    assert provider.stats.batches == 1


def test_rows_added_while_a_batch_is_open_go_in_another(provider, batch, rows, assert_as_online):
    provider.batch_time = None
    batch(rows[:5], no_wait=True)
    batch(no_wait=True)
    provider.advance_batches()
    assert_as_online(batch())
    assert (provider.stats.batches, provider.stats.batch_requests) == (2, 40)


def test_expired_batches_keep_what_they_finished_and_use_no_retries(
    provider, batch, assert_as_online
):
    provider.batch_share = 0.5
    assert_as_online(batch(retries=0))
    assert provider.stats.batch_requests == 40 + 20 + 10 + 5 + 2 + 1


def test_batches_that_finish_nothing_are_not_sent_for_ever(provider, batch):
    provider.batch_share = 0
    result = batch(retries=2)
    assert (result.summary.status, result.exit_status, provider.stats.batches) == ("failed", 3, 3)
    assert result.summary.cost.unconfirmed_usd == 0


@pytest.mark.parametrize("in_batches", [True, False])
def test_cancelling_keeps_the_finished_part_and_sends_nothing(
    provider, batch, assert_as_online, in_batches
):
    provider.batch_time = None
    batch(limit=15, no_wait=True)
    provider.advance_batches(0.4)
    result = batch(cancel_batches=True, batch=in_batches)
    cost = result.summary.cost
    assert (result.exit_status, cost.calls, cost.unconfirmed_usd) == (3, 12, 0)
    assert (provider.stats.batches, provider.stats.requests) == (1, 0)
    provider.batch_time = 0
    assert_as_online(batch(batch=in_batches), price_share=in_batches and 0.5)
    assert provider.stats.requests == (0 if in_batches else 28)


def test_a_batch_that_is_no_longer_needed_is_not_waited_for_and_can_be_cancelled(
    provider, batch, rows
):
    provider.batch_time = None
    batch(rows[10:], no_wait=True)
    assert batch(rows[:10], batch=False).summary.cost.unconfirmed_usd > 0
    summary = batch(rows[:10], cancel_batches=True).summary
    assert (summary.status, summary.cost.unconfirmed_usd) == ("complete", 0)
    provider.advance_batches()
    assert provider.stats.billed == 20


def test_a_batch_cancelled_at_the_provider_is_not_sent_again_unasked(
    provider, batch, judge, assert_as_online
):
    def cancel(step):
        if step == "poll":
            provider.advance_batches(0.25)
            for each in provider._batches._open():
                each.cancel()

    provider.batch_time, provider.batch_hook = None, cancel
    result = batch()
    assert "cancelled at the provider" in result.summary.reason
    assert (result.exit_status, result.summary.cost.calls, provider.stats.batches) == (3, 10, 1)
    provider.batch_time, provider.batch_hook = 0, None
    assert_as_online(batch())


def test_an_online_pilot_is_not_paid_for_again(provider, batch, assert_as_online):
    batch(batch=False, limit=5)
    assert_as_online(batch(), price_share=None)
    assert (provider.stats.requests, provider.stats.batch_requests) == (10, 30)


@pytest.mark.parametrize("share", [1, 0.5])
def test_going_online_while_a_batch_is_open_sends_only_the_other_calls(
    provider, batch, assert_as_online, share
):
    def end_it_once_the_others_are_sent(step):
        if provider.stats.requests >= 16:
            provider.advance_batches(share)
            provider.expire_batches()

    provider.batch_time = None
    batch(limit=12, no_wait=True)
    provider.batch_hook = end_it_once_the_others_are_sent
    assert_as_online(batch(batch=False), price_share=None)
    assert (provider.stats.batches, provider.stats.requests) == (1, 40 - 24 * share)


def test_trouble_online_leaves_an_open_batch_running(provider, batch, assert_as_online):
    provider.batch_time = None
    batch(limit=12, no_wait=True)
    provider.script = lambda request: Response(401, {"error": {"message": "No."}})
    assert batch(batch=False).exit_status == 2
    provider.script = None
    provider.advance_batches()
    assert provider.stats.billed == 24
    assert_as_online(batch(batch=False), price_share=None)


def test_only_what_may_yet_succeed_is_sent_again(provider, batch, rows):
    def script(request):
        if rows[0]["prompt"] in request.text:
            return Fault.CONTEXT_OVERFLOW
        if rows[1]["prompt"] in request.text:
            return Response(400, {"error": {"type": "invalid_request_error", "message": "Odd."}})
        if rows[2]["prompt"] in request.text:
            return "Roses are red"
        if rows[3]["prompt"] in request.text and request.attempt == 1:
            return Fault.OVERLOADED
        return None

    provider.script = script
    result = batch()
    pairs = result.summary.pairs
    assert (result.exit_status, pairs.failed, pairs.unusable, pairs.judged) == (0, 2, 1, 17)
    assert provider.stats.batch_requests == 42
    provider.script, provider.batch_time = None, None
    assert batch(retry_failed=True, no_wait=True).summary.status == "running"
    provider.advance_batches()
    assert (batch().summary.pairs.judged, provider.stats.batch_requests) == (20, 48)


def test_refused_parameters_are_learnt_once_across_commands(provider, batch, out):
    provider.unsupported, provider.batch_time = {"temperature", "max_tokens"}, None
    for _ in range(4):
        result = batch(no_wait=True)
        provider.advance_batches()
    assert (result.exit_status, provider.stats.billed) == (0, 40)
    assert "temperature" not in result.summary.parameters


def test_a_parameter_given_up_online_does_not_fail_an_open_batch(provider, batch):
    provider.unsupported, provider.batch_time = {"temperature"}, None
    batch(limit=12, no_wait=True)
    provider.batch_hook = lambda _: provider.advance_batches() if provider.stats.billed else None
    assert (batch(batch=False).summary.pairs.judged, provider.stats.billed) == (20, 40)


def test_a_prompt_that_brings_no_verdict_costs_one_small_batch(provider, batch):
    provider.script = lambda request: "Roses are red"
    result = batch(synthetic_pairs(250))
    assert (result.exit_status, provider.stats.billed) == (2, 32)


def test_a_misspelt_model_fails_no_pair_and_can_be_put_right(provider, batch, judge, out):
    error = {"type": "not_found_error", "code": "model_not_found", "message": "No such model."}
    provider.script = lambda request: Response(404, {"error": error})
    result = batch(judge=judge + "n")
    assert (result.exit_status, result.summary.pairs.failed) == (2, 0)
    assert "No such model" in result.summary.reason
    provider.script = None
    assert batch().summary.pairs.judged == 20
    assert sum(line["type"] == "batch" for line in read_rows(out / "calls.jsonl")) == 2


def test_a_server_without_batches_is_named_as_the_cause(provider, batch):
    provider.batch_hook = lambda step: Response(404, "Not Found")
    result = batch()
    assert (result.exit_status, "batch API" in result.summary.reason) == (2, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"no_wait": True}, "goes with --batch"),
        ({"batch": True, "judge": "vllm/sim"}, "openai/ or anthropic/"),
        ({"cancel_batches": True, "judge": "vllm/sim"}, "openai/ or anthropic/"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_once(run, rows, out, settings, message):
    with pytest.raises(swapjudge.SettingsError, match=message):
        run(rows, **settings)
    assert not out.exists()
