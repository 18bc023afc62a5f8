"""Sends a screen's rounds, and keeps the provider busy between them.

A round waits only so long for its last few calls. The screen then goes on as if they were lost,
and starts over from the journal once they have come. So the result never depends on timing.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby

from swapjudge.engine.contract import Stop
from swapjudge.report.text import count
from swapjudge.runs.results import LineStream
from swapjudge.runs.screen.board import Board
from swapjudge.runs.screen.plan import Plan
from swapjudge.runs.screen.walk import Ask, Ground, Walk
from swapjudge.runs.sender import Sender
from swapjudge.runs.session import Session

# The silence after which a round's last calls are late: seconds, plus so many usual replies.
_PATIENCE, _USUAL_REPLIES = 2.0, 4
_FEW_CALLS = 32


class Dispatch:
    def __init__(self, session: Session, ground: Ground, plan: Plan) -> None:
        self.stop: Stop | None = None
        self._session, self._ground, self._plan = session, ground, plan
        self._board = Board(session.progress)
        self._results = LineStream(session.stored.folder.results)
        self._passed_over: set[bytes] = set()
        self._flying: set[bytes] = set()
        self._changed = asyncio.Event()
        self._replies, self._seconds = [0, 0], [0.0, 0.0]
        self._walk = self._new_walk()

    def has_work(self) -> bool:
        while self._walk.step():
            pass
        if self._walk.screen.round:
            self._board.tally(self._walk)
        return self._walk.screen.round is not None

    async def send(self, senders: Sequence[Sender]) -> None:
        while True:
            senders[0].commit()  # a step reads the calls' costs from the journal
            walk = self._walk
            if self._late_replies():
                self._walk = self._new_walk()
            elif walk.step():
                await asyncio.sleep(0)  # a long replay must not keep replies waiting
            elif walk.screen.round:
                if not await self._see_through(walk, senders[walk.judge]):
                    return
            elif not self._flying.isdisjoint(walk.guessed):
                self._board.await_late()
                await self._silence(None)
            else:
                return

    def flush(self) -> None:
        """From another thread. A report on the running screen must know what it passed over."""
        self._results.flush()
        stored = self._session.stored
        if stored.manifest.job["passed_over"] != self._plan.passed_over:
            self._plan.keep(stored)
            with suppress(OSError):  # the journal tells of a full disk
                stored.manifest.write(stored.folder)

    def _new_walk(self) -> Walk:
        is_due = [backlog.lacks for backlog in self._session.backlogs]
        return Walk(self._ground, self._passed_over, is_due)

    def _late_replies(self) -> int:
        walk = self._walk
        return sum(not walk.is_pending(key, judge) for key, judge in walk.guessed.items())

    async def _see_through(self, walk: Walk, sender: Sender) -> bool:
        """Send the open round, and wait for as much of it as is needed. False: the run stops."""
        self._board.show(walk)
        asks = walk.asks + walk.ahead
        walk.note(asks)
        for row, group in groupby(asks, lambda ask: ask.row):
            if not await self._ask(walk, sender, row, list(group)):
                return False
            if walk.guessed and 2 * self._late_replies() > len(walk.guessed):
                return True  # the round rests on guesses that are now known

        awaited = walk.awaited()
        while not self._flying.isdisjoint(awaited):
            if await self._silence(self._patience(walk.judge)) and self._may_pass_over(walk):
                break
        if sender.carrier.stopped:
            return False
        if late := walk.awaited():
            if not self._may_pass_over(walk):
                return False
            self._passed_over |= late
            self._plan.passed_over = sorted({*self._plan.passed_over, *map(bytes.hex, late)})
            self._session.progress.log(f"Going on without {count(len(late), 'late call')}.")
        return True

    async def _ask(self, walk: Walk, sender: Sender, row: int, asks: list[Ask]) -> bool:
        judge, keys = walk.judge, [ask.key for ask in asks]
        new = set(filter(self._session.backlogs[judge].lacks, keys)) - self._flying
        if not new and self._flying.isdisjoint(keys):
            return True
        limit = self._plan.max_calls
        if new and limit is not None and not await self._has_room(len(new), limit):
            reason = f"--max-calls {limit} is reached. Raise it to go on."
            self.stop = Stop("budget", reason)
            return False
        self._flying |= new
        questions = partial(walk.comparisons[judge].questions, row, tuple(a.order for a in asks))
        done = partial(self._finished, walk, judge, row, new, time.monotonic())
        return await sender.ask(keys, questions, done)

    async def _has_room(self, calls: int, limit: int) -> bool:
        """A call under way may yet come to nothing, or be counted as a reply already."""
        accounts = self._session.stored.ledger.accounts
        while sum(account.replies for account in accounts) + len(self._flying) + calls > limit:
            if not self._flying:
                return False
            await self._silence(None)
        return True

    def _finished(self, walk: Walk, judge: int, row: int, keys: set[bytes], began: float) -> None:
        self._flying -= keys
        self._changed.set()
        self._board.count(sum(not walk.is_pending(key, judge) for key in keys))
        line = walk.result_line(judge, row)
        if line["outcome"] != "pending":
            self._results.append(line)
            self._replies[judge] += 1
            self._seconds[judge] += time.monotonic() - began

    async def _silence(self, seconds: float | None) -> bool:
        """Whether this long goes by without any call ending."""
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()
        return not self._changed.is_set()

    def _patience(self, judge: int) -> float | None:
        if self._session.settings.batch or self._session.stored.ledger.batches.by_tag:
            return None
        return _PATIENCE + _USUAL_REPLIES * self._seconds[judge] / max(self._replies[judge], 1)

    def _may_pass_over(self, walk: Walk) -> bool:
        """Not so many that the provider is more likely down, or merely slow."""
        late = len(walk.awaited())
        if not self._replies[walk.judge] and not self._session.progress.errors:
            return False
        answered = walk.calls + len(walk.asks) - late
        is_few = late <= max(len(walk.asks) / 2, _FEW_CALLS)
        return is_few and late + len(walk.guessed) <= answered
