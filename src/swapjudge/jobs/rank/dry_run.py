"""`swapjudge rank --dry-run`: the calls that the limit buys, and what they cost."""

import math
from collections.abc import Iterator
from typing import Any

from swapjudge.jobs.rank.limits import BATCH_SHARE, CALLS_PER_MODEL
from swapjudge.jobs.rank.pairing import OPENING
from swapjudge.jobs.rank.settings import RankState
from swapjudge.report.dry_run import DryRun
from swapjudge.report.text import count, dollars
from swapjudge.runner.estimate import BATCH_SECONDS
from swapjudge.store.table import BOTH

# Half a 95% interval's width in Elo points, times the root of a model's pairs, among close models.
_MARGIN_OF_ONE_PAIR = 700


class RankDryRun(DryRun):
    """Under a budget, `calls` is how many it is likely to buy."""

    models: int
    prompts: int
    has_limit: bool
    """Without one, this is for the number of calls that is suggested."""
    calls_range: tuple[int, int]
    margin: int | None
    """Half the likely width of a rating's 95% interval at the end, in Elo points."""
    full_swap_calls: int
    """For every two models on every prompt, in both orders."""

    def _lines(self) -> Iterator[str]:
        total = self.calls + self.calls_stored + self.calls_in_batches
        board = f"{count(self.models, 'model')} on {count(self.prompts, 'prompt')}"
        margin = f", rate each to within about {self.margin} Elo points" if self.margin else ""
        yield (
            f"Leaderboard: {board}. {count(total, 'call')} in all, or {total / self.models:,.0f} "
            f"for each model{margin}. All matchups in both orders would take "
            f"{self.full_swap_calls:,}."
        )
        if not self.has_limit:
            yield f"No limit was given, so this is for --max-calls {total}."
        low, high = self.calls_range
        if low < high:
            yield f"The budget buys {low:,} to {high:,} more calls, by the length of the replies."
        # To use the budget up is the aim here, and no danger.
        yield from (line for line in super()._lines() if not line.startswith("Budget"))

    def _cost(self) -> str:
        if self.usd and self.likely_usd and self.calls_range[0] < self.calls_range[1]:
            left = f"of the {dollars(self.budget_left_usd or 0)} that the budget has left"
            return (
                f"Cost{' at batch prices' * self.batch}: about {dollars(self.likely_usd)}, {left}."
            )
        return super()._cost().replace("--limit 20", "--max-calls 20")


def estimate_rank(sample: DryRun, state: RankState, budget: float | None) -> RankDryRun:
    """`sample` is the estimate of the next round, whose calls stand for all that follow."""
    models = len(state.answered)
    made, left = sample.calls_stored + sample.calls_in_batches, sample.budget_left_usd
    has_limit = state.max_calls is not None or left is not None
    full_swap = len(BOTH) * state.all_pairs
    limit = state.max_calls or (math.inf if has_limit else CALLS_PER_MODEL * models)
    most = max(min(limit - made, max(full_swap - made, sample.calls)), 0) if sample.calls else 0
    each = 1 / max(sample.calls, 1)
    if left is not None and sample.batch:
        left = max(left - (1 - BATCH_SHARE) * (budget or 0), 0)

    def bought(usd: float | None) -> int:
        return int(min(most, left / (usd * each)) if usd and left is not None else most)

    def spent(usd: float) -> float:
        return usd * each * bought(usd)

    cheap, dear = sample.usd or (None, None)
    calls = bought(sample.likely_usd)
    scale, pairs = calls * each, 2 * (calls + made) / models
    figures: dict[str, Any] = {
        "calls": calls,
        "input_tokens": round(sample.input_tokens * scale),
        "output_tokens": round(sample.output_tokens * scale),
        "likely_usd": sample.likely_usd and spent(sample.likely_usd),
        "usd": sample.usd and tuple(sorted(map(spent, sample.usd))),
        "worst_usd": sample.worst_usd and spent(sample.worst_usd),
        "examples_usd": sample.examples_usd and sample.examples_usd * scale,
        "seconds": tuple(seconds * scale for seconds in sample.seconds),
    }
    if sample.batch:
        rounds = _rounds(2 * made / models, pairs)
        figures["seconds"] = (0.0, rounds * BATCH_SECONDS)
        figures["paced_by"] = (
            f"the provider's 24 hours for each of {rounds} or more batches in turn"
        )
    is_known = OPENING <= pairs <= state.prompts  # past that, answers are judged more than once
    return RankDryRun(
        **dict(sample) | figures,
        models=models,
        prompts=state.prompts,
        has_limit=has_limit,
        calls_range=(bought(dear), bought(cheap)),
        margin=5 * math.ceil(_MARGIN_OF_ONE_PAIR / math.sqrt(pairs) / 5) if is_known else None,
        full_swap_calls=full_swap,
    )


def _rounds(start: float, end: float) -> int:
    """To take each model from so many pairs to so many."""
    doublings = math.log2(max(end, OPENING) / max(start, OPENING))
    return math.ceil(doublings) + (start < min(OPENING, end))
