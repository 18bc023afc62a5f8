"""The typed keywords of the Python functions are the settings, and a type checker enforces them."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import swapjudge
from swapjudge.cli.commands import COMMANDS

ROOT = Path(__file__).parents[2]
FUNCTIONS = {
    "run": ["run", "arun"],
    "screen": ["screen", "ascreen"],
    "best-of": ["best_of"],
    "report": ["load"],
    "import": ["import_run"],
}
FORMS = """
from pathlib import Path
swapjudge.run("a", out=Path("o"), base_url="u", timeout="8h", price="1,2", config="c", rpm=None)
swapjudge.run("a", out="o", base_url=["u"], price=(1, 2.5), label_map={0: "a"}, param=["k=1"])
swapjudge.dry_run("a", command="screen", baseline="b", top_k=2).candidates
swapjudge.dry_run("a", command="choices", order="rotations", out="o").calls_stored
swapjudge.dry_run("a", limit=5).input_tokens
swapjudge.probe(out="o", kind="padded")
kept: swapjudge.Result[swapjudge.Summary] = swapjudge.load("o", on_flip="drop")
"""
MISTAKES = [
    'swapjudge.run("a", out="o", budgett=1)',
    'swapjudge.run("a", out="o", order="rotations")',
    'swapjudge.probe(out="o", margin=0.1)',
    'swapjudge.dry_run("a", top_k=2)',
    "swapjudge.plan(diference=0.1)",
    'wrong: swapjudge.Estimate = swapjudge.diff("a", "b")',
]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_keywords_are_the_settings_that_apply(command):
    model = COMMANDS[command]().settings
    fields = model.model_fields.keys() - model.unused
    for name in FUNCTIONS.get(command, [command]):
        parameters = inspect.signature(getattr(swapjudge, name)).parameters
        (keywords,) = get_args(parameters["settings"].annotation)
        assert not keywords.__required_keys__
        assert keywords.__optional_keys__ | ({"out"} & parameters.keys()) == fields | {"config"}


@pytest.mark.slow
def test_mypy_accepts_the_documented_calls_and_finds_mistakes(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    calls = "".join(blocks) + FORMS
    script = tmp_path / "script.py"
    script.write_text(calls + "\n".join(MISTAKES) + "\n")
    # A user's looser flags would make mypy check the whole package anew, in place of its cache.
    command = [sys.executable, "-m", "mypy", "--no-error-summary", script]
    environment = os.environ | {"MYPYPATH": str(ROOT / "src")}
    found = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    errors = re.findall(r"script\.py:(\d+): error: .*\[([\w-]+)\]", found.stdout)
    lines = script.read_text().splitlines()
    refused = {lines[int(number) - 1] for number, code in errors if code != "no-untyped-def"}
    assert refused == set(MISTAKES), found.stdout + found.stderr
