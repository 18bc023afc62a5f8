"""Which pairs people are asked to label."""

from collections.abc import Iterable

import numpy as np

from swapjudge.jobs.common.panel import Panel
from swapjudge.stats.sampling import nested_order
from swapjudge.stats.scores import judged
from swapjudge.store.label_keys import has_texts, texts_key
from swapjudge.store.table import PairTable


def judged_rows(panel: Panel) -> list[int]:
    """By any judge. A label on another pair, or on two identical answers, is in no figure."""
    rows: list[int] = np.flatnonzero(
        np.any([judged(member.evidence) for member in panel.members], axis=0)
    ).tolist()
    return rows


def draw_order(table: PairTable, rows: Iterable[int], seed: int) -> list[int]:
    """Those with texts, so that any prefix is a fair sample, stratified by matchup and stratum.

    Rows with the same texts share a label. They are drawn as one, or they would be likelier to
    get it.
    """
    columns = table.shown_columns
    units: dict[str, tuple[str, str, int]] = {}
    for row in rows:
        if has_texts(table, row):
            key = texts_key(table, row, columns)
            matchup = "\n".join(sorted((table.models_a[row], table.models_b[row])))
            unit = matchup, table.strata[row] or "", row
            units[key] = min(units.get(key, unit), unit)
    if not units:
        return []
    matchups, strata, firsts = zip(*units.values(), strict=True)
    return [firsts[i] for i in nested_order(list(units), matchups, strata, seed, "label").tolist()]


def draw(table: PairTable, order: list[int], size: int) -> list[int]:
    """What people have had on a page comes first, so that a draw extends it as the run grows."""
    return sorted(order, key=lambda row: not table.votes.is_drawn(row))[:size]
