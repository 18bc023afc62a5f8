"""A real Ray cluster of several nodes on this machine, for the tests and the scaling benchmark."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path


def loopback_only(home):
    """The environment in which Ray talks to no other host."""
    # Without this file, its head asks the cloud metadata addresses, even with statistics off.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


@contextmanager
def cluster_of(nodes):
    """Each node has one CPU. This changes the environment, so it wants a process of its own."""
    with tempfile.TemporaryDirectory() as home:
        os.environ |= loopback_only(home)
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            for _ in range(nodes):
                cluster.add_node(num_cpus=1, include_dashboard=False)
            yield cluster
        finally:
            cluster.shutdown()
