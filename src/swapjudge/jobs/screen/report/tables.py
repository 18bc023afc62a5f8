"""A screen as tables of plain text."""

from dataclasses import replace

from swapjudge.jobs.screen.rule.result import ScreenResult, Standing, StopReason
from swapjudge.jobs.screen.rule.rounds import Stage
from swapjudge.report.judge_table import judge_table, leads_of
from swapjudge.report.rate_tables import style_column
from swapjudge.report.strata import BY_CHANCE, STRATUM
from swapjudge.report.summary import Summary
from swapjudge.report.tables import Table, Where, rest_note
from swapjudge.report.text import MISSING, count, dollars, name, percent, point, rate, span

STAGE_NAMES: dict[Stage, str] = {
    "check": "check",
    "screen": "screen",
    "validate": "validation",
    "runoff": "run-off",
}
_PURPOSES: dict[Stage, str] = {
    "check": "to test the judge in both orders",
    "screen": "to pick the finalists, in one order",
    "validate": "to measure the finalists, in both orders",
    "runoff": "to separate finalists that were level",
}
_STOPS: dict[StopReason | None, tuple[str, str]] = {
    None: ("in the running", ""),
    "behind": (
        "fell behind",
        'the upper bound of its score ("at best") was short of the leader',
    ),
    "outranked": ("outranked", "it could still be the best, but others took the finalists' places"),
    "budget": ("limit reached", "it could still be the best when the money or calls ran out"),
    "unreadable": ("calls lost", "most of its calls failed or held no verdict"),
    "incomplete": ("answers missing", "it has no answer to most prompts"),
}
_FLAGGED = "! Over a tenth of its calls were lost, or of its answers are missing."


def screen_tables(
    screen: ScreenResult, summary: Summary, screening_judge: str | None, limit: int
) -> list[Table]:
    finalists = [row for row in screen.candidates if row.is_validated]
    others = [row for row in screen.candidates if not row.is_validated]
    found = [
        *([_finalists(finalists, summary), _strata(finalists[0], limit)] if finalists else []),
        standings("Other candidates" if finalists else "Candidates", others, limit),
        _judge(screen, summary, screening_judge),
        _spending(screen),
    ]
    return [table for table in found if table.rows]


def standings(title: str, rows: list[Standing], limit: int) -> Table:
    shown = rows[:limit]
    stops = {row.stopped for row in shown}
    columns = {
        "model": list(map(_marked, shown)),
        "standing": list(map(standing, shown)),
        "prompts": [f"{row.prompts:,}" for row in shown],
        "rough score": list(map(_score, shown)),
    }
    return Table.of(
        title,
        columns,
        "A rough score is a win rate on the prompts seen so far. It steers the screen, and is no "
        "fair estimate.",
        *(
            f"{word.capitalize()}: {why}."
            for stop, (word, why) in _STOPS.items()
            if why and stop in stops
        ),
        *_legend(shown),
        rest_note(len(rows), limit, "candidates"),
        names=2,
        leads=[{"model": row.model} for row in shown],
        deciding="rough score",
    )


def standing(row: Standing) -> str:
    word = "finalist" if row.finalist else _STOPS[row.stopped][0]
    if row.stopped == "behind" and row.path:
        return f"{word} after round {row.path[-1].round}, at best {percent(row.path[-1].high)}"
    return word


def _judge(screen: ScreenResult, summary: Summary, screening_judge: str | None) -> Table:
    table = judge_table(summary)
    judge, *rows = table.rows
    if screening_judge:
        other = "another prompt" if screening_judge == summary.judge else name(screening_judge)
        rows.insert(0, ("screened by", other))
    if (early := screen.early_consistency) and summary.matchups:
        rows.append(("opening check", f"{rate(early)} consistency, before the screen"))
    rows.insert(0, judge)
    return replace(table, rows=rows, leads=leads_of(summary, rows)).within(measured_on(screen))


def measured_on(screen: ScreenResult) -> Where:
    """The pairs that the figures rest on."""
    return {"stage": "validate" if any(row.is_validated for row in screen.candidates) else "check"}


def _spending(screen: ScreenResult) -> Table:
    rows = [
        (STAGE_NAMES[stage], f"{count(calls, 'call')}, {_PURPOSES[stage]}")
        for stage, calls in screen.stage_calls.items()
        if calls
    ]
    full = count(screen.full_swap_calls, "call")
    full += f" or about {dollars(screen.full_swap_usd)}" * bool(screen.usd)
    rows += [
        ("in all", count(screen.calls, "call") + f", {dollars(screen.usd)}" * bool(screen.usd)),
        ("a full swap", f"would take {full}, for every pair in both orders"),
    ]
    return Table("Stages", (), rows)


def _finalists(rows: list[Standing], summary: Summary) -> Table:
    matchups = {matchup.model_a: matchup for matchup in summary.matchups}
    style, style_note = style_column([matchups[row.model] for row in rows])
    columns = {
        "model": list(map(_marked, rows)),
        "win rate": [point(row.win_rate) for row in rows],
        "95% interval": [span(row.win_rate) for row in rows],
        **style,
        "rough score": [f"{_score(row)} on {count(row.prompts, 'prompt')}" for row in rows],
    }
    prompts = count(max(row.validated_prompts for row in rows), "prompt")
    return Table.of(
        f"Finalists against {name(summary.matchups[0].model_b)}",
        columns,
        f"Win rates are from {prompts} that played no part in picking the finalists, judged with "
        "the answers in both orders. A tie counts as half a win, and 50% is a draw. The intervals "
        "are widened to hold for all finalists at once. The rough score, on all prompts seen, "
        "decides the order, but flatters those that were picked for it.",
        style_note,
        *_legend(rows),
        leads=[{"model": row.model, "stage": "validate"} for row in rows],
        deciding="win rate",
    )


def _strata(winner: Standing, limit: int) -> Table:
    strata = winner.by_stratum if len(winner.by_stratum) > 1 else []
    shown = sorted(strata, key=lambda each: (each.win_rate.value, each.win_rate.high))[:limit]
    columns = {
        "stratum": [name(each.stratum) for each in shown],
        "prompts": [f"{each.prompts:,}" for each in shown],
        "win rate": [point(each.win_rate) for each in shown],
        "95% interval": [span(each.win_rate) for each in shown],
    }
    title = f"Win rate of {name(winner.model)} by stratum, worst first"
    leads = [{"model": winner.model, "stratum": s.stratum, "stage": "validate"} for s in shown]
    notes = STRATUM, BY_CHANCE, rest_note(len(strata), limit, "strata")
    return Table.of(title, columns, *notes, leads=leads, deciding="win rate")


def _marked(row: Standing) -> str:
    return name(row.model) + " !" * bool(row.flag)


def _legend(rows: list[Standing]) -> list[str]:
    return [_FLAGGED] * any(row.flag for row in rows)


def _score(row: Standing) -> str:
    return MISSING if row.score is None else percent(row.score)
