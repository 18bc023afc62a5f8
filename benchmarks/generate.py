"""`swapjudge generate` beside a bare aiohttp loop, on one loopback server.

    python benchmarks/generate.py [--prompts 50000] [--rounds 3] [--answer-bytes 2000]

Requests are 3 KB, latency is 5 ms and 256 calls are in flight. The journal, a budget and live
progress are all on. The two take turns, and each figure is the median of the rounds.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from clients import SYSTEM, USER
from harness import HERE, canned_server, measure

IN_FLIGHT = 256


def write_prompts(path, count):
    with path.open("w", encoding="utf-8") as file:
        for n in range(count):
            row = {"id": n, "stratum": f"s{n % 5}", "prompt": f"{USER}{n}"}
            file.write(json.dumps(row) + "\n")
    return path


def generate(prompts, url, out):
    command = [sys.executable, "-m", "swapjudge", "generate", prompts, "--out", out]
    command += ["--model", "openai/canned", "--system", SYSTEM, "--base-url", url]
    command += ["--concurrency", IN_FLIGHT, "--price", "1,4", "--budget", 10**6]
    return measure(command, url, TTY_COMPATIBLE="1")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--prompts", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--answer-bytes", type=int, default=2000)
    options = parser.parse_args()

    ours, bare = [], []
    with tempfile.TemporaryDirectory() as folder, canned_server(0.005, options.answer_bytes) as url:
        prompts = write_prompts(Path(folder, "prompts.jsonl"), options.prompts)
        out = Path(folder, "run")
        loop = [sys.executable, HERE / "clients.py", "bare loop", url, options.prompts, IN_FLIGHT]
        for _ in range(options.rounds):
            ours.append(generate(prompts, url, out))
            with (out / "answers.jsonl").open("rb") as file:
                if (written := sum(1 for _ in file)) != options.prompts:
                    sys.exit(f"answers.jsonl has {written} lines")
            shutil.rmtree(out)
            bare.append(measure(loop, url))

    print("client      calls  request B  calls/s  of bare loop (range)  process s  peak MB")
    for name, rounds in (("generate", ours), ("bare loop", bare)):
        ratios = [run.rate / other.rate for run, other in zip(rounds, bare, strict=True)]
        rate, whole, megabytes = (
            median(getattr(run, figure) for run in rounds)
            for figure in ("rate", "whole", "megabytes")
        )
        print(
            f"{name:9} {rounds[0].calls:7} {rounds[0].request_bytes:10.0f} {rate:8.0f} "
            f"{median(ratios):7.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
            f"{whole:9.1f} {megabytes:8.0f}"
        )


if __name__ == "__main__":
    main()
