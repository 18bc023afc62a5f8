"""The simulated provider, as a test holds it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

from swapjudge.testing.anthropic_batches import AnthropicBatches
from swapjudge.testing.batches import Batches
from swapjudge.testing.bill import Stats
from swapjudge.testing.exchange import Request
from swapjudge.testing.openai_batches import OpenAIBatches
from swapjudge.testing.server import HOST, Server
from swapjudge.testing.service import Service
from swapjudge.testing.settings import Settings


@dataclass(kw_only=True, eq=False)
class SimulatedProvider(Settings):
    """Serves OpenAI's and Anthropic's APIs on loopback, from a background thread.

    Every keyword is also an attribute, and can be assigned while the provider runs.
    """

    port: int = 0
    """0 takes a free one, and keeps it for later starts."""

    def __post_init__(self) -> None:
        self._service = Service(self)
        self._batches = Batches(self._service)
        self._batch_apis = (OpenAIBatches(self._batches), AnthropicBatches(self._batches))
        self._server: Server | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        # A failed assertion in a script must fail the test, not pass for a server error.
        if self._service.error:
            raise self._service.error

    def start(self) -> None:
        if self._server is None:
            self._server = Server(self._batches, self._batch_apis, self.port)
            self.port = self._server.port

    def stop(self) -> None:
        """Cut every connection and refuse new ones. The bill and the batches stay."""
        server, self._server = self._server, None
        if server:
            server.stop()

    def advance_batches(self, share: float = 1.0) -> None:
        """Work on each open batch until this share of it is done. At 1, it ends."""
        self._batches.advance(share)

    def expire_batches(self) -> None:
        """End each open batch with what it has finished."""
        self._batches.expire()

    @property
    def url(self) -> str:
        if not self.port:
            raise RuntimeError("the simulated provider has no URL until it is started")
        return f"http://{HOST}:{self.port}/v1"

    @property
    def stats(self) -> Stats:
        """The counters as they stand now."""
        with self._service.lock:
            return replace(self._service.bill.stats)

    @property
    def requests(self) -> list[Request]:
        """The valid requests that the rate limits let through while `record` was on."""
        return list(self._service.requests)

    @property
    def times_billed(self) -> Counter[str]:
        """How often each `Request.key` was billed."""
        with self._service.lock:
            return self._service.bill.times_billed.copy()
