"""Any findings as one self-contained page."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, singledispatch
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from swapjudge.report.document import Document, document_of, further_tables, pairs_table, row_limit
from swapjudge.report.html.browser import Browser
from swapjudge.report.html.intervals import ROWS, intervals, other_intervals
from swapjudge.report.html.plots import calibration_plot, grid_note, pass_grid
from swapjudge.report.judge_table import judge_details, judge_table
from swapjudge.report.rate_tables import other_rates
from swapjudge.report.sentences import NEXT, coverage, trust
from swapjudge.report.strata import rates_by_stratum
from swapjudge.report.summary import Summary
from swapjudge.report.tables import Table
from swapjudge.report.text import count, names, plain

if TYPE_CHECKING:
    from jinja2 import Environment

_PAIRS_GO_HERE = "<!-- pairs -->"


def page_pieces(findings: object, browser: Browser | None = None) -> list[bytes]:
    """The page's bytes, to write in order. Joining them would copy megabytes of pairs."""
    limit = row_limit(findings, ROWS)
    document = document_of(findings, limit)
    parts = {"document": document, "sentences": document.sentences}
    parts |= pictures_of(findings, document, limit)
    template = _templates().get_template("page.html")
    if not browser or not browser.shown:
        return [_utf8(template.render(parts, link=lambda where: None))]
    before, after = template.render(parts, browser=browser, link=browser.link).split(_PAIRS_GO_HERE)
    return [_utf8(before), *browser.data, _utf8(after)]


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a file's name may hold a lone surrogate


@singledispatch
def pictures_of(findings: object, document: Document, limit: int) -> dict[str, Any]:
    """What the page's template gets besides the document. Findings with pictures register."""
    return {}


@pictures_of.register
def _of_summary(summary: Summary, document: Document, limit: int) -> dict[str, Any]:
    """The pictures carry their own figures, so the tables that repeat them go."""
    tables = [*further_tables(summary, limit), judge_table(summary), pairs_table(summary)]
    more = [other_rates(summary, limit)] if len(summary.matchups) > 1 else []
    more.append(rates_by_stratum(summary, limit))
    parts = pair_pictures(summary, summary, replace(document, tables=tables), more)
    if len(criteria := [part.criterion or "" for part in summary.by_criterion]) > 1:
        # No criterion's result may pass for that of the whole run.
        parts["sentences"].insert(0, f"Judged on {len(criteria)} criteria: {names(criteria, 5)}.")
    return parts | {"charts": intervals(summary, limit), "more_charts": other_intervals(summary)}


def pair_pictures(
    summary: Summary, fair: Summary, document: Document, more: Sequence[Table]
) -> dict[str, Any]:
    """`fair` is the sample that the judge's figures rest on. `more` starts out folded."""
    notice, on_judge = coverage(summary), trust(fair)
    return {
        "document": replace(document, warnings=summary.warnings),
        "summary": summary,
        "coverage": notice if notice in document.sentences else None,
        "trust": on_judge if on_judge in document.sentences else None,
        "valid": fair.valid,
        "sentences": [
            line
            for line in document.sentences
            if line not in (notice, on_judge) and not line.startswith(NEXT)
        ],
        "advice": [line for line in document.sentences if line.startswith(NEXT)],
        "grid": pass_grid(summary),
        "grid_of": "Pairs",
        "grid_note": grid_note(summary),
        "grid_within": {},
        "more_tables": [table for table in (*more, judge_details(summary)) if table.rows],
        "notes": [note for note in summary.notes if note not in summary.warnings],
        "curve": summary.calibration and calibration_plot(summary.calibration),
    }


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FunctionLoader

    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["plain"] = lambda text: plain(text, 1000)
    environment.filters["count"] = count
    style = _asset("page.css") + _asset("rows.css")
    script = "".join(map(_asset, ("texts.js", "rows.js", "matching.js", "filters.js")))
    environment.globals.update(style=style, script=script, policy=security_policy(style, script))
    return environment


def security_policy(style: str, script: str) -> str:
    """For a page that may use its own style sheet and script, and nothing else."""
    return (
        f"default-src 'none'; style-src {_hashed(style)}; script-src {_hashed(script)}; "
        "base-uri 'none'; form-action 'none'"
    )


def _asset(name: str) -> str:
    return (files("swapjudge.report.html") / "assets" / name).read_text(encoding="utf-8")


def _hashed(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
