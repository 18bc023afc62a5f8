"""A `Trend` in sentences and warnings."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from swapjudge.analysis.diff.checkpoint_words import fallen_strata, moves
from swapjudge.analysis.diff.summary import WinRateChange
from swapjudge.analysis.diff.words import how_sure, in_fixed_order, listed, moved, unfinished, who
from swapjudge.analysis.trend.series import Step
from swapjudge.analysis.trend.summary import Trend, TrendPoint
from swapjudge.report.sentences import NEXT
from swapjudge.report.text import count, dollars, name, names, percent, plain, rate_in_full


def sentences(trend: Trend) -> list[str]:
    last = len(trend.runs) - 1
    latest = [one.points[-1] for one in trend.series if one.points[-1].run == last]
    changes = [point.change for point in latest if point.change]
    overall = [one.overall for one in trend.series if one.overall]
    first, final = (name(trend.runs[run].name) for run in (0, last))
    is_on_part = any(_rests_on_part(point, point.change) for point in latest)
    lately = "on the prompts that the run before also judged, " * is_on_part
    lately += _moves(changes) if changes else _standing(latest)
    is_on_part = any(_rests_on_part(one.points[-1], one.overall) for one in trend.series)
    in_all = "on the prompts that both judged, " * is_on_part
    said = [
        f"In {final}, the latest run, {lately}.",
        fallen_strata(changes),
        overall
        and f"From {first} to {final}, {in_all}{_moves(overall)}. {fallen_strata(overall) or ''}",
        _earlier_falls(trend),
        _spent(trend),
        _next_step(trend),
    ]
    return [sentence.strip() for sentence in said if isinstance(sentence, str)]


def _rests_on_part(point: TrendPoint, change: WinRateChange | None) -> bool:
    """Whether the change ends at another win rate than the run's own."""
    own = point.win_rate
    return bool(change and own and percent(change.after) != percent(own.value))


def _moves(rates: Sequence[WinRateChange]) -> str:
    if len(rates) > 1:
        return moves(rates)
    return f"the win rate of {who(rates[0])} {moved(rates[0])}{how_sure(rates[0])}"


def _standing(latest: Sequence[TrendPoint]) -> str:
    told = "no change from the run before can be given"
    if len(latest) == 1 and (rate := latest[0].win_rate):
        model, baseline = name(latest[0].model), name(latest[0].baseline)
        return f"{model} scores {rate_in_full(rate)} against {baseline}, but {told}"
    return told


def _falls(trend: Trend) -> list[TrendPoint]:
    """The latest first."""
    points = [point for one in trend.series for point in one.points]
    fallen = [p for p in points if p.regressed or p.fell]
    return sorted(fallen, key=lambda point: -point.run)


def _earlier_falls(trend: Trend) -> str | None:
    told = []
    for point in _falls(trend):
        if point.change and point.run < len(trend.runs) - 1:
            strata = names([name(stratum) for stratum in point.regressed])
            how = moved(point.change) if point.change.fell else f"regressed in {strata}"
            told.append(f"in {name(trend.runs[point.run].name)}, {name(point.model)} {how}")
    return f"Before that: {listed(told)}." if told else None


def _spent(trend: Trend) -> str | None:
    cost, priced = trend.cost, sum(run.cost.usd is not None for run in trend.runs)
    if cost.usd is None:
        return None
    runs = count(len(trend.runs), "run")
    runs = f"the {runs}" if priced == len(trend.runs) else f"the {priced:,} of {runs} with a price"
    more = f", and up to {dollars(cost.unconfirmed_usd)} more is unconfirmed"
    return f"In all, {runs} cost {dollars(cost.usd)}{more * bool(cost.unconfirmed_usd)}."


def _next_step(trend: Trend) -> str:
    last, falls = len(trend.runs) - 1, _falls(trend)
    unfit = next((gate for gate in trend.gates if gate.value is None), None)
    drifted = any(c.fell for s in trend.series if s.overall for c in (s.overall, *s.overall.strata))
    if unfit and not (falls and falls[0].run == last):
        return f"{NEXT} draw no conclusion on the latest run yet. {unfit.text}"
    if not (falls or drifted):
        return f"{NEXT} nothing to look into, as no regression shows."
    before, after = (falls[0].run - 1, falls[0].run) if falls else (0, last)
    folders = " ".join(_quoted(trend.runs[run].folder) for run in (before, after))
    return f"{NEXT} read the pairs that got worse: swapjudge diff {folders} --out diff.html"


def _quoted(path: str) -> str:
    """For the shells of Windows too, which know no single quotes."""
    return f'"{path}"' if re.search(r"[^\w./\\:=+,@-]", path) else path


def cautions(trend: Trend, steps: Sequence[Step]) -> Iterator[str]:
    labels = [run.name for run in trend.runs]
    if labels == sorted(labels):
        for one, other in pairwise(labels):
            if _by_number(other) < _by_number(one):
                yield (
                    f"{name(one)} stands before {name(other)}, as a shell sorts them. The trend "
                    "takes the runs in the order given: name the oldest first."
                )
                break
    for label, step in zip(labels[1:], steps, strict=True):
        if step.other_judge:
            causes = plain("; ".join(step.other_judge), 300)
            yield f"No change is given for {name(label)}, where this changed: {causes}."
        for difference in step.cautions:
            yield f"In {name(label)} this changed, and may have moved verdicts: {difference}."
    yield from _unlike(trend, steps)
    for caution in (unfinished, in_fixed_order):
        told = list(filter(None, map(caution, trend.runs)))
        if told:
            yield told[-1] + f" {len(told) - 1:,} more: see the table of runs." * (len(told) > 1)


def _unlike(trend: Trend, steps: Sequence[Step]) -> Iterator[str]:
    """Runs whose win rates may differ from the one before for another cause than the model."""
    points = [point for one in trend.series for point in one.points]
    compared = {point.run for point in points if point.change}
    shared = {run: steps[run - 1].found.pairs for run in sorted(compared)}
    causes = {
        "the baseline's answers changed too, so a change may be the baseline's doing": [
            run for run, pairs in shared.items() if pairs.other_answers and pairs.other_baseline
        ],
        "the prompts are not all those of the run before. A change rests on the shared ones, and "
        "so is not the difference of the two win rates": [
            run for run, pairs in shared.items() if pairs.only_before or pairs.only_after
        ],
    }
    for cause, runs in causes.items():
        if runs:
            yield f"In {names([trend.runs[run].name for run in runs])}, {cause}."


def _by_number(label: str) -> list[tuple[int, str]]:
    """Without leading zeros, the longer number is the larger."""
    parts = re.split(r"0*(\d+)", label)
    return [(len(part) * (place % 2), part) for place, part in enumerate(parts)]
