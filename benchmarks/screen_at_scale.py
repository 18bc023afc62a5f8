"""A large screen from end to end over HTTP, and the peak memory of the swapjudge process.

    python benchmarks/screen_at_scale.py [--candidates 100] [--prompts 2000] [--bytes 1000]

It exits with 1 above --limit megabytes, or if the report offline differs. Needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from random import Random

STRATA = ("code", "maths", "writing", "chat")
MEGABYTE = 10**6 if sys.platform == "darwin" else 10**6 / 1024  # in ru_maxrss's unit


def write_answers(folder, candidates, prompts, size):
    """Strengths are evenly spread around the baseline's, so the best few are close."""
    folder.mkdir()
    strengths = {f"m{i:03}": 2 * i / (candidates - 1) - 1 for i in range(candidates)}
    filler = " and so on" * (size // 10)
    for model, strength in (strengths | {"base": 0}).items():
        noise = Random(model)
        with (folder / f"{model}.jsonl").open("w", encoding="utf-8") as file:
            for n in range(prompts):
                quality = noise.gauss(strength, 1)
                row = {
                    "id": f"q{n}",
                    "prompt": f"Question {n}?{filler[: size // 4]}",
                    "answer": f"{model} on {n}, quality={quality:.4f}{filler}",
                    "stratum": STRATA[n % len(STRATA)],
                }
                file.write(json.dumps(row) + "\n")


def measured(name, *arguments):
    """Runs swapjudge, and gives its summary and its peak memory."""
    began = time.monotonic()
    command = [sys.executable, "-m", "swapjudge", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} ended with {os.waitstatus_to_exitcode(status)}")
    peak, cpu = usage.ru_maxrss / MEGABYTE, usage.ru_utime + usage.ru_stime
    print(f"{name:8}{peak:5.0f} MB {cpu:6.1f} s of CPU {time.monotonic() - began:6.1f} s in all")
    return json.loads(output), peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--candidates", type=int, default=100)
    parser.add_argument("--prompts", type=int, default=2000)
    parser.add_argument("--bytes", type=int, default=1000, help="of each answer")
    parser.add_argument("--limit", type=float, default=400)
    options, flags = parser.parse_known_args()
    serve = [sys.executable, "-m", "swapjudge.testing", "--bias", "0.05", "--noise", "0.05"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as provider,
    ):
        try:
            url = provider.stdout.readline().strip()
            answers, out = Path(scratch, "answers"), Path(scratch, "run")
            write_answers(answers, options.candidates, options.prompts, options.bytes)
            command = ["screen", answers, "--baseline", "base", "--out", out, "--quiet", *flags]
            command += ["--judge", "openai/sim", "--base-url", url, "--price", "1,4"]
            runs = [
                measured("screen", *command),
                measured("resume", *command),
                measured("report", "report", out),
            ]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            bill = json.load(direct.open(url.removesuffix("/v1") + "/stats"))
        finally:
            provider.terminate()
    summaries, peaks = zip(*runs, strict=True)
    print(*summaries[0]["sentences"], sep="\n")
    print(
        f"{summaries[0]['screen']['rounds']} rounds; the provider billed {bill['billed']:,} calls"
    )
    return int(max(peaks) > options.limit or any(each != summaries[0] for each in summaries))


if __name__ == "__main__":
    sys.exit(main())
