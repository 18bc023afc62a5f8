"""Finds the other tools that the benchmarks measure, and cuts them off from the network."""

import os
import shutil
import socket
import subprocess
import sys

MODULES = {
    "lm-deluge": "lm_deluge",
    "Curator": "bespokelabs",
    "Inspect": "inspect_ai",
    "openai SDK": "openai",
}


def add_option(parser):
    meaning = "a Python that has some peers; repeatable, and each peer runs in the first to have it"
    parser.add_argument("--peers", action="append", default=[], metavar="PYTHON", help=meaning)


def installed(pythons):
    """The Python of each peer. Call it first: it may start the benchmark again."""
    if not pythons:
        return {}
    leave_only_loopback()
    found = {}
    for name, module in MODULES.items():
        if python := next((python for python in pythons if has(python, module)), None):
            found[name] = python
        else:
            print(f"{name} is not installed.")
    return found


def has(python, module):
    look = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    return subprocess.call([python, "-c", look]) == 0


def leave_only_loopback():
    """Start again in an empty network namespace, since native code bypasses an audit hook."""
    others = [name for _, name in socket.if_nameindex() if name != "lo"]
    if not others:
        return
    if "BENCHMARK_UNSHARED" in os.environ or not (shutil.which("unshare") and shutil.which("ip")):
        sys.exit(
            f"Peers run only where loopback is the one interface, and here is also {others[0]}. "
            "Use Linux with unshare and ip, or a container with no network."
        )
    os.environ["BENCHMARK_UNSHARED"] = "1"
    shell = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.argv]
    os.execvp("unshare", ["unshare", "--map-root-user", "--net", *shell])
