"""The provider's own account of what it received and charged."""

import math
import time
from collections import Counter
from dataclasses import dataclass

from swapjudge.testing.exchange import Request, Tokens, as_bytes, digest_of
from swapjudge.testing.settings import Settings

_CACHE_READ_RATE = 0.1
_CACHE_WRITE_RATE = 1.25
_BATCH_RATE = 0.5


@dataclass(slots=True)
class Stats:
    requests: int = 0
    """Online requests for a completion, whatever became of them."""
    refused: int = 0
    """Those that a rate limit turned away."""
    rejected: int = 0
    """Those with a bad key or body."""
    faults: int = 0
    billed: int = 0
    billed_again: int = 0
    """Billed calls whose content had been billed before."""
    usd: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    in_flight: int = 0
    peak_in_flight: int = 0
    first_request: float | None = None
    last_reply: float | None = None
    batches: int = 0
    batch_requests: int = 0


class Bill:
    """Counts tokens, keeps the prompt cache, and adds up what each request costs."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._readable_from: dict[bytes, float] = {}
        self.stats = Stats()
        self.times_billed: Counter[str] = Counter()

    def tokens_in(self, text: str) -> int:
        return math.ceil(len(as_bytes(text)) / self._settings.bytes_per_token)

    def input_tokens(self, request: Request) -> int:
        return sum(self.tokens_in(part.text) for part in request._parts)

    def use_cache(self, request: Request, latency: float) -> tuple[int, int]:
        """Tokens read from the cache and written to it. A write is readable once it is answered."""
        now, read, cached = time.monotonic(), 0, 0
        for end, part in enumerate(request._parts, 1):
            if not part.marked:
                continue
            prefix = request._parts[:end]
            size = sum(self.tokens_in(part.text) for part in prefix)
            if size >= self._settings.cache_minimum:
                entry = digest_of(prefix) + request.body["model"].encode()
                if self._readable_from.get(entry, math.inf) <= now:
                    read = size
                self._readable_from.setdefault(entry, now + latency)
                cached = size
        return read, cached - read

    def charge(self, request: Request, tokens: Tokens) -> None:
        input_price, output_price = self._settings.price
        weighted_input = (
            tokens.input
            + tokens.cache_read * (_CACHE_READ_RATE - 1)
            + tokens.cache_write * (_CACHE_WRITE_RATE - 1)
        )
        usd = (weighted_input * input_price + tokens.output * output_price) / 1e6
        stats = self.stats
        stats.usd += usd * _BATCH_RATE if request.in_batch else usd
        stats.billed += 1
        stats.billed_again += request.key in self.times_billed
        stats.input_tokens += tokens.input
        stats.output_tokens += tokens.output
        stats.cache_read_tokens += tokens.cache_read
        stats.cache_write_tokens += tokens.cache_write
        stats.reasoning_tokens += tokens.reasoning
        self.times_billed[request.key] += 1
