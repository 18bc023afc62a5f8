"""Win rates for every two models that met, over all pairs or within each stratum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swapjudge.evidence import Bools, Evidence, Floats, Ints
from swapjudge.report.early_stop import Stopping
from swapjudge.report.summary import (
    UNSOUND,
    Basis,
    ByPolicy,
    Decision,
    Matchup,
    Tally,
    WinRate,
    Withheld,
)
from swapjudge.report.tallies import outcome_counts, outcome_table, pair_counts
from swapjudge.stats import scores
from swapjudge.stats.control import supported_control
from swapjudge.stats.correction import corrected_means
from swapjudge.stats.estimates import (
    ALPHA,
    MIN_PROMPTS,
    Groups,
    Rates,
    holm,
    means,
    rounded,
    rounded_p,
)
from swapjudge.stats.style import style_gaps
from swapjudge.swap import POLICIES, Order, Outcome, Policy


@dataclass(frozen=True)
class MatchupIndex:
    """Which matchup each pair belongs to, whichever model its row names first."""

    models: Ints
    """(matchups, 2), in the order of the names."""
    index: Ints
    turned: Bools
    """The row's A is the matchup's B."""


def matchup_index(evidence: Evidence) -> MatchupIndex:
    """Of `canonical` evidence."""
    size = len(evidence.models)
    a, b = evidence.model.astype(np.int64).T
    keys, index = np.unique(np.minimum(a, b) * size + np.maximum(a, b), return_inverse=True)
    reverse = np.bincount(index, np.sign(a - b), len(keys)) > 0
    models = np.column_stack([keys // size, keys % size])
    models[reverse] = models[reverse, ::-1]
    order = np.lexsort((models[:, 1], models[:, 0]))
    return MatchupIndex(models[order], np.argsort(order)[index], a != models[index, 0])


@dataclass(frozen=True)
class MatchupData:
    """Groups of pairs that each hold one matchup, and their win rates."""

    evidence: Evidence
    groups: Groups
    models: Ints
    turned: Bools
    order: Order
    one_order: bool
    policy: Policy
    calibrated: Floats | None
    """(n, 2): each pass's calibrated score for the first-shown answer."""

    def for_a(self, score: Floats) -> Floats:
        return np.where(self.turned, 1 - score, score)

    def rates(self, score: Floats, weight: Floats | None = None) -> Rates:
        return means(self.for_a(score), self.groups, weight).where(self.rated)

    def corrected(self, cheap: Floats, costly: Floats) -> Rates:
        identical = self.evidence.identical
        rates = corrected_means(self.for_a(cheap), self.for_a(costly), self.groups, identical)
        return rates.where(~self.mostly_lost)

    @cached_property
    def counts(self) -> Ints:
        outcomes = self.evidence.outcomes
        mirrored = self.turned & (outcomes <= Outcome.B)
        return outcome_table(np.where(mirrored, Outcome.B - outcomes, outcomes), self.groups)

    @cached_property
    def judged(self) -> Ints:
        judged: Ints = self.counts[:, : Outcome.SINGLE + 1].sum(axis=1)
        return judged

    @cached_property
    def mostly_lost(self) -> Bools:
        """Replies are not lost at random, so what is left there may be any part of the pairs."""
        lost = self.counts[:, [Outcome.UNUSABLE, Outcome.FAILED]].sum(axis=1)
        left = self.judged + self.counts[:, Outcome.IDENTICAL]
        mostly: Bools = (self.judged > 0) & (lost > left)
        return mostly

    @cached_property
    def rated(self) -> Bools:
        return (self.judged > 0) & ~self.mostly_lost

    @cached_property
    def level(self) -> Bools:
        """Where position cancels in a plain mean of the passes."""
        single = self.counts[:, Outcome.SINGLE]
        swapped = single == 0 if self.one_order else 2 * single < self.judged
        level: Bools = self.rated & (swapped | (self.order == "random"))
        return level

    @cached_property
    def basis(self) -> list[Basis]:
        """Of the win rate under `policy`."""
        if self.policy != "average":
            return ["swapped"] * self.groups.size
        basis: list[Basis] = self._average_basis.tolist()
        return basis

    @cached_property
    def _average_basis(self) -> np.ndarray:
        single = self.counts[:, Outcome.SINGLE]
        fixed = "confounded" if self.calibrated is None else "approximate"
        fixed_order = np.where(self.judged > single, "corrected", fixed)
        return np.where(single == 0, "swapped", "random" if self.order == "random" else fixed_order)

    @cached_property
    def raw(self) -> Rates:
        return self.rates(scores.policy_scores(self.evidence, "average"))

    @cached_property
    def by_curve(self) -> Rates | None:
        if self.calibrated is None:
            return None
        score = scores.over_passes(scores.for_a(self.calibrated))[0]
        return self.rates(scores.or_identical(score, self.evidence))

    @cached_property
    def headline(self) -> Rates:
        return self.under(self.policy)

    def under(self, policy: Policy) -> Rates:
        if policy != "average":
            rates = self.rates(scores.policy_scores(self.evidence, policy))
            return rates.where((self._average_basis == "swapped") | (not self.one_order))
        rates = self.raw
        if (corrected := self._average_basis == "corrected").any():
            rates = self._by_residuals().where(corrected, rates)
        if (approximate := self._average_basis == "approximate").any() and self.by_curve:
            rates = self.by_curve.where(approximate, rates)
        return rates

    def _by_residuals(self) -> Rates:
        evidence = self.evidence
        first = scores.first_scores(evidence) if self.calibrated is None else self.calibrated
        ab, ba = scores.for_a(first).T
        one_pass = scores.or_identical(np.where(np.isnan(ab), ba, ab), evidence)
        return self.corrected(one_pass, scores.both_orders(evidence))


