"""The pace follows the provider both ways: the real engine on a simulated clock."""

import itertools

import pytest
from engine import simulation
from engine.night import night
from engine.pace_simulator import RETRY_AFTER, Bucket
from engine.simulation import Provider, Server, during, error, play, together, work

from swapjudge.calls import Quota

TROUBLES = {
    "overload": lambda end: {"overload": during(30, end, 0.6)},
    "rival": lambda end: {"rival": during(30, end, 18)},
    "greedy rival": lambda end: {"rival": during(30, end, 200)},
    "outage": lambda end: {"outage": during(30, end, True)},
}


@pytest.mark.slow
@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize(
    ("length", "retry_after"), [(40, "absent"), (47, "rounded"), (600, "exact")]
)
def test_the_rate_is_back_within_half_a_minute(trouble, length, retry_after):
    end = 30 + length
    habits = {"retry_after": RETRY_AFTER[retry_after], **TROUBLES[trouble](end)}
    server = Server(Provider(Bucket(1), lambda now: 20, **habits), spread=0.3)
    outcome = play(server, seconds=end + 40)
    assert server.rate(35, end) < 0.7 * server.rate(10, 30)
    assert server.rate(end + 28, end + 38) >= 0.8 * server.rate(10, 30)
    assert not [event for event in outcome.events if event.startswith("Leaving")]


@pytest.mark.parametrize("start", [0, 30])
@pytest.mark.parametrize("length", [40, 300])
def test_a_server_without_a_limit_gets_the_whole_concurrency_back(start, length):
    end = start + length
    server = Server(Provider(Bucket(1), overload=during(start, end, 0.6)), 1.7, spread=0.3)
    play(server, seconds=end + 40, concurrency=64)
    assert server.rate(end + 25, end + 35) >= 0.8 * 64 / 1.7


@pytest.mark.parametrize("round_trip", [0.002, 0.05])
@pytest.mark.parametrize("quota", [Quota(), Quota(1800)], ids=["untold", "told"])
@pytest.mark.parametrize("length", [10, 60])
def test_errors_among_the_refusals_of_an_outage_do_not_cut_the_rate(
    monkeypatch, round_trip, quota, length
):
    monkeypatch.setattr(simulation, "ROUND_TRIP", round_trip)
    end, statuses = 5 + length, itertools.cycle([503, 529])
    limited = Provider(Bucket(1), lambda now: 30)

    def fault(now, call):
        return error(next(statuses)) if 5 <= now < end else limited(now, call)

    server = Server(fault, latency=0.3)
    play(server, seconds=end + 20, quota=quota)
    assert server.rate(end + 10, end + 20) >= 0.8 * 30


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_a_short_night_gets_what_was_offered(seed):
    played = night(seed, hours=0.5, rate=6)
    assert (played.stop, played.pending) == ("time is up", 0)
    assert played.got >= 0.9 * played.offered


@pytest.mark.parametrize(("identities", "rate"), [("aa", 10), ("ab", 20), ([None, None], 20)])
def test_judges_on_one_endpoint_keep_to_one_limit_together(identities, rate):
    servers, shared = [Server(identity=identity) for identity in identities], {}
    outcomes = together(*(work([s], pairs=200, shared=shared, quota=Quota(600)) for s in servers))
    assert [outcome.ends for outcome in outcomes] == [{"replied": 400}] * 2
    assert 0.95 * rate <= sum(server.rate(5, 35) for server in servers) <= rate


@pytest.mark.parametrize(("per_minute", "calls", "ends_by"), [(2, 1, 4.5), (30, 2, 3.5)])
def test_a_stopped_run_sends_the_other_half_of_a_pair_only_if_its_turn_is_near(
    per_minute, calls, ends_by
):
    outcome = play(Server(), seconds=1, quota=Quota(per_minute))
    assert outcome.ends["replied"] == calls
    assert outcome.seconds < ends_by
