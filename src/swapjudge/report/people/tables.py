"""Its tables."""

from swapjudge.report.summary import Summary
from swapjudge.report.tables import Table


def people_tables(summary: Summary, rows: int) -> list[Table]:
    return []
