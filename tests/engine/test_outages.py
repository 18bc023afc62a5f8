"""Hours of trouble in an instant: the real engine on an event loop whose clock jumps."""

import asyncio
from collections import Counter
from contextlib import nullcontext

import pytest
from engine.simulation import JumpingLoop

from swapjudge.calls import CallError, Fault, Question, Reply, ReplyForm
from swapjudge.engine.budget import Budget
from swapjudge.engine.contract import GRACE, Call, Limits, Receipt, Stop
from swapjudge.engine.engine import Engine


class Judge:
    quota = None

    def __init__(self, fault, latency=1):
        self.fault, self.latency = fault, latency
        self.attempts = []

    def open(self):
        return nullcontext()

    async def ask(self, question):
        now = asyncio.get_running_loop().time()
        self.attempts.append((now, question.prompt))
        if error := self.fault(now, question.prompt):
            await asyncio.sleep(0.05)
            raise error
        await asyncio.sleep(self.latency)
        return Reply("[[A]]")


class Recorder:
    def __init__(self):
        self.ends = Counter()

    def commit(self):
        return True

    def replied(self, call, reply):
        self.ends["replied"] += 1
        return Receipt(0.01, True)

    def closed(self, call, failure):
        self.ends["failed" if failure else "pending"] += 1

    def sending(self, call): ...
    def errored(self, call, error): ...
    def log(self, event, notable=False): ...


def carry(fault, pairs=1000, cap=None, errored=(), patient=False):
    judge, recorder, budget = Judge(fault), Recorder(), Budget(cap, 0)
    limits = Limits(
        concurrency=16,
        first_concurrency=16,
        timeout=300,
        retries=6,
        max_outage=3600,
        is_patient=patient,
    )

    async def work():
        engine = Engine([judge], limits, budget, recorder, proven=False)
        async with engine.open():
            for pair in range(pairs):
                asked = [Question([], ReplyForm(labels=()), 2 * pair + n, ()) for n in (0, 1)]
                if not await engine.submit(
                    [Call(b"", q, 40, 0.1, q.prompt in errored) for q in asked]
                ):
                    break
        return engine.stopped

    with asyncio.Runner(loop_factory=JumpingLoop) as runner:
        stop = runner.run(work())
    assert budget.holds == 0
    return stop, recorder.ends, judge.attempts, budget


@pytest.mark.parametrize("fault", [Fault.RETRY, Fault.UNREACHABLE, Fault.THROTTLE])
@pytest.mark.parametrize("cap", [None, 21])
def test_half_an_hours_outage_is_probed_slowly_and_loses_nothing(fault, cap):
    def down(now, call):
        return CallError(fault, "down") if 60 < now < 1860 else None

    stop, ends, attempts, budget = carry(down, cap=cap)
    assert (stop, ends) == (None, {"replied": 2000})
    assert budget.used == pytest.approx(20)
    assert sum(60 < when < 1860 for when, _ in attempts) < 150
    assert min(when for when, _ in attempts if when >= 1860) < 1860 + 61


def test_a_dead_server_is_waited_for_even_by_the_last_calls():
    def down(now, call):
        return CallError(Fault.UNREACHABLE, "down") if 2 < now < 900 else None

    assert carry(down, pairs=10)[:2] == (None, {"replied": 20})


def test_an_outage_without_end_stops_the_run_with_its_reason():
    stop, _, attempts, _ = carry(lambda now, _: now > 60 and CallError(Fault.RETRY, "HTTP 503"))
    assert (stop.status, "HTTP 503" in stop.reason) == ("failed", True)
    assert attempts[-1][0] == pytest.approx(3660, abs=60)


def test_a_server_that_never_answered_is_not_waited_for():
    stop, ends, attempts, _ = carry(lambda *_: CallError(Fault.UNREACHABLE, "refused"))
    assert (stop.status, ends["replied"]) == ("failed", 0)
    assert attempts[-1][0] < 60


