"""What many tests need: input files, the command line as a real process, and waiting."""

import json
import subprocess
import sys
import time


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def start(*arguments, **options):
    command = [sys.executable, "-m", "swapjudge", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, **pipes | options)


def finish(process, text=None):
    try:
        stdout, stderr = process.communicate(text, timeout=180)
    finally:
        process.kill()
    assert "Traceback" not in stderr, stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def cli(*arguments, **options):
    return finish(start(*arguments, **options))


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.002)


def figures(summary):
    """What must not depend on how the calls were carried."""
    fields = summary if isinstance(summary, dict) else summary.model_dump(mode="json")
    names = ("status", "pairs", "outcomes", "consistency", "first_position", "matchups", "strata")
    return {name: fields[name] for name in names}
