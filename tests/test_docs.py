import inspect
import re
import shlex
import shutil
from pathlib import Path
from typing import get_args

import pytest
import recipes
import reference
from anthropic._data.deprecated_models import DEPRECATED_MODELS
from anthropic.types import Model
from openai.types import ChatModel
from openai.types.chat import completion_create_params

from swapjudge.cli import main
from swapjudge.cli.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    """Python blocks, and the `swapjudge` commands of shell blocks."""
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            yield block
        else:
            commands = map(shlex.split, block.replace("\\\n", " ").splitlines())
            yield from (words[1:] for words in commands if words[:1] == ["swapjudge"])


@pytest.fixture
def checkout(provider, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.url)


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run(page, checkout, provider):
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), names)
        else:
            provider.batch_time = None if "--no-wait" in example else 0
            unfinished = {"--limit", "--no-wait"} & set(example)
            statuses = {3} if unfinished else {0, 4} if "--check" in example else {0}
            assert main(example) in statuses, shlex.join(example)


def test_the_help_has_an_example_of_each_command_and_they_run(checkout, capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    shown = re.findall(r"^ +swapjudge (.*)", capsys.readouterr().out, re.MULTILINE)
    assert sorted(example.split()[0] for example in shown) == sorted(COMMANDS)
    for example in shown:
        assert main(shlex.split(example)) == 0, example


def test_the_reference_is_the_command_lines_own():
    assert reference.PAGE.read_text("utf-8") == reference.reference(), "run scripts/reference.py"


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in [*PAGES, *recipes.PAGES]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"
        link = f"({page.relative_to(ROOT).as_posix()})"
        assert page == PAGES[0] or link in PAGES[0].read_text("utf-8")


# With its provider, or else bare after a flag. A model in a data set's rows may be long gone.
NAMED_MODEL = re.compile(
    r"(?:\b(?:openai|anthropic|azure)/|judge )((?:gpt|chatgpt|claude|o\d)[\w.-]*\w|o\d)"
)


def shut_down():
    notices = inspect.getsource(completion_create_params).partition("Deprecated values:")[2]
    return {*re.findall(r'"([\w.-]+)"', notices.partition('"""')[0]), *DEPRECATED_MODELS}


def unfit_models(text):
    known = {*get_args(ChatModel), *get_args(get_args(Model)[0])}
    return set(NAMED_MODEL.findall(text)) - (known - shut_down())


def test_a_model_that_is_ending_or_unknown_would_be_noticed():
    text = "openai/gpt-5-mini, openai/o3, anthropic/claude-opus-4-5 or openai/gpt-none."
    assert unfit_models(text) == {"gpt-5-mini", "o3", "claude-opus-4-5", "gpt-none"}
    assert NAMED_MODEL.search(PAGES[0].read_text("utf-8"))


def test_every_model_named_is_one_that_its_sdk_knows_and_does_not_list_for_shutdown():
    files = [*PAGES, *recipes.PAGES, *ROOT.glob("src/**/*.py"), *ROOT.glob("examples/**/*.toml")]
    unfit = {str(path): unfit_models(path.read_text("utf-8")) for path in files}
    assert not {name: models for name, models in unfit.items() if models}
