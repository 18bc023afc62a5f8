"""People's labels to their section of the summary."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from swapjudge.evidence import Evidence
from swapjudge.report.people.summary import People, Person
from swapjudge.report.people.words import many_skipped, people_sentences, people_warnings
from swapjudge.report.summary import Summary
from swapjudge.stats import scores
from swapjudge.stats.raters import GivenLabels
from swapjudge.store.labels import Vote, Votes

_Seen = Mapping[int, Mapping[str, Vote]]
_SCORES = {"a": 1.0, "b": 0.0, "tie": 0.5}
_LEAST_ASKED = 0.85  # of a draw from the changed input; one changed answer does not spoil a sample


class Draw(NamedTuple):
    """How the pairs that people had on a page compare with a draw from the run as it is now."""

    drawn_from: int
    """The pairs in the input at its smallest."""
    asked: int
    reach: int
    """The size of the smallest draw that holds them all."""
    without_texts: int


def with_people(
    evidence: Evidence,
    judges: Mapping[str, Evidence],
    votes: Votes,
    draw: Draw | None,
    overruled: int,
    warnings: Sequence[str],
    summary: Summary,
) -> Summary:
    """`judges` are those of whom `evidence` is the majority, if there are several."""
    judged, joint = scores.judged(evidence), votes.joint()
    seen = {row: given for row, given in votes.by_row.items() if judged[row]}
    labelled = [row for row in seen if row in joint]
    given = _given(evidence, seen)
    each = {name: _given(its, seen).agreement() for name, its in judges.items()}
    people = People(
        labelled=len(labelled),
        hand_picked=sum(not votes.is_drawn(row) for row in labelled),
        from_input=np.count_nonzero(judged & ~np.isnan(evidence.label)) - len(labelled),
        overruled=overruled,
        skipped=len(seen) - len(labelled),
        unjudged=len(joint) - len(labelled),
        lapsed=votes.lapsed,
        without_texts=draw.without_texts if draw else 0,
        sample_needed=_sample_needed(draw, votes, summary) if draw else None,
        fair=False,
        persons=_persons(given, seen),
        agreement=given.agreement(),
        agreement_by_judge={name: found for name, found in each.items() if found},
    )
    people = people.model_copy(update={"fair": _is_fair(people, summary)})
    split = sum(_is_split(seen[row]) for row in labelled)
    words = {
        "sentences": people_sentences(summary, people, split),
        "warnings": [*summary.warnings, *warnings, *people_warnings(summary, people)],
    }
    return summary.model_copy(update={"people": people, **words})


def _is_split(votes: Mapping[str, Vote]) -> bool:
    sides = Counter(vote.side for vote in votes.values() if vote.side)
    counts = sorted(sides.values(), reverse=True)
    return len(counts) > 1 and counts[0] == counts[1]


def _is_fair(people: People, summary: Summary) -> bool:
    if people.labelled + people.from_input == summary.pairs.judged > 0:
        return True
    doubts = people.hand_picked, people.from_input, people.without_texts, people.sample_needed
    return people.labelled > 0 and not any(doubts) and not many_skipped(people)


def _sample_needed(draw: Draw, votes: Votes, summary: Summary) -> int | None:
    """A run that has only judged more of the same input leaves an earlier draw fair."""
    has_changed = votes.lapsed or (summary.sampled_from or summary.pairs.total) > draw.drawn_from
    return draw.reach if has_changed and draw.asked < _LEAST_ASKED * draw.reach else None


def _places(seen: _Seen) -> dict[str, int]:
    return {name: n for n, name in enumerate(sorted(set().union(*seen.values())))}


def _given(evidence: Evidence, seen: _Seen) -> GivenLabels:
    cast = [
        (row, name, vote.side)
        for row, votes in seen.items()
        for name, vote in votes.items()
        if vote.side
    ]
    rows, place = np.array([row for row, _, _ in cast], dtype=np.intp), _places(seen)
    return GivenLabels(
        pair=rows,
        prompt=evidence.cluster[rows],
        person=np.array([place[name] for _, name, _ in cast], dtype=np.intp),
        score=np.array([_SCORES[side] for _, _, side in cast]),
        passes=scores.for_a(scores.picks(evidence.select(rows))),
    )


def _persons(given: GivenLabels, seen: _Seen) -> list[Person]:
    place = _places(seen)
    counts = Counter(
        (name, vote.side is None) for votes in seen.values() for name, vote in votes.items()
    )
    with_judge = given.by_person(given.with_judge, len(place))
    with_others = given.by_person(given.with_others, len(place))
    return [
        Person(
            name=name,
            labelled=counts[name, False],
            skipped=counts[name, True],
            with_judge=with_judge[n],
            with_others=with_others[n],
        )
        for name, n in place.items()
    ]
