"""A run's summary: the content of summary.json, and the result of the Python interface.

A new section is a `Record`, and a field of `Summary` that defaults to None.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import not_
from typing import Any, Literal, TypeAlias

from pydantic import Field

from swapjudge.report.groups.summary import Grouping
from swapjudge.report.panel.summary import JudgeComparison
from swapjudge.report.people.summary import People
from swapjudge.report.settings import ReportSettings
from swapjudge.stats.calibration import Curve
from swapjudge.stats.estimates import ALPHA, Estimate, Record
from swapjudge.stats.labels import Labels
from swapjudge.stats.length import LengthBias
from swapjudge.stats.position import FirstPosition
from swapjudge.stats.ratings import Rating
from swapjudge.swap import Order, Policy

Status: TypeAlias = Literal[
    "complete", "decided", "budget", "limit", "interrupted", "failed", "inconsistent", "running"
]
DONE: tuple[Status, ...] = ("complete", "decided")
"""`decided`: --until-clear needed only some of the pairs."""

Decision: TypeAlias = Literal["a", "b", "level"]

Basis: TypeAlias = Literal["swapped", "random", "corrected", "approximate", "confounded"]
"""What keeps position out of a win rate: both orders; one random order; the residuals of a swapped
share; a calibration curve alone; nothing. The last two name no winner and pass no gate."""

Withheld: TypeAlias = Literal["lost", "apart", "few"]
"""Why a figure is not given: most pairs ended unusable or failed; the two models' answers are
hardly ever alike in length or style; too few prompts bear on it."""

UNSOUND: tuple[Basis, ...] = ("approximate", "confounded")
MAX_STRATUM_MATCHUPS = 25_000  # more would swell summary.json past use
NEARLY_ALWAYS = 0.8  # of verdicts; so many ties make consistency meaningless
_MOST_LOST = 0.1  # of the finished pairs; past this, mending them comes before anything else


class Cost(Record):
    usd: float | None = None
    """None when the price is unknown."""
    unconfirmed_usd: float = 0.0
    """Reserved for calls that may have been billed but brought no reply."""
    budget_usd: float | None = None
    calls: int = 0
    reused: int = 0
    """Replies taken from other folders, which are in no other figure here."""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """What a summary says of a run besides its evidence."""

    status: Status = "complete"
    reason: str | None = None
    """Why it stopped, in words."""
    judge: str
    judge_fingerprint: str
    """A hash of the judge and its prompt."""
    criteria: str | None = None
    prompted: bool = True
    """swapjudge wrote the judge's messages, so --criteria and --examples can change them."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    order: Order = "both"
    served_models: Mapping[str, int] = field(default_factory=dict)
    cost: Cost = field(default_factory=Cost)
    problems: Mapping[str, int] = field(default_factory=dict)
    """Why passes are unusable, failed or pending, with counts."""
    warnings: Sequence[str] = ()


class PairCounts(Record):
    total: int
    judged: int
    identical: int
    unusable: int
    failed: int
    pending: int

    @property
    def lost(self) -> int:
        return self.unusable + self.failed

    @property
    def too_many_lost(self) -> bool:
        return self.lost > _MOST_LOST * (self.lost + self.judged)


class OutcomeCounts(Record):
    a: int
    b: int
    tie: int
    first: int
    second: int
    partial: int
    single: int

    @property
    def agreed(self) -> int:
        return self.a + self.b + self.tie

    @property
    def swapped(self) -> int:
        """Pairs with a verdict in both orders."""
        return self.agreed + self.first + self.second + self.partial


class ByPolicy(Record):
    tie: Estimate | None
    drop: Estimate | None
    average: Estimate | None


class WinRate(Record):
    """A's win rate against B. A is the model that the input most often names first."""

    model_a: str
    model_b: str
    judged: int
    win_rate: Estimate | None
    basis: Basis


class Matchup(WinRate):
    by_policy: ByPolicy
    n_effective: float | None
    """Judged pairs times their consistency. It describes `drop` and drives no interval."""
    total: int
    identical: int
    lost: int
    """Pairs that ended unusable or failed."""
    turned: int
    """Pairs whose row names B as its `model_a`."""
    outcomes: OutcomeCounts
    p: float | None
    """Two-sided, against 0.5, allowing for the number of matchups (Holm) and of looks."""
    winner: str | None
    """The better model, if `p` is below 0.05."""
    decision: Decision | None = None
    """Under --until-clear: the side that won, or that the win rate is within --level of 0.5."""
    unneeded: int = 0
    """Pairs past the stop of --until-clear. They count as pending."""
    raw: Estimate | None = None
    """The mean score of the passes, before any correction."""
    calibrated: Estimate | None = None
    """The mean score after the calibration curve. Approximate: it is pulled towards 0.5."""
    graded: Estimate | None = None
    """With each pass a battle, and a verdict of "much better" worth three."""
    length_controlled: Estimate | None = None
    style_controlled: Estimate | None = None
    """`graded`, as if the answers had equal length and markup. Only under --style-control."""
    label_corrected: Estimate | None = None
    """The win rate by the labels, if the labelled pairs are a random part of all."""
    withheld: dict[str, Withheld] = Field(default_factory=dict)
    """The fields above that are None because they would mislead."""


