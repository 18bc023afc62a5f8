"""inputs/texts-N.jsonl: every prompt and answer once, found by its hash.

Each run that brings new texts adds one file, whole or not at all.
"""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from swapjudge.errors import SettingsError
from swapjudge.pairs import digest
from swapjudge.store.file_hash import Hashing
from swapjudge.store.folder import move, unfinished_in
from swapjudge.store.text_index import TextIndex


class Texts:
    """Stores each prompt and answer on disk once, and reads it back by its hash."""

    def __init__(self, folder: Path, staging: Path | None = None) -> None:
        """New texts wait in `staging` until `commit`."""
        self._folder = folder
        self._paths = sorted(folder.glob("texts-*.jsonl"))
        self._staged = unfinished_in(staging or folder)
        self._hashing: Hashing | None = None
        self._writer: BinaryIO | None = None
        self._reading: tuple[int, BinaryIO] | None = None

    @cached_property
    def _index(self) -> TextIndex:
        self._hashing = self._hashing or Hashing(self._paths)
        return TextIndex(self._folder, self._paths, self._hashing)

    def start_checking(self) -> None:
        """The first use of any text checks them all. This begins that beside the caller's work."""
        self._hashing = Hashing(self._paths)

    def add(self, value: object) -> bytes:
        text = orjson.dumps(value)
        name = digest(text)
        if line := self._index.add(name, text):
            if self._writer is None:
                self._writer = self._staged.open("wb", buffering=2**20)
                self._paths.append(self._staged)
            self._writer.write(line)
        return name

    def content_hash(self) -> str:
        """Of the files as they are now, with the texts that wait for `commit`."""
        return self._index.content_hash

    def get(self, name: bytes) -> Any:
        if (place := self._index.places.get(name)) is None:
            raise SettingsError(
                f"A text is missing from {self._folder}. Running the original command restores it."
            )
        number, offset, size = place
        if self._writer:
            self._writer.flush()
        if not self._reading or self._reading[0] != number:
            self._stop_reading()
            self._reading = number, self._paths[number].open("rb", buffering=0)
        file = self._reading[1]
        if sys.platform != "win32":  # one system call, not two
            return orjson.loads(os.pread(file.fileno(), size, offset))
        file.seek(offset)
        return orjson.loads(file.read(size))

    def commit(self) -> None:
        if self._writer:
            self._stop_reading()
            with self._writer as writer:
                writer.flush()
                os.fsync(writer.fileno())
            self._writer = None
            names = (self._folder / f"texts-{n:04}.jsonl" for n in range(1, len(self._paths) + 1))
            self._paths[-1] = move(self._staged, next(n for n in names if not n.exists()))
        self._index.commit()

    def close(self) -> None:
        self._stop_reading()
        vars(self).pop("_index", None)
        if self._hashing:
            self._hashing.close()
            self._hashing = None
        if self._writer:
            try:
                self._writer.close()
            finally:
                self._staged.unlink()

    def _stop_reading(self) -> None:
        if self._reading:
            self._reading[1].close()
            self._reading = None
