"""swapjudge and its peers under a rate limit, told and untold, and through an overload.

    python benchmarks/rate.py [--peers PYTHON]... [--rate 30] [--seconds 20] [--deadline 60]

Each client has a simulated provider to itself, which sends Retry-After but no limit headers. The
figures are the provider's own counts. Two clients run at a time.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import peers
from harness import HERE, write_pairs

from swapjudge.testing import Fault, SimulatedProvider

CASES = ("told", "untold", "overload")
# These do not space their calls: lm-deluge sends a minute's allowance at once, and the others have
# no setting for a rate. A user who knows the limit holds their calls in flight to it.
UNPACED = ("lm-deluge", "Inspect", "openai SDK")
START_UP = 120


class Overload:
    """A provider's script that fails every request for a spell, timed from the first request."""

    def __init__(self, start, seconds):
        self.start, self.seconds = start, seconds
        self.first = None

    def __call__(self, request):
        self.first = self.first or request.time
        if 0 <= request.time - self.first - self.start < self.seconds:
            return Fault.OVERLOADED if request.number % 2 else Fault.UNAVAILABLE
        return None

    def open_seconds(self, until):
        elapsed = until - self.first
        return elapsed - min(max(elapsed - self.start, 0), self.seconds)


def command(options, name, python, told, url, folder):
    rpm = 60 * options.rate if told else 0
    if name == "swapjudge":
        pairs = write_pairs(folder / "pairs.jsonl", options.calls // 2)
        run = [python, "-m", "swapjudge", "run", pairs, "--out", folder / "run"]
        return [*run, "--judge", "openai/sim", "--base-url", url, *(["--rpm", rpm] if told else [])]
    in_flight = math.ceil(options.rate * options.latency) if told and name in UNPACED else 0
    return [python, HERE / "clients.py", name, url, options.calls, in_flight, rpm]


def run_until(arguments, is_late, folder):
    """Returns whether the client had to be stopped."""
    log, variables = folder / "log", {"no_proxy": "127.0.0.1", "TMPDIR": str(folder)}
    with log.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(list(map(str, arguments)), env=os.environ | variables, **streams)
    while process.poll() is None:
        if is_late():
            process.kill()
            process.wait()
            return True
        time.sleep(0.1)
    if process.returncode not in (0, 3):  # 3 leaves pairs pending, which count as lost
        sys.exit(log.read_text(errors="replace")[-3000:])
    return False


def measure(options, pythons, job):
    case, name = job
    overload = Overload(options.seconds / 4, options.seconds / 2 if case == "overload" else 0)
    limit = {"rpm": 60 * options.rate, "window": options.window, "limit_headers": False}
    provider = SimulatedProvider(script=overload, latency=options.latency, record=False, **limit)
    began = time.time()

    def is_late():
        due = overload.first + options.deadline if overload.first else began + START_UP
        return time.time() > due

    with provider, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        arguments = command(options, name, pythons[name], case != "untold", provider.url, folder)
        stopped = run_until(arguments, is_late, folder)
        stats = provider.stats
    if not overload.first:
        sys.exit(f"{name} made no call.")
    answered = stats.billed - stats.billed_again
    missing = options.calls - answered
    end = overload.first + options.deadline if stopped and missing else stats.last_reply
    # A client that gives up early was still offered the whole job.
    offered = max(options.rate * overload.open_seconds(end), options.calls)
    refused = (stats.refused + stats.faults) / (stats.requests - stats.rejected)
    lost = f"stopped, {missing} unanswered" if stopped and missing else missing
    figures = f"{end - overload.first:7.1f} {answered / offered:7.1%} {refused:8.1%}"
    return f"{case:9} {name:11} {figures}  {lost}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    peers.add_option(parser)
    parser.add_argument("--rate", type=int, default=30, help="the limit, in calls a second")
    parser.add_argument("--seconds", type=float, default=20, help="of work at the full rate")
    parser.add_argument("--deadline", type=float, default=60, help="seconds from the first call")
    parser.add_argument("--latency", type=float, default=0.3)
    parser.add_argument("--window", type=float, default=1, help="seconds' worth of burst allowed")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    options = parser.parse_args()
    options.calls = 2 * math.ceil(options.rate * options.seconds / 2)

    pythons = {"swapjudge": sys.executable} | peers.installed(options.peers)
    print(f"case      client      seconds    used  refused  lost of {options.calls}")
    with ThreadPoolExecutor(2) as pool:
        for line in pool.map(partial(measure, options, pythons), product(options.cases, pythons)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
