"""A compute-bound judge in one process, and on Ray clusters of one node a core.

    python benchmarks/ray_scaling.py [--pairs 200] [--nodes 1 2]

Rates run from the first call's start to the last one's end, so they leave out Ray's start-up.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import swapjudge
from swapjudge.testing import synthetic_pairs

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from ray_cluster import cluster_of


def measure(pairs, nodes):
    with tempfile.TemporaryDirectory() as folder:
        times = Path(folder, "times")

        def busy(prompt, first, second):
            began = time.time()
            sum(number * number for number in range(1_500_000))
            with times.open("a") as file:
                file.write(f"{began} {time.time()}\n")
            return "first"

        with cluster_of(nodes) if nodes else nullcontext() as cluster:
            began, address = time.time(), cluster and cluster.address
            rows, out = synthetic_pairs(pairs), Path(folder, "run")
            summary = swapjudge.run(rows, judge=busy, out=out, ray=address, quiet=True).summary
            whole = time.time() - began
        stamps = list(map(float, times.read_text().split()))
    return summary.cost.calls / (max(stamps) - min(stamps)), whole


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1, os.cpu_count()])
    options = parser.parse_args()
    print("nodes   calls/s  of one process  whole run s")
    alone = None
    for nodes in [0, *options.nodes]:
        rate, whole = measure(options.pairs, nodes)
        alone = alone or rate
        print(f"{nodes or 'no Ray':<7} {rate:7.1f} {rate / alone:15.2f} {whole:12.1f}", flush=True)


if __name__ == "__main__":
    main()
