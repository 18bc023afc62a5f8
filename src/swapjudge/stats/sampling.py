"""Seeded, stratified orders that depend on ids, never on file order or timing."""

from collections.abc import Hashable, Sequence

import numpy as np

from swapjudge.evidence import Bools, Floats, Ints
from swapjudge.pairs import digest


def draws(names: Sequence[object], seed: int, purpose: str) -> Floats:
    """A number in [0, 1) for each name, the same whatever other names there are."""
    salt = f"{seed}:{purpose}:"
    hashes = b"".join(digest(f"{salt}{name}".encode())[:8] for name in names)
    uniform: Floats = (np.frombuffer(hashes, dtype="<u8") >> 11) / 2.0**53
    return uniform


def stratified_order(
    ids: Sequence[str], strata: Sequence[str | None], seed: int, purpose: str = "order"
) -> Ints:
    """Indices of `ids` in a random order whose every prefix holds the strata in proportion.

    Each stratum is spread evenly from a random offset, so that an id is as likely to come early
    in a tiny stratum as in a large one.
    """
    shuffle = draws(ids, seed, purpose)
    return np.lexsort((shuffle, _spread(shuffle, strata, seed, purpose)))


def nested_order(
    ids: Sequence[str], groups: Sequence[str], strata: Sequence[str | None], seed: int, purpose: str
) -> Ints:
    """As `stratified_order`, with the groups in proportion and the strata within each group."""
    shuffle = draws(ids, seed, purpose)
    within = _spread(shuffle, list(zip(groups, strata, strict=True)), seed, purpose)
    return np.lexsort((shuffle, _spread(within, groups, seed, purpose)))


def _spread(value: Floats, strata: Sequence[Hashable], seed: int, purpose: str) -> Floats:
    """Places in [0, 1), evenly apart within each stratum and in the order of `value`."""
    names, stratum = _coded(strata)
    offset = draws(names, seed, f"{purpose} offset")[stratum]
    place: Floats = (_rank_within(stratum, value) + offset) / np.bincount(stratum)[stratum]
    return place


def balanced_sides(ids: Sequence[str], strata: Sequence[str | None], seed: int) -> Bools:
    """Whether B is shown first, for each id.

    Neighbours of a stratum in `stratified_order` take opposite sides, by a coin for each two, so
    every prefix is balanced within strata and every other id is no pattern.
    """
    names, stratum = _coded(strata)
    rank = _rank_within(stratum, draws(ids, seed, "order"))
    couples = [f"{names[s]}:{r // 2}" for s, r in zip(stratum.tolist(), rank.tolist(), strict=True)]
    b_first: Bools = (draws(couples, seed, "side") < 0.5) ^ (rank % 2 == 1)
    return b_first


def _coded(strata: Sequence[Hashable]) -> tuple[list[Hashable], Ints]:
    codes: dict[Hashable, int] = {}
    stratum = np.array([codes.setdefault(name, len(codes)) for name in strata], dtype=np.intp)
    return list(codes), stratum


def _rank_within(group: Ints, value: Floats) -> Ints:
    order = np.lexsort((value, group))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return rank
