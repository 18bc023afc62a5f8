"""A leaderboard's folder over its life: limits, new answers, faults, kills and batches."""

import json
import random
import shutil

import pytest
from ranking.field import answers, judge, write_field
from support import finish, read_rows, start, wait_until, write_rows

import swapjudge
from swapjudge.testing import Fault


def outcome(folder):
    """What must not depend on how the calls were carried."""
    summary = json.loads((folder / "summary.json").read_bytes())
    del summary["cost"]
    return summary, (folder / "results.jsonl").read_bytes()


def keys(result):
    return {one.key for pair in result.pairs() for one in pair.passes}


def pairs_of(result, model):
    return next(each.pairs for each in result.summary.rank.models if each.model == model)


@pytest.mark.slow
def test_a_limit_raised_in_steps_gives_the_board_of_the_last(rank, field, out, asked, tmp_path):
    for limit in (7, 45, 46, 130, 200):
        stepped = rank(field, max_calls=limit)
        assert stepped.exit_status == 0 and limit - 1 <= len(asked) <= limit
    assert len(set(asked)) == len(asked) == 200
    assert rank(field).summary == swapjudge.load(out).summary == stepped.summary
    assert rank(field, max_calls=50).summary.ratings == stepped.summary.ratings
    assert len(asked) == 200
    assert rank(field, max_calls=200, out=tmp_path / "at-once").summary == stepped.summary


@pytest.mark.slow
def test_a_newcomer_gets_the_next_calls_and_no_call_is_lost(rank, field, asked):
    before = keys(rank(field, max_calls=200))
    write_rows(field / "added.jsonl", answers("added", 0.7, 80))
    waiting = rank(field)
    assert (waiting.exit_status, waiting.summary.status) == (3, "budget")
    assert "before added could be rated" in waiting.summary.reason
    assert keys(waiting) == before
    joined = rank(field, max_calls=240)
    assert joined.exit_status == 0 and pairs_of(joined, "added") >= 34
    assert keys(joined) > before and len(keys(joined)) == len(set(asked)) == len(asked)
    assert rank(field).summary == swapjudge.load(joined.folder).summary == joined.summary


@pytest.mark.slow
def test_the_advice_for_a_model_that_is_behind_works(rank, field):
    rank(field, max_calls=200)
    write_rows(field / "added.jsonl", answers("added", 0.7, 80))
    advice = rank(field, max_calls=215).summary.sentences[-1]
    assert "go first to added" in advice
    result = rank(field, max_calls=int(advice.split("--max-calls ")[1].split()[0]))
    assert pairs_of(result, "added") > 0.85 * pairs_of(result, "m3")


@pytest.mark.slow
def test_a_model_that_is_removed_and_comes_back_keeps_its_calls(rank, field, asked, tmp_path):
    whole = rank(field, max_calls=150).summary
    for model in ("m2", "m4"):
        shutil.move(field / f"{model}.jsonl", tmp_path)
        assert model not in {each.model for each in rank(field).summary.ratings}
    for model in ("m2", "m4"):
        shutil.move(tmp_path / f"{model}.jsonl", field)
    for _ in range(2):
        assert rank(field).summary.ratings == whole.ratings
    assert len(asked) == whole.cost.calls


def test_a_model_with_new_answers_starts_again(rank, field):
    before = rank(field, max_calls=200)
    kept = {p.passes[0].key for p in before.pairs() if "m0" not in (p.model_a, p.model_b)}
    write_rows(field / "m0.jsonl", answers("m0", 2.5, 80, seed=1))
    after = rank(field, max_calls=240)
    assert after.summary.ratings[0].model == "m0" and 30 < pairs_of(after, "m0") <= 40
    assert kept < keys(after)


def test_a_newcomer_that_brings_ids_to_a_board_without_any_loses_no_call(rank, field):
    for path in field.iterdir():
        write_rows(path, [{k: v for k, v in row.items() if k != "id"} for row in read_rows(path)])
    before = keys(rank(field, max_calls=100))
    write_rows(field / "added.jsonl", answers("added", 0.7, 80))
    assert keys(rank(field, max_calls=120)) > before


def test_retried_calls_change_no_pair_that_was_chosen(rank, field, asked):
    async def balking(prompt, first, second):
        return "no idea" if len(asked) % 7 == 0 else await judge(prompt, first, second)

    before = rank(field, judge=balking, max_calls=150)
    lost, chosen = before.summary.pairs.unusable, keys(before)
    assert lost > 15 and "--retry-failed and a higher limit" in str(before)
    after = rank(field, retry_failed=True, max_calls=150 + lost + 5)
    assert after.summary.pairs.unusable == 0 and keys(after) > chosen


