"""Under a budget, batches begin only as many prompts as the money can finish.

A batch takes all that is due. With every prompt begun, the first rounds would use up the budget
and leave no pair. Online calls need no such care, as few prompts are open at once.
"""

from swapjudge.flows import Flow
from swapjudge.runner.replay import advance
from swapjudge.store.stored import StoredRun

_MARGIN = 1.1  # later replies may cost more than those so far
_OUTPUT_GUESS = 2000  # tokens before any bill: a judge that reasons


class Commitments:
    """Counts the calls that the prompts under way may still need."""

    def __init__(self, stored: StoredRun, budget: float, request_size: int) -> None:
        ledger = stored.ledger
        self._totals = ledger.judges[0]
        judge = self._totals.judge
        assert judge.batch_price  # a budget is refused without a price
        self._guess = judge.batch_price.worst(request_size, min(judge.max_tokens, _OUTPUT_GUESS))
        batches = ledger.batches.by_tag.values()
        held = sum(call.worst for batch in batches for call in batch.calls.values())
        self._money = budget - (ledger.unconfirmed_usd - held)
        self._owed = 0

    def has_money(self) -> bool:
        totals = self._totals
        each = totals.usd / totals.replies if totals.usd else self._guess
        return _MARGIN * each * self._owed < self._money - totals.usd

    def counted(self, flow: Flow, most_calls: int) -> Flow:
        """The same flow. It owes its calls from its start until they end, or it is dropped."""
        owed = most_calls
        self._owed += owed
        try:
            now = advance(flow, None)
            while now:
                answers = yield now
                paid = min(sum(len(ask.orders) for ask in now.asks), owed)
                owed, self._owed = owed - paid, self._owed - paid
                now = advance(flow, answers)
        finally:
            self._owed -= owed
