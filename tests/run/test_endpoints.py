import threading
from contextlib import ExitStack

import pytest
from support import figures, wait_until

from swapjudge.testing import Fault, Response, SimulatedJudge, SimulatedProvider, synthetic_pairs

ROWS = synthetic_pairs(300)
JUDGE = SimulatedJudge(bias=0.2, noise=0.1)


@pytest.fixture
def fleet():
    with ExitStack() as stack:
        yield [stack.enter_context(SimulatedProvider(judge=JUDGE, latency=0.01)) for _ in range(3)]


def urls(fleet):
    return [replica.url for replica in fleet]


def when(condition, action):
    thread = threading.Thread(target=lambda: (wait_until(condition), action()))
    thread.start()
    return thread


@pytest.mark.slow
def test_one_slow_and_one_killed_endpoint_lose_no_pair(fleet, provider, run, tmp_path):
    fast, slow, doomed = fleet
    slow.latency = 0.6
    killer = when(lambda: doomed.stats.billed >= 40, doomed.stop)
    result = run(ROWS, base_url=urls(fleet), concurrency=12)
    killer.join()
    provider.judge = JUDGE
    alone = run(ROWS, out=tmp_path / "alone")
    assert (result.exit_status, result.summary.pairs.judged) == (0, 300)
    assert figures(result.summary) == figures(alone.summary)
    assert list(result.pairs()) == list(alone.pairs())
    assert fast.stats.billed > 2 * slow.stats.billed > 0
    assert sum(replica.stats.billed for replica in fleet) <= 600 + 12


@pytest.mark.slow
def test_both_passes_of_a_pair_go_to_one_replica(fleet, run):
    run(ROWS, base_url=urls(fleet), concurrency=12)
    for replica in fleet:
        questions = {
            request.text.split("Question ")[1].split("?")[0] for request in replica.requests
        }
        assert 2 * len(questions) == replica.stats.requests > 0


@pytest.mark.slow
def test_an_endpoint_that_returns_is_used_again(fleet, run, out):
    steady, returning, _ = fleet
    returning.script = lambda request: Fault.UNAVAILABLE
    steady.latency = lambda request: 0.01 if returning.stats.billed else 0.2
    healer = when(lambda: returning.stats.faults >= 9, lambda: setattr(returning, "script", None))
    summary = run(ROWS, base_url=urls(fleet[:2]), concurrency=8).summary
    healer.join()
    assert summary.pairs.judged == 300
    assert returning.stats.billed > 50
    assert "answers again" in (out / "run.log").read_text()


@pytest.mark.slow
def test_an_endpoint_that_was_never_up_costs_no_pair(fleet, run):
    fleet[0].stop()
    assert run(ROWS, base_url=urls(fleet), retries=1).summary.pairs.judged == 300


@pytest.mark.slow
def test_each_endpoint_keeps_to_its_own_stated_limit(fleet, run):
    limited, free, _ = fleet
    limited.rpm = 300
    summary = run(ROWS, base_url=urls(fleet[:2]), concurrency=8).summary
    assert summary.pairs.judged == 300
    assert free.stats.billed > 400
    assert limited.stats.refused < 20


@pytest.mark.slow
def test_a_replica_that_rejects_everything_fails_no_pair(fleet, run):
    def too_odd(request):
        return Response(400, "not this one") if "Question 7?" in request.text else None

    fleet[0].script = lambda request: Response(400, "the model is unloaded")
    fleet[1].script = fleet[2].script = too_odd
    pairs = run(ROWS, base_url=urls(fleet), retries=0).summary.pairs
    assert (pairs.judged, pairs.failed) == (299, 1)


@pytest.mark.slow
def test_a_replica_without_the_model_rests_and_is_named(fleet, run, out):
    fleet[1].script = lambda request: Response(404, "no such model")
    assert run(ROWS, base_url=urls(fleet), concurrency=12).summary.pairs.judged == 300
    assert f"{fleet[1].url.removesuffix('/v1')} is failing" in (out / "run.log").read_text()
    assert fleet[1].stats.requests < 100


def test_the_replica_that_stops_the_run_is_named(fleet, run):
    fleet[1].script = lambda request: Fault.SPENT_QUOTA
    assert fleet[1].url.removesuffix("/v1") in run(ROWS, base_url=urls(fleet)).summary.reason
