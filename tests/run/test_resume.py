import json
import shutil
import signal
import sys

import pytest
from support import cli, figures, finish, read_rows, start, wait_until, write_rows

import swapjudge
from swapjudge.testing import Fault, SimulatedJudge, synthetic_pairs

ROWS = synthetic_pairs(50)
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or limits")


@pytest.fixture
def pairs(tmp_path):
    return write_rows(tmp_path / "pairs.jsonl", ROWS)


@pytest.fixture
def unbroken(provider, run, tmp_path):
    """A clean run's figures and results, once the run under test has been counted."""
    provider.judge = SimulatedJudge(bias=0.2, noise=0.1)

    def outcome(folder):
        summary = json.loads((folder / "summary.json").read_bytes())
        return figures(summary), (folder / "results.jsonl").read_bytes()

    return lambda out: outcome(out) == outcome(run(ROWS, out=tmp_path / "clean").folder)


def test_a_finished_run_makes_no_call_and_needs_no_server(provider, run):
    first = run(ROWS)
    provider.stop()
    assert run(ROWS, concurrency=3, timeout=9, base_url="http://127.0.0.1:1/v1") == first


@pytest.mark.slow
@pytest.mark.parametrize("replies", [1, 60, 97])
def test_a_kill_repeats_only_the_calls_in_flight(
    provider, run, flags, pairs, out, unbroken, replies
):
    provider.latency = 0.01
    provider.script = lambda request: Fault.HANG if request.number > replies + 2 else None
    process = start("run", pairs, *flags, "--concurrency", 4)
    wait_until(lambda: provider.stats.billed >= replies)
    process.kill()
    process.communicate()
    assert swapjudge.load(out).summary.status == "interrupted"
    provider.script = None
    run(pairs)
    assert provider.stats.billed_again <= 4
    assert unbroken(out)


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_the_replies_in_flight(provider, run, flags, pairs, out, unbroken, name):
    provider.latency = lambda request: 1 if request.number > 60 else 0
    number = getattr(signal, name)
    options = {"preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}
    process = start("run", pairs, *flags, "--concurrency", 4, "--json", **options)
    wait_until(lambda: provider.stats.requests > 60)
    process.send_signal(number)
    done = finish(process)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (130, "interrupted")
    provider.latency = 0
    run(pairs)
    assert provider.stats.billed == 100
    assert unbroken(out)


@pytest.mark.slow
@posix_only
def test_a_second_signal_gives_up_the_calls_in_flight(provider, flags, pairs):
    provider.script = lambda request: Fault.HANG
    process = start("run", pairs, *flags, "--price", "1,4", "--concurrency", 2, "--json")
    wait_until(lambda: provider.stats.in_flight == 2)
    process.terminate()
    while "Stopping" not in process.stderr.readline():
        assert process.poll() is None
    process.terminate()
    done = finish(process)
    assert done.returncode == 130
    assert json.loads(done.stdout)["cost"]["unconfirmed_usd"] >= provider.stats.usd > 0


@pytest.mark.slow
def test_a_running_folder_streams_results_reports_and_admits_no_second_run(
    provider, run, flags, pairs, out
):
    provider.script = lambda request: Fault.HANG if request.number > 20 else None
    process = start("run", pairs, *flags, "--concurrency", 1)
    try:
        results = out / "results.jsonl"
        wait_until(lambda: results.exists() and results.read_bytes().count(b"\n") == 10)
        summary = swapjudge.load(out).summary
        assert (summary.status, summary.pairs.judged) == ("running", 10)
        with pytest.raises(swapjudge.SettingsError, match="Another swapjudge process"):
            run(pairs)
        assert provider.stats.requests == 21
    finally:
        process.kill()
        process.communicate()


def test_an_edited_answer_redoes_its_pair_and_a_removed_one_leaves_the_results(provider, run):
    run(ROWS)
    edited = [ROWS[0] | {"answer_a": "Better now, quality=1.00"}, *ROWS[1:-1]]
    assert [pair.id for pair in run(edited).pairs()] == [row["id"] for row in edited]
    assert provider.stats.requests == 102
    run(ROWS)
    assert provider.stats.requests == 102


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"judge": "openai/other"}, "the judge .was 'openai/sim', is 'openai/other'"),
        ({"prompt": "verdict"}, "the prompt's system"),
        ({"criteria": "Brevity."}, "the prompt's criteria"),
        ({"temperature": 0.7}, "temperature"),
        ({"param": {"reasoning_effort": "low"}}, "reasoning_effort"),
        ({"seed": 4}, "the seed"),
    ],
)
def test_another_judge_or_prompt_is_refused_by_name(provider, run, out, change, named):
    run(ROWS[:2])
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    with pytest.raises(swapjudge.SettingsError, match=named):
        run(ROWS, **change)
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_settings_that_never_brought_a_reply_may_be_put_right(provider, run):
    provider.api_key = "right"
    assert run(ROWS, judge="openai/misspelt").exit_status == 2
    provider.api_key = None
    assert run(ROWS).summary.status == "complete"


