"""The findings of `swapjudge probe`."""

from collections.abc import Iterator, Sequence

import numpy as np

from swapjudge.evidence import Evidence
from swapjudge.jobs.common.audit import Audit, Counts, audit_fields, bias_gate
from swapjudge.jobs.probe.effects import Effects, Tested, probe_effects
from swapjudge.jobs.probe.read import Expectation, ProbeKind
from swapjudge.report.document import Document, document_of
from swapjudge.report.sentences import NEXT, better_judge
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import RunInfo
from swapjudge.report.tables import BRACKETS, Table
from swapjudge.report.text import MISSING, count, name, names, percent, point, rate
from swapjudge.stats.estimates import Estimate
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
    evidence: Evidence, kinds: Sequence[ProbeKind], info: RunInfo, settings: ReportSettings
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
    small = [kind.title for kind in found if not kind.testable]
    too_few = f"Too few prompts were judged to flag even a strong bias in {names(small)}."
    gate = bias_gate(len(flags), has_data=position is not None, too_few=too_few if small else None)
    advice = []
    if flags:
        advice = [
            f"{NEXT} judge in both orders, as `swapjudge run` does, which takes position out."
            if all(flag.endswith("position") for flag in flags)
            else f"{NEXT} {better_judge(prompted=info.prompted)}, and probe again."
        ]
    elif gate.passed:
        advice = [f"{NEXT} try the judge on a sample of your own pairs, with `swapjudge run`."]
    shared = audit_fields(
        info,
        settings,
        pairs,
        "pair",
        sentences=[*_sentences(found, position, flags), *advice] if position else [],
        warnings=[too_few] if small else [],
        gates=[gate],
    )
    return ProbeSummary(**shared, pairs=pairs, position=position, kinds=found, flags=flags)


def _sentences(kinds: list[KindFindings], position: Tested, flags: list[str]) -> Iterator[str]:
    if not flags:
        tested = sum(kind.testable for kind in kinds)
        yield (
            f"No bias is flagged in {count(tested, 'kind')} of pairs. A slight one can go unseen."
            if tested
            else "There are too few prompts to tell whether the judge is biased."
        )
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
            f"of {share}."
        )
    if missed:
        yield f"It misses clear errors: the right answer wins both orders in {names(missed, 4)}."


@document_of.register
def _of_probe(summary: ProbeSummary, rows: int) -> Document:
    """Every kind is shown, however many there are."""
    liked, placed = (
        [k for k in summary.kinds if getattr(k, t)] for t in ("preference", "position")
    )
    preference = {
        "kind": [name(k.title) for k in liked],
        "answer A / B": [f"{name(k.a)} / {name(k.b)}" for k in liked],
        "A's win rate": [_marked(k.preference) for k in liked],
        "if fair": [_FAIR[k.expect] for k in liked],
    }
    lines = [(name(k.title), k.judged, k.position, k.interaction) for k in placed]
    lines += [("all", summary.pairs.judged, summary.position, None)] if summary.position else []
    position = {
        "kind": [row[0] for row in lines],
        "pairs": [f"{row[1]:,}" for row in lines],
        "first answer's win rate": [_marked(row[2]) for row in lines],
        "less on identical": [_points(row[3] if summary.show_all else None) for row in lines],
    }
    kinds = "The two answers of a kind differ in one thing. Each pair is judged in both orders."
    legend = f"A tie counts as half a win. {BRACKETS} A * marks a bias that is beyond chance."
    less = "The last column takes off the rate on identical answers, in points." * summary.show_all
    tables = [
        Table.of(
            "Which answer the judge prefers",
            preference,
            kinds,
            legend,
            names=2,
            leads=[{"stratum": k.title} for k in liked],
            deciding="A's win rate",
        ),
        Table.of(
            "Which position it prefers",
            position,
            "50% is fair.",
            legend * (not liked),
            less,
            leads=[{"stratum": k.title} for k in placed],
            deciding="first answer's win rate",
        ),
    ]
    return summary.document(summary.pairs.told("pair"), tables)


def _marked(tested: Tested | None) -> str:
    return rate(tested) + ("*" if tested and tested.flagged else " ")


def _points(change: Estimate | None) -> str:
    if change is None:
        return MISSING
    return f"{100 * change.value:+.0f} ({100 * change.low:+.0f} to {100 * change.high:+.0f})"
