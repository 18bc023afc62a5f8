"""Users' sources to stored prompts, each with the answers that take part."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import orjson
from pydantic import BaseModel

from swapjudge.cancelling import check_cancelled
from swapjudge.errors import InputError
from swapjudge.fields import Assignments, Positive, Settings, column_setting, limit_setting, setting
from swapjudge.inputs.columns import field_names, with_other_columns
from swapjudge.inputs.generated import is_cut_off, shortfall_of, whole_conversation, without_sample
from swapjudge.inputs.limits import DESCRIBED_FILES
from swapjudge.inputs.problems import Problems, RowError, printable, quoted
from swapjudge.inputs.row import Row
from swapjudge.inputs.rows import NamedSource, Source, path_of, read_rows
from swapjudge.inputs.sources import expand
from swapjudge.inputs.texts import as_answer, simplest
from swapjudge.inputs.values import as_id, as_name
from swapjudge.jobs.best_of.gather import LEFT_OUT, Gathered, Gatherer, Part, Task
from swapjudge.jobs.best_of.rows import (
    LIST_FORM,
    NAMES,
    Holder,
    NoAnswersError,
    answers_of,
    holder_of,
)
from swapjudge.jobs.best_of.stored import PromptSamples
from swapjudge.jobs.common.shown_columns import ShownColumns
from swapjudge.pairs import Message, Text, digest, text_length
from swapjudge.prompts.thinking import without_thinking
from swapjudge.report.text import count
from swapjudge.store.stored import StoredRun
from swapjudge.store.table import ABSENT

_NO_ANSWERS = ("", "$ERROR$")  # the second is what FastChat and Arena-Hard store for a failed call


class SampleInput(Settings):
    column: Assignments = column_setting("answers=YOURS for a list, or answer=YOURS")
    strip_thinking: bool = setting(
        False, "Judge the answers without their thinking, such as <think> blocks. Exports keep it."
    )
    limit: Positive | None = limit_setting("prompts")


class AnswerFaults(BaseModel):
    """In run.json, since a later report does not read the input."""

    empty_answers: int = 0
    flagged_answers: int = 0
    """They hold a verdict token."""
    thinking_answers: int = 0
    """The judge sees their thinking."""
    cut_answers: int = 0
    """They are marked as cut off."""
    missing_answers: int = 0
    """`generate` was to write them, and did not."""

    def warnings(self) -> Iterator[str]:
        if self.missing_answers:
            yield (
                f"The input lacks {count(self.missing_answers, 'answer')} that `generate` was to "
                "write, and its report says why. A prompt without any answer is in no figure."
            )
        if self.flagged_answers:
            yield (
                f"A verdict token, such as [[A]], stands in {count(self.flagged_answers, 'answer')}"
                ", left out as it could sway the judge. If it belongs to the task, use a --prompt "
                "with other verdicts."
            )
        if self.thinking_answers:
            yield (
                f"The judge sees the model's thinking in {count(self.thinking_answers, 'answer')}. "
                "--strip-thinking leaves it out."
            )
        if self.cut_answers:
            yield (
                f"An output limit cut off {count(self.cut_answers, 'answer')}, which may thus be "
                "in a training pair. To finish them, generate with a higher --max-tokens."
            )


def read_prompts(
    stored: StoredRun, sources: Sequence[Source], settings: SampleInput, note: Callable[[str], None]
) -> list[PromptSamples]:
    """Texts go to the run's `texts` as they come, so that only hashes stay in memory."""
    reader = _Reader(stored, settings, note)
    found = expand(sources, None, reader.problems)
    for number, named in enumerate(found):
        reader.read(named, has_others=len(found) > 1, describes=number < DESCRIBED_FILES)
    prompts = reader.finish()
    stored.manifest.keep(reader.faults)
    for line in _notes(prompts, reader.faults):
        note(line)
    return prompts


