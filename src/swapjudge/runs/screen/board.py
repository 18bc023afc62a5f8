"""What a screen tells while it goes: its stage, and the live standings."""

from rich.console import Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from swapjudge.report.screen.tables import STAGE_NAMES, standings
from swapjudge.report.screen.words import early_caution
from swapjudge.report.tables import Table
from swapjudge.report.text import count, name, names
from swapjudge.runs.progress import Progress
from swapjudge.runs.screen.walk import Walk

_ROWS = 10


class Board:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._told: set[str] = set()

    def tally(self, walk: Walk) -> None:
        """The total is that of the calls decided on so far."""
        progress, keys = self._progress, {ask.key for ask in walk.asks + walk.ahead}
        progress.total = walk.calls + len(keys)
        progress.done = progress.total - sum(walk.is_pending(key, walk.judge) for key in keys)
        progress.unit = f"calls by round {walk.rounds} ({STAGE_NAMES[walk.stage]})"

    def show(self, walk: Walk) -> None:
        """A round begins."""
        self.tally(walk)
        progress, now, stage = self._progress, walk.screen.result(), STAGE_NAMES[walk.stage]
        leader = f"; {name(now.winner)} leads" if now.winner else ""
        progress.log(f"Round {walk.rounds}, {stage}: {count(len(walk.asks), 'call')}{leader}.")
        if now.winner:
            table = standings("Standings", now.candidates, _ROWS)
            progress.detail = lambda: _grid(table)
        if walk.stage != "check":
            self._tell(early_caution(now.early_consistency, walk.ground.design.min_consistency))
        if walk.stage == "validate":
            self._tell(f"Validating {names(sorted(now.finalists), 5)}.")

    def count(self, calls: int) -> None:
        self._progress.done = min(self._progress.done + calls, self._progress.total)

    def await_late(self) -> None:
        self._tell("The last round is done. Waiting for the calls that are late.")

    def _tell(self, news: str | None) -> None:
        if news and news not in self._told:
            self._told.add(news)
            self._progress.log(news, notable=True)


def _grid(table: Table) -> RenderableType:
    grid = RichTable(box=None, pad_edge=False, header_style="dim")
    for place, heading in enumerate(table.header):
        grid.add_column(heading, justify="left" if place < table.names else "right", no_wrap=True)
    for row in table.rows:
        grid.add_row(*map(Text, row))
    return Group(Text(), grid)  # the bar above does not end its line
