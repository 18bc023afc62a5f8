"""The sentence that names the groups that differ."""

from swapjudge.report.groups.summary import Group, Grouping
from swapjudge.report.summary import UNSOUND, Summary
from swapjudge.report.text import name, names, percent, point
from swapjudge.stats.contrasts import MIN_TESTED

_NAMED = 3


def noun(found: Grouping) -> str:
    return "stratum" if found.column is None else "group"


def column_name(found: Grouping) -> str:
    return name(found.column or "stratum")


def label(group: Group, summary: Summary) -> str:
    """With its models, where the run has others."""
    models = f" ({name(group.model_a)} against {name(group.model_b)})"
    return name(group.group) + models * (len(summary.matchups) > 1)


def group_sentence(summary: Summary) -> str | None:
    if not (found := summary.by_group) or not summary.pairs.judged:
        return None
    opening, one = f"By {column_name(found)}", noun(found)
    if marked := [group for group in found.groups if group.differs]:
        return f"{opening}, beyond chance, {_told(marked, summary)}."
    tested = sum(group.p is not None for group in found.groups)
    if tested:
        untested = len(found.groups) - tested
        rest = f"; {untested:,} of {len(found.groups):,} had too little data to test"
        return (
            f"{opening}, no {one} differs from the rest by more than chance{rest * bool(untested)}."
        )
    if all(group.basis in UNSOUND for group in found.groups if group.judged):
        why = "in one fixed order, position may explain any difference"
    elif all(group.rest is None for group in found.groups):
        why = "each matchup's pairs are all in one"
    else:
        why = f"that takes {MIN_TESTED} prompts on each side"
        why += ", judged in both orders" * (summary.order != "random")
    return f"{opening}, no {one} can be compared with the rest: {why}."


def _told(marked: list[Group], summary: Summary) -> str:
    """Where A does worse comes first, and the clearest of those."""
    marked = sorted(marked, key=lambda group: (group.differs == "better", group.p))
    told, last = [], None
    for group in marked[:_NAMED]:
        models = group.model_a, group.model_b
        against = f" against {name(group.model_b)}" * (len(summary.matchups) > 1)
        who = "it does" if models == last else f"{name(group.model_a)}{against} does"
        figures = f"{point(group.win_rate)}, and {percent(group.rest or 0)} elsewhere"
        told.append(f"{who} {group.differs} in {name(group.group)} ({figures})")
        last = models
    if more := marked[_NAMED:]:
        where = names(list(dict.fromkeys(name(group.group) for group in more)), 5)
        told.append(f"the table marks {len(more):,} more, in {where}")
    return "; ".join(told)
