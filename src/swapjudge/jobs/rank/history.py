"""The pairs that a leaderboard's folder holds, and which of them have gone to the judge."""

from collections.abc import Callable, Iterable
from pathlib import Path

from swapjudge.errors import SettingsError
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import BOTH, Orders, PairTable


def stored_pairs(stored: StoredRun, path: Path, note: Callable[[str], None]) -> PairItems:
    table = PairTable()
    try:
        table = PairTable.read(path) if path.exists() else table
    except SettingsError:
        note(f"{path} is damaged, so its pairs are chosen again.")
    return PairItems(stored, table)


def sent_pairs(pairs: PairItems) -> PairItems:
    """Without the part of the last round that lay beyond the limit.

    An identical pair needs no call, and is reached together with the next pair that does.
    """
    source, is_reached = pairs.table, True
    kept: dict[int, Orders] = {}
    waiting: dict[int, Orders] = {}
    for row in range(len(source)):
        waiting[row] = source.orders[row] if source.identical[row] else _sent_orders(pairs, row)
        if not source.identical[row]:
            if is_reached := bool(waiting[row]):
                kept |= waiting
            waiting = {}
    if is_reached:
        kept |= waiting
    table = source.select(kept)
    table.orders = list(kept.values())
    return PairItems(pairs.stored, table)


def _sent_orders(pairs: PairItems, row: int) -> Orders:
    ledger, orders = pairs.stored.ledger, pairs.planned(row)
    return tuple(
        order
        for order, key in zip(orders, pairs.keys(row, orders), strict=True)
        if key in ledger.states or key in ledger.errors or key in ledger.batches.by_key
    )


def joined(first: PairItems, second: PairItems, rows: Iterable[int]) -> PairTable:
    """All of `first` and these rows of `second`. Of a pair that is in both, the second counts."""
    found = {}
    for pairs, own in ((first, range(len(first.table))), (second, rows)):
        table = pairs.table
        for row in own:
            identity = table.ids[row], table.models_a[row], table.models_b[row]
            found[*identity, *pairs.keys(row, BOTH)] = table, row
    table = PairTable()
    for source, row in found.values():
        table.copy_row(source, row)
    return table
