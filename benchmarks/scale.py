"""The engine at its extremes: ten times the pairs, reused calls, a slow provider, and --help.

python benchmarks/scale.py [size] [reuse] [latency] [help]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import canned_server, engine, write_pairs


def size(folder):
    rates = []
    with canned_server(0.005) as url:
        for count in (50_000, 500_000, 50_000):  # before and after, as a machine's speed drifts
            run = engine(write_pairs(folder / "pairs.jsonl", count), url, folder / "run", 256)
            shutil.rmtree(folder / "run")
            rates.append(run.rate)
            print(
                f"{count:,} pairs: {run.rate:,.0f} calls/s, first call after {run.first_call:.1f} "
                f"s, {run.whole:.1f} s in all, {run.megabytes:.0f} MB"
            )
    print(f"The larger runs at {2 * rates[1] / (rates[0] + rates[2]):.2f} of the smaller's rate.")


def reuse(folder):
    pairs = write_pairs(folder / "pairs.jsonl", 50_000)
    with canned_server(0.005) as url:
        first = engine(pairs, url, folder / "first", 256, "--limit", 49_900)
        second = engine(pairs, url, folder / "second", 256, "--reuse", folder / "first")
    print(
        f"Reusing 50,000 pairs with {second.calls} calls left: {second.whole:.1f} s and "
        f"{second.megabytes:.0f} MB, against {first.whole:.1f} s and {first.megabytes:.0f} MB."
    )


def latency(folder, seconds=2, in_flight=2000):
    with canned_server(seconds) as url:
        run = engine(write_pairs(folder / "pairs.jsonl", 50_000), url, folder / "run", in_flight)
    print(
        f"{seconds} s latency, {in_flight:,} in flight, {run.calls:,} calls: {run.rate:.0f} "
        f"calls/s, {run.rate * seconds / in_flight:.1%} of the ideal rate."
    )


def help_(_):
    def timed(*arguments):
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - began

    for arguments in (["--help"], ["run", "--help"]):
        seconds = median(timed("-m", "swapjudge", *arguments) for _ in range(9))
        print(f"swapjudge {' '.join(arguments)}: {seconds:.2f} s")
    print(f"Python alone: {median(timed('-c', '') for _ in range(9)):.2f} s")


if __name__ == "__main__":
    parts = {"size": size, "reuse": reuse, "latency": latency, "help": help_}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
