"""What released versions have promised. The files beside this one are only ever added to."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from support import read_rows

import swapjudge
import swapjudge.testing
from swapjudge.cli.entry import COMMANDS, parser_for

HERE = Path(__file__).parent
FOLDERS = sorted(path.parent for path in HERE.glob("format-*/*/run.json"))
WORDING = {"sentences", "warnings", "reason", "text"}
WITHHELD = {
    # Fitted to a single label.
    "format-1/run": [".matchups[0].label_corrected"],
    "format-1/batch": [".matchups[0].label_corrected"],
    # Fitted to six prompts.
    "format-1/screen": [
        ".matchups[0].length_controlled",
        ".matchups[1].length_controlled",
        ".length.twice_as_long",
        ".length.first_at_equal_length",
    ],
}
"""Stored figures that rested on too little data, and are now null."""


def surface():
    flags = {
        command: sorted(
            flag for action in parser_for(command)._actions for flag in action.option_strings
        )
        for command in COMMANDS
    }
    return {
        package.__name__: sorted(package.__all__) for package in (swapjudge, swapjudge.testing)
    } | flags


def test_the_public_names_and_flags_are_pinned():
    promised = defaultdict(list)
    for path in HERE.glob("surface*.json"):
        for name, parts in json.loads(path.read_bytes()).items():
            promised[name] += parts
    assert surface() == {name: sorted(parts) for name, parts in promised.items()}
    assert all(getattr(swapjudge, name) for name in swapjudge.__all__)


def assert_kept(stored, now, path="", withheld=()):
    """Keys may be added and sentences reworded."""
    if path in withheld:
        assert stored is not None and now is None, path
    elif isinstance(stored, dict):
        for key in stored.keys() - WORDING:
            assert_kept(stored[key], now[key], f"{path}.{key}", withheld)
    elif isinstance(stored, list):
        for place, items in enumerate(zip(stored, now, strict=True)):
            assert_kept(*items, f"{path}[{place}]", withheld)
    else:
        assert now == (pytest.approx(stored, abs=1e-4) if type(stored) is float else stored), path


@pytest.mark.parametrize("frozen", FOLDERS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_folder_gives_its_figures_and_resumes_without_a_call(frozen, out, provider):
    summary = json.loads((frozen / "summary.json").read_bytes())
    shutil.copytree(frozen, out)
    withheld = WITHHELD.get(f"{frozen.parent.name}/{frozen.name}", ())
    assert_kept(summary, swapjudge.load(out).summary.model_dump(mode="json"), withheld=withheld)

    command, source, settings = json.loads((frozen.parent / "jobs.json").read_bytes())[frozen.name]
    if command != "import_run":
        named = settings.keys() & {"judges", "model"}
        settings |= {"base_url": provider.url} | ({} if named else {"judge": "openai/sim"})
    again = getattr(swapjudge, command)(frozen.parent / source, out=out, quiet=True, **settings)
    assert provider.stats.requests == provider.stats.batches == 0
    assert_kept(summary, again.summary.model_dump(mode="json"), withheld=withheld)
    assert_kept(read_rows(frozen / "results.jsonl"), read_rows(out / "results.jsonl"))


def test_every_format_has_a_frozen_folder():
    from swapjudge.store.manifest import FORMAT

    assert {path.parent.name for path in FOLDERS} == {f"format-{n + 1}" for n in range(FORMAT)}
