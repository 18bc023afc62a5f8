"""Concurrency without flags: the real engine against servers that queue, on a simulated clock."""

import pytest
from engine.simulation import Server, between, error, play

spreads = pytest.mark.parametrize("spread", [0, 1])


@pytest.mark.slow
@spreads
@pytest.mark.parametrize("slots", [8, 400])
def test_a_small_and_a_large_server_are_soon_full_and_waste_nothing(slots, spread):
    server = Server(latency=2, spread=spread, slots=slots)
    play(server, seconds=30 + 4000 / slots)
    assert server.rate(20, 30 + 4000 / slots) >= 0.9 * slots / 2
    assert server.thrown_away == 0


@spreads
def test_a_queue_is_kept_short(spread):
    server = Server(latency=2, spread=spread, slots=8)
    outcome = play(server, seconds=600)
    assert server.most_in_flight(300) <= 32
    assert "server 0 queues calls; concurrency falls to 32." in outcome.events


@pytest.mark.slow
def test_a_judge_that_reasons_for_long_and_unevenly_reaches_the_ceiling():
    server = Server(latency=30, spread=1)
    play(server, seconds=500, concurrency=512)
    assert server.most_in_flight() == 512
    assert server.rate(350, 500) >= 0.9 * 512 / 30


@pytest.mark.parametrize("ceiling", [64, 2048])
def test_calls_that_time_out_in_a_queue_lower_even_a_given_concurrency(ceiling):
    server = Server(latency=2, spread=0.3, slots=8)
    outcome = play(server, pairs=1000, timeout=10, concurrency=ceiling)
    assert (outcome.stop, outcome.ends) == (None, {"replied": 2000})
    assert server.thrown_away < 100
    assert outcome.seconds < 1.1 * 2000 * 2 / 8
    assert any("within --timeout; concurrency falls" in event for event in outcome.events)


def test_a_given_concurrency_is_kept_while_no_call_times_out():
    server = Server(latency=2, slots=8)
    play(server, seconds=300, concurrency=64)
    assert server.most_in_flight(250) == server.most_in_flight() == 64


def test_slow_calls_that_time_out_without_a_queue_do_not_hold_the_concurrency_down():
    server = Server(latency=150, spread=0.6)
    play(server, seconds=7200, concurrency=64)
    assert server.thrown_away > 100
    assert server.rate(3600, 7200) >= 0.85 * 64 / 150


def test_the_concurrency_comes_back_after_a_server_has_hung():
    server = Server()

    def hang(now, call):
        server.latency = 1000 if 20 < now < 100 else 1

    server.fault = hang
    play(server, seconds=200, concurrency=64, timeout=10)
    assert server.rate(170, 200) >= 0.9 * 64


def test_a_server_that_fails_calls_past_its_slots_is_not_flooded():
    server = Server(lambda now, call: server.flying >= 150 and error(503), latency=2, spread=0.3)
    outcome = play(server, pairs=3000)
    assert (outcome.stop, outcome.ends) == (None, {"replied": 6000})
    assert len(server.attempts) < 1.1 * 6000
    assert outcome.seconds < 1.3 * 6000 * 2 / 150


@pytest.mark.slow
def test_each_endpoint_gets_its_own_concurrency():
    small, large = Server(latency=2, slots=4), Server(latency=2, slots=200, seed=1)
    play(small, large, seconds=150)
    assert small.rate(100, 150) >= 0.9 * 4 / 2
    assert large.rate(100, 150) >= 0.9 * 200 / 2
    assert small.most_in_flight(120) < 40


def test_an_outage_that_slow_replies_hide_costs_no_call():
    server = Server(between(100, 400, 503), latency=60, spread=0.6)
    outcome = play(server, pairs=500, concurrency=256, retries=2)
    assert (outcome.stop, outcome.ends) == (None, {"replied": 1000})
