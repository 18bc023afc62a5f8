"""Take many pairs through mixed faults and repeated kills, and compare with a clean run.

    python scripts/soak.py [--pairs 50000] [--faults 0.1] [--kills 20]
    python scripts/soak.py --pairs 500000 --kills 40 --refusals-every 4

Exits with 1 unless results and figures are the clean run's, the provider's bill is accounted for,
no more calls were billed again than faults and kills explain, and no run took 500 MB. Memory is
measured on Linux only. The clean run goes alongside, on a provider of its own.
"""

import argparse
import filecmp
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from swapjudge.testing import Fault, SimulatedJudge, SimulatedProvider, synthetic_pairs

CONCURRENCY = 256
MOST_MEGABYTES = 500
JUDGE = {"bias": 0.15, "noise": 0.1, "ties": 0.05}
# After each start, swapjudge slows down for these until it sees that they are no rate limit.
REFUSALS = (Fault.RATE_LIMIT, Fault.OVERLOADED)


def peak_megabytes(pid):
    """Of a live process and its children. getrusage would count this script's memory as theirs."""
    process = Path("/proc", str(pid))
    with suppress(OSError):
        if peak := re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text()):
            children = " ".join(file.read_text() for file in process.glob("task/*/children"))
            return int(peak[1]) * 1024 / 1e6 + sum(map(peak_megabytes, children.split()))
    return 0


class Run:
    """One run folder, and the most memory that any start of it took."""

    def __init__(self, pairs, out):
        self.pairs, self.out = pairs, out
        self.megabytes = 0

    def go(self, url, is_due=lambda: False):
        """Returns the exit status, or None if the process was killed because that was due."""
        command = [sys.executable, "-m", "swapjudge", "run", self.pairs, "--out", self.out]
        command += ["--judge", "openai/sim", "--base-url", url, "--price", "1,4", "--quiet"]
        command += ["--budget", "100000", "--timeout", "3", "--concurrency", str(CONCURRENCY)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None:
                    self.megabytes = max(self.megabytes, peak_megabytes(process.pid))
                    if is_due():
                        return None
                    time.sleep(0.02)
                return process.returncode
            finally:
                process.kill()

    def summary(self):
        return json.loads((self.out / "summary.json").read_bytes())


def run_clean(run):
    """Its provider has a process to itself, so as not to slow the other one."""
    serve = [sys.executable, "-m", "swapjudge.testing", *(f"--{k}={v}" for k, v in JUDGE.items())]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as provider:
        try:
            return run.go(provider.stdout.readline().strip())
        finally:
            provider.kill()


def answered(provider):
    stats = provider.stats
    return stats.billed - stats.billed_again


def kill_among_calls(run, provider, due):
    """Returns whether the kill hit, and the seconds until the first new answer."""
    time.sleep(0.3)  # the provider may still be reading the last process's requests
    before, began, start_up = answered(provider), time.monotonic(), 0

    def is_due():
        nonlocal start_up
        if (count := answered(provider)) == before:
            start_up = time.monotonic() - began
        return count >= max(due, before + 1)

    return run.go(provider.url, is_due) is None, start_up


def kill_after(run, provider, seconds):
    due = time.monotonic() + seconds
    return run.go(provider.url, lambda: time.monotonic() > due) is None


def kill_repeatedly(run, provider, options):
    """Most kills fall among the calls, and every fifth in the start-up. Returns how many hit."""
    rng, began, hits = random.Random(options.seed), time.monotonic(), 0
    every_fault = provider.faults
    others = [fault for fault in every_fault if fault not in REFUSALS]
    for number, due in enumerate(sorted(rng.sample(range(2 * options.pairs), options.kills)), 1):
        provider.faults = others if number % options.refusals_every else every_fault
        if number % 5:
            hit, start_up = kill_among_calls(run, provider, due)
            when = f"the start-up took {start_up:.1f} s"
        else:
            hit, when = kill_after(run, provider, rng.uniform(0, start_up)), "in the start-up"
        hits += hit
        elapsed = time.monotonic() - began
        print(
            f"Kill {number} at {elapsed:.0f} s, {answered(provider):,} calls; {when}.", flush=True
        )
    provider.faults = every_fault
    return hits


def write_pairs(path, options):
    rows = synthetic_pairs(options.pairs, win_rate=0.6, seed=options.seed)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=50_000)
    parser.add_argument("--faults", type=float, default=0.1, help="the share of attempts")
    parser.add_argument("--kills", type=int, default=20)
    meaning = "only every Nth start and the last meet 429 and 529; other faults take their share"
    parser.add_argument("--refusals-every", type=int, default=1, metavar="N", help=meaning)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main():
    options, began = parse_options(), time.monotonic()
    faulty = {"fault_share": options.faults, "fault_seed": options.seed, "latency": 0.005}
    provider = SimulatedProvider(judge=SimulatedJudge(**JUDGE), record=False, **faulty)
    with tempfile.TemporaryDirectory() as folder:
        pairs = write_pairs(Path(folder, "pairs.jsonl"), options)
        clean, rough = Run(pairs, Path(folder, "clean")), Run(pairs, Path(folder, "rough"))
        with ThreadPoolExecutor() as pool, provider:
            clean_status = pool.submit(run_clean, clean)
            kills = kill_repeatedly(rough, provider, options)
            statuses = [rough.go(provider.url), clean_status.result()]
        expected, got = clean.summary(), rough.summary()
        is_same = filecmp.cmp(*(run.out / "results.jsonl" for run in (clean, rough)), shallow=False)

    bill, cost = provider.stats, got["cost"]
    print(
        f"{time.monotonic() - began:.0f} s, {bill.requests:,} requests, {bill.faults:,} faults, "
        f"{bill.billed_again:,} calls billed again. The provider's bill is ${bill.usd:.2f}; "
        f"ours is ${cost['usd']:.2f} and ${cost['unconfirmed_usd']:.2f} unconfirmed."
    )
    checks = {
        "both runs end with status 0": statuses == [0, 0],
        f"all {options.kills} kills hit a running process": kills == options.kills,
        "summary.json is the clean run's, but for the cost": got == expected | {"cost": cost},
        "results.jsonl is the clean run's, byte for byte": is_same,
        "each call has one reply": cost["calls"] == 2 * options.pairs,
        "the bill is covered": cost["usd"] - 1e-6
        <= bill.usd
        <= cost["usd"] + cost["unconfirmed_usd"] + 1e-6,
        "repeats are explained": bill.billed_again <= bill.faults + kills * CONCURRENCY,
    }
    if sys.platform == "linux":
        peaks = f"{rough.megabytes:.0f} MB, and {clean.megabytes:.0f} MB in the clean run"
        is_small = all(0 < run.megabytes < MOST_MEGABYTES for run in (clean, rough))
        checks[f"memory stays under {MOST_MEGABYTES} MB: {peaks}"] = is_small
    for name, holds in checks.items():
        print("pass" if holds else "FAIL", name)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
