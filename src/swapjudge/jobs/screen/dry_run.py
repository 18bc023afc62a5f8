"""`swapjudge screen --dry-run`: each stage's calls and cost, beside a full swap's."""

from dataclasses import replace

from rich.console import Console

from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.screen.findings import full_swap_calls
from swapjudge.jobs.screen.grid import CandidateGrid
from swapjudge.jobs.screen.plan import OUTPUT_TOKENS
from swapjudge.jobs.screen.report.tables import STAGE_NAMES
from swapjudge.jobs.screen.rule.design import Design
from swapjudge.jobs.screen.rule.forecast import LikelyCost, forecast
from swapjudge.jobs.screen.rule.rounds import Stage
from swapjudge.pairs import Message
from swapjudge.report.dry_run import print_preview
from swapjudge.report.tables import Table
from swapjudge.report.terminal import print_table
from swapjudge.report.text import count, dollars, name
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import BOTH


class ScreenDryRun(LikelyCost):
    """What the whole screen is likely to take, whatever the folder holds of it already."""

    judge: str
    screening_judge: str | None
    candidates: int
    prompts: int
    stages: dict[Stage, LikelyCost]
    rounds: tuple[int, int]
    full_swap_calls: int
    full_swap_usd: float | None
    calls_stored: int
    budget_left_usd: float | None
    messages: list[list[Message]]
    """One pair's messages to the main judge, in each of its orders."""

    def print(self, console: Console) -> None:
        print_table(_table(self), console)
        print_preview(self.messages, console)


def estimate_screen(stored: StoredRun, grid: CandidateGrid, design: Design) -> ScreenDryRun:
    ledger, cap = stored.ledger, stored.manifest.budget
    judges = ledger.judges[: 1 + design.screener]
    usd = [design.call_usd, design.screener_call_usd]
    for judge, totals in enumerate(judges):
        if totals.usd:
            usd[judge] = totals.usd / totals.replies
    ahead = forecast(
        replace(design, call_usd=usd[0], screener_call_usd=usd[1]),
        is_priced=all(totals.judge.price for totals in judges),
    )
    row = int(grid.differing[0]) if len(grid.differing) else 0
    questions = PairItems(stored, grid.table).questions(row, BOTH)
    full_swap = full_swap_calls(grid, judges[0].prompt)
    return ScreenDryRun(
        **dict(ahead.whole),
        judge=judges[0].judge.name,
        screening_judge=judges[1].judge.name if design.screener else None,
        candidates=len(grid.candidates),
        prompts=len(grid.prompts),
        stages=ahead.stages,
        rounds=ahead.rounds,
        full_swap_calls=full_swap,
        full_swap_usd=full_swap * usd[0] if judges[0].judge.price else None,
        calls_stored=sum(totals.replies for totals in judges),
        budget_left_usd=None if cap is None else max(cap - ledger.usd - ledger.unconfirmed_usd, 0),
        messages=[question.messages for question in questions],
    )


def _table(dry: ScreenDryRun) -> Table:
    rows = [(STAGE_NAMES[stage], *_cells(cost)) for stage, cost in dry.stages.items()]
    rows.append(("in all", *_cells(dry)))
    full_usd = "" if dry.full_swap_usd is None else dollars(dry.full_swap_usd)
    rows.append(("a full swap", f"{dry.full_swap_calls:,}", "", full_usd, ""))
    columns = 3 if dry.usd is None else 5
    header = ("stage", "calls", "likely range", "cost", "likely range")[:columns]
    title = f"{count(dry.candidates, 'candidate')} on {count(dry.prompts, 'prompt')}"
    judges = f"judged by {name(dry.judge)}"
    if dry.screening_judge:
        judges = f"screened by {name(dry.screening_judge)} and {judges}"
    return Table(f"{title}, {judges}", header, [row[:columns] for row in rows], note=_note(dry))


def _cells(cost: LikelyCost) -> tuple[str, str, str, str]:
    calls = _between(*(f"{calls:,}" for calls in cost.calls_range))
    if cost.usd is None or cost.usd_range is None:
        return f"{cost.calls:,}", calls, "", ""
    money = _between(*map(dollars, cost.usd_range))
    return f"{cost.calls:,}", calls, dollars(cost.usd), money


def _between(low: str, high: str) -> str:
    return "" if low == high else f"{low} to {high}"


def _note(dry: ScreenDryRun) -> str:
    rounds = " to ".join(dict.fromkeys(map(str, dry.rounds)))
    notes = [
        "The check tries the judge, the screen drops weak candidates, validation judges the best "
        "on fresh prompts, and the run-off separates close ones. A full swap is every pair in "
        f"both orders. Rounds of calls: {rounds}. Close candidates cost more; only --budget and "
        "--max-calls cap it."
    ]
    if dry.usd is None:
        flags = "--price and --screen-price" if dry.screening_judge else "--price"
        notes.append(f"For the cost, give {flags} as IN,OUT.")
    elif not dry.calls_stored:
        notes.append(
            f"A reply is taken to hold up to {OUTPUT_TOKENS} tokens; a judge that reasons can "
            "cost ten times as much."
        )
    if dry.calls_stored:
        notes.append(f"The folder holds {count(dry.calls_stored, 'call')}, not taken off here.")
    if dry.calls_stored and dry.budget_left_usd is not None:
        notes.append(
            f"{dollars(dry.budget_left_usd)} of the budget is left. A new candidate changes which "
            "calls are needed, so raise --budget with it."
        )
    return " ".join(notes)
