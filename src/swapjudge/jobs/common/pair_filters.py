"""The filters of a list of pairs, and each pair's values under them."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from swapjudge.evidence import Bools, Evidence, Ints
from swapjudge.pairs import Side
from swapjudge.report.html.browser import STRATUM, Filter, Option
from swapjudge.report.html.facets import Facet, View
from swapjudge.swap import Outcome, Pass, outcome_of, winner_of

_PICKS = ("first", "second", "tie")
_LABELS: tuple[Side | None, ...] = ("b", "tie", "a", None)  # by twice A's score
_FLIPS = (Outcome.FIRST, Outcome.SECOND)
_SPLITS = (*_FLIPS, Outcome.PARTIAL)

OUTCOMES = {
    "split": Option("Orders disagree"),
    "flip": Option("Any flip"),
    "first": Option("Flip to first", "flip"),
    "second": Option("Flip to second", "flip"),
    "partial": Option("One tie"),
    "a": Option("A wins", "agree"),
    "b": Option("B wins", "agree"),
    "tie": Option("Tie", "agree"),
    "single": Option("One order only"),
    "single-a": Option("A, in one order"),
    "single-b": Option("B, in one order"),
    "single-tie": Option("Tie, in one order"),
    "identical": Option("Identical"),
    "unusable": Option("Unusable"),
    "failed": Option("Failed"),
}
_RESULTS = {
    "won": Option("Won"),
    "lost": Option("Lost"),
    "tied": Option("Tied"),
    "split": OUTCOMES["split"],
    "none": Option("No verdict"),
}
_BY_LABEL = {
    "any": Option("Labelled and judged"),
    "wrong": Option("Any verdict differs from the label"),
    "against": Option("Against the label", "bad"),
    "tied": Option("Tied, but the label has a winner"),
    "split": Option("Labelled, and the orders disagree"),
    "right": Option("Matches the label"),
}
_CELLS = {
    f"{ab}-{ba}": Option(f"{ab} with A first, {ba} with B first")
    for ab, ba in product(_PICKS, repeat=2)
} | {"split": Option("A judge's orders disagree"), "flip": Option("A judge flipped")}
FILTERS = {
    "criterion": Filter("Criterion", is_tag=True),
    "judge": Filter("Judge", is_scope=True, is_tag=True),
    "differs": Filter("Disagrees with", needs="judge"),
    "outcome": Filter("Outcome", OUTCOMES),
    "picks": Filter("Picks", _CELLS, is_offered=False),
    "model": Filter("Model"),
    "result": Filter("Its result", _RESULTS, needs="model"),
    "against": Filter("Against", needs="model"),
    "stratum": STRATUM,
    "group": Filter("Group"),
    "label": Filter("Label", _BY_LABEL),
    "judges": Filter(
        "Agreement",
        {"disagree": Option("The judges disagree", "bad"), "agree": Option("The judges agree")},
    ),
}


class State(NamedTuple):
    """All that the filters see of one judge's verdicts on a pair."""

    identical: bool
    ab: Pass
    ba: Pass
    label: Side | None

    @property
    def outcome(self) -> Outcome:
        is_reached = self.identical and self.ab != Pass.PENDING
        return Outcome.IDENTICAL if is_reached else outcome_of(self.ab, self.ba)

    @property
    def winner(self) -> Side | None:
        return "tie" if self.outcome == Outcome.IDENTICAL else winner_of(self.ab, self.ba)

    def outcomes(self) -> tuple[str, ...]:
        outcome, word = self.outcome, self.outcome.name.lower()
        if outcome == Outcome.SINGLE:
            return f"single-{self.winner}", word
        return () if outcome == Outcome.PENDING else (word, *self._wider())

    def _wider(self) -> tuple[str, ...]:
        return ("flip",) * (self.outcome in _FLIPS) + ("split",) * (self.outcome in _SPLITS)

    def picks(self) -> tuple[str, ...]:
        is_swapped = self.outcome < Outcome.SINGLE
        return (f"{_PICKS[self.ab]}-{_PICKS[self.ba]}", *self._wider()) if is_swapped else ()

    def result(self, side: Side) -> str:
        if self.outcome in _SPLITS:
            return "split"
        return {None: "none", "tie": "tied", side: "won"}.get(self.winner, "lost")

    def by_label(self) -> tuple[str, ...]:
        """`wrong` holds the pairs that lower the accuracy."""
        if self.label is None or self.outcome > Outcome.SINGLE:
            return ()
        if self.outcome in _SPLITS:
            return "split", "wrong", "any"
        if self.winner == self.label:
            return "right", "any"
        return "tied" if self.winner == "tie" else "against", "wrong", "any"


