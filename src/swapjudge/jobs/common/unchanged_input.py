"""Knows a large input again by its bytes, so that a resume need not check it row by row."""

import os
import stat
from collections.abc import Sequence

from pydantic import BaseModel

from swapjudge.errors import SettingsError
from swapjudge.inputs.problems import Problems
from swapjudge.inputs.rows import Source, path_of
from swapjudge.inputs.sources import expand
from swapjudge.pairs import content_id
from swapjudge.store.file_hash import LARGE_BYTES, Hashing
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import BOTH, PairTable


class CheckedInput(BaseModel):
    """In run.json: hashes of the last large input, and of the table and texts that came of it."""

    checked_input: tuple[str, str] | None = None


class InputFiles:
    """The files of a command's input, as they are before it reads them."""

    def __init__(
        self, stored: StoredRun, sources: Sequence[Source], questions: Source | None, rules: object
    ) -> None:
        """`rules` is all else that decides what is made of them, in a form that JSON can hold."""
        self._stored, problems = stored, Problems()
        found = expand(sources, questions, problems)
        given = [named.source for named in found] + ([] if questions is None else [questions])
        self._paths = [path_of(source) for source in given]
        self._states = self._states_now()
        sizes = [size for size, _ in self._states]
        names = [ascii((named.name, named.model, named.in_folder)) for named in found]
        self._rules = [stored.manifest.versions, rules, names, sizes]
        # A smaller input's notes are also worth seeing again.
        is_large = not problems.count and sum(sizes) >= LARGE_BYTES
        self._hashing = Hashing([*filter(None, self._paths)]) if is_large else None

    def stored_table(self) -> PairTable | None:
        """The folder's table, if it was made from the same, and it and its texts are whole."""
        checked = self._stored.manifest.state(CheckedInput).checked_input
        if not (checked and self._hashing):
            return None
        try:
            table = PairTable.read(self._stored.folder.pairs)
        except SettingsError:
            return None
        if checked != self._hashes(table):
            return None
        # Its orders were the last command's choice.
        table.stored_orders, table.orders = table.orders, [BOTH] * len(table)
        return table

    def remember(self, table: PairTable) -> None:
        hashes, manifest = self._hashes(table), self._stored.manifest
        if hashes and self._states_now() == self._states:
            manifest.keep(CheckedInput(checked_input=hashes))
        else:
            manifest.job.pop("checked_input", None)

    def close(self) -> None:
        if self._hashing:
            self._hashing.close()

    def _hashes(self, table: PairTable) -> tuple[str, str] | None:
        if not self._hashing:
            return None
        try:
            given = content_id(self._rules, self._hashing.wait().hexdigest())
        except OSError:  # the reader tells what is wrong
            return None
        return given, content_id(table.content_hash(), self._stored.texts.content_hash())

    def _states_now(self) -> list[tuple[int, int]]:
        """Each file's size and time; nothing if one is a table or a pipe, or cannot be read."""
        states = []
        for path in self._paths:
            if path is None or str(path) == "-" or not os.access(path, os.R_OK):
                return []
            if not stat.S_ISREG((found := path.stat()).st_mode):
                return []
            states.append((found.st_size, found.st_mtime_ns))
        return states
