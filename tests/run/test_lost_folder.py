"""The run folder goes, or its journal is swapped, while calls are being paid for."""

import re
import shutil
import sys

import pytest
from support import cli, finish, start, wait_until, write_rows

from swapjudge.testing import synthetic_pairs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows deletes no open file")


@pytest.fixture
def command(provider, flags, tmp_path):
    return ["run", write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(300)), *flags]


@pytest.fixture
def running(provider, command):
    provider.latency = 0.1
    process = start(*command, "--concurrency", 2)
    wait_until(lambda: provider.stats.requests > 6)
    return process


@pytest.mark.slow
@pytest.mark.parametrize("is_reused", [False, True])
def test_a_deleted_folder_stops_the_run_and_its_replies_are_saved(
    provider, command, running, run, out, is_reused
):
    shutil.rmtree(out)
    if is_reused:
        run(synthetic_pairs(2, seed=5), judge="openai/newer")
    newer = {path: path.read_bytes() for path in out.glob("*.json*")}
    stopped = finish(running)
    assert stopped.returncode == 2
    assert provider.stats.billed < 150
    assert {path: path.read_bytes() for path in out.glob("*.json*")} == newer
    provider.latency = 0
    assert cli(*command[:-1], re.search(r"--out (\S+)$", stopped.stderr)[1]).returncode == 0
    assert (provider.stats.billed, provider.stats.billed_again) == (600 + 4 * is_reused, 0)


@pytest.mark.slow
def test_a_copy_in_the_journals_place_gets_the_replies_that_it_lacks(
    provider, command, running, out
):
    shutil.copy(out / "calls.jsonl", out / "copy")
    (out / "copy").replace(out / "calls.jsonl")
    stopped = finish(running)
    assert (stopped.returncode, "replaced by a copy" in stopped.stderr) == (3, True)
    assert provider.stats.billed < 150
    provider.latency = 0
    assert cli(*command).returncode == 0
    assert (provider.stats.billed, provider.stats.billed_again) == (600, 0)
