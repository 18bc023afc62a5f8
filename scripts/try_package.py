"""Install a wheel and a git URL of the last commit outside the checkout, and run every command.

Both get the base install alone, so this also shows what a missing extra says.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
USE = """
import os, pathlib, subprocess, sys
import swapjudge
from swapjudge.cli.overview import EXAMPLES
from swapjudge.testing import SimulatedProvider, synthetic_pairs

assert "site-packages" in swapjudge.__file__, swapjudge.__file__
program = pathlib.Path(sys.executable).with_name("swapjudge")
with SimulatedProvider() as provider:
    usual = {"judge": "openai/sim", "base_url": provider.url, "quiet": True}
    for prompt in ("default", "verdict", "graded", "json", "token", "dutch"):
        result = swapjudge.run(synthetic_pairs(20), out=prompt, prompt=prompt, **usual)
        assert result.summary.pairs.judged == 20, result
    assert "<style" in (result.folder / "report.html").read_text("utf-8")
    swapjudge.run(synthetic_pairs(20), out="again", reuse="default", **usual)
    assert swapjudge.trend("default", "again", out="trend.html").passed
    environment = os.environ | {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "none"}
    for example in EXAMPLES.values():
        command = [program, *example.split()[1:]]
        done = subprocess.run(command, capture_output=True, env=environment)
        assert done.returncode == 0, done

pathlib.Path("pairs.csv").write_text("prompt,answer_a,answer_b\\nWhy?,So.,No.\\n")
done = subprocess.run([program, "run", "pairs.csv", "--out", "local"], capture_output=True)
assert done.returncode == 2 and b"[local]" in done.stderr, done
"""


def main():
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    with tempfile.TemporaryDirectory() as scratch:
        venv = Path(scratch, "venv")
        python = venv / ("Scripts" if os.name == "nt" else "bin") / "python"
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", scratch, ROOT], check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        pip[0] = python
        for name, source in {"wheel": wheel, "git URL": f"git+{ROOT.as_uri()}"}.items():
            lock = ROOT / "requirements.lock"
            subprocess.run([*pip, "install", "--constraint", lock, source], check=True)
            folder = Path(scratch, name)
            shutil.copytree(ROOT / "examples", folder / "examples")
            subprocess.run([python, "-c", USE], cwd=folder, check=True)
            subprocess.run([*pip, "uninstall", "--yes", "swapjudge"], check=True)
            print(f"The {name} installs and runs.")


if __name__ == "__main__":
    main()
