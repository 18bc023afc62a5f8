"""Findings as a notebook shows them."""

from collections.abc import Sequence
from html import escape
from typing import Any

from swapjudge.report.document import document_of, row_limit
from swapjudge.report.markdown import to_markdown
from swapjudge.report.summary import Conclusions
from swapjudge.report.tables import Table
from swapjudge.report.text import plain

_ROWS = 25
_NO_MATH = "tex2jax_ignore mathjax_ignore"  # or what lies between two prices becomes a formula


class InNotebook:
    """IPython's display methods, for `Conclusions` or what holds them."""

    def _findings(self) -> Conclusions:
        assert isinstance(self, Conclusions)
        return self

    def _repr_html_(self) -> str:
        return _to_fragment(self._findings())

    def _repr_markdown_(self) -> str:
        return to_markdown(self._findings())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook also stores the plain form, which must not be every field of a large run."""
        printer.text("\n".join(plain(line, 1000) for line in self._findings().sentences))


def _to_fragment(findings: Conclusions) -> str:
    """Without a style sheet or a script, so that it takes the notebook's own look."""
    document = document_of(findings, row_limit(findings, _ROWS))
    gates = [f"{'Passed' if gate.passed else 'Failed'}. {gate.text}" for gate in document.gates]
    parts = [_tag("p", sentence) for sentence in document.sentences]
    for title, lines in (("Gates", gates), ("Warnings", document.warnings)):
        if lines:
            parts += [_tag("h4", title), "<ul>", *(_tag("li", line) for line in lines), "</ul>"]
    parts += map(_table, document.tables)
    return "\n".join([f'<div class="{_NO_MATH}">', *parts, "</div>"])


def _table(table: Table) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        sides = (
            "right" if table.header and n >= table.names else "left" for n in range(len(cells))
        )
        styles = (f' style="text-align: {side}"' for side in sides)
        return f"<tr>{''.join(_tag(tag, *each) for each in zip(cells, styles, strict=True))}</tr>"

    head = f"<thead>{row('th', table.header)}</thead>" if table.header else ""
    body = "\n".join(row("td", cells) for cells in table.rows)
    note = f"<p>{_tag('small', table.note)}</p>" if table.note else ""
    return f"{_tag('h4', table.title)}\n<table>{head}<tbody>\n{body}\n</tbody></table>{note}"


def _tag(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(plain(text, 1000))}</{tag}>"
