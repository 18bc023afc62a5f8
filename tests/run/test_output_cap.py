"""The output cap looks after itself."""

import json
import math
import random
import shutil
from pathlib import Path

import pytest
from support import finish, read_rows, start, wait_until, write_rows

import swapjudge
from swapjudge.judges.cap_refusals import CapRefusal, read_cap_refusal
from swapjudge.testing import Fault, Response, SimulatedProvider, synthetic_pairs

PRICE = (1.25, 10)


def log_normal(request):
    return round(random.Random(request.key).lognormvariate(math.log(735), 1))


def cap_of(request):
    return request.body.get("max_tokens") or request.body["max_completion_tokens"]


def refusal(message):
    return Response(400, {"error": {"type": "invalid_request_error", "message": message}})


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [{}, {"budget": 12}, {"prompt": "verdict"}, {"prompt": "token"}, {"judge": "anthropic/sim"}],
    ids=str,
)
def test_a_reasoning_judge_judges_all_for_little_more_than_uncapped_calls(provider, run, settings):
    provider.reasoning_tokens, provider.price = log_normal, PRICE
    summary = run(synthetic_pairs(200), price=PRICE, **settings).summary
    assert (summary.status, summary.pairs.judged) == ("complete", 200)
    assert summary.cost.usd == pytest.approx(provider.stats.usd)
    calls = {request.key: request for request in provider.requests}.values()
    uncapped = sum(map(log_normal, calls)) * PRICE[1] / 1e6
    uncapped += provider.stats.input_tokens * len(calls) / provider.stats.billed * PRICE[0] / 1e6
    assert provider.stats.usd <= 1.15 * uncapped


def test_the_cap_comes_down_to_what_a_plain_judge_needs(provider, run):
    run(synthetic_pairs(100), price=PRICE, budget=5)
    assert cap_of(provider.requests[0]) == 8192
    assert cap_of(provider.requests[-1]) < 100
    assert provider.stats.billed == 200


def test_a_budget_that_only_just_covers_bare_verdicts_lowers_the_opening_cap(provider, run):
    provider.price = PRICE
    summary = run(synthetic_pairs(3), prompt="verdict", price=PRICE, budget=0.004).summary
    assert (summary.status, provider.stats.billed) == ("complete", 6)


def test_one_token_is_asked_for_until_the_judge_proves_to_reason(provider, run):
    run(synthetic_pairs(30), prompt="token")
    assert set(map(cap_of, provider.requests)) == {1}


@pytest.mark.slow
def test_a_judge_that_begins_to_reason_is_given_room(provider, run):
    provider.reasoning_tokens = lambda request: 3000 * (request.number > 200)
    summary = run(synthetic_pairs(400), concurrency=4).summary
    assert summary.pairs.judged == 400
    assert provider.stats.billed_again < 25


def test_max_tokens_is_the_ceiling(provider, run):
    provider.reasoning_tokens = log_normal
    summary = run(synthetic_pairs(40), max_tokens=3000).summary
    assert max(map(cap_of, provider.requests)) == 3000
    assert 0 < summary.pairs.unusable < 15
    billed = provider.stats.billed
    run(synthetic_pairs(40), max_tokens=3000)
    assert provider.stats.billed == billed
    assert run(synthetic_pairs(40)).summary.pairs.judged == 40


def test_a_reply_without_end_is_given_up_at_the_ceiling_and_not_sent_again(provider, run):
    rows = synthetic_pairs(3)
    provider.reasoning_tokens = lambda request: 10**6 * (rows[0]["prompt"] in request.text)
    for _ in range(2):
        assert run(rows).summary.pairs.unusable == 1
    caps = sorted(cap_of(r) for r in provider.requests if rows[0]["prompt"] in r.text)
    assert caps == [8192, 8192, 32768, 32768, 65536, 65536]


def test_a_reply_that_the_context_ends_is_sent_again_only_once(provider, run):
    choice = {"finish_reason": "length", "message": {"content": "Hm, "}}
    usage = {"prompt_tokens": 400, "completion_tokens": 1648}
    provider.script = lambda request: Response(200, {"choices": [choice], "usage": usage})
    for _ in range(2):
        assert run(synthetic_pairs(2)).summary.pairs.unusable == 2
    assert provider.stats.requests == 8


def test_a_cut_that_a_400_reports_is_sent_again_with_more(provider, run):
    cut = refusal("The reply could not be finished: max_tokens or model output limit was reached.")
    provider.script = lambda request: cut if cap_of(request) < 9000 else None
    assert run(synthetic_pairs(3), max_tokens=500).summary.pairs.unusable == 3
    assert run(synthetic_pairs(3)).summary.pairs.judged == 3


@pytest.mark.slow
def test_a_kill_between_a_cut_and_its_repeat_leaves_the_call_pending(
    provider, flags, out, tmp_path
):
    provider.reasoning_tokens = 9000
    provider.script = lambda request: Fault.HANG if request.attempt == 2 else None
    command = ["run", write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(1)), *flags]
    process = start(*command)
    wait_until(lambda: provider.stats.requests == 4)
    process.kill()
    process.communicate()
    assert swapjudge.load(out).summary.pairs.pending == 1
    assert finish(start(*command)).returncode == 0
    # One order's repeat may reach the server before the other's first call.
    caps = list(map(cap_of, provider.requests))
    assert [caps[0], *sorted(caps[1:3]), *caps[3:]] == [8192] * 2 + [32768] * 4


