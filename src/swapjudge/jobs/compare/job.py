"""`swapjudge run`: judge every pair."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import Self

import numpy as np
from pydantic import BaseModel

from swapjudge.engine.contract import Stop
from swapjudge.errors import SettingsError
from swapjudge.evidence import Evidence
from swapjudge.flows import Answers, Ask, Flow, one_round
from swapjudge.jobs.common.browse import browser_of_panels
from swapjudge.jobs.common.groups import check_groups
from swapjudge.jobs.common.pair_input import read_input
from swapjudge.jobs.common.pair_items import PairItems, result_of
from swapjudge.jobs.common.pair_job import AGREEING, DISAGREEING, PairJob, PairResults
from swapjudge.jobs.common.panel import Member, Panel
from swapjudge.jobs.common.people import adopt_labels
from swapjudge.jobs.common.schedule import assign_orders
from swapjudge.jobs.compare.consistency_watch import ConsistencyWatch
from swapjudge.jobs.compare.findings import RunFindings
from swapjudge.jobs.compare.looks import StopRule
from swapjudge.jobs.compare.panel.lines import joint_line, verdicts_in
from swapjudge.jobs.compare.panel.servers import Served, tell_servers_apart
from swapjudge.jobs.compare.panel.setup import set_up_panel
from swapjudge.jobs.compare.panel.voters import Voters, adopt_voters, title_of
from swapjudge.jobs.compare.sample import Sample
from swapjudge.jobs.compare.saved_calibration import adopt_calibration
from swapjudge.jobs.compare.settings import RunSettings
from swapjudge.jobs.compare.until_clear import LookByLook
from swapjudge.report.early_stop import Stopping
from swapjudge.report.summary import Summary
from swapjudge.report.text import count, percent
from swapjudge.runner.job import Findings, Outlook, ResultLine
from swapjudge.runner.progress import Progress
from swapjudge.runner.session import Session
from swapjudge.setup.judge import Setup
from swapjudge.stats.majority import majority
from swapjudge.stats.scores import judged
from swapjudge.stats.sequential import FIRST_LOOK
from swapjudge.store.reuse import OtherRun
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import PairTable


class Scope(BaseModel):
    """In run.json: how much of the input the last command's job was."""

    sample: int | None = None
    until_clear: StopRule | None = None


