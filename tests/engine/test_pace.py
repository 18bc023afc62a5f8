import itertools
import math
import statistics

import pytest
from engine.pace_simulator import RETRY_AFTER, Bucket, Fixed, Server, Sliding, simulate

from swapjudge.calls import Quota, Usage
from swapjudge.engine.pace import Pace

SHORT_LIMITERS = {
    "tenth-second bucket": (Bucket, 0.1),
    "one-second bucket": (Bucket, 1),
    "fixed window": (Fixed, 1),
    "sliding window": (Sliding, 1),
}
short_limiters = pytest.mark.parametrize("limiter", SHORT_LIMITERS.values(), ids=SHORT_LIMITERS)
retry_afters = pytest.mark.parametrize("retry_after", RETRY_AFTER)


def always(value):
    return lambda now: value


def tokens_used(usage, cap):
    return usage.input + usage.output


def mixed_sizes(rng):
    return int(rng.lognormvariate(6, 1))


@short_limiters
@pytest.mark.parametrize("limit", [1, 5, 100, 2000])
def test_a_given_limit_is_used_and_not_passed(limiter, limit):
    seconds = 6000 / max(limit, 20)
    server = Server(always(limit), limiter)
    log = simulate(server, seconds, given=Quota(60 * limit), concurrency=2000)
    assert 0.95 * limit <= log.rate(0.5, seconds) <= limit
    assert log.refused_share < 0.01


def test_neither_the_opening_nor_idling_nor_a_pause_earns_a_burst():
    pace = Pace(Quota(6000))
    pace.sent(0.0, 10, 10)
    assert pace.ready_at >= 0.01
    pace.sent(50.0, 10, 10)
    assert pace.ready_at >= 50.01
    pace.refused(50.1, 50.0, 2.0, None)
    assert pace.ready_at == pytest.approx(52.1)
    pace.sent(52.1, 10, 10)
    assert pace.ready_at >= 52.11


def test_a_huge_prompt_goes_at_once_and_is_paid_off():
    pace = Pace(Quota(tokens=60_000))
    assert pace.ready_at <= 0
    pace.sent(0.0, 120_000, 1)
    assert pace.ready_at == pytest.approx(120, rel=0.03)


def test_token_estimates_follow_usage_and_not_the_cap():
    server = Server(always(50_000), charge=tokens_used)
    log = simulate(server, 60, given=Quota(tokens=3e6), size=mixed_sizes, cap=16_000)
    assert log.rate(0, 60) >= 0.95 * 50_000
    assert log.refused_share < 0.01


def test_refusals_correct_for_a_cap_that_is_charged():
    server = Server(always(50_000), charge=lambda usage, cap: usage.input + cap)
    log = simulate(server, 120, given=Quota(tokens=3e6), size=mixed_sizes)
    assert log.rate(0, 120) >= 0.85 * 50_000
    assert log.refused_share < 0.05


@pytest.mark.parametrize(
    ("quota", "rate"),
    [
        (Quota(tokens=66_000), 1),
        (Quota(input_tokens=24_000), 2),
        (Quota(input_tokens=24_000, output_tokens=3000), 0.5),
    ],
)
def test_each_token_limit_counts_its_own_tokens(quota, rate):
    pace = Pace(Quota())
    assert pace.rate is None
    pace.answered(1.0, 700, Usage(input=1000, output=100, cache_read=800), quota)
    assert pace.rate == pytest.approx(rate, rel=0.03)


