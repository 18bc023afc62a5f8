"""What the providers' batch APIs share: requests that are safe to repeat, and reading results."""

import os
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import IO, Any, ClassVar, NamedTuple, TypeVar

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError
from aiolimiter import AsyncLimiter
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_random_exponential

from swapjudge.calls import CallError, Fault
from swapjudge.judges.batch_terms import BatchResult, Mark, Status
from swapjudge.judges.dialect import MALFORMED
from swapjudge.judges.faults import LONGEST_RETRY_AFTER
from swapjudge.judges.http import HttpJudge, parse
from swapjudge.judges.posting import MAX_RESPONSE_BYTES, read_body

T = TypeVar("T")

_RETRYABLE = (Fault.RETRY, Fault.UNREACHABLE, Fault.THROTTLE)
_BACKOFF = wait_random_exponential(multiplier=0.5, min=0.25, max=60)
_BURST_SHARE = 0.1  # of a rate limit, which may go at once; the rest is spread over its period
# A transfer's deadline is --timeout and the time that it takes on a very poor line.
_BYTES_PER_SECOND, _RESULTS_PER_SECOND = 20_000, 10


class Refused(CallError):
    """An error response to a request about a batch."""

    def __init__(self, error: CallError, status: int, payload: Any) -> None:
        super().__init__(error.fault, str(error), wait=error.wait)
        self.status: int = status
        self.payload = payload


class RetryLimits(NamedTuple):
    timeout: float
    retries: int
    outage: float
    """How long to go on beyond the retries, once the provider has answered at all."""


