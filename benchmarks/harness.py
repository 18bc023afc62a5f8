"""What the speed benchmarks share: the server, the pairs, and measuring a process. POSIX only."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# With the default prompt's own text, a request comes to 3 KB.
QUESTION = "Explain how a tide table is worked out, and what can make it wrong. " * 2
ANSWER = "The pull of the moon is split into waves whose periods are known.\n" * 15


@dataclass
class Measured:
    calls: int
    request_bytes: float
    sending: float
    """Seconds from the first request to the last reply, as the server saw them."""
    first_call: float
    """Seconds from the start of the process."""
    whole: float
    megabytes: float

    @property
    def rate(self):
        return self.calls / self.sending


@contextmanager
def canned_server(latency, reply_bytes=0):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 8192 if hard == resource.RLIM_INFINITY else min(8192, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    command = [sys.executable, HERE / "canned_server.py", str(latency), str(reply_bytes)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def write_pairs(path, count):
    with path.open("w", encoding="utf-8") as file:
        for n in range(count):
            texts = {"prompt": QUESTION, "answer_a": f"A: {ANSWER}", "answer_b": f"B: {ANSWER}"}
            row = {"id": n, "stratum": f"s{n % 5}"} | {k: f"{v} ({n})" for k, v in texts.items()}
            file.write(json.dumps(row) + "\n")
    return path


def engine(pairs, url, out, concurrency, *flags, **variables):
    """With the journal, a budget and live progress all on."""
    command = [sys.executable, "-m", "swapjudge", "run", pairs, "--out", out]
    command += ["--judge", "openai/canned", "--base-url", url, "--concurrency", concurrency]
    command += ["--price", "1,4", "--budget", 10**6, *flags]
    return measure(command, url, TTY_COMPATIBLE="1", **variables)


def measure(command, url, **variables):
    with tempfile.TemporaryFile() as output:
        began = time.time()
        environment = os.environ | {"no_proxy": "127.0.0.1", "TERM": "xterm"} | variables
        options = {"stdout": output, "stderr": output, "env": environment}
        with subprocess.Popen(list(map(str, command)), **options) as process:
            _, status, usage = os.wait4(process.pid, 0)
        whole = time.time() - began
        if os.waitstatus_to_exitcode(status) not in (0, 3):  # 3 is a run with --limit
            output.seek(0)
            sys.exit(output.read()[-3000:].decode(errors="replace"))
    with DIRECT.open(url) as reply:
        seen = json.load(reply)
    return Measured(
        calls=seen["calls"],
        request_bytes=seen["size"] / seen["calls"],
        sending=seen["last"] - seen["first"],
        first_call=seen["first"] - began,
        whole=whole,
        megabytes=usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    )
