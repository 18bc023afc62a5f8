"""A `Diff` in sentences, warnings and tables."""

from collections.abc import Iterator

from swapjudge.report.cautions import always_ties
from swapjudge.report.diff.summary import Diff, DiffRun, Standing
from swapjudge.report.document import Document, document_of
from swapjudge.report.summary import NEARLY_ALWAYS
from swapjudge.report.tables import Table
from swapjudge.report.text import MISSING, count, dollars, name, p_value, percent, plain, rate
from swapjudge.stats.estimates import ALPHA, Estimate
from swapjudge.stats.paired import Change

_COLUMNS = ("before", "after", "change", "95% interval")
_STANDINGS = {"first": "first twice", "second": "second twice", "partial": "tie in one order"}


def moved(figure: Change) -> str:
    if not figure.change.value:
        return f"stayed at {percent(figure.after)}"
    way = "rose" if figure.change.value > 0 else "fell"
    return f"{way} from {percent(figure.before)} to {percent(figure.after)}"


def _points(share: float) -> str:
    return f"{round(100 * share, 1) + 0.0:+.1f}"


def _range(change: Estimate) -> str:
    return f"{_points(change.low)} to {_points(change.high)}"


def sentences(diff: Diff) -> list[str]:
    told = []
    for subject, figure in (("Accuracy", diff.accuracy), ("Consistency", diff.consistency)):
        if figure:
            told.append(
                f"{subject} {moved(figure)} (95% interval {_range(figure.change)} points)"
                + ("." if figure.p < ALPHA else ", which chance can explain.")
                if figure.change.value
                else f"{subject} {moved(figure)}."
            )
    if noise := diff.noise:
        cause = "Chance alone can explain the flips."
        if noise.p < ALPHA and noise.order_effect.value > 0:
            cause = f"Order accounts for the {100 * noise.order_effect.value:.1f} points between."
        told.append(
            "The judge and its prompt are the same. Asking again changes "
            f"{percent(noise.repeated.value)} of verdicts, and swapping changes "
            f"{percent(noise.swapped.value)}. {cause}"
        )
    if agreed := diff.agreement.winner:
        told.append(
            f"The runs name the same winner in {percent(agreed.value)} of the "
            f"{count(diff.pairs.judged, 'pair')} that both judged."
        )
    return told if agreed else ["No shared pair was judged in both runs."]


def cautions(diff: Diff, *, labelled: bool) -> Iterator[str]:
    consistency, accuracy, pairs = diff.consistency, diff.accuracy, diff.pairs
    if consistency and accuracy and consistency.change.value > 0 > accuracy.change.value:
        yield (
            f"Consistency rose while accuracy fell ({p_value(accuracy.p)} for the fall). A judge "
            "can agree with itself more by being wrong in both orders."
        )
    if labelled and not accuracy:
        yield "Accuracy is not compared: in a fixed order it is confounded with position."
    if ties := diff.ties:
        for run, share in ((diff.before, ties.before), (diff.after, ties.after)):
            if share >= NEARLY_ALWAYS:
                yield f"In {name(run.folder)}, the judge {always_ties(share)}"
    if (judged := diff.judged) and judged.p < ALPHA:
        yield (
            f"The share of pairs judged {moved(judged)}. The other figures rest on the pairs that "
            "both runs judged, which may be the easier ones."
        )
    for run in (diff.before, diff.after):
        if run.status != "complete":
            yield f"{name(run.folder)} is not complete ({run.status}); pending pairs are left out."
        if run.order == "fixed":
            yield (
                f"{name(run.folder)} has a fixed order. Win rates are compared on the calls that "
                "both runs made, so they hold the position bias."
            )
    if pairs.other_texts:
        yield (
            f"In {count(pairs.other_texts, 'pair')} the prompt or an answer differs between the "
            "runs. Those are left out."
        )
    if pairs.other_labels:
        yield (
            f"The runs label {count(pairs.other_labels, 'pair')} differently. Both are scored by "
            "the later labels; check that the ids mean the same pairs."
        )


@document_of.register
def _of_diff(diff: Diff, rows: int) -> Document:
    tables = [
        Table("Runs", (), list(_runs(diff))),
        _changes(diff),
        _win_rates(diff, rows),
        Table("Agreement", (), list(_agreement(diff))),
        _changed(diff, rows),
    ]
    shown = [table for table in tables if table.rows]
    return Document(diff.sentences, shown, diff.warnings, diff.gates if diff.check else ())


