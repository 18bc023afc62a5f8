"""One judge's verdicts so far, by candidate and prompt."""

from typing import TypeAlias

import numpy as np

from swapjudge.evidence import Bools, Floats, Ints
from swapjudge.jobs.screen.rule.design import SeededGrid
from swapjudge.jobs.screen.rule.rounds import Calls, Feedback
from swapjudge.stats.estimates import Estimate, Groups, mean_of
from swapjudge.swap import Pass

Mask: TypeAlias = Bools
"""(prompts, candidates, 2): which cells, in which orders. Order 0 shows the candidate first."""

FLAGGED_SHARE = 0.1  # of calls lost or prompts missing; more could move a score by 10 points
HOPELESS_SHARE = 0.75  # of the same; past it, further calls would be thrown away
HOPELESS_AFTER = 16  # calls, so that a few early failures put nobody out

_AGREES = np.array([Pass.SECOND, Pass.FIRST, Pass.TIE])


class ScoreTable:
    """One judge's scores, as (prompts, candidates) in seeded order; a cell is its pairs' mean."""

    def __init__(self, seeded: SeededGrid) -> None:
        self.pairs = np.ascontiguousarray(seeded.pairs.T)
        self.identical = np.ascontiguousarray(seeded.identical.T)
        self.asked: Mask = np.zeros((*self.pairs.shape, 2), dtype=bool)
        self.passes: Floats = np.full(self.asked.shape, np.nan)
        """Each cell's score in each order; NaN without one."""
        self.scores: Floats = np.full(self.pairs.shape, np.nan)
        """Each cell's mean over the orders judged; NaN without one."""
        self.calls: Ints = np.zeros(len(seeded.names), dtype=int)
        self.lost: Ints = np.zeros(len(seeded.names), dtype=int)
        """Each candidate's calls that failed or held no verdict."""
        self.missing: Ints = (self.pairs + self.identical == 0).sum(axis=0)
        """The prompts that each candidate has no answer to."""
        self._candidate, self._prompt = seeded.candidate, seeded.prompt
        self._start = (self.pairs.cumsum() - self.pairs.ravel()).reshape(self.pairs.shape)
        self._picks = np.full((self.pairs.sum(), 2), Pass.UNPLANNED, dtype=np.int8)
        self._values = np.zeros(self._picks.shape)

    def blank(self) -> Mask:
        return np.zeros_like(self.asked)

    def cost(self, mask: Mask) -> Ints:
        """The calls that each cell of the mask still needs."""
        due = (mask & ~self.asked).view(np.int8)
        calls: Ints = (due[..., 0] + due[..., 1]) * self.pairs
        return calls

    def calls_for(self, mask: Mask) -> Calls:
        column, row, order, pair = self._spread(mask)
        return Calls(
            candidate=self._candidate[row],
            prompt=self._prompt[column],
            pair=pair,
            b_first=order == 1,
        )

    def record(self, mask: Mask, feedback: Feedback) -> None:
        """Take in the replies to `calls_for(mask)`. A cell with a pending call stays as it was."""
        column, row, order, pair = self._spread(mask)
        picks = feedback.picks
        replied = picks != Pass.PENDING
        self.calls += np.bincount(row[replied], minlength=len(self.calls))
        self.lost += np.bincount(row[replied & (picks > Pass.TIE)], minlength=len(self.lost))

        touched = mask[..., 0] | mask[..., 1]
        if not replied.all():
            # Cells that need no call wait too, or they would outweigh a sample of the others.
            touched[column[~replied].min() :] &= self.pairs[column[~replied].min() :] > 0
            touched[column[~replied], row[~replied]] = False
        kept = touched[column, row]
        slots = (self._start[column, row] + pair)[kept], order[kept]
        self._picks[slots] = picks[kept]
        self._values[slots] = feedback.scores[kept]
        cells = np.divmod(np.flatnonzero(touched), touched.shape[1])
        self.asked[cells] |= mask[cells]
        self._rescore(*cells)

    def consistency(self, columns: slice = slice(None)) -> Estimate | None:
        """Of the pairs with a verdict in both orders, the share in which those agree."""
        swapped = np.zeros(self.pairs.shape, dtype=bool)
        swapped[columns] = self.asked[columns, :, 0] & self.asked[columns, :, 1]
        column, row = np.nonzero(swapped)
        cell, pair = _expand(self.pairs[column, row])
        picks = self._picks[self._start[column, row][cell] + pair]
        judged = (picks <= Pass.TIE).all(axis=1)
        if not judged.any():
            return None
        agrees = _AGREES[picks[judged, 0]] == picks[judged, 1]
        return mean_of(agrees, Groups.of(column[cell[judged]]))

    def unreadable(self) -> Bools:
        """Candidates whose score may owe much to which of their calls were lost."""
        return (self.lost > FLAGGED_SHARE * self.calls) & (self.lost > 1)

    def incomplete(self) -> Bools:
        return self.missing > FLAGGED_SHARE * len(self.pairs)

    def hopeless(self) -> Bools:
        """Candidates with so little to show that further calls would be thrown away."""
        answered = len(self.pairs) - self.missing
        lost = (self.calls >= HOPELESS_AFTER) & (self.lost > HOPELESS_SHARE * self.calls)
        hopeless: Bools = lost | (answered < (1 - HOPELESS_SHARE) * answered.max())
        return hopeless

    def _spread(self, mask: Mask) -> tuple[Ints, Ints, Ints, Ints]:
        column, row, order = np.unravel_index(np.flatnonzero(mask), mask.shape)
        cell, pair = _expand(self.pairs[column, row])
        return column[cell], row[cell], order[cell], pair

    def _rescore(self, column: Ints, row: Ints) -> None:
        cell, pair = _expand(self.pairs[column, row])
        slots = self._start[column, row][cell] + pair
        picks = self._picks[slots]
        # A pair that lost one order is left out: the other alone would carry the position bias.
        sound = ~((picks == Pass.UNUSABLE) | (picks == Pass.FAILED)).any(axis=1)
        same = self.identical[column, row]
        count = np.bincount(cell[sound], minlength=len(column)) + same
        values = self._values[slots[sound]]
        totals = [np.bincount(cell[sound], side, len(column)) + same / 2 for side in values.T]
        known = self.asked[column, row] & (count > 0)[:, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            passes = np.where(known, np.stack(totals, axis=1) / count[:, None], np.nan)
            self.scores[column, row] = np.nansum(passes, axis=1) / known.sum(axis=1)
        self.passes[column, row] = passes


def _expand(counts: Ints) -> tuple[Ints, Ints]:
    """For each of `counts.sum()` items, which count it belongs to and its place there."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner]