def test_calls_that_always_fail_use_their_retries_and_hold_up_no_others():
    def poisoned(now, call):
        return CallError(Fault.RETRY, "HTTP 500") if call // 40 == 10 else None

    _, ends, attempts, _ = carry(poisoned)
    assert ends == {"replied": 1960, "pending": 40}
    assert max(Counter(call for _, call in attempts).values()) <= 9
    assert attempts[-1][0] < 240


def test_calls_lost_after_sending_count_against_the_cap():
    def lossy(now, call):
        return CallError(Fault.RETRY, "lost", maybe_billed=True) if int(now * 7) % 5 == 0 else None

    stop, ends, attempts, budget = carry(lossy, cap=5)
    lost = len(attempts) - ends["replied"]
    assert stop.status == "budget"
    assert budget.used == pytest.approx(0.1 * lost + 0.01 * ends["replied"])
    assert 4.8 < budget.used <= 5


def test_a_resume_gets_past_the_calls_that_always_fail():
    def poisoned(now, call):
        return CallError(Fault.RETRY, "HTTP 500") if call < 100 else None

    stop, ends, _, _ = carry(poisoned, errored=range(100))
    assert (stop, ends) == (None, {"replied": 1900, "pending": 100})


@pytest.mark.parametrize("begins", [-1, 1])
def test_a_given_max_outage_is_waited_out_at_the_start_and_by_the_last_calls(begins):
    def down(now, call):
        return CallError(Fault.RETRY, "HTTP 503") if begins < now < 900 else None

    assert carry(down, pairs=15)[1]["replied"] < 30
    assert carry(down, pairs=15, patient=True)[:2] == (None, {"replied": 30})


def test_a_wait_that_the_provider_asks_for_at_the_start_is_kept():
    def full(now, call):
        return CallError(Fault.THROTTLE, "HTTP 429", wait=35) if now < 100 else None

    assert carry(full, pairs=100)[:2] == (None, {"replied": 200})


def test_a_pair_that_is_always_refused_does_not_set_the_pace():
    def picky(now, call):
        return CallError(Fault.THROTTLE, "HTTP 429", wait=1) if call // 2 == 100 else None

    _, ends, attempts, _ = carry(picky)
    assert ends == {"replied": 1998, "pending": 2}
    undisturbed = carry(lambda *_: None)[2][-1][0]
    assert max(when for when, call in attempts if call // 2 != 100) < 1.5 * undisturbed


@pytest.mark.parametrize(("latency", "end"), [(200, "replied"), (400, "pending")])
def test_a_run_that_stops_by_itself_waits_for_a_reply_until_its_deadline(latency, end):
    recorder = Recorder()
    limits = Limits(concurrency=16, first_concurrency=16, timeout=300, retries=6, max_outage=3600)

    async def work():
        judge = Judge(lambda *_: None, latency)
        engine = Engine([judge], limits, Budget(None, 0), recorder, proven=True)
        async with engine.open():
            await engine.submit([Call(b"", Question([], ReplyForm(labels=()), "", ()), 40, 0.1)])
            await asyncio.sleep(3)
            engine.stop(Stop("limit", "time is up"), GRACE)

    with asyncio.Runner(loop_factory=JumpingLoop) as runner:
        runner.run(work())
    assert recorder.ends == {end: 1}


@pytest.mark.parametrize("place", ["judge", "recorder"])
def test_a_bug_is_raised_only_once_the_other_replies_are_kept(place):
    class Buggy(Recorder):
        def replied(self, call, reply):
            if place == "recorder" and call.question.prompt == 3:
                raise KeyError("bug")
            return super().replied(call, reply)

    judge = Judge(lambda now, number: KeyError("bug") if (place, number) == ("judge", 3) else None)
    recorder = Buggy()
    limits = Limits(concurrency=8, first_concurrency=8, timeout=300, retries=6, max_outage=60)

    async def work():
        engine = Engine([judge], limits, Budget(None, 0), recorder, proven=True)
        async with engine.open():
            asked = [Question([], ReplyForm(labels=()), number, ()) for number in range(8)]
            await engine.submit([Call(b"", question, 40, 0.1) for question in asked])

    with asyncio.Runner(loop_factory=JumpingLoop) as runner, pytest.raises(KeyError):
        runner.run(work())
    assert recorder.ends == {"replied": 7, "pending": 1}
