"""Standard output: a result for people, as JSON or as Markdown."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from swapjudge.display import Display
from swapjudge.errors import SettingsError, inert
from swapjudge.report.markdown import to_markdown
from swapjudge.report.summary import Conclusions
from swapjudge.report.terminal import print_summary
from swapjudge.runner.outputs import Result


class Output:
    """Prints a command's result in the form that its flags ask for."""

    def __init__(self, given: dict[str, Any]) -> None:
        """Takes its own flags out of `given`."""
        self._json = given.pop("json", False)
        self._markdown = given.pop("markdown", False)
        self._display = Display(sys.stdout)

    def show(self, result: Any) -> int:
        """Prints a run's result or an analysis. Returns the exit status."""
        if isinstance(result, Result):
            return self._show_run(result)
        self._display.draw(lambda console: self._print(result, console))
        self._wait(patiently=True)
        if not isinstance(result, Conclusions):
            return 0
        self._tell(result.warnings if self._json or self._markdown else [])
        return 4 if result.check and not result.passed else 0

    def show_dry_run(self, dry: Any) -> int:
        self._display.draw(partial(self._print, dry) if self._json else dry.print)
        self._wait(patiently=True)
        return 0

    def _show_run(self, result: Result[Any]) -> int:
        summary, status, display = result.summary, result.exit_status, self._display
        display.draw(lambda console: self._print(summary, console))
        if self._json or self._markdown:
            notes = [summary.reason, *summary.warnings]
        else:
            notes = [] if display.is_terminal else [summary.reason]
        # A run that was told to stop does not stay for a stalled terminal: its folder has it all.
        must_end = status == 130 or (summary.status == "limit" and display.is_terminal)
        with suppress(KeyboardInterrupt):  # too late to change how the run ended
            self._wait(patiently=not must_end)
            self._tell(notes)
        return status

    def _tell(self, notes: Iterable[str | None]) -> None:
        if text := inert("\n".join(filter(None, notes))):
            errors = Display(sys.stderr)
            errors.draw(lambda console: console.print(Text(text), soft_wrap=True))
            errors.wait()

    def _print(self, record: BaseModel, console: Console) -> None:
        if self._json:
            console.out(record.model_dump_json(indent=2, ensure_ascii=True))
        elif self._markdown:
            console.out(to_markdown(record))
        else:
            print_summary(record, console)

    def _wait(self, *, patiently: bool) -> None:
        self._display.wait(patiently=patiently)
        if error := self._display.full:
            raise SettingsError(f"Standard output cannot be written: {error.strerror}.")
