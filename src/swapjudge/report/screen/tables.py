"""A screen as tables of plain text."""

from dataclasses import replace

from swapjudge.report.summary import Summary
from swapjudge.report.tables import Table, tables
from swapjudge.report.text import MISSING, count, dollars, name, percent, point, rate, span
from swapjudge.screening.result import Result, Standing, Stop
from swapjudge.screening.rounds import Stage

STAGE_NAMES: dict[Stage, str] = {
    "check": "check",
    "screen": "screen",
    "validate": "validation",
    "runoff": "run-off",
}
_STOPS: dict[Stop | None, str] = {
    None: "in the running",
    "behind": "fell behind",
    "outranked": "outranked",
    "budget": "limit reached",
    "unreadable": "calls lost",
    "incomplete": "answers missing",
}
_STRATUM_COLUMNS = 3
_FLAGGED = "! Over a tenth of its calls were lost, or of its answers are missing."


def screen_tables(
    screen: Result, summary: Summary, screening_judge: str | None, limit: int
) -> list[Table]:
    run, *judge = [table for table in tables(summary, limit) if not table.header]
    finalists = [row for row in screen.candidates if row.win_rate]
    others = [row for row in screen.candidates if not row.win_rate]
    found = [
        _run(summary, run, screening_judge),
        _spending(screen),
        *judge,
        _finalists(finalists, summary),
        _strata(finalists, limit),
        standings("Other candidates" if finalists else "Candidates", others, limit),
    ]
    return [table for table in found if table.rows]


def standings(title: str, rows: list[Standing], limit: int) -> Table:
    cells = [
        (
            _marked(row),
            "finalist" if row.finalist else _STOPS[row.stopped],
            f"{row.prompts:,}",
            _score(row),
        )
        for row in rows[:limit]
    ]
    notes = ["Scores steer the screen; only validated win rates are fair.", *_legend(rows[:limit])]
    if len(rows) > limit:
        notes.append(f"{len(rows) - limit:,} more in summary.json.")
    return Table(title, ("model", "standing", "prompts", "score"), cells, 2, " ".join(notes))


def _run(summary: Summary, table: Table, screening_judge: str | None) -> Table:
    """A screen's pairs are no sample, so they are counted and nothing more."""
    lines = [row for row in table.rows if row[0] not in ("pairs", "outcomes")]
    counts = ", ".join(f"{n:,} {kind}" for kind, n in summary.pairs if n and kind != "total")
    screened_by = "another prompt" if screening_judge == summary.judge else name(screening_judge)
    screener = [("screened by", screened_by)] if screening_judge else []
    return replace(table, rows=[lines[0], *screener, ("pairs", counts or MISSING), *lines[1:]])


def _spending(screen: Result) -> Table:
    rows = [
        (STAGE_NAMES[stage], count(calls, "call"))
        for stage, calls in screen.stage_calls.items()
        if calls
    ]
    totals = {
        "in all": (screen.calls, f", {dollars(screen.usd)}"),
        "a full swap": (screen.full_swap_calls, f", about {dollars(screen.full_swap_usd)}"),
    }
    rows += [
        (label, count(n, "call") + usd * bool(screen.usd)) for label, (n, usd) in totals.items()
    ]
    if early := screen.early_consistency:
        rows.append(("early consistency", rate(early)))
    return Table("Stages", (), rows)


def _finalists(rows: list[Standing], summary: Summary) -> Table:
    policies = {matchup.model_a: matchup.by_policy for matchup in summary.matchups}
    cells = [
        (
            _marked(row),
            point(row.win_rate),
            span(row.win_rate),
            point(policies[row.model].tie),
            point(policies[row.model].drop),
            f"{_score(row)} of {row.prompts:,}",
        )
        for row in rows
    ]
    header = ("model", "validated", "95% interval", "tie", "drop", "all evidence")
    prompts = count(max((row.validated_prompts for row in rows), default=0), "held-out prompt")
    note = (
        f"Validated on {prompts}, under 'average'; the intervals hold together. The last column "
        "picks the winner, and selection flatters it."
    )
    return Table("Finalists", header, cells, note=" ".join([note, *_legend(rows)]))


def _strata(finalists: list[Standing], limit: int) -> Table:
    shown = finalists[:_STRATUM_COLUMNS]
    sizes = {each.stratum: each.prompts for row in shown[::-1] for each in row.by_stratum}
    rates = [{each.stratum: each.win_rate for each in row.by_stratum} for row in shown]
    largest = sorted(sizes, key=lambda stratum: -sizes[stratum])[:limit] if len(sizes) > 1 else []
    cells = [
        (name(stratum), f"{sizes[stratum]:,}", *(rate(own.get(stratum)) for own in rates))
        for stratum in largest
    ]
    # Ranks stand for the names, which would not fit beside each other.
    header = ("stratum", "prompts", *(f"finalist {n + 1}" for n in range(len(shown))))
    note = "In the order above. Each 95% interval stands alone."
    if len(sizes) > limit or len(finalists) > len(shown):
        note += " The rest is in summary.json."
    return Table("Validated win rates by stratum", header, cells, note=note)


def _marked(row: Standing) -> str:
    return name(row.model) + " !" * bool(row.flag)


def _legend(rows: list[Standing]) -> list[str]:
    return [_FLAGGED] * any(row.flag for row in rows)


def _score(row: Standing) -> str:
    return MISSING if row.score is None else percent(row.score)
