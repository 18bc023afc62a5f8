"""Small records found by a hash, in a fifth of a dict's memory."""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, Self

from swapjudge.pairs import DIGEST_SIZE

_BUCKETS = 2**16
_SIZES = struct.Struct(f"<{_BUCKETS}I")


class DigestMap:
    """Maps hashes to packed records. The first two bytes of a hash choose its bucket."""

    def __init__(self, fields: str) -> None:
        """`fields` is a record's layout, as `struct` writes it."""
        self._record = struct.Struct(f"<{fields}")
        self._entry = struct.Struct(f"<{DIGEST_SIZE}s{fields}")
        self._buckets = [b""] * _BUCKETS
        self._count = 0

    @classmethod
    def read(cls, fields: str, file: BinaryIO) -> Self:
        """From what `pieces` gave."""
        found, sizes = cls(fields), _SIZES.unpack(file.read(_SIZES.size))
        found._buckets = list(map(file.read, sizes))
        found._count = sum(sizes) // found._entry.size
        return found

    def pieces(self) -> list[bytes]:
        return [_SIZES.pack(*map(len, self._buckets)), *self._buckets]

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[bytes]:
        for bucket in filter(None, self._buckets):
            for start in range(0, len(bucket), self._entry.size):
                yield bucket[start : start + DIGEST_SIZE]

    def __contains__(self, key: bytes) -> bool:
        return self._buckets[key[0] << 8 | key[1]].find(key) >= 0

    def get(self, key: bytes) -> tuple[Any, ...] | None:
        bucket = self._buckets[key[0] << 8 | key[1]]
        start = bucket.find(key)
        return None if start < 0 else self._record.unpack_from(bucket, start + DIGEST_SIZE)

    def add(self, key: bytes, *record: Any) -> bool:
        """Whether the key is new. If it is not, its record stays as it is."""
        bucket = self._buckets[number := key[0] << 8 | key[1]]
        if is_new := bucket.find(key) < 0:
            self._buckets[number] = bucket + self._entry.pack(key, *record)
            self._count += 1
        return is_new

    def __setitem__(self, key: bytes, record: tuple[Any, ...]) -> None:
        number = key[0] << 8 | key[1]
        bucket, entry = self._buckets[number], self._entry.pack(key, *record)
        if (start := bucket.find(key)) < 0:
            self._buckets[number] = bucket + entry
            self._count += 1
        else:
            self._buckets[number] = bucket[:start] + entry + bucket[start + len(entry) :]
