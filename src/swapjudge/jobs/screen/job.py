"""`swapjudge screen`: find the best of many candidates for a small share of the calls."""

from math import ceil
from typing import Self

from swapjudge.engine.contract import Stop
from swapjudge.errors import InputError, SettingsError
from swapjudge.flows import Answers, Ask, Flow
from swapjudge.jobs.common.pair_input import read_input
from swapjudge.jobs.common.pair_items import PairItems
from swapjudge.jobs.common.pair_job import PairJob, PairResults
from swapjudge.jobs.screen.dry_run import ScreenDryRun, estimate_screen
from swapjudge.jobs.screen.findings import result_line, screen_findings, screen_results
from swapjudge.jobs.screen.flow import ScreenReplay
from swapjudge.jobs.screen.grid import CandidateGrid
from swapjudge.jobs.screen.plan import ScreenPlan, Spending, plan_for
from swapjudge.jobs.screen.progress import ScreenProgress
from swapjudge.jobs.screen.report.summary import ScreenSummary
from swapjudge.jobs.screen.settings import ScreenSettings, set_up_judges
from swapjudge.report.text import against, count, round_percent
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.job import Findings, ResultLine
from swapjudge.runner.progress import Progress
from swapjudge.runner.session import Session
from swapjudge.setup.judge import Setup
from swapjudge.store.ledger import Ledger
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import ABSENT, PairTable

_CUT_SHORT = (
    "The limit came before the last round had ended, since some of it went to calls that were "
    "lost or are no longer needed. Raise it, and the same command finishes the round."
)


class ScreenJob(PairJob[ScreenSummary]):
    """Judges candidates against one baseline in rounds, asking most about those that lead."""

    kind, format = "screen", 1
    settings_type = ScreenSettings
    needs_costs = True

    def __init__(
        self, stored: StoredRun, table: PairTable, grid: CandidateGrid | None = None
    ) -> None:
        super().__init__(stored, table)
        self._plan = stored.manifest.state(ScreenPlan)
        self._grid = grid or CandidateGrid(table)
        self._judges = [PairItems(stored, table, n) for n in range(len(self._plan.call_usd))]
        self.pairs_by_judge = dict(enumerate(self._judges))
        self._design = self._plan.design(self._grid, stored)
        # This refuses a limit that is too small, before anything is written.
        self._replay = ScreenReplay(self._grid, self._design, self._judges)
        self._screen_progress = ScreenProgress()
        self.max_calls = self._plan.max_calls

    @classmethod
    def judges(cls, settings: ScreenSettings) -> list[Setup]:
        return set_up_judges(settings)

    @classmethod
    def from_input(cls, session: Session, settings: ScreenSettings) -> Self:
        stored, note = session.stored, session.progress.note
        if settings.baseline is None:
            raise SettingsError("Name the model that all candidates face with --baseline.")
        earlier = stored.manifest.state(ScreenPlan) if stored.manifest.job else None
        table = read_input(stored, session.sources, settings, note)
        setups = list(session.setups.values())
        if stored.ledger.judges[len(setups) - 1].prompt.needs_reference:
            for row in range(len(table)):
                if table.hashes(row).reference == ABSENT:
                    raise InputError(
                        f"Pair {table.ids[row]!r} has no reference, and --screen-prompt needs one."
                    )
        grid = CandidateGrid(table)
        stored.manifest.keep(plan_for(stored, grid, setups, settings, earlier))
        job = cls(stored, table, grid)
        if (held := job._design.seeded.held) < (settings.validate or 0):
            note(
                f"Validation takes {held:,} of the {count(len(grid.prompts), 'prompt')}, "
                f"not {settings.validate:,}."
            )
        return job

    def flows(self) -> list[Flow]:
        return [self._flow()]

    def _flow(self) -> Flow:
        self._replay = ScreenReplay(self._grid, self._design, self._judges)
        yield from self._replay.flow()

    def result(self, ask: Ask) -> ResultLine | None:
        if ask.row not in self._replay.stages[ask.judge]:  # asked for before the flow began again
            return None
        line = result_line(self._replay, ask.judge, ask.row)
        return None if line["outcome"] == "pending" else line

    def observe(self, ask: Ask, line: ResultLine, progress: Progress) -> Stop | None:
        progress.done = min(progress.done + len(ask.orders), progress.total)
        return None

    def describe(self, progress: Progress, answers: Answers) -> None:
        if self._replay.screen.round:
            self._replay.note(self._replay.asks + self._replay.ahead)
            self._screen_progress.show(self._replay, progress, answers)

    def is_finished(self, ended: bytearray) -> bool:
        self._replay.finish(
            JournalAnswers(self.stored.ledger, self.keys), last=self._plan.overrun is not None
        )
        return self._replay.screen.result().status != "running"

    def ending(self, stop: Stop | None, ended: bytearray) -> Stop | None:
        plan, replay = self._plan, self._replay
        is_limited = stop is not None and stop.status == "budget"
        replay.finish(JournalAnswers(self.stored.ledger, self.keys), last=is_limited)
        plan.overrun = _beside(replay, self.stored.ledger) if is_limited else None
        self.stored.manifest.keep(plan)
        return _ending(replay, stop and _with_remedy(stop, plan))

    def forecast(self, session: Session, answers: JournalAnswers) -> ScreenDryRun:
        return estimate_screen(self.stored, self._grid, self._design)

    def pair_results(self) -> PairResults:
        return screen_results(self._replay)

    def findings(self) -> Findings[ScreenSummary]:
        is_cut_short = self._plan.overrun and self.stored.manifest.status == "complete"
        return screen_findings(self.stored, self._replay, [_CUT_SHORT] if is_cut_short else [])


def _beside(replay: ScreenReplay, ledger: Ledger) -> Spending:
    return Spending(
        usd=ledger.usd + ledger.unconfirmed_usd - replay.screen.result().usd,
        calls=ledger.replies - replay.calls,
    )


def _with_remedy(stop: Stop, plan: ScreenPlan) -> Stop:
    """Limits that are sure to finish the plan, though it may reuse some of what went beside it."""
    if plan.overrun is None:
        return stop
    limits = []
    if plan.max_calls and (calls := plan.overrun.calls - plan.written_off.calls) > 0:
        limits.append(f"--max-calls {plan.max_calls + calls}")
    if plan.budget and (usd := plan.overrun.usd - plan.written_off.usd) > 1e-6:
        limits.append(f"--budget {ceil((plan.budget + usd) * 100) / 100:.2f}")
    remedy = f" With {' '.join(limits)}, calls that were lost or went unused are made up for."
    return stop._replace(reason=stop.reason + remedy * bool(limits))


def _ending(replay: ScreenReplay, stop: Stop | None) -> Stop | None:
    """A screen that has validated its finalists within the limits is done."""
    result, design = replay.screen.result(), replay.design
    if stop and (stop.status == "interrupted" or stop.needs_change):
        return stop
    if result.status == "inconsistent" and result.early_consistency and design.stop_below:
        found = against(result.early_consistency.value, design.stop_below)
        required = round_percent(design.stop_below)
        return Stop("inconsistent", f"The check found a consistency of {found}, not {required}.")
    if result.status == "budget":
        reason = "At the real prices, too little is left to validate. Raise --budget to go on."
        return Stop("budget", reason)
    if stop and stop.status == "failed" and result.status != "running" and not replay.has_gaps:
        return stop  # such as a journal that could not be written
    if result.status == "running" or replay.has_gaps:
        return stop or Stop("failed", "Calls failed. The same command sends them again.")
    return None
