"""In what order a run's pairs go out, and in which orders each is shown."""

import math
from collections.abc import Mapping

import numpy as np

from swapjudge.evidence import Ints
from swapjudge.stats.sampling import balanced_sides, draws, stratified_order
from swapjudge.store.table import PairTable
from swapjudge.swap import Order

# A pair's orders, by the side that is shown first.
_ONCE, _SWAPPED = ((0,), (1,)), ((0, 1), (1, 0))


def sequence_of(table: PairTable, seed: int) -> Ints:
    """The rows, a prompt at a time, so that any prefix is a fair, stratified sample."""
    strata = strata_of_prompts(table)
    prompts = list(strata)
    place = np.argsort(stratified_order(prompts, list(strata.values()), seed))
    if len(prompts) == len(table):
        return np.argsort(place)
    place_of = dict(zip(prompts, place.tolist(), strict=True))
    identities = list(zip(table.ids, table.models_a, table.models_b, strict=True))
    within = draws(identities, seed, "pair")
    return np.lexsort((within, [place_of[prompt] for prompt in table.prompt_ids]))


def assign_orders(
    table: PairTable, order: Order, swap_share: float, seed: int, earlier: Mapping[str, int]
) -> None:
    """Plan a one-order run. `earlier` has the sides of prompts that may be paid for already."""
    strata = strata_of_prompts(table)
    side = dict.fromkeys(strata, 0)
    if order == "random":
        new = [prompt for prompt in strata if prompt not in earlier]
        b_first = balanced_sides(new, [strata[prompt] for prompt in new], seed)
        side = {**earlier, **dict(zip(new, b_first.astype(int).tolist(), strict=True))}
    # Drawn apart from the order of work, so that a run cut short holds the same share.
    prompts = list(strata)
    drawn = stratified_order(prompts, list(strata.values()), seed, purpose="swap")
    swapped = {prompts[i] for i in drawn[: math.ceil(round(swap_share * len(prompts), 9))]}
    table.orders = [(_SWAPPED if p in swapped else _ONCE)[side[p]] for p in table.prompt_ids]


def strata_of_prompts(table: PairTable) -> dict[str, str | None]:
    """A prompt that stands in several strata takes the first by name, whichever row came first."""
    strata: dict[str, str | None] = {}
    for prompt, stratum in zip(table.prompt_ids, table.strata, strict=True):
        known = strata.setdefault(prompt, stratum)
        if known != stratum:
            strata[prompt] = min(known, stratum, key=lambda name: (name is None, name))
    return strata
