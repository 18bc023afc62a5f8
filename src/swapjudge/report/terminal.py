"""A summary for a terminal. Every string goes in as `Text`, so no markup in it acts."""

import re
from collections.abc import Iterable, Iterator
from functools import singledispatch

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from swapjudge.report.document import document_of, row_limit
from swapjudge.report.tables import Table
from swapjudge.report.text import plain

_ROWS = 10
_GAP = 2  # before each column
_LEAST_NAME = 16  # columns that a name keeps, however many figures stand beside it


@singledispatch
def plots_of(findings: object, columns: int) -> Iterable[Table]:
    """Drawn in characters, above the tables. A kind of findings that has some registers them."""
    return ()


def print_summary(findings: object, console: Console) -> None:
    document = document_of(findings, row_limit(findings, _ROWS))
    for table in (*plots_of(findings, console.width), *document.tables):
        print_table(table, console)
    _print_marked(((Text("!", "bold yellow"), line) for line in document.warnings), console)
    marks = {True: Text("pass", "green"), False: Text("FAIL", "bold red")}
    _print_marked(((marks[gate.passed], gate.text) for gate in document.gates), console)
    for sentence in document.sentences:
        console.print(Text(plain(sentence, 1000), "bold"))


def print_table(table: Table, console: Console) -> None:
    console.print(Text(table.title, "bold cyan"))
    for grid in _grids(table, console.width) if table.header else [_list(table)]:
        console.print(Padding(grid, (0, 0, 0, _GAP), expand=False))
    if table.note:
        console.print(Padding(Text(table.note.strip(), "dim"), (0, 0, 0, _GAP), expand=False))
    console.print()


def _list(table: Table) -> RichTable:
    grid = RichTable(box=None, show_header=False, pad_edge=False, padding=(0, 0, 0, _GAP))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for row in table.rows:
        grid.add_row(*map(Text, row))
    return grid


def _grids(table: Table, width: int) -> Iterator[RichTable]:
    """No figure is ever cut: headings wrap, then names, and then the table is split."""
    columns = [list(column) for column in zip(table.header, *table.rows, strict=True)]
    names, figures = columns[: table.names], columns[table.names :]
    if sum(map(_width, columns)) > width:
        for column in figures:
            column[0] = "\n".join(re.split(r" |(?<=-)", column[0], maxsplit=1))
    room = width - sum(min(_width(column), _LEAST_NAME) for column in names)
    parts: list[list[list[str]]] = [[]]
    for column in figures:
        if parts[-1] and sum(map(_width, [*parts[-1], column])) > room:
            parts.append([])
        parts[-1].append(column)
    return (_grid(names, part) for part in parts)


def _width(column: list[str]) -> int:
    return _GAP + max(map(cell_len, [*column[0].split("\n"), *column[1:]]))


def _grid(names: list[list[str]], figures: list[list[str]]) -> RichTable:
    grid = RichTable(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, 1),
        header_style="dim",
        border_style="dim",
    )
    for column in names:
        grid.add_column(Text(column[0]), overflow="fold")
    for column in figures:
        least = _width(column) - _GAP
        grid.add_column(Text(column[0]), justify="right", no_wrap=True, min_width=least)
    for row in list(zip(*names, *figures, strict=True))[1:]:
        grid.add_row(*map(Text, row))
    return grid


def _print_marked(lines: Iterable[tuple[Text, str]], console: Console) -> None:
    grid = RichTable.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for mark, line in lines:
        grid.add_row(mark, Text(plain(line)))
    if grid.row_count:
        console.print(grid)
        console.print()
