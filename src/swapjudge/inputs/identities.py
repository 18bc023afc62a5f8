"""Checks that every pair has an identity of its own, and every id one prompt."""

from array import array

import numpy as np
import orjson
from numpy.typing import NDArray

from swapjudge.inputs.problems import Place, Problems, quoted
from swapjudge.pairs import Pair, Text


class Identities:
    """Finds repeated ids. It compares 64-bit hashes in flat arrays at the end, to stay small."""

    def __init__(self) -> None:
        self._made_up: dict[str, int] = {}
        self._sources: dict[tuple[str, str], int] = {}
        self._ids: list[str] = []
        self._info = array("q")

    def number(self, pair: Pair) -> None:
        """Copies of a row that has no id are numbered: ID, ID-2, ID-3."""
        copies = self._made_up[pair.id] = self._made_up.get(pair.id, 0) + 1
        if copies > 1:
            pair.id = f"{pair.id}-{copies}"

    def add(self, pair: Pair, place: Place, prompt: Text | None) -> None:
        """For a pair whose row gives its id."""
        asked = prompt if isinstance(prompt, str) else orjson.dumps(prompt)
        identity = hash((pair.id, pair.model_a, pair.model_b))
        source = self._sources.setdefault(place[:2], len(self._sources))
        self._ids.append(pair.id)
        self._info.fromlist([identity, hash(pair.id), hash(asked), source, place.number])

    def report(self, problems: Problems) -> None:
        """Call once, after the last pair."""
        identity, ids, prompts, source, number = np.asarray(self._info).reshape(-1, 5).T
        sources = list(self._sources)

        def place(index: int) -> Place:
            name, unit = sources[source[index]]
            return Place(name, unit, int(number[index]))

        same_pair, same_id = _first_alike(identity), _first_alike(ids)
        other_prompt = prompts != prompts[same_id]
        advice = ". If the id is not a pair's own, pass `--column id=`"
        for index in np.flatnonzero(other_prompt | (same_pair != np.arange(len(ids)))).tolist():
            if other_prompt[index]:
                cause = f"has a different prompt at {place(same_id[index])}{advice}"
                advice = ""
            else:
                cause = f"is repeated, for the same two models, from {place(same_pair[index])}"
            problems.add(place(index), f"id {quoted(self._ids[index])} {cause}")


def _first_alike(values: NDArray[np.int64]) -> NDArray[np.intp]:
    order = np.argsort(values, kind="stable")
    return order[np.searchsorted(values[order], values)]
