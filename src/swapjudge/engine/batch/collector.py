"""Takes an ended batch's results into the journal, each once."""

from swapjudge.calls import CallError, Fault, Reply
from swapjudge.engine.batch.context import BatchContext
from swapjudge.engine.batch.contract import Batch
from swapjudge.engine.contract import Call, Stop
from swapjudge.engine.rejections import stop_for
from swapjudge.judges.batch_terms import BatchResult, Status

# Rejections, in a batch without one reply, that put even proven settings in doubt.
_REJECTIONS = 100


class BatchUnknownError(Exception):
    """What became of a batch cannot be found out, so only the user can say."""


class Collector:
    """Downloads one ended batch, records its replies, and puts back the calls that got none."""

    def __init__(self, context: BatchContext, batch: Batch, status: Status) -> None:
        self._context = context
        self._batch = batch
        self._status = status
        self._rejected: list[tuple[Call, str]] = []

    async def run(self) -> None:
        context, batch, status = self._context, self._batch, self._status
        succeeded = await context.api.download(status, self._take)
        if not context.recorder.commit():
            return
        if succeeded < status.succeeded:
            raise BatchUnknownError(
                f"its results hold {succeeded:,} of {status.succeeded:,} replies"
            )
        # Every success is accounted for, so the calls that are left were neither made nor billed.
        # That counts against their retries only where sending them again might never end.
        if not (succeeded or status.cancelled or status.refusal):
            for call in list(batch.calls.values()):
                self._errored(call, CallError(Fault.RETRY, "the batch expired before this call"))
        self._judge_rejections()
        context.end(batch)
        event = f"Collected {batch.id}: {succeeded:,} of {batch.size:,} calls succeeded."
        context.recorder.log(event, notable=status.refusal is None)
        await context.api.tidy(status)

    def _take(self, item: BatchResult) -> None:
        context, batch = self._context, self._batch
        tag, _, key = item.custom_id.partition("-")
        if tag != batch.tag:
            raise BatchUnknownError(f"{batch.id} holds the results of other requests")
        try:
            call = batch.calls[bytes.fromhex(key)]
        except (KeyError, ValueError):
            return  # collected before
        if item.status is None or not context.recorder.commit():
            return
        outcome = context.read(item.status, item.payload, batch, call.question.cap)
        if isinstance(outcome, Reply):
            receipt = context.recorder.collected(batch, call, outcome)
            context.budget.settle(call.worst, receipt.charged, batched=True)
            if receipt.again:
                context.pending.put_back(call.key)
            else:
                context.pending.discard(call.key)
        else:
            self._errored(call, outcome)

    def _errored(self, call: Call, error: CallError) -> None:
        context = self._context
        has_other_cap = context.recorder.errored(call, error) is not None
        context.settle([call], maybe_billed=error.maybe_billed)
        if has_other_cap or error.fault is Fault.ADAPTED:
            context.pending.put_back(call.key)
        elif error.fault is Fault.FAIL:
            context.pending.close(call, str(error))
        elif error.fault is Fault.REJECTED:
            self._rejected.append((call, str(error)))
        elif stop := stop_for(error):
            context.halt(stop)
        else:
            context.pending.retry(call.key, context.options.retries)

    def _judge_rejections(self) -> None:
        """A rejection of unknown cause is the call's own fault only if other calls succeed."""
        context, rejected = self._context, self._rejected
        if self._status.succeeded or (context.recorder.proven and len(rejected) < _REJECTIONS):
            for call, message in rejected:
                context.pending.close(call, message)
        elif rejected:
            reason = f"The server rejected {len(rejected):,} calls. It said: {rejected[-1][1]}"
            context.halt(Stop("failed", reason, needs_change=True))
