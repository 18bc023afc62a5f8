"""Whatever befalls standard output and error, only the display suffers."""

import json
import os
import select
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from support import read_rows, start, wait_until, write_rows

from swapjudge.testing import synthetic_pairs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
CTRL_S, CTRL_Q = b"\x13", b"\x11"
PAIRS = 400


class Terminal:
    """A pseudo-terminal whose window a thread keeps reading."""

    def __init__(self):
        self._window, self.device = os.openpty()
        self.shown, self._is_open = b"", True
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def type(self, keys):
        os.write(self._window, keys)

    def close(self):
        if self._is_open:
            self._is_open = False
            self._reader.join()
            os.close(self._window)
            os.close(self.device)

    def _read(self):
        while self._is_open:
            if select.select([self._window], [], [], 0.02)[0]:
                self.shown += os.read(self._window, 2**16)


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    terminal.close()


@pytest.fixture
def begin(provider, flags, tmp_path):
    """Starts a run that would take minutes, until the test takes the latency away."""
    pairs, processes = write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(PAIRS)), []
    provider.latency = 0.5

    def begin(*more, **options):
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
        environment.pop("PYTHONUNBUFFERED", None)
        command = ["run", pairs, *flags, "--concurrency", 2, *more]
        processes.append(start(*command, env=environment, **options))
        return processes[-1]

    yield begin
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def on_terminal(begin, terminal):
    def on_terminal(*more, **options):
        process = begin(*more, **{"stdout": terminal.device, "stderr": terminal.device} | options)
        wait_until(lambda: b"pairs" in terminal.shown)
        return process

    return on_terminal


def status_in(out):
    assert (out / "report.html").exists()
    return json.loads((out / "summary.json").read_bytes())["status"]


def results_in(out):
    with suppress(FileNotFoundError):
        return (out / "results.jsonl").read_bytes().count(b"\n")
    return 0


@pytest.mark.slow
def test_max_time_ends_a_run_on_a_stalled_terminal(on_terminal, terminal, provider, out):
    process = on_terminal("--max-time", 3)
    terminal.type(CTRL_S)
    assert process.wait(60) == 3
    assert status_in(out) == "limit"
    assert "--max-time of 3 s is up" in (out / "run.log").read_text()
    assert provider.stats.requests < 40
    assert b"\x1b[?25l" not in terminal.shown.rpartition(b"\x1b[?25h")[2], "the cursor is hidden"


@pytest.mark.slow
def test_files_grow_and_sigterm_works_on_a_stalled_terminal(on_terminal, terminal, provider, out):
    process = on_terminal()
    terminal.type(CTRL_S)
    for _ in range(3):  # each takes another round of syncing
        before = results_in(out)
        wait_until(lambda before=before: results_in(out) > before)
    process.terminate()
    assert process.wait(60) == 130
    assert status_in(out) == "interrupted"
    replies = [line for line in read_rows(out / "calls.jsonl") if line["type"] == "reply"]
    assert len(replies) == provider.stats.billed


@pytest.mark.slow
@pytest.mark.parametrize("then", ["Ctrl-Q", "SIGTERM"])
def test_a_complete_run_keeps_its_result_for_a_stalled_terminal(
    on_terminal, terminal, provider, out, then
):
    process = on_terminal()
    terminal.type(CTRL_S)
    provider.latency = 0
    wait_until((out / "report.html").exists)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(3)
    if then == "SIGTERM":
        process.terminate()
    else:
        terminal.type(CTRL_Q)
        wait_until(lambda: b"win rate" in terminal.shown.rpartition(b"\x1b[2K")[2].lower())
    assert (process.wait(60), status_in(out)) == (0, "complete")


@pytest.mark.slow
def test_a_stalled_terminal_does_not_hold_up_a_result_sent_elsewhere(
    on_terminal, terminal, provider, tmp_path
):
    with (tmp_path / "result.json").open("wb") as file:
        process = on_terminal("--json", stdout=file)
    terminal.type(CTRL_S)
    provider.latency = 0
    assert process.wait(60) == 0
    assert json.loads((tmp_path / "result.json").read_bytes())["pairs"]["judged"] == PAIRS


@pytest.mark.slow
def test_a_run_outlives_its_terminal(on_terminal, terminal, provider, out):
    process = on_terminal()
    terminal.close()
    provider.latency = 0
    assert (process.wait(60), status_in(out), results_in(out)) == (0, "complete", PAIRS)


@pytest.mark.slow
def test_a_repeated_hangup_keeps_the_replies_in_flight(begin, provider, out):
    provider.latency = 2
    process = begin(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    wait_until(lambda: provider.stats.in_flight)
    process.send_signal(signal.SIGHUP)
    while "Stopping" not in process.stderr.readline():
        assert process.poll() is None
    process.send_signal(signal.SIGHUP)
    assert process.wait(60) == 130
    summary = json.loads((out / "summary.json").read_bytes())
    assert summary["cost"]["calls"] == provider.stats.requests


@pytest.mark.slow
@pytest.mark.parametrize("closed", [(1,), (2,), (0, 1, 2)], ids=str)
def test_a_run_needs_no_standard_stream(begin, provider, out, closed):
    provider.latency = 0
    process = begin("--limit", 5, preexec_fn=lambda: [*map(os.close, closed)])
    shown = "".join(process.communicate(timeout=60))
    assert (process.returncode, status_in(out), results_in(out)) == (3, "limit", 5), shown
    assert "Traceback" not in shown


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["closed", "gone"])
def test_other_commands_keep_their_exit_status(run, out, terminal, trouble):
    run(synthetic_pairs(3))
    device = os.dup(terminal.device)
    terminal.close()
    closed = {"preexec_fn": lambda: [*map(os.close, (0, 1, 2))]}
    options = closed if trouble == "closed" else {"stdout": device, "stderr": device}
    expected = {
        ("--help",): 0,
        ("nonsense",): 2,
        ("report", out): 0,
        ("report", out / "absent"): 2,
        ("export", out): 0,
    }
    for command, status in expected.items():
        with start(*command, **options) as process:
            assert process.wait(60) == status, command
    os.close(device)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("command", [("report", "--json"), ("export",)], ids=str)
def test_a_result_that_finds_no_room_is_an_error(run, out, command):
    run(synthetic_pairs(3))
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        process = start(*command, out, stdout=full)
    complaint = process.communicate(timeout=60)[1]
    assert process.returncode == 2
    assert complaint == "swapjudge: Standard output cannot be written: No space left on device.\n"
