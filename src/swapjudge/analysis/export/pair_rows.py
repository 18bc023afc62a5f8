"""A row for each pair, with its texts and the judge's words: the CSV, and `to_pandas`."""

from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np

from swapjudge.analysis.export.explanations import Explanations
from swapjudge.evidence import Evidence
from swapjudge.inputs.own_csv import TEXT_COLUMNS
from swapjudge.jobs.common.pair_items import PairItems, passes_of
from swapjudge.jobs.common.pair_job import DISAGREEING, PairJob, PairResults
from swapjudge.jobs.common.panel import Panel
from swapjudge.runner.job import ResultLine
from swapjudge.stats.scores import policy_scores
from swapjudge.store.table import ABSENT
from swapjudge.swap import Outcome, Pass, Policy, pass_winner

_OF_PAIR = ("id", "prompt_id", "model_a", "model_b", "stratum", "outcome", "winner", "label")
_OF_PASS = ("pick", "winner", "probability", "strong", "problem")
_SUFFIXES = {"a": "_ab", "b": "_ba"}
_PASS_COLUMNS = [field + suffix for field in _OF_PASS for suffix in _SUFFIXES.values()]
_EXPLANATIONS = ("explanation_ab", "explanation_ba")
_POINTS = {"a": 1.0, "b": 0.0, "tie": 0.5}


class JudgedPairs(NamedTuple):
    """A job's pairs, and who judged them."""

    items: PairItems
    results: PairResults
    panels: Sequence[Panel] = ()
    """Only with several judges or criteria."""

    @classmethod
    def of(cls, job: PairJob[Any]) -> Self:
        results, panels = job.pair_results(), job.panels
        if len(panels) > 1:
            return cls(job.pairs, results, panels)
        if len(panels[0].members) == 1:
            return cls(job.pairs, results)

        def line(row: int) -> ResultLine:
            return results.line(row) | {"passes": list(_joint_passes(job.evidence, row))}

        return cls(job.pairs, results._replace(line=line), panels)

    def policy(self, asked: Policy | None) -> Policy:
        """That of the report's win rates."""
        manifest = self.items.stored.manifest
        outcomes = self.panels[0].evidence.outcomes if self.panels else self.results.outcomes
        swapped = (outcomes < Outcome.SINGLE).sum() * (manifest.order == "both")
        policy: Policy = asked or manifest.report["on_flip"]
        return "average" if (outcomes == Outcome.SINGLE).sum() > swapped else policy


class PairRows:
    """Gives the columns for some pairs, and each pair's values in them."""

    def __init__(self, pairs: JudgedPairs, rows: Sequence[int], policy: Policy) -> None:
        self._pairs, self._policy = pairs, policy
        self._explanations = Explanations(pairs.items.stored)
        self._joint_scores = {p.criterion: policy_scores(p.evidence, policy) for p in pairs.panels}
        hashes = pairs.items.table.hashes
        self._fields = [*_OF_PAIR, "flagged", *pairs.results.own_fields]
        self._texts = [
            name
            for name in TEXT_COLUMNS
            if any(getattr(hashes(row), name) != ABSENT for row in rows)
        ]
        self._of_member = _member_pass_columns(pairs.panels)
        added = ["score", *_EXPLANATIONS, *_panel_columns(pairs.panels, self._of_member)]
        extras = map(pairs.items.text, dict.fromkeys(hashes(row).extra for row in rows))
        given = dict.fromkeys(key for extra in extras for key in extra or ())
        # An import of verdicts alone has no reply, but its rows may have brought the explanations.
        self._brought = {
            place: name
            for place, name in enumerate(added)
            if name in given and name.startswith(_EXPLANATIONS) and self._explanations.are_missing
        }
        self._extras = [name for name in given if name not in self._brought.values()]
        own = [*self._fields, *_PASS_COLUMNS]
        users = _free_names(self._extras, {*own, *TEXT_COLUMNS})
        self.renamed = {name: _beside(name, users) for name in added if name in users}
        """A user's column had its name in an export before ours came, and so keeps it."""
        self.names = [*own, *users, *self._texts, *(self.renamed.get(n, n) for n in added)]

    def values(self, row: int) -> list[Any]:
        items, line = self._pairs.items, self._pairs.results.line(row)
        stored = items.table.hashes(row)
        extra = items.text(stored.extra) or {}
        added: list[Any] = [_score(line, self._policy), *self._explained(line)]
        added += self._of_panels(row)
        for place, name in self._brought.items():
            added[place] = extra.get(name)
        passes = {} if self._pairs.panels else _by_order(line)  # a majority makes no call
        return [
            *(line[field] for field in self._fields),
            *map(passes.get, _PASS_COLUMNS),
            *map(extra.get, self._extras),
            *(items.text(getattr(stored, name)) for name in self._texts),
            *added,
        ]

    def _explained(self, line: ResultLine) -> Iterator[str | None]:
        keys = {one["first"]: one.get("key") for one in line["passes"]}
        return (self._explanations.of(keys.get(first)) for first in _SUFFIXES)

    def _of_panels(self, row: int) -> Iterator[Any]:
        panels = self._pairs.panels
        for panel in panels:
            if len(panels) > 1 < len(panel.members):
                yield Outcome(panel.evidence.outcomes[row]).name.lower()
                score = float(self._joint_scores[panel.criterion][row])
                yield None if np.isnan(score) else score
            for member in panel.members:
                line = passes_of(member.items, row)[1]
                yield from (line["outcome"], _score(line, self._policy), *self._explained(line))
                yield from map(_by_order(line).get, self._of_member)


