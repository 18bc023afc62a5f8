"""Rate limits, as buckets that refill continuously and hold one short window's allowance."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from swapjudge.testing.settings import Settings


class Level(NamedTuple):
    """Where one limit stands."""

    name: str
    per_minute: float
    remaining: int
    reset: float


class Limits:
    """Tells whether a request fits the rate limits, or how long it must wait."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._used: dict[str, float] = {}
        self._drained = time.monotonic()

    def rates(self) -> dict[str, float]:
        """The limits in force, per minute."""
        settings = self._settings
        rates = {"requests": settings.rpm, "tokens": settings.tpm, "output": settings.output_tpm}
        return {name: rate for name, rate in rates.items() if rate}

    def shortfall(self, amounts: Mapping[str, int]) -> tuple[str, float] | None:
        """The limit that keeps these amounts out the longest, and for how many seconds."""
        now = time.monotonic()
        elapsed, self._drained = now - self._drained, now
        worst, longest = None, 0.0
        for name, rate in self.rates().items():
            self._used[name] = used = max(0.0, self._used.get(name, 0.0) - elapsed * rate / 60)
            # A request larger than the bucket gets in once the bucket is untouched.
            excess = min(used, used + amounts.get(name, 0) - self._capacity(rate))
            if name in amounts and excess * 60 / rate > longest:
                worst, longest = name, excess * 60 / rate
        return (worst, longest) if worst else None

    def take(self, amounts: Mapping[str, int]) -> None:
        for name in self.rates().keys() & amounts.keys():
            self._used[name] = self._used.get(name, 0.0) + amounts[name]

    def levels(self) -> list[Level]:
        levels = []
        for name, rate in self.rates().items():
            used = self._used.get(name, 0.0)
            remaining = max(0, int(self._capacity(rate) - used))
            levels.append(Level(name, rate, remaining, used * 60 / rate))
        return levels

    def _capacity(self, rate: float) -> float:
        return rate / 60 * self._settings.window
