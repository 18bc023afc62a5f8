"""What a screen asks for, and what it is told in return."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from swapjudge.evidence import Bools, Floats, Ints

Stage: TypeAlias = Literal["check", "screen", "validate", "runoff"]
STAGES: tuple[Stage, ...] = ("check", "screen", "validate", "runoff")


@dataclass(frozen=True, kw_only=True)
class Calls:
    """Calls as parallel arrays, prompt by prompt, so that any prefix is a fair sample."""

    candidate: Ints
    """Index in `Design.candidates`. The candidate is A and the baseline B."""
    prompt: Ints
    """Index in `Design.prompts`."""
    pair: Ints
    """Which of the `Design.pairs` of this candidate and prompt, from 0."""
    b_first: Bools

    def __len__(self) -> int:
        return len(self.candidate)


@dataclass(frozen=True, kw_only=True)
class ScreenRound:
    """The calls that a screen needs next. No call is in the `calls` of two rounds."""

    stage: Stage
    screener: bool
    """Send the calls to the cheaper judge or prompt. Never true without `Design.screener`."""
    calls: Calls
    ahead: Calls
    """Calls that the next round will hold whatever this one shows, for the same judge, and that
    the budget covers. They can go out while stragglers are awaited, and none is wasted."""


@dataclass(frozen=True, kw_only=True)
class Feedback:
    """The judge's verdicts on a round: one entry for each of its `calls`, in their order."""

    picks: Ints
    """Each call's `Pass`: a pick as the judge saw it, UNUSABLE, FAILED, or PENDING in a round
    that is still going."""
    scores: Floats
    """The candidate's score in that pass: 1, 0, 0.5 or a probability. Ignored without a pick."""
    usd: float = 0.0
    """What these calls cost when they were made, also if an earlier run paid for them. A resumed
    screen then sees the same prices, and so takes the same decisions."""
    lost_usd: float = 0.0
    """What attempts at these calls that brought no reply may have cost."""
