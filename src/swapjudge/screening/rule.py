"""A screen from its first round to its result."""

from copy import deepcopy

from swapjudge.screening.conclusion import conclude
from swapjudge.screening.design import Design
from swapjudge.screening.finals import run_off, validate
from swapjudge.screening.narrowing import check, opening, screen
from swapjudge.screening.progress import Progress, Steps
from swapjudge.screening.result import Result
from swapjudge.screening.rounds import Feedback, Round
from swapjudge.swap import Pass


class Screen:
    """Says which calls come next, given the replies to those it asked for and nothing else.

        screen = Screen(design)
        while screen.round:
            screen.record(send(screen.round))
        result = screen.result()

    To resume, start afresh and answer from the journal: the same rounds come again. Making one
    raises SettingsError if the budget is too small.
    """

    def __init__(self, design: Design) -> None:
        self._progress = Progress(design)
        self._steps = _steps(self._progress)
        self.round: Round | None = next(self._steps, None)
        """The calls that are awaited; None once the screen has ended."""

    def record(self, feedback: Feedback) -> None:
        """Take the replies to all of `round.calls`, and decide the next round."""
        if self.round is None or len(feedback.picks) != len(self.round.calls):
            raise ValueError("feedback must have one entry for each call of the open round")
        if (feedback.picks > Pass.FAILED).any():
            raise ValueError("a round with pending calls can be shown by result(), not recorded")
        try:
            self.round = self._steps.send(feedback)
        except StopIteration:
            self.round = None

    def result(self, so_far: Feedback | None = None) -> Result:
        """The result, or the provisional standings of a screen that has not ended.

        `so_far` holds what has come back of the open round. It changes no later decision.
        """
        progress = self._progress
        if so_far is not None and self.round:
            shared = {id(progress.design): progress.design, id(progress.layout): progress.layout}
            progress = deepcopy(progress, shared)
            progress.take(so_far)
        return conclude(progress, self.round.stage if self.round else None)


def _steps(progress: Progress) -> Steps:
    reserve = progress.purse.validation_share(int(progress.screened.cost(opening(progress)).sum()))
    yield from check(progress, reserve)
    if progress.status != "running":
        return
    if progress.layout.screens:
        yield from screen(progress, reserve)
    yield from validate(progress)
    if progress.status != "running":
        return
    if not progress.design.full_pass:
        yield from run_off(progress)
    progress.status = "complete"
