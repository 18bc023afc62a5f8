"""Strata, the worst first, and the sentence that names those that go the other way."""

from collections.abc import Sequence
from typing import NamedTuple

from swapjudge.report.rate_tables import leading, model_columns, pairs_of, sides
from swapjudge.report.summary import UNSOUND, Stratum, Summary, WinRate
from swapjudge.report.tables import BRACKETS, Table, rest_note
from swapjudge.report.text import MISSING, name, names, point, rate, rate_in_full, span
from swapjudge.stats.estimates import Estimate
from swapjudge.stats.reversals import reversals

STRATUM = "A stratum is a group of pairs, such as a category."
BY_CHANCE = "Among many intervals, some will miss 50% by chance."
_NAMED = 3
_UNKNOWN = 0.4  # the width of an interval whose middle says next to nothing


class Reversal(NamedTuple):
    stratum: str | None
    model_a: str
    model_b: str
    win_rate: Estimate


def reversed_strata(summary: Summary) -> list[Reversal]:
    whole = {(m.model_a, m.model_b): m.win_rate for m in summary.matchups}
    parts = [
        (Reversal(stratum.stratum, m.model_a, m.model_b, m.win_rate), overall)
        for stratum in summary.strata
        for m in stratum.matchups
        if m.win_rate and m.basis not in UNSOUND and (overall := whole.get((m.model_a, m.model_b)))
    ]
    return [parts[i][0] for i in reversals([(part.win_rate, overall) for part, overall in parts])]


def reversal_sentence(found: Sequence[Reversal]) -> str | None:
    if not found:
        return None
    told = []
    for stratum, a, b, win_rate in found[:_NAMED]:
        result = "beats" if win_rate.value > 0.5 else "loses to"
        figure = f"with a win rate of {rate_in_full(win_rate)}"
        told.append(f"in {name(stratum)}, {name(a)} {result} {name(b)}, {figure}")
    if rest := list(dict.fromkeys(name(each.stratum) for each in found[_NAMED:])):
        told.append(f"there are {len(found) - _NAMED:,} more, in {names(rest)}")
    opening = "One stratum goes" if len(found) == 1 else "Some strata go"
    return f"{opening} against the overall result: {'; '.join(told)}."


def lone_rate(stratum: Stratum) -> Estimate | None:
    return stratum.matchups[0].win_rate if stratum.matchups else None


def worst_first(summary: Summary) -> list[Stratum]:
    """Those that go the other way; then by a lone matchup's win rate, or else by consistency."""
    named = {reversal.stratum for reversal in reversed_strata(summary)}

    def standing(stratum: Stratum) -> tuple[bool, float, float]:
        figure = lone_rate(stratum) if len(summary.matchups) == 1 else stratum.consistency
        value, high = (figure.value, figure.high) if figure else (2, 2)
        return stratum.stratum not in named, value, high

    return sorted(summary.strata, key=standing)


def point_if_known(estimate: Estimate | None) -> str:
    """For a figure that stands without its interval."""
    return point(estimate) if estimate and estimate.high - estimate.low <= _UNKNOWN else MISSING


def strata_table(summary: Summary, limit: int) -> Table:
    shown = worst_first(summary)[:limit] if len(summary.strata) > 1 else []
    notes = [STRATUM]
    if len(summary.matchups) == 1:
        title = f"Win rate of {sides(summary.matchups[0])[0]} by stratum, worst first"
        columns = {
            "win rate": [point(lone_rate(s)) for s in shown],
            "95% interval": [span(lone_rate(s)) for s in shown],
            "consistency": [point_if_known(s.consistency) for s in shown],
        }
        unsound = any(m.basis in UNSOUND for s in shown for m in s.matchups)
        notes += [
            BY_CHANCE,
            "Position may explain the rate of one that was never swapped." * unsound,
        ]
    else:
        title = "The judge by stratum, least consistent first"
        columns = {
            "consistency": [point(s.consistency) for s in shown],
            "95% interval": [span(s.consistency) for s in shown],
        }
    if summary.show_all:
        columns["picks the first"] = [point_if_known(s.first_position) for s in shown]
        columns["accuracy"] = [
            point_if_known(s.labels.accuracy if s.labels and not s.labels.confounded else None)
            for s in shown
        ]
    cells = [set(column) for column in columns.values()]
    if all(column == {MISSING} for column in cells):
        return Table(title, (), ())
    if any(MISSING in column and len(column) > 1 for column in cells):
        notes.append("A dash: too little data.")
    counts = {
        "stratum": [name(s.stratum) for s in shown],
        "pairs": [f"{s.pairs.judged:,}" for s in shown],
    }
    return Table.of(
        title,
        counts | columns,
        *notes,
        rest_note(len(summary.strata), limit, "strata"),
        leads=[{"stratum": s.stratum} for s in shown],
        deciding=next(iter(columns)),
    )


def rates_by_stratum(summary: Summary, limit: int) -> Table:
    """For several matchups: a row for each stratum of each, the worst of a matchup first."""
    wanted = len(summary.matchups) > 1 and len(summary.strata) > 1
    place = {
        (m.model_a, m.model_b): n for n, m in enumerate(leading(summary, len(summary.matchups)))
    }
    cells = [(s, m, m.win_rate) for s in summary.strata if wanted for m in s.matchups if m.win_rate]
    cells.sort(key=lambda cell: (place[cell[1].model_a, cell[1].model_b], cell[2].value))
    shown: list[WinRate] = [m for _, m, _ in cells[:limit]]
    models = model_columns(summary, shown)
    columns = {
        "stratum": [name(s.stratum) for s, _, _ in cells[:limit]],
        "pairs": [f"{m.judged:,}" for m in shown],
        "win rate": [rate(m.win_rate) + f", {m.basis}" * (m.basis in UNSOUND) for m in shown],
    }
    notes = BRACKETS, BY_CHANCE, rest_note(len(cells), limit, "rows")
    return Table.of(
        "Win rates by stratum",
        models | columns,
        *notes,
        names=len(models) + 1,
        leads=[{**pairs_of(m), "stratum": s.stratum} for s, m, _ in cells[:limit]],
        deciding="win rate",
    )
