"""Matched answers to pairs: every model against the baseline, or every two."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import combinations
from math import comb
from typing import Any

from swapjudge.errors import InputError
from swapjudge.inputs.answer_buffer import AnswerBuffer
from swapjudge.inputs.answer_rows import Entry
from swapjudge.inputs.gold import settle
from swapjudge.inputs.limits import MAX_ALL_AGAINST_ALL
from swapjudge.inputs.matching import Match, matches
from swapjudge.inputs.omissions import Omissions
from swapjudge.inputs.problems import Problems, listed, printable, quoted
from swapjudge.inputs.texts import as_messages, simplest
from swapjudge.pairs import Pair, Text, content_id


def matchup_pairs(
    buffer: AnswerBuffer,
    baseline: str | None,
    omissions: Omissions,
    *,
    skip_unmatched: bool,
    note: Callable[[str], None],
) -> Iterator[Pair]:
    models = sorted(buffer.answers)
    check_models(buffer, baseline)
    problems = Problems()
    found = matches(buffer, problems, omissions, skip_unmatched=skip_unmatched, note=note)
    if baseline is None and len(models) > 2:
        note(_all_against_all(len(models), sum(match.question.turns for match in found)))
    if buffer.ambiguities:
        note(settle(buffer, found))
    if baseline is None:  # A is the model whose name sorts first
        matchups = list(combinations(models, 2))
    else:
        matchups = [(model, baseline) for model in models if model != baseline]
    ids = {match.id for match in found}
    for match in found:
        answers = {model: buffer.fetch(ref) for model, ref in match.answers.items()}
        question = shared_question(buffer, match, answers, baseline)
        share_tool_turns(question, list(answers.values()))
        check_turns(match, question, answers, ids, problems)
        if not problems.count:
            yield from pairs_of(question, answers, matchups)
    problems.check()


def turn_ids(question: Entry) -> list[str]:
    turns = len(question.prompts)
    return [f"{question.id}:{n + 1}" for n in range(turns)] if turns > 1 else [f"{question.id}"]


def check_turns(
    match: Match, question: Entry, answers: dict[str, Entry], ids: Set[str], problems: Problems
) -> None:
    """`ids` are those of all matches."""
    turns = len(question.prompts)
    for model, answer in answers.items():
        if len(answer.replies) != turns:
            cause = f"has {len(answer.replies)} replies to the {turns} turns of its question"
            problems.add(match.answers[model].place, cause)
    if turns > 1 and (taken := ids & set(turn_ids(question))):
        problems.add(match.question.place, f"its turns need the id {listed(taken)}, now in use")


def check_models(buffer: AnswerBuffer, baseline: str | None, *, takes_pairs: bool = True) -> None:
    models = sorted(buffer.answers)
    if len(models) < 2:
        files = {ref.place.source for ref in buffer.answers[models[0]]} if models else set()
        way = " To name models after their files, pass `--column model=`." if len(files) > 1 else ""
        pairs = ", or a file of pairs with answer_a and answer_b" * takes_pairs
        raise InputError(
            f"The input has answers of one model only, {listed(models)}. Give an answer file for "
            f"each model, {'' if pairs else 'or '}a model column{pairs}.{way}"
        )
    if baseline is not None and baseline not in models:
        cause = f"--baseline {quoted(baseline)} is none of the models: {listed(models, 100)}."
        raise InputError(printable(cause))


def foretold(buffer: AnswerBuffer, files: int) -> str:
    """The likely number of pairs, from the first few of many files."""
    turns = min(sum(ref.turns or 1 for ref in refs) for refs in buffer.answers.values())
    pairs = comb(files, 2) * turns
    return f"without --baseline, {files:,} answer files like these make about {pairs:,} pairs"


def _all_against_all(models: int, turns: int) -> str:
    """Tells how many pairs there will be before any is made, or raises `InputError`."""
    pairs, against_one = comb(models, 2) * turns, (models - 1) * turns
    told = f"without --baseline, every two of the {models:,} models meet: {pairs:,} pairs"
    if pairs > MAX_ALL_AGAINST_ALL:
        raise InputError(
            f"{told.capitalize()}, and the limit is {MAX_ALL_AGAINST_ALL:,}. Pass "
            f"`--baseline NAME` to have all face one of them ({against_one:,} pairs), find the "
            "best with fewer calls by `swapjudge screen --baseline NAME`, or give fewer files."
        )
    return f"{told}, where a baseline would make {against_one:,}"


def share_tool_turns(question: Entry, answers: list[Entry]) -> None:
    """ShareGPT's tool calls and results are part of the prompt if all models have the same."""
    count = answers[0].tool_turns
    if not count or any(answer.tool_turns != count for answer in answers):
        return
    replies = [as_messages(answer.replies[0], "assistant") for answer in answers]
    if all(reply[:count] == replies[0][:count] for reply in replies):
        question.prompts = [as_messages(question.prompts[0], "user") + replies[0][:count]]
        for answer, reply in zip(answers, replies, strict=True):
            answer.replies = [simplest(reply[count:], "assistant")]


def shared_question(
    buffer: AnswerBuffer, match: Match, answers: dict[str, Entry], baseline: str | None
) -> Entry:
    """All pairs on a prompt share these fields: the questions', else the baseline's, else any."""
    entries = [answers[model] for model in sorted(answers, key=lambda model: model != baseline)]
    question = buffer.fetch(match.question)
    extra = {}
    if not question.replies:
        entries.insert(0, question)
        extra = question.extra
    references = buffer.fetch(match.reference).replies if match.reference else None
    return Entry(
        id=match.id,
        prompts=question.prompts,
        prompt_id=_first(entry.prompt_id for entry in entries),
        stratum=_first(entry.stratum for entry in entries),
        references=references or _first(entry.references for entry in entries) or [],
        extra=extra,
    )


def _first(values: Iterable[Any]) -> Any:
    return next(filter(None, values), None)


def pairs_of(
    question: Entry, answers: dict[str, Entry], matchups: Sequence[tuple[str, str]]
) -> Iterator[Pair]:
    """Turn by turn."""
    prompts, references = question.prompts, question.turn_references
    prompt_id = question.prompt_id or content_id(prompts[0])
    for turn, pair_id in enumerate(turn_ids(question)):
        texts = {model: _up_to(turn, prompts, entry.replies) for model, entry in answers.items()}
        has_reference = turn < len(references) and references[turn]
        reference = _up_to(turn, prompts, references) if has_reference else None
        extra = question.extra | {"turn": turn + 1} if len(prompts) > 1 else question.extra
        for a, b in matchups:
            yield Pair(
                id=pair_id,
                prompt_id=prompt_id,
                prompt=prompts[0],
                answer_a=texts[a],
                answer_b=texts[b],
                model_a=a,
                model_b=b,
                stratum=question.stratum,
                reference=reference,
                extra=_both(answers[a].extra, answers[b].extra) | extra,
            )


def _up_to(turn: int, prompts: list[Text], replies: list[Text]) -> Text:
    """One side's own continuation of the first prompt."""
    if not turn:
        return replies[0]
    messages = [*as_messages(replies[0], "assistant")]
    for later in range(1, turn + 1):
        messages += as_messages(prompts[later], "user") + as_messages(replies[later], "assistant")
    return messages


def _both(a: dict[str, Any], b: dict[str, Any]) -> dict[str, Any]:
    """A field on which the sides differ is kept for each, as NAME_a and NAME_b."""
    extra = {name: value for name, value in a.items() if name in b and b[name] == value}
    for side, own in (("a", a), ("b", b)):
        extra |= {f"{name}_{side}": value for name, value in own.items() if name not in extra}
    return extra
