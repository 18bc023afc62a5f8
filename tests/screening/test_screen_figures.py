"""Whole screens over HTTP: what they ask, report and refuse."""

import json
import re
import shutil
from collections import Counter, defaultdict
from io import StringIO
from statistics import fmean

import pytest
from rich.text import Text
from screening.answer_files import (
    answers,
    dry_run_screen,
    outcome,
    run_screen,
    settings_for,
    write_field,
)
from support import cli, read_rows, wait_until, write_rows

import swapjudge
from swapjudge.errors import SettingsError
from swapjudge.fields import validated
from swapjudge.jobs.screen.settings import ScreenSettings, set_up_judges
from swapjudge.testing import SimulatedJudge, SimulatedProvider

SCORES = {"a": 1, "b": 0, "tie": 0.5}


def models_asked(provider):
    return Counter(request.body["model"] for request in provider.requests)


@pytest.mark.slow
def test_it_finds_the_full_swaps_best_and_the_full_swap_agrees_on_validation(
    screen, provider, run, field, tmp_path
):
    result = screen(price="1,4")
    found, bill = result.summary.screen, provider.stats
    assert (result.exit_status, result.summary.status) == (0, "complete")
    assert found.calls == bill.billed == sum(found.stage_calls.values()) < 0.5 * 8 * 120 * 2
    assert found.usd == pytest.approx(bill.usd)

    full = run(field, baseline="base", on_flip="average", out=tmp_path / "full")
    assert found.winner == max(full.summary.matchups, key=lambda m: m.win_rate.value).model_a
    assert found.full_swap_calls == full.summary.cost.calls
    assert found.full_swap_usd == pytest.approx(provider.stats.usd - bill.usd, rel=0.02)

    held_out = {pair.id for pair in result.pairs() if pair.stage == "validate"}
    assert not held_out & {p.id for p in result.pairs() if p.stage in ("check", "screen")}
    sample = [p for p in full.pairs() if p.id in held_out and p.model_a in found.finalists]
    scores = defaultdict(list)
    for pair in sample:
        scores[pair.model_a] += [SCORES[each.winner] for each in pair.passes]
    rates = {m.model_a: m.win_rate for m in result.summary.matchups}
    assert rates == {row.model: row.win_rate for row in found.candidates if row.finalist}
    assert {model: rate.value for model, rate in rates.items()} == pytest.approx(
        {model: fmean(passes) for model, passes in scores.items()}
    )
    agreeing = fmean(pair.outcome in SCORES for pair in sample)
    assert result.summary.consistency == found.consistency
    assert found.consistency.value == pytest.approx(agreeing)
    assert result.summary.validation.pairs.judged == len(sample) == 90


def test_the_files_hold_each_pair_once_and_a_report_changes_nothing(unbroken, tmp_path):
    folder = shutil.copytree(unbroken.folder, tmp_path / "moved")
    summary, lines = unbroken.summary, read_rows(folder / "results.jsonl")
    assert len({(line["id"], line["model_a"]) for line in lines}) == summary.pairs.total
    assert Counter(line["outcome"] for line in lines) == +Counter(dict(summary.outcomes))
    assert sum(len(line["passes"]) for line in lines) == summary.screen.calls
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.count('<polyline class="line"') >= 8 and "m0 on " in page

    assert swapjudge.load(folder).summary == summary
    stricter = swapjudge.load(folder, min_consistency=1, check=True)
    assert (stricter.exit_status, stricter.summary.screen.caveats) == (4, ["inconsistent"])
    assert stricter.summary.screen.calls == summary.screen.calls
    dropped = swapjudge.load(folder, on_flip="drop").summary
    assert dropped.matchups[0].win_rate == summary.matchups[0].by_policy.drop


@pytest.mark.slow
def test_the_command_line_tells_the_result_and_a_dry_run_sends_nothing(provider, flags, field, out):
    command = ["screen", field, "--baseline", "base", "--price", "1,4", "--top-k", 2, *flags]
    dry = cli(*command, "--dry-run").stdout
    assert all(word in dry for word in ("run-off", "a full swap  1,920", "order 2: user"))
    assert not out.exists() and not provider.stats.requests
    done = cli(*command)
    found = json.loads((out / "summary.json").read_bytes())["screen"]
    assert (done.returncode, len(found["finalists"]), len(found["candidates"])) == (0, 2, 8)
    words = " ".join(done.stdout.split())
    assert f"It took {found['calls']:,} calls" in words and "fell behind" in words


