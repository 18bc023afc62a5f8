"""A run's pairs as the lines of each export format."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import orjson

from swapjudge.errors import SettingsError
from swapjudge.inputs.own_csv import TEXT_COLUMNS, continued, cut_mark, guarded
from swapjudge.inputs.texts import as_messages
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.common.pair_job import PairResults
from swapjudge.report.text import count
from swapjudge.store.ledger import JudgeTotals
from swapjudge.store.table import ABSENT
from swapjudge.swap import Outcome, Policy

_OF_PAIR = ("id", "prompt_id", "model_a", "model_b", "stratum", "outcome", "winner", "label")
_OF_PASS = ("pick", "winner", "probability", "strong", "problem")
_SUFFIXES = {"a": "_ab", "b": "_ba"}
_FLIPS = (Outcome.FIRST, Outcome.SECOND, Outcome.PARTIAL)
_REASONS = {
    **dict.fromkeys(_FLIPS, "whose orders disagree"),
    Outcome.TIE: "tied",
    Outcome.SINGLE: "judged in one order",
}
MAX_CELL = 32_000  # Excel holds 32,767 characters, and spills the rest into cells of their own


class Export:
    """Gives a run's lines in each format, and counts what is left out. No format may be empty."""

    def __init__(self, items: PairItems, results: PairResults) -> None:
        self.rows = 0
        self._items = items
        self._outcomes, self._result, self._own_fields, self._caution, pending = results
        self._reasons = _REASONS | {Outcome.PENDING: pending}
        self._table = self._items.table
        self._left_out: Counter[str] = Counter()
        self._cut = 0

    def notes(self) -> Iterator[str]:
        yield f"{count(self.rows, 'row')} written{self._left_out_told()}"
        if self._cut:
            yield (
                f"{count(self._cut, 'cell')} cut at {MAX_CELL:,} characters, to fit a spreadsheet; "
                "the rest is in the last columns"
            )
        if self._caution:
            yield self._caution

    def csv(self) -> Iterator[bytes]:
        rows = self._rows(outcome for outcome in Outcome if outcome != Outcome.PENDING)
        of_pass = [field + suffix for field in _OF_PASS for suffix in _SUFFIXES.values()]
        of_pair = [*_OF_PAIR, "flagged", *self._own_fields]
        own = [*of_pair, *of_pass]
        parts = self._text_columns(rows)
        texts = [name for name in TEXT_COLUMNS if name in parts]
        extras = self._extra_columns(rows)
        names = _free_names(extras, {*own, *TEXT_COLUMNS})
        widths = [*extras.values(), *(parts[name] for name in texts)]
        further = [
            continued(name, number)
            for name, width in zip([*names, *texts], widths, strict=True)
            for number in range(1, width)
        ]
        yield _csv_line(cells_of(name)[0] for name in [*own, *names, *texts, *further])
        for row in rows:
            result, stored = self._result(row), self._table.hashes(row)
            passes = {
                field + _SUFFIXES[one["first"]]: one.get(field)
                for one in result["passes"]
                for field in _OF_PASS
            }
            extra = self._items.text(stored.extra) or {}
            figures = [*(result[field] for field in of_pair), *map(passes.get, of_pass)]
            line, rest = [cells_of(value)[0] for value in figures], []
            values = [*map(extra.get, extras)]
            values += [self._items.text(getattr(stored, name)) for name in texts]
            for value, width in zip(values, widths, strict=True):
                first, *others = cells_of(value)
                line.append(first)
                rest += others + [""] * (width - 1 - len(others))
                self._cut += bool(others)
            self.rows += 1
            yield _csv_line(line + rest)

    def _text_columns(self, rows: list[int]) -> dict[str, int]:
        """The texts that some pair has, each with the cells that the longest takes."""
        parts = {}
        for name in TEXT_COLUMNS:
            if stored := {getattr(self._table.hashes(row), name) for row in rows} - {ABSENT}:
                parts[name] = max(len(cells_of(self._items.text(one))) for one in stored)
        return parts

    def _extra_columns(self, rows: list[int]) -> dict[str, int]:
        """The same for the user's own columns."""
        parts: dict[str, int] = {}
        for name in dict.fromkeys(self._table.hashes(row).extra for row in rows):
            for key, value in (self._items.text(name) or {}).items():
                parts[key] = max(parts.get(key, 1), len(cells_of(value)))
        return parts

    def battles(self, policy: Policy) -> Iterator[bytes]:
        """Where a battle stands for one pass, model_a was shown first."""
        kept = [
            o for o in Outcome if o <= Outcome.IDENTICAL and (policy != "drop" or o not in _FLIPS)
        ]
        main_judge = self._items.totals.judge.name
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

    def _refuse_if(self, empty: bool) -> None:
        if empty:
            raise SettingsError(f"No pair can be exported in this format{self._left_out_told()}.")

    def _left_out_told(self) -> str:
        told = ", ".join(f"{pairs:,} {why}" for why, pairs in self._left_out.most_common())
        return told and f"; pairs left out: {told}"

    def _json_line(self, row: dict[str, Any]) -> bytes:
        self.rows += 1
        return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


def unseen_columns(totals: JudgeTotals) -> str | None:
    columns = ", ".join(totals.prompt.spec.columns)
    if not columns:
        return None
    return f"The judge also saw {columns}, which these prompts lack. --format csv has it."


def _free_names(columns: Collection[str], own: set[str]) -> list[str]:
    """A user's column that has the name of one of ours becomes input_NAME."""
    names = []
    for column in columns:
        name = column
        while name in own or (name != column and name in columns):
            name = f"input_{name}"
        names.append(name)
    return names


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
