"""Tables of plain text, which the terminal, Markdown and the page all lay out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from swapjudge.report.summary import BaseSummary, Cost
from swapjudge.report.text import MISSING, count, dollars, name, plain

BRACKETS = "A range in brackets is a 95% interval."
_PROBLEMS = 3
_CRITERIA_LENGTH = 240

Where: TypeAlias = Mapping[str, str | None]
"""The rows behind a figure, as values of the page's filters, which docs/page.md lists.

Names are given in full, as in {"model": "heron-2", "result": "lost", "stratum": None}.
"""


@dataclass(frozen=True)
class Table:
    """Cells of plain text, which the terminal, Markdown and HTML each lay out."""

    title: str
    header: Sequence[str]
    """Empty for a list of figures, each row a name and its value."""
    rows: Sequence[Sequence[str]]
    names: int = 1
    """How many leading columns hold names and not numbers."""
    note: str = ""
    leads: Sequence[Where | None] = ()
    """For each row, the pairs that it links to on a page that has them."""
    deciding: str = ""
    """The heading of the column that a narrow page puts beside the names."""

    @classmethod
    def of(
        cls,
        title: str,
        columns: Mapping[str, Sequence[str]],
        *notes: str,
        names: int = 1,
        leads: Sequence[Where | None] = (),
        deciding: str = "",
    ) -> Self:
        """Without the columns of figures that are empty."""
        kept = {
            heading: cells
            for place, (heading, cells) in enumerate(columns.items())
            if place < names or set(cells) - {MISSING}
        }
        rows = list(zip(*kept.values(), strict=True))
        return cls(title, list(kept), rows, names, " ".join(filter(None, notes)), leads, deciding)

    def within(self, where: Where) -> Self:
        """For a table whose figures all rest on those rows."""
        leads = [None if own is None else {**own, **where} for own in self.leads]
        return replace(self, leads=leads)


def rest_note(total: int, limit: int, what: str) -> str:
    return f"--all shows {total - limit:,} more {what}." if total > limit else ""


def judge_rows(summary: BaseSummary) -> Iterator[tuple[str, str]]:
    parameters = ", ".join(f"{key} {value}" for key, value in summary.parameters.items())
    yield "judge", name(summary.judge) + (f" ({plain(parameters, 100)})" if parameters else "")
    if criteria := summary.criteria:
        yield "criteria", plain(criteria) if summary.show_all else plain(criteria, _CRITERIA_LENGTH)


def run_table(summary: BaseSummary, *counts: tuple[str, str]) -> Table:
    """What was done, what went wrong and what it cost."""
    rows = list(counts)
    problems = sorted(summary.problems.items(), key=lambda item: (-item[1], item[0]))
    limit = len(problems) if summary.show_all else _PROBLEMS
    rows += [
        ("problem", f"in {count(n, 'call')}: {plain(why, 300)}") for why, n in problems[:limit]
    ]
    if more := rest_note(len(problems), limit, "kinds"):
        rows.append(("problem", more))
    rows += _cost_rows(summary.cost)
    note = "For more, at no cost: swapjudge report RUN --all, where RUN is the run folder."
    return Table("Run", (), rows, note="" if summary.show_all else note)


def _cost_rows(cost: Cost) -> Iterator[tuple[str, str]]:
    if cost.calls:
        cached = f" ({cost.cache_read_tokens:,} cached)" if cost.cache_read_tokens else ""
        thought = f" ({cost.reasoning_tokens:,} reasoning)" if cost.reasoning_tokens else ""
        tokens = f", with {cost.input_tokens:,} tokens in{cached} and {cost.output_tokens:,} out"
        yield "calls", f"{cost.calls:,}" + (tokens + thought) * bool(cost.input_tokens)
    if cost.reused:
        yield "reused", f"{count(cost.reused, 'call')} of other runs, at no cost"
    if cost.usd is not None and (cost.calls or cost.reused or cost.unconfirmed_usd):
        budget = "" if cost.budget_usd is None else f", of a budget of {dollars(cost.budget_usd)}"
        yield "billed", dollars(cost.usd) + budget
    elif cost.input_tokens:
        yield "billed", "unknown, as the model has no listed price; --price gives it one"
    if cost.unconfirmed_usd:
        most = dollars(cost.unconfirmed_usd)
        yield "unconfirmed", f"up to {most} more, for calls whose reply or bill never came"
