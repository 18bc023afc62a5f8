"""Take many pairs through mixed faults and repeated kills, and compare with a clean run.

    python scripts/soak.py [--pairs 50000] [--faults 0.1] [--kills 20]

Exits with 1 unless results and figures are the clean run's, the provider's bill is accounted for,
and no more calls were billed again than faults and kills explain.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from swapjudge.testing import SimulatedJudge, SimulatedProvider, synthetic_pairs

CONCURRENCY = 256
JUDGE = SimulatedJudge(bias=0.15, noise=0.1, ties=0.05)


def start(provider, pairs, out):
    command = [sys.executable, "-m", "swapjudge", "run", pairs, "--out", out, "--quiet"]
    command += ["--judge", "openai/sim", "--base-url", provider.url, "--price", "1,4"]
    command += ["--budget", "100000", "--timeout", "3", "--concurrency", str(CONCURRENCY)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def kill_repeatedly(provider, pairs, out, calls, kills, rng):
    """Most kills fall among the calls, and every fifth in the start-up. Returns how many hit."""
    hits = 0
    for number, due in enumerate(sorted(rng.sample(range(calls), kills)), 1):
        process = start(provider, pairs, out)
        if number % 5 == 0:
            time.sleep(rng.uniform(0.2, 3))
        else:
            due = max(due, len(provider.times_billed) + 1)
            while len(provider.times_billed) < due and process.poll() is None:
                time.sleep(0.005)
        hits += process.poll() is None
        process.kill()
        process.wait()
        print(f"Kill {number}, after {len(provider.times_billed):,} calls.", flush=True)
    return hits


def outcome(out):
    summary = json.loads((out / "summary.json").read_bytes())
    return summary.pop("cost"), summary, (out / "results.jsonl").read_bytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=50_000)
    parser.add_argument("--faults", type=float, default=0.1, help="the share of attempts")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        pairs, clean, rough = (Path(folder, name) for name in ("pairs.jsonl", "clean", "rough"))
        rows = synthetic_pairs(options.pairs, win_rate=0.6, seed=options.seed)
        pairs.write_text("".join(json.dumps(row) + "\n" for row in rows))
        with SimulatedProvider(judge=JUDGE, record=False) as provider:
            statuses = [start(provider, pairs, clean).wait()]
        faulty = {"fault_share": options.faults, "fault_seed": options.seed, "latency": 0.005}
        with SimulatedProvider(judge=JUDGE, record=False, **faulty) as provider:
            rng, began = random.Random(options.seed), time.monotonic()
            kills = kill_repeatedly(provider, pairs, rough, 2 * len(rows), options.kills, rng)
            statuses.append(start(provider, pairs, rough).wait())
            bill = provider.stats
        (_, *expected), (cost, *got) = outcome(clean), outcome(rough)

    print(
        f"{time.monotonic() - began:.0f} s, {bill.requests:,} requests, {bill.faults:,} faults, "
        f"{bill.billed_again:,} calls billed again. The provider's bill is ${bill.usd:.2f}; "
        f"ours is ${cost['usd']:.2f} and ${cost['unconfirmed_usd']:.2f} unconfirmed."
    )
    checks = {
        "both runs end with status 0": statuses == [0, 0],
        f"all {options.kills} kills hit a running process": kills == options.kills,
        "summary.json is the clean run's, but for the cost": got[0] == expected[0],
        "results.jsonl is the clean run's, byte for byte": got[1] == expected[1],
        "each call has one reply": cost["calls"] == 2 * len(rows),
        "the bill is covered": cost["usd"] - 1e-6
        <= bill.usd
        <= cost["usd"] + cost["unconfirmed_usd"] + 1e-6,
        "repeats are explained": bill.billed_again <= bill.faults + kills * CONCURRENCY,
    }
    for name, holds in checks.items():
        print("pass" if holds else "FAIL", name)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
