"""Two checkpoints in sentences and warnings."""

from collections import Counter
from collections.abc import Iterator, Sequence

from swapjudge.analysis.diff.differences import either_is_import, shown_differences
from swapjudge.analysis.diff.links import Linked
from swapjudge.analysis.diff.summary import Diff, WinRateChange
from swapjudge.analysis.diff.words import how_sure, listed, moved, run_cautions, who
from swapjudge.report.sentences import NEXT
from swapjudge.report.summary import Gate
from swapjudge.report.text import count, name, names, percent


def sentences(diff: Diff, obstacles: Sequence[Gate]) -> list[str]:
    said = [
        _decision(diff.win_rates),
        _baseline_too(diff),
        fallen_strata(diff.win_rates),
        _counts(diff),
        _next_step(diff, obstacles),
    ]
    return list(filter(None, said))


def _decision(rates: Sequence[WinRateChange]) -> str:
    if not rates:
        return "Two checkpoints, with no verdicts that can be compared."
    if len(rates) == 1:
        (rate,) = rates
        if rate.model_a == rate.later_model_a:
            figure = f"of {name(rate.model_a)} {moved(rate)}"
        else:
            way = "rose" if rate.change.value > 0 else "fell" if rate.change.value else "went"
            figure = (
                f"{way} from {percent(rate.before)} for {name(rate.model_a)} to "
                f"{percent(rate.after)} for {name(rate.later_model_a)}"
            )
        against = name(rate.later_model_b)
        return f"Two checkpoints against {against}: the win rate {figure}{how_sure(rate)}."
    return f"Two checkpoints, in {len(rates):,} matchups: {moves(rates)}."


def moves(rates: Sequence[WinRateChange]) -> str:
    """Of several matchups, those that changed beyond chance."""
    ordered = sorted(rates, key=lambda rate: -abs(rate.change.value))
    found = [rate for rate in ordered if rate.fell] + [rate for rate in ordered if rate.rose]
    if not found:
        return "no win rate changed by more than chance can explain"
    return "beyond chance, the win rate " + listed([f"of {who(r)} {moved(r)}" for r in found])


def fallen_strata(rates: Sequence[WinRateChange]) -> str | None:
    fallen = [(part, rate) for rate in rates for part in rate.strata if part.fell]
    told = [
        f"{name(part.stratum)}{f' of {name(rate.later_model_a)}' * (len(rates) > 1)} {moved(part)}"
        for part, rate in sorted(fallen, key=lambda each: each[0].change.value)
    ]
    opening = "One stratum" if len(told) == 1 else f"{len(told):,} strata"
    return f"{opening} regressed: {listed(told)}." if told else None


def _baseline_too(diff: Diff) -> str | None:
    if not diff.pairs.other_baseline:
        return None
    return (
        f"The baseline's answer changed too, in {diff.pairs.other_baseline:,} of "
        f"{count(diff.pairs.shared, 'pair')}, so a change may be the baseline's doing."
    )


def _counts(diff: Diff) -> str | None:
    if not diff.win_rates:
        return None
    ways = Counter(pair.direction for pair in diff.changed)
    told = (
        f"Of {count(diff.pairs.judged, 'pair')} compared prompt by prompt, {ways['worse']:,} got "
        f"a worse verdict and {ways['better']:,} a better one."
    )
    if noise := sum(bool(pair.same_answers and pair.direction) for pair in diff.changed):
        told += f" In {noise:,} of those the answers are the same, and only the judge wavered."
    return told


def _next_step(diff: Diff, obstacles: Sequence[Gate]) -> str:
    if any(change.fell for rate in diff.win_rates for change in (rate, *rate.strata)):
        where = f"in {name(diff.page)}" if diff.page else "on the page that --out FILE.html writes"
        return f"{NEXT} read the pairs that got worse, {where}."
    if obstacles:
        return f"{NEXT} draw no conclusion yet. {obstacles[0].text}"
    lowest = min(rate.change.low for rate in diff.win_rates)
    if lowest >= 0:
        return f"{NEXT} keep the later checkpoint, as no regression shows."
    return (
        f"{NEXT} no regression shows, but a fall of up to {-100 * lowest:.1f} points is not ruled "
        "out. Judge more prompts if that much matters."
    )


def cautions(diff: Diff, linked: Linked) -> Iterator[str]:
    if either_is_import(*linked.pairs.runs):
        yield "An import does not record its judge's prompt. This assumes that it did not change."
    for difference in shown_differences(linked.pairs):
        yield f"Besides the answers, this changed and may have moved verdicts: {difference}."
    if promoted := [link.after[1] for link in linked.links if link.promoted and link.is_evident]:
        yield (
            f"The answers of {names(promoted)} were A in the earlier run and are B in the later "
            "one. If that model was promoted to baseline, the later run's own report tells more."
        )
    for when, only in zip(("earlier", "later"), linked.unlinked, strict=True):
        if only and not all(linked.unlinked):
            matchups = names([" against ".join(models) for models in only])
            yield f"Not compared, as only the {when} run has it: {matchups}."
    yield from run_cautions(diff)
    if replaced := diff.pairs.replaced:
        yield f"Among those left out, {count(replaced, 'pair')} kept the id but not the prompt."
