"""Users' sources to stored prompts."""

import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from swapjudge.cancelling import check_cancelled
from swapjudge.errors import InputError
from swapjudge.inputs.advice import columns_of
from swapjudge.inputs.answer_rows import Entry, question_fields, question_of
from swapjudge.inputs.columns import field_names
from swapjudge.inputs.generated import former_stratum_columns, without_sample
from swapjudge.inputs.layouts import NAMES
from swapjudge.inputs.limits import DESCRIBED_FILES
from swapjudge.inputs.problems import Place, Problems, RowError, listed, printable, quoted
from swapjudge.inputs.row import Row
from swapjudge.inputs.rows import NamedSource, Source, path_of, read_rows
from swapjudge.inputs.sources import expand, may_hold_questions
from swapjudge.inputs.texts import as_messages, simplest
from swapjudge.inputs.values import as_string
from swapjudge.jobs.common.pair_input import StratumColumns
from swapjudge.jobs.generate.answer_file import kept_columns
from swapjudge.jobs.generate.stored import StoredPrompt
from swapjudge.pairs import Message, Text, content_id
from swapjudge.report.text import count
from swapjudge.store.stored import StoredRun
from swapjudge.store.texts import Texts

_ASKING = ("prompt", "input", "messages", "turns", "text")
INSTRUCTING = ("system", "developer")
_ROLES = (*INSTRUCTING, "user", "assistant")


def read_prompts(
    stored: StoredRun,
    sources: Sequence[Source],
    columns: Mapping[str, str],
    note: Callable[[str], None],
) -> list[StoredPrompt]:
    """Texts go to the run's `texts` as they come, so that only hashes stay in memory."""
    reader = _Reader(stored.texts, columns, note)
    found = expand(sources, None, reader.problems)
    # A benchmark's folder holds models' answers beside its questions.
    if any(named.in_folder and may_hold_questions(named) for named in found):
        found = [named for named in found if not named.in_folder or may_hold_questions(named)]
    for number, named in enumerate(found):
        reader.read(named, describes=number < DESCRIBED_FILES)
    stored.manifest.keep(StratumColumns(stratum_columns=sorted(reader.stratum_columns)))
    return reader.finish()


class _Reader:
    """Stores the texts of each row, and keeps each prompt once."""

    def __init__(self, texts: Texts, columns: Mapping[str, str], note: Callable[[str], None]):
        self.problems = Problems()
        self.stratum_columns: set[str] = set()
        self._texts, self._columns, self._note = texts, columns, note
        self._prompts: dict[str, StoredPrompt] = {}
        self._places: dict[str, Place] = {}
        self._found_fields: set[str] = set()
        self._repeats = 0

    def read(self, named: NamedSource, *, describes: bool) -> None:
        rows = read_rows(named, NAMES, self.problems, columns=self._columns, note=self._note)
        self.stratum_columns.update(former_stratum_columns(path_of(named.source)))
        for number, row in enumerate(rows):
            check_cancelled()
            self._found_fields.update(row.columns.key_of)
            if not number and not any(map(row.has, _ASKING)):
                self._refuse(named, row)  # every row would bring the same message
                return
            if describes and not number:
                self._note(_description(named.name, row))
            try:
                self._add(row)
            except RowError as error:
                self.problems.add(row.place, error)

    def finish(self) -> list[StoredPrompt]:
        self.problems.check()
        self.problems.add_unknown_columns(self._columns, self._found_fields)
        self.problems.check()
        if not (prompts := list(self._prompts.values())):
            raise InputError("The input holds no prompts.")
        told = count(len(prompts), "prompt")
        if several := sum(len(prompt.turns) > 1 for prompt in prompts):
            told += f", {several:,} with several turns"
        if self._repeats:
            told += f"; left out: {count(self._repeats, 'row')} with an earlier row's prompt"
        self._note(told)
        return prompts

    def _refuse(self, named: NamedSource, row: Row) -> None:
        if named.in_folder:
            self._note(printable(f"{named.name}: skipped, since it holds no prompts"))
        else:
            cause = f"no prompt was found in the columns {columns_of(row)}"
            cause += ". Name it with `--column prompt=YOURS`"
            if not row.typed:
                cause += ". Above a plain list of prompts, add a first line with the word prompt"
            self.problems.add(row.place, cause)

    def _add(self, row: Row) -> None:
        entry = question_of(row)
        turns = [_opening(entry, row), *entry.prompts[1:]]
        if not all(isinstance(turn, str) and turn.strip() for turn in turns[1:]):
            raise RowError("has a later turn that is empty, or is not plain text")
        name = without_sample(entry.id, row.cells) if entry.id else content_id(*turns)
        hashes = tuple(map(self._texts.add, turns))
        if earlier := self._prompts.get(name):
            if earlier.turns != hashes:
                raise RowError(
                    f"id {quoted(name)} has a different prompt at {self._places[name]}. To ignore "
                    "the ids, pass `--column id=`"
                )
            self._repeats += 1
            return
        if row.has("system"):
            del entry.extra[str(row.columns.key_of["system"])]
        if entry.stratum:
            self.stratum_columns.add(str(row.columns.key_of["stratum"]))
        stratum = entry.stratum and sys.intern(entry.stratum)
        columns = self._texts.add(kept_columns(entry))
        self._prompts[name] = StoredPrompt(name, stratum, hashes, columns)
        self._places[name] = row.place


def _opening(entry: Entry, row: Row) -> Text:
    """The first turn, with the row's system prompt, and without an answer that it ends in."""
    messages = list(as_messages(entry.prompts[0], "user"))
    if other := next((m["role"] for m in messages if m["role"] not in _ROLES), None):
        raise RowError(
            f"has a message of the role {quoted(other)}. Only system, user and assistant messages "
            "can be sent to a model, and no tool calls"
        )
    while messages and messages[-1]["role"] == "assistant":
        messages.pop()
        row.note_once("a conversation ends in an answer, which is left out for the model to give")
    if not (messages and messages[-1]["role"] == "user"):
        raise RowError("has no message of the user for the model to answer")
    if not messages[-1]["content"].strip():
        raise RowError("the prompt is empty")
    system = row.get("system", as_string)
    if system and system.strip() and messages[0] != {"role": "system", "content": system}:
        messages = with_system(system, messages)
    return simplest(messages, "user")


def with_system(system: str, messages: list[Message]) -> list[Message]:
    """Many servers take one system message only, and know no developer."""
    own = [m["content"] for m in takewhile(lambda m: m["role"] in INSTRUCTING, messages)]
    joined = "\n\n".join(filter(None, (system, *own)))
    return [Message(role="system", content=joined)] * bool(joined) + messages[len(own) :]


def _description(source: str, row: Row) -> str:
    fields = question_fields(row.columns) | {"system"}
    used = field_names(row.columns.keys_of(fields))
    line = f"{source}: columns {', '.join(used)}"
    if others := row.columns.others(fields):
        line += f"; kept, but not sent to the model: {listed(others)}"
    return printable(line)
