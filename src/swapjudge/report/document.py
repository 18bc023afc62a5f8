"""What every job's findings are turned into, for the terminal, Markdown and HTML to lay out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch

from swapjudge.report.summary import Gate, Summary
from swapjudge.report.tables import Table, tables


@dataclass(frozen=True)
class Document:
    sentences: Sequence[str]
    tables: Sequence[Table]
    warnings: Sequence[str] = ()
    gates: Sequence[Gate] = ()
    """Only under --check."""


@singledispatch
def document_of(findings: object, rows: int) -> Document:
    """With at most `rows` rows in a table. Each kind of findings registers its own."""
    raise NotImplementedError(type(findings))


@document_of.register
def _of_summary(summary: Summary, rows: int) -> Document:
    gates = summary.gates if summary.check else ()
    return Document(summary.sentences, tables(summary, rows), summary.warnings, gates)
