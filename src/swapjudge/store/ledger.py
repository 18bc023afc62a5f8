"""What the journal adds up to: each call's verdict, and the money spent."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from swapjudge.calls import Failure, Reply, Usage, Verdict
from swapjudge.judges.dialect import MALFORMED
from swapjudge.prompts.answers import CUT_OFF
from swapjudge.prompts.prompt import Prompt
from swapjudge.prompts.reading import TRUNCATED
from swapjudge.read_ahead import in_blocks
from swapjudge.store.batches import OpenBatches
from swapjudge.store.call_states import CallStates
from swapjudge.store.journal_reader import read_journal
from swapjudge.store.manifest import JudgeRecord
from swapjudge.store.records import JournalLine, reply_in
from swapjudge.store.reply_spool import ReplySpool

_RECENT_REPLIES = 1000  # that the output cap is learned from: enough to show rare long ones
_BYTES_PER_TOKEN = 3  # of a reply without usage
_NEARLY_ALL = 0.95  # of the output cap, as servers count a few tokens differently
_LINES_AT_ONCE = 100
_Reading = tuple[Reply, Verdict]


@dataclass(slots=True)
class CallCost:
    """Dollars, over all attempts at one call."""

    billed: float = 0.0
    unbilled: float = 0.0
    """The worst case of replies that came without a bill."""
    lost: float = 0.0
    """The worst case of attempts that brought no reply, and may have been billed."""


class Cut(NamedTuple):
    """A reply that the output cap cut short of a verdict. All in tokens; 0 where not reported."""

    cap: int
    input: int
    output: int
    ceiling: int
    """Above `cap` where the server allowed no more; 0 if the cap was fixed, as in release 0.1."""

    @property
    def is_by_server(self) -> bool:
        """The server's own limit ended it, and so a higher --max-tokens would not help."""
        return (self.output or self.cap) < _NEARLY_ALL * self.ceiling


class JudgeTotals:
    """Adds up one judge's replies: their number, tokens and cost."""

    def __init__(self, judge: JudgeRecord) -> None:
        self.judge = judge
        self.prompt = Prompt(judge.prompt)
        self.parameters: dict[str, Any] | None = None
        self.concessions: list[str] = []
        """What the server refused and was spared, as `Dialect.adapt` takes it."""
        self.replies = 0
        self.verdicts = 0
        self.usd = 0.0
        self.margin = 1.0
        """Worst cases are multiplied by this, once the server has billed past one."""
        self.output_past_cap = 0
        """The longest reply that the server billed in spite of a lower output cap."""
        self.cuts: dict[bytes, Cut] = {}
        """The calls whose last reply was cut off."""
        self.was_cut = False
        self.longest_output = 0
        """In tokens, as far as the output cap allowed."""
        self.recent_outputs: deque[int] = deque(maxlen=_RECENT_REPLIES)
        """The tokens that each of the latest replies needed."""
        self.served: defaultdict[str | None, int] = defaultdict(int)
        self.usage = Usage()

    def add(self, key: bytes, reply: Reply, record: JournalLine, verdict: Verdict) -> None:
        self.replies += 1
        self.served[reply.model] += 1
        usage, cap = reply.usage, record["max_tokens"]
        if usage:
            self.usage.add(usage)
            if usage.output > self.longest_output:
                self.longest_output = max(self.longest_output, min(usage.output, cap))
            if usage.output > cap:
                self.output_past_cap = max(self.output_past_cap, usage.output)
        if "margin" in record:
            self.margin = max(self.margin, record["margin"])
        needed = usage.output if usage else len(reply.text) // _BYTES_PER_TOKEN
        if self.cuts and (earlier := self.cuts.pop(key, None)) and not usage:
            needed = max(needed, earlier.cap)
        if verdict.problem is None:
            self.verdicts += 1
        if reply.finish == "length" and is_wanting(verdict):
            tokens = usage or Usage()
            ceiling = cap if "resend" in record else record.get("ceiling", 0)
            self.cuts[key] = Cut(cap, tokens.input, tokens.output, ceiling)
            self.was_cut |= verdict is TRUNCATED
            if verdict is not CUT_OFF:
                needed = 2 * (tokens.output or cap)  # a guess, since its end was not seen
        self.recent_outputs.append(needed)


