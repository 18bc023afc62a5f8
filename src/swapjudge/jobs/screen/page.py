"""The pairs of a screen on its page, by whichever judge saw them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from swapjudge.evidence import Bools, Evidence
from swapjudge.jobs.common.browse import pair_listing
from swapjudge.jobs.common.panel import Member, Panel
from swapjudge.jobs.screen.flow import ScreenReplay
from swapjudge.report.html.browser import Browser, Filter, Option, browser_of_rows
from swapjudge.report.html.facets import Facet

_STAGES = {
    "check": Option("Opening check"),
    "screen": Option("Screen or run-off"),
    "validate": Option("Validation"),
}
_VALUES = [("screen",), ("check",), ("validate",), ("check", "validate")]


def browser_of_screen(
    replay: ScreenReplay, by_judge: Sequence[Evidence], asked: Evidence, validated: Bools
) -> Browser:
    """`asked` has each pair once. The win rates rest on those that are `validated`."""
    members = [
        Member(items.totals.judge.name + " (screening)" * (n > 0), items, evidence)
        for n, (items, evidence) in enumerate(zip(replay.items_by_judge, by_judge, strict=True))
        if n == 0 or replay.stages[n]
    ]
    codes = 2 * validated.astype(np.int8)
    codes[np.array(sorted(replay.checked), dtype=int)] += 1
    listing = pair_listing([Panel(None, members, asked)], further={"stage": Facet(_VALUES, codes)})
    filters = {**listing.filters, "stage": Filter("Stage", _STAGES)}
    return browser_of_rows(replace(listing, filters=filters))
