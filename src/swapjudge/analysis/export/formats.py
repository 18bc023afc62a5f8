"""A run's pairs as the lines of each export format."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import orjson

from swapjudge.analysis.export.pair_rows import JudgedPairs, PairRows
from swapjudge.errors import SettingsError
from swapjudge.inputs.own_csv import continued, cut_mark, guarded
from swapjudge.inputs.texts import as_messages
from swapjudge.pairs import Text
from swapjudge.report.text import count
from swapjudge.store.ledger import JudgeTotals
from swapjudge.store.table import ABSENT
from swapjudge.swap import Outcome, Policy

_FLIPS = (Outcome.FIRST, Outcome.SECOND, Outcome.PARTIAL)
_REASONS = {
    **dict.fromkeys(_FLIPS, "whose orders disagree"),
    Outcome.TIE: "tied",
    Outcome.SINGLE: "judged in one order",
}
_TOOL_CALLS_AS_TEXT = (
    "Tool calls are written as the judge saw them: as JSON inside a message's text. To train on "
    "them, take the messages from your input, by id."
)
MAX_CELL = 32_000  # Excel holds 32,767 characters, and spills the rest into cells of their own


class BaseExport:
    """Counts the rows that are written and what is left out. No format may be empty."""

    def __init__(self, noun: str) -> None:
        self.rows = 0
        self._noun = noun
        self._left_out: Counter[str] = Counter()
        self._has_tool_calls = False

    def notes(self) -> Iterator[str]:
        """On the rows so far, since a reader may close the pipe."""
        if self._has_tool_calls:
            yield _TOOL_CALLS_AS_TEXT

    def written(self) -> str:
        return f"{count(self.rows, 'row')} written{self._left_out_told()}"

    def _refuse_if(self, empty: bool) -> None:
        if empty:
            told = self._left_out_told()
            raise SettingsError(f"No {self._noun} can be exported in this format{told}.")

    def _left_out_told(self) -> str:
        told = ", ".join(f"{number:,} {why}" for why, number in self._left_out.most_common())
        return told and f"; {self._noun}s left out: {told}"

    def _watch_for_tool_calls(self, *texts: Text) -> None:
        messages = (message for text in texts for message in as_messages(text, "assistant"))
        self._has_tool_calls |= any('{"tool_calls":' in each["content"] for each in messages)

    def _json_line(self, row: dict[str, Any]) -> bytes:
        self.rows += 1
        return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


class Export(BaseExport):
    """Gives a run's lines in each format."""

    def __init__(self, pairs: JudgedPairs) -> None:
        super().__init__("pair")
        self._pairs, self._items = pairs, pairs.items
        self._outcomes, self._result, self._own_fields, self._caution, pending = pairs.results
        self._reasons = _REASONS | {Outcome.PENDING: pending}
        self._table = self._items.table
        self._cut = 0
        self._renamed: dict[str, str] = {}

    def notes(self) -> Iterator[str]:
        if self._cut:
            yield (
                f"{count(self._cut, 'cell')} cut at {MAX_CELL:,} characters, to fit a spreadsheet; "
                "the rest is in the last columns"
            )
        for name, ours in self._renamed.items():
            yield f"the column {name} is the input's own; this run's is {ours}"
        if self._caution:
            yield self._caution
        yield from super().notes()

    def csv(self, policy: Policy | None) -> Iterator[bytes]:
        rows = self._rows(outcome for outcome in Outcome if outcome != Outcome.PENDING)
        table = PairRows(self._pairs, rows, self._pairs.policy(policy))
        self._renamed = table.renamed
        widths = [1] * len(table.names)
        for row in rows:
            for place, value in enumerate(table.values(row)):
                if isinstance(value, list | dict) or (isinstance(value, str) and _is_long(value)):
                    widths[place] = max(widths[place], len(cells_of(value)))
        further = [
            continued(name, number)
            for name, width in zip(table.names, widths, strict=True)
            for number in range(1, width)
        ]
        yield _csv_line(cells_of(name)[0] for name in [*table.names, *further])
        for row in rows:
            line, rest = [], []
            for value, width in zip(table.values(row), widths, strict=True):
                first, *others = cells_of(value)
                line.append(first)
                rest += others + [""] * (width - 1 - len(others))
                self._cut += bool(others)
            self.rows += 1
            yield _csv_line(line + rest)

    def battles(self, policy: Policy) -> Iterator[bytes]:
        """Where a battle stands for one pass, model_a was shown first."""
        kept = [
            o for o in Outcome if o <= Outcome.IDENTICAL and (policy != "drop" or o not in _FLIPS)
        ]
        members = [member.name for panel in self._pairs.panels for member in panel.members]
        main_judge = " + ".join(members) or self._items.totals.judge.name
        for row in self._rows(kept):
            result = self._result(row)
            tied = [{"first": "ab"[order], "winner": "tie"} for order in self._table.orders[row]]
            fights = result["passes"] or tied
            if policy != "average" and len(fights) == 2:
                fights = [{"first": "a", "winner": result["winner"]}]
            judge = result["judge"] if "judge" in self._own_fields else main_judge
            for fight in fights:
                first, winner = fight["first"], fight["winner"]
                models = result["model_a"], result["model_b"]
                a, b = models if first == "a" else models[::-1]
                named = "tie" if winner == "tie" else "model_a" if winner == first else "model_b"
                battle = {"question_id": result["id"], "prompt_id": result["prompt_id"]}
                battle |= {"model_a": a, "model_b": b, "winner": named, "judge": judge}
                yield self._json_line(battle | {"category": result["stratum"]})

    def dpo(self) -> Iterator[bytes]:
        table, text = self._table, self._items.text
        rows = []
        for row in self._rows((Outcome.A, Outcome.B)):
            if ABSENT in table.hashes(row)[:3]:
                self._left_out["without their texts"] += 1
            elif table.flagged[row]:
                self._left_out["with a verdict token in an answer"] += 1
            else:
                rows.append(row)
        self._refuse_if(not rows)
        self._caution = unseen_columns(self._items.totals) or self._caution
        # A data set's columns have one type.
        chat = any(isinstance(text(name), list) for row in rows for name in table.hashes(row)[:3])
        for row in rows:
            prompt, a, b = map(text, table.hashes(row)[:3])
            if chat:
                prompt = as_messages(prompt, "user")
                a, b = as_messages(a, "assistant"), as_messages(b, "assistant")
            self._watch_for_tool_calls(prompt, a, b)
            sides = [(a, table.models_a[row]), (b, table.models_b[row])]
            chosen, rejected = sides if self._outcomes[row] == Outcome.A else sides[::-1]
            line = {"id": table.ids[row], "prompt": prompt}
            line |= {"chosen": chosen[0], "rejected": rejected[0]}
            line |= {"chosen_model": chosen[1], "rejected_model": rejected[1]}
            yield self._json_line(line | {"stratum": table.strata[row]})

    def _rows(self, outcomes: Iterable[Outcome]) -> list[int]:
        kept = np.isin(self._outcomes, list(outcomes))
        for outcome, pairs in Counter(map(Outcome, self._outcomes[~kept].tolist())).items():
            reason = self._reasons.get(outcome, outcome.name.lower())
            self._left_out[reason] += pairs
        self._refuse_if(not kept.any())
        return list(map(int, np.flatnonzero(kept)))


def unseen_columns(totals: JudgeTotals) -> str | None:
    columns = ", ".join(totals.prompt.spec.columns)
    if not columns:
        return None
    return f"The judge also saw {columns}, which these prompts lack. --format csv has it."


def _is_long(text: str) -> bool:
    """It may need several cells, with its apostrophe and at two UTF-16 units a character."""
    return 2 * (len(text) + 1) > MAX_CELL


def _csv_line(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().encode()


def cells_of(value: object) -> list[str]:
    """A cell that a spreadsheet shows and never runs, and more for the rest of a long text."""
    if value is None:
        return [""]
    text = guarded(value) if isinstance(value, str) else orjson.dumps(value).decode()
    cells: list[str] = []
    start = 0
    while start < len(text) or not cells:
        part = text[start : start + MAX_CELL]
        if 2 * len(part) > MAX_CELL:  # Excel counts UTF-16 units
            part = part.encode("utf-16-le")[: 2 * MAX_CELL].decode("utf-16-le", errors="ignore")
        start += len(part)
        mark = cut_mark(len(text) - start) if start < len(text) else ""
        cells.append(("'" if cells else "") + part + mark)
    return cells
