"""Holds answers and questions on disk until all files have been read."""

import sys
from typing import IO, NamedTuple

import orjson

from swapjudge.inputs.answer_rows import Entry
from swapjudge.inputs.problems import Place, printable, quoted
from swapjudge.pairs import content_id


class AnswerRef(NamedTuple):
    """What stays in memory of an entry: enough to match it, and to fetch it."""

    id: str | None
    prompt: str | None
    """A hash of the prompt."""
    turns: int
    place: Place
    offset: int


class AmbiguousAnswer(NamedTuple):
    """An answer file with two columns that could each hold the model's answer."""

    place: Place
    taken: str
    other: str

    def __str__(self) -> str:
        both = f"{quoted(self.taken)} and {quoted(self.other)}"
        return printable(f"{self.place}: {both} could each be the model's answer")


class AnswerBuffer:
    """Keeps the rows of answer files in a temporary file, and a reference to each in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self.answers: dict[str, list[AnswerRef]] = {}
        self.questions: list[AnswerRef] = []
        self.references: list[AnswerRef] = []
        self.ambiguities: dict[str, AmbiguousAnswer] = {}
        """By model, as the answers are."""
        self._file = file
        self._size = 0

    def put(self, entry: Entry, place: Place) -> AnswerRef:
        """Everything is put before anything is fetched or appended."""
        prompt = sys.intern(content_id(*entry.prompts)) if entry.prompts else None
        ref = AnswerRef(
            entry.id and sys.intern(entry.id), prompt, len(entry.prompts), place, self._size
        )
        self._size += self._file.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
        return ref

    def append(self, entry: Entry) -> int:
        """Keeps one more entry, at any time. Returns its offset."""
        offset = self._file.seek(self._size)
        self._size += self._file.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
        return offset

    def forget_refs(self) -> None:
        """Frees their memory, for a caller that has kept the offsets."""
        self.answers, self.questions, self.references = {}, [], []

    def fetch(self, ref: AnswerRef) -> Entry:
        return self.at(ref.offset)

    def at(self, offset: int) -> Entry:
        self._file.seek(offset)
        return Entry(**orjson.loads(self._file.readline()))
