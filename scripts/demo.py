"""Install swapjudge into .venv, and judge the example pairs with the embedded judge.

Further arguments go to `swapjudge run`.
"""

import sys

from environment import PROGRAMS, call, exit_on_help, prepare

if __name__ == "__main__":
    exit_on_help(__doc__)
    prepare("local")
    run = [PROGRAMS / "swapjudge", "run", "examples/pairs.jsonl"]
    call(*run, "--judge", "local", "--out", "runs/demo", *sys.argv[1:])
