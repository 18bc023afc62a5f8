"""The recorder of a judge whose calls may go in batches, and the transport that it needs."""

from collections.abc import Sequence
from pathlib import Path

from swapjudge.calls import Reply
from swapjudge.engine.batch.batch_then_online import BatchThenOnline
from swapjudge.engine.batch.contract import Batch, BatchOptions, bare_call
from swapjudge.engine.batch.online_trial import OnlineTrial
from swapjudge.engine.batch.transport import BatchTransport
from swapjudge.engine.contract import Call, Receipt, Transport
from swapjudge.judges.anthropic import Anthropic
from swapjudge.judges.anthropic_batches import AnthropicBatches
from swapjudge.judges.batch_terms import Mark
from swapjudge.judges.batches import RetryLimits
from swapjudge.judges.http import HttpJudge
from swapjudge.judges.openai_batches import OpenAIBatches
from swapjudge.report.text import count
from swapjudge.runner.recorder import JournalRecorder
from swapjudge.setup.judge import Setup
from swapjudge.setup.settings import SendSettings
from swapjudge.store.batches import batch_end_record, batch_id_record, batch_record


class BatchJournalRecorder(JournalRecorder):
    """Also writes each batch in the journal, from the intent to submit it until its end."""

    def transport_for(
        self, setup: Setup, settings: SendSettings, online: Transport, scratch: Path
    ) -> Transport:
        self._progress.is_steady = False
        judge = self._endpoint(setup)
        for words in self._ledger.batches.concessions.get(self._totals.judge.fingerprint, ()):
            judge.dialect.adapt(words)
        assert setup.timeout
        retry_limits = RetryLimits(setup.timeout, settings.retries, settings.max_outage)
        kind = AnthropicBatches if isinstance(judge.dialect, Anthropic) else OpenAIBatches
        options = BatchOptions(
            task="cancel" if settings.cancel_batches else "send" if settings.batch else "collect",
            wait=not settings.no_wait,
            retries=settings.retries,
            max_outage=settings.max_outage,
            answers={tag.strip(): answer.strip() for tag, answer in settings.batch_id.items()},
            scratch=scratch,
        )
        batches = BatchTransport(kind(judge, retry_limits, self.log), options, self._budget, self)
        if options.task == "send" and not (options.wait or self._totals.replies or self.batches):
            return OnlineTrial(online, batches)
        return BatchThenOnline(batches, online, self) if options.task == "collect" else batches

    @property
    def batches(self) -> list[Batch]:
        # Copied in one step, since the thread that shows progress asks too.
        return [b for b in list(self._ledger.batches.by_tag.values()) if b.judge == self._judge]

    @property
    def proven(self) -> bool:
        return self._totals.verdicts > 0

    def is_batched(self, key: bytes) -> bool:
        return key in self._ledger.batches.by_key

    def batch_call(self, call: Call, due: int) -> Call:
        cap, worst = self._pricing.cap_and_worst(call.key, call.size, due)
        return bare_call(call.key, call.size, worst, len(call.question.options), cap)

    def intend(self, tag: str, calls: Sequence[Call], mark: Mark, account: str) -> Batch:
        assert self._dialect
        record = batch_record(
            tag,
            calls,
            judge=self._judge,
            fingerprint=self._totals.judge.fingerprint,
            mark=list(mark),
            account=account,
            parameters=dict(self._dialect.parameters),
            concessions=list(self._dialect.concessions),
        )
        self._keep(record)
        self._journal.sync()
        return self._ledger.batches.by_tag[tag]

    def identified(self, batch: Batch, batch_id: str) -> None:
        self._keep(batch_id_record(batch.tag, batch_id))
        self.log(f"Batch {batch_id} holds {count(batch.size, 'call')}.", notable=True)

    def collected(self, batch: Batch, call: Call, reply: Reply) -> Receipt:
        self._ledger.batches.take(call.key)
        receipt = self.replied(call, reply, batch)
        self._journal.write()
        return receipt

    def ended(self, batch: Batch, *, maybe_billed: bool) -> None:
        self._keep(batch_end_record(batch.tag, maybe_billed=maybe_billed))

    def _endpoint(self, setup: Setup) -> HttpJudge:
        """Among replicas, the one that has the open batches."""
        accounts = {batch.account for batch in self.batches}
        judges = [judge for judge in setup.connect() if isinstance(judge, HttpJudge)]
        return max(judges, key=lambda judge: judge.account() in accounts)
