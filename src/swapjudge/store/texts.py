"""inputs/texts-N.jsonl: every prompt and answer once, found by its hash.

Each run that brings new texts adds one file, whole or not at all.
"""

import os
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from swapjudge.errors import SettingsError
from swapjudge.pairs import DIGEST_SIZE, digest
from swapjudge.store.digest_map import DigestMap
from swapjudge.store.folder import move, unfinished_in

_LINE = b'{"hash":"%s","text":%s}\n'
_TEXT_STARTS = len(b'{"hash":"","text":') + 2 * DIGEST_SIZE
_PLACE = "IQI"  # file, offset, size


class Texts:
    """Stores each prompt and answer on disk once, and reads it back by its hash."""

    def __init__(self, folder: Path, staging: Path | None = None) -> None:
        """New texts wait in `staging` until `commit`."""
        self._folder = folder
        self._paths = sorted(folder.glob("texts-*.jsonl"))
        self._staged = unfinished_in(staging or folder)
        self._writer: BinaryIO | None = None
        self._written = 0
        self._reading: tuple[int, BinaryIO] | None = None

    @cached_property
    def _index(self) -> DigestMap:
        index = DigestMap(_PLACE)
        for number, path in enumerate(self._paths):
            with path.open("rb", buffering=2**20) as file:
                offset = _TEXT_STARTS
                for line in file:
                    # Hashed anew, so that a damaged text counts as missing.
                    text = line[_TEXT_STARTS : line.rfind(b"}")]
                    index[digest(text)] = number, offset, len(text)
                    offset += len(line)
        return index

    def add(self, value: object) -> bytes:
        text = orjson.dumps(value)
        name = digest(text)
        if name not in self._index:
            if self._writer is None:
                self._writer = self._staged.open("wb", buffering=2**20)
                self._paths.append(self._staged)
            self._index[name] = len(self._paths) - 1, self._written + _TEXT_STARTS, len(text)
            self._written += self._writer.write(_LINE % (name.hex().encode(), text))
        return name

    def has_all(self, names: Iterable[bytes]) -> bool:
        return all(map(self._index.__contains__, names))

    def get(self, name: bytes) -> Any:
        if (place := self._index.get(name)) is None:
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
        if self._writer is None:
            return
        self._stop_reading()
        with self._writer as writer:
            writer.flush()
            os.fsync(writer.fileno())
        self._writer, self._written = None, 0
        names = (self._folder / f"texts-{n:04}.jsonl" for n in range(1, len(self._paths) + 1))
        self._paths[-1] = move(self._staged, next(n for n in names if not n.exists()))

    def close(self) -> None:
        self._stop_reading()
        vars(self).pop("_index", None)
        if self._writer:
            try:
                self._writer.close()
            finally:
                self._staged.unlink()

    def _stop_reading(self) -> None:
        if self._reading:
            self._reading[1].close()
            self._reading = None
