"""What became of each call that has ended."""

import math
from collections.abc import Iterator

from swapjudge.calls import Failure, Verdict
from swapjudge.store.digest_map import DigestMap

CallState = Verdict | Failure

_MOST_UNPACKED = 200_000  # calls; a dict is quicker, but takes several times the memory


class CallStates:
    """Maps each ended call's key to its verdict or failure. A large run's are packed."""

    def __init__(self) -> None:
        self._calls: dict[bytes, CallState] | _PackedStates = {}

    def __bool__(self) -> bool:
        return bool(self._calls)

    def __contains__(self, key: bytes) -> bool:
        return key in self._calls

    def get(self, key: bytes) -> CallState | None:
        return self._calls.get(key)

    def items(self) -> Iterator[tuple[bytes, CallState | None]]:
        return ((key, self.get(key)) for key in self._calls)

    def __setitem__(self, key: bytes, state: CallState) -> None:
        calls = self._calls
        calls[key] = state
        if type(calls) is dict and len(calls) > _MOST_UNPACKED:
            self._calls = _PackedStates(calls)


class _PackedStates:
    """Stands in for the dict, and holds a million calls in some 40 MB."""

    def __init__(self, calls: dict[bytes, CallState]) -> None:
        self._calls = DigestMap("Id")  # which of the distinct states, and the probability or NaN
        self._states: list[CallState] = []
        self._codes: dict[CallState, int] = {}
        for key, state in calls.items():
            self[key] = state

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._calls)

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

    def __setitem__(self, key: bytes, state: CallState) -> None:
        probability = math.nan
        if isinstance(state, Verdict) and state.probability is not None:
            probability, state = state.probability, state._replace(probability=None)
        if (code := self._codes.get(state)) is None:
            code = self._codes[state] = len(self._states)
            self._states.append(state)
        self._calls[key] = code, probability
