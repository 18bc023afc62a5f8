"""Kills, faults, budgets, batches, the dry run and the report of best-of."""

import random
from functools import partial

import pytest
from best_of.sampled import rows_of
from support import cli, finish, read_rows, start, wait_until, write_rows

import swapjudge
from swapjudge.engine.batch import transport
from swapjudge.testing import Fault, SimulatedJudge, SimulatedProvider

CARELESS = SimulatedJudge(bias=0.15, noise=0.1, ties=0.1)
ROWS = rows_of([2, 3, 5, 8] * 10)


@pytest.fixture
def provider(provider):
    provider.judge = CARELESS
    return provider


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    with SimulatedProvider(judge=CARELESS) as provider:
        swapjudge.best_of(ROWS, judge="openai/sim", base_url=provider.url, out=out)
        return read_rows(out / "results.jsonl"), provider.stats


@pytest.fixture
def quick_batches(monkeypatch):
    monkeypatch.setattr(transport, "_QUIET", 0.01)
    monkeypatch.setattr(transport, "_FIRST_POLL", 0.01)


@pytest.mark.slow
def test_killed_at_random_it_ends_as_an_unbroken_run(provider, flags, out, tmp_path, unbroken):
    lines, bill = unbroken
    command = ["best-of", write_rows(tmp_path / "rows.jsonl", ROWS), *flags, "--concurrency", 4]
    provider.latency = 0.01
    for calls in sorted(random.Random(0).sample(range(1, bill.billed - 60), 2)):
        process = start(*command)
        wait_until(lambda calls=calls: provider.stats.requests >= calls)
        process.kill()
        assert finish(process).returncode not in (0, 2, 3)
        assert swapjudge.load(out).summary.status == "interrupted"
    provider.latency = 0
    done = cli(*command)
    assert (done.returncode, read_rows(out / "results.jsonl")) == (0, lines)
    assert "prompts gave a training pair" in done.stdout
    assert provider.stats.billed - provider.stats.billed_again == bill.billed
    assert provider.stats.billed_again <= 2 * 4


@pytest.mark.slow
def test_a_journal_cut_anywhere_is_made_whole(served, out, unbroken):
    served(ROWS)
    journal = (out / "calls.jsonl").read_bytes()
    for end in random.Random(1).sample(range(len(journal)), 4):
        (out / "calls.jsonl").write_bytes(journal[:end])
        assert served(ROWS).exit_status == 0
        assert read_rows(out / "results.jsonl") == unbroken[0]


def test_a_pilot_and_prompts_added_later_repeat_no_call(served, provider, out, unbroken):
    pilot = served(ROWS[:20], limit=5)
    assert (pilot.exit_status, pilot.summary.prompts.judged) == (3, 5)
    served([row | {"answers": row["answers"][::-1]} for row in ROWS[:20]])
    served(ROWS)
    assert read_rows(out / "results.jsonl") == unbroken[0]
    assert provider.stats.billed == unbroken[1].billed


def test_the_other_order_stands_in_for_a_call_without_a_verdict(served, provider, exported):
    provider.judge = SimulatedJudge()
    provider.script = lambda request: "Roses are red" if request.number == 1 else None
    (row,) = rows_of([8])
    summary = served([row]).summary
    assert (summary.prompts.pair, sum(summary.problems.values())) == (1, 1)
    ranked = sorted(row["answers"], key=lambda answer: float(answer.partition("=")[2]))
    assert [(p["chosen"], p["rejected"]) for p in exported()] == [(ranked[-1], ranked[0])]


@pytest.mark.parametrize(
    ("fault", "ending"), [(Fault.CONTENT_FILTER, "failed"), ("Roses are red", "unusable")]
)
def test_a_prompt_that_cannot_be_judged_is_given_up_early(
    served, provider, out, unbroken, fault, ending
):
    spoilt = ROWS[3]["answers"][0]
    provider.script = lambda request: fault if spoilt in request.text else None
    summary = served(ROWS).summary
    line = read_rows(out / "results.jsonl")[3]
    assert (summary.status, getattr(summary.prompts, ending)) == ("complete", 1)
    assert (line["outcome"], line["best"], line["calls"][-1]["round"]) == (ending, None, 2)
    provider.script = None
    served(ROWS, retry_failed=True)
    assert read_rows(out / "results.jsonl") == unbroken[0]


