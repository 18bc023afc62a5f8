"""`swapjudge best-of`: the best and the worst of each prompt's answers, as a training pair."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Self

from swapjudge.calls import Question
from swapjudge.engine.contract import Stop, request_size
from swapjudge.fields import setting
from swapjudge.flows import Ask, Flow
from swapjudge.jobs.best_of.bracket import Bracket, most_calls
from swapjudge.jobs.best_of.commitments import Commitments
from swapjudge.jobs.best_of.dry_run import BestOfDryRun, GuessedVerdicts
from swapjudge.jobs.best_of.items import BestOfItems
from swapjudge.jobs.best_of.page import browser_of_prompts
from swapjudge.jobs.best_of.read import AnswerFaults, SampleInput, read_prompts
from swapjudge.jobs.best_of.stored import SAMPLES_FILE, PromptSamples
from swapjudge.jobs.best_of.summary import BestOfSummary, tallied
from swapjudge.jobs.best_of.words import summarize_best_of
from swapjudge.jobs.common.audit import AuditSettings
from swapjudge.jobs.common.row_job import RowJob
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.estimate import estimate
from swapjudge.runner.job import Findings, ResultLine
from swapjudge.runner.progress import Progress
from swapjudge.runner.run_info import run_info
from swapjudge.runner.session import Session
from swapjudge.store.stored import StoredRun

_SIZED_PROMPTS = 50  # enough to know the size of a usual request


class BestOfSettings(SampleInput, AuditSettings):
    min_consistency: float = setting(
        0.85,
        "Gate: both orders agree on at least this share of the finals, best against worst.",
        "F",
        ge=0,
        le=1,
    )
    min_judged: float = setting(
        0.9, "Gate: at least this share of the prompts is judged.", "F", ge=0, le=1
    )


class BestOfJob(RowJob[BestOfSummary]):
    """Plays a bracket for each prompt, and keeps best against worst where both orders agree."""

    kind = "best-of"
    settings_type = BestOfSettings
    unit = "prompt"
    file = SAMPLES_FILE

    def __init__(self, stored: StoredRun, prompts: Sequence[PromptSamples]) -> None:
        super().__init__(stored, prompts)
        self.items = BestOfItems(stored, prompts)
        self._flow_of: Callable[[int], Flow] = self._flow
        self._commitments: Commitments | None = None

    @classmethod
    def from_input(cls, session: Session, settings: BestOfSettings) -> Self:
        stored = session.stored
        job = cls(stored, read_prompts(stored, session.sources, settings, session.progress.note))
        job.limit = settings.limit
        if settings.batch and (budget := stored.manifest.budget) is not None:
            job._commitments = Commitments(stored, budget, job._usual_request_size())
        return job

    def flows(self) -> Iterator[Flow]:
        return map(self._flow_of, self.sequence)

    def may_start_flow(self) -> bool:
        return not self._commitments or self._commitments.has_money()

    def keys(self, ask: Ask) -> list[bytes]:
        return self.items.keys(ask)

    def questions(self, ask: Ask) -> list[Question]:
        return self.items.questions(ask)

    def result(self, ask: Ask) -> ResultLine | None:
        is_final = len(ask.orders) == 2
        return self.items.result(ask.row) if is_final else None

    def observe(self, ask: Ask, line: ResultLine, progress: Progress) -> Stop | None:
        picks = {call["pick"] for call in line["calls"][-2:]}
        progress.swapped += None not in picks
        progress.consistent += picks in ({"first", "second"}, {"tie"})
        return None

    def forecast(self, session: Session, answers: JournalAnswers) -> BestOfDryRun:
        guessed = GuessedVerdicts(self.items, answers.repeats)
        self._flow_of = guessed.flow
        return guessed.completed(estimate(session, self, guessed), self.sequence[: self.limit])

    def results(self) -> Iterator[ResultLine]:
        return filter(None, map(self.items.result, range(len(self.items.prompts))))

    def findings(self) -> Findings[BestOfSummary]:
        tally, finishes, problems = tallied(self.items)
        info, faults = run_info(self.stored, problems), self.stored.manifest.state(AnswerFaults)
        return Findings(
            partial(summarize_best_of, tally, faults, info, self.report_settings),
            has_result=tally.has_result,
            browser=browser_of_prompts(self.items, finishes),
        )

    def _flow(self, row: int) -> Flow:
        if (size := self.items.prompts[row].size) > 1:
            flow = Bracket(row, size).flow()
            commitments = self._commitments
            yield from commitments.counted(flow, most_calls(size)) if commitments else flow

    def _usual_request_size(self) -> int:
        asks = (now.asks[0] for flow in self.flows() for now in islice(flow, 1))
        sizes = [request_size(self.questions(ask)[0]) for ask in islice(asks, _SIZED_PROMPTS)]
        return round(fmean(sizes or [0]))
