import asyncio
import json
import signal
import subprocess
import sys
import threading
import time

import pytest
from support import cli, read_rows, wait_until, write_rows

from swapjudge.judges.http import HttpJudge
from swapjudge.testing import Fault, Response, SimulatedProvider, synthetic_pairs


def number_of(request):
    return int(request.text.split("Question ")[1].split("?")[0])


@pytest.mark.slow
def test_a_rejection_of_every_call_stops_the_run_and_is_no_verdict(provider, run):
    body = {"error": {"message": "Unknown field near [[A]]"}}
    provider.script = lambda request: Response(400, body)
    result = run(synthetic_pairs(500))
    assert provider.stats.requests <= 16
    assert (result.summary.pairs.pending, result.exit_status) == (500, 2)
    assert "Unknown field near [[A]]" in result.summary.reason
    provider.script = None
    assert run(synthetic_pairs(500)).summary.pairs.judged == 500


@pytest.mark.slow
def test_a_rejection_among_successes_fails_only_its_pair(provider, run):
    provider.script = lambda r: Response(400, "not this one") if number_of(r) == 7 else None
    result = run(synthetic_pairs(30))
    assert (result.summary.pairs.judged, result.summary.pairs.failed) == (29, 1)
    assert (provider.stats.requests, result.exit_status) == (62, 0)