def test_a_finished_folder_with_a_fixed_cap_makes_no_call_until_that_is_raised(provider, run, out):
    frozen = Path(__file__).parents[1] / "frozen" / "format-1"
    _, source, settings = json.loads((frozen / "jobs.json").read_bytes())["batch"]
    shutil.copytree(frozen / "batch", out)
    lines = read_rows(out / "calls.jsonl")
    reply = next(line for line in lines if line["type"] == "reply")
    reply.update(finish="length", text="", probabilities=None)
    write_rows(out / "calls.jsonl", lines)
    settings["batch"] = False
    assert run(frozen / source, **settings).summary.pairs.unusable == 1
    assert provider.stats.requests == 0
    assert run(frozen / source, **settings, max_tokens=4000).summary.pairs.unusable == 0
    assert provider.stats.requests == 1


def test_the_cap_never_falls_to_a_thinking_budget(provider, run):
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 10_000}}
    settings = {"judge": "anthropic/sim", "param": thinking, "price": PRICE, "budget": 5}
    with pytest.raises(swapjudge.SettingsError, match="--max-tokens 11024 or more"):
        run(synthetic_pairs(30), max_tokens=4000, **settings)
    assert run(synthetic_pairs(30), max_tokens=11024, **settings).summary.pairs.judged == 30
    assert set(map(cap_of, provider.requests)) == {11024}


def within_context(request, context=2048):
    prompt = len(str(request.body["messages"])) // 4
    if prompt + cap_of(request) <= context:
        return None
    return refusal(
        f"max_tokens is too large: {cap_of(request)}. This model's maximum context length is "
        f"{context} tokens and the request has {prompt} input tokens."
    )


def within_output_limit(request):
    message = "max_tokens is too large. This model supports at most 4096 completion tokens."
    return refusal(message) if cap_of(request) > 4096 else None


def within_unstated_limit(request):
    return refusal("max_tokens is too large") if cap_of(request) > 1500 else None


def within_unstated_context(request):
    message = "Please reduce the length of the messages or completion."
    return refusal(message) if cap_of(request) > 3700 else None


def at_least_sixteen(request):
    return refusal("max_output_tokens must be at least 16") if cap_of(request) < 16 else None


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    "server",
    [
        within_context,
        within_output_limit,
        within_unstated_limit,
        within_unstated_context,
        at_least_sixteen,
    ],
)
def test_a_cap_that_the_server_refuses_is_changed(provider, run, server, batch):
    provider.script = server
    prompt = "token" if server is at_least_sixteen else "default"
    assert run(synthetic_pairs(30), prompt=prompt, batch=batch).summary.pairs.judged == 30
    assert provider.stats.billed == 60


def test_a_prompt_that_fills_the_context_fails_alone_and_lowers_no_other_cap(provider, run):
    rows = synthetic_pairs(20)
    rows[0]["prompt"] += " and so on" * 900
    provider.script, provider.reasoning_tokens = within_context, 1000
    pairs = run(rows).summary.pairs
    assert (pairs.judged, pairs.failed, provider.stats.billed_again) == (19, 1, 0)


def test_the_advice_on_replies_that_a_small_context_cuts_off_works(provider, run):
    rows = synthetic_pairs(4)
    provider.script, provider.reasoning_tokens = within_context, 3000
    summary = run(rows).summary
    assert (summary.pairs.unusable, provider.stats.billed) == (4, 8)
    assert "the server's context and add --retry-failed" in "".join(summary.problems)
    assert (run(rows, max_tokens=100_000).summary.pairs.unusable, provider.stats.billed) == (4, 8)
    assert run(rows, retry_failed=True).summary.pairs.unusable == 4
    provider.script = None
    assert run(rows, retry_failed=True).summary.pairs.judged == 4


def test_a_server_that_refuses_every_cap_stops_the_run_early_with_the_calls_pending(provider, run):
    provider.script = lambda request: refusal(
        "max_tokens is too large: 8192. This model's maximum context length is 8192 tokens and "
        "the request has 400 input tokens."
    )
    result = run(synthetic_pairs(200), max_tokens=8192)
    assert (result.exit_status, result.summary.pairs.pending) == (2, 200)
    assert provider.stats.requests < 60


@pytest.mark.parametrize(
    ("message", "stated"),
    [
        ("max_tokens: 8192 > 4096, which is the maximum allowed", {"most": 4096}),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 4000]", {"most": 4000}),
        ("`max_tokens` must be less than or equal to `4096`", {"most": 4096}),
        ("input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000",
         {"context": 200_000, "prompt": 198_000}),
        ("This model's maximum context length is 4096 tokens. However, you requested 8592 tokens "
         "(400 in the messages, 8192 in the completion).", {"context": 4096, "prompt": 400}),
        ("`inputs` tokens + `max_new_tokens` must be <= 4097. Given: 80 `inputs` tokens and 8192",
         {"context": 4097, "prompt": 80}),
        ("Request too large on tokens per minute (TPM): Limit 6,000, Requested 8,700",
         {"context": 6000, "prompt": 508}),
        ("Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16",
         {"least": 16}),
        ("This model's maximum context length is 4096 tokens. Your messages hold 5000.", None),
        ("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", None),
    ],
)  # fmt: skip
def test_what_a_refusal_says_of_the_cap(message, stated):
    assert read_cap_refusal(message, 8192) == (stated and CapRefusal(**stated))


@pytest.mark.slow
@pytest.mark.parametrize("reasoning", [300, log_normal], ids=["steady", "log-normal"])
def test_a_batch_job_under_a_budget_takes_few_rounds(run, reasoning):
    pairs = 800 if reasoning == 300 else 240
    with SimulatedProvider(reasoning_tokens=reasoning, price=PRICE) as provider:
        terms = {"price": PRICE, "budget": 5, "max_tokens": 16_000, "base_url": provider.url}
        summary = run(synthetic_pairs(pairs), batch=True, **terms).summary
    assert summary.status == "complete"
    assert 2.5 < provider.stats.usd < 3.3
    assert provider.stats.batches <= 6
