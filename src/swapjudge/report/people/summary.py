"""Its records."""

from swapjudge.stats.estimates import Record


class People(Record):
    pass
