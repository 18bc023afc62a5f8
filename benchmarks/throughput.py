"""The whole engine beside a bare aiohttp loop and any installed peers, on one loopback server.

    python benchmarks/throughput.py [--pairs 50000] [--rounds 3] [--peers PYTHON]... [--before DIR]

Prompts are 3 KB, latency is 5 ms and 256 calls are in flight. The clients take turns, and each
figure is the median of the rounds. A ratio is taken within each round.
"""

import argparse
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import peers
from harness import HERE, canned_server, engine, measure, write_pairs

IN_FLIGHT = 256
PAIRS = 50_000
LEFT = 100
NO_LIMIT = 10**9
# The calls that take a peer about 10 s to send, and the calls in flight that suit it best. The
# calls shrink with --pairs.
PEERS = {
    "lm-deluge": (15_000, IN_FLIGHT),
    "Curator": (6_000, IN_FLIGHT),
    "Inspect": (800, 32),
    "openai SDK": (4_500, 32),
}


def take_turns(options, pythons, folder, url):
    """The rounds of each client, and those of each engine's nearly finished run."""
    pairs, out = write_pairs(folder / "pairs.jsonl", options.pairs), folder / "run"
    engines = {"swapjudge": {}}
    if options.before:
        engines["before"] = {"PYTHONPATH": str(options.before / "src")}
    clients = {"bare loop": (sys.executable, 2 * options.pairs, IN_FLIGHT)}
    for name, python in pythons.items():
        calls, in_flight = PEERS[name]
        calls = max(in_flight, calls * min(options.pairs, PAIRS) // PAIRS)
        clients[name] = (python, calls, in_flight, NO_LIMIT)

    for name, variables in engines.items():
        engine(pairs, url, folder / name, IN_FLIGHT, "--limit", options.pairs - LEFT, **variables)
    runs, resumes = defaultdict(list), defaultdict(list)
    for _ in range(options.rounds):
        for name, variables in engines.items():
            shutil.copytree(folder / name, out)
            resumes[name].append(engine(pairs, url, out, IN_FLIGHT, **variables))
            shutil.rmtree(out)
            runs[name].append(engine(pairs, url, out, IN_FLIGHT, **variables))
            shutil.rmtree(out)
        for name, (python, *sizes) in clients.items():
            runs[name].append(measure([python, HERE / "clients.py", name, url, *sizes], url))
    return runs, resumes


def spread(ratios):
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def show(runs, resumes):
    def with_bare(rounds):
        return zip(rounds, runs["bare loop"], strict=True)

    print("client        calls  request B  calls/s  of bare loop (range)  process s  peak MB")
    for name, rounds in runs.items():
        ratios = [run.rate / bare.rate for run, bare in with_bare(rounds)]
        rate, whole, megabytes = (
            median(getattr(run, figure) for run in rounds)
            for figure in ("rate", "whole", "megabytes")
        )
        print(
            f"{name:11} {rounds[0].calls:7} {rounds[0].request_bytes:10.0f} {rate:8.0f} "
            f"{spread(ratios):>21} {whole:10.1f} {megabytes:8.0f}"
        )
    for name, rounds in resumes.items():
        speeds = [bare.whole / run.whole for run, bare in with_bare(runs[name])]
        waits = [run.first_call / bare.whole for run, bare in with_bare(rounds)]
        print(f"{name}: the whole process runs at {spread(speeds)} of the bare loop's speed.")
        print(
            f"{name}: with {rounds[0].calls} calls left, the first goes after "
            f"{median(run.first_call for run in rounds):.1f} s, "
            f"{spread(waits)} of the bare loop's whole time."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=PAIRS)
    parser.add_argument("--rounds", type=int, default=3)
    peers.add_option(parser)
    parser.add_argument("--before", type=Path, help="another checkout, to measure beside this one")
    options = parser.parse_args()
    if options.pairs <= LEFT:
        parser.error(f"--pairs must be over {LEFT}, which a nearly finished run has left")

    pythons = peers.installed(options.peers)
    with tempfile.TemporaryDirectory() as folder, canned_server(0.005) as url:
        show(*take_turns(options, pythons, Path(folder), url))


if __name__ == "__main__":
    main()
