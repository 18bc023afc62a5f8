"""Release 0.1 refuses each folder of a later format, which it would otherwise misread."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASED = "221b9e9"
OPEN_EACH = """
import json, sys, swapjudge
def opened(folder):
    try:
        return swapjudge.load(folder).summary.status
    except swapjudge.SettingsError as error:
        return str(error)
print(json.dumps([swapjudge.__file__, *map(opened, sys.argv[1:])]))
"""


@pytest.fixture
def released(tmp_path):
    command = ["git", "archive", RELEASED, "src"]
    made = shutil.which("git") and subprocess.run(
        command, cwd=HERE.parents[1], capture_output=True, check=False
    )
    if not made or made.returncode:
        pytest.skip("this is no clone with the history of release 0.1")
    with tarfile.open(fileobj=io.BytesIO(made.stdout)) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "src"


def test_it_opens_its_own_format_and_refuses_the_next(released, tmp_path):
    own = shutil.copytree(HERE / "format-1/run", tmp_path / "own")
    later = shutil.copytree(HERE / "format-2", tmp_path / "later")
    folders = sorted(path.parent for path in later.glob("*/run.json"))
    assert {"judges", "criteria"} <= {folder.name for folder in folders}

    command = [sys.executable, "-c", OPEN_EACH, own, *folders]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(released)})
    module, status, *refusals = json.loads(printed)
    assert Path(module).is_relative_to(released) and status == "complete"
    assert [r for r in refusals if "format 2" not in r] == []
