import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from local.tiny_llama import write_checkpoint
from ray_cluster import loopback_only
from support import cli, read_rows, write_rows

import swapjudge
from swapjudge.testing import synthetic_pairs

needs_ray = pytest.mark.skipif(
    sys.platform == "win32" or not find_spec("ray"), reason="needs the ray extra, and POSIX signals"
)


def python(*arguments, home):
    scripts = Path(__file__).parents[2] / "scripts"
    path = os.pathsep.join([str(scripts), str(Path(swapjudge.__file__).parents[1])])
    environment = os.environ | loopback_only(home) | {"PYTHONPATH": path}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=280
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@needs_ray
def test_a_killed_worker_and_a_killed_node_change_no_result(tmp_path):
    python(Path(__file__).with_name("two_nodes.py"), tmp_path, home=tmp_path)
    assert (tmp_path / "released").exists()
    for name in ("results.jsonl", "summary.json"):
        assert (tmp_path / "ray" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()
    calls = [line.split() for line in (tmp_path / "calls").read_text().splitlines()]
    nodes, workers, checksums = map(set, zip(*calls, strict=True))
    lost = [line for line in read_rows(tmp_path / "ray/calls.jsonl") if line["type"] == "error"]
    assert (len(nodes), len(checksums)) == (2, 300)
    assert len(workers) >= 3
    assert 0 < len(calls) - 300 <= len(lost), "a call was repeated behind the journal's back"


@pytest.mark.slow
@needs_ray
def test_the_embedded_judge_on_a_local_cluster_gives_the_same_results(tmp_path):
    write_checkpoint(tmp_path / "tiny", max_position_embeddings=1024)
    pairs = write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(6))
    environment = os.environ | loopback_only(tmp_path) | {"SWAPJUDGE_CACHE": str(tmp_path / "c")}
    command = ["run", pairs, "--judge", f"local/{tmp_path / 'tiny'}", "--json", "--out"]
    spread = cli(*command, tmp_path / "ray", "--ray", env=environment)
    alone = cli(*command, tmp_path / "alone", env=environment)
    assert json.loads(spread.stdout)["pairs"]["judged"] == 6
    assert spread.stdout == alone.stdout


@pytest.mark.slow
@needs_ray
def test_a_judge_that_cannot_reach_the_workers_is_named_as_the_cause(tmp_path):
    program = """
import os, sys, threading, swapjudge
del os.environ["RAY_USAGE_STATS_ENABLED"]  # for swapjudge to switch off
lock = threading.Lock()
def locked(prompt, first, second):
    with lock:
        return "first"
rows = [{"prompt": "?", "answer_a": "a", "answer_b": "b"}]
try:
    swapjudge.run(rows, judge=locked, out=sys.argv[1], ray=True)
except swapjudge.SettingsError as error:
    print(error)
print(sorted(name for name in os.environ if name.startswith("RAY_")))
"""
    printed = python("-c", program, tmp_path / "run", home=tmp_path)
    assert "pickle" in printed
    assert printed.splitlines()[-1] == "['RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER']"


@pytest.mark.slow
def test_a_providers_model_is_not_put_on_a_cluster(run):
    with pytest.raises(swapjudge.SettingsError, match="--ray does not apply"):
        run(synthetic_pairs(1), ray=True)


@pytest.mark.slow
def test_a_finished_run_starts_no_cluster(out):
    def judge(prompt, first, second):
        return "tie"

    finished = swapjudge.run(synthetic_pairs(3), judge=judge, out=out, quiet=True)
    again = swapjudge.run(synthetic_pairs(3), judge=judge, out=out, quiet=True, ray="127.0.0.1:1")
    assert again == finished
