"""A screen as one flow: the screening rule's rounds, in terms of pairs and their calls."""

from collections.abc import Sequence
from copy import copy
from itertools import groupby
from operator import itemgetter

import numpy as np

from swapjudge.calls import Verdict
from swapjudge.evidence import Bools
from swapjudge.flows import Answers, Ask, Flow, Round
from swapjudge.jobs.common.pair_items import PairItems, pass_of
from swapjudge.jobs.screen.grid import CandidateGrid
from swapjudge.jobs.screen.rule.design import Design
from swapjudge.jobs.screen.rule.rounds import STAGES, Calls, Feedback, Stage
from swapjudge.jobs.screen.rule.screen import Screen
from swapjudge.swap import Pass

_FIRST_SCORES = {Pass.FIRST: 1.0, Pass.SECOND: 0.0, Pass.TIE: 0.5}


class ScreenReplay:
    """Takes the screening rule through its rounds, and notes which pairs each one asked for."""

    def __init__(self, grid: CandidateGrid, design: Design, judges: Sequence[PairItems]) -> None:
        self.grid, self.design = grid, design
        self.screen = Screen(design)
        self.items_by_judge = [_unasked(pairs) for pairs in judges]
        """For each judge. A row's orders are those that were asked for."""
        self.stages: list[dict[int, Stage]] = [{} for _ in judges]
        """For each judge: the last stage that asked for a row."""
        self.checked: set[int] = set()
        self.stage_calls = dict.fromkeys(STAGES, 0)
        """Pairs with the same texts share their calls, which count once."""
        self.has_gaps = False
        """Whether it went on without calls that are still due."""
        self._counted: set[bytes] = set()

    @property
    def calls(self) -> int:
        return len(self._counted)

    def flow(self) -> Flow:
        while now := self.screen.round:
            self.stage, self.judge = now.stage, int(now.screener)
            self.asks, self.ahead = self._asks(now.calls), self._asks(now.ahead)
            if now.stage == "check":
                self.checked.update(ask.row for ask in self.asks)
            feedback = self._feedback((yield Round(self.asks, self.ahead, may_skip_late=True)))
            self.note(self.asks)
            skipped = feedback.picks == Pass.PENDING
            self.has_gaps |= bool(skipped.any())
            feedback.picks[skipped] = Pass.FAILED
            self.screen.record(feedback)

    def finish(self, answers: Answers, *, last: bool) -> None:
        """Take in what there is of the round that is open. `last`: a limit allows no more calls."""
        if not self.screen.round:
            return
        self.screen = self.screen.branch(self._feedback(answers), last=last)
        has_ended = self.screen.result().status == "complete"
        self.note([] if has_ended else self.asks)
        for ask in self.asks + self.ahead if has_ended else self.ahead:
            states = zip(ask.orders, answers.to(ask), strict=True)
            if answered := tuple(order for order, state in states if state is not None):
                self.note([Ask(ask.judge, ask.row, answered)])

    def note(self, asks: Sequence[Ask]) -> None:
        """Make these calls of the open round part of their pairs."""
        orders, stages = self.items_by_judge[self.judge].table.orders, self.stages[self.judge]
        for ask in asks:
            orders[ask.row] = ask.orders if len({*orders[ask.row], *ask.orders}) == 1 else (0, 1)
            stages[ask.row] = self.stage

    def reached(self, judge: int) -> Bools:
        rows = np.zeros(len(self.grid.table), dtype=bool)
        rows[list(self.stages[judge])] = True
        return rows

    def _asks(self, calls: Calls) -> list[Ask]:
        rows, orders = self.grid.rows(calls).tolist(), calls.b_first.astype(int).tolist()
        by_row = groupby(zip(rows, orders, strict=True), itemgetter(0))
        return [Ask(self.judge, row, tuple(map(itemgetter(1), both))) for row, both in by_row]

    def _feedback(self, answers: Answers) -> Feedback:
        keys_of, picks, scores, new = self.items_by_judge[self.judge].keys, [], [], []
        for ask in self.asks:
            keys = keys_of(ask.row, ask.orders)
            for order, key, state in zip(ask.orders, keys, answers.to(ask), strict=True):
                picks.append(pick := pass_of(state))
                scores.append(0.0)
                if isinstance(state, Verdict) and pick in _FIRST_SCORES:
                    first = _FIRST_SCORES[pick] if state.probability is None else state.probability
                    scores[-1] = 1 - first if order else first
                if state is not None and key not in self._counted:
                    self._counted.add(key)
                    new.append(key)
        self.stage_calls[self.stage] += len(new)
        usd, lost_usd = answers.cost(new)
        return Feedback(
            picks=np.array(picks, dtype=int), scores=np.array(scores), usd=usd, lost_usd=lost_usd
        )


def _unasked(pairs: PairItems) -> PairItems:
    blank = copy(pairs)
    blank.table = copy(pairs.table)
    blank.table.orders = [()] * len(pairs.table)
    return blank
