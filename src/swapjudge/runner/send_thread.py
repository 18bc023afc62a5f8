"""Gives the calls a thread and an event loop of their own.

The calling thread syncs the journal, shows progress and takes interrupts. So none of that stalls a
call, and a notebook's own event loop is never in the way.
"""

import asyncio
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any

import anyio

from swapjudge.cancelling import is_cancelled
from swapjudge.engine.contract import GRACE, Stop
from swapjudge.runner.recorder import JournalRecorder

Recorders = Mapping[int, JournalRecorder]
"""By each judge's number."""
Work = Callable[[Recorders], Awaitable[None]]

_POLL = 0.25
_TICK = 0.7  # what a power cut may cost; each tick holds up the calls for some milliseconds
# Under the 10 s that container runtimes allow between SIGTERM and SIGKILL.
_INTERRUPT_GRACE = 7.0
_INTERRUPTED = Stop("interrupted", "Interrupted. The same command resumes.")

if sys.platform == "win32":
    # A notebook makes the other kind of loop the default, and that one stops at 512 sockets.
    _LOOP_OPTIONS = {"loop_factory": asyncio.ProactorEventLoop}
else:
    _LOOP_OPTIONS = {"use_uvloop": True}


class SendThread:
    """Runs `work` on its own event loop, until it ends, time is up or an interrupt comes."""

    def __init__(self, recorders: Callable[[], Recorders], work: Work) -> None:
        self._make_recorders = recorders
        self._work = work
        self._recorders: Sequence[JournalRecorder] = ()
        self._task: asyncio.Task[None] | None = None
        self._started, self._ended = threading.Event(), threading.Event()
        self._is_open = False
        self._stop: Stop | None = None
        self._error: BaseException | None = None

    def run(
        self, tick: Callable[[str], None], say: Callable[[str], None], max_time: float | None
    ) -> Stop | None:
        """Blocks until the work is done or stopped, and calls `tick` about every second."""
        with _interrupts_noted() as interrupts:
            threading.Thread(target=self._serve, name="swapjudge", daemon=True).start()
            try:
                self._attend(tick, say, max_time, interrupts)
            except BaseException:  # a bug, or the exit of a program with its own signal handlers
                self._request(_INTERRUPTED, _INTERRUPT_GRACE)
                self._ended.wait()
                raise
        if self._error:
            raise self._error
        stops = filter(None, (recorder.transport.stopped for recorder in self._recorders))
        stop = max(stops, key=lambda stop: stop.needs_change, default=self._stop)
        return _INTERRUPTED if interrupts else stop

    def _attend(
        self,
        tick: Callable[[str], None],
        say: Callable[[str], None],
        max_time: float | None,
        interrupts: list[int],
    ) -> None:
        deadline = max_time and time.monotonic() + max_time
        heeded, next_tick = 0, 0.0
        while not self._ended.wait(_POLL):
            if not interrupts and is_cancelled():
                interrupts.append(signal.SIGINT)
            if len(interrupts) > heeded:
                self._request(_INTERRUPTED, 0 if heeded else _INTERRUPT_GRACE)
                if not heeded:
                    say("Stopping. Waiting briefly for replies in flight; Ctrl-C gives them up.")
                heeded += 1
            if deadline and time.monotonic() >= deadline:
                deadline = None
                self._request(Stop("limit", f"--max-time of {max_time:g} s is up."), GRACE)
            if self._is_open and time.monotonic() >= next_tick:
                next_tick = time.monotonic() + _TICK
                tick("; ".join(filter(None, (s.transport.describe() for s in self._recorders))))

    def _serve(self) -> None:
        try:
            anyio.run(self._main, backend_options=_LOOP_OPTIONS)
        except BaseException as error:
            if not (self._stop and isinstance(error, asyncio.CancelledError)):
                self._error = error
        finally:
            self._started.set()
            self._ended.set()

    async def _main(self) -> None:
        self._task = asyncio.current_task()
        self._started.set()
        asyncio.get_running_loop().set_exception_handler(_report_unless_reset)
        recorders = self._make_recorders()
        self._recorders = list(recorders.values())
        async with AsyncExitStack() as stack:
            for recorder in self._recorders:
                await stack.enter_async_context(recorder.transport.open())
            self._is_open = True
            await self._work(recorders)

    def _request(self, stop: Stop, grace: float) -> None:
        self._started.wait()
        if self._task:
            with suppress(RuntimeError):  # the loop has just closed
                self._task.get_loop().call_soon_threadsafe(self._halt, self._task, stop, grace)

    def _halt(self, task: asyncio.Task[None], stop: Stop, grace: float) -> None:
        self._stop = self._stop or stop
        if not self._is_open:
            task.cancel()  # still loading a model
        for recorder in self._recorders:
            recorder.transport.stop(stop, grace)


def _report_unless_reset(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """On Windows, asyncio prints a traceback when it closes a connection that the peer reset."""
    if not isinstance(context.get("exception"), ConnectionResetError):
        loop.default_exception_handler(context)


@contextmanager
def _interrupts_noted() -> Iterator[list[int]]:
    """KeyboardInterrupt could strike anywhere, even while an earlier one is being handled."""
    noted: list[int] = []

    def note(number: int, _: object) -> None:
        # A closing terminal sends SIGHUP twice, which is no wish to give up the replies in flight.
        if not (noted and number == getattr(signal, "SIGHUP", None)):
            noted.append(number)

    numbers = []
    if threading.current_thread() is threading.main_thread():
        numbers = [
            n for n in signal.valid_signals() if signal.getsignal(n) is signal.default_int_handler
        ]
    try:
        for number in numbers:
            signal.signal(number, note)
        yield noted
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
