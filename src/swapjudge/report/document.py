"""What every job's findings are turned into, for the terminal, Markdown and HTML to lay out."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Self

from swapjudge.report import rate_tables
from swapjudge.report.groups.tables import group_tables
from swapjudge.report.judge_table import calibration_table, judge_details, judge_table
from swapjudge.report.panel.tables import criteria_table, panel_tables, titled
from swapjudge.report.people.tables import people_tables
from swapjudge.report.sentences import not_judged
from swapjudge.report.strata import rates_by_stratum, strata_table
from swapjudge.report.summary import Conclusions, Gate, Summary
from swapjudge.report.tables import Table, run_table
from swapjudge.report.text import count


@dataclass(frozen=True)
class Document:
    """Findings as sentences and tables of plain text, ready for any format."""

    sentences: Sequence[str]
    tables: Sequence[Table]
    warnings: Sequence[str] = ()
    gates: Sequence[Gate] = ()
    """Only under --check."""

    @classmethod
    def of(cls, found: Conclusions, tables: Iterable[Table], notes: Sequence[str] = ()) -> Self:
        """Without the empty tables. Under --all, `notes` join the warnings."""
        warnings = list(dict.fromkeys([*found.warnings, *(notes if found.show_all else ())]))
        shown = [table for table in tables if table.rows]
        return cls(found.sentences, shown, warnings, found.gates if found.check else ())


def row_limit(findings: object, usual: int) -> int:
    return sys.maxsize if isinstance(findings, Conclusions) and findings.show_all else usual


@singledispatch
def document_of(findings: object, rows: int) -> Document:
    """With at most `rows` rows in a table. Each kind of findings registers its own."""
    raise NotImplementedError(type(findings))


@document_of.register
def _of_summary(summary: Summary, rows: int) -> Document:
    tables = []
    if len(summary.by_criterion) > 1:
        tables = [*further_tables(summary, rows), *_of_one_judge(summary), pairs_table(summary)]
        return Document.of(summary, tables)
    if summary.pairs.judged and len(summary.matchups) == 1:
        tables += [rate_tables.duel_table(summary), strata_table(summary, rows)]
    elif summary.pairs.judged:
        tables += [
            rate_tables.ratings_table(summary, rows),
            rate_tables.matchups_table(summary, rows),
        ]
    tables += [*further_tables(summary, rows), *_of_one_judge(summary)]
    if summary.pairs.judged and len(summary.matchups) > 1:
        tables.append(strata_table(summary, rows))
    if summary.pairs.judged and summary.show_all:
        tables += [
            rate_tables.other_rates(summary, rows),
            rates_by_stratum(summary, rows),
            judge_details(summary),
            calibration_table(summary.calibration),
        ]
    return Document.of(summary, [*tables, pairs_table(summary)], summary.notes)


def _of_one_judge(summary: Summary) -> list[Table]:
    """Several judges have a table that sets them side by side."""
    is_panel = any(part.by_judge for part in (summary, *summary.by_criterion))
    return [] if is_panel else [judge_table(summary)]


def further_tables(summary: Summary, rows: int) -> list[Table]:
    """Of the sections that only some runs have."""
    parts = (panel_tables, group_tables, people_tables)
    tables = [table for part in parts for table in part(summary, rows)]
    if len(summary.by_criterion) > 1:
        tables.append(criteria_table(summary, rows))
        for each in summary.by_criterion:
            tables += [titled(table, each) for table in _on_criterion(each, rows)]
    return [table for table in tables if table.rows]


def _on_criterion(part: Summary, rows: int) -> list[Table]:
    tables = [rate_tables.ratings_table(part, rows)] if part.ratings else []
    tables += further_tables(part, rows)
    if part.pairs.judged and part.show_all:
        tables += [strata_table(part, rows), rate_tables.other_rates(part, rows)]
        tables += [*_of_one_judge(part), judge_details(part)]
    return tables


def pairs_table(summary: Summary) -> Table:
    pairs = summary.pairs
    judged = f"{pairs.judged:,} of {pairs.total:,} judged, on {count(summary.prompts, 'prompt')}"
    rest = not_judged(pairs, explained=True, is_decided=summary.status == "decided")
    rows = [("pairs", "; ".join(filter(None, [judged, rest])))]
    if len(summary.matchups) > 1 and summary.outcomes.swapped:
        rows.append(("outcomes", rate_tables.outcomes(summary)))
    return run_table(summary, *rows)
