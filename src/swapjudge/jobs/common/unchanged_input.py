"""Knows a large input again by its bytes, so that a resume need not check it row by row."""

import hashlib
import os
import stat
from collections.abc import Sequence
from pathlib import Path

import orjson
from pydantic import BaseModel

from swapjudge.errors import SettingsError
from swapjudge.inputs.problems import Problems
from swapjudge.inputs.rows import Source, path_of
from swapjudge.inputs.sources import expand
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import BOTH, PairTable

_LEAST_BYTES = 2**22  # a smaller input is checked in a moment, and its notes are worth seeing again


class CheckedInput(BaseModel):
    """In run.json: hashes of the last large input, and of the table that was made from it."""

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
        self._hash: str | None = None
        if not problems.count and sum(size for size, _ in self._states) >= _LEAST_BYTES:
            names = [ascii((named.name, named.model, named.in_folder)) for named in found]
            contents = [_hash_of(path) for path in self._paths if path]
            whole = orjson.dumps([stored.manifest.versions, rules, names, contents])
            self._hash = hashlib.sha256(whole).hexdigest()

    def stored_table(self) -> PairTable | None:
        """The folder's table, if it was made from the same, and it and its texts are whole."""
        stored = self._stored
        checked = stored.manifest.state(CheckedInput).checked_input
        if not checked or checked[0] != self._hash:
            return None
        try:
            table = PairTable.read(stored.folder.pairs)
        except SettingsError:
            return None
        if table.content_hash() != checked[1] or not stored.texts.has_all(table.text_hashes()):
            return None
        # Its orders were the last command's choice.
        table.stored_orders, table.orders = table.orders, [BOTH] * len(table)
        return table

    def remember(self, table: PairTable) -> None:
        manifest = self._stored.manifest
        if self._hash and self._states_now() == self._states:
            manifest.keep(CheckedInput(checked_input=(self._hash, table.content_hash())))
        else:
            manifest.job.pop("checked_input", None)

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


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
