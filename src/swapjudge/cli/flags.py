"""Flags from the fields of a settings model."""

import argparse
import sys
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from swapjudge.cli.commands import Command
from swapjudge.fields import flag
from swapjudge.report.text import name

_FOR_BOTH = {
    "--judge": " To use both, give `run` --judges SPEC,SPEC, or make one run for each.",
    "--criteria": " To use both, give `run` --criterion NAME=TEXT twice, or make one run for each.",
    "--prompt": " To use both, make one run for each, with an --out of its own.",
}


class _LastWins(argparse.Action):
    """Stores a flag's one value, and says so when that replaces an earlier one."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if (earlier := getattr(namespace, self.dest, values)) != values:
            advice = _FOR_BOTH.get(option_string or "", "")
            print(
                f"{option_string} takes one value, and the last wins: '{name(str(values))}' "
                f"replaces '{name(str(earlier))}'.{advice}",
                file=sys.stderr,
            )
        setattr(namespace, self.dest, values)


def add_command(parser: argparse.ArgumentParser, command: Command) -> None:
    """Values stay text: the model parses them, as it does those from a config file."""
    parser.usage = f"%(prog)s {command.usage}"
    for argument, text in command.arguments.items():
        nargs = "*" if argument.endswith("...]") else "+" if argument.endswith("...") else None
        parser.add_argument(argument, nargs=nargs, metavar=argument.strip("[.]"), help=text)
    if command.dry_run:
        text = "Show the cost, the calls and their messages; send nothing."
        parser.add_argument("--dry-run", action="store_true", help=text)
    if command.has_summary:
        output = parser.add_mutually_exclusive_group()
        for option, form in (("--json", "JSON"), ("--markdown", "Markdown, for a pull request")):
            output.add_argument(option, action="store_true", help=f"Print the summary as {form}.")
    for title, part in command.groups.items():
        group = parser.add_argument_group(title)
        for setting in part if isinstance(part, tuple) else part.model_fields:
            field = command.settings.model_fields[setting]
            if field.description and setting not in command.settings.unused:
                group.add_argument(flag(setting), **_options(field))
    parser.add_argument(
        "--config", action=_LastWins, metavar="FILE", help="The same settings from TOML; flags win."
    )


def _options(field: FieldInfo) -> dict[str, Any]:
    text = (field.description or "").replace("%", "%%")
    if field.annotation is bool:
        return {"action": "store_true", "help": text}
    if field.default not in (None, [], {}) and not field.is_required():
        text += f" Default: {field.default}."
    origin, extra = get_origin(field.annotation), field.json_schema_extra
    options = {"action": "append" if origin in (list, dict) else _LastWins, "help": text}
    if origin is Literal:
        return options | {"metavar": "|".join(get_args(field.annotation))}
    metavar = extra.get("metavar") if isinstance(extra, dict) else None
    if isinstance(metavar, str) and metavar.startswith("["):  # the value may be left out
        return options | {"nargs": "?", "const": True, "metavar": metavar.strip("[]")}
    return options | {"metavar": metavar or "N"}
