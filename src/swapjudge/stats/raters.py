"""How well people agree with one another, and a judge with them, by one measure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swapjudge.evidence import Floats, Ints
from swapjudge.stats import scores
from swapjudge.stats.estimates import Estimate, Groups, Record, means, ratio
from swapjudge.stats.paired import changes


class RaterAgreement(Record):
    """On the judged pairs that two people or more have labelled. Each pair weighs the same."""

    pairs: int
    between_people: Estimate
    """How often two people give the same label."""
    judge_with_people: Estimate
    """How often one verdict, in one order, is one person's label."""
    difference: Estimate
    """The judge's less the people's."""
    p: float
    """Two-sided, against no difference."""


@dataclass(frozen=True)
class GivenLabels:
    """One entry for each label that a person gave to a judged pair."""

    pair: Ints
    prompt: Ints
    person: Ints
    score: Floats
    """A's: 1, 0 or 0.5."""
    passes: Floats
    """(n, 2): A's score by the judge's verdict in each order, or NaN."""

    @cached_property
    def with_judge(self) -> Floats:
        """The share of the pair's verdicts that match each label."""
        same = np.where(np.isnan(self.passes), np.nan, self.passes == self.score[:, None])
        return scores.over_passes(same)[0]

    @cached_property
    def with_others(self) -> Floats:
        """The share of the pair's other labels that match each, or NaN without any."""
        kind = self.pair * 3 + (2 * self.score).astype(int)
        return ratio(np.bincount(kind)[kind] - 1, np.bincount(self.pair)[self.pair] - 1)

    def by_person(self, share: Floats, people: int) -> list[Estimate | None]:
        return means(share, Groups.of(self.prompt, self.person, people)).estimates()

    def agreement(self) -> RaterAgreement | None:
        groups, shared = Groups.of(self.prompt), ~np.isnan(self.with_others)
        weight = 1 / np.bincount(self.pair)[self.pair]
        shares = self.with_others, np.where(shared, self.with_judge, np.nan)
        people, judge = (means(share, groups, weight).estimates()[0] for share in shares)
        if not (people and judge and (gap := changes(*shares, groups, (weight, weight))[0])):
            return None
        return RaterAgreement(
            pairs=len(np.unique(self.pair[shared])),
            between_people=people,
            judge_with_people=judge,
            difference=gap.change,
            p=gap.p,
        )
