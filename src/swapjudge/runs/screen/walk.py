"""Takes the screening rule through its rounds, as far as the journal can answer them."""

from collections.abc import Callable, Container, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from swapjudge.calls import Verdict
from swapjudge.evidence import Bools
from swapjudge.runs.comparison import Comparison, pass_of
from swapjudge.runs.results import result_of
from swapjudge.runs.screen.costs import CallCosts
from swapjudge.runs.screen.field import Field
from swapjudge.screening.design import Design
from swapjudge.screening.rounds import STAGES, Calls, Feedback, Stage
from swapjudge.screening.rule import Screen
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import BOTH, Orders
from swapjudge.swap import Pass

_FIRST_SCORES = {Pass.FIRST: 1.0, Pass.SECOND: 0.0, Pass.TIE: 0.5}
_SINGLE: tuple[Orders, Orders] = ((0,), (1,))


class Ask(NamedTuple):
    row: int
    order: int
    key: bytes


@dataclass(frozen=True)
class Ground:
    """What every walk through one screen shares."""

    stored: StoredRun
    field: Field
    design: Design
    costs: CallCosts


class Walk:
    """A pending call in `passed_over` counts as lost. `is_due` marks those to be sent again."""

    def __init__(
        self,
        ground: Ground,
        passed_over: Container[bytes],
        is_due: Sequence[Callable[[bytes], bool]] = (),
    ) -> None:
        self.ground = ground
        self.screen = Screen(ground.design)
        self.comparisons = [self._blank(judge) for judge in range(1 + ground.design.screener)]
        """For each judge. A row's orders are those that were asked for."""
        self.stages: list[dict[int, Stage]] = [{} for _ in self.comparisons]
        """For each judge: the last stage that asked for a row."""
        self.checked: set[int] = set()
        self.stage_calls = dict.fromkeys(STAGES, 0)
        """Pairs with the same texts share their calls, which count once."""
        self.guessed: dict[bytes, int] = {}
        """The calls that were passed over, with their judges."""
        self.rounds = 0
        self._passed_over = passed_over
        self._is_due = is_due
        self._counted: set[bytes] = set()
        self._open_round()

    @property
    def calls(self) -> int:
        return len(self._counted)

    def is_pending(self, key: bytes, judge: int) -> bool:
        is_due = self._is_due and self._is_due[judge](key)
        return is_due or key not in self.ground.stored.ledger.settled

    def awaited(self) -> set[bytes]:
        """The calls that the open round still needs."""
        keys = {ask.key for ask in self.asks if self.is_pending(ask.key, self.judge)}
        return {key for key in keys if key not in self._passed_over}

    def step(self) -> bool:
        """Move on to the next round, if this one has its replies."""
        if not self.screen.round or self.awaited():
            return False
        self.note(self.asks)
        feedback = self._feedback()
        for place in np.flatnonzero(feedback.picks == Pass.PENDING):
            self.guessed[self.asks[place].key] = self.judge
            feedback.picks[place] = Pass.FAILED
        self.screen.record(feedback)
        self._open_round()
        return True

    def finish(self, *, last: bool) -> None:
        """Go as far as possible, and take in what there is of the round that is then open.

        `last`: a limit allows no more calls.
        """
        while self.step():
            pass
        if not self.screen.round:
            return
        self.screen = self.screen.branch(self._feedback(), last=last)
        has_ended = self.screen.result().status == "complete"
        unwanted = self.asks + self.ahead if has_ended else self.ahead
        self.note([] if has_ended else self.asks)
        self.note([ask for ask in unwanted if not self.is_pending(ask.key, self.judge)])

    def note(self, asks: Sequence[Ask]) -> None:
        """Make these calls of the open round part of their pairs."""
        orders, stages = self.comparisons[self.judge].table.orders, self.stages[self.judge]
        for row, order, _ in asks:
            orders[row] = _SINGLE[order] if orders[row] in ((), _SINGLE[order]) else BOTH
            stages[row] = self.stage

    def result_line(self, judge: int, row: int) -> dict[str, Any]:
        comparison = self.comparisons[judge]
        line = result_of(comparison, row, comparison.keys(row, comparison.planned(row)))
        own = {"stage": self.stages[judge].get(row), "judge": comparison.account.judge.name}
        for name in own.keys() & line.keys():  # the input's own fields
            line[f"input_{name}"] = line.pop(name)
        return line | own

    def reached(self, judge: int) -> Bools:
        rows = np.zeros(len(self.ground.field.table), dtype=bool)
        rows[list(self.stages[judge])] = True
        return rows

    def _blank(self, judge: int) -> Comparison:
        table = copy(self.ground.field.table)
        table.orders = [()] * len(table)
        return Comparison(self.ground.stored, table, judge)

    def _open_round(self) -> None:
        now = self.screen.round
        if now is None:
            return
        self.rounds += 1
        self.stage, self.judge = now.stage, int(now.screener)
        self.asks, self.ahead = self._asks(now.calls), self._asks(now.ahead)
        if now.stage == "check":
            self.checked.update(ask.row for ask in self.asks)

    def _asks(self, calls: Calls) -> list[Ask]:
        keys = self.comparisons[self.judge].keys
        rows, orders = self.ground.field.rows(calls).tolist(), calls.b_first.astype(int).tolist()
        return [
            Ask(row, order, *keys(row, _SINGLE[order]))
            for row, order in zip(rows, orders, strict=True)
        ]

    def _feedback(self) -> Feedback:
        settled = self.ground.stored.ledger.settled
        picks, scores = np.full(len(self.asks), Pass.PENDING), np.zeros(len(self.asks))
        new = []
        for place, (_, order, key) in enumerate(self.asks):
            if self.is_pending(key, self.judge):
                continue
            state = settled.get(key)
            picks[place] = pick = pass_of(state)
            if isinstance(state, Verdict) and pick in _FIRST_SCORES:
                first = _FIRST_SCORES[pick] if state.probability is None else state.probability
                scores[place] = 1 - first if order else first
            if key not in self._counted:
                self._counted.add(key)
                new.append(key)
        self.stage_calls[self.stage] += len(new)
        usd, lost_usd = self.ground.costs.of(new)
        return Feedback(picks=picks, scores=scores, usd=usd, lost_usd=lost_usd)
