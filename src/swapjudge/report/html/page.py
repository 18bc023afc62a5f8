"""Any findings as one self-contained page."""

from base64 import b64encode
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from swapjudge.report.document import Document, document_of
from swapjudge.report.html.browser import Browser, packed
from swapjudge.report.html.intervals import ROWS, finalists, intervals
from swapjudge.report.html.paths import paths_of
from swapjudge.report.html.plots import calibration_plot, pass_grid
from swapjudge.report.screen.summary import ScreenSummary
from swapjudge.report.sentences import coverage, trust
from swapjudge.report.summary import Summary
from swapjudge.report.tables import other_rates, rates_by_stratum
from swapjudge.report.text import plain

if TYPE_CHECKING:
    from jinja2 import Environment

_PAIRS_GO_HERE = "<!-- pairs -->"


def to_html(findings: object, browser: Browser | None = None) -> str:
    document = document_of(findings, ROWS)
    parts: dict[str, Any] = {"document": document, "sentences": document.sentences}
    if isinstance(findings, Summary):
        parts |= _pictured(findings, document)
    page = _templates().get_template("page.html").render(parts, browser=browser)
    if not browser or not browser.pairs:
        return page
    # Joined once, outside the template: the pairs are nearly all of a large page.
    before, after = page.split(_PAIRS_GO_HERE)
    pairs = (piece for pair in browser.pairs for piece in (",\n", pair))
    return "".join([before, "[", packed(browser.totals), *pairs, "]", after])


def _pictured(summary: Summary, document: Document) -> dict[str, Any]:
    """The pictures carry their own figures, so the tables and rows that repeat them go."""
    grid, notice = pass_grid(summary), coverage(summary)
    drawn = {"outcomes"} if grid and not summary.outcomes.single else set()
    drawn |= {"calibration", "held-out Brier", "first's score"}
    lists = [
        replace(table, rows=[row for row in table.rows if row[0] not in drawn])
        for table in document.tables
        if not table.header
    ]
    own: dict[str, Any]
    fair: Summary
    if isinstance(summary, ScreenSummary):
        candidates = summary.screen.candidates
        sample = "Validation pairs" if summary.validation else "The opening check's pairs"
        own = {"charts": finalists(candidates), "paths": paths_of(candidates), "grid_of": sample}
        tables = [table for table in document.tables if table.header]
        fair = summary.model_copy(update=dict(summary.validation or {}))
    else:
        own = {"charts": intervals(summary), "grid_of": "Pairs"}
        tables = [other_rates(summary, ROWS), rates_by_stratum(summary, ROWS)]
        fair = summary
    on_judge = trust(fair)
    return own | {
        "document": replace(document, tables=[table for table in tables + lists if table.rows]),
        "summary": summary,
        "coverage": notice if notice in document.sentences else None,
        "trust": on_judge if on_judge in document.sentences else None,
        "valid": fair.valid,
        "sentences": [line for line in document.sentences if line not in (notice, on_judge)],
        "grid": grid,
        "curve": summary.calibration and calibration_plot(summary.calibration),
    }


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FunctionLoader

    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["plain"] = lambda text: plain(text, 1000)
    style, script = _asset("page.css"), _asset("browser.js")
    policy = (
        f"default-src 'none'; style-src {_hashed(style)}; script-src {_hashed(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    environment.globals.update(style=style, script=script, policy=policy)
    return environment


def _asset(name: str) -> str:
    return (files("swapjudge.report.html") / "assets" / name).read_text(encoding="utf-8")


def _hashed(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
