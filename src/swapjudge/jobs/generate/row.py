"""What became of one sample of one prompt."""

from typing import Any, Literal, NamedTuple, TypeAlias

from swapjudge.inputs.generated import continuation
from swapjudge.pairs import Text

Status: TypeAlias = Literal["answered", "cut_off", "refused", "empty", "failed", "pending"]


class AnswerRow(NamedTuple):
    """Its lists have an item for each turn, as far as the conversation has come."""

    id: str
    sample: int
    """From 1."""
    stratum: str | None
    status: Status
    problem: str | None
    """Why it has no answer."""
    turns: list[Text]
    answers: list[str]
    reasonings: list[str]
    keys: list[bytes]
    columns: dict[str, Any]

    @property
    def has_answer(self) -> bool:
        return self.status in ("answered", "cut_off")

    @property
    def prompt(self) -> Text:
        return self.turns[0]

    @property
    def answer(self) -> Text | None:
        """With several turns, all that follows the prompt, as in a pair."""
        if len(self.answers) > 1:
            return continuation(self.turns, self.answers)
        return self.answers[0] if self.answers else None

    @property
    def reasoning(self) -> str:
        return "\n\n".join(filter(None, self.reasonings))
