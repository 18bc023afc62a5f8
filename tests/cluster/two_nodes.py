"""Judges on a two-node cluster while a worker, and then a whole node, is killed.

Each call leaves a line in FOLDER/calls: its node, its process and its texts' checksum.
"""

import os
import signal
import sys
import threading
import time
import zlib
from pathlib import Path

from ray_cluster import cluster_of

import swapjudge
from swapjudge.testing import synthetic_pairs

FOLDER = Path(sys.argv[1])
CALLS, RELEASED = FOLDER / "calls", FOLDER / "released"
ROWS = synthetic_pairs(150)


def verdict(prompt, first, second):
    return zlib.crc32(f"{prompt}{first}{second}".encode()) / 2**32


def logged_verdict(prompt, first, second):
    import ray

    chance = verdict(prompt, first, second)
    with CALLS.open("a") as file:
        file.write(f"{ray.get_runtime_context().get_node_id()} {os.getpid()} {chance}\n")
    time.sleep(0.01 if RELEASED.exists() else 2)  # so that the run outlasts both kills
    return chance


def next_worker_on(node, known):
    while True:
        for name, pid, _ in map(str.split, CALLS.read_text().splitlines()):
            if name == node.node_id and int(pid) != known:
                return int(pid)
        time.sleep(0.02)


def kill_worker_and_node(cluster):
    (node,) = cluster.worker_nodes
    first = next_worker_on(node, None)
    os.kill(first, signal.SIGKILL)
    next_worker_on(node, first)
    cluster.remove_node(node, allow_graceful=False)
    RELEASED.touch()


if __name__ == "__main__":
    CALLS.touch()
    usual = {"judge_name": "checksum", "quiet": True}
    swapjudge.run(ROWS, judge=verdict, out=FOLDER / "alone", **usual)
    with cluster_of(2) as cluster:
        killer = threading.Thread(target=kill_worker_and_node, args=[cluster], daemon=True)
        killer.start()
        swapjudge.run(ROWS, judge=logged_verdict, out=FOLDER / "ray", ray=cluster.address, **usual)
        killer.join(10)
