import shutil
import subprocess

import pytest
import recipes

GATE = recipes.ROOT / "docs/recipes/gate.md"
PLAN = "```sh\nswapjudge plan --pairs 500{}\n```\n\n{}```text\nA line that nothing prints.\n```\n"


@pytest.mark.parametrize("page", recipes.PAGES, ids=lambda page: page.name)
def test_a_recipe_runs_and_shows_what_it_prints(page):
    text = page.read_text("utf-8")
    assert text == recipes.rewritten(text), "run scripts/recipes.py, and read what changed"


def test_output_that_was_not_printed_is_replaced():
    page = recipes.rewritten(PLAN.format("", ""))
    assert "nothing prints" not in page
    assert "--on-flip tie" in page


def test_another_exit_status_or_a_missing_paragraph_is_an_error():
    with pytest.raises(RuntimeError, match="exited with 0"):
        recipes.rewritten(PLAN.format("  # exit status 4", ""))
    with pytest.raises(RuntimeError, match="no paragraph has 'Leaderboard'"):
        recipes.rewritten(PLAN.format("", "<!-- shown: pairs; Leaderboard -->\n"))


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_passes_actionlint():
    blocks = recipes.BLOCK.finditer(GATE.read_text("utf-8"))
    (workflow,) = (block["body"] for block in blocks if block["language"] == "yaml")
    subprocess.run(["actionlint", "-"], input=workflow, text=True, check=True)
