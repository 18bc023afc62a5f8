"""A model's replies in a temporary file, for the job that needs their texts and not a verdict."""

import tempfile
import weakref

from swapjudge.calls import Reply
from swapjudge.store.digest_map import DigestMap

_PLACE = "QII"  # offset, and the bytes of the text and of the reasoning


class ReplySpool:
    """Finds a call's reply at once, also one that the journal has yet to write."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the ledger
        weakref.finalize(self, self._file.close)
        self._places = DigestMap(_PLACE)
        self._size = 0
        self._is_at_end = True

    def add(self, key: bytes, reply: Reply) -> None:
        text, reasoning = reply.text.encode(), reply.reasoning.encode()
        if not self._is_at_end:
            self._file.seek(self._size)
            self._is_at_end = True
        self._places[key] = self._size, len(text), len(reasoning)
        self._size += self._file.write(text + reasoning)

    def get(self, key: bytes) -> tuple[bytes, bytes]:
        """The text and the reasoning, in UTF-8. Both are empty for a call without a reply."""
        offset, text, reasoning = self._places.get(key) or (0, 0, 0)
        self._is_at_end = False
        self._file.seek(offset)
        return self._file.read(text), self._file.read(reasoning)
