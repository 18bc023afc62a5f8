"""The figures of `swapjudge best-of`."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, get_args

import numpy as np

from swapjudge.evidence import Bools, Ints
from swapjudge.jobs.best_of.bracket import BracketEnd, Ending
from swapjudge.jobs.best_of.items import BestOfItems, Played
from swapjudge.jobs.best_of.read import AnswerFaults
from swapjudge.jobs.best_of.stored import PromptSamples
from swapjudge.jobs.common.audit import Audit, Counts
from swapjudge.jobs.common.pair_items import coded
from swapjudge.stats.estimates import Estimate, Groups, Record, mean_of, means, ratio, rounded
from swapjudge.swap import Outcome, Pass, outcome_of

_COMPARED = ("pair", "tie", "contradicted")


class PromptCounts(Counts):
    """`judged` is the sum of the five below."""

    pair: int
    """Both orders put the best above the worst."""
    tie: int
    """One order or both called those two equal, and neither favoured the worst."""
    contradicted: int
    """An order favoured the worst, or one answer came out as both."""
    equal: int
    """All its answers are the same."""
    too_few: int
    """Fewer than two of its answers take part."""

    @property
    def compared(self) -> int:
        return self.pair + self.tie + self.contradicted


class SampleCounts(Record):
    """Of all prompts, judged or not."""

    total: int
    distinct: int
    copies: int
    empty: int
    flagged: int
    """Left out for holding a verdict token."""


class PairLengths(Record):
    """Of the pairs that are kept. Longer answers may also be better."""

    chosen_longer: Estimate
    chosen_shorter: Estimate
    chosen_longest: Estimate
    """Longer than all the prompt's other answers."""
    chosen_characters: float
    rejected_characters: float
    """Both are means."""


class BestOfStratum(Record):
    stratum: str | None
    compared: int
    pair: int
    pair_rate: Estimate | None
    chosen_longer: Estimate | None


class BestOfFigures(Record):
    """What the brackets of all prompts add up to."""

    prompts: PromptCounts
    answers: SampleCounts
    pair_rate: Estimate | None
    """The share that gave a pair, of the prompts whose answers were compared."""
    length: PairLengths | None
    consistency: Estimate | None
    """The share of finals, best against worst, on which both orders agree."""
    first_position: Estimate | None
    """First picks among first and second picks, in the opening round, where places are drawn."""
    round_robin_calls: int
    """What every two answers in both orders would take, on the judged prompts."""
    strata: list[BestOfStratum]

    @property
    def has_result(self) -> bool:
        return bool(self.prompts.compared or self.prompts.equal)


class BestOfSummary(BestOfFigures, Audit):
    """The summary of a best-of run."""


class _Measures(NamedTuple):
    """What the figures need of one prompt's bracket."""

    chosen: int
    rejected: int
    runner_up: int
    """Lengths in a pair: of its two answers, and the longest besides the chosen."""
    agrees: int
    """1 or 0 for a final with two verdicts, else -1."""
    first: int
    second: int
    """The picks of each position in the opening round."""


def tallied(items: BestOfItems) -> tuple[BestOfFigures, list[BracketEnd | None], Counter[str]]:
    """With how each prompt finished, and why calls have no verdict."""
    measures = np.empty((len(items.prompts), len(_Measures._fields)), dtype=np.int64)
    finishes: list[BracketEnd | None] = []
    problems: Counter[str] = Counter()
    for row, prompt in enumerate(items.prompts):
        finish, calls = items.played(row)
        measures[row] = _measured(prompt, finish, calls)
        finishes.append(finish)
        troubled = {call.key for call in calls if call.pick > Pass.TIE}
        problems.update(filter(None, map(items.stored.ledger.problem, troubled)))
    endings = [finish.ending if finish else "pending" for finish in finishes]
    return _figures(items, endings, measures), finishes, problems


def _measured(prompt: PromptSamples, finish: BracketEnd | None, calls: list[Played]) -> _Measures:
    chosen = rejected = runner_up = 0
    agrees = -1
    if finish and finish.final and finish.ending in _COMPARED:
        agrees = outcome_of(calls[-2].pick, calls[-1].pick) <= Outcome.TIE
        lengths = [prompt.sample(place).length for place in range(prompt.size)]
        rejected, chosen = lengths[finish.final[1]], lengths.pop(finish.final[0])
        runner_up = max(lengths)
    opening = [call.pick for call in calls if call.round == 1]
    first, second = opening.count(Pass.FIRST), opening.count(Pass.SECOND)
    return _Measures(chosen, rejected, runner_up, agrees, first, second)


def _figures(items: BestOfItems, endings: Sequence[str], measures: Ints) -> BestOfFigures:
    prompts, faults = items.prompts, items.stored.manifest.state(AnswerFaults)
    chosen, rejected, runner_up, agrees, first, second = measures.T
    kept, compared = np.isin(endings, "pair"), np.isin(endings, _COMPARED)
    counts = {state: endings.count(state) for state in (*get_args(Ending), "pending")}
    judged = sum(counts[ending] for ending in (*_COMPARED, "equal", "too_few"))
    cluster = coded([(prompt.prompt, prompt.shown) for prompt in prompts])[1]
    whole = Groups.of(cluster)
    return BestOfFigures(
        prompts=PromptCounts(total=len(prompts), judged=judged, **counts),
        answers=SampleCounts(
            total=sum(prompt.given for prompt in prompts),
            distinct=sum(prompt.size for prompt in prompts),
            copies=sum(prompt.copies for prompt in prompts),
            empty=faults.empty_answers,
            flagged=faults.flagged_answers,
        ),
        pair_rate=mean_of(kept, whole, compared),
        length=_lengths(chosen, rejected, runner_up, kept, whole),
        consistency=mean_of(agrees == 1, whole, agrees >= 0),
        first_position=mean_of(ratio(first, first + second, 0), whole, first + second),
        round_robin_calls=sum(p.size * (p.size - 1) for p in compress(prompts, compared)),
        strata=_by_stratum(prompts, cluster, compared, kept, chosen > rejected),
    )


def _lengths(
    chosen: Ints, rejected: Ints, runner_up: Ints, kept: Bools, groups: Groups
) -> PairLengths | None:
    longer, shorter, longest = (
        mean_of(holds, groups, kept)
        for holds in (chosen > rejected, chosen < rejected, chosen > runner_up)
    )
    if not (longer and shorter and longest):
        return None
    return PairLengths(
        chosen_longer=longer,
        chosen_shorter=shorter,
        chosen_longest=longest,
        chosen_characters=rounded(chosen[kept].mean()),
        rejected_characters=rounded(rejected[kept].mean()),
    )


def _by_stratum(
    prompts: Sequence[PromptSamples], cluster: Ints, compared: Bools, kept: Bools, is_longer: Bools
) -> list[BestOfStratum]:
    names, index = coded([prompt.stratum for prompt in prompts])
    if not any(names):
        return []
    groups = Groups.of(cluster, index, len(names))
    columns = {
        "stratum": names,
        "compared": groups.sum(compared).astype(int).tolist(),
        "pair": groups.sum(kept).astype(int).tolist(),
        "pair_rate": means(kept, groups, compared).estimates(),
        "chosen_longer": means(is_longer, groups, kept).estimates(),
    }
    rows = zip(*columns.values(), strict=True)
    return [BestOfStratum(**dict(zip(columns, row, strict=True))) for row in rows]