def test_a_call_that_may_yet_succeed_leaves_its_prompt_pending(served, provider, out, unbroken):
    provider.script = lambda request: Fault.SERVER_ERROR if "Question 2?" in request.text else None
    result = served(ROWS, retries=0)
    assert (result.exit_status, result.summary.prompts.pending) == (3, 1)
    provider.script = None
    served(ROWS)
    assert read_rows(out / "results.jsonl") == unbroken[0]


@pytest.mark.parametrize("batch", [False, True])
def test_a_budget_goes_to_whole_prompts(served, provider, out, quick_batches, batch):
    rows, budget = rows_of([8] * 200), 0.06 if batch else 0.12
    summary = served(rows, budget=budget, batch=batch, max_tokens=50).summary
    assert summary.status == "budget"
    assert 0.9 * budget < provider.stats.usd <= budget
    lines = read_rows(out / "results.jsonl")
    assert len({call["key"] for line in lines for call in line["calls"]}) > 0.9 * summary.cost.calls


@pytest.mark.slow
def test_batches_take_a_few_rounds_for_the_whole_job(served, provider, out, unbroken):
    served(ROWS, batch=True)
    assert read_rows(out / "results.jsonl") == unbroken[0]
    assert (provider.stats.batches, provider.stats.requests) == (5, 0)
    assert provider.stats.usd == pytest.approx(unbroken[1].usd / 2)


@pytest.mark.slow
def test_without_waiting_each_command_takes_a_round(served, provider, out, unbroken, quick_batches):
    provider.batch_time, commands = None, 1
    while served(ROWS, batch=True, no_wait=True, budget=5).exit_status == 3:
        provider.advance_batches()
        commands += 1
    assert (commands, read_rows(out / "results.jsonl")) == (6, unbroken[0])


@pytest.mark.slow
def test_the_dry_run_prices_every_round(served, provider, out, unbroken):
    judge = {"judge": "openai/sim", "base_url": provider.url, "price": (1, 4), "out": out}
    dry_run, bill = partial(swapjudge.dry_run, ROWS, command="best-of", **judge), unbroken[1]
    dry = dry_run()
    assert (provider.stats.requests, out.exists()) == (0, False)
    assert dry.calls == pytest.approx(bill.billed, rel=0.05)
    assert (dry.most_calls, dry.rounds, dry.round_robin_calls) == (280, 5, 840)
    assert dry.usd[0] < bill.usd < dry.usd[1]
    assert dry_run(batch=True).seconds[1] == 5 * 86_400
    assert dry_run(limit=10).calls < dry.calls / 2
    served(ROWS, limit=20)
    assert dry_run().likely_usd == pytest.approx(bill.usd - provider.stats.usd, rel=0.1)
    served(ROWS)
    assert (dry_run().calls, dry_run().most_calls) == (0, 0)


@pytest.mark.slow
def test_the_folder_alone_gives_the_report_and_the_page(served, out):
    rows = [*ROWS, {"prompt": "</script><b>", "answers": ["quality=1 <i>", "quality=0"]}]
    summary, page = served(rows).summary, (out / "report.html").read_text("utf-8")
    assert summary.sentences[0] in page and "Question 7?" in page
    assert "</script><b>" not in page
    (out / "report.html").unlink()
    assert swapjudge.load(out).summary == summary
    assert (out / "report.html").read_text("utf-8") == page
    assert swapjudge.load(out, check=True, min_consistency=0.99).exit_status == 4
    with pytest.raises(swapjudge.SettingsError, match="--margin does not apply"):
        swapjudge.load(out, margin=0.1)

    next((out / "inputs").glob("texts-*")).unlink()
    assert swapjudge.load(out).summary == summary
    (out / "inputs" / "samples.jsonl").write_text("{}")
    with pytest.raises(swapjudge.SettingsError, match="original command restores"):
        swapjudge.load(out)
    assert served(rows).summary == summary
