"""Whole screens that are killed, held up, short of money or sent in batches."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import pytest
from screening.answer_files import answers, outcome
from support import start, wait_until, write_rows

import swapjudge
from swapjudge.errors import SettingsError
from swapjudge.jobs.screen.rule.rounds import STAGES
from swapjudge.runner import batch_recorder, driver
from swapjudge.testing import Fault

PRICE = {"price": "1,4", "max_tokens": 20}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(driver, "_PATIENCE", 0.05)


def standing(result, model):
    return next(row for row in result.summary.screen.candidates if row.model == model)


@pytest.mark.slow
@pytest.mark.parametrize("stage", STAGES)
def test_a_kill_in_each_stage_ends_with_the_unbroken_result(
    screen, provider, flags, field, out, unbroken, stage
):
    calls = unbroken.summary.screen.stage_calls
    replies = dict(zip(calls, accumulate(calls.values()), strict=True))[stage] - calls[stage] // 2
    assert calls[stage] > 8
    provider.script = lambda request: Fault.HANG if request.number > replies else None
    options = ["--baseline", "base", "--validate", 30, "--concurrency", 4]
    process = start("screen", field, *options, *flags)
    wait_until(lambda: provider.stats.requests >= replies + 4)
    process.kill()
    process.communicate()

    midway = swapjudge.load(out)
    assert (midway.exit_status, midway.summary.status) == (3, "interrupted")
    assert (midway.summary.screen.stage, midway.summary.screen.separated) == (stage, False)
    assert bool(midway.summary.matchups) == (stage in ("validate", "runoff"))
    provider.script = None
    screen()
    assert outcome(out) == outcome(unbroken.folder)
    assert provider.stats.billed == unbroken.summary.screen.calls + 4


@pytest.mark.slow
def test_a_call_that_hangs_holds_up_no_round_and_changes_no_result(
    screen, provider, out, unbroken, impatient
):
    """Its connection is only cut once a call of the last stages has arrived."""
    first_of_validation = sum(unbroken.summary.screen.stage_calls[s] for s in STAGES[:2])
    provider.script = lambda request: Fault.HANG if request.number == 5 else None

    def cut_when_overtaken():
        wait_until(lambda: provider.stats.requests > first_of_validation + 100)
        provider.stop()
        provider.start()

    with ThreadPoolExecutor() as pool:
        cutting = pool.submit(cut_when_overtaken)
        assert screen(timeout=80).exit_status == 0
        cutting.result()
    assert "Going on without" in (out / "run.log").read_text()
    assert outcome(out) == outcome(unbroken.folder)


@pytest.mark.slow
def test_a_candidate_whose_calls_fail_is_flagged_and_the_same_command_heals_it(
    screen, provider, out, unbroken, impatient
):
    provider.script = lambda request: Fault.SERVER_ERROR if "m7 on" in request.text else None
    result = screen(retries=1)
    summary, failing = result.summary, standing(result, "m7")
    assert (result.exit_status, summary.status, summary.screen.status) == (3, "failed", "complete")
    assert (failing.flag, failing.stopped, failing.score) == ("unreadable", "unreadable", None)
    assert summary.screen.winner and "flagged" in summary.screen.caveats
    assert summary.pairs.pending and any("m7" in warning for warning in summary.warnings)
    assert swapjudge.load(out).summary == summary
    provider.script = None
    assert screen().exit_status == 0
    assert outcome(out) == outcome(unbroken.folder) and not provider.stats.billed_again


@pytest.mark.slow
@pytest.mark.parametrize("reply", ["Roses are red", Fault.CONTENT_FILTER])
def test_a_candidate_without_verdicts_is_flagged_until_they_are_asked_again(
    screen, provider, out, unbroken, reply
):
    provider.script = lambda request: reply if "m7 on" in request.text else None
    result = screen()
    assert (result.exit_status, standing(result, "m7").flag) == (0, "unreadable")
    assert result.summary.pairs.unusable + result.summary.pairs.failed >= 8
    assert "m7" not in result.summary.screen.finalists and result.summary.screen.provisional
    provider.script = None
    assert screen().summary == result.summary
    screen(retry_failed=True)
    assert outcome(out) == outcome(unbroken.folder)


def test_a_provider_that_is_down_gives_no_winner(screen, provider):
    provider.script = lambda request: Fault.UNAVAILABLE
    result = screen(retries=0)
    assert (result.exit_status, result.summary.screen.winner) == (3, None)
    assert result.summary.screen.stage == "check" and not result.summary.pairs.judged


@pytest.mark.slow
def test_transient_faults_change_nothing(screen, provider, out, unbroken, impatient):
    provider.fault_share, provider.faults = 0.03, [Fault.SERVER_ERROR, Fault.DROP]
    assert screen().exit_status == 0
    assert outcome(out) == outcome(unbroken.folder)


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "value"), [("max_calls", 450), ("budget", 0.13)])
def test_a_limit_covers_all_stages_and_validation_comes_first(screen, provider, limit, value):
    result = screen(**{limit: value}, **PRICE)
    bill = provider.stats
    assert 0.85 * value < (bill.billed if limit == "max_calls" else bill.usd) <= value
    assert (result.exit_status, result.summary.screen.candidates[0].validated_prompts) == (0, 30)
    assert screen(**PRICE).summary == result.summary and provider.stats.billed == bill.billed


def test_the_budget_that_a_refusal_names_is_enough(screen, provider):
    with pytest.raises(SettingsError) as refusal:
        screen(budget=0.01, **PRICE)
    budget = float(re.search(r"--budget to ([\d.]+)", str(refusal.value))[1])
    assert screen(budget=budget, **PRICE).exit_status == 0
    assert provider.stats.usd <= budget


@pytest.mark.slow
def test_money_lost_on_the_way_comes_out_of_the_screen_and_not_of_validation(screen, provider):
    provider.script = lambda request: Fault.DROP if 20 < request.number <= 30 else None
    result = screen(budget=0.13, **PRICE)
    assert (result.exit_status, result.summary.screen.candidates[0].validated_prompts) == (0, 30)
    assert result.summary.cost.unconfirmed_usd > 0.01 and provider.stats.usd <= 0.13


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "value"), [("max_calls", 500), ("budget", 0.12)])
def test_a_limit_holds_for_the_folders_life_and_raising_it_finishes_the_plan(
    screen, provider, field, tmp_path, out, limit, value
):
    def spent():
        return provider.stats.billed if limit == "max_calls" else provider.stats.usd

    screen(**{limit: value}, **PRICE)
    larger = shutil.copytree(field, tmp_path / "larger")
    for model in ("late", "later", "latest"):
        write_rows(larger / f"{model}.jsonl", answers(model, 2, 120))
    short = screen(field=larger, validate=20, **PRICE)
    assert (short.exit_status, short.summary.status) == (3, "budget") and spent() <= value
    more = type(value)(re.search(r"With --\S+ ([\d.]+)", short.summary.reason)[1])
    done = screen(field=larger, validate=20, **{limit: more}, **PRICE)
    assert (done.exit_status, done.summary.screen.winner[:4]) == (0, "late") and spent() <= more
    assert swapjudge.load(out).summary == done.summary


@pytest.mark.slow
def test_a_limit_that_falls_late_in_validation_still_ends_the_screen(screen, provider, out):
    """Five calls that are sent again use up what the plan meant for validation's last ones."""
    provider.script = lambda request: "Roses are red" if 60 < request.number <= 65 else None
    settings = {"full_pass": True, "max_calls": 8 * 90 + 64 + 180}
    screen(**settings, concurrency=1)
    journal = out / "calls.jsonl"
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-30]))
    result = screen(**settings, retry_failed=True)
    summary = result.summary
    assert (result.exit_status, summary.status, summary.pairs.pending) == (0, "complete", 0)
    assert min(row.validated_prompts for row in summary.screen.candidates[:3]) == 29
    assert any("Raise it" in warning for warning in summary.warnings)
    assert swapjudge.load(out).summary == summary
    assert screen(full_pass=True, max_calls=2000).summary.validation.pairs.judged == 90


@pytest.mark.slow
def test_batches_take_few_rounds_at_half_the_price(screen, provider, unbroken):
    found = screen(judge="anthropic/sim", batch=True, **PRICE).summary.screen
    bill = provider.stats
    assert found.winner == unbroken.summary.screen.winner
    assert (bill.requests, bill.batch_requests) == (0, found.calls)
    assert bill.batches <= 6 < unbroken.summary.screen.rounds
    assert found.usd == pytest.approx(bill.usd)


@pytest.mark.slow
def test_batches_that_are_not_waited_for_go_on_with_each_command(
    screen, provider, tmp_path, monkeypatch
):
    # Its one online call would be the only difference.
    monkeypatch.setattr(batch_recorder, "OnlineTrial", lambda online, batches: batches)
    waited = screen(batch=True, out=tmp_path / "waited", **PRICE).summary.screen
    provider.batch_time = None
    while (result := screen(batch=True, no_wait=True, **PRICE)).summary.status == "running":
        provider.advance_batches()
    assert (result.exit_status, result.summary.screen) == (0, waited)
    assert provider.stats.billed == 2 * waited.calls and provider.stats.batches > 6
    assert screen(**PRICE).summary.screen.calls == waited.calls