def _run(run: DiffRun) -> str:
    return f"{name(run.folder)}: {name(run.judge)}, {count(run.pairs, 'pair')}"


def _runs(diff: Diff) -> Iterator[tuple[str, str]]:
    yield "before", _run(diff.before)
    yield "after", _run(diff.after)
    yield "shared", f"{count(diff.pairs.shared, 'pair')}, {diff.pairs.judged:,} judged in both"
    for difference in diff.differences or ["nothing"]:
        yield "differs", plain(difference, 300)


def _cells(figure: Change) -> tuple[str, ...]:
    change = _points(figure.change.value) + ("*" if figure.p < ALPHA else " ")
    return percent(figure.before), percent(figure.after), change, _range(figure.change)


def _money(usd: float) -> str:
    return ("-" if usd < 0 else "+") + dollars(abs(usd))


def _changes(diff: Diff) -> Table:
    judged = diff.judged
    figures = {
        "consistency": diff.consistency,
        "first position": diff.first_position,
        "accuracy": diff.accuracy,
        "pairs judged": judged if judged and judged.before + judged.after < 2 else None,
        f"A's win rate ({diff.policy})": diff.win_rates[0] if len(diff.win_rates) == 1 else None,
    }
    rows = [(label, *_cells(figure)) for label, figure in figures.items() if figure]
    if (cost := diff.cost) and (cost.before or cost.after):
        change = _money(cost.change.value) + ("*" if cost.p < ALPHA else " ")
        span = f"{_money(cost.change.low)} to {_money(cost.change.high)}"
        rows.append(("1,000 pairs cost", dollars(cost.before), dollars(cost.after), change, span))
    note = "Changes in rates are in points. * The interval leaves out zero."
    return Table("Changes", ("", *_COLUMNS), rows, note=note)


def _more(total: int, shown: int) -> str:
    return f"{total - shown:,} more with --json." if total > shown else ""


def _win_rates(diff: Diff, limit: int) -> Table:
    rates = diff.win_rates if len(diff.win_rates) > 1 else []
    shown = sorted(rates, key=lambda r: (r.p, -abs(r.change.value)))[:limit]
    rows = [(name(r.model_a), name(r.model_b), *_cells(r)) for r in shown]
    note = f"* Significant, allowing for the number of matchups. {_more(len(rates), limit)}"
    return Table(f"A's win rates ({diff.policy})", ("A", "B", *_COLUMNS), rows, 2, note)


def _agreement(diff: Diff) -> Iterator[tuple[str, str]]:
    agreement = diff.agreement
    if agreement.winner:
        yield "same winner", rate(agreement.winner)
    if kappa := agreement.kappa:
        yield "kappa", f"{kappa.value:.2f} ({kappa.low:.2f} to {kappa.high:.2f})"
    if agreement.pick:
        yield "same pick in a call", rate(agreement.pick)
    if noise := diff.noise:
        yield "changed by asking again", rate(noise.repeated)
        yield "changed by swapping", rate(noise.swapped)
        effect = noise.order_effect
        yield "order effect", f"{_points(effect.value)} points ({_range(effect)})"


def _standing(standing: Standing) -> str:
    if standing.outcome == "single":
        return f"{standing.winner} (one order)"
    return _STANDINGS.get(standing.outcome, standing.outcome)


def _changed(diff: Diff, limit: int) -> Table:
    shown = diff.changed[:limit]
    columns = {"id": [name(pair.id) for pair in shown]}
    if len(diff.win_rates) > 1:
        columns["A"] = [name(pair.model_a) for pair in shown]
        columns["B"] = [name(pair.model_b) for pair in shown]
    if any(pair.label for pair in shown):
        columns["label"] = [pair.label or MISSING for pair in shown]
    columns["before"] = [_standing(pair.before) for pair in shown]
    columns["after"] = [_standing(pair.after) for pair in shown]
    rows = list(zip(*columns.values(), strict=True))
    title = f"{count(len(diff.changed), 'pair')} changed"
    return Table(title, list(columns), rows, len(columns), _more(len(diff.changed), limit))
