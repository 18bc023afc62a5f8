"""The column names that we recognise, and what kind of file they add up to."""

from enum import Enum

from swapjudge.inputs.columns import Columns, Names, fold

_ANSWER_NOUNS = ("answer", "response", "output", "completion", "text", "conversation")


def _side(letter: str, number: int) -> tuple[str, ...]:
    names = [f"{noun}_{mark}" for mark in (letter, number) for noun in _ANSWER_NOUNS]
    return (*names, f"model_{letter}_response", f"model_{letter}_output")


_SHARED: Names = {
    "id": ("pair_id", "question_id", "uid"),
    "prompt_id": (),
    "prompt": ("question", "instruction", "query", "user_prompt"),
    "input": (),
    "messages": ("conversations", "conversation"),
    "stratum": ("category", "dataset", "subset", "domain", "topic"),
    "reference": ("reference_answer", "ground_truth", "gold_answer", "expected_output"),
}
PAIR_NAMES: Names = {
    **_SHARED,
    "system": ("system_prompt",),
    "answer_a": _side("a", 1),
    "answer_b": _side("b", 2),
    "chosen": ("chosen_response", "response_chosen"),
    "rejected": ("rejected_response", "response_rejected"),
    "model_a": ("model_1", "generator_1"),
    "model_b": ("model_2", "generator_2"),
    "label": ("winner", "human_label", "preferred"),
}
ANSWER_NAMES: Names = {
    **_SHARED,
    "turns": (),
    "answer": ("response", "output", "completion", "prediction", "generation"),
    "choices": (),
    "model": ("model_id", "model_name", "generator"),
}
NAMES: Names = {**PAIR_NAMES, **ANSWER_NAMES}

_JUDGMENT_COLUMNS = [
    {"replyab"},
    {"replyba"},
    {"g1winner"},
    {"games"},
    {"annotator", "preference"},
    {"modela", "modelb", "winner"},
]


class Layout(Enum):
    PAIRS = "pairs"
    ANSWERS = "answers"
    QUESTIONS = "questions"
    REFERENCES = "reference answers"
    JUDGMENTS = "judgments"


def layout_of(columns: Columns) -> Layout | None:
    fields = columns.key_of.keys()
    has_prompt = bool(fields & {"prompt", "input", "messages", "turns"})
    if fields >= {"answer_a", "answer_b"} or fields >= {"chosen", "rejected"}:
        return Layout.PAIRS
    if any(telling <= set(map(fold, columns.keys)) for telling in _JUDGMENT_COLUMNS):
        return Layout.JUDGMENTS
    if fields & {"answer_a", "answer_b", "chosen", "rejected"}:
        return None
    if fields & {"answer", "choices", "messages"}:
        return Layout.ANSWERS
    return Layout.QUESTIONS if has_prompt else None
