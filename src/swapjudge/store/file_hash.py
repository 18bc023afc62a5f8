"""Hashes large files on another core, while the caller goes on."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from hashlib import _Hash as Hash

Hashing: TypeAlias = "Future[Hash]"
LARGE_BYTES = 2**22
"""Files with fewer than this are gone through in a moment, so nothing is kept to spare that."""
NEXT_FILE = b"\0"
_BLOCK = 2**22  # after each, the thread waits some milliseconds for its turn


def hash_of(paths: Sequence[Path]) -> "Hash":
    """Of each file's bytes after `NEXT_FILE`."""
    whole, block = hashlib.sha256(), memoryview(bytearray(_BLOCK))
    for path in paths:
        whole.update(NEXT_FILE)
        with path.open("rb") as file:
            while size := file.readinto(block):
                whole.update(block[:size])
    return whole


def start_hashing(paths: Sequence[Path]) -> Hashing:
    thread = ThreadPoolExecutor(1)
    future = thread.submit(hash_of, tuple(paths))
    thread.shutdown(wait=False)
    return future
