"""Picks the command, and turns errors and signals into exit statuses."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from types import ModuleType

from swapjudge.errors import SwapjudgeError, inert

# Each has a module NAME_command, imported only when it is asked for.
COMMANDS = {
    "run": "Judge every pair in both orders.",
    "screen": "Find the best of many models for a small share of the calls.",
    "report": "Show a run's figures, offline; it may still be going.",
    "import": "Make a run folder from judgments recorded elsewhere.",
    "export": "Write a run's results as CSV, battles or training pairs.",
    "plan": "Work out the pairs, calls and cost needed to detect a difference.",
    "diff": "Compare two runs on the pairs that they share.",
    "probe": "Check a judge for known biases, with minimal pairs.",
    "choices": "The swap test for a choice among several options.",
}
_EXIT_STATUSES = (
    "Exit status: 0 done; 2 bad input or settings; 3 pairs are pending, and the same command "
    "resumes; 4 a --check gate failed; 130 interrupted."
)


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as nohup leaves it
            signal.signal(number, signal.default_int_handler)
    try:
        if not argv or argv[0] not in COMMANDS:
            _overview().parse_args(argv or ["--help"])
        given = vars(parser_for(argv[0]).parse_intermixed_args(argv[1:]))
        return int(_module(argv[0]).main(given))
    except SwapjudgeError as error:
        print("swapjudge:", inert(str(error)), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("swapjudge: interrupted.", file=sys.stderr)
        return 130


def parser_for(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"swapjudge {command}",
        description=COMMANDS[command],
        epilog=_EXIT_STATUSES,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,  # an abbreviation would break when a flag is added
    )
    _module(command).configure(parser)
    return parser


def _module(command: str) -> ModuleType:
    return import_module(f"swapjudge.cli.{command}_command")


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="swapjudge",
        description="Pairwise LLM-as-a-judge evaluation that measures position bias and takes it "
        "out. `swapjudge COMMAND --help` lists a command's flags.",
        epilog=_EXIT_STATUSES,
    )
    parser.add_argument("--version", action="version", version=f"swapjudge {version('swapjudge')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command, description in COMMANDS.items():
        commands.add_parser(command, help=description)
    return parser
