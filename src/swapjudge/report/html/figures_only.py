"""`report --figures-only`: a page without anything that may quote a prompt, answer or reply."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial, singledispatch
from typing import Any

from pydantic import BaseModel

from swapjudge.report.cautions import cautions
from swapjudge.report.groups.numbered import NUMBERED, private_groups, with_numbered_groups
from swapjudge.report.groups.section import NOT_CHECKED
from swapjudge.report.groups.summary import Grouping
from swapjudge.report.html.page import page_pieces
from swapjudge.report.html.private_names import public_names
from swapjudge.report.panel.words import panel_cautions
from swapjudge.report.people.words import people_warnings
from swapjudge.report.sentences import NEXT
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import BaseSummary, Summary
from swapjudge.report.text import count, name, plain
from swapjudge.report.withheld import withheld_warnings

_FROM_FIGURES = ("decided", "inconsistent")  # statuses whose reason holds nothing else
_NAME_FIELDS = (
    "judge",
    "screening_judge",
    "name",
    "model",
    "model_a",
    "model_b",
    "a",
    "b",
    "stratum",
)


def figures_page(summary: BaseSummary, harmless: Collection[str] = ()) -> list[bytes]:
    """Without the pairs, and without the words of servers, files and the user's settings.

    `harmless` are further warnings that hold only figures and names."""
    records = list(_records(summary))
    wordings: dict[str, str] = {}
    for record in records:
        if isinstance(record, Summary):
            wordings |= with_numbered_groups(record)[1]
        if isinstance(record, BaseSummary) and record.reason and record.status not in _FROM_FIGURES:
            stopped = f"The run is not complete (status: {record.status})"
            wordings[plain(record.reason).rstrip(".")] = stopped
    public = _reworded(summary, wordings, partial(_without_texts, harmless))
    if any(isinstance(record, Grouping) and private_groups(record) for record in records):
        public = public.model_copy(update={"warnings": [*public.warnings, NUMBERED]})
    return page_pieces(_reworded(public, public_names(_names(records))))


@singledispatch
def warnings_from_figures(summary: BaseSummary) -> Iterable[str]:
    """Those that are known to hold only figures and names. Any other may quote the input."""
    return ()


@warnings_from_figures.register
def _of_pairs(summary: Summary) -> Iterator[str]:
    yield NOT_CHECKED
    if len(summary.by_criterion) < 2:  # else all its warnings are those of its parts
        yield from cautions(summary)
        yield from panel_cautions(summary)
        for style_control in (False, True):
            yield from withheld_warnings(summary, ReportSettings(style_control=style_control))
    if summary.people:
        yield from people_warnings(summary, summary.people)
    for part in summary.by_criterion:
        for warning in _of_pairs(part):
            yield from (warning, f"{name(part.criterion)}: {warning}")


def _without_texts(harmless: Collection[str], summary: BaseSummary) -> BaseSummary:
    known = {*warnings_from_figures(summary), *harmless}
    warnings = [warning for warning in summary.warnings if warning in known]
    if rest := len(summary.warnings) - len(warnings):
        warnings.append(
            f"This page leaves out {count(rest, 'warning')} that may quote the input. The run's "
            "full report has all of them."
        )
    calls = sum(summary.problems.values())
    kept = {
        "sentences": [line for line in summary.sentences if not line.startswith(NEXT)],
        "warnings": warnings,
        "reason": summary.reason and plain(summary.reason),
        "criteria": None,
        "problems": {"the causes are in the run's full report": calls} if calls else {},
        "parameters": {
            key: value
            for key, value in summary.parameters.items()
            if isinstance(value, int | float) or key == "reasoning_effort"
        },
    }
    if isinstance(summary, Summary):
        summary = with_numbered_groups(summary)[0].model_copy(update={"people": None})
    return summary.model_copy(update=kept)


def _records(value: Any) -> Iterator[BaseModel]:
    if isinstance(value, BaseModel):
        yield value
        value = list(vars(value).values())
    if isinstance(value, list):
        for item in value:
            yield from _records(item)


def _names(records: Iterable[BaseModel]) -> Iterator[str]:
    for record in records:
        fields = vars(record)
        yield from (fields[key] for key in _NAME_FIELDS if isinstance(fields.get(key), str))
        yield from fields.get("served_models", ())


def _reworded(
    summary: BaseSummary,
    wordings: dict[str, str],
    prepare: Callable[[BaseSummary], BaseSummary] = lambda summary: summary,
) -> BaseSummary:
    """With `wordings` replaced wherever they stand. Each summary within is prepared first."""
    longest_first = sorted(filter(None, wordings), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def changed(value: Any) -> Any:
        if isinstance(value, BaseSummary):
            value = prepare(value)
        if isinstance(value, BaseModel):
            return value.model_copy(update={key: changed(v) for key, v in vars(value).items()})
        if isinstance(value, dict):
            return {changed(key): changed(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(changed, value))
        if isinstance(value, str):
            return pattern.sub(lambda found: wordings[found[0]], value)
        return value

    reworded: BaseSummary = changed(summary)
    return reworded