@pytest.mark.slow
def test_a_terminal_shows_the_standings_while_the_screen_goes(screen, provider, monkeypatch):
    terminal = StringIO()
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", terminal)

    def until_shown(request):
        if request.number == 330:
            wait_until(lambda: "fell behind" in terminal.getvalue(), 30)

    provider.script = until_shown
    screen(quiet=False)
    shown = Text.from_ansi(terminal.getvalue().replace("\r", "")).plain
    assert re.search(r"^model +standing +prompts +rough score$", shown, re.MULTILINE)
    assert re.search(r"of [\d,]+ calls by round \d+", shown)


@pytest.mark.slow
def test_a_dry_run_brackets_the_run_and_knows_real_prices_afterwards(screen, provider, field, out):
    settings = settings_for(provider, out, price="1,4")
    before, found = dry_run_screen([field], settings), screen(price="1,4").summary.screen
    assert before.calls_range[0] <= found.calls <= before.calls_range[1]
    assert before.stages["validate"].calls == found.stage_calls["validate"]
    after = dry_run_screen([field], settings)
    assert after.calls_stored == found.calls
    assert after.full_swap_usd == pytest.approx(found.full_swap_usd, rel=0.01)


def test_the_order_of_rows_and_the_concurrency_change_nothing(screen, field, unbroken, tmp_path):
    (shuffled := tmp_path / "shuffled").mkdir()
    for path in field.iterdir():
        write_rows(shuffled / path.name, read_rows(path)[::-1])
    assert screen(field=shuffled, concurrency=3).summary == unbroken.summary


@pytest.mark.slow
def test_an_added_candidate_pays_for_no_call_twice(screen, provider, field, tmp_path):
    first = screen().summary.screen
    larger = shutil.copytree(field, tmp_path / "larger")
    write_rows(larger / "late.jsonl", answers("late", 3, 120))
    result = screen(field=larger)
    assert (result.summary.screen.winner, provider.stats.billed_again) == ("late", 0)
    assert provider.stats.billed - first.calls < 0.5 * result.summary.screen.calls
    assert result.summary.screen == screen(field=larger, out=tmp_path / "fresh").summary.screen


@pytest.mark.slow
def test_a_full_pass_screens_everyone_on_every_prompt(screen):
    found = screen(full_pass=True, top_k=2).summary.screen
    assert [row.prompts for row in found.candidates] == [120] * 2 + [90] * 6
    assert not found.stage_calls["runoff"]


def test_two_candidates_on_thirty_prompts_are_simply_swapped(screen, tmp_path):
    summary = screen(field=write_field(tmp_path / "two", 2, 30), validate=None).summary
    assert (summary.screen.winner, summary.screen.separated) == ("m1", True)
    assert (summary.screen.calls, summary.pairs.judged, summary.outcomes.single) == (120, 60, 0)


def test_copies_share_their_calls_and_the_baselines_copy_needs_none(screen, provider, tmp_path):
    field = write_field(tmp_path / "copies", 2, 60)
    shutil.copy(field / "m1.jsonl", field / "twin.jsonl")
    shutil.copy(field / "base.jsonl", field / "same.jsonl")
    result = screen(field=field)
    found = result.summary.screen
    assert found.calls == provider.stats.billed and found.full_swap_calls == 2 * 2 * 60
    assert ({found.winner, found.runner_up}, found.separated) == ({"m1", "twin"}, False)
    same = next(row for row in found.candidates if row.model == "same")
    assert (same.score, same.calls, result.summary.pairs.identical) == (0.5, 0, same.prompts)
    assert len(list(result.pairs())) == result.summary.pairs.total


def test_a_field_that_equals_the_baseline_takes_no_call(screen, provider, tmp_path):
    (field := tmp_path / "same").mkdir()
    for model in ("base", "a", "b", "c", "d"):
        write_rows(field / f"{model}.jsonl", answers("base", 0, 40))
    result = screen(field=field)
    assert not provider.stats.requests and not result.summary.screen.separated
    assert result.summary.pairs.identical == result.summary.pairs.total > 0


def test_pairs_with_several_rows_on_a_prompt_and_fields_named_like_ours(provider, out):
    rows = [
        {
            "id": f"{n}-{turn}",
            "prompt": f"Question {n}?",
            "model_a": f"m{m}",
            "model_b": "base",
            "answer_a": f"m{m} {turn} quality={m + turn}",
            "answer_b": "quality=3.5",
            "stage": "mine",
        }
        for m in range(5)
        for n in range(40)
        for turn in range(2)
    ]
    result = run_screen([rows], settings_for(provider, out))
    assert [row.score for row in result.summary.screen.candidates[:2]] == [1, 0.5]
    assert {pair.input_stage for pair in result.pairs()} == {"mine"}


