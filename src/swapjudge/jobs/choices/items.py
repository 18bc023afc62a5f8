"""The rows of a choices run: as inputs/choices.jsonl holds them, their calls and their results."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from swapjudge.calls import Failure, Question, Verdict
from swapjudge.evidence import Ints
from swapjudge.jobs.choices.read import Choice
from swapjudge.jobs.choices.stability import NONE, Ordering, Picks, orders_of
from swapjudge.jobs.common.pair_items import coded
from swapjudge.pairs import digest
from swapjudge.prompts.reading import LEVEL
from swapjudge.store.lines import RowFile, add_input_columns
from swapjudge.store.stored import StoredRun
from swapjudge.store.texts import Texts
from swapjudge.swap import Outcome


class StoredChoice(NamedTuple):
    """A row, with hashes in place of its texts."""

    id: str
    prompt_id: str
    stratum: str | None
    label: int | None
    prompt: str
    """A text's hash in hex, as are `options` and `extra`."""
    options: list[str]
    extra: str
    shown: Sequence[str | None] | None = None
    """The hash of its text in each column that the judge is shown, if it is shown any."""

    @classmethod
    def of(cls, choice: Choice, texts: Texts) -> Self:
        prompt, extra, *options = (
            texts.add(text).hex() for text in (choice.prompt, choice.extra, *choice.options)
        )
        return cls(
            choice.id, choice.prompt_id, choice.stratum, choice.label, prompt, options, extra
        )


def _line(row: StoredChoice) -> dict[str, Any]:
    return {name: value for name, value in row._asdict().items() if value or name != "shown"}


CHOICES_FILE = RowFile("choices.jsonl", _line, lambda line: StoredChoice(**line))


class ChoiceItems:
    """Gives the calls of each row of choices, and what their verdicts add up to."""

    def __init__(self, stored: StoredRun, rows: Sequence[StoredChoice], ordering: Ordering) -> None:
        self.stored = stored
        self.rows = rows
        self.ordering = ordering
        self._totals = stored.ledger.judges[0]

    def keys(self, row: StoredChoice) -> list[bytes]:
        shared = self._totals.judge.fingerprint + row.prompt
        for name in row.shown or ():
            shared += name or "-"
        shown = ("".join(row.options[i] for i in order) for order in self.orders(row))
        return [digest((shared + options).encode()) for options in shown]

    def questions(self, row: StoredChoice) -> list[Question]:
        prompt, *options = map(self._text, (row.prompt, *row.options))
        shown = [name and self._text(name) for name in row.shown or ()]
        ask = self._totals.prompt.question
        return [ask(prompt, [options[i] for i in order], None, shown) for order in self.orders(row)]

    def result(self, row: StoredChoice) -> dict[str, Any] | None:
        """Its line in results.jsonl; None while it is pending."""
        keys = self.keys(row)
        picked, outcome = self._standing(keys)
        if outcome == Outcome.PENDING:
            return None
        options = list(map(self._text, row.options))
        passes = [
            {
                "order": [i + 1 for i in order],
                "position": None if place == NONE else place + 1,
                "pick": None if place == NONE else options[order[place]],
                "key": key.hex(),
            }
            | ({"problem": self._problem(key)} if place == NONE else {})
            for order, place, key in zip(self.orders(row), picked, keys, strict=True)
        ]
        agreed = len({each["pick"] for each in passes}) == 1
        word = outcome.name.lower() if NONE in picked else "stable" if agreed else "changed"
        result = {
            "id": row.id,
            "prompt_id": row.prompt_id,
            "stratum": row.stratum,
            "options": options,
            "outcome": word,
            "decision": passes[0]["pick"] if word == "stable" else None,
            "passes": passes,
            "label": None if row.label is None else options[row.label],
        }
        add_input_columns(result, self._text(row.extra))
        return result

    def count(self) -> tuple[Picks, Ints, Counter[str]]:
        """The judged rows' picks, every row's outcome, and why calls have no verdict."""
        most = max(len(self.orders(row)) for row in self.rows)
        position = np.full((len(self.rows), most), NONE, dtype=np.int8)
        outcomes = np.empty(len(self.rows), dtype=np.int8)
        problems: Counter[str] = Counter()
        for number, row in enumerate(self.rows):
            keys = self.keys(row)
            position[number, : len(keys)], outcomes[number] = self._standing(keys)
            problems.update(filter(None, map(self._problem, keys)))
        judged = outcomes == Outcome.SINGLE
        picks = Picks(
            ordering=self.ordering,
            size=np.array([len(row.options) for row in self.rows])[judged],
            position=position[judged],
            label=np.array([NONE if r.label is None else r.label for r in self.rows])[judged],
            prompt=coded([row.prompt_id for row in self.rows])[1][judged],
        )
        return picks, outcomes, problems

    def orders(self, row: StoredChoice) -> list[list[int]]:
        return orders_of(len(row.options), self.ordering)

    def _text(self, name: str) -> Any:
        return self.stored.texts.get(bytes.fromhex(name))

    def _standing(self, keys: Sequence[bytes]) -> tuple[list[int], Outcome]:
        """The position that each call picked, and the row's outcome: SINGLE if it is judged."""
        states = list(map(self.stored.ledger.states.get, keys))
        picked = [
            state.option if isinstance(state, Verdict) and state.option is not None else NONE
            for state in states
        ]
        if None in states:
            return picked, Outcome.PENDING
        if any(isinstance(state, Failure) for state in states):
            return picked, Outcome.FAILED
        return picked, Outcome.UNUSABLE if NONE in picked else Outcome.SINGLE

    def _problem(self, key: bytes) -> str | None:
        state = self.stored.ledger.states.get(key)
        is_tie = isinstance(state, Verdict) and state.tie
        return LEVEL.problem if is_tie else self.stored.ledger.problem(key)
