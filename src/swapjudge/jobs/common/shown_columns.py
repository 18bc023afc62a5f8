"""Takes from each input row the columns that a run's judges are shown."""

import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from swapjudge.errors import InputError
from swapjudge.inputs.problems import printable, quoted
from swapjudge.prompts.columns import is_per_answer, no_such_column, shown_text, worth_showing
from swapjudge.prompts.prompt import GUARD_ADVICE, Prompt


class ShownColumns:
    """Gives each row's texts to show, and at the end says what was missing or left out."""

    def __init__(self, prompts: Sequence[Prompt]) -> None:
        self._prompts = prompts
        self.names = list(dict.fromkeys(name for each in prompts for name in each.spec.columns))
        self._held: dict[str, Any] = {}
        self._rows = 0
        self._lacking: Counter[str] = Counter()
        self._first_lacking: dict[str, str] = {}
        self._per_answer: set[str] = set()

    def of(
        self, row_id: str, extra: Mapping[str, Any], *, options: int = 2, reference: bool = False
    ) -> dict[str, str]:
        self._held.update(extra)
        self._rows += 1
        shown = {}
        for name in self.names:
            if text := shown_text(extra, name):
                shown[name] = text
                if is_per_answer(extra, name):
                    self._per_answer.add(name)
            else:
                self._lacking[name] += 1
                self._first_lacking.setdefault(name, row_id)
        if len(shown) < len(self.names):
            for prompt in self._prompts:
                if lacking := tuple(name for name in prompt.spec.columns if name not in shown):
                    prompt.check_lacking(lacking, options, reference=reference)
        return shown

    def finish(self, note: Callable[[str], None]) -> None:
        for name, rows in self._lacking.items():
            if rows == self._rows:
                raise no_such_column(name, self._held)
            fact = (
                f"{quoted(name)} is missing or empty in {rows:,} of {self._rows:,} rows, such as "
                f"{quoted(self._first_lacking[name])}."
            )
            if any(name in prompt.needed_columns for prompt in self._prompts):
                raise InputError(f"{fact} {GUARD_ADVICE}")
            note(f"{fact} Those are judged without it.")
        for name in self.names:
            if name in self._per_answer:
                note(
                    f"The answers differ in {quoted(name)}. The judge is shown that of both, and "
                    "is not told whose is which."
                )
            if not all(name in prompt.spec.columns for prompt in self._prompts):
                note(f"Not every judge is shown {quoted(name)}.")
        if self._prompts[0].spec.verdict != "function":
            self._note_unshown(note)

    def _note_unshown(self, note: Callable[[str], None]) -> None:
        shown = {name.split(".")[0].removesuffix("_a").removesuffix("_b") for name in self.names}
        for name in worth_showing(self._held):
            if name not in shown and name not in self.names:
                flag = printable(f"--show {shlex.quote(name)}")
                note(
                    f"The judge does not see the column {quoted(name)}. To show it, add {flag}. "
                    "If this folder has replies by then, also choose a new --out."
                )
