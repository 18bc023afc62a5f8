"""What became of each call that has ended, packed so that a million take some 40 MB."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from swapjudge.calls import Failure, Verdict
from swapjudge.evidence import Floats, Ints
from swapjudge.store.digest_map import DigestMap

CallState = Verdict | Failure

_FIELDS = "Id"  # which of the distinct states, and the probability or NaN


class CallStates:
    """Maps each ended call's key to its verdict or failure."""

    def __init__(self) -> None:
        self._calls = DigestMap(_FIELDS)
        self._states: list[CallState] = []
        self._codes: dict[CallState, int] = {}
        self.has = self._calls.__contains__
        """As `in`, in one step less: it runs several times for each call."""

    def __bool__(self) -> bool:
        return bool(self._states)

    def items(self) -> Iterator[tuple[bytes, CallState | None]]:
        return ((key, self.get(key)) for key in self._calls)

    def __contains__(self, key: bytes) -> bool:
        return key in self._calls

    def get(self, key: bytes) -> CallState | None:
        if (found := self._calls.get(key)) is None:
            return None
        code, probability = found
        state: CallState = self._states[code]
        if math.isnan(probability) or isinstance(state, Failure):
            return state
        return state._replace(probability=probability)

    def of_many(self, keys: Iterable[bytes]) -> tuple[list[CallState | None], Ints, Floats]:
        """The distinct states, and for each call the place of its own and its probability."""
        due = len(self._states), math.nan
        found = np.fromiter((self._calls.get(key) or due for key in keys), dtype="i4,f8")
        return [*self._states, None], found["f0"], found["f1"]

    def __setitem__(self, key: bytes, state: CallState) -> None:
        probability = math.nan
        if isinstance(state, Verdict) and state.probability is not None:
            probability, state = state.probability, state._replace(probability=None)
        if (code := self._codes.get(state)) is None:
            code = self._codes[state] = len(self._states)
            self._states.append(state)
        self._calls[key] = code, probability
