"""A job gets all that the runner has, without a line of the runner knowing it."""

import json
import random
import re
from pathlib import Path

import pytest
from runner import knockout
from runner.knockout import Knockout
from support import read_rows

import swapjudge
from swapjudge.jobs.table import JOBS, JobKind
from swapjudge.runner.run import dry_run_job, run_job
from swapjudge.setup.settings import JobSettings
from swapjudge.testing import Fault

QUALITIES = [random.Random(n).sample(range(10, 99), 4) for n in range(30)]
ROWS = [(f"Question {n}?", [f"quality=0.{q}" for q in row]) for n, row in enumerate(QUALITIES)]
BEST = {prompt: max(answers) for prompt, answers in ROWS}


@pytest.fixture
def play(provider, out):
    def play(how=run_job, **settings):
        usual = {"judge": "openai/sim", "base_url": provider.url, "price": (1, 4), "quiet": True}
        return how(Knockout, [ROWS], JobSettings(out=out, **usual | settings))

    return play


def test_it_takes_under_sixty_lines():
    assert len(Path(knockout.__file__).read_text().splitlines()) < 60


def test_many_flows_are_open_at_once_and_each_gets_its_own_answers(play, provider, out):
    provider.latency = lambda request: 0.02 + request.number * 7 % 30 / 1000
    result = play()
    assert (result.exit_status, result.summary.best, provider.stats.billed) == (0, BEST, 90)
    assert provider.stats.peak_in_flight > 8
    assert {line["prompt"]: line["best"] for line in read_rows(out / "results.jsonl")} == BEST
    assert BEST["Question 0?"] in (out / "report.html").read_text("utf-8")


def test_it_resumes_after_failed_calls(play, provider):
    def second_round_of_one(request):
        asked = sum("Question 3?" in each.text for each in provider.requests)
        return Fault.SERVER_ERROR if "Question 3?" in request.text and asked == 2 else None

    provider.script = second_round_of_one
    result = play(retries=0)
    assert (result.exit_status, len(result.summary.best)) == (3, 29)
    assert "The calls of 1 prompt failed" in result.summary.reason
    assert (play().summary.best, provider.stats.billed) == (BEST, 90)


def test_it_keeps_to_a_budget_and_goes_on_under_a_higher_one(play, provider):
    assert play(budget=0.015).summary.status == "budget"
    assert 0.01 < provider.stats.usd <= 0.015
    assert (play(budget=1).summary.best, provider.stats.billed) == (BEST, 90)


def test_it_goes_in_a_batch_for_each_round(play, provider):
    assert play(batch=True).summary.best == BEST
    assert (provider.stats.batches, provider.stats.requests) == (3, 0)


def test_its_dry_run_prices_the_calls_that_come_next(play, provider, out):
    dry = play(dry_run_job)
    assert (dry.calls, provider.stats.requests, out.exists()) == (30, 0, False)
    play()
    assert dry.usd[0] < provider.stats.usd / 3 < dry.usd[1]
    assert play(dry_run_job).calls == 0


def test_its_folder_has_a_format_that_the_first_release_refuses(play, out):
    play()
    assert json.loads((out / "run.json").read_bytes())["format"] == 2


def test_a_line_in_the_table_of_jobs_gives_it_an_offline_report(play, out, monkeypatch):
    summary = play().summary
    with pytest.raises(swapjudge.SettingsError, match="kind 'knockout'"):
        swapjudge.load(out)
    monkeypatch.setitem(JOBS, Knockout.kind, JobKind(Knockout, "is a knockout"))
    assert swapjudge.load(out).summary == summary


def test_no_source_file_asks_which_job_it_has():
    """A job says what is particular to it, or registers that under its class."""
    classes = "|".join(entry.job.__name__ for entry in JOBS.values())
    literal = rf"""\.kind\b.*(==|!=| in ).*"({"|".join(JOBS)})\""""
    branch = re.compile(rf"{literal}|(isinstance|issubclass)\(.*\b({classes})\b")
    source = Path(swapjudge.__file__).parent
    lines = (line for path in source.rglob("*.py") for line in path.read_text("utf-8").splitlines())
    assert list(filter(branch.search, lines)) == []
