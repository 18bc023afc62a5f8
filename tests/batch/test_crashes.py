"""A batch is never orphaned or submitted twice, wherever the process or the line breaks."""

import re
import signal
import sys
import threading

import pytest
from support import cli, finish, start, wait_until, write_rows

import swapjudge
from swapjudge.testing import Fault, synthetic_pairs


@pytest.fixture
def command(judge, rows, provider, out, tmp_path):
    pairs = write_rows(tmp_path / "pairs.jsonl", rows)
    where = ["--judge", judge, "--base-url", provider.url, "--out", out]
    return ["run", pairs, *where, "--batch", "--price", "1,4", "--budget", "1"]


def once_at(provider, step, action):
    def hook(reached):
        if reached != step:
            return None
        provider.batch_hook = None
        return action()

    provider.batch_hook = hook


def question_in(result):
    assert (result.summary.status, result.exit_status) == ("failed", 2)
    return re.search(r"--batch-id (\w+)=none", result.summary.reason)[1]


@pytest.mark.slow
@pytest.mark.parametrize("step", ["upload", "create", "created", "poll", "download"])
def test_a_run_killed_at_any_step_ends_as_online_at_half_the_price(
    provider, judge, command, batch, assert_as_online, step
):
    if judge.startswith("anthropic") and step == "upload":
        step = "list"  # its one request before a batch is created
    started = threading.Event()

    def kill():
        started.wait()
        process.kill()
        process.wait()
        return Fault.DROP

    once_at(provider, step, kill)
    process = start(*command)
    started.set()
    assert finish(process).returncode not in (0, 2, 3)
    assert provider.batch_hook is None
    assert_as_online(batch())
    assert provider.stats.batches == 1


@pytest.mark.slow
def test_a_journal_cut_anywhere_after_the_intent_is_made_whole(
    provider, batch, out, assert_as_online
):
    batch()
    journal = (out / "calls.jsonl").read_bytes()
    intent = journal.index(b"\n") + 1
    for end in (intent, intent + 20, len(journal) // 2, len(journal) - 500):
        (out / "calls.jsonl").write_bytes(journal[:end])
        assert_as_online(batch())
    assert provider.stats.batches == 1


@pytest.mark.slow
@pytest.mark.parametrize("fault", [Fault.DROP, Fault.SERVER_ERROR])
@pytest.mark.parametrize("step", ["create", "created", "download"])
def test_a_broken_exchange_is_made_good_in_the_same_run(
    provider, batch, assert_as_online, step, fault
):
    once_at(provider, step, lambda: fault)
    assert_as_online(batch())
    assert (provider.stats.batches, provider.batch_hook) == (1, None)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("judge", ["openai/sim"], scope="session")
def test_an_interrupt_leaves_the_batch_running_and_says_so(provider, command):
    provider.batch_time, polled = None, threading.Event()
    once_at(provider, "poll", polled.set)
    process = start(*command, "--json")
    wait_until(polled.is_set)
    process.send_signal(signal.SIGTERM)
    ended = finish(process)
    assert ended.returncode == 130
    assert "(batch_000001) hold 40 calls" in ended.stderr
    provider.advance_batches()
    assert cli(*command, "--no-wait").returncode == 0
    assert (provider.stats.batches, provider.stats.billed) == (1, 40)


@pytest.mark.slow
def test_an_outage_while_polling_is_waited_out(provider, batch, assert_as_online):
    faults = [Fault.GATEWAY_HTML, Fault.DROP]
    provider.batch_hook = lambda step: faults.pop() if step == "poll" and faults else None
    assert_as_online(batch(retries=0))
    assert not faults


def lose_the_id(out):
    intent = (out / "calls.jsonl").read_bytes().splitlines(keepends=True)[0]
    (out / "calls.jsonl").write_bytes(intent)


def test_another_runs_batch_of_the_same_size_is_not_taken_for_ours(
    provider, batch, tmp_path, assert_as_online, rows, out
):
    provider.batch_time = None
    batch(no_wait=True)
    lose_the_id(out)
    others = batch(synthetic_pairs(len(rows), seed=9), no_wait=True, out=tmp_path / "other")
    assert (others.exit_status, batch(no_wait=True).exit_status) == (3, 3)
    provider.advance_batches()
    summary = batch().summary
    assert (summary.status, summary.cost.calls) == ("complete", 40)
    assert (provider.stats.batches, provider.stats.billed_again) == (2, 0)


@pytest.mark.parametrize("judge", ["anthropic/sim"], scope="session")
def test_a_batch_that_only_looks_like_ours_is_not_cancelled_unasked(provider, batch, out):
    provider.batch_time, steps = None, []
    batch(no_wait=True)
    lose_the_id(out)
    provider.batch_hook = steps.append
    asked = batch(cancel_batches=True)
    tag = question_in(asked)
    assert "msgbatch_000001" in asked.summary.reason
    assert "cancel" not in steps
    assert batch(cancel_batches=True, batch_id={tag: "no_such_batch"}).exit_status == 2
    answered = batch(cancel_batches=True, batch_id=[f"{tag}=msgbatch_000001"])
    assert (answered.summary.status, answered.summary.cost.unconfirmed_usd) == ("limit", 0)


@pytest.mark.parametrize("has_id", [True, False])
def test_a_batch_that_cannot_be_seen_is_asked_about_and_its_money_stays_reserved(
    provider, batch, out, has_id
):
    provider.batch_time = None
    reserved = batch(no_wait=True).summary.cost.unconfirmed_usd
    if not has_id:
        lose_the_id(out)
    with type(provider)() as elsewhere:
        tag = question_in(batch(base_url=elsewhere.url))
        assert question_in(batch(base_url=elsewhere.url, batch=False)) == tag
        assert (elsewhere.stats.batches, elsewhere.stats.requests) == (0, 0)
        summary = batch(base_url=elsewhere.url, batch_id={tag: "None"}).summary
    assert (summary.status, summary.cost.unconfirmed_usd) == ("complete", reserved)


def test_an_answer_does_not_override_what_the_provider_shows(
    provider, batch, out, assert_as_online
):
    provider.batch_time = None
    batch(no_wait=True)
    tag = re.search(r'"tag":"(\w+)"', (out / "calls.jsonl").read_text())[1]
    provider.advance_batches()
    assert_as_online(batch(batch_id={tag: "none"}))


def test_an_open_batch_fixes_the_judge_as_a_reply_does(provider, batch):
    provider.batch_time = None
    batch(no_wait=True)
    with pytest.raises(swapjudge.SettingsError, match="temperature"):
        batch(temperature=1)


def test_the_key_reaches_no_file(provider, batch, out, monkeypatch):
    provider.api_key = key = "sk-not-a-real-key-0123456789"
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, key)
    assert batch().exit_status == 0
    assert not any(key.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())
