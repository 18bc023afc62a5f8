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
    models = f" ({who(group)})"
    return name(group.group) + models * (len(summary.matchups) > 1)


def group_sentence(summary: Summary) -> str | None:
    if not (found := summary.by_group) or not summary.pairs.judged:
        return None
    opening, one = f"By {column_name(found)}", noun(found)
    groups = [*found.pooled, *found.groups]
    if marked := [group for group in groups if group.differs]:
        return f"{opening}, beyond chance, {_told(marked, summary)}."
    if tested := {group.group for group in groups if group.p is not None}:
        total = len({group.group for group in groups})
        untested = total - len(tested)
        rest = f"; {untested:,} of {total:,} had too little data to test"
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


def who(group: Group) -> str:
    return f"{side(group.model_a)} against {side(group.model_b)}"


def side(model: str | None) -> str:
    return "all models" if model is None else name(model)


def _told(marked: list[Group], summary: Summary) -> str:
    """All matchups together come first; then where A does worse, and the clearest of those."""
    marked.sort(key=lambda g: (None not in (g.model_a, g.model_b), g.differs == "better", g.p))
    told, last = [], None
    for group in marked[:_NAMED]:
        whose = who(group) if len(summary.matchups) > 1 else side(group.model_a)
        subject = "it" if whose == last else f"the win rate of {whose}"
        way = "lower" if group.differs == "worse" else "higher"
        figures = f"{point(group.win_rate)}, and {percent(group.rest or 0)} elsewhere"
        told.append(f"{subject} is {way} in {name(group.group)} ({figures})")
        last = whose
    if more := marked[_NAMED:]:
        where = names(list(dict.fromkeys(name(group.group) for group in more)), 5)
        told.append(
            f"{len(more):,} more {'row is' if len(more) == 1 else 'rows are'} marked, in {where}"
        )
    return "; ".join(told)
