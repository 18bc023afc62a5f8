"""A Python function as the judge."""

import inspect
import math
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from numbers import Real
from typing import Any

from anyio import CapacityLimiter, to_thread

from swapjudge.calls import CallError, Fault, Question, Reply
from swapjudge.judges.base import Judge


class FunctionJudge(Judge):
    """Calls `function(prompt, first, second)`: on the event loop if async, else in a thread.

    A function that generates gets only the messages.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __str__(self) -> str:
        return "the function"

    def open(self) -> AbstractAsyncContextManager[object]:
        self._threads = CapacityLimiter(math.inf)  # the engine limits
        return nullcontext()

    async def ask(self, question: Question) -> Reply:
        arguments = (question.prompt, *question.options)
        try:
            if inspect.iscoroutinefunction(self._function):
                answer = self._function(*arguments)
            else:
                answer = await to_thread.run_sync(
                    self._function, *arguments, abandon_on_cancel=True, limiter=self._threads
                )
            if inspect.isawaitable(answer):
                answer = await answer
        except (Exception, SystemExit, KeyboardInterrupt) as error:  # these would end the loop
            raise CallError(Fault.RETRY, _well_formed(f"the function raised {error!r}")) from error
        return _reply(answer) if question.options else _generated(answer)


def _generated(answer: object) -> Reply:
    if not isinstance(answer, str):
        raise CallError(Fault.FAIL, f"the function returned {type(answer).__name__}, not text")
    return Reply(_well_formed(answer))


def _reply(answer: object) -> Reply:
    if isinstance(answer, Real) and not isinstance(answer, bool) and 0 <= float(answer) <= 1:
        chance = float(answer)
        return Reply(str(answer), probabilities={"first": chance, "second": 1 - chance})
    return Reply(_well_formed(answer if isinstance(answer, str) else f"returned {answer!r}"))


def _well_formed(text: str) -> str:
    return text.encode(errors="replace").decode()
