"""The raw replies in a folder's journal, which the ledger does not keep."""

from binascii import hexlify, unhexlify
from collections.abc import Iterable, Iterator
from contextlib import suppress

from swapjudge.calls import Reply
from swapjudge.judges.dialect import MALFORMED
from swapjudge.pairs import DIGEST_SIZE
from swapjudge.store.digest_map import DigestMap
from swapjudge.store.folder import RunFolder
from swapjudge.store.journal_reader import read_journal, record_in
from swapjudge.store.ledger import Ledger
from swapjudge.store.records import JournalLine, reply_in

_REPLY_STARTS = b'{"type":"reply","key":"'
_KEY_STARTS, _KEY_ENDS = len(_REPLY_STARTS), len(_REPLY_STARTS) + 2 * DIGEST_SIZE
_PARAMETERS_START = b'{"type":"parameters"'
_Place = tuple[int, ...]


class ReplyIndex:
    """Where a journal's replies lie, from one quick pass. Each is read only when asked for."""

    def __init__(self, folder: RunFolder, keys: Iterable[bytes] | None = None) -> None:
        """With `keys`, only the replies to those calls."""
        self.parameters: dict[int, JournalLine] = {}
        """Each judge's last line of that type."""
        self._journal = folder.journal
        self._latest = DigestMap("QI")  # offset and size
        self._earlier: dict[_Place, _Place] = {}
        """From a reply's place to that of the one before it, for a call that was sent again."""
        wanted, offset = None if keys is None else set(map(hexlify, keys)), 0
        with suppress(FileNotFoundError), self._journal.open("rb", buffering=2**20) as file:
            for line in file:
                if (start := line.rfind(_REPLY_STARTS)) >= 0:
                    name = line[start + _KEY_STARTS : start + _KEY_ENDS]
                    if wanted is None or name in wanted:
                        self._add(name, (offset + start, len(line) - start))
                elif line.startswith(_PARAMETERS_START) and (record := record_in(line)):
                    self.parameters[record.get("judge", 0)] = record
                offset += len(line)

    def __bool__(self) -> bool:
        return bool(self._latest)

    def lines_latest_first(self, key: bytes) -> Iterator[tuple[JournalLine, Reply]]:
        place = self._latest.get(key)
        while place:
            # The journal may be damaged here, or belong to a run that has been deleted since.
            with suppress(OSError, LookupError, TypeError, ValueError):
                with self._journal.open("rb", buffering=0) as file:
                    file.seek(place[0])
                    record = record_in(file.read(place[1])) or {}
                if record["key"] == key.hex() and isinstance(record["text"], str):
                    yield record, reply_in(record)
            place = self._earlier.get(place)

    def deciding_text(self, key: bytes, ledger: Ledger, options: int) -> str | None:
        """A call that was sent again has several replies, and one of them gave its verdict."""
        replies, verdict = list(self.lines_latest_first(key)), ledger.states.get(key)
        for record, reply in replies:
            with suppress(*MALFORMED):  # such as a damaged line that names no judge of this run
                read = ledger.judges[record.get("judge", 0)].prompt.read
                if len(replies) == 1 or read(reply, options) == verdict:
                    return reply.text
        return None

    def _add(self, name: bytes, place: _Place) -> None:
        try:
            key = unhexlify(name)
        except ValueError:
            return
        if len(key) == DIGEST_SIZE:
            if before := self._latest.get(key):
                self._earlier[place] = before
            self._latest[key] = place


def reply_texts(folder: RunFolder) -> Iterator[tuple[str, str]]:
    """Each reply's key, in hex, and its text."""
    for record in read_journal(folder.journal):
        if "text" in record:
            yield str(record.get("key")), record["text"]


def holds_paid_calls(folder: RunFolder) -> bool:
    """Whether a journal has a reply, or a batch that may bring one."""
    tags = set()
    for record in read_journal(folder.journal):
        kind = record.get("type")
        if kind == "reply":
            return True
        if kind == "batch":
            tags.add(str(record.get("tag")))
        elif kind == "batch_end":
            tags.discard(str(record.get("tag")))
    return bool(tags)
