"""Make .venv with the locked dependencies. Needs nothing but Python 3.11 or later.

python scripts/environment.py [EXTRA,...]
"""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
EVERY_EXTRA = "local,parquet,ray,dev"


def prepare(extras):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"swapjudge needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    lock = ROOT / "requirements.lock"
    wanted = hashlib.sha256(lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed-{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing swapjudge[{extras}] into {VENV}", file=sys.stderr, flush=True)
    if not any(PROGRAMS.glob("pip*")):
        call(sys.executable, "-m", "venv", VENV)
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    call(*pip, "--constraint", lock.name, "--editable", f".[{extras}]")
    stamp.write_text(wanted)


def call(*command):
    process = subprocess.Popen(command, cwd=ROOT)
    while process.returncode is None:
        with suppress(KeyboardInterrupt):  # it got the Ctrl-C too, and may have replies to save
            process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def exit_on_help(text):
    """Asking for help should not start minutes of installing."""
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(text.strip())
        sys.exit()


if __name__ == "__main__":
    exit_on_help(__doc__)
    prepare(sys.argv[1] if len(sys.argv) > 1 else EVERY_EXTRA)
