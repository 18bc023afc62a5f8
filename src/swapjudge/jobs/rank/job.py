"""`swapjudge rank`: rounds of pairs that the ratings so far make worth judging, up to a limit."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property, partial
from statistics import median
from typing import Self

import numpy as np

from swapjudge.engine.contract import Stop
from swapjudge.evidence import Ints
from swapjudge.flows import Answers, Ask, Flow, Round
from swapjudge.jobs.common.browse import pair_listing
from swapjudge.jobs.common.pair_items import problems_of
from swapjudge.jobs.common.pair_job import PairJob, PairResults
from swapjudge.jobs.rank.dry_run import RankDryRun, estimate_rank
from swapjudge.jobs.rank.history import sent_pairs
from swapjudge.jobs.rank.limits import batch_limit, check_limits, likely_calls
from swapjudge.jobs.rank.pairing import OPENING
from swapjudge.jobs.rank.report.summarize import summarize_rank
from swapjudge.jobs.rank.report.summary import RankSummary
from swapjudge.jobs.rank.schedule import Schedule
from swapjudge.jobs.rank.settings import RankSettings, RankState
from swapjudge.report.html.browser import browser_of_rows
from swapjudge.report.text import names
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.estimate import estimate
from swapjudge.runner.job import Findings, ResultLine
from swapjudge.runner.progress import Progress
from swapjudge.runner.run_info import run_info
from swapjudge.runner.session import Session
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import BOTH, PairTable

_CHOSEN = (
    "Models mostly met others of like strength, so compare them by a Bradley-Terry fit, and not "
    "by their shares of wins."
)


class RankJob(PairJob[RankSummary]):
    """Rates many models without a baseline. Reaching the limit is its normal end."""

    kind = "rank"
    settings_type = RankSettings
    waits_for_slow_calls = True  # a round is never chosen twice, so timing must not decide it

    def __init__(self, stored: StoredRun, table: PairTable) -> None:
        super().__init__(stored, table)
        self._state = stored.manifest.state(RankState)
        self._schedule: Schedule | None = None
        """Only while calls may be sent."""
        self._is_saved, self._in_batches = True, False
        self.max_calls = self._state.max_calls

    @classmethod
    def from_input(cls, session: Session, settings: RankSettings) -> Self:
        stored, note = session.stored, session.progress.note
        manifest = stored.manifest
        earlier = manifest.state(RankState)
        max_calls = settings.max_calls or earlier.max_calls
        if not session.is_dry_run:
            check_limits(manifest, max_calls)
        schedule = Schedule(stored, session.sources, settings, note)
        schedule.carry_over(is_same_input=schedule.input_hash == earlier.input, note=note)
        if not len(schedule.pairs.table):
            schedule.add_round()
        answers = schedule.answered.sum(axis=0)
        state = RankState(
            max_calls=max_calls,
            input=schedule.input_hash,
            answered=dict(
                zip(schedule.models, schedule.answered.sum(axis=1).tolist(), strict=True)
            ),
            prompts=len(answers),
            all_pairs=int((answers * (answers - 1) // 2).sum()),
        )
        manifest.keep(state)
        manifest.order = "random"
        job = cls(stored, schedule.pairs.table)
        job._schedule, job._in_batches = schedule, settings.batch
        return job

    @classmethod
    def from_folder(cls, stored: StoredRun) -> Self:
        job = super().from_folder(stored)
        job.pairs_by_judge[0] = sent_pairs(job.pairs)
        return job

    def save(self) -> None:
        if self._schedule:
            self._schedule.save()
        self._is_saved = True

    @cached_property
    def sequence(self) -> Ints:
        return np.arange(len(self.pairs.table))

    def flows(self) -> list[Flow]:
        return [self._flow()]

    def _flow(self) -> Flow:
        """What is stored comes first, as one round."""
        rows: Iterable[int] = range(len(self.pairs.table))
        while rows:
            if asks := [Ask(0, row, orders) for row in rows if (orders := self.pairs.planned(row))]:
                yield Round(asks, may_skip_late=True)
            rows = self._schedule.add_round() if self._schedule else ()
            self._is_saved &= not rows

    def describe(self, progress: Progress, answers: Answers) -> None:
        """No call goes out before its pair is on disk."""
        if not self._is_saved:
            self.save()
        if self._in_batches:
            self.max_calls = batch_limit(self.stored, self._state.max_calls)
        progress.unit = "calls"
        self._count(progress)

    def observe(self, ask: Ask, line: ResultLine, progress: Progress) -> Stop | None:
        self._count(progress)
        return super().observe(ask, line, progress)

    def _count(self, progress: Progress) -> None:
        progress.done = self.stored.ledger.replies
        likely = likely_calls(self.stored, self.max_calls) or len(self.pairs.table)
        progress.total = max(min(likely, len(BOTH) * self._state.all_pairs), progress.done)

    def is_finished(self, ended: bytearray) -> bool:
        return self.stored.ledger.replies >= self._state.replies

    def ending(self, stop: Stop | None, ended: bytearray) -> Stop | None:
        state, ledger, budget = self._state, self.stored.ledger, self.stored.manifest.budget
        is_limited = stop is not None and stop.status == "budget"
        if not self._is_saved and (is_limited or not stop):  # rounds that needed no call
            self.save()
        self._schedule, self.pairs_by_judge[0] = None, sent_pairs(self.pairs)
        vars(self).pop("sequence", None)
        if is_limited and (budget is None or ledger.usd <= budget):
            is_counted_out = state.max_calls and ledger.replies + len(BOTH) > state.max_calls
            state.ended_by = "max_calls" if is_counted_out else "budget"
            stop = self._if_left_out()
        elif not stop and all(ended):
            state.ended_by = "prompts"
        elif not stop:
            stop = Stop("failed", "Calls failed. The same command sends them again.")
        state.replies = ledger.replies
        self.stored.manifest.keep(state)
        return stop

    def _if_left_out(self) -> Stop | None:
        """The limit is no normal end if it kept a model off the board, such as a newcomer."""
        table, answered = self.pairs.table, self._state.answered
        played = Counter(table.models_a + table.models_b)
        enough = max(min(OPENING, median(played[model] for model in answered) / 2), 1)
        if left_out := [model for model, n in answered.items() if played[model] < min(enough, n)]:
            flag = "--max-calls" if self._state.ended_by == "max_calls" else "--budget"
            reason = f"{flag} was reached before {names(left_out)} could be rated."
            return Stop("budget", f"{reason} Raise it, and the same command goes on.")
        return None

    def forecast(self, session: Session, answers: JournalAnswers) -> RankDryRun:
        sample = estimate(session, self, answers)
        return estimate_rank(sample, self._state, self.stored.manifest.budget)

    def pair_results(self) -> PairResults:
        return super().pair_results()._replace(caution=_CHOSEN)

    def findings(self) -> Findings[RankSummary]:
        evidence = self.evidence
        info = run_info(self.stored, problems_of(self.pairs, evidence))
        summarize = partial(summarize_rank, evidence, self._state, info, self.report_settings)
        browser = browser_of_rows(pair_listing(self.panels))
        return Findings(summarize, self.has_result, browser)
