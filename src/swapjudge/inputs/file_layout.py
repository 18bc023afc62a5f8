"""What a whole file holds, by its first rows and its name."""

from swapjudge.inputs.layouts import InputLayout, layout_of
from swapjudge.inputs.row import Row
from swapjudge.inputs.rows import NamedSource
from swapjudge.inputs.sources import holds_references, may_hold_questions

_PROMPTS = ("prompt", "input", "messages", "turns")
_SIDES = ("answer_a", "answer_b", "chosen", "rejected")


def file_layout(
    named: NamedSource, head: list[Row], *, rejudge: bool, has_questions: bool
) -> InputLayout:
    """`has_questions` says that a file of questions is among the sources."""
    layouts = {layout_of(row.columns, rejudge=rejudge) for row in head}
    layout = next(layout for layout in InputLayout if layout in layouts)
    is_bare_text = layout is InputLayout.UNKNOWN and _has(head, "text") and not _has(head, *_SIDES)
    if (layout is InputLayout.QUESTIONS or is_bare_text) and may_hold_questions(named):
        return InputLayout.QUESTIONS
    if layout is InputLayout.QUESTIONS:  # more likely, it has an answer column that we do not know
        return InputLayout.UNKNOWN
    if layout is not InputLayout.ANSWERS and not (is_bare_text and has_questions):
        return layout
    if holds_references(named):
        return InputLayout.REFERENCES
    is_named = named.model.lower() in ("question", "questions")
    if is_named and _has(head, *_PROMPTS, "text") and not _has(head, "model"):
        return InputLayout.QUESTIONS  # its answers are the right ones
    if _is_settings(named, head) or (named.in_folder and not _has(head, "id", *_PROMPTS)):
        return InputLayout.UNKNOWN
    return InputLayout.ANSWERS


def is_beside_the_data(named: NamedSource, head: list[Row]) -> bool:
    """Settings or scores, and not pairs or answers under names that we do not know."""
    return _is_settings(named, head) or not _has(head, *_PROMPTS, *_SIDES)


def _is_settings(named: NamedSource, head: list[Row]) -> bool:
    is_named = any(word in named.name.lower()[-40:] for word in ("config.", "args.", "settings."))
    return named.in_folder and is_named and len(head) == 1


def _has(head: list[Row], *fields: str) -> bool:
    return any(row.has(field) for row in head for field in fields)
