"""The findings of `swapjudge report RUN RUN...`: the content of its JSON."""

from typing import Literal, TypeAlias

from swapjudge.analysis.diff.summary import DiffRun, WinRateChange
from swapjudge.report.notebook import InNotebook
from swapjudge.report.summary import Basis, Conclusions, Cost
from swapjudge.stats.estimates import Estimate, Record
from swapjudge.swap import Policy

NoChange: TypeAlias = Literal["first", "judge", "baseline", "pairs"]
"""Why a change is not given: the run before lacks the matchup; it has another judge; or another
baseline; or no prompt has verdicts in both."""


class TrendRun(DiffRun):
    name: str
    """The folder, without the path that all have in common."""
    judged: int
    cost: Cost


class TrendPoint(Record):
    """A model against a baseline, in one run."""

    run: int
    """Its place in `runs`."""
    model: str
    baseline: str
    win_rate: Estimate | None
    """As in the run's own report, on all its pairs."""
    basis: Basis
    change: WinRateChange | None
    """From the run before, on the prompts that both judged."""
    no_change: NoChange | None
    regressed: list[str | None]
    """The strata of `change` that fell by more than chance."""

    @property
    def fell(self) -> bool:
        return bool(self.change and self.change.fell)


class Series(Record):
    """One matchup through consecutive runs."""

    points: list[TrendPoint]
    overall: WinRateChange | None
    """From the first run to the last, if it is in all of three or more."""


class Trend(Conclusions, InNotebook):
    """Its gates are those of the last run against the one before."""

    policy: Policy
    runs: list[TrendRun]
    series: list[Series]
    """Those in the last run come first, and of those, any that fell."""
    cost: Cost
    """Of all the runs; `usd` is of those with a price."""
    page: str | None = None
    """The file that --out wrote."""
