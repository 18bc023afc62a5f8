"""The rule of `--until-clear`: which pairs each look counts, and which matchups it stops."""

from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np

from swapjudge.evidence import Bools, Evidence, Floats, Ints
from swapjudge.report.early_stop import is_level
from swapjudge.report.matchups import MatchupData, matchup_index
from swapjudge.report.settings import ReportSettings
from swapjudge.stats import scores
from swapjudge.stats.estimates import ALPHA, Groups, Rates, Record, means
from swapjudge.stats.sequential import look_alphas, look_sizes
from swapjudge.swap import Order, Outcome, Pass, Policy

_SURELY = 1e-4  # the error rate of a look that gives up on an inconsistent judge
# Calls go out past a look only while its result is this many standard errors from a stop,
# counting the error that the replies still under way will add.
_CAUTION = 1.0


class StopRule(Record):
    """When a matchup counts as clear. It is in run.json, so any report finds the same stop."""

    policy: Policy = "tie"
    level: float | None = None
    gate: float | None = None
    """The win rate that A must exceed in every matchup."""
    min_consistency: float | None = None
    min_judged: float | None = None
    """These two only under --check."""

    @classmethod
    def of(cls, settings: ReportSettings, level: float | None) -> Self:
        margin = 0.0 if settings.require_better else settings.margin
        return cls(
            policy=settings.on_flip,
            level=level,
            gate=None if margin is None else 0.5 - margin,
            min_consistency=settings.min_consistency if settings.check else None,
            min_judged=settings.min_judged if settings.check else None,
        )

    @property
    def threshold(self) -> float:
        return 0.5 if self.gate is None else self.gate

    @property
    def stopping_level(self) -> float | None:
        """Level models may still be worse by more than a margin, so that gate must have its say."""
        return self.level if self.threshold == 0.5 else None


class _Findings(NamedTuple):
    """What a look finds in each matchup."""

    is_clear: Bools
    has_winner: Bools
    fails_gate: Bools


