"""Picks the command, and turns errors and signals into exit statuses."""

import argparse
import atexit
import gc
import glob
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from swapjudge.cli.commands import COMMANDS
from swapjudge.cli.overview import EXAMPLES, EXIT_STATUSES, KeepsLines, overview
from swapjudge.cli.process import stop_signals_interrupt, usable_streams
from swapjudge.errors import InputError, SwapjudgeError, inert
from swapjudge.runner.process_limits import rare_collections


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # as a program, whose exit need not sweep the libraries' objects
        atexit.register(gc.freeze)
    with usable_streams(), stop_signals_interrupt(), rare_collections():  # also speeds up imports
        try:
            return _run_command(sys.argv[1:] if argv is None else argv)
        except SwapjudgeError as error:
            _complain(inert(str(error)), patiently=True)
            return 2
        except KeyboardInterrupt:
            _complain("interrupted.", patiently=False)
            return 130


def _run_command(argv: Sequence[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        overview().parse_args(argv[:1] or ["--help"])
    from swapjudge.cli.output import Output
    from swapjudge.fields import validated

    command, given = COMMANDS[argv[0]](), vars(parser_for(argv[0]).parse_intermixed_args(argv[1:]))
    arguments = [
        [path for pattern in given.pop(name, []) for path in _matches(pattern)]
        if "..." in name
        else given.pop(name)
        for name in command.arguments
    ]
    output = Output(given)
    if given.pop("dry_run", False) and command.dry_run:
        return output.show_dry_run(command.dry_run(*arguments, validated(command.settings, given)))
    result = command.run(*arguments, validated(command.settings, given))
    return output.show(result) if command.has_summary else 0


def _matches(name: str) -> list[str]:
    """The shells of Windows leave * and ? to the program."""
    if not {"*", "?"} & set(name) or os.path.lexists(name):
        return [name]
    pattern = os.path.expanduser(name).replace("[", "[[]")  # noqa: PTH111
    if paths := sorted(glob.glob(pattern)):  # noqa: PTH207 - Path.glob takes no absolute pattern
        return paths
    raise InputError(f"No file matches {name}.")


def _complain(message: str, *, patiently: bool) -> None:
    with suppress(KeyboardInterrupt):
        from swapjudge.display import Display  # --help starts sooner without

        display = Display(sys.stderr)
        display.draw(lambda console: console.file.write(f"swapjudge: {message}\n"))
        display.wait(patiently=patiently)


def parser_for(name: str) -> argparse.ArgumentParser:
    from swapjudge.cli.flags import add_command

    parser = argparse.ArgumentParser(
        prog=f"swapjudge {name}",
        description=f"{COMMANDS[name].__doc__}\n\n  {EXAMPLES[name]}",
        epilog=EXIT_STATUSES,
        formatter_class=KeepsLines,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,  # an abbreviation would break when a flag is added
    )
    add_command(parser, COMMANDS[name]())
    return parser
