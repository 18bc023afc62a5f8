"""What became of each call that has ended, packed so that a million take some 40 MB."""

import math
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from swapjudge.calls import Verdict
from swapjudge.pairs import DIGEST_SIZE


class Failure(NamedTuple):
    """A call that the provider refused for good."""

    message: str


State = Verdict | Failure

_VALUE = struct.Struct("<Id")  # which of the distinct states, and the probability or NaN
_ENTRY_SIZE = DIGEST_SIZE + _VALUE.size


class Settled:
    """Keys are hashes, so their first two bytes spread them evenly over the buckets."""

    def __init__(self) -> None:
        self._buckets: dict[bytes, bytearray] = defaultdict(bytearray)
        self._states: list[State] = []
        self._codes: dict[State, int] = {}

    def __bool__(self) -> bool:
        return bool(self._buckets)

    def items(self) -> Iterator[tuple[bytes, State | None]]:
        for bucket in self._buckets.values():
            for start in range(0, len(bucket), _ENTRY_SIZE):
                key = bytes(bucket[start : start + DIGEST_SIZE])
                yield key, self.get(key)

    def __contains__(self, key: bytes) -> bool:
        return key in self._buckets.get(key[:2], b"")

    def get(self, key: bytes) -> State | None:
        bucket = self._buckets.get(key[:2], b"")
        if (start := bucket.find(key)) < 0:
            return None
        code, probability = _VALUE.unpack_from(bucket, start + DIGEST_SIZE)
        state: State = self._states[code]
        if math.isnan(probability) or isinstance(state, Failure):
            return state
        return state._replace(probability=probability)

    def __setitem__(self, key: bytes, state: State) -> None:
        probability = math.nan
        if isinstance(state, Verdict) and state.probability is not None:
            probability, state = state.probability, state._replace(probability=None)
        if (code := self._codes.setdefault(state, len(self._states))) == len(self._states):
            self._states.append(state)
        bucket = self._buckets[key[:2]]
        if (start := bucket.find(key)) < 0:
            bucket += key + _VALUE.pack(code, probability)
        else:
            _VALUE.pack_into(bucket, start + DIGEST_SIZE, code, probability)

    def clear(self) -> None:
        self._buckets.clear()