def win_rates(data: MatchupData) -> list[WinRate]:
    names = data.evidence.models
    columns = zip(
        data.models.tolist(),
        data.judged.tolist(),
        data.headline.estimates(),
        data.basis,
        strict=True,
    )
    return [
        WinRate(model_a=names[a], model_b=names[b], judged=judged, win_rate=rate, basis=basis)
        for (a, b), judged, rate, basis in columns
    ]


def matchups(
    data: MatchupData,
    extras: dict[str, Rates],
    withheld: dict[tuple[str, Withheld], Bools],
    stopping: Stopping | None = None,
) -> list[Matchup]:
    """`extras` are further win rates, and `withheld` says where and why; by field of `Matchup`."""
    withheld = {("win_rate", "lost"): data.mostly_lost, **withheld}
    sound = ~np.isin(data.basis, UNSOUND)
    tests = holm(np.where(sound, data.headline.p, np.nan)).tolist()
    decisions: list[Decision | None] = [None] * len(tests)
    if stopping:
        tests, decisions = stopping.p(data.headline).tolist(), stopping.decisions(data.headline)
    policies = {policy: data.under(policy).estimates() for policy in POLICIES}
    others = {field: rates.estimates() for field, rates in extras.items()}
    turned = data.groups.sum(data.turned).tolist()
    result = []
    for i, (rate, p) in enumerate(zip(win_rates(data), tests, strict=True)):
        counts = data.counts[i].tolist()
        outcomes, pairs = outcome_counts(counts), pair_counts(counts)
        ahead = rate.model_a if data.headline.value[i] > 0.5 else rate.model_b
        size = (
            rounded(rate.judged * outcomes.agreed / outcomes.swapped) if outcomes.swapped else None
        )
        result.append(
            Matchup(
                **dict(rate),
                by_policy=ByPolicy(**{policy: rates[i] for policy, rates in policies.items()}),
                n_effective=size,
                total=pairs.total,
                identical=pairs.identical,
                lost=pairs.lost,
                turned=turned[i],
                outcomes=outcomes,
                p=None if np.isnan(p) else rounded_p(p),
                winner=ahead if p < ALPHA else None,
                decision=decisions[i],
                unneeded=int(stopping.unneeded[i]) if stopping else 0,
                withheld={field: why for (field, why), where in withheld.items() if where[i]},
                **{field: rates[i] for field, rates in others.items()},
            )
        )
    return result


def further_rates(
    data: MatchupData, tally: Tally, length_gap: Floats
) -> tuple[dict[str, Rates], dict[tuple[str, Withheld], Bools]]:
    """The win rates besides the reported one, by field of `Matchup`; and which are withheld, why.

    `length_gap` is NaN for a pair in which position does not cancel.
    """
    evidence, groups = data.evidence, data.groups
    rates: dict[str, Rates] = {}
    withheld: dict[tuple[str, Withheld], Bools] = {}

    def control(field: str, gaps: Floats, score: Floats, weight: Floats | float = 1.0) -> None:
        fair = data.level[groups.index] & ~np.isnan(length_gap)
        gaps = np.where(fair, np.where(data.turned, -gaps, gaps), np.nan)
        fit = supported_control(gaps, data.for_a(score), groups, weight)
        rates[field] = fit.rates
        withheld[field, "apart"], withheld[field, "few"] = fit.apart, fit.few

    if tally.asymmetric or data.one_order:
        rates["raw"] = data.raw
        if data.by_curve:
            rates["calibrated"] = data.by_curve
    if evidence.strong.any():
        rates["graded"] = data.rates(*scores.graded_scores(evidence)).where(data.level)
    score = scores.policy_scores(evidence, data.policy)
    if (np.abs(length_gap[~np.isnan(score)]) > 0).any() and data.level.any():
        control("length_controlled", length_gap[None], score)
    if evidence.markup is not None and data.level.any():
        battles = scores.graded_scores(evidence, scores.first_scores(evidence))
        control("style_controlled", style_gaps(evidence.length, evidence.markup), *battles)
    if tally.labels:
        labelled = groups.prompts(scores.judged(evidence) & ~np.isnan(evidence.label))
        by_labels = data.corrected(scores.policy_scores(evidence, "average"), evidence.label)
        rates["label_corrected"] = by_labels.where(labelled >= MIN_PROMPTS)
        withheld["label_corrected", "few"] = (labelled > 0) & (labelled < MIN_PROMPTS)
    return rates, withheld
