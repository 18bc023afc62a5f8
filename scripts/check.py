"""Install the development tools into .venv, and run lint, types and tests.

Without arguments it leaves out the tests marked slow. Any arguments go to pytest instead, as in
`-m slow`.
"""

import os
import sys

from environment import EVERY_EXTRA, PROGRAMS, call, exit_on_help, prepare

if __name__ == "__main__":
    exit_on_help(__doc__)
    prepare(EVERY_EXTRA)
    call(PROGRAMS / "ruff", "check")
    call(PROGRAMS / "ruff", "format", "--check")
    call(PROGRAMS / "mypy")
    call(PROGRAMS / "lint-imports", "--no-logo")
    call(PROGRAMS / "python", "-m", "compileall", "-q", "src")  # many tests start a process
    workers = str(min(2 * (os.cpu_count() or 1), 16))  # many tests wait for a timer or a server
    chosen = sys.argv[1:] or ["-m", "not slow"]
    call(PROGRAMS / "pytest", "--quiet", "-n", workers, "--dist", "worksteal", *chosen)
