"""What a reader should know before acting on a summary's figures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

from swapjudge.report.early_stop import stop_cautions
from swapjudge.report.families import families
from swapjudge.report.summary import MAX_STRATUM_MATCHUPS, Matchup, Summary
from swapjudge.report.text import count, name, names, percent, plain, point
from swapjudge.stats.estimates import clearly_below
from swapjudge.stats.ratings import MAX_MODELS
from swapjudge.stats.reversals import side
from swapjudge.swap import POLICIES

_POLICY_GAP = 0.05  # between the policies' win rates; less is not worth a note
_MANY_LOST = 0.05  # of the finished pairs; so many can move a win rate by as much
_IF_FLIPPED = {"tie": "count as ties", "drop": "are left out", "average": "are averaged"}


def cautions(summary: Summary) -> list[str]:
    on_rates = (_orders, _policies, _leaders, _length)
    on_verdicts = (_judge, pair_cautions, _losses, _labels)
    checks = (*on_rates, *on_verdicts, rating_cautions, stop_cautions, _reporting)
    return [caution for check in checks for caution in check(summary)]


def _among(number: int, summary: Summary) -> str:
    total = len(summary.matchups)
    return f" in {number:,} of {total:,} matchups" if number < total else ""


def _orders(summary: Summary) -> Iterator[str]:
    single = summary.outcomes.single
    if summary.one_order:
        yield (
            f"{count(single, 'pair')} had one order only, so win rates estimate the average of "
            "both orders, whatever --on-flip says."
        )
    elif single:
        yield f"{count(single, 'pair')} had one order only. Only --on-flip average counts those."
    bases = Counter(matchup.basis for matchup in summary.matchups)
    if bases["confounded"]:
        yield (
            f"The order was fixed and no pair was swapped{_among(bases['confounded'], summary)}, "
            "so quality is confounded with position: a model may win just by coming first."
        )
    if bases["approximate"]:
        yield (
            f"Win rates{_among(bases['approximate'], summary)} rest on a calibration curve alone. "
            "They are approximate: the curve pulls them towards 50%, and their intervals leave its "
            "error out. --swap-share corrects that."
        )


def _changes_winner(matchup: Matchup) -> bool:
    # A stop comes as soon as one policy's win is clear, when another's is often just short of it.
    is_early = matchup.unneeded > 0
    return not is_early and len({side(rate) for _, rate in matchup.by_policy if rate}) > 1


def _policy_gap(matchup: Matchup) -> float:
    values: list[float] = [rate.value for _, rate in matchup.by_policy if rate]
    return max(values, default=0) - min(values, default=0)


def _policies(summary: Summary) -> Iterator[str]:
    if differing := list(filter(_changes_winner, summary.matchups)):
        worst = max(differing, key=_policy_gap)
        which = f", such as {name(worst.model_a)} against {name(worst.model_b)},"
        yield (
            f"Whether a win is clear{_among(len(differing), summary)}"
            f"{which * (len(summary.matchups) > 1)} depends on how pairs are scored when their "
            "two orders disagree. --all shows each way."
        )


def policy_notes(summary: Summary) -> Iterator[str]:
    if differing := [m for m in summary.matchups if _policy_gap(m) >= _POLICY_GAP]:
        worst = max(differing, key=_policy_gap)
        rates = (f"{point(rate)} if they {_IF_FLIPPED[p]}" for p, rate in worst.by_policy if rate)
        yield (
            f"Pairs whose orders disagree move the win rate{_among(len(differing), summary)}: "
            f"against {name(worst.model_b)}, {name(worst.model_a)} scores {', '.join(rates)}."
        )


def _length(summary: Summary) -> Iterator[str]:
    for matchup in summary.matchups:
        rate, level = matchup.win_rate, matchup.length_controlled
        if matchup.winner and rate and level and side(rate) * (level.value - 0.5) <= 0:
            loser = matchup.model_b if rate.value > 0.5 else matchup.model_a
            yield (
                f"The lead of {name(matchup.winner)} over {name(loser)} may come from the length "
                "of the answers: at equal length it is gone. --all shows that figure."
            )
            return


def _leaders(summary: Summary) -> Iterator[str]:
    if summary.baseline is None:
        return
    leaders = {}
    for policy in POLICIES:
        rates = {
            m.model_a: r.value for m in summary.matchups if (r := getattr(m.by_policy, policy))
        }
        if rates:
            leaders[policy] = max(rates, key=rates.__getitem__)
    if len(set(leaders.values())) > 1:
        listed = ", ".join(
            f"{name(model)} if they {_IF_FLIPPED[p]}" for p, model in leaders.items()
        )
        yield f"The best candidate depends on the pairs whose two orders disagree: {listed}."


def always_ties(share: float) -> str:
    return (
        f"calls a tie in {percent(share)} of its verdicts. A judge that always ties is perfectly "
        "consistent and tells nothing."
    )


def served_changed(served: list[str], judge: str | None = None) -> str:
    whose = f" of {name(judge)}" if judge else ""
    return f"The served model{whose} changed during the run: replies came from {names(served)}."


def _judge(summary: Summary) -> Iterator[str]:
    return judge_cautions(summary, [(m.model_a, m.model_b) for m in summary.matchups])


def judge_cautions(summary: Summary, rivals: Sequence[Sequence[str]]) -> Iterator[str]:
    """Each of `rivals` holds models that were compared with each other."""
    if summary.nearly_always_ties:
        yield f"The judge {always_ties(summary.tie_rate or 0)}"
    if len(summary.served_models) > 1:
        yield served_changed(sorted(summary.served_models))
    if kin := favoured_kin(summary, rivals):
        yield (
            f"The judge is from the same model family as {names(kin)}, "
            "and judges tend to favour their own family."
        )


def favoured_kin(summary: Summary, rivals: Sequence[Sequence[str]]) -> list[str]:
    """The models of the judge's own family, if any of them met a model of another."""
    own = set().union(*map(families, [summary.judge, *summary.served_models]))
    kin = {model for model in set().union(*rivals) if families(model) & own}
    # Between two of its own kin, the judge has no side to take.
    has_side = any(kin.intersection(models) and not kin.issuperset(models) for models in rivals)
    return sorted(kin) if has_side else []


