"""`--reuse`: a reply that another folder holds is not paid for again."""

import json
import shutil
import threading
from pathlib import Path

import pytest
from support import cli, figures, finish, read_rows, start, wait_until, write_rows

import swapjudge
from swapjudge.errors import SettingsError
from swapjudge.testing import SimulatedJudge, SimulatedProvider, synthetic_pairs

FROZEN = Path(__file__).parents[1] / "frozen" / "format-1"
PAIRS = synthetic_pairs(20, win_rate=0.7)
PRICE = (1, 4)


def changed(pairs, number):
    return [
        pair | {"answer_a": f"Now: {pair['answer_a']}"} if n < number else pair
        for n, pair in enumerate(pairs)
    ]


@pytest.fixture
def old(tmp_path):
    return tmp_path / "old"


@pytest.fixture
def earlier(old):
    """Makes the other folder, on a provider of its own."""

    def earlier(pairs=PAIRS, server=None, **settings):
        with SimulatedProvider(**server or {}) as provider:
            usual = {"judge": "openai/sim", "base_url": provider.url, "out": old, "price": PRICE}
            return swapjudge.run(pairs, quiet=True, **usual | settings)

    return earlier


@pytest.mark.slow
def test_a_second_night_pays_only_for_the_changed_pairs(earlier, run, provider, old, out, tmp_path):
    provider.judge = SimulatedJudge(bias=0.2, noise=0.1)
    pairs = synthetic_pairs(200)
    earlier(pairs, {"judge": provider.judge})
    before = {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
    summary = run(changed(pairs, 6), reuse=old, price=PRICE).summary

    assert provider.stats.requests == 12
    assert (summary.cost.calls, summary.cost.reused) == (12, 388)
    assert summary.cost.usd == pytest.approx(provider.stats.usd)
    assert before == {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
    shutil.rmtree(old)
    assert swapjudge.load(out).summary == summary
    assert run(changed(pairs, 6), price=PRICE).summary.cost == summary.cost
    assert provider.stats.requests == 12
    assert figures(run(changed(pairs, 6), out=tmp_path / "fresh").summary) == figures(summary)


def test_a_random_order_keeps_last_nights_sides_when_prompts_are_added(earlier, run, provider, old):
    pairs = synthetic_pairs(101)
    earlier(pairs[5:], order="random")
    cost = run(pairs, order="random", reuse=old).summary.cost
    assert (provider.stats.requests, cost.reused) == (5, 96)


def test_a_dry_run_prices_the_rest_by_the_reused_replies(earlier, run, provider, old, out):
    earlier()
    tonight = changed(PAIRS, 6)
    dry = swapjudge.dry_run(tonight, judge="openai/sim", out=out, reuse=old, price=PRICE)
    run(tonight, reuse=old, price=PRICE)
    assert (dry.calls, dry.from_pilot) == (12, True)
    assert dry.likely_usd == pytest.approx(provider.stats.usd, rel=0.1)


def test_a_run_until_clear_stops_at_the_same_look_without_a_call(earlier, run, provider, old):
    pairs = synthetic_pairs(300, win_rate=0.8)
    before = earlier(pairs, until_clear=True).summary
    after = run(pairs, until_clear=True, reuse=old).summary
    assert (after.status, after.matchups, provider.stats.requests) == (
        "decided",
        before.matchups,
        0,
    )


def test_a_dry_run_until_clear_counts_what_later_looks_will_reuse(earlier, old, out):
    earlier(pairs := synthetic_pairs(200))
    settings = {"judge": "openai/sim", "out": out, "reuse": old, "until_clear": True}
    found = swapjudge.dry_run(changed(pairs, 50), **settings)
    assert found.calls == 100


def test_diff_does_not_take_a_reused_reply_for_a_second_opinion(earlier, run, old, out, tmp_path):
    earlier(PAIRS)
    run(PAIRS, reuse=old)
    run(PAIRS, out=tmp_path / "anew")
    copied, asked = swapjudge.diff(old, out), swapjudge.diff(old, tmp_path / "anew")
    assert copied.noise is None and any("without --reuse" in text for text in copied.warnings)
    assert asked.noise and not any("--reuse" in text for text in asked.warnings)


def test_best_of_pays_only_for_the_new_prompt(provider, old, out):
    rows = read_rows(Path(__file__).parents[2] / "examples" / "samples.jsonl")
    usual = {"judge": "openai/sim", "base_url": provider.url, "quiet": True}
    swapjudge.best_of(rows[1:], out=old, **usual)
    first = provider.stats.requests
    summary = swapjudge.best_of(rows, out=out, reuse=old, **usual).summary
    assert (summary.cost.reused, provider.stats.billed_again) == (first, 0)
    assert 0 < summary.cost.calls <= 1.7 * len(rows[0]["answers"])


def test_a_leaderboard_takes_reused_replies_on_top_of_its_limit(provider, old, out):
    field = Path(__file__).parents[2] / "examples" / "screen"
    usual = {"judge": "openai/sim", "base_url": provider.url, "quiet": True}
    before = swapjudge.rank(field, out=old, max_calls=60, **usual).summary
    after = swapjudge.rank(field, out=out, max_calls=20, reuse=old, **usual).summary
    assert (after.cost.reused, provider.stats.billed_again) == (before.cost.calls, 0)
    assert 18 <= after.cost.calls <= 20 and after.pairs.judged > before.pairs.judged


def test_reused_replies_pass_on_and_need_no_budget_or_server(earlier, run, old, out, tmp_path):
    earlier()
    run(PAIRS, reuse=old)
    third = run(PAIRS, reuse=[out], out=tmp_path / "third", budget=0, price=PRICE, base_url=None)
    assert (third.exit_status, third.summary.cost.reused, third.summary.cost.usd) == (0, 40, 0)


def test_the_sides_may_have_changed_places(earlier, run, provider, old):
    first = earlier().summary.matchups[0].win_rate.value
    turned = [pair | {"answer_a": pair["answer_b"], "answer_b": pair["answer_a"]} for pair in PAIRS]
    assert run(turned, reuse=old).summary.matchups[0].win_rate.value == pytest.approx(1 - first)
    assert not provider.stats.requests


@pytest.mark.parametrize("name", ["run", "batch", "screen", "probe", "choices"])
def test_folders_of_the_first_release_serve_every_job(name, provider, out):
    command, source, settings = json.loads((FROZEN / "jobs.json").read_bytes())[name]
    settings |= {"judge": "openai/sim", "base_url": provider.url, "reuse": FROZEN / name}
    result = getattr(swapjudge, command)(FROZEN / source, out=out, quiet=True, **settings)
    stored = json.loads((FROZEN / name / "summary.json").read_bytes())
    refused = (FROZEN / name / "calls.jsonl").read_text().count('"failure"')  # are tried again
    assert (provider.stats.requests, provider.stats.batches) == (refused, 0)
    assert result.summary.cost.reused == stored["cost"]["calls"]
    results = (read_rows(folder / "results.jsonl") for folder in (FROZEN / name, out))
    for before, now in zip(*results, strict=True):
        assert before["outcome"] in (now["outcome"], "failed")


@pytest.mark.slow
def test_a_screen_reuses_in_its_later_rounds_and_plans_alike(provider, old, out, tmp_path):
    rows = [
        pair | {"model_a": f"m{model}", "model_b": "old", "answer_a": f"{model} {pair['answer_a']}"}
        for model in range(4)
        for pair in synthetic_pairs(60, win_rate=0.3 + 0.15 * model, seed=model)
    ]
    rows = [row | {"answer_b": f"{row['id']} quality=0.5"} for row in rows]
    edited = [
        row | {"answer_a": f"Now: {row['answer_a']}"} if row["model_a"] == "m3" else row
        for row in rows
    ]
    usual = {"judge": "openai/sim", "base_url": provider.url, "baseline": "old", "quiet": True}
    usual |= {"price": PRICE, "budget": 0.2}
    swapjudge.screen(rows, out=old, **usual)
    summary = swapjudge.screen(edited, out=out, reuse=old, **usual).summary
    assert summary.cost.reused and summary.cost.calls and not provider.stats.billed_again
    fresh = swapjudge.screen(edited, out=tmp_path / "fresh", **usual).summary
    assert summary.cost.reused + summary.cost.calls == fresh.cost.calls
    assert summary.matchups == fresh.matchups == swapjudge.load(out).summary.matchups


@pytest.mark.slow
def test_a_running_folder_gives_what_it_has(run, provider, old, tmp_path):
    release, seen = threading.Event(), []

    def hold_after_ten(request):
        seen.append(request)
        return 0 if len(seen) <= 10 or release.is_set() else 60

    with SimulatedProvider(latency=hold_after_ten) as slow:
        pairs = write_rows(tmp_path / "pairs.jsonl", PAIRS)
        process = start("run", pairs, "--judge", "openai/sim", "--base-url", slow.url, "--out", old)
        try:
            journal = old / "calls.jsonl"
            wait_until(lambda: journal.exists() and journal.read_text().count('"reply"') == 10)
            assert run(PAIRS, reuse=old).summary.cost.reused == 10
        finally:
            process.kill()
            finish(process)
    assert provider.stats.requests == 30


def test_only_what_is_missing_goes_into_a_batch(earlier, run, provider, old):
    earlier()
    cost = run(changed(PAIRS, 2), reuse=old, batch=True, price=PRICE).summary.cost
    assert (cost.calls, cost.reused, len(provider.times_billed)) == (4, 36, 4)


def test_a_call_in_an_open_batch_is_collected_and_not_reused(earlier, run, provider, old):
    earlier()
    provider.batch_time = None
    run(PAIRS, batch=True, no_wait=True, price=PRICE)
    assert run(PAIRS, batch=True, no_wait=True, reuse=old).summary.cost.reused == 0


def test_a_limit_stays_a_fair_sample(earlier, run, old, tmp_path):
    earlier()
    limited = run(changed(PAIRS, 10), reuse=old, limit=6)
    alone = run(changed(PAIRS, 10), limit=6, out=tmp_path / "alone")
    assert [pair.id for pair in limited.pairs()] == [pair.id for pair in alone.pairs()]


def test_an_unfinished_run_warns_that_it_leans_on_the_unchanged_pairs(earlier, run, old):
    earlier()
    stopped = run(changed(PAIRS, 10), reuse=old, budget=0, price=PRICE).summary
    assert stopped.status == "budget" and "lean towards" in " ".join(stopped.warnings)
    assert "lean" not in " ".join(run(changed(PAIRS, 10), budget=5).summary.warnings)


def test_a_reply_without_a_verdict_is_kept_unless_failures_are_retried(earlier, run, provider, old):
    script = {"script": lambda request: "Hard to say." if "Question 3?" in request.text else None}
    earlier(server=script)
    assert run(PAIRS, reuse=old).summary.pairs.unusable == 1
    assert not provider.stats.requests
    assert run(PAIRS, reuse=old, retry_failed=True).summary.pairs.unusable == 0
    assert provider.stats.requests == 2


def test_a_failed_call_is_mended_from_another_folder(earlier, run, provider, old):
    earlier()
    provider.script = lambda request: "Hard to say." if "Question 3?" in request.text else None
    assert run(PAIRS).summary.pairs.unusable == 1
    assert run(PAIRS, reuse=old, retry_failed=True).summary.pairs.unusable == 0
    assert provider.stats.requests == 40


def test_the_rest_is_asked_as_the_reused_replies_were(earlier, run, provider, old):
    earlier(server={"unsupported": ["temperature"]})
    summary = run(changed(PAIRS, 1), reuse=old).summary
    assert summary.cost.reused == 38 and "temperature" not in summary.parameters
    assert ["temperature" in request.body for request in provider.requests] == [False, False]


def test_a_change_of_the_served_model_is_named(earlier, run, provider, old):
    earlier(server={"served_model": "sim-1"})
    provider.served_model = "sim-2"
    summary = run(changed(PAIRS, 1), reuse=old).summary
    assert summary.served_models == {"sim-1": 38, "sim-2": 2}
    assert any("sim-1" in warning and "sim-2" in warning for warning in summary.warnings)


def test_damage_in_the_other_journal_costs_only_that_reply(earlier, run, provider, old):
    earlier()
    journal = old / "calls.jsonl"
    *lines, last = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join([b'\0\0{"type":"reply","key":"zz"}\n', *lines, last[:60]]))
    assert run(PAIRS, reuse=old).summary.cost.reused == 39
    assert provider.stats.requests == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"judge": "openai/other"}, "the judge (was 'openai/other', is 'openai/sim')"),
        ({"temperature": 0.5}, "parameter temperature (was 0.5, is not set)"),
        ({"criteria": "Be brief."}, "the prompt's criteria"),
        ({"pairs": changed(PAIRS, 20)}, "the same prompt and answers"),
        ({"pairs": PAIRS[:4], "max_tokens": 50, "server": {"reasoning_tokens": 99}}, "8 cut off"),
    ],
)
def test_it_says_why_nothing_matches(earlier, run, old, capsys, settings, cause):
    earlier(**settings)
    assert run(PAIRS, reuse=old, quiet=False).summary.cost.reused == 0
    said = capsys.readouterr().err
    assert f"Nothing is reused from {old}" in said and cause in said


