"""Which rows a page takes first, where it has no room for all."""

from collections.abc import Sequence

import numpy as np

from swapjudge.evidence import Ints

_SCRAMBLER = 2654435761  # spreads the rows over the input, however that is sorted


def in_turns(rows: Ints, classes: Sequence[Ints], limit: int) -> Ints:
    """The most wanted of `rows`, first to last.

    Each array of `classes` sorts the rows into classes, or leaves one out with a negative number.
    The arrays take turns, and within each so do its classes, from the smallest. So a class of one
    row, such as a model's only loss, comes before any class has a second turn.
    """
    rows = rows[np.argsort((rows * _SCRAMBLER).astype(np.uint32))]
    turn = np.full(len(rows), limit, dtype=np.int32)
    for codes in classes:
        first = _by_turn(codes[rows], limit)
        turn[first] = np.minimum(turn[first], np.arange(len(first)))
    chosen: Ints = rows[np.argsort(turn, kind="stable")[:limit]]
    return chosen


def _by_turn(codes: Ints, limit: int) -> Ints:
    """The places of the first `limit` turns."""
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    _, starts, sizes = np.unique(codes[order], return_index=True, return_counts=True)
    taken = np.minimum(sizes, limit)
    earlier = np.arange(taken.sum()) - np.repeat(taken.cumsum() - taken, taken)
    by_turn = np.lexsort((np.repeat(sizes, taken), earlier))[:limit]
    places: Ints = order[(np.repeat(starts, taken) + earlier)[by_turn]]
    return places