@pytest.mark.slow
def test_a_server_that_is_always_down_gives_no_figure(provider, flags, tmp_path):
    provider.script = lambda request: Fault.UNAVAILABLE
    pairs = write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(3))
    done = cli("run", pairs, *flags, "--retries", 1, "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["status"], summary["pairs"]["pending"]) == (3, "failed", 3)
    assert not any(summary["outcomes"].values())
    assert [matchup["win_rate"] for matchup in summary["matchups"]] == [None]
    assert provider.stats.requests == 12


def test_a_pair_with_one_failed_order_is_pending_and_needs_one_call(provider, run):
    rows = [{"prompt": "Hm?", "answer_a": "left quality=1", "answer_b": "right quality=0"}]

    def fail_swapped(request):
        return (
            Fault.SERVER_ERROR if request.text.find("right") < request.text.find("left") else None
        )

    provider.script = fail_swapped
    result = run(rows, retries=0)
    assert (result.summary.pairs.pending, result.summary.first_position) == (1, None)
    assert (list(result.pairs()), provider.stats.requests) == ([], 2)
    provider.script = None
    assert run(rows).summary.outcomes.a == 1
    assert provider.stats.requests == 3


@pytest.mark.slow
@pytest.mark.parametrize("retries", [0, 1])
def test_the_report_leads_with_what_was_judged_and_a_rerun_sends_the_rest(provider, run, retries):
    provider.script = lambda request: Fault.UNAVAILABLE if number_of(request) >= 7 else None
    result = run(synthetic_pairs(20), retries=retries)
    assert result.summary.sentences[0].startswith("7 of 20")
    assert result.exit_status == 3
    before = provider.stats.requests
    provider.script = None
    assert run(synthetic_pairs(20)).summary.status == "complete"
    assert provider.stats.requests - before == 26


def test_a_judge_that_writes_poems_is_stopped_and_quoted(provider, run):
    provider.script = lambda request: "Two answers met beneath the moon"
    result = run(synthetic_pairs(1000), concurrency=200)
    assert provider.stats.requests <= 36
    assert "beneath the moon" in result.summary.reason
    assert "[[A]]" in result.summary.reason
    assert result.exit_status == 2


def test_a_run_in_which_nothing_could_be_judged_does_not_pass_for_done(provider, run):
    provider.script = lambda request: Fault.CONTEXT_OVERFLOW
    assert run(synthetic_pairs(3)).exit_status == 2


@pytest.mark.slow
@pytest.mark.parametrize("fault", [Fault.HANG, Fault.TRICKLE, Fault.ENDLESS, Fault.DROP])
def test_a_reply_that_never_ends_is_given_up_and_sent_again(provider, run, fault):
    provider.script = lambda request: fault if request.number == 1 else None
    summary = run(synthetic_pairs(2), timeout=1, price=(1, 4)).summary
    assert summary.pairs.judged == 2
    assert summary.cost.usd < provider.stats.usd <= summary.cost.usd + summary.cost.unconfirmed_usd


@pytest.mark.slow
def test_time_in_the_queue_does_not_count_towards_the_deadline(provider, run):
    provider.latency = 0.15
    assert run(synthetic_pairs(8), timeout=1.5, concurrency=1, retries=0).summary.pairs.judged == 8


@pytest.mark.slow
def test_three_bad_successes_are_three_retries(provider, run, out):
    faults = [Fault.ERROR_IN_200, Fault.EMPTY_CHOICES, Response(200, "<html>Oops</html>"), None]
    provider.script = lambda request: faults[request.attempt - 1]
    summary = run(synthetic_pairs(1), order="fixed", retries=3).summary
    assert (summary.pairs.judged, provider.stats.requests) == (1, 4)
    assert (out / "run.log").read_text().count("Retrying") == 3


@pytest.mark.parametrize("judge", ["openai/sim", "anthropic/sim"])
@pytest.mark.parametrize(
    "refusal", [Fault.SPENT_QUOTA, Response(429, "Come back tomorrow", {"Retry-After": "86400"})]
)
def test_spent_quota_or_a_days_wait_saves_and_stops(provider, run, judge, refusal):
    provider.script = lambda request: refusal if request.number > 20 else None
    result = run(synthetic_pairs(200), judge=judge, concurrency=4)
    assert (result.summary.status, result.exit_status) == ("failed", 3)
    assert "HTTP 4" in result.summary.reason
    assert result.summary.cost.calls == 20
    assert provider.stats.requests <= 24


def test_filtered_and_overlong_pairs_keep_their_reason_and_are_not_sent_again(provider, run):
    faults = {0: Fault.CONTENT_FILTER, 1: Fault.CONTEXT_OVERFLOW}
    provider.script = lambda request: faults.get(number_of(request))
    result = run(synthetic_pairs(10))
    assert (result.summary.pairs.failed, result.summary.pairs.judged) == (2, 8)
    reasons = {pair.passes[0].problem for pair in result.pairs() if pair.outcome == "failed"}
    assert len(reasons) == 2
    assert run(synthetic_pairs(10)).exit_status == 0
    assert provider.stats.requests == 20
    provider.script = None
    assert run(synthetic_pairs(10), retry_failed=True).summary.pairs.judged == 10
    assert provider.stats.requests == 24


@pytest.mark.slow
def test_a_low_rate_limit_loses_no_pair(provider, run):
    provider.rpm, provider.limit_headers = 300, False
    summary = run(synthetic_pairs(10), concurrency=100, retries=1).summary
    assert summary.pairs.judged == 10
    assert 0 < provider.stats.refused < 40


@pytest.mark.slow
def test_an_outage_is_ridden_out_without_using_retries_or_budget(provider, run, out):
    def interrupt():
        wait_until(lambda: provider.stats.billed >= 40)
        provider.script = lambda request: Fault.UNAVAILABLE
        wait_until(lambda: provider.stats.faults >= 20)
        provider.script = None

    provider.latency = 0.005
    outage = threading.Thread(target=interrupt)
    outage.start()
    summary = run(synthetic_pairs(200), concurrency=4, retries=2, price=(1, 4), budget=1).summary
    outage.join()
    assert (summary.status, summary.cost.unconfirmed_usd) == ("complete", 0)
    assert "answers again" in (out / "run.log").read_text()


def test_a_redirect_is_not_followed(provider, run, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-of-the-first-host")
    with SimulatedProvider() as elsewhere:
        provider.script = lambda r: Response(307, "", {"Location": f"{elsewhere.url}/messages"})
        result = run(synthetic_pairs(2), judge="anthropic/sim")
        assert elsewhere.stats.requests == 0
    assert "redirect" in result.summary.reason


@pytest.mark.slow
def test_a_key_reaches_no_file_or_stream_even_when_the_server_quotes_it(
    provider, flags, out, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-indeed")
    provider.script = lambda r: Response(401, {"error": f"Bad key: {r.headers['Authorization']}"})
    done = cli("run", write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(2)), *flags)
    assert (done.returncode, "Bad key" in done.stdout) == (2, True)
    files = [path.read_text("utf-8") for path in out.rglob("*") if path.is_file()]
    assert "very-secret" not in "".join([done.stdout, done.stderr, *files])


@pytest.mark.parametrize("broken", [rb"\ud83d", b"\xff\xfe", "\u2028".encode()])
def test_a_reply_that_is_not_well_formed_unicode_still_counts(provider, run, out, broken):
    body = b'{"choices": [{"message": {"content": "Cut %s off. [[A]]"}}]}' % broken
    provider.script = lambda request: Response(200, body)
    assert run(synthetic_pairs(1), retries=0).summary.outcomes.first == 1
    assert sum(line["type"] == "reply" for line in read_rows(out / "calls.jsonl")) == 2


def test_a_proxy_is_used_unless_the_host_is_exempt(provider, run, tmp_path, monkeypatch):
    with SimulatedProvider() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "elsewhere.invalid")
        run(synthetic_pairs(2))
        assert (proxy.stats.requests, provider.stats.requests) == (4, 0)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        run(synthetic_pairs(2), out=tmp_path / "direct")
        assert (proxy.stats.requests, provider.stats.requests) == (4, 4)


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["Roses are red", Response(400, "not this one")])
def test_retrying_many_that_fail_again_reaches_them_all(provider, run, trouble):
    provider.script = lambda request: trouble if number_of(request) % 3 == 0 else None
    rows = synthetic_pairs(360)
    assert run(rows).exit_status == 0
    before = provider.stats.requests
    assert run(rows, retry_failed=True).exit_status == 0
    assert provider.stats.requests - before == 240


