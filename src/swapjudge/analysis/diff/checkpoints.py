"""How a model's win rate against a baseline changed between two runs, and the gates on that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from swapjudge.analysis.diff.agreement import on_shared_passes
from swapjudge.analysis.diff.links import Link, Linked
from swapjudge.analysis.diff.shared_pairs import run_of
from swapjudge.analysis.diff.summary import SharedPairs, StratumChange, WinRateChange
from swapjudge.analysis.diff.words import moved, who
from swapjudge.evidence import Evidence, Floats, Ints
from swapjudge.jobs.common.pair_input import Sides
from swapjudge.jobs.common.pair_job import PairJob
from swapjudge.report.gates import at_least, obstacle
from swapjudge.report.matchups import matchup_index
from swapjudge.report.summary import Gate
from swapjudge.report.text import count, name, names
from swapjudge.stats import scores
from swapjudge.stats.estimates import MIN_PROMPTS, Groups, count_prompts
from swapjudge.stats.paired import allowing_for_all, changes
from swapjudge.swap import Outcome, Policy

STRATUM_PROMPTS = 5
"""A smaller stratum can show no fall, and would only make the test of the others stricter."""
_LOST = (Outcome.UNUSABLE, Outcome.FAILED)


@dataclass(frozen=True)
class Comparison:
    """Two checkpoints' figures. It holds nothing for each pair, so a trend can keep many."""

    links: list[Link]
    rates: list[WinRateChange | None]
    """For each link."""
    pairs: SharedPairs
    obstacles: list[Gate]
    """Failed gates: why the pairs that were compared cannot speak for the runs."""


def compare(
    before: PairJob[Any], after: PairJob[Any], linked: Linked, policy: Policy
) -> Comparison:
    old, new, opposite = on_shared_passes(*linked.pairs.evidence)
    was, now = (scores.policy_scores(run, policy) for run in (old, new))
    left_out = np.isnan(now) | _mostly_lost(old, linked) | _mostly_lost(new, linked)
    if "fixed" in (before.stored.manifest.order, after.stored.manifest.order):
        left_out |= opposite
    was = np.where(left_out, np.nan, was)
    groups = Groups.of(old.cluster, linked.index, len(linked.links))
    strata = _strata(was, now, new if any(new.strata) else old, linked)
    rates = [
        WinRateChange(
            **dict(change),
            model_a=link.before[0],
            model_b=link.before[1],
            later_model_a=link.after[0],
            later_model_b=link.after[1],
            strata=parts,
        )
        if change
        else None
        for change, link, parts in zip(
            allowing_for_all(changes(was, now, groups)), linked.links, strata, strict=True
        )
    ]
    recorded = any(link.recorded for link in linked.links)
    pairs = SharedPairs(
        shared=len(old),
        judged=np.count_nonzero(~np.isnan(was)),
        only_before=len(before.evidence) - len(old),
        only_after=len(after.evidence) - len(new),
        other_texts=linked.other_prompts,
        replaced=linked.other_prompts,
        other_labels=0,
        other_answers=sum(link.changed[0] for link in linked.links) if recorded else None,
        other_baseline=sum(link.changed[1] for link in linked.links) if recorded else None,
    )
    obstacles = [
        _unshared(linked, pairs),
        _unjudged(before, old) or _unjudged(after, new),
        _too_little(linked.links, rates, count_prompts(old.cluster[~np.isnan(was)])),
        _unknown_sides(linked.links, after),
    ]
    return Comparison(linked.links, rates, pairs, list(filter(None, obstacles)))


def _mostly_lost(run: Evidence, linked: Linked) -> np.ndarray:
    """Replies are not lost at random, so what is left of such a matchup is no fair sample."""
    lost, left = (
        np.bincount(linked.index, rows, len(linked.links))
        for rows in (np.isin(run.outcomes, _LOST), run.outcomes <= Outcome.IDENTICAL)
    )
    return np.asarray((lost > left)[linked.index])


