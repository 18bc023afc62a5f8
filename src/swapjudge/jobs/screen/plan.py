"""What a screen's decisions depend on besides its pairs and verdicts, as run.json keeps it."""

from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel

from swapjudge.calls import Usage
from swapjudge.engine.contract import request_size
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.screen.grid import CandidateGrid
from swapjudge.jobs.screen.rule.design import FEW_ROUNDS, ONLINE, Design
from swapjudge.jobs.screen.settings import ScreenSettings
from swapjudge.judges.dialect import BYTES_PER_TOKEN
from swapjudge.setup.judge import Setup
from swapjudge.setup.output_cap import planning_cap
from swapjudge.store.stored import StoredRun

OUTPUT_TOKENS = 100
"""What a reply is taken to hold, until there is one."""
_SAMPLE = 200  # pairs, whose mean size prices a call; rendering all would be slow


class Spending(BaseModel):
    usd: float = 0.0
    calls: int = 0


class ScreenPlan(BaseModel):
    """A screen's limits and the prices that it plans with."""

    top_k: int
    validate_on: int | None
    full_pass: bool
    few_rounds: bool
    stop_below: float | None
    max_calls: int | None
    budget: float | None
    call_usd: list[float]
    """The estimate for each judge: the main one, and perhaps one that screens."""
    headroom_usd: float
    """A pair is only sent while the budget would cover its worst case."""
    written_off: Spending = Spending()
    """Spent on calls that this plan has no use for."""
    overrun: Spending | None = None
    """If a limit stopped the last run short of its plan: what the folder had spent beside it."""

    def design(self, grid: CandidateGrid, stored: StoredRun) -> Design:
        return Design(
            candidates=grid.candidates,
            prompts=grid.prompts,
            strata=grid.strata,
            pairs=grid.pairs,
            identical=grid.identical,
            seed=stored.manifest.seed,
            top_k=self.top_k,
            validate=self.validate_on,
            full_pass=self.full_pass,
            min_consistency=stored.manifest.report["min_consistency"],
            stop_below=self.stop_below,
            pace=FEW_ROUNDS if self.few_rounds else ONLINE,
            max_calls=self.max_calls,
            budget=self.budget,
            idle_usd=self.headroom_usd + self.written_off.usd,
            idle_calls=self.written_off.calls,
            call_usd=self.call_usd[0],
            screener=len(self.call_usd) > 1,
            screener_call_usd=self.call_usd[-1],
        )


def plan_for(
    stored: StoredRun,
    grid: CandidateGrid,
    setups: Sequence[Setup],
    settings: ScreenSettings,
    earlier: ScreenPlan | None,
) -> ScreenPlan:
    manifest = stored.manifest
    # A screen that began in batches may be collected or finished without --batch.
    batch = settings.batch or bool(earlier and earlier.few_rounds)
    prices = [
        _price(PairItems(stored, grid.table, judge), grid, batch and setup.has_batches)
        for judge, setup in enumerate(setups)
    ]
    plan = ScreenPlan(
        top_k=settings.top_k,
        validate_on=settings.validate,
        full_pass=settings.full_pass,
        few_rounds=batch,
        stop_below=manifest.report["min_consistency"] if settings.check else None,
        max_calls=settings.max_calls,
        budget=manifest.budget,
        call_usd=[mean for mean, _ in prices],
        headroom_usd=2 * max(worst for _, worst in prices),
    )
    if earlier:
        plan.max_calls = plan.max_calls or earlier.max_calls
        plan.written_off = _written_off(plan, earlier)
    return plan


def _written_off(plan: ScreenPlan, earlier: ScreenPlan) -> Spending:
    """A raised limit first makes up for an overrun, or a larger plan would overrun it again."""
    before, overrun = earlier.written_off, earlier.overrun or Spending()
    more_usd = (plan.budget or 0) - (earlier.budget or 0)
    more_calls = (plan.max_calls or 0) - (earlier.max_calls or 0)
    return Spending(
        usd=before.usd + max(min(more_usd, overrun.usd - before.usd), 0),
        calls=before.calls + max(min(more_calls, overrun.calls - before.calls), 0),
    )


def _price(items: PairItems, grid: CandidateGrid, batch: bool) -> tuple[float, float]:
    """A call's mean cost and worst case. From the input alone, so that a resume finds the same."""
    record = items.totals.judge
    price = record.batch_price if batch else record.price
    rows = grid.differing[:: len(grid.differing) // _SAMPLE + 1].tolist()
    if price is None or not rows:
        return 0.0, 0.0
    sizes = [request_size(*items.questions(row, (0,))) for row in rows]
    cap = planning_cap(record)
    output = min(OUTPUT_TOKENS, cap)
    mean = fmean(price.cost(Usage(size // BYTES_PER_TOKEN, output)) for size in sizes)
    return mean, price.worst(max(sizes), cap)