def test_a_corrected_pattern_rereads_the_stored_replies(provider, run):
    provider.script = lambda request: "I choose number one."
    assert run(ROWS[:5]).summary.pairs.unusable == 5
    pattern = "number (?:(?P<first>one)|(?P<second>two))"
    assert run(ROWS[:5], verdict_pattern=pattern).summary.outcomes.first == 5
    assert provider.stats.requests == 10


def test_the_threshold_is_kept_and_a_later_change_is_disclosed(run):
    run(ROWS, min_consistency=0.95)
    assert run(ROWS).summary.min_consistency == 0.95
    assert any("was 95" in line for line in run(ROWS, min_consistency=0.5).summary.warnings)


def test_bad_input_costs_nothing_and_loses_nothing(provider, run, out, tmp_path):
    rows = synthetic_pairs(100)
    rows[98]["answer_b"] = None
    bad = write_rows(tmp_path / "bad.jsonl", rows)
    with pytest.raises(swapjudge.InputError, match=r"bad\.jsonl.*99.*answer_b"):
        run(bad)
    assert (provider.stats.requests, out.exists()) == (0, False)
    finished = run(ROWS)
    with pytest.raises(swapjudge.InputError):
        run(bad)
    assert swapjudge.load(out).summary == finished.summary


def test_a_folder_with_other_peoples_files_is_not_overwritten(run, out):
    out.mkdir()
    (out / "results.jsonl").write_text("mine")
    with pytest.raises(swapjudge.SettingsError, match=r"results\.jsonl"):
        run(ROWS)


DAMAGES = {
    "a torn last line": (lambda lines: [*lines[:-1], lines[-1][:40]], 1),
    "no last newline": (lambda lines: [*lines[:-1], lines[-1].rstrip()], 0),
    "a garbled line": (lambda lines: [*lines[:9], b"\xff" + lines[9][5:], *lines[10:]], 1),
    "zeros over a line": (lambda lines: [*lines[:9], bytes(5000), *lines[10:]], 1),
    "zeros at the end": (lambda lines: [*lines, bytes(9000)], 0),
    "lines of another shape": (lambda lines: [b"[1]\n", b'{"type":"reply"}\n', *lines], 0),
    "Windows line ends": (lambda lines: [line.replace(b"\n", b"\r\n") for line in lines], 0),
}


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_journal_costs_only_the_replies_that_it_lost(
    provider, run, out, unbroken, damage
):
    run(ROWS)
    edit, lost = DAMAGES[damage]
    journal = out / "calls.jsonl"
    journal.write_bytes(b"".join(edit(journal.read_bytes().splitlines(keepends=True))))
    assert swapjudge.load(out).summary.status == ("failed" if lost else "complete")
    run(ROWS)
    run(ROWS)
    assert provider.stats.requests == 100 + lost
    assert unbroken(out)


def test_everything_but_the_manifest_and_the_journal_can_be_made_again(
    provider, run, out, unbroken
):
    run(ROWS)
    shutil.rmtree(out / "inputs")
    (out / "results.jsonl").write_text('{"id": "to')
    with pytest.raises(swapjudge.SettingsError, match="original command"):
        swapjudge.load(out)
    run(ROWS)
    assert provider.stats.requests == 100
    assert unbroken(out)


def test_a_folder_of_a_later_format_is_refused(run, out):
    run(ROWS[:1])
    manifest = json.loads((out / "run.json").read_bytes())
    (out / "run.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(swapjudge.SettingsError, match="Upgrade"):
        run(ROWS)


def limited(name, value):
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(getattr(resource, name), (value, value))}


@pytest.mark.slow
@posix_only
def test_a_journal_that_cannot_grow_stops_the_run_and_loses_no_reply(
    provider, run, flags, pairs, out, tmp_path, unbroken, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = cli("run", pairs, *flags, "--concurrency", 4, **limited("RLIMIT_FSIZE", 20_000))
    assert done.returncode == 3
    assert "journal cannot be written" in done.stderr
    assert 0 < provider.stats.billed < 100
    (rescued,) = tmp_path.glob("swapjudge-*.jsonl")
    with (out / "calls.jsonl").open("ab") as journal:
        journal.write(rescued.read_bytes())
    run(pairs)
    assert provider.stats.billed == 100
    assert unbroken(out)


@pytest.mark.slow
@posix_only
def test_few_file_descriptors_lower_the_concurrency(provider, flags, out, tmp_path):
    provider.latency = 0.05
    pairs = write_rows(tmp_path / "many.jsonl", synthetic_pairs(200))
    done = cli("run", pairs, *flags, "--concurrency", 300, **limited("RLIMIT_NOFILE", 80))
    assert (done.returncode, "ulimit" in done.stderr) == (0, True)
    assert not any(line["type"] == "error" for line in read_rows(out / "calls.jsonl"))


def test_a_reply_whose_usage_lacks_a_count_is_not_paid_for_again(run, provider, out):
    pairs = list(synthetic_pairs(5))
    run(pairs)
    journal = out / "calls.jsonl"
    assert b',"reasoning":0' in journal.read_bytes()
    journal.write_bytes(journal.read_bytes().replace(b',"reasoning":0', b""))
    assert run(pairs).summary.pairs.judged == 5
    assert provider.stats.billed == 10