STATES = [State(*each) for each in product((False, True), Pass, Pass, _LABELS)]


@cache
def _values() -> dict[str, list[tuple[str, ...]]]:
    return {
        "outcome": [state.outcomes() for state in STATES],
        "picks": [state.picks() for state in STATES],
        "label": [state.by_label() for state in STATES],
        "a": [(state.result("a"),) for state in STATES],
        "b": [(state.result("b"),) for state in STATES],
    }


class Verdicts:
    """One judge's or one majority's, as facets. A `turned` pair has A and B exchanged."""

    def __init__(self, evidence: Evidence, turned: Bools, *, is_labelled: bool) -> None:
        ab, ba = np.where(turned[:, None], evidence.passes[:, ::-1], evidence.passes).T
        score = np.where(turned, 1 - evidence.label, evidence.label)
        score = score if is_labelled else np.full(len(score), np.nan)
        label = np.nan_to_num(2 * score, nan=_LABELS.index(None)).astype(np.int8)
        shape = 2, len(Pass), len(Pass), len(_LABELS)
        places = np.ravel_multi_index((evidence.identical, ab, ba, label), shape)
        self.codes: Ints = places.astype(np.int16)
        """Into `STATES`."""
        self.facets = {key: Facet(values, self.codes) for key, values in _values().items()}

    def has(self, key: str, value: str) -> Bools:
        return self.facets[key].has(value)

    def results(self) -> Ints:
        """A's, as a number below that of the results."""
        numbers = [list(_RESULTS).index(result) for (result,) in _values()["a"]]
        found: Ints = np.array(numbers, dtype=np.int8)[self.codes]
        return found

    def views(self, models: tuple[Facet, Facet], shared: View) -> list[View]:
        """One from each model's side."""
        own = {key: self.facets[key] for key in ("outcome", "picks", "label")}
        return [
            {**own, "model": model, "against": other, "result": self.facets[side], **shared}
            for side, (model, other) in zip("ab", (models, models[::-1]), strict=True)
        ]


def with_results(codes: Ints, results: Ints) -> Ints:
    """Splits each class by how its pairs ended."""
    return codes * len(_RESULTS) + results


class JudgeVotes:
    """Several judges' winners. One whose orders disagree counts as calling a tie."""

    def __init__(self, judges: Sequence[str], verdicts: Sequence[Verdicts]) -> None:
        sides = [state.winner if state.outcome <= Outcome.SINGLE else None for state in STATES]
        winner = np.array(list(map(_LABELS.index, sides)), dtype=np.int8)
        winners = np.column_stack([winner[each.codes] for each in verdicts])
        kinds, codes = np.unique(winners, axis=0, return_inverse=True)
        self._codes: Ints = codes.ravel()
        self._kinds = [
            {judge: _LABELS[n] for judge, n in zip(judges, kind, strict=True) if _LABELS[n]}
            for kind in kinds.tolist()
        ]

    def agreement(self) -> Facet:
        """Of the judges that gave a verdict, where there are two or more."""
        values = [
            ("disagree" if len({*kind.values()}) > 1 else "agree",) * (len(kind) > 1)
            for kind in self._kinds
        ]
        return Facet(values, self._codes)

    def differing_from(self, judge: str) -> Facet:
        values = [
            [other for other, side in kind.items() if side != kind.get(judge, side)]
            for kind in self._kinds
        ]
        return Facet(values, self._codes)
