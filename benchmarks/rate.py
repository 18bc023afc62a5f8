"""How much of a provider's rate limit a run uses, and how many of its requests are refused.

    python benchmarks/rate.py [--rate 100] [--seconds 30] [--latency 0.3] [--window 1]

The command line runs against the simulated provider, each in its own process, once told the limit
and once not. The provider sends no limit headers, and the figures are from its own counters.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from swapjudge.testing import synthetic_pairs

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def measure(options, pairs, out, flags):
    """The provider's counters and the run's summary."""
    serve = [sys.executable, "-m", "swapjudge.testing", "--no-limit-headers"]
    serve += [f"--rpm={60 * options.rate}", f"--latency={options.latency}"]
    serve += [f"--window={options.window}"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as provider:
        try:
            url = provider.stdout.readline().strip()
            run = [sys.executable, "-m", "swapjudge", "run", pairs, "--judge", "openai/sim"]
            run += ["--base-url", url, "--out", out, "--json", *flags]
            done = subprocess.run(run, capture_output=True, text=True)
            if done.returncode not in (0, 3):  # 3 leaves pairs pending, which count as lost
                sys.exit(done.stderr)
            with DIRECT.open(url.removesuffix("/v1") + "/stats") as reply:
                return json.load(reply), json.loads(done.stdout)
        finally:
            provider.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rate", type=int, default=100, help="the limit, in calls a second")
    parser.add_argument("--seconds", type=float, default=30, help="of work at the full rate")
    parser.add_argument("--latency", type=float, default=0.3)
    parser.add_argument("--window", type=float, default=1, help="seconds' worth of burst allowed")
    parser.add_argument("--concurrency", type=int, nargs="+", default=[64, 256])
    options = parser.parse_args()

    count = math.ceil(options.rate * options.seconds / 2)
    print("limit      concurrency  seconds    used  refused  pairs lost")
    with tempfile.TemporaryDirectory() as folder:
        pairs = Path(folder, "pairs.jsonl")
        pairs.write_text("".join(json.dumps(pair) + "\n" for pair in synthetic_pairs(count)))
        for concurrency in options.concurrency:
            for name, told in [("given", [f"--rpm={60 * options.rate}"]), ("not given", [])]:
                out = Path(folder, f"{name} {concurrency}")
                flags = [f"--concurrency={concurrency}", *told]
                stats, summary = measure(options, pairs, out, flags)
                seconds = stats["last_reply"] - stats["first_request"]
                used = (stats["billed"] - stats["billed_again"]) / seconds / options.rate
                refused = stats["refused"] / stats["requests"]
                lost = count - summary["pairs"]["judged"]
                figures = f"{seconds:8.1f} {used:7.1%} {refused:8.1%} {lost:11}"
                print(f"{name:10} {concurrency:11} {figures}", flush=True)


if __name__ == "__main__":
    main()
