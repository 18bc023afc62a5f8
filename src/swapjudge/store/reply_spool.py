"""A model's replies in a temporary file, for the job that needs their texts and not a verdict."""

import tempfile
import weakref
from contextlib import suppress

from swapjudge.calls import Reply
from swapjudge.store.digest_map import DigestMap

_PLACE = "QII"  # offset, and the bytes of the text and of the reasoning
_BLOCK = 2**17  # bytes that are written at once


class ReplySpool:
    """Finds a call's reply at once, also one that the journal has yet to write."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - it lives with the ledger
        weakref.finalize(self, self._file.close)
        self._places = DigestMap(_PLACE)
        self._written = 0
        self._unwritten = bytearray()
        """It follows what is written, and begins with a whole reply."""

    def add(self, key: bytes, reply: Reply) -> None:
        text, reasoning = reply.text.encode(), reply.reasoning.encode()
        self._places[key] = self._written + len(self._unwritten), len(text), len(reasoning)
        self._unwritten += text + reasoning
        if len(self._unwritten) >= _BLOCK:
            with suppress(OSError):  # a full disk must not cost a reply, so they stay in memory
                self._file.seek(self._written)
                if self._file.write(self._unwritten) == len(self._unwritten):
                    self._written += len(self._unwritten)
                    self._unwritten.clear()

    def get(self, key: bytes) -> tuple[bytes, bytes]:
        """The text and the reasoning, in UTF-8. Both are empty for a call without a reply."""
        offset, text, reasoning = self._places.get(key) or (self._written, 0, 0)
        if (start := offset - self._written) >= 0:
            both = bytes(self._unwritten[start : start + text + reasoning])
        else:
            self._file.seek(offset)
            both = self._file.read(text + reasoning)
        return both[:text], both[text:]