def test_headers_are_followed_up_and_down_but_not_past_the_given_limit():
    def limit(now):
        return (100, 30, 400)[min(int(now // 20), 2)]

    server = Server(limit, headers=lambda now: Quota(60 * limit(now)))
    log = simulate(server, 60, given=Quota(12_000), concurrency=256)
    for start, expected in [(2, 100), (22, 30), (42, 200)]:
        assert 0.95 * expected <= log.rate(start, start + 17) <= expected


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [64, 256])
@pytest.mark.parametrize("limiter", [*SHORT_LIMITERS.values(), (Bucket, 60)])
def test_an_unknown_limit_is_found(limiter, concurrency):
    habits = itertools.product([False, True], RETRY_AFTER, [False, True])
    logs = [
        simulate(
            Server(always(100), limiter, count_refused=c, retry_after=r, slow_refusals=s),
            concurrency=concurrency,
            seed=seed,
        )
        for seed, (c, r, s) in enumerate(habits)
    ]
    assert min(log.rate(0, 30) for log in logs) >= 85
    shares = [log.refused_share for log in logs]
    # An opening that straddles two fixed windows shows twice the limit, and with 256 calls in
    # flight that can cost a little over 5% of so short a run.
    straddles = limiter[0] is Fixed and concurrency == 256
    assert statistics.mean(shares) < 0.04
    assert max(shares) < (0.06 if straddles else 0.05)


@short_limiters
@retry_afters
@pytest.mark.parametrize(("later", "settled"), [(50, 35), (200, 80)])
def test_a_changing_limit_is_followed(limiter, retry_after, later, settled):
    server = Server(lambda now: 100 if now < 20 else later, limiter, retry_after=retry_after)
    log = simulate(server, settled + 40)
    assert log.rate(settled, settled + 40) >= 0.85 * later
    assert log.refused_share < 0.05


@pytest.mark.parametrize(
    ("server", "seconds", "options"),
    [
        (Server(always(5)), 120, {"concurrency": 100}),
        (Server(always(1), (Sliding, 1)), 600, {}),
        (Server(always(2000)), 15, {"concurrency": 2000}),
        (Server(always(20), latency=20), 300, {"concurrency": 2000}),
        (Server(always(10), (Fixed, 60)), 900, {}),
        (Server(always(100), (Sliding, 1)), 60, {"given": Quota(60_000)}),
        (Server(always(50_000), charge=tokens_used), 120, {"size": mixed_sizes}),
    ],
    ids=["5/s", "1/s", "2000/s", "slow replies", "minute", "given too high", "hidden tokens"],
)
def test_other_limits_are_found(server, seconds, options):
    log = simulate(server, seconds, **options)
    assert log.rate(0, seconds) >= 0.8 * server.limit(0)
    assert log.refused_share < 0.05


def test_a_hidden_cap_on_concurrent_requests_is_respected():
    log = simulate(Server(slots=20), 120)
    assert log.rate(30, 120) >= 0.8 * 20 / 0.3
    assert log.refused_share < 0.05


def test_a_burst_of_refusals_slows_down_once():
    pace = Pace(Quota())
    times = [i / 100 for i in range(310)]
    for now in times:
        pace.sent(now, 10, 10)
    for sent_at in times[-10:]:
        pace.refused(sent_at + 0.3, sent_at, 1.0, None)
    assert 90 < pace.rate < 100
    assert pace.ready_at == pytest.approx(4.39)


@retry_afters
@pytest.mark.parametrize("share", [0.01, 0.03, 0.1])
def test_stray_refusals_do_not_hold_the_rate_down(retry_after, share):
    for seed in range(2):
        log = simulate(Server(stray=always(share), retry_after=retry_after), 60, seed=seed)
        assert log.rate(40, 60) >= 0.9 * (1 - share) * 64 / 0.3


def test_a_true_limit_is_found_among_strays():
    log = simulate(Server(always(100), stray=always(0.03)), 120)
    assert log.rate(20, 120) >= 85
    assert log.refused_share < 0.08


@retry_afters
@pytest.mark.parametrize("limit", [100, math.inf])
@pytest.mark.parametrize("start", [0, 20])
def test_the_rate_comes_back_after_an_outage(retry_after, limit, start):
    server = Server(
        always(limit) if limit < math.inf else None,
        stray=lambda now: start <= now < 300,
        retry_after=retry_after,
    )
    log = simulate(server, 330)
    assert log.rate(305, 330) >= 0.85 * min(limit, 64 / 0.3)


def test_an_unlimited_server_soon_gets_the_whole_concurrency():
    log = simulate(Server(), 8, concurrency=256)
    assert log.rate(2, 8) >= 0.95 * 256 / 0.3
