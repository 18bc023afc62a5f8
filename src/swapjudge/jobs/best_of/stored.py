"""inputs/samples.jsonl: each prompt and its answers, with hashes in place of their texts."""

import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

import orjson

from swapjudge.errors import SettingsError
from swapjudge.pairs import DIGEST_SIZE
from swapjudge.store.folder import RunFolder
from swapjudge.store.lines import write_lines

_FILE = "samples.jsonl"


class StoredSample(NamedTuple):
    text: bytes
    """The hash of what the judge sees."""
    about: bytes
    """The hash of its model, its own columns and its text before --strip-thinking; or ABSENT."""
    length: int
    number: int
    """Its place among the prompt's answers in the input, from 1."""


SAMPLE = struct.Struct(f"<{DIGEST_SIZE}s{DIGEST_SIZE}sII")


class StoredPrompt(NamedTuple):
    """A prompt with its answers, packed since millions of them must fit in modest memory."""

    id: str
    stratum: str | None
    is_chat: bool
    prompt: bytes
    reference: bytes
    shown: tuple[bytes, ...]
    """The hash of its text in each column that the judge is shown."""
    extra: bytes
    given: int
    """Its answers in the input."""
    copies: int
    """Those that equal an earlier one."""
    samples: bytes
    """Those that take part, in the order of the bracket."""

    @property
    def size(self) -> int:
        return len(self.samples) // SAMPLE.size

    def sample(self, place: int) -> StoredSample:
        return StoredSample._make(SAMPLE.unpack_from(self.samples, place * SAMPLE.size))


def write_prompts(folder: RunFolder, prompts: Iterable[StoredPrompt]) -> None:
    write_lines(folder.inputs / _FILE, map(_line, prompts))


def stored_prompts(folder: RunFolder) -> list[StoredPrompt]:
    try:
        with (folder.inputs / _FILE).open("rb") as file:
            prompts = [_prompt(orjson.loads(line)) for line in file]
        if not prompts:
            raise ValueError("it is empty")
    except (FileNotFoundError, LookupError, TypeError, ValueError, struct.error) as error:
        raise SettingsError(
            f"{folder.inputs / _FILE} cannot be read ({error}). Running the original command "
            "restores the file, and repeats no call."
        ) from None
    return prompts


_HASHES = ("prompt", "reference", "extra")


def _line(prompt: StoredPrompt) -> dict[str, Any]:
    samples = SAMPLE.iter_unpack(prompt.samples)
    return prompt._asdict() | {
        **{name: getattr(prompt, name).hex() for name in _HASHES},
        "shown": [name.hex() for name in prompt.shown],
        "samples": [(text.hex(), about.hex(), *rest) for text, about, *rest in samples],
    }


def _prompt(line: dict[str, Any]) -> StoredPrompt:
    unhex = bytes.fromhex
    line |= {name: unhex(line[name]) for name in _HASHES}
    line["shown"] = tuple(map(unhex, line["shown"]))
    line["samples"] = b"".join(
        SAMPLE.pack(unhex(text), unhex(about), *rest) for text, about, *rest in line["samples"]
    )
    return StoredPrompt(*(line[name] for name in StoredPrompt._fields))
