"""Which matchup of a later run continues which of an earlier one, and which model changed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Any, Self

import numpy as np

from swapjudge.analysis.diff.differences import both_have_ids
from swapjudge.analysis.diff.same_prompts import MatchupRows, Models, SamePrompts, same_prompts
from swapjudge.analysis.diff.shared_pairs import Aligned, coarser, turn
from swapjudge.evidence import Bools, Ints
from swapjudge.jobs.common.pair_job import PairJob
from swapjudge.report.matchups import matchup_index

_NEARLY_ALL = 0.9  # of its answers identify a model, whatever it is called
_FEW = 0.1  # of the other model's changes: so few corrections leave a model the baseline


@dataclass(frozen=True)
class Link:
    """A matchup in two runs. Each pair of values holds the model's, and then the baseline's."""

    before: Models
    after: Models
    changed: tuple[int, int]
    """Pairs with another answer."""
    recorded: bool
    """Both runs hold answers."""
    promoted: bool
    """The baseline was A in the earlier run, and is B in the later one."""

    def mirrored(self) -> Self:
        return replace(
            self,
            before=self.before[::-1],
            after=self.after[::-1],
            changed=self.changed[::-1],
            promoted=False,
        )

    def is_replaced(self, side: int) -> bool:
        """Another name with other answers is another model."""
        renamed = self.before[side] != self.after[side]
        return renamed and (self.changed[side] > 0 or not self.recorded)

    @property
    def is_changed(self) -> bool:
        return any(self.changed) or self.is_replaced(0)

    @property
    def is_evident(self) -> bool:
        """The runs themselves show that the first is the model, and the second the baseline."""
        if self.is_replaced(0) != self.is_replaced(1):
            return self.is_replaced(0)
        return _FEW * self.changed[0] >= self.changed[1] and self.changed[0] > 0


@dataclass(frozen=True)
class Linked:
    """Two runs' pairs on the same prompts, each with its link's model as A."""

    links: list[Link]
    index: Ints
    """Each pair's link."""
    pairs: Aligned
    other_prompts: int
    unlinked: tuple[list[Models], list[Models]]
    """The matchups that only the earlier run has, and only the later one."""


def link_runs(before: PairJob[Any], after: PairJob[Any]) -> Linked:
    old, new = _matchups(before), _matchups(after)
    by_id = both_have_ids(before.pairs, after.pairs)
    found: list[tuple[Link, SamePrompts]] = []
    for earlier, later, crossed in list(_partners(list(old), list(new))):
        rows = same_prompts(old[earlier], new[later], by_id=by_id)
        if link := _link(earlier, later, rows, crossed=crossed):
            found.append((link, rows))
            del old[earlier], new[later]
    links = _with_one_baseline([link for link, _ in found])
    index = np.repeat(np.arange(len(links)), [len(rows.before) for _, rows in found])
    places = [
        np.concatenate([np.empty(0, np.intp), *(rows[run] for _, rows in found)]) for run in (0, 1)
    ]
    turned = (
        _turned(before, places[0], [link.before[0] for link in links], index),
        _turned(after, places[1], [link.after[0] for link in links], index),
    )
    was = turn(before.evidence.select(places[0]), turned[0])
    now = turn(after.evidence.select(places[1]), turned[1])
    cluster = coarser(was.cluster, now.cluster)
    pairs = Aligned(
        (before.pairs, after.pairs),
        (places[0], places[1]),
        turned,
        (replace(was, cluster=cluster), replace(now, cluster=cluster)),
    )
    other_prompts = sum(rows.other_prompts for _, rows in found)
    return Linked(links, index, pairs, other_prompts, (list(old), list(new)))


def _matchups(job: PairJob[Any]) -> dict[Models, MatchupRows]:
    met, names = matchup_index(job.evidence), job.evidence.models
    parts = np.split(np.argsort(met.index, kind="stable"), np.cumsum(np.bincount(met.index))[:-1])
    return {
        (names[a], names[b]): MatchupRows(job.pairs.table, (names[a], names[b]), rows.tolist())
        for (a, b), rows in zip(met.models.tolist(), parts, strict=True)
    }


def _partners(old: list[Models], new: list[Models]) -> Iterator[tuple[Models, Models, bool]]:
    """With whether, by the names, the earlier A is the later B."""
    known = {name for models in old for name in models}
    known &= {name for models in new for name in models}
    left, free = dict.fromkeys(old), dict.fromkeys(new)
    same = [(models, other) for models in old for other in (models, models[::-1]) if other in free]
    for earlier, later in [*same, *_renamed(old, new, known)]:
        if earlier in left and later in free:
            del left[earlier], free[later]
            yield earlier, later, earlier[0] == later[1] or earlier[1] == later[0]
    if len(left) == len(free) == 1 and not known & {*(one := left.popitem()[0]), *next(iter(free))}:
        yield one, next(iter(free)), False


def _renamed(
    old: list[Models], new: list[Models], known: set[str]
) -> Iterator[tuple[Models, Models]]:
    """Matchups that keep one model. Among several, those whose other names begin most alike."""
    facing: dict[str, tuple[dict[str, Models], dict[str, Models]]] = defaultdict(lambda: ({}, {}))
    for run, matchups in enumerate((old, new)):
        for models in matchups:
            for kept, other in (models, models[::-1]):
                if kept in known and other not in known:
                    facing[kept][run][other] = models
    for gone, come in facing.values():
        for name, models in gone.items():
            if (heir := _most_alike(name, list(come))) and _most_alike(heir, list(gone)) == name:
                yield models, come[heir]


def _most_alike(name: str, others: list[str]) -> str | None:
    alike = [len(commonprefix([name, other])) for other in others]  # noqa: RUF071 - no paths
    most = max(alike, default=0)
    return others[alike.index(most)] if alike.count(most) == 1 else None


def _link(earlier: Models, later: Models, rows: SamePrompts, *, crossed: bool) -> Link | None:
    """None if neither a name nor a model's answers are in both."""
    recorded = int(rows.recorded.sum())
    same = rows.same.sum(axis=0)
    by_crossing = np.array([same.diagonal(), same[::-1].diagonal()])
    kept = by_crossing.max(axis=1) >= max(_NEARLY_ALL * recorded, 1)
    if not (kept.any() or {*earlier} & {*later}):
        return None
    if kept[0] != kept[1]:  # the answers say more than the names
        crossed = bool(kept[1])
    a, b = (recorded - by_crossing[int(crossed)]).tolist()
    link = Link(earlier[::-1] if crossed else earlier, later, (a, b), recorded > 0, crossed)
    return link.mirrored() if link.mirrored().is_evident else link


def _with_one_baseline(links: list[Link]) -> list[Link]:
    """A link that does not show its own baseline takes that of the others."""
    baselines = {link.after[1] for link in links if link.is_evident}
    return [
        link.mirrored()
        if not link.is_evident and link.after[0] in baselines and link.after[1] not in baselines
        else link
        for link in links
    ]


def _turned(job: PairJob[Any], rows: Ints, models: list[str], index: Ints) -> Bools:
    """Which rows name their link's model as B."""
    codes = {name: code for code, name in enumerate(job.evidence.models)}
    wanted = np.array([codes[name] for name in models], dtype=np.intp)
    turned: Bools = job.evidence.model[rows, 0] != wanted[index]
    return turned
