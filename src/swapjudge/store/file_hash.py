"""Hashes large files on another core, while the caller goes on."""

import hashlib
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hashlib import _Hash as Hash

LARGE_BYTES = 2**22
"""Files with fewer than this are gone through in a moment, so nothing is kept to spare that."""
NEXT_FILE = b"\0"
_BLOCK = 2**22  # after each, the thread waits some milliseconds for its turn


class Hashing:
    """One hash of each file's bytes after `NEXT_FILE`, made on a thread of its own."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._result: Future[Hash] = Future()
        self._is_closed = False
        self._thread = threading.Thread(target=self._hash, args=[tuple(paths)], daemon=True)
        self._thread.start()

    def wait(self) -> "Hash":
        return self._result.result()

    def close(self) -> None:
        """Gives up a hash that is not done yet, and leaves no file open."""
        self._is_closed = True
        self._thread.join()

    def _hash(self, paths: Sequence[Path]) -> None:
        try:
            whole = hashlib.sha256()
            for path in paths:
                whole.update(NEXT_FILE)
                with path.open("rb") as file:
                    while block := file.read(_BLOCK):
                        if self._is_closed:
                            self._result.cancel()
                            return
                        whole.update(block)
            self._result.set_result(whole)
        except Exception as error:
            self._result.set_exception(error)
