"""The table of `by_group`."""

from swapjudge.report.groups.summary import Group, Grouping
from swapjudge.report.groups.words import column_name, noun
from swapjudge.report.rate_tables import sides
from swapjudge.report.summary import UNSOUND, Summary
from swapjudge.report.tables import Table, rest_note
from swapjudge.report.text import MISSING, name, percent, point, span
from swapjudge.stats.estimates import MIN_PROMPTS

_ROWS = 25  # at least, as this table was asked for
_KINDS = {
    "ranges": "The column's many numbers are cut into ranges of about equal size.",
    "lists": "A pair counts for each item of its list.",
}


def group_tables(summary: Summary, rows: int) -> list[Table]:
    found, is_alone = summary.by_group, len(summary.matchups) == 1
    if not found or not summary.pairs.judged:
        return []
    limit = max(rows, _ROWS)
    shown, column = _shown(found, limit), column_name(found)
    labels = {noun(found): [name(group.group) for group in shown]}
    title = f"Win rate of {sides(summary.matchups[0])[0]} by {column}, worst first"
    if not is_alone:
        labels["model"] = [name(group.model_a) for group in shown]
        if not summary.baseline:
            labels["against"] = [name(group.model_b) for group in shown]
        against = f" against {name(summary.baseline)}" * bool(summary.baseline)
        title = f"Win rates{against} by {column}, furthest below the rest first"
    figures = {
        "pairs": [f"{group.judged:,}" for group in shown],
        "win rate": [point(group.win_rate) for group in shown],
        "95% interval": [span(group.win_rate) for group in shown],
        "the rest": [MISSING if group.rest is None else percent(group.rest) for group in shown],
        "differs": list(map(_mark, shown)),
    }
    if summary.show_all:
        figures["consistency"] = [point(group.consistency) for group in shown]
    notes = [
        f"The rest: the same two models' pairs outside the {noun(found)}.",
        '"Worse" and "better" are beyond chance, by a test that grows stricter with the number of '
        "rows.",
        "A dash: too little data." * any(MISSING in cells for cells in figures.values()),
        "Position may explain the rate of one that was never swapped."
        * any(group.basis in UNSOUND for group in shown),
        "Intervals are widened for the repeated looks of --until-clear."
        * bool(summary.until_clear),
        _KINDS.get(found.kind, ""),
        rest_note(len(found.groups), limit, "rows"),
    ]
    return [Table.of(title, labels | figures, *notes, names=len(labels))]


def _shown(found: Grouping, limit: int) -> list[Group]:
    """In their order. Where not all fit, the marked ones stay and the smallest go."""
    groups = found.groups
    wanted = sorted(
        range(len(groups)), key=lambda n: (not groups[n].differs, groups[n].prompts < MIN_PROMPTS)
    )
    return [groups[n] for n in sorted(wanted[:limit])]


def _mark(group: Group) -> str:
    if group.basis in UNSOUND:
        return group.basis
    return group.differs or (MISSING if group.p is None else "unclear")