class Looks:
    """Takes the looks in turn, each at all matchups that are still open.

    Look n counts the same number of prompts in every matchup, or all that a matchup has.
    """

    def __init__(self, pairs: Evidence, sequence: Ints, rule: StopRule, order: Order) -> None:
        """Of `pairs`, the verdicts are not used. `sequence` is the seeded order of work."""
        self.rule, self._order = rule, order
        self._met = met = matchup_index(pairs)
        self.matchup, size = met.index, len(met.models)
        self.by_matchup = sequence[np.argsort(self.matchup[sequence], kind="stable")]
        place = _prompts_before(self.by_matchup, self.matchup, pairs.cluster)
        self.prompts = np.zeros(size, dtype=np.int64)
        np.maximum.at(self.prompts, self.matchup, place + 1)
        sizes = look_sizes(int(self.prompts.max()))
        self.first_look: Ints = np.searchsorted(sizes, place, side="right")
        """For each pair, the first look that counts it."""
        self.last: Ints = np.searchsorted(sizes, self.prompts)
        """For each matchup, the look that counts all its pairs."""
        planned = (pairs.passes != Pass.UNPLANNED).sum(axis=1)[~pairs.identical]
        self.one_order, self._swaps = bool((planned == 1).any()), bool((planned == 2).any())
        self.policy: Policy = "average" if self.one_order else rule.policy

        self.taken = 0
        self.is_open = np.ones(size, dtype=bool)
        self.at = np.zeros(size, dtype=np.int64)
        """For each matchup, the look that stopped it, or else its next or last."""
        self.sharing = size
        """The matchups that share the error rate. One with a winner leaves it to the rest."""
        self.alpha = self._alphas(self.at)
        self.ended_by: Literal["gate", "inconsistent"] | None = None
        """What stopped all matchups at once."""
        self.consistency = np.nan
        """As of the latest look, under --check."""

    @property
    def goes_on(self) -> Bools:
        return self.is_open & (self.last >= self.taken)

    @property
    def unneeded(self) -> Bools:
        """The pairs past their matchup's stop."""
        return ~(self.counted() | self.is_open[self.matchup])

    def counted(self, at: Ints | None = None) -> Bools:
        """The pairs up to each matchup's look."""
        return self.first_look <= (self.at if at is None else at)[self.matchup]

    def take(self, evidence: Evidence) -> None:
        """The next look. Every pair that it counts must have ended."""
        sample = _Counted(self, evidence, self.counted())
        may_stop = self._other_gates_are_clear(sample) | (self.at == self.last)
        while True:
            found = self._findings(sample.rates(self.alpha))
            stopping = self.is_open & found.is_clear & may_stop
            fails_gate = (self.is_open & found.fails_gate).any()
            self.is_open &= ~stopping
            if not (winners := np.count_nonzero(stopping & found.has_winner)) or fails_gate:
                break
            self.sharing = max(self.sharing - int(winners), 1)  # Holm's step
            self.alpha = np.where(self.is_open, self._alphas(self.at), self.alpha)
        self.taken += 1
        if fails_gate:
            self.ended_by = "gate"
        elif self.goes_on.any() and self._is_surely_inconsistent(sample):
            self.ended_by = "inconsistent"
        if self.ended_by:
            self.is_open[:] = False
        self.at = self.at + self.goes_on
        self.alpha = np.where(self.is_open, self._alphas(self.at), self.alpha)

    def may_stop_at(self, at: Ints, evidence: Evidence) -> Bools:
        """For which matchups these looks may well be the last, going by the pairs that have ended.

        It only holds calls back, and so decides nothing.
        """
        from scipy.special import ndtr, ndtri

        sample = _Counted(self, evidence, self.counted(at))
        asked = ~sample.evidence.identical
        known = sample.groups.mean(sample.evidence.outcomes != Outcome.PENDING, asked)
        z = -ndtri(self._alphas(at) / 2) * np.sqrt(known) - _CAUTION * np.sqrt(1 - known)
        found = self._findings(sample.rates(2 * ndtr(-np.maximum(z, 0))))
        is_unknown = (z <= 0) & (sample.groups.sum(asked) > 0)
        may_fail = (self.is_open & found.fails_gate & ~is_unknown).any()
        stops: Bools = (
            is_unknown | (found.is_clear & self._other_gates_are_clear(sample)) | may_fail
        )
        return stops

    def _alphas(self, at: Ints) -> Floats:
        lasts, index = np.unique(self.last, return_inverse=True)
        table = np.array([look_alphas(last + 1, ALPHA / self.sharing) for last in lasts.tolist()])
        alphas: Floats = table[index, (at == self.last).astype(int)]
        return alphas

    def _findings(self, rates: Rates) -> _Findings:
        rule = self.rule
        above = rates.low > rule.threshold
        not_above = (rates.high < rule.threshold) | (is_level(rates, rule.stopping_level) & ~above)
        has_winner = (rates.low > 0.5) | (rates.high < 0.5)
        return _Findings(above | not_above, has_winner, not_above & (rule.gate is not None))

    def _other_gates_are_clear(self, sample: "_Counted") -> Bools:
        """A share of 32 pairs would pass or fail those gates by luck."""
        is_clear = np.ones(len(self.last), dtype=bool)
        if self.rule.min_consistency and self._swaps:
            is_clear &= _is_beside(sample.consistency(ALPHA), self.rule.min_consistency)
        if self.rule.min_judged:
            outcomes = sample.evidence.outcomes
            is_kept = np.where(outcomes == Outcome.PENDING, np.nan, outcomes < Outcome.UNUSABLE)
            kept = means(is_kept, sample.groups)
            is_clear &= (kept.value == 1) | _is_beside(kept, self.rule.min_judged)
        return is_clear

    def _is_surely_inconsistent(self, sample: "_Counted") -> bool:
        if not self.rule.min_consistency:
            return False
        consistency = sample.consistency(_SURELY)
        self.consistency = float(consistency.value[0])
        return bool(consistency.high[0] < self.rule.min_consistency)


class _Counted:
    """Some of the pairs, and their figures as the report computes them."""

    def __init__(self, looks: Looks, evidence: Evidence, rows: Bools) -> None:
        met, self.evidence = looks._met, evidence.select(rows)
        self.groups = Groups.of(self.evidence.cluster, met.index[rows], len(met.models))
        scoring = looks._order, looks.one_order, looks.policy
        self._data = MatchupData(
            self.evidence, self.groups, met.models, met.turned[rows], *scoring, None
        )

    def rates(self, alpha: Floats) -> Rates:
        return replace(self._data, groups=replace(self.groups, alpha=alpha)).headline

    def consistency(self, alpha: float) -> Rates:
        prompts = replace(Groups.of(self.evidence.cluster), alpha=alpha)
        return means(scores.agreement(self.evidence), prompts)


def _is_beside(rates: Rates, threshold: float) -> Bools:
    return (rates.low >= threshold) | (rates.high < threshold)


def _prompts_before(by_matchup: Ints, matchup: Ints, prompt: Ints) -> Ints:
    """For each pair, how many of its matchup's prompts come before its own."""
    matchup, prompt = matchup[by_matchup], prompt[by_matchup]
    changes = np.cumsum(np.diff(prompt, prepend=-1) != 0)
    place = np.empty_like(changes)
    place[by_matchup] = changes - changes[np.searchsorted(matchup, matchup)]
    return place
