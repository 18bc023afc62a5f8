"""The header of a CSV file or a sheet, and the rows under it as records."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from swapjudge.inputs.columns import fold
from swapjudge.inputs.problems import FileError, RowError, listed

HEADER_LINES = 30  # in which the header is sought, as a title or notes may stand above it
QUOTING = "Put a cell that holds a separator, line break or quote in quotes, and double its quotes"


class Header(NamedTuple):
    """A line that may be a table's header."""

    line: int
    cells: list[str]

    def recognised(self, known: frozenset[str]) -> int:
        """One known word is as likely to be a title or a value, and so counts as none."""
        count = len(known.intersection(map(fold, self.cells)))
        return count if count > 1 else 0

    def merit(self, known: frozenset[str]) -> tuple[int, bool, int, int]:
        """The best is the first with the most known names, else the first table row."""
        return self.recognised(known), filled(self.cells) > 1, -self.line, len(self.cells)

    def has_any(self, known: frozenset[str]) -> bool:
        return not known.isdisjoint(map(fold, self.cells))


def best_header(readings: Sequence[Header], known: frozenset[str]) -> Header:
    """A known name alone on its line heads a table of one column, such as a list of prompts."""
    best = max(readings, key=lambda header: header.merit(known))
    if best.has_any(known):
        return best
    last = best.line if filled(best.cells) > 1 else HEADER_LINES
    alone = (h for h in readings if h.line <= last and filled(h.cells) == 1 and h.has_any(known))
    return max(alone, key=lambda header: header.merit(known), default=best)


def filled(cells: Iterable[Any]) -> int:
    return sum(1 for cell in cells if str(cell).strip())


def check_title(
    above: Iterable[Sequence[Any]], header: Header, unit: str, warn: Callable[[str], None]
) -> None:
    counts = list(map(filled, above))
    for number, count in enumerate(counts, 1):
        if count >= max(3, filled(header.cells)):
            raise FileError(
                f"looks like data, but the header is on {unit} {header.line}", number, unit
            )
    if any(counts):
        warn(f"the header is on {unit} {header.line}, and what is above it was skipped")


def records_under(
    header: Header, rows: Iterable[tuple[int, list[Any]]], unit: str
) -> Iterator[tuple[int, Any]]:
    """Leaves out the header where files were joined end to end."""
    names = [cell.strip() or f"column {n}" for n, cell in enumerate(header.cells, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise FileError(f"the header has {listed(repeated)} more than once", header.line, unit)
    named = max(n for n, cell in enumerate(header.cells, 1) if cell.strip())
    unnamed = [name for name, cell in zip(names, header.cells, strict=True) if not cell.strip()]
    for line, cells in rows:
        if not named <= len(cells) <= len(names):
            yield line, RowError(f"has {len(cells)} cells, the header has {named}. {QUOTING}")
        elif cells != header.cells:
            record = dict(zip(names, cells, strict=False))
            for name in unnamed:
                if record.get(name) == "":
                    del record[name]
            yield line, record
