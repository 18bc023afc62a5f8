"""The swap test among several options. docs/choices.md explains the tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, TypeAlias

import numpy as np

from swapjudge.evidence import Bools, Floats, Ints
from swapjudge.stats.estimates import (
    ALPHA,
    Estimate,
    Groups,
    Record,
    count_prompts,
    holm,
    means,
    rounded,
    rounded_p,
)

Ordering: TypeAlias = Literal["reversed", "rotations"]
NONE = -1


@cache
def orders_of(options: int, ordering: Ordering) -> list[list[int]]:
    """For each pass, the option in each position. The first pass has the original order."""
    original = list(range(options))
    if ordering == "reversed":
        return [original, original[::-1]]
    return [original[shift:] + original[:shift] for shift in original]


@dataclass(frozen=True, kw_only=True)
class Picks:
    """The rows that have a verdict in every pass."""

    ordering: Ordering
    size: Ints
    """The number of options."""
    position: Ints
    """(n, most passes): the position picked; NONE past a row's last pass."""
    label: Ints
    """The right option, or NONE."""
    prompt: Ints

    @cached_property
    def option(self) -> Ints:
        """As `position`, but the option that stood there."""
        option = np.full_like(self.position, NONE)
        for size in np.unique(self.size).tolist():
            rows, orders = self.size == size, np.array(orders_of(size, self.ordering))
            passes = len(orders)
            option[rows, :passes] = orders[np.arange(passes), self.position[rows, :passes]]
        return option


class Accuracy(Record):
    labelled: int
    original: Estimate
    """Of the pass in the original order: what asking once gives."""
    one_pass: Estimate
    """The mean of all passes."""
    surviving: Estimate | None
    """Of the decisions that survive."""
    coverage: Estimate
    """The share of labelled rows that have such a decision."""


class Stability(Record):
    judged: int
    changed: int
    """Rows whose passes do not all pick one option. The rest have a surviving decision."""
    consistency: Estimate | None
    accuracy: Accuracy | None


class Position(Record):
    options: int
    """Rows are grouped by their number of options."""
    position: int
    """From 1."""
    rows: int
    rate: Estimate
    fair: float
    """The rate that a judge blind to order would be expected to have."""
    p: float | None
    """One-sided, allowing for all positions (Holm). None for a position that never moves."""
    favoured: bool


def stabilities(picks: Picks, groups: Groups) -> list[Stability]:
    option, asked = picks.option, picks.position != NONE
    survives = ((option == option[:, :1]) | ~asked).all(axis=1)
    labelled, right = picks.label != NONE, option == picks.label[:, None]

    def rates(score: Floats | Bools, counts: Bools) -> list[Estimate | None]:
        return means(np.where(counts, score, np.nan), groups).estimates()

    accuracies = [
        Accuracy(labelled=n, original=original, one_pass=each, surviving=kept, coverage=share)
        if original and each and share
        else None
        for n, original, each, kept, share in zip(
            groups.sum(labelled).tolist(),
            rates(right[:, 0], labelled),
            rates(right.sum(axis=1) / asked.sum(axis=1), labelled),
            rates(right[:, 0], labelled & survives),
            rates(survives, labelled),
            strict=True,
        )
    ]
    return [
        Stability(judged=kept + lost, changed=lost, consistency=consistency, accuracy=accuracy)
        for kept, lost, consistency, accuracy in zip(
            groups.sum(survives).tolist(),
            groups.sum(~survives).tolist(),
            means(survives, groups).estimates(),
            accuracies,
            strict=True,
        )
    ]


def positions(picks: Picks) -> list[Position]:
    found = [each for size in np.unique(picks.size).tolist() for each in _positions(picks, size)]
    adjusted = holm(np.array([each.p for each in found], dtype=float)).tolist()
    return [
        each
        if each.p is None
        else each.model_copy(update={"p": rounded_p(p), "favoured": p < ALPHA})
        for each, p in zip(found, adjusted, strict=True)
    ]


def _positions(picks: Picks, size: int) -> Iterator[Position]:
    """A position's rivals are those with which it trades options from pass to pass."""
    rows, passes = picks.size == size, len(orders_of(size, picks.ordering))
    groups, picked = Groups.of(picks.prompt[rows]), picks.position[rows]
    counts = [(picked == place).sum(axis=1) for place in range(size)]
    by_prompt = np.column_stack([groups.by_cell(count) for count in counts])
    for place, count in enumerate(counts):
        rivals = sorted({place, size - 1 - place} if picks.ordering == "reversed" else range(size))
        (rate,) = means(count / passes, groups).estimates()
        assert rate
        fair = by_prompt[:, rivals].sum() / by_prompt.sum() / len(rivals)
        yield Position(
            options=size,
            position=place + 1,
            rows=len(count),
            rate=rate,
            fair=rounded(fair),
            p=_lead_p(by_prompt[:, rivals], rivals.index(place)) if len(rivals) > 1 else None,
            favoured=False,
        )


def _lead_p(counts: Floats, column: int) -> float:
    """Where one position was picked most for a prompt, each is as likely to be that one."""
    from scipy.special import bdtrc

    top = counts == counts.max(axis=1, keepdims=True)
    leads = top[top.sum(axis=1) == 1]
    return float(bdtrc(leads[:, column].sum() - 1, len(leads), 1 / counts.shape[1]))


def can_show_a_bias(picks: Picks, places: list[Position]) -> bool:
    """Whether there are enough prompts to find out a judge that always picks one position."""
    tests = sum(place.p is not None for place in places)
    for size in np.unique(picks.size).tolist():
        rivals = 2 if picks.ordering == "reversed" else size
        if tests * rivals ** -float(count_prompts(picks.prompt[picks.size == size])) < ALPHA:
            return True
    return False
