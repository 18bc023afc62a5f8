"""The findings of `swapjudge choices`."""

from collections.abc import Iterator, Sequence

from swapjudge.evidence import Ints
from swapjudge.jobs.choices.stability import (
    Accuracy,
    Ordering,
    Picks,
    Position,
    Stability,
    can_show_a_bias,
    positions,
    stabilities,
)
from swapjudge.jobs.common.audit import Audit, Counts, audit_fields, bias_gate
from swapjudge.report.document import Document, document_of
from swapjudge.report.gates import at_least
from swapjudge.report.sentences import NEXT
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Gate, RunInfo
from swapjudge.report.tables import BRACKETS, Table, rest_note
from swapjudge.report.text import MISSING, count, name, names, p_value, percent, rate
from swapjudge.stats.estimates import MIN_PROMPTS, Groups

_REORDERED: dict[Ordering, str] = {"reversed": "reversed", "rotations": "rotated"}
_TOO_FEW = "Too few prompts were judged to show even a strong liking for a position."
_MIDDLE_STAYS = (
    "Reversing keeps the middle options in the middle, so a liking for the middle or for both "
    "ends can pass for a stable decision. --order rotations tests it."
)


class ChoiceStratum(Stability):
    stratum: str | None


class ChoicesSummary(Stability, Audit):
    order: Ordering
    rows: Counts
    positions: list[Position]
    strata: list[ChoiceStratum]


def summarize_choices(
    picks: Picks,
    strata: tuple[Sequence[str | None], Ints],
    outcomes: Ints,
    info: RunInfo,
    settings: ReportSettings,
) -> ChoicesSummary:
    """`strata` are the names, and an index for each of `picks`. `outcomes` are of all rows."""
    (whole,) = stabilities(picks, Groups.of(picks.prompt))
    titles, index = strata
    parts = stabilities(picks, Groups.of(picks.prompt, index, len(titles))) if any(titles) else []
    places, rows = positions(picks), Counts.of(outcomes)
    consistency = whole.consistency.value if whole.consistency else None
    too_few = None if can_show_a_bias(picks, places) else _TOO_FEW
    said = list(_sentences(whole, places, picks.ordering, too_few))
    if consistency is not None and consistency < settings.min_consistency:
        how = "(--criteria) or another judge (--judge), with a new --out"
        how = how if info.prompted else "or another judge"
        said.append(
            f"{NEXT} act only on the decisions that survive, or try a stricter rubric {how}."
        )
    middle_stays = picks.ordering == "reversed" and any(place.options > 2 for place in places)
    shared = audit_fields(
        info,
        settings,
        rows,
        "row",
        sentences=said if whole.judged else [],
        warnings=[_MIDDLE_STAYS] if middle_stays else [],
        gates=[
            at_least("consistency", "Consistency", consistency, settings.min_consistency),
            _bias_gate(places, too_few, check=settings.check),
        ],
    )
    return ChoicesSummary(
        **shared,
        **dict(whole),
        order=picks.ordering,
        rows=rows,
        positions=places,
        strata=[ChoiceStratum(**dict(part), stratum=titles[i]) for i, part in enumerate(parts)],
    )


def _bias_gate(places: list[Position], too_few: str | None, *, check: bool) -> Gate:
    """Too few prompts fail it only under --check, as a stored run must keep its figures."""
    flags = sum(place.favoured for place in places)
    gate = bias_gate(flags, has_data=bool(places), too_few=too_few if check else None)
    if too_few and gate.passed:
        return gate.model_copy(update={"text": f"{too_few} With --check, this gate fails."})
    return gate


def _sentences(
    whole: Stability, places: list[Position], ordering: Ordering, too_few: str | None
) -> Iterator[str]:
    yield (
        f"{whole.changed:,} of {count(whole.judged, 'decision')} changed when the options were "
        f"{_REORDERED[ordering]}."
    )
    favoured = [f"{place.position} of {place.options}" for place in places if place.favoured]
    if favoured:
        yield f"The judge favours position {names(favoured)}."
    elif too_few:
        yield too_few
    elif ordering == "reversed":
        yield "Neither end of the list is clearly favoured."
    else:
        yield "No position is clearly favoured."
    if accuracy := whole.accuracy:
        yield f"Asked once, the judge is right in {_told(accuracy)}."


def _told(accuracy: Accuracy) -> str:
    once = f"{rate(accuracy.original)} of {count(accuracy.labelled, 'labelled row')}"
    kept = round(accuracy.labelled * accuracy.coverage.value)
    if kept < MIN_PROMPTS:
        return f"{once}; too few of those decisions survive to say how right they are"
    return f"{once}, and in {rate(accuracy.surviving)} of the {kept:,} whose decision survives"


@document_of.register
def _of_choices(summary: ChoicesSummary, rows: int) -> Document:
    decisions = list(_decisions(summary))
    leads = {"surviving": {"outcome": "changed"}, "accuracy": {"label": "wrong"}}
    tables = [
        Table(
            "Decisions", (), decisions, note=BRACKETS, leads=[leads.get(d) for d, _ in decisions]
        ),
        _positions(summary, max(rows, 26)),
        _strata(summary, rows),
    ]
    return summary.document(summary.rows.told("row"), tables)


def _decisions(summary: ChoicesSummary) -> Iterator[tuple[str, str]]:
    if summary.judged:
        yield "surviving", f"{rate(summary.consistency)} are the same in every order of the options"
    if accuracy := summary.accuracy:
        yield "accuracy", f"{rate(accuracy.original)} match the label when asked once"
    if accuracy and summary.show_all:
        yield "in all orders", f"{rate(accuracy.one_pass)} of picks match the label"
        yield "labelled rows", f"{rate(accuracy.coverage)} have a surviving decision"
        if accuracy.surviving:
            yield "of those", f"{rate(accuracy.surviving)} match the label"


def _positions(summary: ChoicesSummary, limit: int) -> Table:
    shown = sorted(summary.positions, key=lambda place: -place.rows)[:limit]
    tests = [place.p if summary.show_all else None for place in shown]
    columns = {
        "position": [f"{place.position} of {place.options}" for place in shown],
        "rows": [f"{place.rows:,}" for place in shown],
        "share of picks": [rate(place.rate) + ("*" if place.favoured else " ") for place in shown],
        "if fair": [percent(place.fair) for place in shown],
        "test": [MISSING if p is None else p_value(p) for p in tests],
    }
    return Table.of(
        "Positions in the list of options",
        columns,
        "If fair: the share that a judge blind to order would give it, on these rows.",
        "A * marks a position that is favoured beyond chance."
        * any(place.favoured for place in shown),
        rest_note(len(summary.positions), limit, "positions"),
        deciding="share of picks",
    )


def _strata(summary: ChoicesSummary, limit: int) -> Table:
    shown = sorted(summary.strata, key=lambda s: s.consistency.value if s.consistency else 2)[
        :limit
    ]
    columns = {
        "stratum": [name(s.stratum) for s in shown],
        "rows": [f"{s.judged:,}" for s in shown],
        "surviving": [rate(s.consistency) for s in shown],
        "accuracy": [rate(s.accuracy.original if s.accuracy else None) for s in shown],
    }
    more = rest_note(len(summary.strata), limit, "strata")
    leads = [{"stratum": s.stratum} for s in shown]
    return Table.of("Strata, worst first", columns, more, leads=leads, deciding="surviving")
