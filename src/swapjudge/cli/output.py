"""Standard output: a result for people, as JSON or as Markdown."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from swapjudge.errors import inert
from swapjudge.report.markdown import to_markdown
from swapjudge.report.terminal import print_summary
from swapjudge.runs.deliver import Result
from swapjudge.runs.progress import PatientConsole

R = TypeVar("R", bound=BaseModel)


class Output:
    def __init__(self, given: dict[str, Any]) -> None:
        """Takes its own flags out of `given`."""
        self._json = given.pop("json", False)
        self._markdown = given.pop("markdown", False)

    def show(
        self,
        record: R,
        for_people: Callable[[R, Console], None] | None = None,
    ) -> None:
        """Without `for_people`, the record is laid out as its document."""
        console = PatientConsole(highlight=False)
        if self._json:
            console.out(record.model_dump_json(indent=2, ensure_ascii=True))
        elif self._markdown and not for_people:
            console.out(to_markdown(record))
        else:
            (for_people or print_summary)(record, console)

    def show_run(self, result: Result[Any]) -> int:
        summary = result.summary
        self.show(summary)
        if self._json or self._markdown:
            notes = [summary.reason, *summary.warnings]
        else:
            notes = [summary.reason] if not sys.stdout.isatty() else []
        errors = PatientConsole(stderr=True, highlight=False, soft_wrap=True)
        for note in filter(None, notes):
            errors.print(Text(inert(note)))
        return result.exit_status
