"""From the finalists to a winner: validation on the held-out prompts, and the run-off."""

from math import sqrt
from statistics import NormalDist

import numpy as np

from swapjudge.evidence import Ints
from swapjudge.jobs.screen.rule.allowance import LEAST_VALIDATION
from swapjudge.jobs.screen.rule.bounds import Bounds, ScoreGap, gap
from swapjudge.jobs.screen.rule.design import STRETCH, Design
from swapjudge.jobs.screen.rule.scores import Mask
from swapjudge.jobs.screen.rule.state import ScreenState, Steps
from swapjudge.stats.estimates import ALPHA

LEAD_Z = 2.1  # standard errors that settle who leads on these prompts
LEVEL_Z = 0.75  # a lead below this will hardly be settled by one more block
LEAST_BLOCK = 10  # prompts; fewer are not worth a round of the run-off
PILOT_PROMPTS = 8  # to learn the main judge's price before the rest is planned


def validate(state: ScreenState) -> Steps:
    """Swap the finalists on the held-out prompts, or on as many as real prices allow."""
    held, rows = state.seeded.held, state.finalists
    if state.allowance.guessing(False):
        pilot = _payable(state, rows, min(PILOT_PROMPTS, held))
        yield from state.ask("validate", _swaps(state, rows, pilot))
    yield from state.ask("validate", _swaps(state, rows, _payable(state, rows, held)))
    if not is_validated(state):
        state.status = "budget"


def is_validated(state: ScreenState) -> bool:
    least = min(LEAST_VALIDATION, state.seeded.held)
    return bool(state.main.asked[:least, state.finalists].all())


def run_off(state: ScreenState) -> Steps:
    """Fill in the missing calls of the leader and of those level with it, block by block."""
    seeded, table = state.seeded, state.main
    stops, needed = _stops(state.design), separating_z(state.design)
    reached = seeded.held
    promised = table.blank()
    while True:
        standing = ranking(state.finalists, state.latest)
        gaps = {row: gap(table, standing[0], row) for row in standing[1:]}
        level = [row for row, apart in gaps.items() if _undecided(apart, needed, stops[-1])]
        rows = np.array([standing[0], *level] if level else [], dtype=int)
        goal = _after(stops, reached)
        reached = _payable(state, rows, goal, besides=promised)
        wanted = promised | _swaps(state, rows, reached)
        finished = not level or reached < goal or goal == stops[-1]
        if finished and not (wanted & ~table.asked).any():
            return
        close = [row for row in level if gaps[row].lead < LEVEL_Z * gaps[row].remaining_error]
        rows = np.array([standing[0], *close] if close else [], dtype=int)
        promised = _swaps(state, rows, _after(stops, goal))
        if 2 * table.cost(wanted | promised).sum() > state.allowance.room(False):
            promised = table.blank()
        yield from state.ask("runoff", wanted, promised)


def ranking(rows: Ints, now: Bounds) -> Ints:
    """The finalists that have a score, best first by all the evidence."""
    rows = np.sort(rows[now.ranked[rows]])
    return rows[np.argsort(-now.mean[rows], kind="stable")]


def separating_z(design: Design) -> float:
    """Standard errors by which a winner must lead every rival, whenever the screen ends.

    Testing the best against each of the others two-sidedly allows for having picked the best.
    The error is then shared out over all the looks that a run-off could take.
    """
    return NormalDist().inv_cdf(1 - ALPHA / 2 / len(_stops(design)))


def _undecided(apart: ScoreGap, needed: float, prompts: int) -> bool:
    if apart.lead <= LEAD_Z * apart.remaining_error:
        return True
    # It leads on these prompts. Go on if more of them should also show it to be the better model.
    eventual_error = apart.error * sqrt(apart.prompts / prompts)
    return needed * eventual_error < apart.lead <= needed * apart.error


def _stops(design: Design) -> list[int]:
    """The columns at which the finalists are compared."""
    pace = design.pace
    prompts, stops = len(design.prompts), [design.seeded.held]
    while stops[-1] < prompts:
        step = max(
            int(min(stops[-1] * pace.runoff_growth, prompts * pace.runoff_share)), LEAST_BLOCK
        )
        stops.append(stops[-1] + step if stops[-1] + step * STRETCH < prompts else prompts)
    return stops


def _after(stops: list[int], column: int) -> int:
    return next((stop for stop in stops if stop > column), stops[-1])


def _swaps(state: ScreenState, rows: Ints, stop: int) -> Mask:
    mask = state.main.blank()
    mask[:stop, rows] = True
    return mask


def _payable(state: ScreenState, rows: Ints, stop: int, besides: Mask | None = None) -> int:
    """Up to which column, `stop` at most, these rows' missing calls can be paid for."""
    table, room = state.main, state.allowance.room(False)
    wanted = _swaps(state, rows, stop)
    if besides is not None:
        wanted &= ~besides
        room -= table.cost(besides).sum()
    return int((table.cost(wanted)[:stop].sum(axis=1).cumsum() <= max(room, 0)).sum())
