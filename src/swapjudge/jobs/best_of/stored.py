"""inputs/samples.jsonl: each prompt and its answers, with hashes in place of their texts."""

import struct
from typing import Any, NamedTuple

from swapjudge.pairs import DIGEST_SIZE
from swapjudge.store.lines import RowFile


class StoredSample(NamedTuple):
    text: bytes
    """The hash of what the judge sees."""
    about: bytes
    """The hash of its model, its own columns and its text before --strip-thinking; or ABSENT."""
    length: int
    number: int
    """Its place among the prompt's answers in the input, from 1."""


SAMPLE = struct.Struct(f"<{DIGEST_SIZE}s{DIGEST_SIZE}sII")


class PromptSamples(NamedTuple):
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


def _line(prompt: PromptSamples) -> dict[str, Any]:
    return prompt._asdict() | {"samples": list(SAMPLE.iter_unpack(prompt.samples))}


def _prompt(line: dict[str, Any]) -> PromptSamples:
    unhex = bytes.fromhex
    line |= {name: unhex(line[name]) for name in ("prompt", "reference", "extra")}
    line["shown"] = tuple(map(unhex, line["shown"]))
    line["samples"] = b"".join(
        SAMPLE.pack(unhex(text), unhex(about), *rest) for text, about, *rest in line["samples"]
    )
    return PromptSamples(*(line[name] for name in PromptSamples._fields))


SAMPLES_FILE = RowFile("samples.jsonl", _line, _prompt)
