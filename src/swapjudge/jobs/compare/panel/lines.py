"""A pair's line in results.jsonl, where it has several judges or criteria."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from swapjudge.jobs.common.pair_items import PairItems, decided, line_of, passes_of
from swapjudge.jobs.compare.panel.voters import Voter
from swapjudge.runner.job import ResultLine
from swapjudge.stats.majority import joint_passes

Asked = Sequence[tuple[Voter, PairItems]]
_LACKING = ("pending", "failed", "unusable")


def joint_line(asked: Asked, row: int) -> ResultLine:
    """Several criteria have no joint winner, and `several` as their outcome."""
    items = asked[0][1]
    parts = {
        criterion: _on_criterion(list(members), row)
        for criterion, members in groupby(asked, key=lambda one: one[0].criterion)
    }
    if len(parts) == 1:
        return line_of(items, row, *parts.values())
    outcomes = [part["outcome"] for part in parts.values()]
    outcome = next((kind for kind in (*_LACKING, "identical") if kind in outcomes), "several")
    by_criterion = [{"criterion": criterion, **part} for criterion, part in parts.items()]
    verdict = {"outcome": outcome, "winner": "tie" if outcome == "identical" else None}
    return line_of(items, row, verdict | {"passes": [], "by_criterion": by_criterion})


def verdicts_in(line: ResultLine) -> list[dict[str, Any]]:
    """Each judge's part, on each criterion."""
    parts = line.get("by_criterion", [line])
    return [verdict for part in parts for verdict in part.get("by_judge", [part])]


def _on_criterion(members: Asked, row: int) -> dict[str, Any]:
    states, verdicts = zip(*(passes_of(items, row) for _, items in members), strict=True)
    if len(members) == 1:
        verdict: dict[str, Any] = verdicts[0]
        return verdict
    is_identical = members[0][1].table.identical[row]
    joint = joint_passes(tuple(sorted(states)))
    outcome, winner = ("identical", "tie") if is_identical else decided(*joint)
    by_judge = [
        {"judge": voter.name, **verdict}
        for (voter, _), verdict in zip(members, verdicts, strict=True)
    ]
    return {"outcome": outcome, "winner": winner, "passes": [], "by_judge": by_judge}