class CompareJob(PairJob[Summary]):
    """Judges the input's pairs, or those in its `Scope`, and gives each matchup's win rate."""

    kind, format = "run", 1
    settings_type = RunSettings
    may_add_judges = True

    def __init__(self, stored: StoredRun, table: PairTable) -> None:
        self._whole, self._scope = table, stored.manifest.state(Scope)
        size = self._scope.sample
        self._sample = Sample.of(table, size, stored.manifest.seed) if size else None
        super().__init__(stored, self._sample.table if self._sample else table)
        table = self.pairs.table
        adopt_labels(stored, table)
        voters = Voters.of(stored.manifest)
        self.pairs_by_judge = {v.judge: self.pairs_type(stored, table, v.judge) for v in voters}
        for items in self.pairs_by_judge.values():
            items.pack_keys()
        self._asked = [(voter, self.pairs_by_judge[voter.judge]) for voter in voters]
        if len(voters) > 1:
            self.unit, self.flows_per_row = "judgment", len(voters)
            self.lanes = {voter.judge: title_of(voter) for voter in voters}

    @classmethod
    def judges(cls, settings: RunSettings) -> list[Setup]:
        if settings.judges or settings.criterion:
            return set_up_panel(settings)
        judge = Served(None, super().judges(settings), settings.base_url)
        tell_servers_apart([judge], settings)
        return judge.setups

    @classmethod
    def from_input(cls, session: Session, settings: RunSettings) -> Self:
        stored, note = session.stored, session.progress.note
        _check(settings)
        manifest = stored.manifest
        adopt_voters(session)
        adopt_calibration(manifest)
        table = read_input(stored, session.sources, settings, note, session.setups)
        check_groups(stored, table, settings)
        if settings.order != "both":
            earlier = _paid_sides(session) if settings.order == "random" else {}
            assign_orders(table, settings.order, settings.swap_share, manifest.seed, earlier)
        manifest.order = settings.order
        scope = Scope(
            sample=settings.sample if (settings.sample or 0) < len(table) else None,
            until_clear=StopRule.of(settings, settings.level) if settings.until_clear else None,
        )
        manifest.keep(scope)
        if scope != Scope():
            manifest.format = 2  # release 0.1 would take it for a run that was cut short
        job = cls(stored, table)
        job.limit = settings.limit and settings.limit * job.flows_per_row
        job.may_stop_early = settings.check and not (job._looking or job.lanes)
        if job._sample:
            job._sample.refuse_gates_on_missing_matchups(settings)
        if job._looking:
            job._looking.in_batches = settings.batch
            if not job._looking.looks.last.any():
                note(f"--until-clear can save nothing: it first looks after {FIRST_LOOK} prompts.")
        return job

    def save(self) -> None:
        """Pairs outside a sample keep their orders, in which they may be paid for."""
        if self._whole.orders != self._whole.stored_orders:
            self._whole.write(self.stored.folder.pairs)

    @cached_property
    def _looking(self) -> LookByLook | None:
        rule = self._scope.until_clear
        return LookByLook(self.pairs, self.sequence, rule) if rule else None

    @cached_property
    def _figures(self) -> tuple[Evidence, Stopping | None]:
        if self._looking:
            return self._looking.figures()
        return self.pairs.evidence(self.sequence), None

    @cached_property
    def panels(self) -> list[Panel]:
        panels = []
        for criterion, asked in groupby(self._asked, key=lambda one: one[0].criterion):
            members = [
                Member(voter.name, items, self._evidence_of(items)) for voter, items in asked
            ]
            panels.append(Panel(criterion, members, majority([m.evidence for m in members])))
        return panels

    def _evidence_of(self, items: PairItems) -> Evidence:
        return self._figures[0] if items is self.pairs else items.evidence(self.sequence)

    @cached_property
    def evidence(self) -> Evidence:
        """Of the first criterion."""
        return self.panels[0].evidence

    @property
    def has_result(self) -> bool:
        members = (member for panel in self.panels for member in panel.members)
        return super().has_result or any(judged(member.evidence).any() for member in members)

    def flows(self) -> Iterable[Flow]:
        if self._looking:
            return [self._looking.flow(self.limit)]
        judges = self.pairs_by_judge.values()
        return (one_round(items.ask, row) for row in map(int, self.sequence) for items in judges)

    def ended_flows(self, is_due: Callable[[bytes], bool]) -> bytearray | None:
        if self._looking:
            return None
        ended = np.column_stack([~items.lacking(is_due) for items in self.pairs_by_judge.values()])
        return bytearray(ended[self.sequence].tobytes())

    def line(self, row: int) -> ResultLine:
        return joint_line(self._asked, row) if self.lanes else result_of(self.pairs, row)

    def result(self, ask: Ask) -> ResultLine | None:
        line = super().result(ask)
        return None if line and self._looking and not self._looking.is_news(ask.row) else line

    def describe(self, progress: Progress, answers: Answers) -> None:
        if self._looking:
            progress.done, progress.total = self._looking.progress()

    def is_finished(self, ended: bytearray) -> bool:
        return not self._looking.looks.goes_on.any() if self._looking else all(ended)

    def ending(self, stop: Stop | None, ended: bytearray) -> Stop | None:
        if self._looking:
            return self._looking.ending(stop, self.limit if all(ended) else None)
        return super().ending(stop, ended)

    def outlook(self) -> Outlook | None:
        return self._looking.outlook() if self._looking else None

    def pair_results(self) -> PairResults:
        outcomes = np.max([panel.evidence.outcomes for panel in self.panels], axis=0)
        results = PairResults(outcomes, self.line)
        is_decided = self.stored.manifest.status == "decided"
        return results._replace(pending="not needed by --until-clear") if is_decided else results

    @cached_property
    def _watch(self) -> ConsistencyWatch:
        return ConsistencyWatch(self.stored.manifest.report["min_consistency"])

    def observe(self, ask: Ask, line: ResultLine, progress: Progress) -> Stop | None:
        for verdict in verdicts_in(line) if self.lanes else (line,):
            super().observe(ask, verdict, progress)
        if self._looking:
            progress.done = min(progress.done + 1, progress.total)
        if not self.may_stop_early or line["outcome"] not in (*AGREEING, *DISAGREEING):
            return None
        if not self._watch.is_surely_below(line["prompt_id"], line["outcome"] in AGREEING):
            return None
        reason = (
            f"Consistency is {percent(progress.consistent / progress.swapped)} on "
            f"{count(progress.swapped, 'pair')}: surely below {percent(self._watch.threshold)}."
        )
        return Stop("inconsistent", reason)

    def findings(self) -> Findings[Summary]:
        summarizer = RunFindings(self.panels, self._sample, self._figures[1]).summarizer()
        return Findings(summarizer, self.has_result, browser_of_panels(self.panels))


def _check(settings: RunSettings) -> None:
    if settings.swap_share and settings.order == "both":
        raise SettingsError("--swap-share goes with --order random or --order fixed.")
    if settings.calibration and settings.order == "both":
        raise SettingsError("--calibration goes with --order random or --order fixed.")
    if settings.level and not settings.until_clear:
        raise SettingsError("--level goes with --until-clear.")
    if settings.until_clear and settings.order == "fixed":
        raise SettingsError(
            "--until-clear would stop on position bias under --order fixed. --order random also "
            "makes one call a pair."
        )


def _paid_sides(session: Session) -> dict[str, int]:
    """Each prompt's side in this folder, or else in one that is reused.

    One more prompt in the input would otherwise turn half of the rest, and waste their replies.
    """
    others = [run for run in session.others.runs if run.index] if session.others else []
    runs: list[OtherRun | StoredRun] = [*reversed(others), session.stored]
    sides: dict[str, int] = {}
    for run in runs:
        manifest, path = run.manifest, run.folder.pairs
        if (manifest.kind, manifest.order) == (CompareJob.kind, "random") and path.exists():
            with suppress(SettingsError):  # a damaged table only loses its sides
                table = PairTable.read(path)
                sides.update(zip(table.prompt_ids, (o[0] for o in table.orders), strict=True))
    return sides