@pytest.mark.slow
def test_a_judge_known_to_be_inconsistent_is_not_paid_again(provider, run):
    provider.script = lambda request: "[[A]]"
    rows = synthetic_pairs(500)
    assert run(rows, check=True).summary.status == "inconsistent"
    paid = provider.stats.requests
    assert (run(rows, check=True).exit_status, provider.stats.requests) == (4, paid)
    assert run(rows).summary.status == "complete"


@pytest.mark.slow
def test_a_firewall_that_blocks_one_pair_fails_it_by_name(provider, run):
    provider.script = lambda r: Response(403, "<h1>Blocked</h1>") if number_of(r) == 20 else None
    result = run(synthetic_pairs(30))
    assert (result.summary.pairs.judged, result.exit_status) == (29, 0)
    (failed,) = [pair for pair in result.pairs() if pair.outcome == "failed"]
    assert "Blocked" in failed.passes[0].problem


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGSTOP")
def test_replies_that_arrive_while_the_process_is_suspended_are_kept(provider, flags, tmp_path):
    provider.latency = 0.5
    pairs = write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(4))
    command = [sys.executable, "-m", "swapjudge", "run", pairs, *flags, "--timeout=2", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        wait_until(lambda: provider.stats.requests == 8)
        process.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        process.send_signal(signal.SIGCONT)
        summary = json.load(process.stdout)
    assert (summary["pairs"]["judged"], provider.stats.requests) == (4, 8)


def test_a_bug_in_the_last_call_ends_the_run_and_keeps_the_other_reply(run, out, monkeypatch):
    ask, replies = HttpJudge.ask, []

    async def ask_and_fail_last(judge, question):
        replies.append(await ask(judge, question))
        if len(replies) == 2:
            await asyncio.sleep(0.05)  # until the run waits for nothing else
            raise KeyError("bug")
        return replies[0]

    monkeypatch.setattr(HttpJudge, "ask", ask_and_fail_last)
    with pytest.raises(KeyError, match="bug"):
        run(list(synthetic_pairs(1)))
    assert (out / "calls.jsonl").read_text().count('"type":"reply"') == 1
