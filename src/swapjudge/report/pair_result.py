"""One pair's result, as `Result.pairs()` gives it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from swapjudge.pairs import Side


class PassResult(BaseModel):
    model_config = ConfigDict(defer_build=True)

    first: Literal["a", "b"]
    """Whose answer was shown first."""
    pick: Literal["first", "second", "tie"] | None
    winner: Side | None
    key: str
    """The call's key in calls.jsonl, which holds the raw reply."""
    probability: float | None = None
    strong: bool = False
    problem: str | None = None


class PairResult(BaseModel):
    """A line of results.jsonl. The input's other fields are attributes too."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    id: str
    prompt_id: str
    model_a: str
    model_b: str
    stratum: str | None
    outcome: str
    winner: Side | None
    passes: list[PassResult]
    label: Side | None
    flagged: bool