def test_a_function_with_probabilities_can_screen_and_validate(field, out):
    def judge(prompt, first, second):
        return 0.9 if float(first.split("=")[1]) > float(second.split("=")[1]) else 0.1

    given = {"judge": judge, "baseline": "base", "out": out, "quiet": True}
    summary = run_screen([field], validated(ScreenSettings, given)).summary
    assert summary.screen.winner in ("m6", "m7") and summary.consistency.value == 1
    for matchup in summary.matchups:
        won = matchup.by_policy.tie.value
        assert matchup.win_rate.value == pytest.approx(0.1 + 0.8 * won)


@pytest.mark.slow
def test_a_cheaper_judge_screens_on_its_own_server(screen, provider, out):
    with SimulatedProvider(judge=SimulatedJudge(bias=0.3), price=(0.1, 0.4)) as cheap:
        second = {"screen_base_url": cheap.url, "screen_price": "0.1,0.4"}
        result = screen(screen_judge="anthropic/small", price="1,4", budget=5, **second)
    summary, calls = result.summary, result.summary.screen.stage_calls
    assert models_asked(cheap) == {"small": calls["check"] + calls["screen"]}
    assert models_asked(provider) == {"sim": calls["validate"] + calls["runoff"]}
    assert summary.screen.usd == pytest.approx(cheap.stats.usd + provider.stats.usd)
    assert summary.screening_judge == "anthropic/small"
    assert summary.consistency.value > 0.85 > summary.screen.early_consistency.value
    assert summary.screen.provisional and not summary.valid and not summary.passed
    lines = {(pair.stage, pair.judge) for pair in result.pairs()}
    assert {("screen", "anthropic/small"), ("validate", "openai/sim")} <= lines
    assert swapjudge.load(out).summary == summary


@pytest.mark.slow
def test_a_cheaper_prompt_screens_with_the_same_judge(screen, provider):
    calls = screen(screen_prompt="verdict", criteria="Prefer brevity.").summary.screen.stage_calls
    systems = Counter(request.body["messages"][0]["content"] for request in provider.requests)
    assert list(systems.values()) == [
        calls["check"] + calls["screen"],
        calls["validate"] + calls["runoff"],
    ]
    assert all("Prefer brevity." in system for system in systems)


def test_a_screening_judge_of_another_provider_takes_neither_server_nor_price(provider, out):
    given = {"screen_judge": "ollama/small", "price": "1,4", "temperature": 1}
    _, screener = set_up_judges(settings_for(provider, out, **given))
    assert (screener.record.price_given, screener.record.requested) == (False, {})
    assert str(provider.port) not in str(screener.connect()[0])


@pytest.mark.slow
def test_an_inconsistent_judge_stops_at_the_check_only_if_asked_to(screen, provider, out):
    provider.judge = SimulatedJudge(bias=0.6)
    stopped = screen(check=True)
    assert (stopped.exit_status, stopped.summary.status) == (4, "inconsistent")
    assert stopped.summary.consistency.value < 0.6 and not stopped.summary.matchups
    assert provider.stats.billed == stopped.summary.screen.stage_calls["check"]
    assert swapjudge.load(out).summary.screen == stopped.summary.screen
    went_on = screen()
    assert (went_on.exit_status, went_on.summary.screen.caveats) == (0, ["inconsistent"])


def test_only_the_winner_has_to_beat_the_baseline(screen, tmp_path):
    field = write_field(tmp_path / "two", 2, 40)
    assert screen(field=field, check=True, require_better=True, min_consistency=0).exit_status == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"baseline": None}, "--baseline"),
        ({"top_k": 0}, "--top-k is 0"),
        ({"max_calls": 50}, "Raise --max-calls to"),
        ({"budget": 0.01, "price": "1,4"}, "Raise --budget to"),
        ({"screen_judge": "small"}, "--screen-judge is 'small'"),
        ({"screen_price": "1,4"}, "go with --screen-judge"),
        ({"screen_judge": "openai/small", "price": "1,4", "budget": 9}, "as --screen-price"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_sent_or_written(
    screen, provider, out, settings, message
):
    with pytest.raises(SettingsError, match=message):
        screen(**settings)
    assert not provider.stats.requests and not out.exists()


def test_a_finished_screen_needs_no_server(screen, provider, unbroken, out):
    shutil.copytree(unbroken.folder, out)
    provider.stop()
    assert screen().exit_status == 0
    assert outcome(out) == outcome(unbroken.folder)
