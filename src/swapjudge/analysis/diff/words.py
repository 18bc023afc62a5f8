"""Two judges in sentences and warnings, and the phrases that any change is told in."""

from collections.abc import Iterator, Sequence

from swapjudge.analysis.diff.summary import Diff, DiffRun, SharedPairs, WinRateChange
from swapjudge.report.cautions import always_ties
from swapjudge.report.sentences import NEXT
from swapjudge.report.summary import NEARLY_ALWAYS
from swapjudge.report.text import count, name, p_value, percent
from swapjudge.stats.estimates import ALPHA, Estimate
from swapjudge.stats.paired import Change

ONE_AT_A_TIME = "judge the earlier answers with the later judge too, and compare with that run."
_NAMED = 3


def moved(figure: Change) -> str:
    if not figure.change.value:
        return f"stayed at {percent(figure.after)}"
    way = "rose" if figure.change.value > 0 else "fell"
    return f"{way} from {percent(figure.before)} to {percent(figure.after)}"


def points(share: float) -> str:
    return f"{round(100 * share, 1) + 0.0:+.1f}"


def points_range(change: Estimate) -> str:
    return f"{points(change.low)} to {points(change.high)}"


def how_sure(figure: Change) -> str:
    verdict = "which is beyond chance" if figure.p < ALPHA else "which chance can explain"
    interval = f" (95% interval of the change: {points_range(figure.change)} points)"
    return f", {verdict}" * bool(figure.change.value) + interval


def who(rate: WinRateChange) -> str:
    return f"{name(rate.later_model_a)} against {name(rate.later_model_b)}"


def listed(phrases: Sequence[str]) -> str:
    rest = len(phrases) - _NAMED
    return "; ".join([*phrases[:_NAMED], *[f"and {rest:,} more"] * (rest > 0)])


def remainder(pairs: SharedPairs) -> str:
    before = count(pairs.shared + pairs.only_before, "pair")
    if pairs.replaced:
        return f"An answer or the prompt changed in {pairs.replaced:,} of {before}."
    return f"The later run has only {pairs.shared:,} of the earlier run's {before}."


def sentences(diff: Diff) -> list[str]:
    if diff.pairs.is_remainder:
        cause = ", as both the judge and the answers changed" * (diff.compares == "mixed")
        advice = (
            "to compare two judges, give both the same pairs. To compare two checkpoints, keep "
            "the prompts and the baseline, and among several, give each the same name in both runs."
        )
        return [
            f"These runs cannot be compared as wholes{cause}. {remainder(diff.pairs)} The "
            f"{diff.pairs.shared:,} that are the same in both are no fair sample, so no win rate "
            "is given, and the judge's figures hold for those alone.",
            f"{NEXT} {ONE_AT_A_TIME if cause else advice}",
        ]
    judges = "One judge, twice" if diff.same_settings else "Two judges or setups"
    answers = "pairs" if diff.pairs.other_answers is None else "answers"
    first, *rest = _on_the_judge(diff)
    return [f"{judges} on the same {answers}. {first}", *rest]


def _on_the_judge(diff: Diff) -> list[str]:
    told = []
    for subject, figure in (("Accuracy", diff.accuracy), ("Consistency", diff.consistency)):
        if figure and figure.change.value:
            interval = f"(95% interval {points_range(figure.change)} points)"
            chance = "" if figure.p < ALPHA else ", which chance can explain"
            told.append(f"{subject} {moved(figure)} {interval}{chance}.")
        elif figure:
            told.append(f"{subject} {moved(figure)}.")
    if noise := diff.noise:
        cause = "Chance alone can explain the flips."
        if noise.p < ALPHA and noise.order_effect.value > 0:
            cause = f"Order accounts for the {100 * noise.order_effect.value:.1f} points between."
        told.append(
            "The judge and its prompt are the same. Asking again changes "
            f"{percent(noise.repeated.value)} of verdicts, and swapping changes "
            f"{percent(noise.swapped.value)}. {cause}"
        )
    if agreed := diff.agreement.winner:
        told.append(
            f"The runs name the same winner in {percent(agreed.value)} of the "
            f"{count(diff.pairs.judged, 'pair')} that both judged."
        )
    return [*told, _next_step(diff)] if agreed else ["No shared pair was judged in both runs."]


