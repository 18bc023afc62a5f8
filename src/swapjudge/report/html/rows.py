"""What a row shows when it is opened, and its JSON, within the room that the page has."""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import Literal, NamedTuple

import orjson

from swapjudge.pairs import Text, digest
from swapjudge.report.text import name, plain

_CUT = 8000  # characters that a text keeps on a full page
_TURNS_AT_EACH_END = 15
_ID_LENGTH = 200
_SHORT_TEXT = 100  # characters
_SEPARATOR = len(",\n")


class Card(NamedTuple):
    title: str
    text: Text | Literal[False] | None
    """None where the run folder lacks it, and False where there is none to show."""
    verdict: str = ""
    remark: str = ""
    """On the verdict. The search finds it, like the text."""


class Section(NamedTuple):
    """Cards side by side."""

    cards: Sequence[Card]
    kind: Literal["", "answers", "calls"] = ""
    heading: str = ""
    is_folded: bool = False


class PageRow(NamedTuple):
    id: str
    prompt: Text | None
    about: Sequence[str]
    """A few words for the closed row, such as its models."""
    sections: Sequence[Section]
    """They follow the prompt."""
    note: str = ""


def script_json(value: object) -> bytes:
    """JSON that cannot end a script element."""
    # Copied, since orjson's bytes keep a buffer of several times their length.
    return bytes(memoryview(orjson.dumps(value))).replace(b"<", rb"\u003c")


class PackedRows:
    """Takes rows while they fit. They name their texts by number, so that each is held once."""

    def __init__(self, room: int) -> None:
        self.rows: list[bytes] = []
        self.texts: list[bytes] = []
        self.cut = 0
        self._room = room
        self._numbers: dict[bytes, int] = {}
        self._words: dict[str, int] = {}
        """The numbers of short texts, such as titles, which recur in every row."""
        self._wholes: list[tuple[int, int, bytes]] = []
        """The cut texts that may yet fit: a heap of (minus the bytes cut, number, whole text)."""
        self._bytes_cut = 0

    def add(self, row: PageRow, codes: Sequence[int]) -> bool:
        """Whether it fits. If not, no more may be added."""
        before = len(self.texts), self.cut, self._room
        number = self._number
        sections = [
            (kind, number(heading), is_folded, [list(map(number, card)) for card in cards])
            for cards, kind, heading, is_folded in row.sections
            if cards
        ]
        about = list(map(number, filter(None, row.about)))
        words = number(row.prompt), about, sections, number(row.note)
        line = script_json((codes, plain(row.id, _ID_LENGTH), *words))
        self._room -= len(line) + _SEPARATOR
        if self._room < 0:
            kept, self.cut, self._room = before
            del self.texts[kept:]
            return False
        self.rows.append(line)
        self._forget_longest()
        return True

    def restore_texts(self) -> None:
        """Spends the room that the rows have left on making texts whole, the shortest first."""
        for minus_cut, number, whole in sorted(self._wholes, reverse=True):
            if number < len(self.texts) and -minus_cut <= self._room:
                self.texts[number] = whole
                self._room += minus_cut
                self.cut -= 1

    def _forget_longest(self) -> None:
        while self._wholes and self._bytes_cut > self._room:
            self._bytes_cut += heappop(self._wholes)[0]

    def _number(self, text: Text | Literal[False] | None) -> int | Literal[False] | None:
        if text is None or text is False:
            return text
        if not (isinstance(text, str) and len(text) <= _SHORT_TEXT):
            return self._pack(text)
        if text not in self._words:
            self._words[text] = self._pack(text)
        return self._words[text]

    def _pack(self, text: Text) -> int:
        turns = _turns(text)
        whole = script_json(text if isinstance(text, str) else turns)
        number = self._numbers.setdefault(digest(whole), len(self.texts))
        if number == len(self.texts):
            held = min(whole, script_json(_excerpt(turns)), key=len) if len(whole) > _CUT else whole
            if held is not whole:
                self.cut += 1
                self._bytes_cut += len(whole) - len(held)
                heappush(self._wholes, (len(held) - len(whole), number, whole))
            self.texts.append(held)
            self._room -= len(held) + _SEPARATOR
        return number


def _turns(text: Text) -> list[tuple[str, str]]:
    if isinstance(text, str):
        return [("", text)]
    return [(name(turn["role"]), turn["content"]) for turn in text]


def _excerpt(turns: Sequence[tuple[str, str]]) -> list[tuple[str, str] | int]:
    """About `_CUT` characters, as (role, text) parts and counts of the characters left out.

    Cuts fall in the middle, since a reply ends with its verdict.
    """
    head, rest = turns[:_TURNS_AT_EACH_END], turns[_TURNS_AT_EACH_END:]
    middle, tail = rest[:-_TURNS_AT_EACH_END], rest[-_TURNS_AT_EACH_END:]
    limit = _CUT
    if sum(len(content) for _, content in (*head, *tail)) > limit:
        limit //= len(head) + len(tail)
    parts = [part for turn in head for part in _cut(*turn, limit)]
    if middle:
        parts.append(sum(len(content) for _, content in middle))
    return parts + [part for turn in tail for part in _cut(*turn, limit)]


def _cut(role: str, text: str, limit: int) -> list[tuple[str, str] | int]:
    if len(text) <= limit:
        return [(role, text)]
    half = limit // 2
    return [(role, text[:half]), len(text) - 2 * half, ("", text[-half:])]
