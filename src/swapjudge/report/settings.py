"""What a user may choose about a summary. Flags, TOML keys and keywords come from these fields."""

from operator import not_
from pathlib import Path
from typing import Literal

from swapjudge.fields import Settings, setting
from swapjudge.swap import Policy


class ReportSettings(Settings):
    """`exclude_if` keeps a newer setting out of run.json until used, as release 0.1 refuses it."""

    on_flip: Policy = setting(
        "tie",
        "How a pair scores when its two orders disagree: as a tie, not at all, "
        "or as the average of its passes.",
    )
    style_control: bool = setting(
        False,
        "Also give each win rate as if the answers had equal length, headings, lists "
        "and bold, as Arena-Hard does. Gates keep to the plain win rate.",
        exclude_if=not_,
    )
    min_consistency: float = setting(
        0.85,
        "The judge is valid when both orders agree on at least this share of pairs. "
        "That says nothing of whether it is right.",
        ge=0,
        le=1,
    )
    all: bool = setting(
        False,
        "Show every row, the calibration and the other ways to score a win rate. "
        "summary.json always has them.",
        exclude_if=not_,
    )
    check: bool = setting(False, "Exit with status 4 when a gate fails.")
    min_judged: float = setting(
        0.9, "Gate: at least this share of the pairs is judged or identical.", ge=0, le=1
    )
    require_better: bool = setting(
        False, "Gate: in every matchup, the interval of A's win rate lies above 0.5."
    )
    margin: float | None = setting(
        None,
        "Gate: in every matchup, the interval of A's win rate lies above 0.5 minus "
        "this margin, so A is no worse than that.",
        ge=0,
        lt=0.5,
    )
    by: str | None = setting(
        None,
        "Also give the win rate for each value of this input column, worst first.",
        "COLUMN",
        exclude_if=not_,
    )
    stratum_margin: float | None = setting(
        None,
        "Gate: as --margin, but in every stratum, or in every group of --by.",
        "M",
        ge=0,
        lt=0.5,
        exclude_if=lambda margin: margin is None,
    )
    calibration: Path | None = setting(
        None,
        "For a run in one order: an earlier run of the same judge and prompt, or its "
        "summary.json, whose calibration curve to apply.",
        "RUN",
    )
    calibration_method: Literal["auto", "platt", "isotonic"] = setting(
        "auto", "The calibration curve; auto takes the lower held-out Brier score."
    )
    min_labels: int = setting(
        100,
        "Calibrate against the labels once this many prompts have one, and against "
        "the outcome of both orders until then.",
        ge=10,
    )

    @property
    def has_gate_on_a(self) -> bool:
        """Some gate is a claim about model A, in each matchup."""
        return self.require_better or self.margin is not None or self.stratum_margin is not None
