"""inputs/prompts.jsonl: each prompt, with hashes in place of its texts."""

from typing import Any, NamedTuple

from swapjudge.store.lines import RowFile


class StoredPrompt(NamedTuple):
    id: str
    stratum: str | None
    turns: tuple[bytes, ...]
    """The hash of what the user says in each turn. The first may be a whole conversation."""
    columns: bytes
    """The hash of all else that goes to answers.jsonl."""


def _prompt(line: dict[str, Any]) -> StoredPrompt:
    turns = tuple(map(bytes.fromhex, line["turns"]))
    return StoredPrompt(line["id"], line["stratum"], turns, bytes.fromhex(line["columns"]))


PROMPTS_FILE = RowFile("prompts.jsonl", StoredPrompt._asdict, _prompt)
