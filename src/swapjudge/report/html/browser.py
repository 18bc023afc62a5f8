"""The list at the foot of a page: any job's rows, and the filters that find them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple
from urllib.parse import urlencode

import numpy as np

from swapjudge.evidence import Bools, Ints
from swapjudge.report.html.choosing import in_turns
from swapjudge.report.html.facets import Facet, Kinds, View, filter_value
from swapjudge.report.html.rows import PackedRows, PageRow, script_json
from swapjudge.report.tables import Where

MAX_ROWS = 5000  # so that the page opens and searches at once
ALLOWANCE = 9_000_000  # bytes of the page
EXPORT = "For everything in full: swapjudge export RUN --format csv"


class Option(NamedTuple):
    label: str
    tone: Literal["", "agree", "flip", "bad"] = ""
    """With a tone, the option is also a tag on each row that has it. Every outcome is one."""


class Filter(NamedTuple):
    label: str
    options: Mapping[str, Option] = {}
    """In the order offered. Any other value is a name, and is offered as it is."""
    needs: str = ""
    """A filter without which this one means nothing."""
    is_offered: bool = True
    """Otherwise it shows only once a link has set it."""
    is_scope: bool = False
    """The views that have it count only while it is set."""
    is_tag: bool = False
    """Its names are tags on the rows."""


STRATUM = Filter("Stratum")


@dataclass(frozen=True, kw_only=True)
class Listing:
    """What a job says of its rows. Arrays have an entry for every row, listed or not."""

    noun: str
    title: str
    is_listed: Bools
    filters: Mapping[str, Filter]
    """By their keys in the page's address. Each row is tagged with its `outcome`."""
    views: Sequence[View]
    """A row is found if one of these passes every filter. A pair has one for each model."""
    describe: Callable[[Sequence[int]], Iterable[PageRow]]
    """Is given the rows that may fit, and is read only while there is room."""
    classes: Sequence[Ints] = ()
    """As `in_turns` takes them. By default, the values of each filter."""
    place: Ints | None = None
    """Lower numbers are listed first."""
    elsewhere: str = EXPORT
    """Where to find what the page leaves out."""
    note: str = ""


@dataclass(frozen=True)
class Browser:
    """A listing as it is written into the page. It refers to no job."""

    noun: str
    title: str
    note: str
    elsewhere: str
    filters: frozenset[str]
    shown: int
    total: int
    cut: int
    """Texts that are not whole."""
    data: Sequence[bytes] = field(repr=False)
    """The JSON that the page's script reads, in pieces to write in order."""

    def link(self, where: Where | None) -> str | None:
        if where is None or not self.filters.issuperset(where):
            return None
        values = {key: filter_value(value) for key, value in where.items()}
        return f"#pairs?{urlencode(values, errors='replace')}"


def browser_of_rows(listing: Listing) -> Browser:
    """As many rows as there is room for, the rare kinds first."""
    listed = np.flatnonzero(listing.is_listed)
    kinds = Kinds(listing.views, listed)
    wanted = in_turns(listed, listing.classes or kinds.columns, MAX_ROWS).tolist()
    filters = {key: _described(each) for key, each in listing.filters.items()}
    head = {
        "noun": listing.noun,
        "total": len(listed),
        "elsewhere": listing.elsewhere,
        "filters": filters,
        "views": kinds.views,
        "values": kinds.values,
    }
    counted = kinds.counted()
    pages = PackedRows(ALLOWANCE - len(script_json(head)) - len(script_json(counted)))
    shown = []
    for row, described in zip(wanted, listing.describe(wanted), strict=True):
        if not pages.add(described, kinds.of(row)):
            break
        shown.append(row)
    pages.restore_texts()
    place = listing.place
    order = np.lexsort((shown, shown if place is None else place[shown])).tolist()
    pieces = [
        b'{"head":%s,' % script_json(head),
        b'"counted":%s,' % script_json(counted if len(shown) < len(listed) else None),
        *(b'"texts":[', *_separated(pages.texts), b"],"),
        *(b'"rows":[', *_separated(pages.rows[n] for n in order), b"]}"),
    ]
    return Browser(
        listing.noun,
        listing.title,
        listing.note,
        listing.elsewhere,
        frozenset(key for view in listing.views for key in view),
        len(shown),
        len(listed),
        pages.cut,
        pieces,
    )


def browser_by_outcome(
    options: Mapping[str, Option], outcomes: Sequence[str], strata: list[str | None], **rest: Any
) -> Browser:
    """For rows that have only an outcome and a stratum. `rest` completes their `Listing`."""
    is_listed = np.array([outcome != "pending" for outcome in outcomes])
    filters = {"outcome": Filter("Outcome", options), "stratum": STRATUM}
    views = [{"outcome": Facet.of(outcomes), "stratum": Facet.of(strata)}]
    return browser_of_rows(Listing(is_listed=is_listed, filters=filters, views=views, **rest))


def _separated(items: Iterable[bytes]) -> list[bytes]:
    return [piece for item in items for piece in (b",\n", item)][1:]


def _described(each: Filter) -> dict[str, object]:
    return each._asdict() | {"options": [(key, *option) for key, option in each.options.items()]}
