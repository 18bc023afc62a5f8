"""What a run of pairs shows of its judge, as a table."""

from collections.abc import Iterator, Sequence

from swapjudge.report.summary import Calibration, Summary
from swapjudge.report.tables import BRACKETS, Table, Where, judge_rows
from swapjudge.report.text import count, percent, point, rate
from swapjudge.stats.estimates import Estimate
from swapjudge.stats.labels import Labels
from swapjudge.stats.length import LengthBias

_METHODS = {"platt": "a Platt curve", "isotonic": "an isotonic curve"}


def judge_table(summary: Summary) -> Table:
    figures = list(_figures(summary))
    rows = [*judge_rows(summary), *figures]
    return Table("Judge", (), rows, note=BRACKETS * bool(figures), leads=leads_of(summary, rows))


def leads_of(summary: Summary, rows: Sequence[Sequence[str]]) -> list[Where | None]:
    """A figure of the judge leads to the pairs that count against it."""
    # With several judges an outcome is the majority's, whereas these figures are of each one.
    has_majority = any(part.by_judge for part in (summary, *summary.by_criterion))
    key = "picks" if has_majority else "outcome"
    leads: dict[str, Where] = {
        "consistency": {key: "split"},
        "orders disagree": {key: "split"},
        "position": {key: "flip"},
        "accuracy": {"label": "wrong"},
    }
    return [leads.get(row[0]) for row in rows]


def _figures(summary: Summary) -> Iterator[tuple[str, str]]:
    if consistency := summary.consistency:
        yield "consistency", f"{rate(consistency)} of pairs get the same verdict in both orders"
    if position := summary.first_position:
        yield "position", f"{rate(position)} of picks are the first answer; 50% is fair"
    if labels := summary.labels:
        doubt = ", which position alone may explain" * labels.confounded
        matched = f"of verdicts match the label, on {count(labels.labelled, 'labelled pair')}"
        yield "accuracy", f"{rate(labels.accuracy)} {matched}{doubt}"


def judge_details(summary: Summary) -> Table:
    """What only --all shows."""
    # A majority's outcomes hold only the flips that all its judges share.
    rows = [] if summary.by_judge else list(_disagreements(summary))
    rows += _length(summary.length) if summary.length else ()
    rows += _labels(summary.labels) if summary.labels else ()
    return Table("More on the judge", (), rows, leads=leads_of(summary, rows))


def _disagreements(summary: Summary) -> Iterator[tuple[str, str]]:
    kinds = {
        "first": "picked the first answer both times",
        "second": "picked the second both times",
        "partial": "called a tie only once",
    }
    counts = {key: sum(getattr(m.outcomes, key) for m in summary.matchups) for key in kinds}
    if told := [f"{kinds[key]} in {count(n, 'pair')}" for key, n in counts.items() if n]:
        yield "orders disagree", "it " + ", ".join(told)


def _length(length: LengthBias) -> Iterator[tuple[str, str]]:
    first, second = point(length.longer_shown_first), point(length.longer_shown_second)
    yield "longer answer", f"wins {rate(length.longer)}: {first} shown first, {second} second"
    if length.twice_as_long:
        yield "twice as long", f"wins {rate(length.twice_as_long)}, with position held level"
    if length.first_at_equal_length:
        yield "shown first", f"wins {rate(length.first_at_equal_length)}, at equal length"


def _labels(labels: Labels) -> Iterator[tuple[str, str]]:
    if both := labels.accuracy_swapped:
        yield "both orders", f"together match {rate(both)} of labels; a disagreement is a tie"
    if kappa := labels.kappa:
        yield "kappa with labels", kappa_in_words(kappa)


def kappa_in_words(kappa: Estimate) -> str:
    return f"{kappa.value:.2f} ({kappa.low:.2f} to {kappa.high:.2f}); 0 is chance, and 1 is perfect"


def calibration_table(fit: Calibration | None) -> Table:
    note = "It turns one verdict into the chance that the answer shown first is the better."
    return Table("Calibration", (), calibration_rows(fit) if fit else [], note=note)


def calibration_rows(fit: Calibration) -> list[tuple[str, str]]:
    pairs = count(fit.pairs, "pair") + " of an earlier run" * fit.saved
    error = f"{fit.brier_before:.3f} raw, {fit.brier_after:.3f} calibrated"
    rows = [
        ("fit", f"{_METHODS[fit.curve.method]}, to {fit.target} on {pairs}"),
        ("squared error", f"{error}, on prompts left out of the fit (Brier score)"),
    ]
    if fit.first_before is not None and fit.first_after is not None:
        before, after = percent(fit.first_before), percent(fit.first_after)
        rows.append(("first answer", f"scores {before} raw, {after} calibrated; 50% is fair"))
    return rows
