"""Reads the pairs that the settings name into a run's table and texts."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from typing import Any

from pydantic import BaseModel

from swapjudge.cancelling import check_cancelled
from swapjudge.errors import InputError, SettingsError
from swapjudge.fields import Assignments, Settings, column_setting, setting
from swapjudge.inputs.labels import LabelMapSetting
from swapjudge.inputs.omissions import Omissions
from swapjudge.inputs.read import read_pairs
from swapjudge.inputs.rows import Source
from swapjudge.jobs.common.answer_faults import checked_answers
from swapjudge.jobs.common.shown_columns import ShownColumns
from swapjudge.jobs.common.unchanged_input import InputFiles
from swapjudge.pairs import Pair
from swapjudge.read_ahead import read_ahead
from swapjudge.report.settings import ReportSettings
from swapjudge.report.text import count
from swapjudge.store.manifest import Manifest
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import PairTable


class InputSettings(Settings):
    baseline: str | None = setting(
        None,
        "The model that all others face, as B. Without it, every two answer files meet.",
        "NAME",
    )
    questions: Any = setting(None, "The prompts, where the answer files lack them.", "FILE")
    column: Assignments = column_setting("answer_a=left or prompt=data.prompt")
    label_map: LabelMapSetting = setting(
        {}, "What the values of the labels mean, as in 0=a,1=b,2=tie.", "VALUE=SIDE,..."
    )
    strip_thinking: bool = setting(
        False, "Judge the answers without their thinking, such as <think> blocks."
    )
    skip_unmatched: bool = setting(False, "Leave out prompts that only one side has answered.")


class Sides(BaseModel):
    """In run.json: whether only the models' names decided which is A."""

    sides_by_name: bool = False


class StratumColumns(BaseModel):
    """In run.json, for --by: what the input calls its strata. Empty where that is not known."""

    stratum_columns: list[str] = []


def refuse_gates_on_arbitrary_sides(manifest: Manifest) -> None:
    settings = ReportSettings.model_validate(manifest.report)
    if settings.has_gate_on_a and manifest.state(Sides).sides_by_name:
        flags = "--require-better and --margin"
        if settings.stratum_margin is not None:
            flags = "--stratum-margin"
        raise SettingsError(
            f"{flags} must know which model is the candidate. Give `run` or `import` "
            "--baseline NAME; that repeats no call made in both orders."
        )


def read_input(
    stored: StoredRun,
    sources: Sequence[Source],
    settings: InputSettings,
    note: Callable[[str], None],
    judges: Collection[int] = (),
) -> PairTable:
    """`judges` are those whose verdicts count, if not just the folder's first."""
    prompts = [judge.prompt.model_dump(mode="json") for judge in stored.manifest.judges]
    chosen = {name: getattr(settings, name) for name in InputSettings.model_fields}
    rules = [ascii(chosen | {"questions": None}), prompts, sorted(judges)]
    with closing(InputFiles(stored, sources, settings.questions, rules)) as files:
        if table := files.stored_table():
            refuse_gates_on_arbitrary_sides(stored.manifest)
            note(f"The input is unchanged: {count(len(table), 'pair')}.")
            return table
        pairs = _checked_pairs(stored.manifest, sources, settings, note)
        table = tabulate(stored, pairs, note, judges)
        files.remember(table)
    return table


def _checked_pairs(
    manifest: Manifest,
    sources: Sequence[Source],
    settings: InputSettings,
    note: Callable[[str], None],
) -> Iterable[Pair]:
    manifest.keep(Sides())

    def sides_by_name() -> None:
        manifest.keep(Sides(sides_by_name=True))
        refuse_gates_on_arbitrary_sides(manifest)

    omissions = Omissions()
    pairs = read_pairs(
        sources,
        baseline=settings.baseline,
        questions=settings.questions,
        columns=settings.column,
        labels=settings.label_map,
        skip_unmatched=settings.skip_unmatched,
        note=note,
        sides_by_name=sides_by_name,
        stratum_columns=lambda names: manifest.keep(StratumColumns(stratum_columns=names)),
        omissions=omissions,
    )
    return checked_answers(
        pairs, manifest, strip_thinking=settings.strip_thinking, note=note, omissions=omissions
    )


def tabulate(
    stored: StoredRun,
    pairs: Iterable[Pair],
    note: Callable[[str], None],
    judges: Collection[int] = (),
) -> PairTable:
    """Stores the pairs' texts, and checks that the prompt can show each."""
    table, intake = PairTable(), PairIntake(stored, judges)
    for pair in read_ahead(pairs):
        check_cancelled()
        intake.add(pair, table)
    intake.finish(note)
    return table


class PairIntake:
    """Checks that a run's judges can be shown each pair, and puts it in a table."""

    def __init__(self, stored: StoredRun, judges: Collection[int] = ()) -> None:
        every = [totals.prompt for totals in stored.ledger.judges]
        self._prompts = prompts = [every[number] for number in judges or [0]]
        self._texts, self._columns = stored.texts, ShownColumns(prompts if judges else every)
        self._needs_reference = any(prompt.needs_reference for prompt in prompts)
        self._has_references = False

    def check(self, pair: Pair) -> dict[str, str]:
        """Returns the other columns that are shown."""
        if self._needs_reference and not pair.reference:
            raise InputError(f"Pair {pair.id!r} has no reference, and the prompt needs one.")
        self._has_references |= pair.reference is not None
        return self._columns.of(pair.id, pair.extra, reference=bool(pair.reference))

    def add(self, pair: Pair, table: PairTable) -> None:
        flagged = False
        for prompt in self._prompts:
            holds = prompt.holds_verdict
            flagged = flagged or holds(pair.answer_a or "") or holds(pair.answer_b or "")
        table.add(pair, self._texts, flagged=flagged, shown=self.check(pair))

    def finish(self, note: Callable[[str], None]) -> None:
        self._columns.finish(note)
        blind = sum(not prompt.uses_reference for prompt in self._prompts)
        if self._has_references and blind:
            who = "this judge is not" if blind == len(self._prompts) else "not every judge is"
            note(f"The input has reference answers, but {who} shown them.")
