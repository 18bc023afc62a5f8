"""Two judges' evidence on the same answers to a `Diff`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from swapjudge.analysis.diff import agreement
from swapjudge.analysis.diff.summary import ChangedPair, Diff, DiffRun, SharedPairs, WinRateChange
from swapjudge.analysis.diff.words import cautions, moved, remainder, sentences
from swapjudge.evidence import Bools, Evidence, Floats
from swapjudge.report.gates import obstacle
from swapjudge.report.matchups import matchup_index
from swapjudge.report.summary import Gate, conclusion_fields
from swapjudge.report.text import count
from swapjudge.stats import scores
from swapjudge.stats.estimates import ALPHA, MIN_PROMPTS, Groups, holm, rounded
from swapjudge.stats.paired import Change, allowing_for_all, amount_change, changes
from swapjudge.swap import Policy

_SUBJECTS = {
    "consistency": "Consistency",
    "accuracy": "Accuracy",
    "position": "The first-position rate",
    "judged": "The share of pairs judged",
    "win_rate": "The win rate of A",
}


@dataclass(frozen=True)
class Compared:
    """One run's side of the shared pairs. Both have the same models, prompts and labels."""

    run: DiffRun
    evidence: Evidence
    usd: Floats | None = None


def summarize_diff(
    before: Compared,
    after: Compared,
    pairs: SharedPairs,
    changed: list[ChangedPair],
    *,
    differences: list[str],
    same_settings: bool,
    policy: Policy,
    check: bool,
    show_all: bool = False,
    page: str | None = None,
    mixed: bool = False,
    has_reused: bool = False,
    may_be_checkpoints: bool = False,
) -> Diff:
    """`mixed`: other answers changed. `may_be_checkpoints`: any may have, as none is recorded."""
    old, new = before.evidence, after.evidence
    groups = Groups.of(old.cluster)
    orders = before.run.order, after.run.order
    position, bias_p = agreement.first_position(old, new, orders, groups)
    figures = {
        "consistency": agreement.consistency(old, new, groups),
        "accuracy": agreement.accuracy(old, new, orders, groups),
        "position": position,
        "judged": agreement.readable(old, new, groups),
    }
    cost = None
    if before.usd is not None and after.usd is not None:
        cost = amount_change(1000 * before.usd, 1000 * after.usd, groups)
    was, now, opposite = agreement.on_shared_passes(old, new)
    rates = _win_rates(was, now, policy, left_out=opposite & ("fixed" in orders))
    if pairs.is_remainder:
        rates = []
    if may_be_checkpoints and rates and not figures["accuracy"]:  # labels mark a test of judges
        figures["win_rate"] = min(rates, key=lambda rate: (not rate.fell, rate.change.value))
    gates = list(_gates(figures, bias_p))
    if unfit := _unfit(pairs, figures):  # no gate passes on such pairs, but one can still fail
        gates = [unfit, *(gate for gate in gates if not gate.passed)]
    if pairs.replaced:
        differences = [*differences, f"an answer or the prompt, in {count(pairs.replaced, 'pair')}"]
    diff = Diff(
        **conclusion_fields(gates, check=check, show_all=show_all),
        compares="mixed" if mixed else "judges",
        before=before.run,
        after=after.run,
        differences=differences,
        same_settings=same_settings,
        pairs=pairs,
        consistency=figures["consistency"],
        first_position=position,
        accuracy=figures["accuracy"],
        judged=figures["judged"],
        ties=agreement.ties(was, now, groups),
        policy=policy,
        win_rates=rates,
        cost=cost,
        agreement=agreement.agreement(was, now, groups),
        noise=agreement.noise(old, new, groups) if same_settings and not has_reused else None,
        changed=changed,
        page=page,
    )
    labelled = bool((scores.judged(old) & scores.judged(new) & ~np.isnan(old.label)).any())
    warnings = list(cautions(diff, labelled=labelled))
    if same_settings and has_reused:
        warnings.append(
            "Replies were reused, so the two runs' agreement does not show how steady the judge "
            "is. To measure that, make both runs without --reuse."
        )
    if before.usd is not None and after.usd is not None and cost is None:
        warnings.append("Cost is not compared: too few pairs have a confirmed bill in both runs.")
    return diff.model_copy(update={"sentences": sentences(diff), "warnings": warnings})


def _gates(figures: Mapping[str, Change | None], bias_p: float) -> Iterator[Gate]:
    """A gate fails if its interval lies on the worse side, also allowing for the other gates."""
    found = {name: figure for name, figure in figures.items() if figure}
    gains = np.array([_gain(name, figure) for name, figure in found.items()])
    p = np.array([bias_p if name == "position" else figure.p for name, figure in found.items()])
    worse = (holm(np.where(gains < 0, p / 2, 1.0)) < ALPHA) & (p < ALPHA)
    for (name, figure), gain, failed in zip(found.items(), gains, worse, strict=True):
        verdict = f"{'a' if failed else 'no'} significant regression"
        text = f"{_SUBJECTS[name]} {moved(figure)}: {verdict}."
        yield Gate(name=name, passed=not failed, value=rounded(gain), threshold=0, text=text)


def _unfit(pairs: SharedPairs, figures: Mapping[str, Change | None]) -> Gate | None:
    """A failed gate, if the shared pairs cannot speak for the runs."""
    tested = max(
        figure.pairs if (figure := figures[key]) else 0 for key in ("consistency", "accuracy")
    )
    if pairs.is_remainder:
        return obstacle("shared", f"{remainder(pairs)} No gate can pass on the rest.")
    if tested < MIN_PROMPTS:
        return obstacle(
            "data",
            f"Fewer than {MIN_PROMPTS} shared pairs have a verdict in both orders, or a label and "
            "a random order, so no regression can show.",
        )
    return None


def _gain(name: str, figure: Change) -> float:
    if name == "position":
        return abs(figure.before - 0.5) - abs(figure.after - 0.5)
    return figure.change.value


def _win_rates(
    old: Evidence, new: Evidence, policy: Policy, left_out: Bools
) -> list[WinRateChange]:
    met = matchup_index(old)
    groups = Groups.of(old.cluster, met.index, len(met.models))
    for_a = (scores.policy_scores(run, policy) for run in (old, new))
    was, now = (np.where(met.turned, 1 - score, score) for score in for_a)
    found = changes(np.where(left_out, np.nan, was), now, groups)
    return [
        WinRateChange(**dict(change), model_a=a, model_b=b, later_model_a=a, later_model_b=b)
        for change, models in zip(allowing_for_all(found), met.models.tolist(), strict=True)
        for a, b in [[old.models[model] for model in models]]
        if change
    ]
