"""A summary as tables of plain text, which the terminal and Markdown both lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

from swapjudge.report import text
from swapjudge.report.summary import Summary


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    """Empty for a list of figures, each row a name and its value."""
    rows: Sequence[Sequence[str]]
    names: int = 1
    """How many leading columns hold names and not numbers."""
    note: str = ""


def tables(summary: Summary, limit: int) -> list[Table]:
    rows = [
        [text.name(m.model_a), text.name(m.model_b), text.rate(m.win_rate)]
        for m in summary.matchups[:limit]
    ]
    return [Table("Win rates", ["A", "B", "win rate"], rows, 2)]
