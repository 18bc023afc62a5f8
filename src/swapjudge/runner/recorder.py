"""Joins one judge's transport to the journal: sends what that lacks, and keeps what comes back."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from swapjudge.calls import CallError, Fault, Question, Reply, Usage
from swapjudge.engine.batch.contract import Batch
from swapjudge.engine.budget import Budget
from swapjudge.engine.contract import GRACE, Call, Receipt, Stop, Transport, request_size
from swapjudge.judges.dialect import Dialect
from swapjudge.prompts.answers import CUT_OFF, CUT_UNANSWERED
from swapjudge.prompts.reading import TRUNCATED
from swapjudge.report.text import plain
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.progress import Progress
from swapjudge.setup.call_pricing import CallPricing
from swapjudge.setup.judge import Setup
from swapjudge.store import records
from swapjudge.store.journal import Journal
from swapjudge.store.ledger import Ledger, is_wanting

# Replies in a row without a verdict that stop the run: before any verdict, and after one.
_UNUSABLE_AT_FIRST, _UNUSABLE_LATER = 20, 200
_REFUSALS = (Fault.FAIL, Fault.REJECTED, Fault.SETTINGS)
_CUT_SHORT = (TRUNCATED, CUT_OFF, CUT_UNANSWERED)


@dataclass(slots=True)
class _Waiter:
    outstanding: int
    done: Callable[[], None]


def _tell(waiters: Iterable[_Waiter]) -> None:
    """One of the calls that these wait for has ended."""
    for waiter in waiters:
        waiter.outstanding -= 1
        if not waiter.outstanding:
            waiter.done()


class JournalRecorder:
    """Gives one judge's calls to its transport, and writes what happens to them in the journal."""

    transport: Transport

    def __init__(
        self,
        judge: int,
        setup: Setup,
        answers: JournalAnswers,
        ledger: Ledger,
        journal: Journal,
        progress: Progress,
        budget: Budget,
    ) -> None:
        self._judge = judge
        self._dialect = setup.dialect
        self._answers = answers
        self._ledger = ledger
        self._totals = ledger.judges[judge]
        self._budget = budget
        self._pricing = CallPricing(self._totals, budget)
        self._caps = self._pricing.caps
        self._journal = journal
        self._progress = progress
        self.under_way: dict[bytes, list[_Waiter]] = {}
        self._untold: deque[list[_Waiter]] = deque()
        """Those who wait for the replies noted since the last commit."""
        self._given_up: set[bytes] = set()
        """Left pending, and not sent again by this command."""
        self.may_resend: Callable[[], bool] = lambda: True
        """Asked before a reply that was cut off is paid for again."""
        self._unusable = 0
        if self._dialect and self._totals.parameters is not None:
            for words in self._totals.concessions:
                self._dialect.adapt(words)
            self._dialect.settle(self._totals.parameters)

    def lacks(self, key: bytes) -> bool:
        """Whether asking for this call would send it."""
        return self._answers.is_due(key) and not (key in self.under_way or key in self._given_up)

    async def ask(
        self,
        keys: Sequence[bytes],
        questions: Callable[[], Sequence[Question]],
        done: Callable[[], None],
    ) -> bool:
        """Have these calls made, and call `done` once none of them is under way.

        `questions` gives one for each key, and is only called if needed. Waits while the engine
        is full; False means that the run has stopped.
        """
        waiter = _Waiter(0, done)
        lacking = []
        for index, key in enumerate(keys):
            if key in self.under_way:
                self.under_way[key].append(waiter)
            elif key not in self._given_up and self._answers.is_due(key):
                self.under_way[key] = [waiter]
                lacking.append(index)
            else:
                continue
            waiter.outstanding += 1
        if not waiter.outstanding:
            done()
        if not lacking:
            return not self.transport.stopped
        asked = questions()
        if not self._totals.replies:
            self._budget.unbilled_judges.add(self._judge)
        return await self.transport.submit([self.online_call(keys[i], asked[i]) for i in lacking])

    def sending(self, call: Call) -> None:
        if call.worst and not self._journal.error:
            self._journal.add(records.reserve_record(call))
            self._ledger.reserve(call.key, call.worst)

    def commit(self) -> bool:
        self._journal.write()
        if self._journal.error:
            reason = f"The journal cannot be written: {self._journal.error}."
            self.transport.stop(Stop("failed", reason), GRACE)
        while self._untold:
            _tell(self._untold.popleft())
        return not self._journal.error

    def replied(self, call: Call, reply: Reply, batch: Batch | None = None) -> Receipt:
        key, totals, dialect = call.key, self._totals, self._dialect
        if dialect and (totals.parameters is None or dialect.concessions != totals.concessions):
            self._keep_parameters(dialect, batch)
        cost, margin = self._pricing.cost(call, reply, batched=batch is not None)
        record = records.reply_record(call, reply, judge=self._judge, cost=cost)
        if batch:
            record["batch"] = batch.tag
        if margin:
            record["margin"] = margin
        verdict = totals.prompt.read(reply, len(call.question.options))
        if reply.finish == "length" and is_wanting(verdict):
            record["ceiling"], used = totals.judge.max_tokens, reply.usage or Usage()
            cap = call.question.cap
            if verdict in _CUT_SHORT and self._caps.can_grow(key, cap, used.input, used.output):
                record["resend"] = True
        if cost and cost > call.worst > 0 and totals.margin == 1 and not totals.output_past_cap:
            event = "A call cost more than its size and output cap allow; reserving more for each."
            self.log(event, notable=True)
        self._journal.add(record)
        self._ledger.add_reply(key, reply, record, verdict)
        self._progress.calls += 1
        self._budget.billed += cost or 0.0
        self._budget.unbilled_judges.discard(self._judge)
        charged = call.worst if cost is None else cost
        if "resend" in record:
            if not self.may_resend():
                self._finish(key, replied=False)
                return Receipt(charged, False)
            self.log(f"{key.hex()} was cut off at {call.question.cap:,} tokens; giving it more.")
            return Receipt(charged, False, self.online_call(key, call.question, call.size))
        if verdict.problem is None:
            self._unusable = 0
        elif not call.has_ended or reply.finish == "length":
            self._count_unusable(reply, verdict.problem)
        self._finish(key, replied=True, at_commit=not batch)  # only the engine commits each turn
        return Receipt(charged, verdict.problem is None)

    def errored(self, call: Call, error: CallError) -> Call | None:
        self._progress.errors += 1
        self._keep(records.error_record(call.key, error))
        key, question = call.key, call.question
        if error.fault in _REFUSALS and self._caps.heed(key, call.size, question.cap, str(error)):
            self.log(f"Sending {key.hex()} with another output cap after {error}")
            return replace(self.online_call(key, question, call.size), has_errored=call.has_errored)
        return None

    def closed(self, call: Call, failure: str | None) -> None:
        if failure is not None:
            self._keep(records.failure_record(call.key, failure))
            self.log(f"Giving up {call.key.hex()} after {failure}")
        self._finish(call.key, replied=False)

    def log(self, event: str, *, notable: bool = False) -> None:
        self._progress.log(event, notable=notable)

    def online_call(self, key: bytes, question: Question, size: int = 0) -> Call:
        """The call with its output cap, and its worst case at online prices."""
        size = size or request_size(question)
        if question.cap:  # that attempt keeps its own
            question = replace(question)
        question.cap, worst = self._pricing.cap_and_worst(key, size)
        has_errored, has_ended = key in self._ledger.errors, key in self._answers.repeats
        return Call(key, question, size, worst, has_errored, has_ended)

    def _keep_parameters(self, dialect: Dialect, batch: Batch | None) -> None:
        if self._totals.parameters is None:
            dialect.settle(batch.parameters if batch else dialect.parameters)
        self._keep(records.parameters_record(self._judge, dialect.parameters, dialect.concessions))

    def _keep(self, record: records.JournalLine) -> None:
        self._journal.keep(record)
        self._ledger.apply(record)

    def _finish(self, key: bytes, *, replied: bool, at_commit: bool = False) -> None:
        self._answers.repeats.discard(key)
        if not replied:
            self._given_up.add(key)
        waiters = self.under_way.pop(key, [])  # a batch may hold calls that nobody asks for
        if at_commit:
            self._untold.append(waiters)
        else:
            _tell(waiters)

    def _count_unusable(self, reply: Reply, problem: str) -> None:
        self._unusable += 1
        if self._unusable == (_UNUSABLE_LATER if self._totals.verdicts else _UNUSABLE_AT_FIRST):
            reason = (
                f"{self._unusable} replies in a row held no verdict ({problem}). "
                f"Expected: {self._totals.prompt.expected}. "
                f"The last reply: {plain(reply.text, 200)!r}"
            )
            if self._totals.judge.prompt.generates:
                reason = f"{self._unusable} replies in a row held no answer: {problem}."
            self.transport.stop(Stop("failed", reason, needs_change=True), GRACE)
