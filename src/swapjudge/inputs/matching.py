"""Finds the rows of all files that are about one prompt: by id, else by the prompt itself."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from swapjudge.inputs.answer_buffer import AnswerBuffer, AnswerRef
from swapjudge.inputs.omissions import Omissions
from swapjudge.inputs.problems import Problems, listed, printable, quoted

_IGNORE_IDS = ". To ignore the ids, pass `--column id=`"
_NAMED = 5  # models in a note


@dataclass
class Match:
    """The models' answers to one prompt."""

    key: str
    question: AnswerRef
    """The row that has the prompt: of the question file, or else one of the answers."""
    reference: AnswerRef | None
    answers: dict[str, AnswerRef] = field(default_factory=dict)

    @cached_property
    def id(self) -> str:
        given = (ref.id for ref in self.answers.values() if ref.id)
        return self.question.id or min(given, default=self.key)


def matches(
    buffer: AnswerBuffer,
    problems: Problems,
    omissions: Omissions,
    *,
    skip_unmatched: bool,
    note: Callable[[str], None],
) -> list[Match]:
    """The prompts that every model answered. Raises `InputError` if the files do not fit."""
    found, by_id, can_ignore_ids = _joined(buffer, problems, note)
    shared = [match for match in found if len(match.answers) == len(buffer.answers)]
    advice = _advice(len(shared), can_ignore_ids)
    omissions.prompts, omissions.skipped_prompts = len(found), len(found) - len(shared)
    for model in sorted(buffer.answers) if len(shared) < len(found) else ():
        if missing := [match for match in found if model not in match.answers]:
            gap = _gap(missing, by_id)
            if skip_unmatched and shared:
                note(printable(f"model {quoted(model)} {gap}; left out for all models"))
                omissions.unanswered[model] = len(missing)
            else:
                problems.add(f"model {quoted(model)}", f"{gap}. {advice}")
    problems.check()
    return shared


def partial_matches(
    buffer: AnswerBuffer, problems: Problems, note: Callable[[str], None]
) -> list[Match]:
    """The prompts that two models or more answered. Every model must have one of them."""
    found, _, can_ignore_ids = _joined(buffer, problems, note)
    shared = [match for match in found if len(match.answers) > 1]
    counts = Counter(chain.from_iterable(match.answers for match in shared))
    for model in sorted(buffer.answers.keys() - counts.keys()):
        cause = "answers no prompt that another model answers, so it cannot be compared"
        problems.add(f"model {quoted(model)}", cause + _IGNORE_IDS * can_ignore_ids)
    problems.check()
    if alone := len(found) - len(shared):
        note(f"{alone:,} of the {len(found):,} prompts have one answer only, and are left out")
    if short := sorted((n, model) for model, n in counts.items() if n < len(shared)):
        told = ", ".join(f"{quoted(model)} {n:,}" for n, model in short[:_NAMED])
        more = f", and {len(short) - _NAMED:,} more" if len(short) > _NAMED else ""
        note(
            printable(f"some models take part on fewer than {len(shared):,} prompts: {told}{more}")
        )
    return shared


class _Joined(NamedTuple):
    found: list[Match]
    by_id: bool
    can_ignore_ids: bool


def _joined(buffer: AnswerBuffer, problems: Problems, note: Callable[[str], None]) -> _Joined:
    """Every prompt that has an answer."""
    answers = list(chain.from_iterable(buffer.answers.values()))
    asked = _prompts_by_id(chain(buffer.questions, answers), problems)
    _check_prompts_known(buffer, asked, problems)
    problems.check()
    by_id = all(ref.id for ref in chain(answers, buffer.questions, buffer.references))
    note(f"answers are joined by {'id' if by_id else 'prompt, since some rows have no id'}")

    def key_of(ref: AnswerRef) -> str:
        return (ref.id if by_id else ref.prompt or asked.get(ref.id, ref).prompt) or ""

    questions = _by_key(buffer.questions, key_of, "question", problems)
    references = _by_key(buffer.references, key_of, "reference", problems)
    found: dict[str, Match] = {}
    for model, refs in sorted(buffer.answers.items()):
        for key, ref in _by_key(refs, key_of, f"answer of {quoted(model)}", problems).items():
            if key not in found:
                question = questions.get(key) or asked.get(ref.id, ref)
                found[key] = Match(key, question, references.get(key))
            found[key].answers[model] = ref
    if unanswered := len(questions.keys() - found.keys()):
        note(f"{unanswered:,} of the {len(questions):,} questions have no answer, and are left out")
    return _Joined(list(found.values()), by_id, by_id and all(ref.prompt for ref in answers))


def _prompts_by_id(refs: Iterable[AnswerRef], problems: Problems) -> dict[str | None, AnswerRef]:
    asked: dict[str | None, AnswerRef] = {}
    for ref in refs:
        if ref.id and ref.prompt:
            first = asked.setdefault(ref.id, ref)
            if first.prompt != ref.prompt:
                cause = f"id {quoted(ref.id)} has a different prompt at {first.place}"
                problems.add(ref.place, cause)
    return asked


def _check_prompts_known(
    buffer: AnswerBuffer, asked: dict[str | None, AnswerRef], problems: Problems
) -> None:
    advice = "The questions lack them" if buffer.questions else "Give them with --questions FILE"
    for refs in buffer.answers.values():
        if unknown := [ref for ref in refs if not ref.prompt and ref.id not in asked]:
            ids = listed([ref.id for ref in unknown])
            problems.add(unknown[0].place, f"there are no prompts for the ids {ids}. {advice}")


def _by_key(
    refs: list[AnswerRef], key_of: Callable[[AnswerRef], str], what: str, problems: Problems
) -> dict[str, AnswerRef]:
    keyed: dict[str, AnswerRef] = {}
    for ref in refs:
        key = key_of(ref)
        if not key or (first := keyed.setdefault(key, ref)) is ref:
            continue
        subject = f"id {quoted(key)}" if key == ref.id else "this prompt"
        cause = f"a second {what} for {subject}; the first is at {first.place}"
        if what.startswith("answer") and first.place.source != ref.place.source:
            cause += ". To name models after their files, pass `--column model=`"
        elif what == "reference" and first.place.source != ref.place.source:
            cause += ". In place of the folder, name the answers and one file of references"
        elif ref.id != first.id:
            cause += ". Some rows have no id, so all are joined by prompt. Keep one for each prompt"
        problems.add(ref.place, cause)
    return keyed


def _gap(missing: list[Match], by_id: bool) -> str:
    if by_id:
        return f"has no answer for id {listed([match.id for match in missing], 20)}"
    places = "; ".join(str(match.question.place) for match in missing[:5])
    return f"has no answer to {len(missing):,} of the prompts, such as at {places}"


def _advice(shared: int, can_ignore_ids: bool) -> str:
    if not shared:
        return "No prompt was answered by every model" + _IGNORE_IDS * can_ignore_ids
    return f"Pass --skip-unmatched to go on with the {shared:,} that every model answered"
