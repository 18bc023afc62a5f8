"""What ties a label to its texts. No key of a pair with texts depends on ids, models or sides."""

from collections import defaultdict
from collections.abc import Sequence

import orjson

from swapjudge.pairs import Side, digest
from swapjudge.store.labels import SKIP, TIE, StoredLabel, Vote, Votes
from swapjudge.store.table import ABSENT, PairTable

_KEY_BYTES = 8


def has_texts(table: PairTable, row: int) -> bool:
    return ABSENT not in table.hashes(row)[:3]


def texts_key(table: PairTable, row: int, columns: Sequence[str]) -> str:
    """Of all that a person is shown. An imported pair without texts is known by its names."""
    prompt, a, b, reference, _ = table.hashes(row)
    parts = [prompt, min(a, b), max(a, b), reference]
    for column, text in zip(columns, table.shown(row, columns), strict=True):
        if text != ABSENT:
            parts += column.encode(), text
    if ABSENT in (prompt, a, b):
        models = sorted((table.models_a[row], table.models_b[row]))
        parts.append(orjson.dumps((table.ids[row], *models)))
    return digest(b"".join(parts))[:_KEY_BYTES].hex()


def answer_keys(table: PairTable, row: int) -> tuple[str, str]:
    """A's and B's."""
    _, a, b, *_ = table.hashes(row)
    if ABSENT in (a, b):
        models = table.models_a[row], table.models_b[row]
        a, b = (digest(name.encode()) for name in (models if len(set(models)) > 1 else "ab"))
    return a[:_KEY_BYTES].hex(), b[:_KEY_BYTES].hex()


def choice_of(table: PairTable, row: int, side: Side | None) -> str:
    a, b = answer_keys(table, row)
    return {"a": a, "b": b, "tie": TIE, None: SKIP}[side]


def votes_on(table: PairTable, labels: Sequence[StoredLabel]) -> Votes:
    """A label applies to every row that has its texts."""
    wanted: dict[tuple[str, ...], dict[str, list[StoredLabel]]] = defaultdict(dict)
    for label in labels:
        wanted[label.columns].setdefault(label.texts, []).append(label)
    by_row: dict[int, dict[str, Vote]] = {}
    used = set()
    for row in range(len(table) if labels else 0):
        found = [
            label
            for columns, by_texts in wanted.items()
            for label in by_texts.get(texts_key(table, row, columns), ())
        ]
        if not found:
            continue
        a, b = answer_keys(table, row)
        sides: dict[str, Side | None] = {a: "a", b: "b", TIE: "tie", SKIP: None}
        for label in sorted(found, key=lambda label: label.time):
            if label.choice in sides:
                by_row.setdefault(row, {})[label.person] = Vote(sides[label.choice], label)
                used.add(label)
    return Votes(labels, by_row, sum(one not in used and one.choice != SKIP for one in labels))
