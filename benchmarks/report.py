"""Time, memory and page size of `swapjudge report` on a large run.

    python benchmarks/report.py [--pairs 50000] [--size 4000] [--reply 1200] [--keep FOLDER]

The run folder comes from a real run against the simulated provider, which takes far longer than the
report; --keep saves it for next time. The report runs in a process of its own, start-up included.
The ratio is to a process that only parses every line of the folder's journal and inputs.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from swapjudge.testing import SimulatedProvider, synthetic_pairs

PARSE = """
import orjson, pathlib, sys
run = pathlib.Path(sys.argv[1])
for path in [run / "calls.jsonl", *run.glob("inputs/*.jsonl")]:
    for line in path.open("rb", buffering=2**20):
        orjson.loads(line)
"""
REASON = "Assistant A covers the main point, and Assistant B adds an example to it. "


def rows(options):
    """Candidates against one baseline, in twenty strata, with a tenth of the pairs labelled."""
    rng = random.Random(0)
    for index, row in enumerate(synthetic_pairs(options.pairs, win_rate=0.6)):
        prompt, model = divmod(index, options.models)
        label = "a" if row["answer_a"] > row["answer_b"] else "b"
        answers = {
            side: row[side] + " and so on" * rng.randrange(options.size // 10 + 1)
            for side in ("answer_a", "answer_b")
        }
        yield {
            "id": row["id"],
            "prompt": f"Question {prompt}?",
            "stratum": f"topic {prompt % 20}",
            "model_a": f"candidate-{model}",
            "model_b": "baseline",
            "label": label if rng.random() < 0.1 else None,
            **answers,
        }


def measure(*arguments):
    """Seconds, CPU seconds and peak megabytes of a Python process. Needs a Unix."""
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {' '.join(map(str, arguments))} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak


def make_run(options, out):
    reasons = REASON * (options.reply // len(REASON))

    def reply(request):
        """Honest, but for a fifth of the calls, in which the first answer wins."""
        first, second = (part[:4] for part in request.text.split("quality=")[1:])
        biased = random.Random(request.key).random() < 0.2
        return f"{reasons}\nFinal verdict: [[{'A' if biased or first > second else 'B'}]]"

    with tempfile.TemporaryDirectory() as folder:
        pairs = Path(folder, "pairs.jsonl")
        with pairs.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows(options))
        with SimulatedProvider(record=False, script=reply) as provider:
            judge = ["--judge", "openai/sim", "--base-url", provider.url, "--price", "1,4"]
            measure("-m", "swapjudge", "run", pairs, *judge, "--out", out, "--quiet")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=50_000)
    parser.add_argument("--models", type=int, default=10, help="candidates against the baseline")
    parser.add_argument("--size", type=int, default=4000, help="mean bytes of a pair's answers")
    parser.add_argument("--reply", type=int, default=1200, help="bytes of a judge's reply")
    parser.add_argument("--keep", type=Path, help="a run folder to make, or to use again")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        out = options.keep or Path(scratch, "run")
        if not (out / "summary.json").exists():
            # A child's peak memory starts at its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as maker:
                maker.submit(make_run, options, out).result()
        parsing = min(measure("-c", PARSE, out)[1] for _ in range(3))
        seconds, cpu, peak = min(measure("-m", "swapjudge", "report", out) for _ in range(3))
        page = (out / "report.html").read_bytes()
        pairs = json.loads((out / "summary.json").read_bytes())["pairs"]["judged"]
    print(f"{pairs:,} pairs, best of 3")
    print(f"time    {seconds:.1f} s, {cpu:.1f} s of CPU, {cpu / parsing:.1f} x parsing the folder")
    print(f"memory  {peak:.0f} MB at the peak")
    print(f"page    {len(page) / 1e6:.1f} MB")
    for notice in re.findall(r"This page holds[^.]*\.", page.decode()):
        print(f"        {notice}")


if __name__ == "__main__":
    main()