def _strata(was: Floats, now: Floats, run: Evidence, linked: Linked) -> list[list[StratumChange]]:
    size = len(run.strata)
    keys: Ints
    keys, index = np.unique(linked.index * size + run.stratum, return_inverse=True)
    cells = Groups.of(run.cluster, index, len(keys))
    is_part = np.bincount(keys // size)[keys // size] > 1  # a lone stratum is its matchup
    tested = is_part & (cells.prompts(~np.isnan(was)) >= STRATUM_PROMPTS)
    found = allowing_for_all(changes(np.where(tested[index], was, np.nan), now, cells))
    strata: list[list[StratumChange]] = [[] for _ in linked.links]
    for key, change in zip(keys.tolist(), found, strict=True):
        if change:
            strata[key // size].append(
                StratumChange(**dict(change), stratum=run.strata[key % size])
            )
    return [sorted(parts, key=lambda s: (s.rose - s.fell, s.change.value)) for parts in strata]


def _unshared(linked: Linked, pairs: SharedPairs) -> Gate | None:
    if all(linked.unlinked):
        gone, come = (names([" against ".join(m) for m in part], 2) for part in linked.unlinked)
        return obstacle(
            "shared",
            f"Only the earlier run has {gone}, and only the later one {come}. To compare them, "
            "give a model the same name in both runs.",
        )
    if not pairs.overlap_is_small:
        return None
    return obstacle(
        "shared",
        f"The later run has the prompts of only {pairs.shared:,} of the earlier run's "
        f"{count(pairs.shared + pairs.only_before, 'pair')}, so the figures hold for those alone. "
        "Judge both checkpoints on the same prompts.",
    )


def _unjudged(job: PairJob[Any], shared: Evidence) -> Gate | None:
    """Held to the run's own --min-judged. A finished run never meant to judge what is pending."""
    run, outcomes = run_of(job.pairs), shared.outcomes
    due = outcomes[outcomes != Outcome.PENDING] if run.is_finished else outcomes
    if not len(due):
        return None
    subject = f"The share of pairs judged in {name(run.folder)}"
    share = float(np.mean(due <= Outcome.IDENTICAL))
    gate = at_least("judged", subject, share, job.stored.manifest.report["min_judged"])
    advice = "Its report says why pairs were lost." if run.is_finished else "Finish that run."
    return None if gate.passed else obstacle("judged", f"{gate.text} {advice}")


def _too_little(
    links: Sequence[Link], rates: Sequence[WinRateChange | None], prompts: int
) -> Gate | None:
    if prompts < MIN_PROMPTS:
        return obstacle(
            "data",
            f"Fewer than {MIN_PROMPTS} prompts have verdicts that can be compared, so a regression "
            "may not show. Judge more of the same prompts, in both orders.",
        )
    pairs = zip(links, rates, strict=True)
    if missing := [link.after[0] for link, rate in pairs if link.is_changed and not rate]:
        return obstacle("data", f"No verdicts can be compared for {names(missing)}.")
    return None


def _unknown_sides(links: Sequence[Link], after: PairJob[Any]) -> Gate | None:
    """Where both models changed, A is the one to gate, if the input chose an A."""
    unsure = next((link for link in links if link.is_changed and not link.is_evident), None)
    if unsure and (
        after.stored.manifest.state(Sides).sides_by_name
        or matchup_index(after.evidence).turned.any()
    ):
        return obstacle(
            "baseline",
            f"The answers of both {names(list(unsure.after))} changed, and nothing says which is "
            "the baseline. Repeat the later `run` or `import` with --baseline NAME; that repeats "
            "no call made in both orders.",
        )
    return None


def gates_of(rates: Sequence[WinRateChange], obstacles: Sequence[Gate]) -> list[Gate]:
    """Beside an obstacle no gate passes, but one can still fail."""
    return [*obstacles, *(gate for gate in _falls(rates) if not (obstacles and gate.passed))]


def _falls(rates: Sequence[WinRateChange]) -> Iterator[Gate]:
    whole = [(f"The win rate of {who(rate)}", rate) for rate in rates]
    parts = [
        (f"In {name(part.stratum)}, the win rate of {who(rate)}", part)
        for rate in rates
        for part in rate.strata
    ]
    for gate, plural, figures in (("win_rate", "matchups", whole), ("strata", "strata", parts)):
        if not figures:
            continue
        subject, worst = min(figures, key=lambda each: (not each[1].fell, each[1].change.value))
        text = f"{subject} {moved(worst)}: {'a' if worst.fell else 'no'} significant regression."
        if len(figures) > 1 and not worst.fell:
            text = f"None of the {len(figures):,} {plural} shows a significant regression."
        yield Gate(
            name=gate, passed=not worst.fell, value=worst.change.value, threshold=0, text=text
        )
