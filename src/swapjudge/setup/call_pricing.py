"""What one judge's calls may cost before they are sent, and what they did cost."""

import math

from swapjudge.calls import Reply
from swapjudge.engine.budget import Budget
from swapjudge.engine.contract import Call
from swapjudge.engine.prices import Price
from swapjudge.setup.output_cap import OutputCaps
from swapjudge.store.ledger import JudgeTotals

_HEADROOM = 1.25  # over a bill that passed what the price and the cap allow
_ROUNDING = 1.001  # of a provider's own figure
_SHARE_FOR_ONE_CALL = 0.125  # of the money left; past it, a call gets a tighter output cap


class CallPricing:
    """Gives each call an output cap and a worst case, and corrects those by the bills."""

    def __init__(self, totals: JudgeTotals, budget: Budget) -> None:
        self.caps = OutputCaps(totals, has_budget=budget.cap < math.inf)
        self._totals = totals
        self._budget = budget
        self._prices = totals.judge.price, totals.judge.batch_price

    def cap_and_worst(self, key: bytes, size: int, batched_calls: int = 0) -> tuple[int, float]:
        """`batched_calls`: how many calls wait for a batch, if this is one of them."""
        cap = self.caps.choose(key, size, math.inf, generous=batched_calls > 0)
        if (price := self._prices[batched_calls > 0]) is None:
            return cap, 0.0
        worst, left = self._worst(price, size, cap), self._budget.left
        allowed = _SHARE_FOR_ONE_CALL * left
        if batched_calls:
            # Each round may take a day, so up to half of the cap is given for fewer of them.
            allowed = min(allowed, max(left / batched_calls, worst / 2))
        if worst > allowed and worst > (prompt := self._worst(price, size, 0)):
            cap = self.caps.choose(key, size, cap * (allowed - prompt) / (worst - prompt))
            worst = self._worst(price, size, cap)
        return cap, worst

    def cost(self, call: Call, reply: Reply, *, batched: bool) -> tuple[float | None, float]:
        """The cost, if known, and a new margin for worst cases if this bill calls for one."""
        price, usage = self._prices[batched], reply.usage
        if price is None:
            return reply.cost, 0.0
        listed = price.cost(usage) if usage else None
        cost = listed if reply.cost is None else reply.cost
        if not cost or (reply.cost is None and cost <= call.worst):
            return cost, 0.0
        # The provider charges more than the list, or the server has added to the prompt.
        bound = price.worst(call.size, max(call.question.cap, usage.output if usage else 0))
        overrun = cost / (min(bound, listed or bound) or math.inf)
        return cost, _HEADROOM * overrun if overrun > _ROUNDING * self._totals.margin else 0.0

    def _worst(self, price: Price, size: int, cap: int) -> float:
        totals = self._totals
        output = max(cap, int(_HEADROOM * totals.output_past_cap))
        return price.worst(size, output) * totals.margin
