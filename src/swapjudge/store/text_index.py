"""Where each stored text lies. inputs/texts.index saves a large run from finding that out again."""

import hashlib
from binascii import hexlify
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from swapjudge.pairs import DIGEST_SIZE, digest
from swapjudge.store.digest_map import DigestMap
from swapjudge.store.file_hash import LARGE_BYTES, NEXT_FILE, Hashing
from swapjudge.store.folder import replacing

_LINE = b'{"hash":"%s","text":%s}\n'
_TEXT_STARTS = len(b'{"hash":"","text":') + 2 * DIGEST_SIZE
_PLACE = "IQI"  # file, offset, size


class TextIndex:
    """Finds a text by its hash. A text that is damaged counts as missing.

    The saved index begins with a hash of all the texts' files and of itself, so it is only used
    while not a byte of either has changed.
    """

    def __init__(self, folder: Path, files: Sequence[Path], hashing: Hashing) -> None:
        self._path = folder / "texts.index"
        self._hash = hashing.wait()
        self._file_count = len(files)
        self._stored_bytes = sum(path.stat().st_size for path in files)
        self._new_bytes = 0
        saved = self._saved()
        self._is_saved = saved is not None
        self.places = _found_in(files) if saved is None else saved

    @property
    def content_hash(self) -> str:
        return self._hash.hexdigest()

    def add(self, name: bytes, text: bytes) -> bytes | None:
        """Returns the line that is to come next in the new file, unless the text is stored."""
        if not self.places.add(name, self._file_count, self._new_bytes + _TEXT_STARTS, len(text)):
            return None
        line = _LINE % (hexlify(name), text)
        if not self._new_bytes:
            self._hash.update(NEXT_FILE)
        self._new_bytes += len(line)
        self._hash.update(line)
        return line

    def commit(self) -> None:
        """Saves the index. The new file, if there is one, is in its place by now."""
        if self._new_bytes:
            self._file_count += 1
            self._stored_bytes += self._new_bytes
            self._new_bytes, self._is_saved = 0, False
        if self._is_saved or self._stored_bytes < LARGE_BYTES:
            return
        self._is_saved = True
        pieces, whole = self.places.pieces(), self._hash.copy()
        for piece in pieces:
            whole.update(piece)
        with suppress(OSError), replacing(self._path) as file:  # a run can do without it
            file.writelines([whole.digest(), *pieces])

    def _saved(self) -> DigestMap | None:
        with suppress(OSError), self._path.open("rb") as file:
            stamp, whole = file.read(self._hash.digest_size), self._hash.copy()
            hashlib.file_digest(file, lambda: whole)  # adds the rest of the file to `whole`
            if whole.digest() == stamp:
                file.seek(len(stamp))
                return DigestMap.read(_PLACE, file)
        return None


def _found_in(files: Sequence[Path]) -> DigestMap:
    places = DigestMap(_PLACE)
    for number, path in enumerate(files):
        with path.open("rb", buffering=2**20) as file:
            offset = _TEXT_STARTS
            for line in file:
                text = line[_TEXT_STARTS : line.rfind(b"}")]
                places[digest(text)] = number, offset, len(text)
                offset += len(line)
    return places
