"""Run a command beside a real llama-server, whose address is in SWAPJUDGE_TEST_LLAMA_URL.

    python scripts/llama_server.py -- pytest tests/local/test_llama_server.py

Whatever is missing, the server or its model, is put under .tools/.
"""

import argparse
import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from write_gguf import write_gguf

from swapjudge.errors import SettingsError
from swapjudge.judges.local.prepare import fetch

TOOLS = Path(__file__).resolve().parents[1] / ".tools"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
HOST = "127.0.0.1"
SLOTS = 2
TOKENS_PER_SLOT = 2048
START_SECONDS = 180


def server_program() -> str:
    prefix = TOOLS / "llama.cpp"
    folders = [prefix / "bin", prefix / "Library" / "bin", *os.get_exec_path()]
    path = os.pathsep.join(map(str, folders))
    if not shutil.which("llama-server", path=path):
        if not shutil.which("micromamba"):
            sys.exit("Install either llama.cpp's llama-server or micromamba, which can fetch it.")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
        subprocess.run([*create, "--channel", "conda-forge", "llama.cpp=*=cpu*"], check=False)
    return shutil.which("llama-server", path=path) or sys.exit("Could not install llama.cpp.")


def model_file() -> Path:
    target = TOOLS / f"{Path(MODEL).name}.gguf"
    if not target.exists():
        partial = target.with_suffix(".partial")
        try:
            write_gguf(fetch(MODEL), partial)
        except SettingsError as error:
            sys.exit(f"Cannot use {MODEL}: {error}")
        partial.replace(target)
    return target


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def becomes_healthy(server: subprocess.Popen, port: int) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), closing(http.client.HTTPConnection(HOST, port, timeout=5)) as link:
            link.request("GET", "/health")
            if link.getresponse().status == 200:
                return True
        time.sleep(0.2)
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", nargs="+", help="what to run, after --")
    command = parser.parse_args().command
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    TOOLS.mkdir(exist_ok=True)
    serve = [server_program(), "--model", model_file()]
    serve += ["--parallel", str(SLOTS), "--ctx-size", str(SLOTS * TOKENS_PER_SLOT)]
    serve += ["--threads", "1"]  # more threads wait on each other when tests fill the cores
    port, log = free_port(), TOOLS / "llama-server.log"
    serve += ["--host", HOST, "--port", str(port)]
    with log.open("wb") as output, subprocess.Popen(serve, stdout=output, stderr=output) as server:
        try:
            if not becomes_healthy(server, port):
                sys.exit(f"llama-server did not start:\n{log.read_text(errors='replace')[-3000:]}")
            url = f"http://{HOST}:{port}/v1"
            return subprocess.call(command, env=os.environ | {"SWAPJUDGE_TEST_LLAMA_URL": url})
        finally:
            server.kill()


if __name__ == "__main__":
    sys.exit(main())
