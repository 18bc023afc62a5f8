"""inputs/pairs.jsonl: the pairs of the current input, with hashes in place of their texts."""

import struct
import sys
from array import array
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import orjson

from swapjudge.errors import SettingsError
from swapjudge.judges.dialect import MALFORMED
from swapjudge.pairs import DIGEST_SIZE, Pair, Side, text_length
from swapjudge.store.labels import Votes
from swapjudge.store.lines import write_lines
from swapjudge.store.texts import Texts

Orders: TypeAlias = tuple[int, ...]
"""The passes planned for a pair, in the order of sending: 0 shows A first, and 1 shows B first."""
BOTH: Orders = (0, 1)
_ORDER_NAMES: dict[Orders, str] = {(): "", (0,): "ab", (1,): "ba", BOTH: "ab ba", (1, 0): "ba ab"}
_ORDERS = {name: orders for orders, name in _ORDER_NAMES.items()}

ABSENT = bytes(DIGEST_SIZE)
_ABSENT_HEX = ABSENT.hex()
_names_in_line = itemgetter("id", "prompt_id", "model_a", "model_b", "stratum", "label")
_LINES_AT_ONCE = 100


class Hashes(NamedTuple):
    prompt: bytes
    answer_a: bytes
    answer_b: bytes
    reference: bytes
    extra: bytes


_FIELDS = Hashes._fields
_HASHES = struct.Struct(f"{DIGEST_SIZE}s" * len(_FIELDS))