def _by_order(line: ResultLine) -> dict[str, Any]:
    return {
        field + _SUFFIXES[one["first"]]: one.get(field)
        for one in line["passes"]
        for field in _OF_PASS
    }


def _member_pass_columns(panels: Sequence[Panel]) -> list[str]:
    """Only what an import needs to restore each judge's calls, as the table is wide already."""
    evidence = [member.evidence for panel in panels for member in panel.members]
    fields = ["winner", "problem"]
    fields += ["probability"] * any(not np.isnan(each.probability).all() for each in evidence)
    fields += ["strong"] * any(each.strong.any() for each in evidence)
    return [field + suffix for field in fields for suffix in _SUFFIXES.values()]


def _panel_columns(panels: Sequence[Panel], of_passes: Sequence[str]) -> Iterator[str]:
    """As in score[judge=J], score[criterion=C] or score[criterion=C][judge=J]."""
    for panel in panels:
        criterion = f"[criterion={panel.criterion}]" * (len(panels) > 1)
        if criterion and len(panel.members) > 1:
            yield from (f"outcome{criterion}", f"score{criterion}")
        for member in panel.members:
            whose = criterion + f"[judge={member.name}]" * (len(panel.members) > 1)
            yield from (field + whose for field in ("outcome", "score", *_EXPLANATIONS, *of_passes))


def _joint_passes(evidence: Evidence, row: int) -> Iterator[dict[str, Any]]:
    """Two passes that add up to the majority's outcome, for its score and its battles."""
    for order, state in enumerate(map(Pass, evidence.passes[row].tolist())):
        if state == Pass.UNPLANNED:
            continue
        yield {
            "first": "ab"[order],
            "pick": state.name.lower() if state <= Pass.TIE else None,
            "winner": pass_winner(state, b_first=bool(order)),
            "problem": None if state <= Pass.TIE else "a judge gave no verdict",
        }


def _score(line: ResultLine, policy: Policy) -> float | None:
    """A's, as the win rate counts it before any correction for position."""
    if line["winner"] is None or (policy == "drop" and line["outcome"] in DISAGREEING):
        return None
    if policy == "average" and line["passes"]:
        return round(fmean(map(_pass_score, line["passes"])), 10)
    return None if line["outcome"] == "single" else _POINTS[line["winner"]]


def _pass_score(one: dict[str, Any]) -> float:
    chance: float | None = one.get("probability")
    if chance is None:
        return _POINTS[one["winner"]]
    return chance if one["first"] == "a" else 1 - chance


def _free_names(columns: Collection[str], own: set[str]) -> list[str]:
    """A user's column that has the name of one of ours becomes input_NAME."""
    names = []
    for column in columns:
        name = column
        while name in own or (name != column and name in columns):
            name = f"input_{name}"
        names.append(name)
    return names


def _beside(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name = f"swapjudge_{name}"
    return name
