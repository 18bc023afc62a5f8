"""The Python interface. Its keywords are the command line's flags, with underscores."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from swapjudge.inputs.rows import Source
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summary import Summary
from swapjudge.runs.deliver import Result, S
from swapjudge.runs.dry_run import DryRun
from swapjudge.runs.pairwise import dry_run_pairs, run_pairs
from swapjudge.runs.report import report_run
from swapjudge.runs.results import PairResult
from swapjudge.runs.settings import RunSettings, validated
from swapjudge.runs.sitting import cancelled
from swapjudge.stats.estimates import Estimate

__all__ = [
    "DryRun",
    "Estimate",
    "PairResult",
    "Result",
    "Summary",
    "arun",
    "dry_run",
    "load",
    "run",
]

Folder = str | os.PathLike[str]
T = TypeVar("T")


def run(*sources: Source, out: Folder, **settings: Any) -> Result[Summary]:
    """Judge pairs, or resume doing so, in the run folder `out`.

    A source is a file, a folder, a DataFrame or any iterable of mappings. `judge` is a spec such
    as "openai/MODEL", or a function of (prompt, first, second) that returns "first", "second",
    "tie" or the probability of first. A run that stops early returns too: see `summary.status`.
    """
    return _unless_interrupted(run_pairs(sources, validated(RunSettings, {"out": out, **settings})))


async def arun(*sources: Source, out: Folder, **settings: Any) -> Result[Summary]:
    """`run`, without blocking the event loop. Cancelling it stops the run cleanly."""
    return await _in_thread(run, sources, {"out": out, **settings})


def dry_run(*sources: Source, **settings: Any) -> DryRun:
    """What `run` would send, cost and take. Makes no call and writes nothing."""
    return dry_run_pairs(sources, validated(RunSettings, settings))


def load(folder: Folder, **settings: Any) -> Result[Any]:
    """Report on a run folder offline, perhaps under another policy or threshold."""
    return report_run(folder, validated(ReportSettings, settings))


def _unless_interrupted(result: Result[S]) -> Result[S]:
    """The folder is in order by now, and the caller's program must stop too."""
    if result.summary.status == "interrupted":
        raise KeyboardInterrupt
    return result


async def _in_thread(job: Callable[..., T], sources: Sequence[Source], given: dict[str, Any]) -> T:
    if callable(given.get("judge")) and not given.get("ray"):
        given["judge"] = _on_this_loop(given["judge"])
    cancel = threading.Event()

    def work() -> T | None:
        cancelled.set(cancel)
        with suppress(KeyboardInterrupt):
            return job(*sources, **given)
        return None

    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        result = await asyncio.shield(running)
    except asyncio.CancelledError:
        cancel.set()
        await asyncio.wait([running])
        raise
    if result is None:
        raise asyncio.CancelledError
    return result


def _on_this_loop(judge: Callable[..., Any]) -> Callable[..., Any]:
    """An async judge's clients and locks belong to the caller's loop, not to the engine's."""
    loop = asyncio.get_running_loop()

    async def awaited(answer: Awaitable[T]) -> T:
        return await answer

    def moved(*texts: Any) -> Any:
        answer = judge(*texts)
        if not inspect.isawaitable(answer):
            return answer
        return wait_for(asyncio.run_coroutine_threadsafe(awaited(answer), loop))

    async def wait_for(future: Future[T]) -> T:
        return await asyncio.wrap_future(future)

    moved.__name__ = getattr(judge, "__name__", "<lambda>")
    return moved