class BatchApi(ABC):
    """Makes, polls, cancels and downloads batches. Each provider fills in its own formats."""

    path: ClassVar[str]
    cursor: ClassVar[str]
    most_calls: ClassVar[int]
    most_bytes: ClassVar[int]
    framing: ClassVar[tuple[bytes, bytes, bytes]]
    """What stands before, between and after the requests of a batch."""
    rate_limit: ClassVar[tuple[int, float]]
    """So many in so many seconds: new batches, or with `limits_all_requests` any requests."""
    limits_all_requests: ClassVar[bool] = False

    def __init__(
        self, judge: HttpJudge, retry_limits: RetryLimits, log: Callable[[str], None]
    ) -> None:
        self.judge = judge
        self._retry_limits = retry_limits
        self._log = log
        self._limiter = _limiter(*self.rate_limit)
        self._has_answered = False

    @abstractmethod
    def request(self, custom_id: str, body: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    async def prepare(self, file: IO[bytes]) -> Mark:
        """All that comes before `create`. It costs nothing, and may be repeated."""

    @abstractmethod
    async def create(self, file: IO[bytes], mark: Mark, tag: str) -> Status:
        """One attempt. If it fails, the batch may exist all the same."""

    @abstractmethod
    async def is_ours(self, status: Status, mark: Mark, tag: str, size: int) -> bool | None:
        """Whether this is the batch that was submitted so. None: that shows when it ends."""

    async def tidy(self, status: Status) -> None:  # noqa: B027
        """Remove what was uploaded for a batch that has ended, if anything was."""

    @abstractmethod
    def _status(self, payload: Any) -> Status: ...

    @abstractmethod
    def _item(self, line: Any) -> BatchResult: ...

    async def poll(self, batch_id: str) -> Status:
        return await self._retried(
            lambda: self._ask("GET", f"{self.path}/{batch_id}", self._status)
        )

    async def cancel(self, batch_id: str) -> None:
        await self._ask("POST", f"{self.path}/{batch_id}/cancel", self._status)

    async def made_since(self, mark: Mark) -> list[Status]:
        found: list[Status] = []
        while True:
            after = {self.cursor: found[-1].id} if found else {}
            page, has_more = await self._page({"limit": "100", **after})
            for status in page:
                if status.id == mark.id or status.created < mark.time:
                    return found
                found.append(status)
            if not (page and has_more):
                return found

    async def download(self, status: Status, take: Callable[[BatchResult], None]) -> int:
        """Hands over each result, some again after a break. Returns how many are successes."""

        async def attempt() -> int:
            succeeded = 0
            async with aclosing(self._items(status)) as items:
                async for item in items:
                    succeeded += item.status == 200
                    take(item)
            return succeeded

        return await self._retried(attempt)

    async def _page(self, query: Mapping[str, str]) -> tuple[list[Status], bool]:
        def read(page: Any) -> tuple[list[Status], bool]:
            return [self._status(each) for each in page["data"]], page["has_more"]

        return await self._retried(lambda: self._ask("GET", self.path, read, params=query))

    async def _items(self, status: Status) -> AsyncGenerator[BatchResult]:
        for path in status.results:
            async with self._response("GET", path, status.size / _RESULTS_PER_SECOND) as response:
                async for line in response.content:
                    try:
                        item = self._item(parse(line))
                    except MALFORMED:
                        continue  # if it was a reply, the count of successes falls short
                    yield item

    async def _ask(
        self, method: str, path: str, read: Callable[[Any], T], size: int = 0, **options: Any
    ) -> T:
        async with self._response(method, path, size / _BYTES_PER_SECOND, **options) as response:
            payload = parse(await read_body(response))
        try:
            return read(payload)
        except MALFORMED:
            error = self.judge.http_error(200, payload, {})
            raise CallError(Fault.RETRY, str(error), maybe_billed=True) from None

    @asynccontextmanager
    async def _response(
        self, method: str, path: str, transfer: float, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Addresses are made here and never taken from a response, so the key stays at home."""
        if self.limits_all_requests:
            await self._limiter.acquire()
        session, deadline = self.judge.session, self._retry_limits.timeout + transfer
        timeout = aiohttp.ClientTimeout(
            total=deadline, connect=session.timeout.connect, sock_read=self._retry_limits.timeout
        )
        try:
            async with session.request(
                method,
                self.judge.url(path),
                timeout=timeout,
                allow_redirects=False,
                read_bufsize=MAX_RESPONSE_BYTES // 2,  # aiohttp takes lines of twice this
                **options,
            ) as response:
                if response.status != 200:
                    payload = parse(await read_body(response))
                    error = self.judge.http_error(response.status, payload, response.headers)
                    raise Refused(error, response.status, payload)
                self._has_answered = True
                yield response
        except (aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
            raise self.judge.connection_error(error) from None

    async def _retried(self, attempt: Callable[[], Awaitable[T]]) -> T:
        async for each in AsyncRetrying(
            retry=retry_if_exception(lambda e: isinstance(e, CallError) and e.fault in _RETRYABLE),
            wait=_wait,
            stop=self._gives_up,
            before_sleep=lambda state: self._log(
                f"Asking {self.judge} again in {state.upcoming_sleep:.1f} s after {_error(state)}"
            ),
            reraise=True,
        ):
            with each:
                result = await attempt()
        return result

    def _gives_up(self, state: RetryCallState) -> bool:
        outage = self._retry_limits.outage if self._has_answered else 0
        is_late = (state.seconds_since_start or 0) >= outage
        is_spent = state.attempt_number > self._retry_limits.retries and is_late
        return is_spent or state.upcoming_sleep > LONGEST_RETRY_AFTER


def rewound(file: IO[bytes]) -> tuple[IO[bytes], int]:
    """A handle for one upload, since aiohttp closes what it sends; and the file's size."""
    size = file.seek(0, os.SEEK_END)
    copy = os.fdopen(os.dup(file.fileno()), "rb")
    copy.seek(0)
    return copy, size


def _limiter(requests: int, seconds: float) -> AsyncLimiter:
    """A limiter starts full, so one of the limit's own size would let twice as many through."""
    burst = _BURST_SHARE * requests
    return AsyncLimiter(burst, seconds * burst / (requests - burst))


def _error(state: RetryCallState) -> CallError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, CallError)
    return error


def _wait(state: RetryCallState) -> float:
    return max(_error(state).wait or 0.0, _BACKOFF(state))
