"""What the jobs whose input is a list of rows have in common."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from swapjudge.runner.job import Job, S
from swapjudge.stats.sampling import stratified_order
from swapjudge.store.lines import RowFile
from swapjudge.store.stored import StoredRun


class RowJob(Job[S]):
    """Keeps its rows, each with an `id` and a `stratum`, in `file`. Any prefix is a fair sample."""

    file: ClassVar[RowFile[Any]]

    def __init__(self, stored: StoredRun, rows: Sequence[Any]) -> None:
        super().__init__(stored)
        self._rows = rows
        ids, strata = [row.id for row in rows], [row.stratum for row in rows]
        self.sequence = list(map(int, stratified_order(ids, strata, stored.manifest.seed)))

    @classmethod
    def from_folder(cls, stored: StoredRun) -> Self:
        return cls(stored, cls.file.read(stored.folder))

    def save(self) -> None:
        self.file.write(self.stored.folder, self._rows)
