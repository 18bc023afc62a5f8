"""The findings of `swapjudge choices`."""

from collections.abc import Iterator, Sequence

from swapjudge.evidence import Ints
from swapjudge.report.audit import Audit, Counts, audit_fields, bias_gate
from swapjudge.report.document import Document, document_of
from swapjudge.report.gates import at_least
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Facts
from swapjudge.report.tables import Table, rest_note
from swapjudge.report.text import MISSING, count, name, names, p_value, percent, point, rate
from swapjudge.stats.choices import Design, Picks, Position, Stability, positions, stabilities
from swapjudge.stats.estimates import Groups

_REORDERED: dict[Design, str] = {"reversed": "reversed", "rotations": "rotated"}


class ChoiceStratum(Stability):
    stratum: str | None


class ChoicesSummary(Stability, Audit):
    order: Design
    rows: Counts
    positions: list[Position]
    strata: list[ChoiceStratum]


def summarize_choices(
    picks: Picks,
    strata: tuple[Sequence[str | None], Ints],
    outcomes: Ints,
    facts: Facts,
    settings: ReportSettings,
) -> ChoicesSummary:
    """`strata` are the names, and an index for each of `picks`. `outcomes` are of all rows."""
    (whole,) = stabilities(picks, Groups.of(picks.prompt))
    titles, index = strata
    parts = stabilities(picks, Groups.of(picks.prompt, index, len(titles))) if any(titles) else []
    places, rows = positions(picks), Counts.of(outcomes)
    consistency = whole.consistency.value if whole.consistency else None
    shared = audit_fields(
        facts,
        settings,
        rows,
        "row",
        sentences=list(_sentences(whole, places, picks.design)) if whole.judged else [],
        warnings=list(_warnings(places, picks.design)),
        gates=[
            at_least("consistency", "Consistency", consistency, settings.min_consistency),
            bias_gate(sum(place.favoured for place in places), has_data=bool(places)),
        ],
    )
    return ChoicesSummary(
        **shared,
        **dict(whole),
        order=picks.design,
        rows=rows,
        positions=places,
        strata=[ChoiceStratum(**dict(part), stratum=titles[i]) for i, part in enumerate(parts)],
    )


def _sentences(whole: Stability, places: list[Position], design: Design) -> Iterator[str]:
    yield (
        f"{whole.changed:,} of {count(whole.judged, 'decision')} changed when the options were "
        f"{_REORDERED[design]}."
    )
    favoured = [f"{place.position} of {place.options}" for place in places if place.favoured]
    if favoured:
        yield f"The judge favours position {names(favoured)}."
    elif design == "reversed":
        yield "Neither end of the list is clearly favoured."
    else:
        yield "No position is clearly favoured."
    if accuracy := whole.accuracy:
        kept = "no labelled decision survives"
        if accuracy.surviving:
            kept = (
                f"the {point(accuracy.coverage)} of decisions that survive are "
                f"{point(accuracy.surviving)} right"
            )
        yield f"Asked once, the judge is {point(accuracy.original)} right; {kept}."


def _warnings(places: list[Position], design: Design) -> Iterator[str]:
    if design == "reversed" and any(place.options > 2 for place in places):
        yield (
            "Reversing keeps the middle options in the middle, so a liking for the middle or for "
            "both ends can pass for a stable decision. --order rotations tests it."
        )


@document_of.register
def _of_choices(summary: ChoicesSummary, rows: int) -> Document:
    tables = [
        Table("Decisions", (), list(_decisions(summary))),
        _positions(summary, max(rows, 26)),
        _strata(summary, rows),
    ]
    return summary.document(summary.rows.told("row"), tables)


def _decisions(summary: ChoicesSummary) -> Iterator[tuple[str, str]]:
    if summary.judged:
        yield "changed", f"{summary.changed:,} of {summary.judged:,}"
        yield "surviving", rate(summary.consistency)
    if accuracy := summary.accuracy:
        labels = count(accuracy.labelled, "label")
        yield "accuracy, original order", f"{rate(accuracy.original)}, on {labels}"
        yield "accuracy, mean of passes", rate(accuracy.one_pass)
        yield "accuracy, surviving", rate(accuracy.surviving)
        yield "coverage of labels", rate(accuracy.coverage)


def _positions(summary: ChoicesSummary, limit: int) -> Table:
    shown = sorted(summary.positions, key=lambda place: -place.rows)[:limit]
    cells = [
        (
            f"{place.position} of {place.options}",
            f"{place.rows:,}",
            rate(place.rate) + ("*" if place.favoured else " "),
            percent(place.fair),
            MISSING if place.p is None else p_value(place.p),
        )
        for place in shown
    ]
    note = "* Favoured, allowing for the number of tests. " * any(p.favoured for p in shown)
    note += rest_note(len(summary.positions), limit, "positions")
    return Table("Positions", ("position", "rows", "picked", "if fair", "test"), cells, note=note)


def _strata(summary: ChoicesSummary, limit: int) -> Table:
    cells = [
        (
            name(stratum.stratum),
            f"{stratum.judged:,}",
            rate(stratum.consistency),
            rate(stratum.accuracy.original if stratum.accuracy else None),
        )
        for stratum in sorted(summary.strata, key=lambda stratum: -stratum.judged)[:limit]
    ]
    header = ("stratum", "rows", "surviving", "accuracy, original order")
    return Table("Strata", header, cells, note=rest_note(len(summary.strata), limit, "strata"))
