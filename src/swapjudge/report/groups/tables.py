"""The table of `by_group`."""

from swapjudge.report.groups.summary import Group, Grouping
from swapjudge.report.groups.words import column_name, noun, who
from swapjudge.report.rate_tables import sides
from swapjudge.report.summary import UNSOUND, Summary
from swapjudge.report.tables import Table, Where, rest_note
from swapjudge.report.text import MISSING, name, percent, point, span
from swapjudge.stats.estimates import MIN_PROMPTS

_ROWS = 25  # at least, as this table was asked for
_KINDS = {
    "ranges": "The column's many numbers are cut into ranges of about equal size.",
    "lists": "A pair counts for each item of its list.",
}


def group_tables(summary: Summary, rows: int) -> list[Table]:
    found, limit = summary.by_group, max(rows, _ROWS)
    if not found or not summary.pairs.judged:
        return []
    by = f"by {column_name(found)}"
    if len(summary.matchups) == 1:
        title = f"Win rate of {sides(summary.matchups[0])[0]} {by}, worst first"
        return [_table(title, found.groups, found, summary, limit)]
    order = "furthest below the rest first"
    against = f" against {name(summary.baseline)}" * bool(summary.baseline)
    title = f"Each model's win rate{against} {by}, {order}"
    tables = [_table(title, found.groups, found, summary, rows if found.pooled else limit)]
    if found.pooled:
        title = f"Win rate of {who(found.pooled[0])} {by}, {order}"
        tables.insert(0, _table(title, found.pooled, found, summary, limit))
    return tables


def _table(title: str, groups: list[Group], found: Grouping, summary: Summary, limit: int) -> Table:
    shown, is_pooled = _shown(groups, limit), groups is found.pooled
    labels = {noun(found): [name(group.group) for group in shown]}
    if len(summary.matchups) > 1 and not is_pooled:
        labels["model"] = [name(group.model_a) for group in shown]
        if not summary.baseline:
            labels["against"] = [name(group.model_b) for group in shown]
    figures = {
        "pairs": [f"{group.judged:,}" for group in shown],
        "win rate": [point(group.win_rate) for group in shown],
        "95% interval": [span(group.win_rate) for group in shown],
        "the rest": [MISSING if group.rest is None else percent(group.rest) for group in shown],
        "differs": list(map(_mark, shown)),
    }
    if summary.show_all:
        figures["consistency"] = [point(group.consistency) for group in shown]
    same = "mix of models scores" if is_pooled else "models score"
    notes = [
        f"The rest: what the same {same} outside the {noun(found)}.",
        '"Worse" and "better" are beyond chance, by a test that grows stricter with the number of '
        "rows.",
        "A dash: too little data." * any(MISSING in cells for cells in figures.values()),
        "Position may explain the rate of one that was never swapped."
        * any(group.basis in UNSOUND for group in shown),
        "Intervals are widened for the repeated looks of --until-clear."
        * bool(summary.until_clear),
        _KINDS.get(found.kind, ""),
        rest_note(len(groups), limit, "rows"),
    ]
    leads = [_pairs_of(group, found) for group in shown]
    columns = labels | figures
    return Table.of(title, columns, *notes, names=len(labels), leads=leads, deciding="win rate")


def _pairs_of(group: Group, found: Grouping) -> Where:
    where = {"group" if found.column else "stratum": group.group}
    if group.model_a and group.model_b:
        return where | {"model": group.model_a, "against": group.model_b}
    return where


def _shown(groups: list[Group], limit: int) -> list[Group]:
    """In their order. Where not all fit, the marked ones stay and the smallest go."""
    wanted = sorted(
        range(len(groups)), key=lambda n: (not groups[n].differs, groups[n].prompts < MIN_PROMPTS)
    )
    return [groups[n] for n in sorted(wanted[:limit])]


def _mark(group: Group) -> str:
    if group.basis in UNSOUND:
        return group.basis
    return group.differs or (MISSING if group.p is None else "unclear")
