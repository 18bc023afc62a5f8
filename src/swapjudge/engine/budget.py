"""The money cap: hold a call's worst case before it is sent, and settle when it is known."""

import math
from collections.abc import Callable

# One dropped connection or kill loses every call in flight, at its worst case.
_SHARE_AT_RISK = 0.25
# A server may bill past the worst case, and only a bill shows that.
_CALLS_BEFORE_A_BILL = 2


class Budget:
    """The dollars that all judges of a run may spend, and what is held for calls under way."""

    def __init__(self, cap: float | None, used: float, billed: float = 0.0) -> None:
        self.cap = math.inf if cap is None else cap
        self.used = used
        """Billed, or lost after sending and so perhaps billed."""
        self.billed = billed
        self.held = 0.0
        self.holds = 0
        self.unbilled_judges: set[int] = set()
        """Those that are being asked, and have yet to bring a bill."""
        self.listeners: list[Callable[[], None]] = []
        """Told when money comes free."""
        self.held_in_batches = 0.0

    @property
    def left(self) -> float:
        """With what is held, most of which comes back."""
        return self.cap - self.used

    def fits(self, usd: float) -> bool:
        return self.used + self.held + usd <= self.cap

    def take_over(self, usd: float, calls: int) -> None:
        """Hold what an earlier run reserved, and so counts as used, for its open batches."""
        self.used = max(self.used - usd, 0.0)
        self._add(usd, calls, batched=True)

    def hold(self, usd: float, calls: int, *, batched: bool = False) -> bool:
        if not self.fits(usd):
            return False
        self._add(usd, calls, batched=batched)
        return True

    def settle(self, held: float, charged: float, *, batched: bool = False) -> None:
        self.used += charged
        self._add(-held, -1, batched=batched)
        if not self.holds:
            self.held = self.held_in_batches = 0.0  # so that rounding cannot add up
        for listener in self.listeners:
            listener()

    def shortfall(self, usd: float) -> str:
        unconfirmed = round(self.used - self.billed, 4)
        lost = f", ${unconfirmed:.4f} is unconfirmed (calls without a bill, at their worst case)"
        if self.billed > self.cap:
            return (
                f"The budget of ${self.cap:g} is exceeded: ${self.billed:.4f} is billed, since the "
                "server charged more than its price and the output cap allow. Raise --budget to "
                "go on."
            )
        return (
            f"The budget of ${self.cap:g} is reached: ${self.billed:.4f} is billed"
            f"{lost if unconfirmed > 0 else ''}, and the next calls may cost up to ${usd:.4f}. "
            "Raise --budget to go on."
        )

    def _add(self, usd: float, calls: int, *, batched: bool) -> None:
        self.held += usd
        self.holds += calls
        if batched:
            self.held_in_batches += usd


class OnlineShare:
    """What one judge's online calls hold of the budget, and how much more they may put at risk."""

    def __init__(self, budget: Budget, judge: int = 0, judges: int = 1) -> None:
        """`judges` are asked side by side, and one that is down must leave the others room."""
        self.budget = budget
        self._judge, self._share = judge, _SHARE_AT_RISK / judges
        self._held, self._calls = 0.0, 0

    def admit(self, usd: float, calls: int) -> bool:
        """Hold money for new calls, unless too much is at risk already."""
        budget = self.budget
        if budget.cap < math.inf and self._calls:
            if self._judge in budget.unbilled_judges and self._calls + calls > _CALLS_BEFORE_A_BILL:
                return False
            if self._held + usd > self._share * (budget.left - budget.held_in_batches):
                return False
        return self.hold(usd, calls)

    def hold(self, usd: float, calls: int) -> bool:
        if is_held := self.budget.hold(usd, calls):
            self._held += usd
            self._calls += calls
        return is_held

    def settle(self, held: float, charged: float) -> None:
        self._calls -= 1
        self._held = self._held - held if self._calls else 0.0
        self.budget.settle(held, charged)
