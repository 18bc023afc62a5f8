"""The findings of `swapjudge diff`: the content of its JSON."""

from typing import Literal, Self, TypeAlias

from pydantic import Field

from swapjudge.analysis.diff.agreement import Agreement, Noise
from swapjudge.pairs import Side
from swapjudge.report.notebook import InNotebook
from swapjudge.report.summary import Conclusions, Status
from swapjudge.stats.estimates import Record
from swapjudge.stats.paired import Change
from swapjudge.swap import Order, Policy

Compares: TypeAlias = Literal["checkpoints", "judges", "mixed"]
"""What changed: the answers; no answer; or both the answers and the judge."""

_LEAST_SHARED = 0.9  # of the smaller run


class DiffRun(Record):
    folder: str
    judge: str
    status: Status
    order: Order
    pairs: int

    @property
    def stopped_when_clear(self) -> bool:
        return self.status == "decided"

    @property
    def is_finished(self) -> bool:
        return self.status == "complete" or self.stopped_when_clear


class SharedPairs(Record):
    """How many pairs the two runs have in common, and why the others are not shared."""

    shared: int
    judged: int
    """Shared, and judged in both runs."""
    only_before: int
    only_after: int
    other_texts: int
    """Of those two, the pairs that have one id and models in both runs, but other texts."""
    replaced: int = 0
    """Pairs of the earlier run that are left out, though the later one has their id or prompt."""
    other_labels: int
    """Shared pairs that the two runs label differently."""
    other_answers: int | None = 0
    """Shared pairs in which the model's answer changed; None if the answers are not recorded."""
    other_baseline: int | None = 0
    """The same for the baseline's."""

    @property
    def overlap_is_small(self) -> bool:
        return self.shared < _LEAST_SHARED * (self.shared + min(self.only_before, self.only_after))

    @property
    def is_remainder(self) -> bool:
        """The shared pairs are what a change left over, and so no fair sample of either run."""
        return self.replaced > 0 or self.overlap_is_small


class StratumChange(Change):
    """`p` allows for the number of strata, in all matchups (Holm)."""

    stratum: str | None


class WinRateChange(Change):
    """A's win rate. `p` allows for the number of matchups (Holm)."""

    model_a: str
    model_b: str
    later_model_a: str
    later_model_b: str
    strata: list[StratumChange] = Field(default_factory=list)
    """Of checkpoints; the clearest fall first."""

    def mirrored(self) -> Self:
        swapped = {
            "model_a": self.model_b,
            "model_b": self.model_a,
            "later_model_a": self.later_model_b,
            "later_model_b": self.later_model_a,
            "strata": [stratum.mirrored() for stratum in reversed(self.strata)],
        }
        return super().mirrored().model_copy(update=swapped)


class PairVerdict(Record):
    outcome: str
    winner: Side | None


class ChangedPair(Record):
    """With its id and names in the earlier run. Of checkpoints, A is the model that changed."""

    id: str
    prompt: str | None
    """The start of what the user last asked."""
    model_a: str
    model_b: str
    stratum: str | None
    label: Side | None
    before: PairVerdict
    after: PairVerdict
    direction: Literal["worse", "better"] | None
    """Of checkpoints, for the model; of judges, by the label."""
    same_answers: bool | None
    """None if they are not recorded."""


class Diff(Conclusions, InNotebook):
    """A gate's `value` is the change for the better, and its `threshold` is 0."""

    compares: Compares
    before: DiffRun
    after: DiffRun
    differences: list[str]
    """What differs in the settings."""
    same_settings: bool
    """Both runs put their calls to the same judge, and read the replies alike."""
    pairs: SharedPairs
    consistency: Change | None = None
    first_position: Change | None = None
    accuracy: Change | None = None
    judged: Change | None
    """Judged pairs, as a share of those that are judged, unusable or failed."""
    ties: Change | None
    """The share of verdicts that are a tie."""
    policy: Policy
    win_rates: list[WinRateChange]
    cost: Change | None = None
    """Dollars for 1,000 pairs; None unless both runs have a price."""
    agreement: Agreement = Agreement.model_construct(winner=None, kappa=None, pick=None)
    noise: Noise | None = None
    """Only with the same settings and answers."""
    changed: list[ChangedPair]
    """Those that got worse come first."""
    page: str | None = None
    """The file that --out wrote."""
