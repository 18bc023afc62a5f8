"""inputs/prompts.jsonl: each prompt, with hashes in place of its texts."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from swapjudge.store.folder import RunFolder
from swapjudge.store.lines import read_lines, write_lines

_FILE = "prompts.jsonl"


class StoredPrompt(NamedTuple):
    id: str
    stratum: str | None
    turns: tuple[bytes, ...]
    """The hash of what the user says in each turn. The first may be a whole conversation."""
    columns: bytes
    """The hash of all else that goes to answers.jsonl."""


def write_prompts(folder: RunFolder, prompts: Iterable[StoredPrompt]) -> None:
    write_lines(folder.inputs / _FILE, map(_line, prompts))


def stored_prompts(folder: RunFolder) -> list[StoredPrompt]:
    return read_lines(folder.inputs / _FILE, _prompt)


def _line(prompt: StoredPrompt) -> dict[str, Any]:
    hashes = {"turns": [turn.hex() for turn in prompt.turns], "columns": prompt.columns.hex()}
    return prompt._asdict() | hashes


def _prompt(line: dict[str, Any]) -> StoredPrompt:
    turns = tuple(map(bytes.fromhex, line["turns"]))
    return StoredPrompt(line["id"], line["stratum"], turns, bytes.fromhex(line["columns"]))
