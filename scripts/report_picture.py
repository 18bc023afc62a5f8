"""Makes docs/report.png from a simulated run, with Chromium: python scripts/report_picture.py"""

import subprocess
import tempfile
from pathlib import Path

import swapjudge
from swapjudge.testing import SimulatedJudge, SimulatedProvider, synthetic_pairs

PICTURE = Path(__file__).parents[1] / "docs" / "report.png"


def main() -> None:
    models = {"model_a": "heron-2", "model_b": "finch-1"}
    rows = [row | models for row in synthetic_pairs(1000, win_rate=0.6)]
    judge = SimulatedJudge(bias=0.08, noise=0.01, ties=0.01)
    with tempfile.TemporaryDirectory() as folder, SimulatedProvider(judge=judge) as provider:
        out = Path(folder, "run")
        swapjudge.run(rows, judge="openai/simulated", base_url=provider.url, out=out, quiet=True)
        flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=960,1040"]
        flags += ["--disable-background-networking", "--disable-component-update"]
        flags += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += [f"--user-data-dir={Path(folder, 'profile')}", f"--screenshot={PICTURE}"]
        subprocess.run(["chromium", *flags, (out / "report.html").as_uri()], check=True)


if __name__ == "__main__":
    main()