def _next_step(diff: Diff) -> str:
    if any(gate.name == "data" for gate in diff.gates):
        return f"{NEXT} judge more of the same pairs in both orders, as so few can show nothing."
    if any(gate.name == "win_rate" and not gate.passed for gate in diff.gates):
        return f"{NEXT} find out whether the model changed, as its win rate fell under one judge."
    if not diff.passed:
        return f"{NEXT} keep the earlier judge and settings, as the later ones do clearly worse."
    if diff.accuracy is None:
        return f"{NEXT} label some of the pairs, as only labels show which run is right more often."
    if diff.accuracy.p < ALPHA and diff.accuracy.change.value > 0:
        return f"{NEXT} keep the later judge and settings, which match the labels more often."
    return f"{NEXT} use either, or label more pairs: neither is shown to be right more often."


def cautions(diff: Diff, *, labelled: bool) -> Iterator[str]:
    consistency, accuracy = diff.consistency, diff.accuracy
    if consistency and accuracy and consistency.change.value > 0 > accuracy.change.value:
        yield (
            f"Consistency rose while accuracy fell ({p_value(accuracy.p)} for the fall). A judge "
            "can agree with itself more by being wrong in both orders."
        )
    if labelled and not accuracy:
        yield "Accuracy is not compared: in a fixed order it is confounded with position."
    if diff.pairs.other_answers is None and any(rate.p < ALPHA for rate in diff.win_rates):
        yield "A win rate moved. The answers are not recorded, so they may have changed too."
    yield from run_cautions(diff)
    if diff.pairs.is_remainder:
        shared = f"{diff.pairs.shared:,} that are shared"
        yield f"{remainder(diff.pairs)} Every figure rests on the {shared}."
    if diff.pairs.other_labels:
        yield (
            f"The runs label {count(diff.pairs.other_labels, 'pair')} differently. Both are scored "
            "by the later labels; check that the ids mean the same pairs."
        )


def run_cautions(diff: Diff) -> Iterator[str]:
    """Those that hold for judges and checkpoints alike."""
    if ties := diff.ties:
        for run, share in ((diff.before, ties.before), (diff.after, ties.after)):
            if share >= NEARLY_ALWAYS:
                yield f"In {name(run.folder)}, the judge {always_ties(share)}"
    if (judged := diff.judged) and judged.p < ALPHA:
        yield (
            f"The share of pairs judged {moved(judged)}. The other figures rest on the pairs that "
            "both runs judged, which may be the easier ones."
        )
    yield from filter(None, map(unfinished, (diff.before, diff.after)))
    yield from filter(None, map(in_fixed_order, (diff.before, diff.after)))
    pairs = diff.pairs
    is_told = pairs.is_remainder and diff.compares != "checkpoints"
    if (pairs.only_before or pairs.only_after) and not is_told:
        yield (
            f"Left out: {count(pairs.only_before, 'pair')} that only the earlier run has, and "
            f"{pairs.only_after:,} that only the later one has."
        )


def unfinished(run: DiffRun) -> str | None:
    if run.stopped_when_clear:
        return (
            f"{name(run.folder)} stopped once its result was clear. Its win rate is rough, and a "
            "small change cannot show on the pairs that it judged."
        )
    if run.is_finished:
        return None
    return f"{name(run.folder)} is not complete ({run.status}); pending pairs are left out."


def in_fixed_order(run: DiffRun) -> str | None:
    if run.order != "fixed":
        return None
    return (
        f"{name(run.folder)} has a fixed order. Win rates are compared on the calls that both "
        "runs made, so they hold the position bias."
    )
