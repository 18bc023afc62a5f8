"""How a job says which calls come next, without making any."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from swapjudge.calls import Failure, Verdict


@dataclass(slots=True)
class Ask:
    """Calls that are only worth their money together: one row, shown to one judge."""

    judge: int
    row: int
    orders: tuple[int, ...]
    """One for each call. For a pair, 0 shows A first and 1 shows B first."""


@dataclass(slots=True)
class Round:
    """The calls that a flow needs before it can go on."""

    asks: Sequence[Ask]
    ahead: Sequence[Ask] = ()
    """Sure to be in the next round, and so sent while this one's last replies are awaited."""
    may_skip_late: bool = False
    """Go on without a few late calls. When they come, the flow starts again from the top."""
    meanwhile: Iterable[Ask | None] = ()
    """Likely to be needed later. Each is taken only once there is room for it, and only until this
    round has its answers. None stands for: nothing until another call has ended."""


class Answers(Protocol):
    """What has become of the calls so far."""

    def to(self, ask: Ask) -> Sequence[Verdict | Failure | None]:
        """One for each of its calls; None for one that is still due."""

    def cost(self, keys: Iterable[bytes]) -> tuple[float, float]:
        """What these calls' replies cost, and what attempts without a reply may have cost."""


Flow: TypeAlias = Generator[Round, Answers, None]
"""It depends only on the stored input, the seed and its answers, so it can always be replayed."""


def one_round(ask_of: Callable[[int], Ask], row: int) -> Flow:
    """The ask is made only once the flow starts, which on a resume most never do."""
    if (ask := ask_of(row)).orders:
        yield Round((ask,))
