"""Runs, and the comparisons of each with the next, to one series for each matchup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from swapjudge.analysis.diff.checkpoints import Comparison
from swapjudge.analysis.diff.links import Link
from swapjudge.analysis.diff.same_prompts import Models
from swapjudge.analysis.diff.summary import WinRateChange
from swapjudge.analysis.trend.summary import NoChange, Series, TrendPoint
from swapjudge.report.summary import WinRate
from swapjudge.stats.estimates import rounded_p


class Step(NamedTuple):
    """From one run to another."""

    found: Comparison
    other_judge: list[str]
    """How the judge differs."""
    cautions: list[str]


class _Entry(NamedTuple):
    """A matchup in one run, and what leads up to it."""

    run: int
    own: WinRate
    models: Models
    link: Link | None = None
    change: WinRateChange | None = None

    def mirrored(self) -> "_Entry":
        return self._replace(
            models=self.models[::-1],
            link=self.link and self.link.mirrored(),
            change=self.change and self.change.mirrored(),
        )


@dataclass
class _Chain:
    """One matchup through consecutive runs, before it is known which side is the model."""

    entries: list[_Entry]
    votes: int = 0
    """Steps that show the first of `models` to be the model, less those that show the second."""


def series_of(
    matchups: Sequence[Sequence[WinRate]], steps: Sequence[Step], overall: Step | None
) -> list[Series]:
    """`matchups` are each run's own, and `overall` leads from the first run to the last."""
    series = []
    for chain in _chains(matchups, steps):
        entries = [entry.mirrored() if chain.votes < 0 else entry for entry in chain.entries]
        points = [_point(entry, steps) for entry in entries]
        is_whole = len(points) == len(matchups)
        change = _overall(entries, overall) if overall and is_whole else None
        series.append(Series(points=points, overall=change))

    def urgency(one: Series) -> tuple[int, bool, float]:
        last = one.points[-1]
        fell = bool(last.regressed or last.fell)
        return -last.run, not fell, -last.win_rate.value if last.win_rate else 0

    return sorted(series, key=urgency)


def _chains(matchups: Sequence[Sequence[WinRate]], steps: Sequence[Step]) -> list[_Chain]:
    # If model after model moves from A to B, each is the next one's baseline, and none is kept.
    moved = {link.after[1] for step in steps for link in step.found.links if link.promoted}
    chains: list[_Chain] = []
    going: dict[frozenset[str], _Chain] = {}
    for run, rates in enumerate(matchups):
        found = steps[run - 1].found if run else None
        links = {
            frozenset(link.after): (link, change)
            for link, change in (zip(found.links, found.rates, strict=True) if found else ())
            if not (link.promoted and link.is_replaced(0) and len(moved) > 1)
        }
        earlier, going = going, {}
        for own in rates:
            key = frozenset((own.model_a, own.model_b))
            if key in links:
                link, change = links[key]
                chain = earlier[frozenset(link.before)]
                entry = _Entry(run, own, link.after, link, change)
                is_alike = chain.entries[-1].models == link.before
                chain.entries.append(entry if is_alike else entry.mirrored())
                chain.votes += link.is_evident * (1 if is_alike else -1)
            else:
                chains.append(chain := _Chain([_Entry(run, own, (own.model_a, own.model_b))]))
            going[key] = chain
    return chains


def _point(entry: _Entry, steps: Sequence[Step]) -> TrendPoint:
    rate = entry.own.win_rate
    if rate and entry.own.model_a != entry.models[0]:
        rate = rate.complement()
    cause = _no_change(entry.link, entry.change, steps[entry.run - 1]) if entry.link else "first"
    change = None if cause else entry.change
    if change and entry.run < len(steps):
        change = _among(change, len(steps) - 1)
    return TrendPoint(
        run=entry.run,
        model=entry.models[0],
        baseline=entry.models[1],
        win_rate=rate,
        basis=entry.own.basis,
        change=change,
        no_change=cause,
        regressed=[part.stratum for part in change.strata if part.fell] if change else [],
    )


def _no_change(link: Link, change: WinRateChange | None, step: Step) -> NoChange | None:
    if step.other_judge:
        return "judge"
    return "baseline" if link.is_replaced(1) else None if change else "pairs"


def _among(change: WinRateChange, steps: int) -> WinRateChange:
    """Allowing for so many steps (Bonferroni), or a long history would always hold a fall."""

    def stricter(p: float) -> dict[str, float]:
        return {"p": rounded_p(min(p * steps, 1))}

    strata = [part.model_copy(update=stricter(part.p)) for part in change.strata]
    return change.model_copy(update={**stricter(change.p), "strata": strata})


def _overall(entries: Sequence[_Entry], step: Step) -> WinRateChange | None:
    ends = entries[0].models, entries[-1].models
    for link, change in zip(step.found.links, step.found.rates, strict=True):
        if change and (link.before[::-1], link.after[::-1]) == ends:
            link, change = link.mirrored(), change.mirrored()
        if (link.before, link.after) == ends and not _no_change(link, change, step):
            return change
    return None
