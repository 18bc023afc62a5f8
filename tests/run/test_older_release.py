"""A new folder that says format 1 opens in release 0.1."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from frozen.test_older_release import OPEN_EACH, released  # noqa: F401 - a fixture

import swapjudge

FROZEN = Path(__file__).parents[1] / "frozen" / "format-1"


@pytest.mark.slow
def test_it_opens_what_its_own_commands_make_today(released, tmp_path, provider):  # noqa: F811
    jobs = json.loads((FROZEN / "jobs.json").read_bytes())
    for name, (command, source, settings) in jobs.items():
        if command != "import_run":
            settings |= {"judge": "openai/sim", "base_url": provider.url}
        getattr(swapjudge, command)(FROZEN / source, out=tmp_path / name, quiet=True, **settings)

    command = [sys.executable, "-c", OPEN_EACH, *(tmp_path / name for name in jobs)]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(released)})
    module, *statuses = json.loads(printed)
    assert Path(module).is_relative_to(released)
    assert statuses == ["complete"] * len(jobs)