def test_the_manifest_and_the_journal_restore_the_rest(rank, field, out, asked):
    before = rank(field, max_calls=150).summary
    shutil.rmtree(out / "inputs")
    assert (rank(field).summary, len(asked)) == (before, before.cost.calls)


def test_a_call_that_keeps_failing_holds_nothing_up(paid, field, provider):
    def one_call(request):
        return Fault.SERVER_ERROR if request.text == provider.requests[3].text else None

    provider.script = lambda request: one_call(request) if len(provider.requests) > 3 else None
    summary = swapjudge.rank(field, max_calls=120, retries=0, **paid).summary
    assert (summary.status, summary.pairs.pending) == ("complete", 1)
    assert summary.cost.calls >= 119
    provider.script = None
    assert swapjudge.rank(field, max_calls=125, **paid).summary.pairs.pending == 0


@pytest.mark.slow
def test_a_budget_is_a_normal_end_and_the_dry_run_foresees_it(paid, field, provider, out):
    dry = swapjudge.dry_run(field, command="rank", budget=0.05, **paid)
    assert (provider.stats.requests, out.exists()) == (0, False)
    result = swapjudge.rank(field, budget=0.05, **paid)
    calls = provider.stats.billed
    assert (result.exit_status, result.summary.rank.ended_by) == (0, "budget")
    assert 0.04 < provider.stats.usd <= 0.05
    assert dry.calls_range[0] < calls < dry.calls_range[1]
    assert (swapjudge.rank(field, **paid).summary, provider.stats.billed) == (result.summary, calls)
    more = swapjudge.dry_run(field, command="rank", budget=0.1, **paid)
    swapjudge.rank(field, budget=0.1, **paid)
    assert provider.stats.billed - calls == pytest.approx(more.calls, rel=0.15)
    assert provider.stats.usd <= 0.1


def test_a_dry_run_counts_the_calls_that_retry_failed_sends(paid, provider, tmp_path):
    field = write_field(tmp_path / "small", {"low": 0, "middle": 0.5, "high": 1}, 4)
    provider.script = lambda request: "Hard to say." if request.number in (3, 4) else None
    swapjudge.rank(field, max_calls=100, **paid)
    billed, provider.script = provider.stats.billed, None
    assert swapjudge.dry_run(field, command="rank", **paid).calls == 0
    dry = swapjudge.dry_run(field, command="rank", retry_failed=True, **paid)
    swapjudge.rank(field, retry_failed=True, **paid)
    assert dry.calls == provider.stats.billed - billed == 2


@pytest.mark.slow
def test_batches_give_the_same_board_also_without_waiting(paid, field, provider, out, tmp_path):
    swapjudge.rank(field, max_calls=200, **paid | {"out": tmp_path / "online"})
    online = provider.stats.billed
    provider.batch_time = None
    submitted = swapjudge.rank(field, max_calls=200, batch=True, no_wait=True, **paid)
    assert (submitted.exit_status, submitted.summary.status) == (3, "running")
    provider.batch_time = 0
    assert swapjudge.rank(field, batch=True, **paid).exit_status == 0
    assert outcome(out) == outcome(tmp_path / "online")
    assert (provider.stats.batches, provider.stats.billed) == (4, 2 * online)


@pytest.mark.slow
def test_batches_under_a_budget_end_without_a_long_tail_of_small_ones(paid, field, provider):
    result = swapjudge.rank(field, budget=0.06, batch=True, **paid)
    batches = provider.stats.batches
    assert result.exit_status == 0 and 0.042 < provider.stats.usd <= 0.06 and batches <= 10
    swapjudge.rank(field, batch=True, **paid)
    assert provider.stats.batches == batches


@pytest.mark.slow
def test_killed_at_random_it_ends_as_an_unbroken_run(paid, field, provider, out, tmp_path):
    unbroken = paid | {"out": tmp_path / "unbroken"}
    for settings, limit in ((unbroken, 120), (paid, 120), (unbroken, 330)):
        if limit > 120:
            write_rows(field / "added.jsonl", answers("added", 0.7, 80))
        swapjudge.rank(field, max_calls=limit, **settings)
    provider.latency, start_at = 0.01, provider.stats.requests
    flags = ["--judge", "openai/sim", "--base-url", provider.url, "--concurrency", 4]
    for calls in sorted(random.Random(0).sample(range(1, 190), 3)):
        process = start("rank", field, "--max-calls", 330, "--out", out, *flags)
        wait_until(lambda: provider.stats.requests >= start_at + calls)  # noqa: B023
        process.kill()
        assert finish(process).returncode != 0
        assert swapjudge.load(out).summary.status == "interrupted"
    swapjudge.rank(field, **paid)
    assert outcome(out) == outcome(unbroken["out"])