class Tally(Record):
    """The figures given for the whole run and for each stratum."""

    pairs: PairCounts
    outcomes: OutcomeCounts
    consistency: Estimate | None
    first_position: FirstPosition | None
    valid: bool | None
    labels: Labels | None

    @property
    def asymmetric(self) -> bool:
        """The judge's preference for one position is significant."""
        return self.first_position is not None and self.first_position.p < ALPHA


class Stratum(Tally):
    stratum: str | None
    matchups: list[WinRate]


class CalibrationPoint(Record):
    """Passes of about one score, and their mean target."""

    score: float
    observed: float
    passes: int


class Calibration(Record):
    """From one pass's score to the chance that the first-shown answer is the better."""

    judge: str
    judge_fingerprint: str
    saved: bool = False
    """It comes from an earlier run, and so do its figures."""
    target: Literal["labels", "both orders"]
    pairs: int
    curve: Curve
    brier_before: float
    brier_after: float
    """Held out by prompt."""
    first_before: float | None
    first_after: float | None
    """The first-shown answer's mean score, held out; None if the order was never varied."""
    points: list[CalibrationPoint]


class UntilClear(Record):
    """What stopping early has saved."""

    level: float | None
    calls_in_full: int
    calls_saved: int
    """Past a stop, and not made."""
    calls_unused: int
    """Past a stop, and made all the same. They are in no figure."""
    usd_saved: float | None
    """At the mean cost of this run's calls."""


class Gate(Record):
    name: str
    passed: bool
    value: float | None
    """None without data, which fails the gate."""
    threshold: float
    text: str
    criterion: str | None = Field(default=None, exclude_if=not_)


class Conclusions(Record):
    """What any command that can pass or fail has to say."""

    sentences: list[str]
    """Coverage if the run is incomplete; who wins and how surely; the judge; what to do next."""
    warnings: list[str]
    gates: list[Gate]
    passed: bool
    """Every gate passed."""
    check: bool
    """A failed gate is to be the exit status."""
    show_all: bool = Field(default=False, exclude=True)
    """Lay out every row and figure. The JSON always has them all, and so lacks this key."""


def conclusion_fields(gates: list[Gate], *, check: bool, show_all: bool) -> dict[str, Any]:
    """Those of `Conclusions`, with no words yet."""
    return {
        "sentences": [],
        "warnings": [],
        "gates": gates,
        "passed": all(gate.passed for gate in gates),
        "check": check,
        "show_all": show_all,
    }


class BaseSummary(Conclusions):
    """What the summary of every kind of run holds."""

    status: Status
    reason: str | None
    judge: str
    judge_fingerprint: str
    criteria: str | None = None
    """What the judge was told to judge by, where that is known."""
    parameters: dict[str, Any]
    served_models: dict[str, int]
    problems: dict[str, int]
    cost: Cost


def base_fields(info: RunInfo, settings: ReportSettings, gates: list[Gate]) -> dict[str, Any]:
    """Those of `BaseSummary`, with no sentence yet and only the run's own warnings."""
    of_run = {key: value for key, value in vars(info).items() if key in BaseSummary.model_fields}
    return conclusion_fields(gates, check=settings.check, show_all=settings.all) | of_run


class Summary(Tally, BaseSummary):
    """The figures of a run of pairs."""

    order: Order
    one_order: bool
    """The win rates rest on pairs judged in one order."""
    policy: Policy
    """The policy of every `win_rate`: the one asked for, or `average` in a one-order run."""
    min_consistency: float
    prompts: int
    """Distinct prompts among the judged pairs."""
    flagged: int
    """Pairs in which an answer holds a verdict token."""
    tie_rate: float | None
    """The share of verdicts that are a tie."""
    passes: list[list[int]]
    """Swapped pairs by pick (first, second, tie): pass 1 down, pass 2 across. Pass 1 showed the
    matchup's A first, whichever model a row names first."""
    matchups: list[Matchup]
    ratings: list[Rating]
    """For three models or more, by group and rank."""
    position_advantage: Estimate | None
    """The ratings' position term in a one-order run, in Elo points."""
    length: LengthBias | None
    calibration: Calibration | None
    strata: list[Stratum]
    until_clear: UntilClear | None = None
    sampled_from: int | None = None
    """Under --sample: the pairs in the whole input."""
    criterion: str | None = Field(default=None, exclude_if=not_)
    """In `by_criterion`: its name."""
    by_criterion: list["Summary"] = Field(default_factory=list)
    """Under --criterion. With several, the run itself has no win rate: criteria do not add up."""
    by_judge: list["Summary"] = Field(default_factory=list)
    """With several judges: each one's, as if it had judged alone. The win rates and labels above
    are then their majority's, and consistency, position and length are over all their verdicts."""
    judge_comparison: JudgeComparison | None = None
    people: People | None = None
    """With labels from `report --labels`."""
    by_group: Grouping | None = None
    """Under --by or --stratum-margin."""
    notes: list[str] = Field(default_factory=list)
    """On the figures that only --all shows, such as why one is withheld."""

    @property
    def models(self) -> set[str]:
        return {model for m in self.matchups for model in (m.model_a, m.model_b)}

    @property
    def baseline(self) -> str | None:
        """The model that is B in each of several matchups."""
        opponents = {matchup.model_b for matchup in self.matchups}
        return opponents.pop() if len(opponents) == 1 < len(self.matchups) else None

    @property
    def nearly_always_ties(self) -> bool:
        return self.tie_rate is not None and self.tie_rate >= NEARLY_ALWAYS