class Ledger:
    """The state of every call and the money spent, from the journal's lines so far."""

    def __init__(self, judges: Sequence[JudgeRecord], *, keeps_costs: bool = False) -> None:
        self.judges = [JudgeTotals(judge) for judge in judges]
        """Of the replies that this folder paid for."""
        self.reused: dict[int, JudgeTotals] = {}
        """For each judge that has any: of those from other folders, at what they cost there."""
        self.states = CallStates()
        self.errors: dict[bytes, str] = {}
        """The last error of each call that is still pending."""
        self.damaged_lines: list[int] = []
        self.batches = OpenBatches()
        self.costs: defaultdict[bytes, CallCost] = defaultdict(CallCost)
        """Empty without `keeps_costs`, since a million calls would take much memory."""
        self.spool = ReplySpool() if any(judge.prompt.generates for judge in judges) else None
        """Where a model generates: the reply that each call's state comes from."""
        self._keeps_costs = keeps_costs
        self._reserved: dict[bytes, float] = {}
        self._lost = 0.0

    @property
    def usd(self) -> float:
        return sum(totals.usd for totals in self.judges)

    @property
    def replies(self) -> int:
        return sum(totals.replies for totals in self.judges)

    @property
    def reused_replies(self) -> int:
        return sum(totals.replies for totals in self.reused.values())

    @property
    def unconfirmed_usd(self) -> float:
        return self._lost + sum(self._reserved.values())

    def problem(self, key: bytes) -> str | None:
        """Why a call has no verdict, if that is known."""
        state = self.states.get(key)
        if state is None:
            return self.errors.get(key)
        return state.message if isinstance(state, Failure) else state.problem

    def replay(self, journal: Path) -> None:
        """Adds up a journal. Reading a block's verdicts before adding them is quicker."""
        number = 0
        for records in in_blocks(read_journal(journal), _LINES_AT_ONCE):
            readings = [self._read(r) if r.get("type") == "reply" else None for r in records]
            for record, reading in zip(records, readings, strict=True):
                number += 1
                try:
                    self.apply(record, reading)
                except MALFORMED:
                    self.damaged_lines.append(number)

    def _read(self, record: JournalLine) -> _Reading | None:
        try:
            reply, prompt = reply_in(record), self.judges[record["judge"]].prompt
            return reply, prompt.read(reply, record.get("options", 2))
        except MALFORMED:
            return None

    def apply(self, record: JournalLine, reading: _Reading | None = None) -> None:
        """Takes in one line. That of a reply needs its `reading`: the reply and its verdict."""
        kind = record["type"]
        if kind == "reply":
            if reading is None:
                raise ValueError("no reply can be read in it")
            key, (reply, verdict) = bytes.fromhex(record["key"]), reading
            self.add_reply(key, reply, record, verdict)
            if "batch" in record:
                self.batches.take(key)
        elif kind == "reserve":
            self.reserve(bytes.fromhex(record["key"]), float(record["usd"]))
        elif kind == "error":
            key = bytes.fromhex(record["key"])
            self.errors[key] = str(record["message"])
            self._release(key, maybe_billed=record["maybe_billed"])
            self.batches.take(key)
        elif kind == "failure":
            self._add_failure(bytes.fromhex(record["key"]), str(record["message"]))
        elif kind == "parameters":
            totals = self.judges[record["judge"]]
            totals.parameters = dict(record["parameters"])
            totals.concessions = list(record.get("concessions", ()))
        elif kind == "batch":
            self._add_batch(record)
        elif kind == "batch_id":
            self.batches.by_tag[record["tag"]].id = str(record["id"])
        elif kind == "batch_end":
            for key in self.batches.end(record["tag"]):
                self._release(key, maybe_billed=record["maybe_billed"])

    def reserve(self, key: bytes, usd: float) -> None:
        # An earlier attempt that never reported back was in flight when the process died.
        if key in self._reserved:
            self._release(key, maybe_billed=True)
        self._reserved[key] = usd

    def add_reply(self, key: bytes, reply: Reply, record: JournalLine, verdict: Verdict) -> None:
        totals = self.judges[record["judge"]]
        if "reused" in record:
            self._add_reused(key, reply, record, verdict)
        else:
            self._charge(totals, key, reply, record)
            totals.add(key, reply, record, verdict)
        self.errors.pop(key, None)
        if verdict.problem and is_verdict(earlier := self.states.get(key)):
            if earlier != CUT_OFF:
                totals.cuts.pop(key, None)
        elif "resend" not in record:
            self.states[key] = verdict
            if self.spool:
                self.spool.add(key, reply)

    def _add_reused(self, key: bytes, reply: Reply, record: JournalLine, verdict: Verdict) -> None:
        judge, cost = record["judge"], record["reused"] or 0.0
        own = self.judges[judge]
        if judge not in self.reused:
            self.reused[judge] = JudgeTotals(own.judge)
        totals = self.reused[judge]
        totals.add(key, reply, record, verdict)
        totals.usd += cost
        own.served[reply.model] += 1
        own.recent_outputs.append(totals.recent_outputs[-1])
        own.cuts.pop(key, None)
        if verdict is CUT_OFF:
            own.cuts[key] = totals.cuts[key]
        if self._keeps_costs:  # so a job that plans by cost makes the same plan, with or without
            self.costs[key].billed += cost

    def _add_failure(self, key: bytes, message: str) -> None:
        self.errors.pop(key, None)
        for totals in self.judges:
            totals.cuts.pop(key, None)
        if not is_verdict(self.states.get(key)):
            self.states[key] = Failure(message)

    def _add_batch(self, record: JournalLine) -> None:
        # A judge whose batches brought nothing may have been dropped from the run since.
        judges = [totals.judge for totals in self.judges]
        price = judges[record["judge"]].batch_price if record["judge"] < len(judges) else None
        for call in self.batches.add(record, price).calls.values():
            self.reserve(call.key, call.worst)

    def _release(self, key: bytes, *, maybe_billed: bool) -> None:
        reserved = self._reserved.pop(key, 0.0)
        if maybe_billed:
            self._lost += reserved
            if self._keeps_costs:
                self.costs[key].lost += reserved

    def _charge(self, totals: JudgeTotals, key: bytes, reply: Reply, record: JournalLine) -> None:
        """A reply from before a price was known counts at today's; one without usage, at worst."""
        cost, price = record.get("cost"), totals.judge.price
        if cost is None and "batch" in record:
            price = totals.judge.batch_price
        if cost is None and price and reply.usage:
            cost = price.cost(reply.usage)
        reserved, unbilled = self._reserved.pop(key, None), 0.0
        if cost is not None:
            totals.usd += cost
        elif price:
            unbilled = reserved or price.worst(record["size"], record["max_tokens"])
            self._lost += unbilled
        if self._keeps_costs:
            self.costs[key].billed += cost or 0.0
            self.costs[key].unbilled += unbilled


def is_wanting(verdict: Verdict) -> bool:
    """Whether a longer reply would have been a better one, if this one was cut off."""
    return verdict.problem is not None or verdict is CUT_OFF


def is_verdict(state: Verdict | Failure | None) -> bool:
    return isinstance(state, Verdict) and state.problem is None
