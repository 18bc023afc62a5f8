"""Its records."""

from swapjudge.stats.estimates import Record


class Grouping(Record):
    pass
