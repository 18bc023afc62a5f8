"""Run the recipes against the simulated provider, and rewrite the output that they show.

With --serve, only start that provider, to try the recipes by hand.

A `text` block shows the output of the commands in the block before it. A comment above it,
`<!-- shown: PATTERN; PATTERN -->`, keeps only the paragraphs in which a pattern is found.
A command must exit with 0, unless it ends in `# exit status N`.
"""

import argparse
import io
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import threading
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

from swapjudge.cli import main
from swapjudge.testing import SimulatedProvider

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted(ROOT.glob("docs/recipes/*.md"))
BLOCK = re.compile(
    r"^(?:<!-- shown: (?P<patterns>[^\n]*) -->\n)?```(?P<language>\w+)\n(?P<body>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)

# The share of calls on which a judge picks the first answer without reading it.
BIAS = {"gpt-6.2-sol": 0.03, "gpt-6-luna": 0.03, "claude-haiku-4-5": 0.4}
ANSWER = re.compile(r"<answer_[ab]>(.*?)</answer_[ab]>", re.DOTALL)
NUMBER = re.compile(r"\d+")


def verdict(request):
    """Prefer an answer whose last number is in the reference, the passages or a tool's result."""
    answers = ANSWER.findall(request.text)
    shown = NUMBER.findall(ANSWER.sub("", request.text))

    def is_right(answer):
        *earlier, last = NUMBER.findall(answer)
        return last in shown + earlier

    first, second = map(is_right, answers)
    model = request.body["model"]
    careless = random.Random(str([model, answers, shown])).random() < BIAS[model]
    return "[[A]]" if careless or first > second else "[[B]]" if second > first else "[[C]]"


def simulation():
    """The provider's script: a judge, and a model that errs less when told to check its sums."""
    rows = (ROOT / "examples/shop/questions.jsonl").read_text("utf-8").splitlines()
    questions = {row["prompt"]: row["reference"] for row in map(json.loads, rows)}

    def reply(request):
        if ANSWER.search(request.text):
            return verdict(request)
        luck = random.Random(f"{request.key} {request.attempt}")
        skill = 0.92 if "check it" in str(request.body) else 0.55
        amount = int(questions[request.text].removeprefix("$"))
        amount += 0 if luck.random() < skill else luck.choice([-10, -2, -1, 1, 2, 10])
        return luck.choice(["That is ${}.", "It comes to ${}.", "The total is ${}."]).format(amount)

    return reply


def variables(provider):
    values = {"BASE_URL": provider.url, "API_KEY": "simulated"}
    return {f"{name}_{key}": values[key] for name in ("OPENAI", "ANTHROPIC") for key in values}


def serve():
    with SimulatedProvider(script=simulation(), record=False) as provider:
        print("Paste this into another terminal, and run the recipes there. Ctrl-C ends this.")
        print("export", *map("=".join, variables(provider).items()), flush=True)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()


def commands(language, body):
    lines = [line.strip() for line in body.replace("\\\n", " ").splitlines()]
    if language == "yaml":  # a workflow's other steps need GitHub
        return [line for line in lines if line.startswith("swapjudge ")]
    return [line for line in lines if line and not line.startswith("#")]


def bash(command):
    return subprocess.run(
        ["bash", "-c", command], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def run(command):
    """Its standard output. swapjudge runs in this process, which saves a second each time."""
    if not command.startswith("swapjudge "):
        return bash(command)
    words = bash(f"printf '%s\\0' {command.partition('>>')[0]}").split("\0")[1:-1]
    if "--samples" in words:  # samples are equal requests, told apart only by their order
        words += ["--concurrency", "1"]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        status = main(words)
    if status != int(command.partition("# exit status ")[2] or 0):
        raise RuntimeError(f"{command}\nexited with {status}\n{errors.getvalue()}{out.getvalue()}")
    return out.getvalue()


def excerpt(output, patterns):
    lines = "\n".join(line.rstrip() for line in output.splitlines())
    paragraphs = re.split(r"\n{2,}", lines.strip("\n"))
    kept = set()
    for pattern in (patterns or ".").split("; "):
        if not (found := {p for p in paragraphs if re.search(pattern, p, re.MULTILINE)}):
            raise RuntimeError(f"no paragraph has {pattern!r} in:\n{output}")
        kept |= found
    return "\n\n".join(p for p in paragraphs if p in kept) + "\n"


def with_output(text):
    output = ""

    def block(match):
        nonlocal output
        if match["language"] in ("sh", "yaml"):
            output = "\n".join(map(run, commands(match["language"], match["body"])))
        elif match["language"] == "text":
            opening = text[match.start() : match.start("body")]
            return f"{opening}{excerpt(output, match['patterns'])}```"
        return match[0]

    return BLOCK.sub(block, text)


def rewritten(text):
    """A page with the output that its commands print now, in a fresh copy of the examples."""
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        SimulatedProvider(script=simulation(), record=False) as provider,
        patch.dict(os.environ, COLUMNS="96"),
    ):
        os.environ.update(variables(provider))
        shutil.copytree(ROOT / "examples", "examples")
        # The workflow's checkout of the base branch, which still has the short system prompt.
        shutil.copytree(ROOT / "examples", "base/examples")
        shutil.copy("examples/shop/system-short.txt", "base/examples/shop/system.txt")
        return with_output(text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--serve", action="store_true", help="only start the provider")
    if parser.parse_args().serve:
        serve()
    else:
        for page in PAGES:
            page.write_text(rewritten(page.read_text("utf-8")), encoding="utf-8")
