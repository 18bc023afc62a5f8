import asyncio
import json

import pytest
from stopping.simulated_stops import as_input, stopped, verdicts
from support import cli, figures, read_rows, start, wait_until, write_rows

import swapjudge
from swapjudge.jobs.table import open_pairs
from swapjudge.testing import Fault, Response, SimulatedJudge, synthetic_pairs

ROWS = synthetic_pairs(600, win_rate=0.65)
CLEAR = synthetic_pairs(300, win_rate=0.9)


@pytest.mark.slow
def test_it_stops_says_so_and_goes_on_without_the_flag(provider, run, out):
    # The calls past the stop are those that kept the pipe full, so their number follows its width.
    result = run(ROWS, until_clear=True, price=(1, 4), concurrency=16)
    summary, (matchup,) = result.summary, result.summary.matchups
    assert (summary.status, result.exit_status, matchup.decision) == ("decided", 0, "a")
    saved = summary.until_clear
    assert saved.calls_saved == 1200 - provider.stats.billed > 600
    assert saved.calls_unused == provider.stats.billed - 2 * matchup.judged <= 64
    assert f"That saved {saved.calls_saved:,} of 1,200 calls" in str(result)
    assert "The size of the win is rough" in str(result)
    assert len(read_rows(out / "results.jsonl")) == len(list(result.pairs())) == matchup.judged
    assert json.loads((out / "run.json").read_bytes())["format"] == 2

    billed = provider.stats.billed
    assert swapjudge.load(out) == result == run(ROWS, until_clear=True, price=(1, 4))
    assert swapjudge.load(out, on_flip="average").summary.pairs == summary.pairs
    assert provider.stats.billed == billed

    full = run(ROWS).summary
    assert (full.status, full.pairs.judged, full.until_clear) == ("complete", 600, None)
    assert (provider.stats.billed, provider.stats.billed_again) == (1200, 0)
    again = run(ROWS, until_clear=True).summary
    assert figures(again) == figures(summary) and "past the stop" in again.warnings[-1]


def test_a_run_is_the_rule_that_the_simulations_use(out):
    evidence = verdicts(1, [0.75, 0.55, 0.3], 120, per_prompt=(1, 2))
    rows, judge = as_input(evidence, latency=0.001)
    summary = swapjudge.run(rows, judge=judge, out=out, until_clear=True, quiet=True).summary
    with open_pairs(out, "diff") as job:
        simulated = stopped(evidence, sequence=job.sequence)
    assert summary.status == "decided"
    for ran, expected in zip(summary.matchups, simulated.matchups, strict=True):
        assert (ran.judged, ran.decision) == (expected.judged, expected.decision)
        assert ran.win_rate == expected.win_rate


@pytest.mark.slow
def test_kills_faults_concurrency_and_batches_change_no_figure(provider, run, flags, tmp_path):
    provider.judge = SimulatedJudge(bias=0.1, noise=0.1)
    provider.script = lambda request: Fault.HANG if request.number % 50 == 20 else None
    process = start("run", write_rows(tmp_path / "in.jsonl", ROWS), *flags, "--until-clear")
    wait_until(lambda: provider.stats.billed >= 100)
    process.kill()
    process.communicate()
    killed = swapjudge.load(tmp_path / "run").summary
    assert killed.status == "interrupted" and killed.matchups[0].winner is None
    assert "Not decided yet" in killed.sentences[1]

    provider.script = None
    resumed = figures(run(ROWS, until_clear=True).summary)
    assert resumed["status"] == "decided"
    for name, settings in {
        "alone": {"concurrency": 1},
        "wide": {"concurrency": 500},
        "batch": {"batch": True},
    }.items():
        summary = run(ROWS, until_clear=True, out=tmp_path / name, **settings).summary
        assert figures(summary) == resumed, name
        assert settings.get("batch") or summary.until_clear.calls_unused <= 100, name
    assert provider.stats.batches <= 2


def test_a_slow_call_holds_up_no_other(out):
    rows, answer = as_input(verdicts(0, 0.5, 400))
    calls, others_are_in = 0, asyncio.Event()

    async def judge(*texts):
        nonlocal calls
        calls += 1
        if calls == 5:
            await asyncio.wait_for(others_are_in.wait(), 20)
        elif calls == 800:
            others_are_in.set()
        return await answer(*texts)

    result = swapjudge.run(rows, judge=judge, out=out, until_clear=True, retries=0, quiet=True)
    assert (result.summary.status, calls) == ("complete", 800)


@pytest.mark.slow
def test_batches_go_in_a_few_rounds_also_without_waiting(provider, run):
    rows, provider.batch_time = synthetic_pairs(800), None
    assert run(rows, until_clear=True, batch=True, no_wait=True).exit_status == 3
    provider.batch_time = 0
    provider.advance_batches()
    summary = run(rows, until_clear=True, batch=True).summary
    assert (summary.status, summary.matchups[0].decision) == ("complete", None)
    assert (provider.stats.batches, provider.stats.billed) == (3, 1600)