def pair_cautions(summary: Summary) -> Iterator[str]:
    lost, finished = summary.pairs.lost, summary.pairs.lost + summary.pairs.judged
    if lost and lost >= _MANY_LOST * finished:
        yield (
            f"{lost:,} of {count(finished, 'finished pair')} ended unusable or failed. "
            "They are in no figure, and may differ from the rest." + _at_worst(summary)
        )
    if summary.flagged:
        yield (
            f"In {count(summary.flagged, 'pair')} an answer holds a verdict token, such as [[A]], "
            "which may have steered the judge."
        )


def _at_worst(summary: Summary) -> str:
    """Whether the lost pairs could take the win away from a lone matchup's winner."""
    matchup = summary.matchups[0] if len(summary.matchups) == 1 else None
    if not (matchup and matchup.winner and matchup.win_rate):
        return ""
    lead = abs(2 * matchup.win_rate.value - 1) * (matchup.judged + matchup.identical)
    return " They are enough to overturn the result." * (matchup.lost >= lead)


def _losses(summary: Summary) -> Iterator[str]:
    def finished(m: Matchup) -> int:
        return m.judged + m.lost

    matchups = [m for m in summary.matchups if "win_rate" not in m.withheld]
    matchups = matchups if len(summary.matchups) > 1 else []
    short = clearly_below([(m.judged, finished(m)) for m in matchups], 1 - _MANY_LOST)
    if losing := list(compress(matchups, short)):
        worst = min(losing, key=lambda m: m.judged / finished(m))
        yield (
            f"Many pairs ended unusable or failed{_among(len(losing), summary)}: against "
            f"{name(worst.model_b)}, the win rate of {name(worst.model_a)} rests on "
            f"{worst.judged:,} of {count(finished(worst), 'finished pair')}."
        )


def _labels(summary: Summary) -> Iterator[str]:
    if summary.labels and summary.labels.confounded:
        yield (
            "No labelled pair was swapped, so accuracy and kappa are confounded with position: "
            "a judge that always picks the first answer is right wherever the label names that one."
        )
    if (fit := summary.calibration) and fit.first_before is None:
        yield (
            "The calibration curve was fitted to labels in one fixed order, so it also holds how "
            "often those labels name the first answer. It does not carry over to other pairs."
        )
    contradicted = [
        m
        for m in summary.matchups
        if m.win_rate and m.label_corrected and side(m.win_rate) * side(m.label_corrected) < 0
    ]
    if contradicted:
        first = contradicted[0]
        yield (
            f"The labels name the other winner{_among(len(contradicted), summary)}: against "
            f"{name(first.model_b)}, {name(first.model_a)} scores {point(first.win_rate)} by the "
            f"judge and {point(first.label_corrected)} by the labels."
        )


def rating_cautions(summary: Summary) -> Iterator[str]:
    groups = len({rating.group for rating in summary.ratings})
    if groups > 1:
        yield f"The models form {groups:,} groups that never met. Compare ratings within one only."
    extremes = [f"{plain(r.model, 40)} ({r.extreme})" for r in summary.ratings if r.extreme]
    if extremes:
        yield (
            f"The data put no bound on the rating of {names(extremes)}. The ranks rest on one "
            "added tie for each."
        )


def _reporting(summary: Summary) -> Iterator[str]:
    if len(summary.models) > MAX_MODELS:
        yield f"Ratings are left out: there are more than {MAX_MODELS:,} models."
    if summary.strata and not summary.strata[0].matchups:
        yield f"Win rates by stratum are left out: there are more than {MAX_STRATUM_MATCHUPS:,}."
    if not summary.check and any(gate.name in ("better", "margin") for gate in summary.gates):
        yield "--require-better and --margin set the exit status only together with --check."
    if summary.check and summary.status == "limit":
        yield (
            "A limit left pairs pending, so --check cannot exit with 0, whatever the gates say. "
            "To gate on a fair sample, give `run` --sample N in place of the limit."
        )
