"""A job's results as a table, for `Result.to_pandas`."""

from collections.abc import Iterable, Sequence
from functools import singledispatch
from typing import Any, TypeAlias

from swapjudge.runner.job import Job, ResultLine

Rows: TypeAlias = tuple[list[str], Iterable[Sequence[Any]]]
"""The columns' names, and each row's values."""


@singledispatch
def rows_of(job: Job[Any]) -> Rows:
    """After a replay. A job that has more to show than its result lines registers its own."""
    return as_rows(job.results())


def as_rows(lines: Iterable[ResultLine]) -> Rows:
    held = list(lines)
    names = list(dict.fromkeys(name for line in held for name in line))
    return names, ([line.get(name) for name in names] for line in held)
