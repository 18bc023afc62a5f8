"""The pairs that two runs have in common, with their evidence row for row."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from swapjudge.analysis.diff.summary import DiffRun
from swapjudge.errors import SettingsError
from swapjudge.evidence import Bools, Evidence, Ints
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.common.pair_job import PairJob
from swapjudge.jobs.compare.panel.voters import Voters
from swapjudge.report.summary import Status
from swapjudge.report.text import names
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import Manifest
from swapjudge.store.table import ABSENT, PairTable


@dataclass(frozen=True)
class Aligned:
    """Pairs of two runs, partner for partner. Each field holds the earlier run's part first."""

    runs: tuple[PairItems, PairItems]
    rows: tuple[Ints, Ints]
    turned: tuple[Bools, Bools]
    """The row's own A is B in `evidence`."""
    evidence: tuple[Evidence, Evidence]

    def same_answers(self, place: int) -> bool | None:
        """None if a run does not hold them."""
        old, new = (
            _hashes(run.table, int(rows[place]), bool(turned[place]))[1:]
            for run, rows, turned in zip(self.runs, self.rows, self.turned, strict=True)
        )
        return None if ABSENT in old + new else old == new


def refuse_several_verdicts(folder: RunFolder, manifest: Manifest) -> None:
    """What differs between two runs is told from one judge's calls on each side."""
    voters = Voters.of(manifest)
    if len(voters) == 1:
        return
    judges = list(dict.fromkeys(voter.name for voter in voters))
    criteria = list(dict.fromkeys(voter.criterion for voter in voters if voter.criterion))
    has, flags = [], []
    if len(judges) > 1:
        has.append(f"several judges ({names(judges)})")
        flags.append("one --judge in place of --judges")
    if len(criteria) > 1:
        has.append(f"several criteria ({names(criteria)})")
        flags.append("only one --criterion")
    advice = (
        f"Repeat its `swapjudge run` with {' and '.join(flags)}, and with `--reuse "
        f"{shlex.quote(str(folder.path))} --out OTHER`. That takes no call. Then compare OTHER."
    )
    if manifest.is_imported:
        advice = "Repeat its import with `--where judge=NAME --out OTHER`. Then compare OTHER."
    raise SettingsError(
        f"{folder.path} has {' and '.join(has)}, but diff and a trend take one verdict for each "
        f"pair. {advice}"
    )


def run_of(items: PairItems) -> DiffRun:
    """Raises `SettingsError` if it has several judges or criteria."""
    stored = items.stored
    refuse_several_verdicts(stored.folder, stored.manifest)
    return DiffRun(
        folder=str(stored.folder.path),
        judge=items.totals.judge.name,
        status=cast(Status, stored.manifest.status),
        order=stored.manifest.order,
        pairs=len(items.table),
    )


def turn(evidence: Evidence, turned: Bools) -> Evidence:
    """With A called B in these rows."""
    sides: dict[str, Any] = {
        name: np.where(turned[:, None], getattr(evidence, name)[:, ::-1], getattr(evidence, name))
        for name in ("model", "passes", "probability", "strong", "length")
    }
    return replace(evidence, label=np.where(turned, 1 - evidence.label, evidence.label), **sides)


def coarser(one: Ints, other: Ints) -> Ints:
    """Of two runs' clusters: one that lacks the prompts may not know that two pairs share one."""
    return min(one, other, key=lambda prompts: len(np.unique(prompts)))


class Matches:
    """Matches two runs' pairs: by id and models unless the texts differ, and else by the texts.

    Either may hold with A and B the other way round.
    """

    def __init__(self, before: PairTable, after: PairTable, *, by_id: bool) -> None:
        self._tables = before, after
        self._partner = np.full(len(before), -1)
        self._turned = np.zeros(len(before), dtype=bool)
        self._taken = np.zeros(len(after), dtype=bool)
        self._edited: set[int] = set()
        for key in (_identity, _texts) if by_id else (_texts,):
            for turned in (False, True):
                self._match(key, turned)
        found = np.flatnonzero(self._partner >= 0).tolist()
        found.sort(key=lambda row: _identity(before, row, False))  # whatever the input's order
        self.before: Ints = np.array(found, dtype=np.intp)
        self.after: Ints = self._partner[self.before]
        self.turned: Bools = self._turned[self.before]
        self.other_texts = len(self._edited.difference(found))
        self.replaced = self._count_replaced(by_id=by_id)

    def _count_replaced(self, *, by_id: bool) -> int:
        """Also where an id is a hash of the texts, or where the model was renamed as well."""
        before, after = self._tables
        left = np.flatnonzero(~self._taken).tolist()
        prompts = {after.hashes(row).prompt for row in left} - {ABSENT}
        ids = {after.ids[row] for row in left if by_id}
        return sum(
            row in self._edited or before.ids[row] in ids or before.hashes(row).prompt in prompts
            for row in np.flatnonzero(self._partner < 0).tolist()
        )

    def _match(self, key: Callable[[PairTable, int, bool], Hashable], turned: bool) -> None:
        before, after = self._tables
        open_rows = np.flatnonzero(self._partner < 0).tolist()
        free: dict[Hashable, list[int]] = defaultdict(list)
        for row in np.flatnonzero(~self._taken)[::-1].tolist() if open_rows else ():
            if (name := key(after, row, turned)) is not None:
                free[name].append(row)
        for row in open_rows:
            if not (rows := free.get(key(before, row, False))):
                continue
            texts = zip(_hashes(before, row, False), _hashes(after, rows[-1], turned), strict=True)
            if any(old != new and ABSENT not in (old, new) for old, new in texts):
                self._edited.add(row)
                continue
            partner = self._partner[row] = rows.pop()
            self._turned[row], self._taken[partner] = turned, True

    def aligned(self, before: PairJob[Any], after: PairJob[Any]) -> tuple[Aligned, int]:
        """Both with the earlier run's sides and the later run's labels; and how many differed."""
        old = before.evidence.select(self.before)
        new = turn(after.evidence.select(self.after), self.turned)
        relabelled = int(np.count_nonzero(np.abs(new.label - old.label) > 0))
        label = np.where(np.isnan(new.label), old.label, new.label)
        old = replace(old, label=label, cluster=coarser(old.cluster, new.cluster))
        own = ("identical", "passes", "probability", "strong")
        pairs = Aligned(
            (before.pairs, after.pairs),
            (self.before, self.after),
            (np.zeros_like(self.turned), self.turned),
            (old, replace(old, **{name: getattr(new, name) for name in own})),
        )
        return pairs, relabelled


def _identity(table: PairTable, row: int, turned: bool) -> tuple[str, str, str]:
    a, b = table.models_a[row], table.models_b[row]
    return (table.ids[row], b, a) if turned else (table.ids[row], a, b)


def _hashes(table: PairTable, row: int, turned: bool) -> tuple[bytes, bytes, bytes]:
    prompt, a, b, *_ = table.hashes(row)
    return (prompt, b, a) if turned else (prompt, a, b)


def _texts(table: PairTable, row: int, turned: bool) -> bytes | None:
    hashes = _hashes(table, row, turned)
    return None if ABSENT in hashes else b"".join(hashes)
