"""`swapjudge generate`: a model's answers to prompts, as a file for the other commands."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

from pydantic import BaseModel

from swapjudge.calls import Question
from swapjudge.engine.contract import Stop
from swapjudge.errors import InputError, SettingsError
from swapjudge.flows import Ask, Flow
from swapjudge.inputs.generated import ANSWERS_FILE, KIND, sample_id
from swapjudge.inputs.problems import RowError, printable, quoted
from swapjudge.inputs.values import as_name
from swapjudge.jobs.common.row_job import RowJob
from swapjudge.jobs.generate import dry_run
from swapjudge.jobs.generate.answer_file import answer_line, result_line
from swapjudge.jobs.generate.conversations import Conversations
from swapjudge.jobs.generate.model import set_up_model
from swapjudge.jobs.generate.page import browser_of_answers
from swapjudge.jobs.generate.read import read_prompts
from swapjudge.jobs.generate.row import AnswerRow
from swapjudge.jobs.generate.settings import GenerateSettings
from swapjudge.jobs.generate.stored import PROMPTS_FILE, StoredPrompt
from swapjudge.jobs.generate.summary import AnswerTally, GenerateSummary, summarize_answers
from swapjudge.runner.answers import JournalAnswers
from swapjudge.runner.estimate import estimate
from swapjudge.runner.job import Findings, ResultLine
from swapjudge.runner.run_info import run_info
from swapjudge.runner.session import Session
from swapjudge.setup.judge import Setup
from swapjudge.store.lines import write_lines
from swapjudge.store.stored import StoredRun


class _Asked(BaseModel):
    name: str = ""
    samples: int = 1


class GenerateJob(RowJob[GenerateSummary]):
    """Has a conversation with the model for each sample of each prompt."""

    kind = KIND
    settings_type = GenerateSettings
    unit = "answer"
    file = PROMPTS_FILE
    reply_tokens, reply_seconds = dry_run.ANSWER_TOKENS, dry_run.ANSWER_SECONDS

    def __init__(self, stored: StoredRun, prompts: Sequence[StoredPrompt]) -> None:
        super().__init__(stored, prompts)
        asked = stored.manifest.state(_Asked)
        self.name, self.flows_per_row = asked.name, asked.samples
        self._conversations = Conversations(stored, prompts, asked.samples)

    @classmethod
    def judges(cls, settings: GenerateSettings) -> list[Setup]:
        return [set_up_model(settings)]

    @classmethod
    def from_input(cls, session: Session, settings: GenerateSettings) -> Self:
        stored, samples = session.stored, settings.samples
        _check_folder(stored)
        stored.manifest.keep(_Asked(name=_name_of(stored, settings.name), samples=samples))
        prompts = read_prompts(stored, session.sources, settings.column, session.progress.note)
        _check_ids(prompts, samples)
        job = cls(stored, prompts)
        job.limit = settings.limit and settings.limit * samples
        return job

    def flows(self) -> Iterator[Flow]:
        samples, flow = self._conversations.samples, self._conversations.flow
        return (flow(place * samples + n) for place in self.sequence for n in range(samples))

    def keys(self, ask: Ask) -> list[bytes]:
        return self._conversations.keys(ask.row, ask.orders[0])[-1:]

    def questions(self, ask: Ask) -> list[Question]:
        return [self._conversations.question(ask.row, ask.orders[0])]

    def forecast(self, session: Session, answers: JournalAnswers) -> dry_run.GenerateDryRun:
        """`answers` asks this job for its keys, and so follows the guessed replies too."""
        self._conversations = guessed = dry_run.GuessedConversations(self._conversations, answers)
        return guessed.completed(estimate(session, self, answers))

    def ending(self, stop: Stop | None, ended: bytearray) -> Stop | None:
        """A run is not complete until its answers are written."""
        path, samples = self.stored.folder.path / ANSWERS_FILE, self._conversations.samples
        rows = (row for row in self.rows() if row.has_answer)
        try:
            write_lines(path, (answer_line(row, self.name, samples) for row in rows))
        except OSError as error:
            reason = f"{path} cannot be written: {error}. The same command writes it."
            if stop and stop.status == "failed":  # its reason may say where replies were rescued
                return stop._replace(reason=f"{stop.reason} {reason}")
            return Stop("failed", reason)
        return super().ending(stop, ended)

    def rows(self, *, with_input: bool = True) -> Iterator[AnswerRow]:
        """Every sample of every prompt, in the order of the input, and read only when asked for."""
        row = self._conversations.row
        return (row(number, with_input=with_input) for number in range(len(self._conversations)))

    def results(self) -> Iterator[ResultLine]:
        return (result_line(row) for row in self.rows(with_input=False) if row.status != "pending")

    def findings(self) -> Findings[GenerateSummary]:
        totals = self.stored.ledger.judges[0]
        tally = AnswerTally.of(self.rows(with_input=False), totals.cuts, totals.judge.max_tokens)
        summarize = partial(
            summarize_answers,
            tally,
            run_info(self.stored, tally.problems),
            self.report_settings,
            model=self.name,
            samples=self._conversations.samples,
            cap=totals.judge.max_tokens,
        )
        browser = browser_of_answers(self._conversations, tally.statuses)
        return Findings(summarize, tally.counts["written"] > 0, browser)


def _name_of(stored: StoredRun, given: str | None) -> str:
    try:
        name = as_name(given or "")
    except RowError as error:
        raise SettingsError(f"--name {error}.") from None
    spec = stored.manifest.judges[0].name
    return name or stored.manifest.state(_Asked).name or spec.partition("/")[2]


def _check_folder(stored: StoredRun) -> None:
    folder, ledger = stored.folder, stored.ledger
    if (folder.path / ANSWERS_FILE).exists() and not folder.manifest.exists():
        raise SettingsError(
            f"{folder.path / ANSWERS_FILE} exists, but there is no run.json beside it. Choose "
            "another --out so that nothing is overwritten."
        )
    longest = max(totals.longest_output for totals in (*ledger.judges, *ledger.reused.values()))
    if longest > (cap := ledger.judges[0].judge.max_tokens):
        raise SettingsError(
            f"{folder.path} holds an answer of {longest:,} tokens, which an output cap of {cap:,} "
            f"would have cut off. Give --max-tokens {longest} or more, or choose another --out."
        )


def _check_ids(prompts: Sequence[StoredPrompt], samples: int) -> None:
    marked = {prompt.id for prompt in prompts if "#" in prompt.id}
    for prompt in prompts if marked else ():
        if taken := marked.intersection(sample_id(prompt.id, n) for n in range(2, samples + 1)):
            cause = f"A sample of the id {quoted(prompt.id)} needs the id {quoted(min(taken))}"
            raise InputError(printable(f"{cause}, now in use. Rename it, or pass `--column id=`."))
