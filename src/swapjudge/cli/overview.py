"""What `swapjudge --help` shows: the commands by what people use them for, each with an example."""

import argparse
import textwrap
from importlib.metadata import version

from swapjudge.cli.commands import COMMANDS

EXIT_STATUSES = (
    "Exit status: 0 done; 2 bad input or settings; 3 pairs are pending, and the same command "
    "resumes; 4 a --check gate failed; 130 interrupted."
)
_JUDGE = "--judge openai/gpt-6-luna"
GROUPS = {
    "Compare models": {
        "generate": "examples/prompts.jsonl --model openai/gpt-6-luna --out runs/answers",
        "run": f"examples/pairs.jsonl {_JUDGE} --budget 5 --out runs/new",
        "screen": f"examples/screen --baseline current {_JUDGE} --out runs/best",
        "rank": f"examples/screen {_JUDGE} --max-calls 200 --out runs/board",
    },
    "Check a judge": {
        "label": "runs/new --sample 20 --out label.html",
        "probe": f"{_JUDGE} --out runs/probe",
        "choices": f"examples/tickets.jsonl {_JUDGE} --out runs/tickets",
    },
    "Bring data in and out": {
        "export": "runs/new --format csv --out results.csv",
        "import": "results.csv --out runs/past",
        "best-of": f"examples/samples.jsonl {_JUDGE} --out runs/samples",
    },
    "Look into runs, at no cost": {
        "report": "runs/new --by stratum",
        "diff": "runs/past runs/new",
        "plan": "--difference 0.05 --pilot runs/new",
    },
}
EXAMPLES = {
    name: f"swapjudge {name} {arguments}"
    for group in GROUPS.values()
    for name, arguments in group.items()
}
"""In this order they run in a clone, since later ones read what earlier ones wrote."""
_NAME_WIDTH = 10


class KeepsLines(argparse.HelpFormatter):
    """Wraps each line of a description by itself, and leaves an indented one whole for copying."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        lines = text.splitlines()
        return "\n".join(x if x.startswith(" ") else textwrap.fill(x, width) for x in lines)


def overview() -> argparse.ArgumentParser:
    lines = ["Pairwise LLM-as-a-judge evaluation that measures position bias and takes it out."]
    for title, group in GROUPS.items():
        lines += ["", f"{title}:"]
        for name in group:
            lines.append(f"  {name:{_NAME_WIDTH}}{COMMANDS[name].__doc__}")
            lines.append(f"  {'':{_NAME_WIDTH}}{EXAMPLES[name]}")
    parser = argparse.ArgumentParser(
        prog="swapjudge",
        description="\n".join(lines),
        epilog=f"`swapjudge COMMAND --help` lists a command's flags.\n\n{EXIT_STATUSES}",
        formatter_class=KeepsLines,
        usage="%(prog)s COMMAND [options]",
    )
    parser.add_argument("--version", action="version", version=f"swapjudge {version('swapjudge')}")
    parser.add_argument("COMMAND", choices=COMMANDS, help=argparse.SUPPRESS)
    return parser
