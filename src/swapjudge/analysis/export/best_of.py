"""A best-of run as the lines of each export format."""

from collections.abc import Collection, Iterator
from typing import Any

from swapjudge.analysis.export.formats import BaseExport, Export, unseen_columns
from swapjudge.analysis.export.pair_rows import JudgedPairs
from swapjudge.inputs.texts import as_messages
from swapjudge.jobs.best_of.items import BestOfItems
from swapjudge.jobs.common.pair_items import result_of
from swapjudge.jobs.common.pair_job import PairResults
from swapjudge.swap import Policy

_REASONS = {
    "tie": "tied",
    "contradicted": "on which the judge contradicted itself",
    "equal": "whose answers are all equal",
    "too_few": "with fewer than two answers",
}


class BestOfExport(BaseExport):
    """Gives at most one line for each prompt."""

    def __init__(self, items: BestOfItems) -> None:
        super().__init__("prompt")
        self._items = items
        self._finishes = list(items.finishes())
        self._of_finals: Export | None = None

    def notes(self) -> Iterator[str]:
        if self._of_finals:
            yield from self._of_finals.notes()
        elif unseen := unseen_columns(self._items.totals):
            yield unseen
        yield from super().notes()

    def csv(self, policy: Policy | None) -> Iterator[bytes]:
        """The finals, as pairs in which A is the best."""
        for finish in self._finishes:
            if not (finish and finish.final):
                self._leave_out(finish.ending if finish else "pending")
        finals = self._items.finals(self._finishes)
        self._refuse_if(not len(finals.table))
        results = PairResults(finals.evidence().outcomes, lambda row: result_of(finals, row))
        self._of_finals = export = Export(JudgedPairs(finals, results))
        for line in export.csv(policy):
            self.rows = export.rows
            yield line

    def dpo(self) -> Iterator[bytes]:
        return self._lines(("pair",), {"chosen": "chosen_model", "rejected": "rejected_model"})

    def best(self) -> Iterator[bytes]:
        """Every best answer that the judge did not go against. A tie leaves it as good as any."""
        return self._lines(("pair", "tie", "equal"), {"completion": "model"})

    def _lines(self, kept: Collection[str], sides: dict[str, str]) -> Iterator[bytes]:
        """`sides` names the columns of the best answer and its model, and then of the worst."""
        rows = []
        for row, finish in enumerate(self._finishes):
            if finish and finish.ending in kept:
                rows.append(row)
            else:
                self._leave_out(finish.ending if finish else "pending")
        self._refuse_if(not rows)
        # A data set's column has one type, which is taken from its first rows: so none is null.
        is_chat, filled = any(self._items.prompts[row].is_chat for row in rows), set[str]()
        for line in (self._line(row, sides) for row in rows):
            is_chat |= any(isinstance(value, list) for value in line.values())
            filled.update(key for key, value in line.items() if value is not None)
        for row in rows:
            line = {key: value or "" for key, value in self._line(row, sides).items()}
            if is_chat:
                line["prompt"] = as_messages(line["prompt"], "user")
                line |= {side: as_messages(line[side], "assistant") for side in sides}
            self._watch_for_tool_calls(*(line[key] for key in ("prompt", *sides)))
            if len(kept) == 1:
                del line["outcome"]
            yield self._json_line({key: value for key, value in line.items() if key in filled})

    def _line(self, row: int, sides: dict[str, str]) -> dict[str, Any]:
        items, prompt, finish = self._items, self._items.prompts[row], self._finishes[row]
        assert finish
        line, models = {"id": prompt.id, "prompt": items.text(prompt.prompt)}, {}
        for side, place in zip(sides, finish.final or (0,), strict=False):
            about = items.about(sample := prompt.sample(place))
            line[side] = about.get("given") or items.text(sample.text)
            models[sides[side]] = about.get("model")
        return line | models | {"stratum": prompt.stratum, "outcome": finish.ending}

    def _leave_out(self, ending: str) -> None:
        self._left_out[_REASONS.get(ending, ending)] += 1
