"""A `Diff` in tables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from swapjudge.analysis.diff.summary import ChangedPair, Diff, DiffRun, PairVerdict, WinRateChange
from swapjudge.analysis.diff.words import points, points_range
from swapjudge.pairs import Side
from swapjudge.report.document import Document, document_of
from swapjudge.report.html.page import pictures_of
from swapjudge.report.judge_table import kappa_in_words
from swapjudge.report.tables import BRACKETS, Table, Where, rest_note
from swapjudge.report.text import MISSING, count, dollars, name, percent, plain, rate
from swapjudge.stats.estimates import ALPHA
from swapjudge.stats.paired import Change

CHANGE_COLUMNS = ("before", "after", "change", "95% interval")
_STANDINGS = {
    "first": "split: first twice",
    "second": "split: second twice",
    "partial": "split: one tie",
}
_RESULTS = {"a": "won", "b": "lost", "tie": "tie"}
_HASH = re.compile(r"[\da-f][\da-f-]{15,}", re.IGNORECASE)
_PROMPT_SHOWN = 80


@document_of.register
def _of_diff(diff: Diff, rows: int) -> Document:
    of_judges = diff.compares != "checkpoints"
    tables = [
        Table("Runs", (), list(_runs(diff))),
        *[_changes(diff)] * of_judges,
        _win_rates(diff, rows),
        _strata(diff, rows),
        Table("Agreement between the runs", (), list(_agreement(diff)) * of_judges, note=BRACKETS),
        _changed(diff, rows),
    ]
    return Document.of(diff, tables)


def _run(run: DiffRun) -> str:
    return f"{name(run.folder)}: {name(run.judge)}, {count(run.pairs, 'pair')}"


def _runs(diff: Diff) -> Iterator[tuple[str, str]]:
    yield "before", _run(diff.before)
    yield "after", _run(diff.after)
    yield "shared", f"{count(diff.pairs.shared, 'pair')}, {diff.pairs.judged:,} judged in both"
    for difference in diff.differences or ["nothing"]:
        yield "differs", plain(difference, 300)


def change_cells(figure: Change) -> tuple[str, ...]:
    change = points(figure.change.value) + ("*" if figure.p < ALPHA else " ")
    return percent(figure.before), percent(figure.after), change, points_range(figure.change)


def _money(usd: float) -> str:
    return ("-" if usd < 0 else "+") + dollars(abs(usd))


def _changes(diff: Diff) -> Table:
    judged = diff.judged
    figures = {
        "consistency": diff.consistency,
        "picks the first": diff.first_position,
        "accuracy": diff.accuracy,
        "pairs judged": judged if judged and judged.before + judged.after < 2 else None,
    }
    if len(diff.win_rates) == 1:
        figures[f"win rate of {name(diff.win_rates[0].model_a)}"] = diff.win_rates[0]
    rows = [(label, *change_cells(figure)) for label, figure in figures.items() if figure]
    if (cost := diff.cost) and (cost.before or cost.after):
        change = _money(cost.change.value) + ("*" if cost.p < ALPHA else " ")
        span = f"{_money(cost.change.low)} to {_money(cost.change.high)}"
        rows.append(("1,000 pairs cost", dollars(cost.before), dollars(cost.after), change, span))
    note = (
        "Consistency: pairs with the same verdict in both orders. Picks the first: picks that go "
        "to the answer shown first; 50% is fair. "
        + "Accuracy: verdicts that match the label. " * bool(diff.accuracy)
        + "Changes in rates are in points; a * marks one beyond chance."
    )
    return Table("Changes", ("", *CHANGE_COLUMNS), rows, note=note, deciding="change")


def _win_rates(diff: Diff, limit: int) -> Table:
    wanted = len(diff.win_rates) > 1 or diff.compares == "checkpoints"
    rates = diff.win_rates if wanted else []
    shown = sorted(rates, key=lambda r: (not r.fell, r.p, -abs(r.change.value)))[:limit]
    rows = [(*_models(r), *change_cells(r)) for r in shown]
    note = "Changes are in points; a * marks one beyond chance"
    note += ", by a test that grows stricter with the number of matchups" * (len(rates) > 1)
    note += f". {rest_note(len(rates), limit, 'matchups')}"
    header = ("model", "against", *CHANGE_COLUMNS)
    return Table("Win rates", header, rows, 2, note, list(map(_pairs_of, shown)), "change")


def _pairs_of(rate: WinRateChange) -> Where:
    return {"model": rate.model_a, "against": rate.model_b}


def _models(rate: WinRateChange) -> Iterator[str]:
    for models in ((rate.model_a, rate.later_model_a), (rate.model_b, rate.later_model_b)):
        yield ", then ".join(map(name, dict.fromkeys(models)))


def _strata(diff: Diff, limit: int) -> Table:
    parts = [(part, whole) for whole in diff.win_rates for part in whole.strata]
    parts.sort(key=lambda each: (not each[0].fell, each[0].change.value))
    models = ("model", "against") * (len(diff.win_rates) > 1)
    rows = [
        (
            name(part.stratum),
            *map(name, (whole.later_model_a, whole.later_model_b)[: len(models)]),
            f"{part.pairs:,}",
            *change_cells(part),
        )
        for part, whole in parts[:limit]
    ]
    note = (
        "A * marks a change beyond chance, by a test that grows stricter with the number of "
        f"strata; the smallest are left out. {rest_note(len(parts), limit, 'strata')}"
    )
    header = ("stratum", *models, "pairs", *CHANGE_COLUMNS)
    leads = [{**_pairs_of(whole), "stratum": part.stratum} for part, whole in parts[:limit]]
    title = "Win rates by stratum, worst first"
    return Table(title, header, rows, 1 + len(models), note, leads, "change")


def _agreement(diff: Diff) -> Iterator[tuple[str, str]]:
    agreement = diff.agreement
    if agreement.winner:
        yield "same winner", f"in {rate(agreement.winner)} of pairs"
    if not diff.show_all:
        return
    if kappa := agreement.kappa:
        yield "kappa", kappa_in_words(kappa)
    if agreement.pick:
        yield "same pick", f"in {rate(agreement.pick)} of calls"
    if noise := diff.noise:
        yield "changed by asking again", rate(noise.repeated)
        yield "changed by swapping", rate(noise.swapped)
        effect = noise.order_effect
        yield "order effect", f"{points(effect.value)} points ({points_range(effect)})"


def _model(pair: ChangedPair, side: Side | None) -> str:
    return {"a": name(pair.model_a), "b": name(pair.model_b), "tie": "tie", None: MISSING}[side]


def standing(diff: Diff, pair: ChangedPair, verdict: PairVerdict) -> str:
    """Of checkpoints, how the model did; of judges, who won."""
    if verdict.outcome not in ("a", "b", "single"):
        return _STANDINGS.get(verdict.outcome, verdict.outcome)
    if diff.compares == "checkpoints":
        return _RESULTS[verdict.winner or "tie"]
    return _model(pair, verdict.winner) + " (one order)" * (verdict.outcome == "single")


def _prompt(pair: ChangedPair) -> str:
    """With its id, unless that is a hash."""
    if not pair.prompt:
        return name(pair.id)
    text = plain(pair.prompt)
    text = text if len(text) <= _PROMPT_SHOWN else text[: _PROMPT_SHOWN - 3] + "..."
    return text if _HASH.match(pair.id) else f"{name(pair.id)}: {text}"


def _changed(diff: Diff, limit: int) -> Table:
    shown, of_checkpoints = diff.changed[:limit], diff.compares == "checkpoints"
    columns = {"prompt" if any(p.prompt for p in shown) else "id": list(map(_prompt, shown))}
    if len(diff.win_rates) > 1 or len({(p.model_a, p.model_b) for p in diff.changed}) > 1:
        columns["models"] = [f"{name(pair.model_a)}, {name(pair.model_b)}" for pair in shown]
    if any(pair.label for pair in shown):
        columns["label"] = [_model(pair, pair.label) for pair in shown]
    what = "" if of_checkpoints else "winner "
    before = columns[f"{what}before"] = [standing(diff, pair, pair.before) for pair in shown]
    after = columns[f"{what}after"] = [standing(diff, pair, pair.after) for pair in shown]
    title = f"{count(len(diff.changed), 'verdict')} changed" + ", worst first" * of_checkpoints
    notes = [
        "Split: the two orders disagree." * any("split" in cell for cell in before + after),
        rest_note(len(diff.changed), limit, "pairs"),
        f"The answers and replies are in {name(diff.page)}."
        if diff.page
        else "--out FILE.html writes a page with the answers and replies.",
    ]
    return Table.of(title, columns, *notes, names=len(columns))


@pictures_of.register
def _on_the_page(diff: Diff, document: Document, limit: int) -> dict[str, Any]:
    """The page lists the changed pairs in full, so their table goes."""
    return {"document": replace(document, tables=document.tables[: -1 if diff.changed else None])}
