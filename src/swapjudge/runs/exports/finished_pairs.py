"""Each pair's outcome and result line, for a folder of any kind that holds pairs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import orjson

from swapjudge.errors import SettingsError
from swapjudge.evidence import Ints
from swapjudge.runs.comparison import Comparison
from swapjudge.runs.offline import stored_pairs
from swapjudge.runs.results import result_of
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import PairTable
from swapjudge.swap import Outcome


class Finished(NamedTuple):
    comparison: Comparison
    outcomes: Ints
    result: Callable[[int], dict[str, Any]]


@contextmanager
def finished_pairs(stored: StoredRun) -> Iterator[Finished]:
    if stored.manifest.kind != "screen":
        comparison, evidence = stored_pairs(stored)

        def result(row: int) -> dict[str, Any]:
            return result_of(comparison, row, comparison.keys(row, comparison.planned(row)))

        yield Finished(comparison, evidence.outcomes, result)
        return
    # Which judge saw a pair, and in which orders, was the screen's own decision.
    if not stored.folder.results.exists():
        raise SettingsError(f"{stored.folder.results} is missing. The same screen writes it anew.")
    with stored.folder.results.open("rb") as file:
        yield _as_written(Comparison(stored, PairTable.read(stored.folder.pairs)), file)


def _as_written(comparison: Comparison, file: BinaryIO) -> Finished:
    """A pair's last line wins."""
    table = comparison.table
    identities = zip(table.ids, table.models_a, table.models_b, strict=True)
    rows = {identity: row for row, identity in enumerate(identities)}
    outcomes = np.full(len(table), Outcome.PENDING.value)
    offsets: dict[int, int] = {}
    offset = 0
    for text in file:
        with suppress(ValueError, LookupError, TypeError):  # still being written, or out of date
            line = orjson.loads(text)
            row = rows[line["id"], line["model_a"], line["model_b"]]
            outcomes[row], offsets[row] = Outcome[line["outcome"].upper()], offset
        offset += len(text)

    def result(row: int) -> dict[str, Any]:
        file.seek(offsets[row])
        line: dict[str, Any] = orjson.loads(file.readline())
        return line

    return Finished(comparison, outcomes, result)