def test_a_call_left_pending_blocks_the_decision_but_a_failed_one_does_not(provider, run):
    def first_call_gets(status):
        troubled = []

        def script(request):
            troubled[:] = troubled or [request.text]
            return Response(status, {}) if request.text in troubled else None

        return script

    provider.script = first_call_gets(500)
    result = run(CLEAR, until_clear=True, retries=0)
    assert (result.summary.status, result.exit_status) == ("failed", 3)
    assert result.summary.matchups[0].decision is None and provider.stats.billed < 200
    provider.script = lambda request: "no verdict"
    summary = run(CLEAR, until_clear=True).summary
    assert (summary.status, summary.pairs.unusable) == ("decided", 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cap", "status"), [({"limit": 20}, "limit"), ({"budget": 0.02, "max_tokens": 50}, "budget")]
)
def test_a_limit_ends_it_undecided_and_it_resumes(provider, run, tmp_path, cap, status):
    result = run(ROWS, until_clear=True, price=(1, 4), **cap)
    assert (result.summary.status, result.exit_status) == (status, 3)
    assert provider.stats.billed == 40 if status == "limit" else result.summary.cost.usd <= 0.02
    assert result.summary.matchups[0].decision is None
    clean = run(ROWS, until_clear=True, out=tmp_path / "clean").summary
    assert figures(run(ROWS, until_clear=True, budget=9).summary) == figures(clean)


@pytest.mark.slow
def test_added_rows_give_what_a_new_run_would(provider, run, tmp_path):
    run(ROWS[:300], until_clear=True)
    grown = run(ROWS[::-1], until_clear=True).summary
    assert provider.stats.billed_again == 0
    assert figures(grown) == figures(run(ROWS, until_clear=True, out=tmp_path / "new").summary)


def test_identical_pairs_count_up_to_the_stop_only(run):
    rows = [row | {"answer_b": row["answer_a"]} if n % 2 else row for n, row in enumerate(CLEAR)]
    summary = run(rows, until_clear=True, order="random").summary
    assert summary.status == "decided" and summary.matchups[0].basis == "random"
    assert summary.pairs.judged + summary.pairs.identical in (32, 40, 50, 63, 79, 98)


def test_gates_set_the_exit_status_of_an_early_stop(provider, run, tmp_path):
    gated = {"until_clear": True, "check": True, "margin": 0.02}
    passed = run(CLEAR, **gated)
    assert (passed.summary.status, passed.exit_status) == ("decided", 0)
    assert swapjudge.load(passed.folder, check=True).exit_status == 0
    failed = run(synthetic_pairs(300, win_rate=0.1), out=tmp_path / "worse", **gated)
    assert (failed.summary.status, failed.exit_status) == ("decided", 4)
    assert "clearly failed" in str(failed)
    provider.judge = SimulatedJudge(bias=0.9)
    erratic = run(synthetic_pairs(300), out=tmp_path / "erratic", **gated)
    assert (erratic.summary.status, erratic.exit_status) == ("inconsistent", 4)


def test_a_journal_that_lost_replies_is_not_decided(run, out):
    run(CLEAR, until_clear=True)
    lines = (out / "calls.jsonl").read_bytes().splitlines(keepends=True)
    (out / "calls.jsonl").write_bytes(b"".join(lines[:20]))
    assert swapjudge.load(out).exit_status == 3


@pytest.mark.slow
def test_the_dry_run_gives_the_most_and_the_expected(provider, run, flags, out, tmp_path):
    usual = {"judge": "openai/sim", "base_url": provider.url, "out": out, "until_clear": True}
    dry = swapjudge.dry_run(ROWS, price=(1, 4), **usual)
    assert dry.calls == 1200
    calls = [row.calls for row in dry.until_clear]
    assert calls == sorted(calls, reverse=True) and calls[0] > 1150 and calls[-1] < 200
    assert swapjudge.dry_run(ROWS, batch=True, **usual).until_clear[-1].calls >= 246
    pairs = write_rows(tmp_path / "in.jsonl", ROWS)
    assert "expected to take" in cli("run", pairs, *flags, "--until-clear", "--dry-run").stdout
    run(ROWS, until_clear=True)
    assert swapjudge.dry_run(ROWS, **usual).calls == 0


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"level": 0.02}, "--level goes with --until-clear"),
        ({"until_clear": True, "level": 2}, "--level is 2"),
        ({"until_clear": True, "order": "fixed"}, "--order random"),
        ({"sample": 0}, "--sample is 0"),
    ],
)
def test_settings_that_cannot_work_are_refused(provider, run, settings, words):
    with pytest.raises(swapjudge.SettingsError, match=words):
        run(CLEAR, **settings)
    assert not provider.stats.requests
