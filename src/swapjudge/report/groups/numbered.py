"""Groups under numbers, for a page to publish: a column's values may quote a prompt or answer."""

from swapjudge.report.groups.gate import GATE, group_gate
from swapjudge.report.groups.summary import Grouping
from swapjudge.report.groups.words import group_sentence
from swapjudge.report.summary import Summary

NUMBERED = "The groups are numbered in the order of their names, since those may quote the input."
_HARMLESS = (None, "true", "false")


def private_groups(found: Grouping) -> list[str]:
    """Sorted, so that a number means one group under every criterion."""
    if found.kind in ("strata", "ranges"):
        return []
    return sorted({each.group or "" for each in found.groups if each.group not in _HARMLESS})


def with_numbered_groups(summary: Summary) -> tuple[Summary, dict[str, str]]:
    """Also how its sentence and its gate's text read then."""
    found = summary.by_group
    if not found or not (private := private_groups(found)):
        return summary, {}
    numbers: dict[str | None, str] = {name: f"group {n}" for n, name in enumerate(private, 1)}
    renamed = {
        field: [
            each.model_copy(update={"group": numbers.get(each.group, each.group)})
            for each in groups
        ]
        for field, groups in (("groups", found.groups), ("pooled", found.pooled))
    }
    numbered = summary.model_copy(update={"by_group": found.model_copy(update=renamed)})
    wordings = {group_sentence(summary) or "": group_sentence(numbered) or ""}
    gates = {gate.name: gate for gate in summary.gates}
    if found.margin is not None:
        wordings[gates[GATE].text] = group_gate(
            numbered, found.margin, gates["judged"].threshold
        ).text
    return numbered, wordings
