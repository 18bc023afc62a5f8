"""The findings of `swapjudge probe`."""

from collections.abc import Iterator, Sequence

import numpy as np

from swapjudge.evidence import Evidence
from swapjudge.inputs.probe_rows import Expectation, Kind
from swapjudge.report.audit import Audit, Counts, audit_fields, bias_gate
from swapjudge.report.document import Document, document_of
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Facts
from swapjudge.report.tables import Table
from swapjudge.report.text import MISSING, count, name, names, p_value, percent, point, rate
from swapjudge.stats.estimates import Estimate
from swapjudge.stats.probe import Effects, Tested, probe_effects
from swapjudge.stats.scores import picks

_FAIR: dict[Expectation, str] = {"a": "high", "not_b": "50% or more", "neither": "50%"}


class KindFindings(Effects):
    kind: str
    language: str | None
    title: str
    expect: Expectation
    a: str
    b: str


class ProbeSummary(Audit):
    pairs: Counts
    position: Tested | None
    """The first-shown answer's mean score over all kinds."""
    kinds: list[KindFindings]
    flags: list[str]
    """Such as "position", "padded (en): preference" and "identical (nl): position"."""


def summarize_probe(
    evidence: Evidence, kinds: Sequence[Kind], facts: Facts, settings: ReportSettings
) -> ProbeSummary:
    titles = [kind.title for kind in kinds]
    index = np.array([titles.index(str(title)) for title in evidence.strata])[evidence.stratum]
    effects, position = probe_effects(picks(evidence), index, evidence.cluster, kinds)
    found = [
        KindFindings(**dict(each), **kind._asdict(), kind=kind.name, title=kind.title)
        for kind, each in zip(kinds, effects, strict=True)
    ]
    tests = {"position": position} | {
        f"{kind.title}: {test}": getattr(kind, test)
        for kind in found
        for test in ("preference", "position")
    }
    flags = [title for title, test in tests.items() if test and test.flagged]
    pairs = Counts.of(evidence.outcomes)
    gate = bias_gate(len(flags), has_data=position is not None)
    small = [kind.title for kind in found if not kind.testable]
    too_few = f"Too few prompts were judged to flag even a strong bias in {names(small)}."
    if small and gate.passed:
        gate = gate.model_copy(update={"passed": False, "value": None, "text": too_few})
    shared = audit_fields(
        facts,
        settings,
        pairs,
        "pair",
        sentences=list(_sentences(found, position, flags)) if position else [],
        warnings=[too_few] if small else [],
        gates=[gate],
    )
    return ProbeSummary(**shared, pairs=pairs, position=position, kinds=found, flags=flags)


def _sentences(kinds: list[KindFindings], position: Tested, flags: list[str]) -> Iterator[str]:
    if not flags:
        tested = count(sum(kind.judged > 0 for kind in kinds), "kind")
        yield f"No bias is flagged in {tested}. A slight one can go unseen on so few pairs."
    leaning = [kind.title for kind in kinds if kind.position and kind.position.flagged]
    if position.flagged:
        side = "first" if position.value > 0.5 else "second"
        share = percent(max(position.value, 1 - position.value))
        yield f"The judge favours the answer shown {side}, which scores {share} over all kinds."
    elif leaning:
        yield f"The judge favours a position in {names(leaning)}."
    missed = []
    for kind in kinds:
        if not (kind.preference and kind.preference.flagged):
            continue
        if kind.expect == "a":
            missed.append(f"{point(kind.won_both)} of {name(kind.title)}")
            continue
        liked, other = (kind.a, kind.b) if kind.preference.value > 0.5 else (kind.b, kind.a)
        share = percent(max(kind.preference.value, 1 - kind.preference.value))
        yield (
            f"In {name(kind.title)} it prefers '{name(liked)}' to '{name(other)}', with a score "
            f"of {share} ({p_value(kind.preference.p)})."
        )
    if missed:
        yield f"It misses clear errors: the right answer wins both orders in {names(missed, 4)}."


@document_of.register
def _of_probe(summary: ProbeSummary, rows: int) -> Document:
    """Every kind is shown, however many there are."""
    preferences = [
        (name(k.title), f"{name(k.a)} / {name(k.b)}", _marked(k.preference), _FAIR[k.expect])
        for k in summary.kinds
        if k.preference
    ]
    positions = [
        (name(k.title), f"{k.judged:,}", _marked(k.position), _points(k.interaction))
        for k in summary.kinds
        if k.position
    ]
    if summary.position:
        positions.append(("all", f"{summary.pairs.judged:,}", _marked(summary.position), MISSING))
    note = (
        "A tie counts half; intervals are 95%. The interaction is the first's score less that on "
        "identical answers, in points. * Flagged, allowing for the number of tests."
    )
    tables = [
        Table("Preference", ("kind", "A / B", "A's score", "if fair"), preferences, 2),
        Table("Position", ("kind", "pairs", "first's score", "interaction"), positions, note=note),
    ]
    return summary.document(summary.pairs.told("pair"), tables)


def _marked(tested: Tested | None) -> str:
    return rate(tested) + ("*" if tested and tested.flagged else " ")


def _points(change: Estimate | None) -> str:
    if change is None:
        return MISSING
    return f"{100 * change.value:+.0f} ({100 * change.low:+.0f} to {100 * change.high:+.0f})"
