"""`swapjudge choices`: the swap test for a choice among several options."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from swapjudge.calls import Question
from swapjudge.cancelling import check_cancelled
from swapjudge.errors import SettingsError
from swapjudge.fields import (
    Assignments,
    Names,
    Positive,
    Settings,
    column_setting,
    limit_setting,
    setting,
)
from swapjudge.flows import Ask, Flow, one_round
from swapjudge.jobs.choices.function_judge import choosing
from swapjudge.jobs.choices.items import CHOICES_FILE, ChoiceItems, StoredChoice
from swapjudge.jobs.choices.page import browser_of_choices
from swapjudge.jobs.choices.read import read_choices
from swapjudge.jobs.choices.stability import Ordering
from swapjudge.jobs.choices.summary import ChoicesSummary, summarize_choices
from swapjudge.jobs.common.audit import AuditSettings
from swapjudge.jobs.common.pair_items import coded
from swapjudge.jobs.common.row_job import RowJob
from swapjudge.jobs.common.shown_columns import ShownColumns
from swapjudge.runner.job import Findings, ResultLine
from swapjudge.runner.run_info import run_info
from swapjudge.runner.session import Session
from swapjudge.setup.judge import Setup, set_up
from swapjudge.store.stored import StoredRun
from swapjudge.swap import Outcome


class ChoicesInput(Settings):
    options: Names = setting(
        [], "The options of rows that have none: one list, or repeat it for each.", "A,B,..."
    )
    column: Assignments = column_setting("label=team")
    order: Ordering = setting(
        "reversed", "The original order and its reverse, or every option in every position."
    )
    limit: Positive | None = limit_setting("rows")


class ChoicesSettings(ChoicesInput, AuditSettings):
    unused = AuditSettings.unused | {"examples"}  # those are pairs
    prompt: str | Path | None = setting(
        None, 'A prompt file with verdict = "choices", in place of the built-in one.', "FILE"
    )
    min_consistency: float = setting(
        0.85, "Gate: at least this share of the decisions survives.", "F", ge=0, le=1
    )
    min_judged: float = setting(
        0.9, "Gate: at least this share of the rows is judged.", "F", ge=0, le=1
    )


class _Order(BaseModel):
    order: Ordering


class ChoicesJob(RowJob[ChoicesSummary]):
    """Shows each row's options in several orders, to see whether the judge's choice survives."""

    kind, format = "choices", 1
    settings_type = ChoicesSettings
    unit = "row"
    file = CHOICES_FILE

    def __init__(self, stored: StoredRun, rows: Sequence[StoredChoice]) -> None:
        super().__init__(stored, rows)
        self.items = ChoiceItems(stored, rows, stored.manifest.state(_Order).order)

    @classmethod
    def judges(cls, settings: ChoicesSettings) -> list[Setup]:
        if callable(settings.judge):
            settings = settings.model_copy(update={"judge": choosing(settings.judge)})
        setup = set_up(settings, "choices")
        if (prompt := setup.record.prompt).verdict not in ("choices", "function"):
            raise SettingsError(
                f"The prompt {prompt.name} compares two answers. Leave --prompt out, or give a "
                'file with verdict = "choices".'
            )
        return [setup]

    @classmethod
    def from_input(cls, session: Session, settings: ChoicesSettings) -> Self:
        stored, note = session.stored, session.progress.note
        prompt, texts, rows = stored.ledger.judges[0].prompt, stored.texts, []
        if prompt.needs_reference:
            raise SettingsError("The prompt needs a reference, and a choice has none.")
        if callable(settings.judge):
            prompt.expected = "an option's text, or its index from 0"
        columns = ShownColumns([prompt])
        for choice in read_choices(
            session.sources, options=settings.options, columns=settings.column, note=note
        ):
            check_cancelled()
            shown = columns.of(choice.id, choice.extra, options=len(choice.options))
            names = [texts.add(shown[n]).hex() if n in shown else None for n in columns.names]
            rows.append(StoredChoice.of(choice, texts)._replace(shown=names or None))
        columns.finish(note)
        stored.manifest.keep(_Order(order=settings.order))
        job = cls(stored, rows)
        job.limit = settings.limit
        return job

    def flows(self) -> Iterator[Flow]:
        return (one_round(self._ask, row) for row in self.sequence)

    def _ask(self, row: int) -> Ask:
        return Ask(0, row, tuple(range(len(self.items.orders(self.items.rows[row])))))

    def keys(self, ask: Ask) -> list[bytes]:
        return self.items.keys(self.items.rows[ask.row])

    def questions(self, ask: Ask) -> list[Question]:
        return self.items.questions(self.items.rows[ask.row])

    def result(self, ask: Ask) -> ResultLine | None:
        return self.items.result(self.items.rows[ask.row])

    def results(self) -> Iterator[ResultLine]:
        return filter(None, map(self.items.result, self.items.rows))

    def findings(self) -> Findings[ChoicesSummary]:
        picks, outcomes, problems = self.items.count()
        judged = compress(self.items.rows, (outcomes == Outcome.SINGLE).tolist())
        strata, info = coded([row.stratum for row in judged]), run_info(self.stored, problems)
        summarize = partial(summarize_choices, picks, strata, outcomes, info, self.report_settings)
        browser = browser_of_choices(self.items, picks, outcomes)
        return Findings(summarize, Outcome.SINGLE in outcomes, browser)
