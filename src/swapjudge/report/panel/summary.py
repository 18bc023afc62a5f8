"""How the judges of one run compare."""

from typing import Literal, TypeAlias

from swapjudge.stats.estimates import Estimate, Record

Figure: TypeAlias = Literal["accuracy", "consistency", "first_position", "longer", "win_rate"]


class Difference(Record):
    """One figure of two judges, on the pairs that both have judged."""

    figure: Figure
    higher: str
    lower: str
    difference: Estimate
    p: float
    """Two-sided, allowing for the number of differences in this figure (Holm)."""


class JudgeAgreement(Record):
    """Of two judges' winners, where a flip is a tie."""

    judges: tuple[str, str]
    pairs: int
    same: Estimate
    kappa: Estimate | None


class JudgeComparison(Record):
    usd_per_pair: dict[str, float | None]
    """For each judge, with reused replies at what they cost; None where no price is known."""
    agreement: list[JudgeAgreement]
    differences: list[Difference]
    """Between every two judges. Those with `p` below 0.05 are more than chance."""
    worse: dict[str, str]
    """The judges that cannot be recommended, each with the reason."""
    cheapest: str | None
    """The cheapest of the rest, if all their prices are known."""