def test_replies_sent_with_other_parameters_are_left_out(earlier, run, old, capsys):
    earlier(server={"unsupported": ["temperature"]})
    run(PAIRS, limit=1)
    assert run(PAIRS, reuse=old, quiet=False).summary.cost.reused == 0
    assert "38 sent with other parameters" in capsys.readouterr().err


@pytest.mark.slow
def test_a_folder_of_runs_serves_every_night(run, provider, flags, tmp_path):
    runs = tmp_path / "runs"
    for number, calls in ((0, 40), (3, 6)):
        pairs, where = changed(PAIRS, number), {"reuse": runs, "out": runs / f"night-{number}"}
        assert swapjudge.dry_run(pairs, judge="openai/sim", **where).calls == calls
        assert not where["out"].exists()
        assert run(pairs, **where).summary.cost.calls == calls

    done = cli(
        "run", write_rows(tmp_path / "new.jsonl", changed(PAIRS, 4)), *flags, "--reuse", runs
    )
    assert (done.returncode, provider.stats.requests) == (0, 48)
    assert "Reusing 38 replies from " in done.stderr and "night-3 before any call." in done.stderr
    assert "38 calls of other runs, at no cost" in done.stdout


@pytest.mark.parametrize("name", ["nowhere", "file.jsonl"])
def test_a_path_that_is_no_folder_is_refused_before_any_call(run, provider, out, tmp_path, name):
    (tmp_path / "file.jsonl").touch()
    with pytest.raises(SettingsError, match=f"--reuse names .*{name}, which is not a folder"):
        run(PAIRS, reuse=tmp_path / name)
    assert not provider.stats.requests and not out.exists()
