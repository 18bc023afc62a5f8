import json
import os
import subprocess
import sys

import pytest
from support import cli, finish, start, write_rows

import swapjudge
from swapjudge.testing import SimulatedJudge, synthetic_pairs


@pytest.fixture
def pairs(tmp_path):
    return write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(40, win_rate=0.9))


@pytest.mark.slow
def test_a_run_ends_in_plain_sentences_and_report_repeats_them(flags, pairs, out):
    done = cli("run", pairs, *flags)
    assert done.returncode == 0
    assert "A beats B" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    assert cli("report", out).stdout == done.stdout


@pytest.mark.slow
def test_json_is_alone_on_standard_output_and_pairs_come_from_standard_input(flags, pairs, out):
    process = start("run", "-", *flags, "--json", stdin=subprocess.PIPE)
    summary = json.loads(finish(process, pairs.read_text()).stdout)
    assert summary == json.loads((out / "summary.json").read_bytes())
    assert summary["pairs"]["judged"] == 40


@pytest.mark.slow
def test_a_failed_gate_is_the_exit_status_only_under_check(provider, flags, pairs, out):
    provider.judge = SimulatedJudge(bias=0.5)
    assert cli("run", pairs, *flags).returncode == 0
    checked = cli("report", out, "--check", "--markdown")
    assert (checked.returncode, "**Failed.**" in checked.stdout) == (4, True)


@pytest.mark.slow
def test_flags_win_over_the_config_file(provider, pairs, out, tmp_path):
    config = tmp_path / "run.toml"
    config.write_text(
        f"judge = 'openai/sim'\nbase-url = '{provider.url}'\nout = '{out}'\nlimit = 5\n"
        "on_flip = 'drop'\nprice = [1, 4]\n[param]\nseed = 7\n"
    )
    summary = json.loads(cli("run", pairs, "--config", config, "--limit", 9, "--json").stdout)
    assert (summary["pairs"]["judged"], summary["policy"]) == (9, "drop")
    assert provider.requests[0].body["seed"] == 7


@pytest.mark.slow
def test_a_dry_run_prints_both_orders_and_nothing_that_acts(provider, flags, tmp_path):
    row = {"prompt": "[bold]Hm?\x1b[2J", "answer_a": "left", "answer_b": "right"}
    done = cli("run", write_rows(tmp_path / "one.jsonl", [row]), *flags, "--dry-run")
    assert (done.returncode, provider.stats.requests) == (0, 0)
    assert done.stdout.count("[bold]Hm?\\x1b[2J") == 2
    assert "Calls: 2 to send" in done.stdout


@pytest.mark.slow
def test_a_missing_file_or_folder_is_status_2(flags, tmp_path):
    for command in (["run", tmp_path / "absent.jsonl", *flags], ["report", tmp_path / "absent"]):
        done = cli(*command)
        assert (done.returncode, "absent" in done.stderr) == (2, True)


def test_the_overview_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "swapjudge", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "screen" in done.stdout
    assert not [name for name in ("numpy", "aiohttp", "pydantic", "rich") if name in done.stderr]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_live_progress(provider, flags, pairs):
    provider.latency = 0.05
    reader, writer = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    process = start("run", pairs, *flags, "--concurrency", 2, stderr=writer, env=environment)
    os.close(writer)
    shown = b""
    with open(reader, "rb", buffering=0) as terminal:  # noqa: PTH123
        try:
            while chunk := terminal.read(4096):
                shown += chunk
        except OSError:  # how Linux reports the end
            pass
    process.communicate()
    for part in ("of 40 pairs", "calls/s", "left", "0 errors", "consistency 100"):
        assert part in shown.decode()


@pytest.mark.slow
@pytest.mark.parametrize("form", ["--json", "--markdown", "--check"])
def test_a_reader_that_leaves_changes_no_exit_status(run, out, form):
    run(synthetic_pairs(3))
    process = start("report", out, form)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
    process.stderr.close()


def test_a_gate_on_answer_files_must_be_told_the_baseline(provider, run, out, tmp_path):
    files = [
        write_rows(
            tmp_path / f"{model}.jsonl",
            [{"prompt": f"{n}?", "answer": f"quality={quality}"} for n in range(30)],
        )
        for model, quality in (("pr", 0.1), ("main", 0.9))
    ]
    with pytest.raises(swapjudge.SettingsError, match="--baseline"):
        run(*files, check=True, require_better=True)
    assert provider.stats.requests == 0
    run(*files)
    with pytest.raises(swapjudge.SettingsError, match="--baseline"):
        swapjudge.load(out, margin=0.05)
    assert run(*files, check=True, require_better=True, baseline="main").exit_status == 4
    assert swapjudge.load(out, check=True, margin=0.05).exit_status == 4
    assert provider.stats.requests == 60


def test_a_footer_that_passes_for_a_pair_is_named(run, tmp_path, capsys):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("prompt,answer_a,answer_b\nWhy?,So.,No.\nExported on 3 March,,\n")
    run(sheet, quiet=False)
    assert "line 3: both answers are empty" in capsys.readouterr().err


@pytest.mark.slow
def test_wildcards_that_no_shell_expanded_name_files(flags, tmp_path):
    folder = tmp_path / "answers [new]"
    folder.mkdir()
    for model in ("large", "small"):
        write_rows(folder / f"{model}.jsonl", [{"prompt": "Why?", "answer": model}])
    done = cli("run", folder / "*.jsonl", *flags, "--json")
    assert json.loads(done.stdout)["pairs"]["judged"] == 1
    done = cli("run", folder / "*.csv", *flags)
    assert (done.returncode, "No file matches" in done.stderr) == (2, True)


@pytest.mark.slow
def test_text_from_any_language_reaches_a_pipe_as_utf_8(flags, tmp_path):
    row = {"prompt": "Één vraag: 天気は?", "answer_a": "晴れ", "answer_b": "Żle"}
    done = cli("run", write_rows(tmp_path / "één.jsonl", [row]), *flags, "--dry-run")
    assert all(text in done.stdout for text in row.values())


@pytest.mark.slow
@pytest.mark.parametrize("in_thread", [False, True])
def test_a_command_leaves_its_process_as_it_was(flags, pairs, in_thread):
    program = """
import gc, signal, sys
from concurrent.futures import ThreadPoolExecutor
from swapjudge.cli import main

def state():
    streams = [(stream, stream.encoding, stream.errors) for stream in (sys.stdout, sys.stderr)]
    return streams, [*map(signal.getsignal, signal.valid_signals())], gc.get_threshold()

in_thread, *arguments = sys.argv[1:]
before = state()
if in_thread == "True":
    assert ThreadPoolExecutor().submit(main, arguments).result() == 0
else:
    assert main(arguments) == 0
assert state() == before
"""
    command = [sys.executable, "-c", program, *map(str, [in_thread, "run", pairs, *flags])]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.returncode, "A beats B" in done.stdout) == (0, True), done.stderr
