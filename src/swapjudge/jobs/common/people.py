"""The labels that people gave for a run."""

from collections.abc import Callable
from functools import partial

import numpy as np

from swapjudge.jobs.common.label_draw import draw_order, judged_rows
from swapjudge.jobs.common.panel import Panel
from swapjudge.report.people.summarize import Draw, with_people
from swapjudge.report.summary import Summary
from swapjudge.store.label_keys import has_texts, votes_on
from swapjudge.store.labels import read_labels
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import PairTable

_STORED_MEANWHILE = (
    "Labels were stored while this command ran, and are not in its figures. "
    "`swapjudge report RUN` takes them in."
)


def adopt_labels(stored: StoredRun, table: PairTable) -> None:
    """Lays the folder's stored labels over the input's."""
    table.lay_labels(votes_on(table, read_labels(stored.folder)))


def people_part(panel: Panel) -> Callable[[Summary], Summary]:
    """What adds `people` to the panel's summary. It refers to no job or table."""
    items = panel.members[0].items
    table, votes = items.table, items.table.votes
    warnings = [_STORED_MEANWHILE] * (read_labels(items.stored.folder) != list(votes.stored))
    if not votes.stored:
        return lambda summary: summary.model_copy(
            update={"warnings": [*summary.warnings, *warnings]}
        )
    overruled = sum(own not in (None, table.labels[row]) for row, own in table.input_labels.items())
    draw = _draw(table, judged_rows(panel), items.stored.manifest.seed)
    judges = {member.name: member.evidence for member in panel.members if len(panel.members) > 1}
    return partial(with_people, panel.evidence, judges, votes, draw, overruled, warnings)


def _draw(table: PairTable, rows: list[int], seed: int) -> Draw | None:
    votes = table.votes
    sizes = [label.drawn_from for label in votes.stored if label.drawn_from]
    if not sizes:
        return None
    is_asked = np.array([votes.is_drawn(row) for row in draw_order(table, rows, seed)], dtype=bool)
    return Draw(
        drawn_from=min(sizes),
        asked=int(is_asked.sum()),
        reach=int(np.flatnonzero(is_asked).max(initial=-1)) + 1,
        without_texts=sum(not has_texts(table, row) for row in rows),
    )
