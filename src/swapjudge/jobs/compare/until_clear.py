"""`--until-clear` as one flow: a round of calls for each look."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from swapjudge.calls import Verdict
from swapjudge.engine.contract import Stop
from swapjudge.evidence import Bools, Evidence, Ints
from swapjudge.flows import Answers, Ask, Flow, Round
from swapjudge.jobs.common.pair_items import PairItems, pass_of
from swapjudge.jobs.compare.looks import Looks, StopRule
from swapjudge.report.early_stop import Stopping, points
from swapjudge.report.savings import Forecast, OpenMatchups
from swapjudge.report.text import count, percent
from swapjudge.runner.job import Outlook
from swapjudge.stats import scores
from swapjudge.stats.estimates import ALPHA
from swapjudge.stats.power import ASSUMED_CONSISTENCY, ScoreSpread
from swapjudge.stats.sequential import FIRST_LOOK
from swapjudge.swap import Outcome, Pass

_LOOKS_IN_A_BATCH = 6  # a round may take a day, so each goes about four times as far as the last
_LOOKS_TO_JOIN = 2  # so few looks at the end go with the round before them
_NEWS = 0.1  # the share of the awaited pairs that must end before held calls are thought over
_CALLS_FAILED = (
    "Calls failed, and the next look needs them. The same command sends them again; without "
    "--until-clear, the report does without them."
)


class LookByLook:
    """Sends each matchup's pairs until a look stops it. `looks` is as the latest flow left it."""

    in_batches = False
    """Changes when calls go out, and not where the looks fall."""

    def __init__(self, pairs: PairItems, sequence: Ints, rule: StopRule) -> None:
        self._pairs, self._sequence, self._rule = pairs, sequence, rule
        self._stored = pairs.evidence()
        self._is_told = np.zeros(len(sequence), dtype=bool)
        self._start(None)

    def _start(self, limit: int | None) -> None:
        stored = self._stored
        self.looks = Looks(stored, self._sequence, self._rule, self._pairs.stored.manifest.order)
        is_planned = (stored.passes != Pass.UNPLANNED) | stored.identical[:, None]
        self._passes = np.where(is_planned, Pass.PENDING, stored.passes).astype(np.int8)
        self._probability = np.full_like(stored.probability, np.nan)
        self.has_ended = np.zeros(len(stored), dtype=bool)
        """The pairs whose answers the flow has taken in."""
        self._allowed = np.zeros(len(stored), dtype=bool)
        self._allowed[self._sequence[:limit]] = True

    def flow(self, limit: int | None = None) -> Flow:
        self._start(limit)
        looks = self.looks
        answers = yield Round(())  # only to be given the answers
        while looks.goes_on.any():
            needed = looks.counted() & ~self.has_ended
            asks = list(self._asks(needed))
            if self.in_batches:
                yield Round(asks, list(self._asks(self._rest_of_round())))
            else:
                yield Round(asks, meanwhile=self._past_the_look(answers))
            if self._take_in(needed, answers):
                return  # the limit holds some back
            looks.take(self._evidence_so_far())

    def _asks(self, rows: Bools) -> Iterator[Ask]:
        wanted = rows & self._allowed & ~self._stored.identical
        return map(self._pairs.ask, map(int, self._sequence[wanted[self._sequence]]))

    def _take_in(self, rows: Bools, answers: Answers) -> int:
        """Returns how many of these pairs have yet to end."""
        waiting = np.flatnonzero(rows & ~self.has_ended)
        for row in waiting.tolist():
            ask = self._pairs.ask(row)
            states = answers.to(ask)
            if None in states:
                continue
            self.has_ended[row] = True
            self._passes[row] = Pass.UNPLANNED
            for order, state in zip(ask.orders, states, strict=True):
                self._passes[row, order] = pass_of(state)
                if isinstance(state, Verdict) and state.probability is not None:
                    self._probability[row, order] = state.probability
        return int(np.count_nonzero(~self.has_ended[waiting]))

    def _evidence_so_far(self) -> Evidence:
        return replace(self._stored, passes=self._passes, probability=self._probability)

    def _past_the_look(self, answers: Answers) -> Iterator[Ask | None]:
        """The pairs of later looks, for the matchups that are unlikely to stop before those."""
        looks = self.looks
        at, counted, awaited = looks.at, looks.counted(), np.inf
        while (has_more := looks.goes_on & (at < looks.last)).any():
            if (left := self._take_in(counted, answers)) < awaited * (1 - _NEWS):
                awaited = left
                if (further := has_more & ~looks.may_stop_at(at, self._evidence_so_far())).any():
                    at, before, awaited = at + further, counted, np.inf
                    counted = looks.counted(at)
                    yield from self._asks(counted & ~before)
                    continue
            yield None

    def _rest_of_round(self) -> Bools:
        looks = self.looks
        rounds = np.array(self._sent_at)[looks.first_look]
        in_round = (rounds == self._sent_at[looks.taken]) & (looks.first_look > looks.taken)
        rest: Bools = in_round & looks.is_open[looks.matchup]
        return rest

    @cached_property
    def _sent_at(self) -> list[int]:
        """For each look, the first look of its round of batches. The first round has one more."""
        last = int(self.looks.last.max())
        firsts = [0, *range(_LOOKS_IN_A_BATCH + 1, last + 1 - _LOOKS_TO_JOIN, _LOOKS_IN_A_BATCH)]
        return [max(first for first in firsts if first <= look) for look in range(last + 1)]

    def is_news(self, row: int) -> bool:
        """A pair that went out past one look is asked for again by the next."""
        was_told, self._is_told[row] = self._is_told[row], True
        return not was_told

    def progress(self) -> tuple[int, int]:
        """The pairs that have ended, and those that may be needed."""
        wanted = ~self.looks.unneeded & self._allowed
        return int((wanted & (self.has_ended | self._is_told)).sum()), int(wanted.sum())

    def ending(self, stop: Stop | None, limit: int | None) -> Stop | None:
        """`stop` is why sending stopped, and `limit` is given if the flow ended at it."""
        looks, rule = self.looks, self._rule
        if stop and stop.status in ("interrupted", "failed"):
            return stop
        if looks.goes_on.any():
            if limit:
                return Stop("limit", f"--limit is {limit}. Without it, the same command goes on.")
            return stop or Stop("failed", _CALLS_FAILED)
        if looks.ended_by == "inconsistent":
            threshold = percent(rule.min_consistency or 0)
            reason = f"Consistency is {percent(looks.consistency)}: surely below {threshold}."
            return Stop("inconsistent", reason)
        return Stop("decided", self._why()) if self.looks.unneeded.any() else None

    def _why(self) -> str:
        looks, gate = self.looks, self._rule.gate
        total, clear = len(looks.last), np.count_nonzero(~looks.is_open)
        where = f" in {clear:,} of {count(total, 'matchup')}" * (total > 1)
        if gate is None:
            return f"The result was clear{where}."
        flag = "--require-better" if gate == 0.5 else f"--margin of {points(round(0.5 - gate, 9))}"
        if looks.ended_by == "gate":
            return f"The gate of {flag} clearly failed{' in at least one matchup' * (total > 1)}."
        return f"The gate of {flag} clearly passed{where}."

    def figures(self) -> tuple[Evidence, Stopping]:
        return up_to_the_stop(self.looks, self._pairs.evidence(self.looks.by_matchup))

    def outlook(self) -> Outlook:
        looks, evidence = self.looks, self._pairs.evidence()
        later = ~looks.counted() & looks.is_open[looks.matchup]
        due = (evidence.passes == Pass.PENDING).sum(axis=1) * (~self.looks.unneeded & self._allowed)
        matchups = []
        for last in np.unique(looks.last[looks.goes_on]).tolist():
            rows = looks.last[looks.matchup] == last
            calls = np.bincount(looks.first_look[rows], due[rows]).tolist()
            matchups.append(OpenMatchups(int(looks.prompts[looks.last == last][0]), calls))
        sent_at = self._sent_at if self.in_batches else []
        forecast = Forecast(
            matchups=matchups,
            spread=self._spread(evidence),
            alpha=ALPHA / looks.sharing,
            threshold=self._rule.threshold,
            level=self._rule.stopping_level,
            looks_taken=looks.taken,
            sent_at=sent_at,
        )
        return Outlook(self._asks(later), max(len(set(sent_at[looks.taken :])), 1), forecast)

    def _spread(self, evidence: Evidence) -> ScoreSpread:
        """From the pairs judged so far, once they are enough."""
        policy, asked = self.looks.policy, ~evidence.identical
        score = scores.policy_scores(evidence, policy)[
            asked & (evidence.outcomes != Outcome.PENDING)
        ]
        gaps = np.abs(score[~np.isnan(score)] - 0.5)
        spread = ScoreSpread.of("random" if self.looks.one_order else policy, ASSUMED_CONSISTENCY)
        if len(gaps) >= FIRST_LOOK:
            spread = ScoreSpread(len(gaps) / len(score), np.mean(gaps**2), np.mean(gaps))
        share = float(asked.mean())  # the rest are ties
        return ScoreSpread(spread.kept, spread.variance * share, spread.widest * share)


def up_to_the_stop(looks: Looks, evidence: Evidence) -> tuple[Evidence, Stopping]:
    """Without the replies past a stop, since which of those exist depends on timing."""
    unneeded, identical = looks.unneeded[:, None], evidence.identical[:, None]
    is_call = (evidence.passes != Pass.UNPLANNED) & ~identical
    is_due = is_call & (evidence.passes == Pass.PENDING)
    passes = evidence.passes.copy()
    passes[evidence.identical & (looks.first_look < looks.taken)] = Pass.UNPLANNED  # reached
    passes[unneeded & (is_call | identical)] = Pass.PENDING
    counted = replace(
        evidence,
        passes=passes,
        probability=np.where(unneeded, np.nan, evidence.probability),
        strong=evidence.strong & ~unneeded,
    )
    return counted, Stopping(
        level=looks.rule.level,
        alpha=looks.alpha,
        is_final=~looks.goes_on,
        unneeded=np.bincount(looks.matchup[looks.unneeded], minlength=len(looks.last)),
        calls=int(is_call.sum()),
        calls_saved=int((is_due & unneeded).sum()),
        calls_unused=int((is_call & ~is_due & unneeded).sum()),
    )