class PairTable:
    """Holds the pairs in columns, since half a million must fit in a modest amount of memory."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.prompt_ids: list[str] = []
        self.models_a: list[str] = []
        self.models_b: list[str] = []
        self.strata: list[str | None] = []
        self.labels: list[Side | None] = []
        """The input's, unless people's are laid over them."""
        self.input_labels: dict[int, Side | None] = {}
        """Of the rows on which people's labels lie."""
        self.votes = Votes((), {}, 0)
        self.orders: list[Orders] = []
        self.stored_orders: list[Orders] | None = None
        """Those in the folder's file, where that is known to hold all else as it is here."""
        self.identical = bytearray()
        self.flagged = bytearray()
        self.lengths = array("i")
        """A's and B's of each row; -1 where the text is missing."""
        self._hashes = bytearray()
        self._shown: dict[str, bytearray] = {}
        """The hashes in each column that a judge is shown, up to the last row that has one."""

    def __len__(self) -> int:
        return len(self.ids)

    def hashes(self, row: int) -> Hashes:
        return Hashes._make(_HASHES.unpack_from(self._hashes, row * _HASHES.size))

    def plain_hashes(self, row: int) -> tuple[bytes, ...]:
        """In the order of `Hashes`, in a third of the time."""
        return _HASHES.unpack_from(self._hashes, row * _HASHES.size)

    def has_extra(self, row: int) -> bool:
        return not self._hashes.endswith(ABSENT, 0, (row + 1) * _HASHES.size)

    def shown(self, row: int, columns: Iterable[str]) -> list[bytes]:
        """The hash of the text that a judge is shown of each of these columns, or ABSENT."""
        place = slice(row * DIGEST_SIZE, (row + 1) * DIGEST_SIZE)
        return [bytes(self._shown.get(column, b"")[place]) or ABSENT for column in columns]

    @property
    def shown_columns(self) -> tuple[str, ...]:
        return tuple(sorted(self._shown))

    def lay_labels(self, votes: Votes) -> None:
        """People's joint labels take the place of the input's, except in what is written."""
        for row, label in self.input_labels.items():
            self.labels[row] = label
        self.votes, joint = votes, votes.joint()
        self.input_labels = {row: self.labels[row] for row in joint}
        for row, label in joint.items():
            self.labels[row] = label

    def content_hash(self) -> str:
        """Of all that comes from the input, and so not of the orders."""
        whole = sha256()
        named = self.ids, self.prompt_ids, self.models_a, self.models_b, self.strata, self.labels
        for column in (*named, sorted(self._shown)):
            whole.update(orjson.dumps(column))
        shown = (self._shown[column] for column in sorted(self._shown))
        whole.update(self.lengths)
        for packed in (self.identical, self.flagged, self._hashes, *shown):
            whole.update(packed)
        return whole.hexdigest()

    def add(
        self, pair: Pair, texts: Texts, *, flagged: bool, shown: Mapping[str, str] | None = None
    ) -> None:
        if shown:
            self._put_shown(len(self), {column: texts.add(text) for column, text in shown.items()})
        values = (pair.prompt, pair.answer_a, pair.answer_b, pair.reference, pair.extra or None)
        hashes = [ABSENT if value is None else texts.add(value) for value in values]
        self._hashes += b"".join(hashes)
        for answer in pair.answer_a, pair.answer_b:
            self.lengths.append(-1 if answer is None else text_length(answer))
        self.prompt_ids.append(pair.prompt_id)
        self.models_a.append(sys.intern(pair.model_a))
        self.models_b.append(sys.intern(pair.model_b))
        self.strata.append(pair.stratum and sys.intern(pair.stratum))
        self.labels.append(pair.label)
        self.orders.append(BOTH)
        self.identical.append(hashes[1] == hashes[2] != ABSENT)
        self.flagged.append(flagged)
        self.ids.append(pair.id)

    def select(self, rows: Iterable[int]) -> Self:
        table = type(self)()
        for row in rows:
            table.copy_row(self, row)
        return table

    def pop(self) -> None:
        """Removes the last row."""
        rows = len(self) - 1
        columns = self.ids, self.prompt_ids, self.models_a, self.models_b, self.strata, self.labels
        for column in (*columns, self.orders, self.identical, self.flagged):
            del column[rows:]
        del self.lengths[2 * rows :], self._hashes[rows * _HASHES.size :]
        for held in self._shown.values():
            del held[rows * DIGEST_SIZE :]

    def copy_row(self, source: "PairTable", row: int) -> None:
        self._extend([source._line(row)])

    def write(self, path: Path) -> None:
        write_lines(path, map(self._line, range(len(self))))

    @classmethod
    def read(cls, path: Path, lines_at_once: int = _LINES_AT_ONCE) -> Self:
        table = cls()
        try:
            with path.open("rb", buffering=2**20) as file:
                while lines := list(map(orjson.loads, islice(file, lines_at_once))):
                    table._extend(lines)
        except (FileNotFoundError, *MALFORMED) as error:
            if lines_at_once > 1:
                return cls.read(path, 1)  # to name the line
            raise SettingsError(
                f"{path}, line {len(table) + 1}, cannot be read ({error!r}). Running the original "
                "command restores the file, and repeats no call."
            ) from None
        return table

    def _line(self, row: int) -> dict[str, Any]:
        hashes = enumerate(self.plain_hashes(row))
        line = {
            "id": self.ids[row],
            "prompt_id": self.prompt_ids[row],
            "model_a": self.models_a[row],
            "model_b": self.models_b[row],
            "stratum": self.strata[row],
            "label": self.input_labels.get(row, self.labels[row]),
            "orders": _ORDER_NAMES[self.orders[row]],
            "identical": bool(self.identical[row]),
            "flagged": bool(self.flagged[row]),
            "lengths": [self.lengths[2 * row], self.lengths[2 * row + 1]],
            "texts": {_FIELDS[n]: name.hex() for n, name in hashes if name != ABSENT},
        }
        if self._shown:
            shown = zip(self._shown, self.shown(row, self._shown), strict=True)
            line["shown"] = {column: name.hex() for column, name in shown if name != ABSENT}
        return line

    def _extend(self, lines: Sequence[dict[str, Any]]) -> None:
        """Appends stored lines a column at a time, which is quicker than row by row."""
        for row, line in enumerate(lines, len(self)):
            if "shown" in line:
                shown = dict(line["shown"]).items()
                self._put_shown(row, {column: bytes.fromhex(name) for column, name in shown})
        ids, prompt_ids, models_a, models_b, strata, labels = zip(
            *map(_names_in_line, lines), strict=True
        )
        names = [line["texts"].get(field, _ABSENT_HEX) for line in lines for field in _FIELDS]
        self._hashes += bytes.fromhex("".join(names))
        self.lengths.fromlist([length for line in lines for length in line["lengths"]])
        rows = len(self) + len(lines)
        if len(self._hashes) != rows * _HASHES.size or len(self.lengths) != 2 * rows:
            raise ValueError("its texts or lengths are of the wrong size")
        self.prompt_ids += prompt_ids
        self.models_a += map(sys.intern, models_a)
        self.models_b += map(sys.intern, models_b)
        self.strata += [stratum and sys.intern(stratum) for stratum in strata]
        self.labels += labels
        self.orders += [_ORDERS[line["orders"]] for line in lines]
        self.identical.extend([line["identical"] for line in lines])
        self.flagged.extend([line["flagged"] for line in lines])
        self.ids += ids

    def _put_shown(self, row: int, hashes: Mapping[str, bytes]) -> None:
        """Stores a row's shown columns. Rows must come in their order."""
        for column, name in hashes.items():
            held = self._shown.setdefault(column, bytearray())
            held += bytes(row * DIGEST_SIZE - len(held)) + name
