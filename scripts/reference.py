"""Write docs/reference.md from the command line's own flags. A test keeps the two in step."""

from collections import defaultdict
from pathlib import Path

from swapjudge.cli.entry import COMMANDS, parser_for

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
OPENING = """# Command-line reference

Each command also takes [shared flags](#shared-flags). A flag is a key of the `--config` file too
and, with underscores, a keyword in [Python](python.md). `python scripts/reference.py` makes
this page.
"""


def table(header, rows):
    lines = [header, ["---"] * len(header), *([f"`{flag}`", *rest] for flag, *rest in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def flags_of(parser):
    for action in parser._actions:
        if action.dest != "help":
            value = action.metavar or ("|".join(action.choices) if action.choices else None)
            spelled = " ".join(filter(None, [*action.option_strings, value]))
            yield tuple(s.replace("|", "\\|").replace("%%", "%") for s in (spelled, action.help))


def reference():
    parsers = {command: parser_for(command) for command in COMMANDS}
    users = defaultdict(list)
    for command, parser in parsers.items():
        for flag in flags_of(parser):
            users[flag].append(command)
    shared = {flag: names for flag, names in users.items() if len(names) > 2 and flag[0][0] == "-"}
    blocks = [OPENING.strip()]
    for command, parser in parsers.items():
        usage = " ".join(parser.format_usage().split()[1:])
        own = [flag for flag in flags_of(parser) if flag not in shared]
        blocks += [f"## {command}", COMMANDS[command].__doc__, f"```text\n{usage}\n```"]
        blocks.append(table(["argument", "meaning"], own))
    rows = [(*flag, ", ".join(names)) for flag, names in shared.items()]
    blocks += ["## Shared flags", table(["flag", "meaning", "commands"], rows)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
