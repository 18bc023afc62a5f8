"""The figures of `swapjudge best-of`."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from swapjudge.evidence import Bools, Floats, Ints
from swapjudge.jobs.best_of.bracket import Ending, Finish
from swapjudge.jobs.best_of.items import BestOfItems, Standing
from swapjudge.jobs.best_of.stored import StoredPrompt
from swapjudge.jobs.common.audit import Audit, Counts
from swapjudge.jobs.common.pair_items import coded
from swapjudge.stats.estimates import Estimate, Groups, Record, means, ratio, rounded
from swapjudge.swap import Outcome, Pass, outcome_of

_STATES = (*get_args(Ending), "pending")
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


class AnswerCounts(Record):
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


class BestOfSummary(Audit):
    """The figures of a best-of run."""

    prompts: PromptCounts
    answers: AnswerCounts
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


class _Row(NamedTuple):
    """What the figures need of one prompt."""

    state: int
    given: int
    size: int
    copies: int
    chosen: int
    rejected: int
    runner_up: int
    """Lengths in a pair: of its two answers, and the longest besides the chosen."""
    agrees: int
    """1 or 0 for a final with two verdicts, else -1."""
    first: int
    second: int


@dataclass(frozen=True)
class Tally:
    """Every prompt's `_Row`, as columns."""

    columns: dict[str, Ints]
    cluster: Ints
    strata: tuple[list[str | None], Ints]

    @property
    def has_result(self) -> bool:
        return bool(self._is(*_COMPARED, "equal").any())

    def prompts(self) -> PromptCounts:
        found = np.bincount(self.columns["state"], minlength=len(_STATES)).tolist()
        judged = int(self._is(*_COMPARED, "equal", "too_few").sum())
        counts = dict(zip(_STATES, found, strict=True))
        return PromptCounts(total=len(self.cluster), judged=judged, **counts)

    def answers(self, *, empty: int, flagged: int) -> AnswerCounts:
        total, distinct, copies = (int(self.columns[c].sum()) for c in ("given", "size", "copies"))
        return AnswerCounts(
            total=total, distinct=distinct, copies=copies, empty=empty, flagged=flagged
        )

    def pair_rate(self) -> Estimate | None:
        return self._rates(self._is("pair"), self._is(*_COMPARED))[0]

    def consistency(self) -> Estimate | None:
        agrees = self.columns["agrees"]
        return self._rates(agrees == 1, agrees >= 0)[0]

    def first_position(self) -> Estimate | None:
        first = self.columns["first"]
        picks = first + self.columns["second"]
        return self._rates(ratio(first, picks, 0), picks)[0]

    def round_robin_calls(self) -> int:
        sizes = self.columns["size"][self._is(*_COMPARED)]
        return int((sizes * (sizes - 1)).sum())

    def lengths(self) -> PairLengths | None:
        chosen, rejected, kept = self.columns["chosen"], self.columns["rejected"], self._is("pair")
        longer, shorter, longest = (
            self._rates(holds, kept)[0]
            for holds in (chosen > rejected, chosen < rejected, chosen > self.columns["runner_up"])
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

    def by_stratum(self) -> list[BestOfStratum]:
        names, index = self.strata
        if not any(names):
            return []
        groups = Groups.of(self.cluster, index, len(names))
        kept, compared = self._is("pair"), self._is(*_COMPARED)
        columns = {
            "stratum": names,
            "compared": groups.sum(compared).astype(int).tolist(),
            "pair": groups.sum(kept).astype(int).tolist(),
            "pair_rate": self._rates(kept, compared, groups),
            "chosen_longer": self._rates(
                self.columns["chosen"] > self.columns["rejected"], kept, groups
            ),
        }
        rows = zip(*columns.values(), strict=True)
        return [BestOfStratum(**dict(zip(columns, row, strict=True))) for row in rows]

    def _is(self, *states: str) -> Bools:
        return np.isin(self.columns["state"], [_STATES.index(state) for state in states])

    def _rates(
        self, score: Bools | Floats, weight: Bools | Ints, groups: Groups | None = None
    ) -> list[Estimate | None]:
        groups = groups or Groups.of(self.cluster)
        return means(score.astype(float), groups, weight.astype(float)).estimates()


def tallied(items: BestOfItems) -> tuple[Tally, list[Finish | None], Counter[str]]:
    """With how each prompt finished, and why calls have no verdict."""
    prompts = items.prompts
    table = np.empty((len(prompts), len(_Row._fields)), dtype=np.int64)
    finishes: list[Finish | None] = []
    problems: Counter[str] = Counter()
    for row, prompt in enumerate(prompts):
        standing = items.standing(row)
        table[row] = _row(prompt, standing)
        finishes.append(standing.finish)
        troubled = {call.key for call in standing.calls if call.pick > Pass.TIE}
        problems.update(filter(None, map(items.problem, troubled)))
    columns: dict[str, Ints] = dict(zip(_Row._fields, table.T, strict=True))
    cluster = coded([(prompt.prompt, prompt.shown) for prompt in prompts])[1]
    return Tally(columns, cluster, coded([p.stratum for p in prompts])), finishes, problems


def _row(prompt: StoredPrompt, standing: Standing) -> _Row:
    finish, calls = standing
    chosen = rejected = runner_up = 0
    agrees = -1
    if finish and finish.final and finish.ending in _COMPARED:
        agrees = outcome_of(calls[-2].pick, calls[-1].pick) <= Outcome.TIE
        lengths = [prompt.sample(place).length for place in range(prompt.size)]
        rejected, chosen = lengths[finish.final[1]], lengths.pop(finish.final[0])
        runner_up = max(lengths)
    opening = [call.pick for call in calls if call.round == 1]
    return _Row(
        _STATES.index(finish.ending if finish else "pending"),
        *(prompt.given, prompt.size, prompt.copies),
        *(chosen, rejected, runner_up, agrees),
        *(opening.count(Pass.FIRST), opening.count(Pass.SECOND)),
    )