class _Reader:
    """Stores the texts of each row, and gathers its samples."""

    def __init__(self, stored: StoredRun, settings: SampleInput, note: Callable[[str], None]):
        self.problems = Problems()
        self.faults = AnswerFaults()
        self._stored, self._settings, self._note = stored, settings, note
        self._prompt = stored.ledger.judges[0].prompt
        self._columns = ShownColumns([self._prompt])
        self._gatherer = Gatherer()
        self._found_fields: set[str] = set()

    def read(self, named: NamedSource, *, has_others: bool, describes: bool) -> None:
        if (path := path_of(named.source)) and (short := shortfall_of(path)):
            self.faults.missing_answers += short.lacking
        columns = self._settings.column
        rows = read_rows(named, NAMES, self.problems, columns=columns, note=self._note)
        for number, row in enumerate(rows):
            check_cancelled()
            self._found_fields.update(row.columns.key_of)
            holder = None
            try:
                holder = holder_of(row)
                if describes and not number:
                    self._note(_description(named.name, row, holder))
                self._add(row, holder, named.model if has_others else None)
            except RowError as error:
                is_wrong_file = not (holder or number)
                if is_wrong_file and named.in_folder and isinstance(error, NoAnswersError):
                    self._note(printable(f"{named.name}: skipped, since it holds no answers"))
                else:
                    self.problems.add(row.place, error)
                if is_wrong_file:  # every row would bring the same message
                    return

    def finish(self) -> list[PromptSamples]:
        self.problems.check()
        self.problems.add_unknown_columns(self._settings.column, self._found_fields)
        self.problems.check()
        if self._gatherer.most_given < 2:
            same = "the same prompt" + " and shown columns" * bool(self._columns.names)
            raise InputError(
                f"No prompt has two answers. Give a column `answers` with {LIST_FORM}, or a row "
                f"for each sample with {same}. For a list in another column, pass "
                "`--column answers=YOURS`."
            )
        self._columns.finish(self._note)
        if "reference" in self._found_fields and not self._prompt.uses_reference:
            self._note("The input has reference answers, but this judge is not shown them.")
        if shared := self._gatherer.shared_id:
            self._note(
                printable(
                    f"The id {quoted(shared)} goes with several prompts. Answers are grouped by "
                    "their prompt's text, and such prompts get an id made from it."
                )
            )
        return list(self._gatherer.prompts(self._stored.manifest.seed))

    def _add(self, row: Row, holder: Holder, file_model: str | None) -> None:
        row.cells = whole_conversation(row.cells)
        found, texts = answers_of(row, holder), self._stored.texts
        own_id, prompt_id = row.get("id", as_id), row.get("prompt_id", as_id)
        name = (own_id or prompt_id) if found.is_list else (prompt_id or own_id)
        name = name and without_sample(name, row.cells)
        self.faults.cut_answers += is_cut_off(row.cells)
        numbered = set(map(str, holder.numbered))
        extra = {key: cell for key, cell in row.extra(holder.used).items() if key not in numbered}
        reference = row.get("reference", as_answer) if self._prompt.uses_reference else None
        if self._prompt.needs_reference and not reference:
            raise RowError("has no reference, and the prompt needs one")
        shown = self._columns.of(name or str(row.place), extra, reference=bool(reference))
        beside = [self._hash(shown.get(column)) for column in self._columns.names]
        stratum = row.get("stratum", as_name)
        extra_hash = self._hash(extra) if found.is_list else ABSENT
        part = Part(stratum and sys.intern(stratum), extra_hash, found.is_chat)
        task = Task(self._hash(found.prompt), self._hash(reference), tuple(beside))
        if not found.samples:
            self._gatherer.add(task, name, part, None)
        for asked, answer, model in found.samples:
            about: dict[str, Any] = {"model": model}
            if not found.is_list:
                about = {"model": model or file_model, "id": own_id, "columns": extra}
            own_task = task if asked is found.prompt else task._replace(prompt=texts.add(asked))
            self._gatherer.add(own_task, name, part, self._sample(answer, about))

    def _sample(self, answer: Text, about: dict[str, Any]) -> Gathered:
        bare = _each_reply(answer, without_thinking)
        is_stripped = bare != answer and self._settings.strip_thinking
        if is_stripped:
            about["given"], answer = answer, _each_reply(bare, str.strip)
        trimmed = _each_reply(answer, str.strip)
        if trimmed in _NO_ANSWERS:
            self.faults.empty_answers += 1
            return LEFT_OUT
        if self._prompt.holds_verdict(answer):
            self.faults.flagged_answers += 1
            return LEFT_OUT
        if bare != answer and not is_stripped:
            self.faults.thinking_answers += 1
        known = self._hash({key: value for key, value in about.items() if value})
        text = self._stored.texts.add(answer)
        likeness = text if trimmed == answer else digest(orjson.dumps(trimmed))
        return Gathered(likeness, text, known, text_length(answer))

    def _hash(self, value: object) -> bytes:
        return self._stored.texts.add(value) if value else ABSENT


def _each_reply(answer: Text, change: Callable[[str], str]) -> Text:
    if isinstance(answer, str):
        return change(answer)
    turns = [
        Message(role="assistant", content=change(turn["content"]))
        if turn["role"] == "assistant"
        else turn
        for turn in answer
    ]
    return simplest(turns, "assistant")


def _description(source: str, row: Row, holder: Holder) -> str:
    used = field_names(row.columns.keys_of(holder.used))
    if holder.numbered:
        used.append(f"{holder.numbered[0]} to {holder.numbered[-1]}")
    others = [key for key in row.columns.others(holder.used) if key not in holder.numbered]
    return printable(with_other_columns(f"{source}: columns {', '.join(used)}", others))


def _notes(prompts: Sequence[PromptSamples], faults: AnswerFaults) -> Iterator[str]:
    given = [prompt.given for prompt in prompts]
    each = " to ".join(dict.fromkeys(f"{n:,}" for n in (min(given), max(given))))
    yield f"{count(len(prompts), 'prompt')} and {count(sum(given), 'answer')}, {each} a prompt"
    if faults.empty_answers:
        yield f"left out: {count(faults.empty_answers, 'empty or failed answer')}"
    if few := [p.id for p in prompts if p.size + p.copies < 2]:
        told = f"{count(len(few), 'prompt')} with fewer than two answers, such as {quoted(few[0])}"
        yield printable(f"no pair can come of {told}")
    for warning in faults.warnings():
        yield f"warning: {warning}"
