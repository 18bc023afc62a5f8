"""The records of `by_group`."""

from typing import Literal

from swapjudge.stats.estimates import Estimate, Record


class Group(Record):
    """The pairs that have one value in the column: those of one matchup, or of all."""

    group: str | None
    """None for the pairs without a value."""
    model_a: str | None
    model_b: str | None
    """In `pooled`, None for a side that has several models."""
    total: int
    """Its pairs. Under --sample that may be none."""
    judged: int
    identical: int
    lost: int
    """Pairs that ended unusable or failed."""
    prompts: int
    """Distinct prompts among the pairs that the win rate counts."""
    win_rate: Estimate | None
    basis: str
    """As that of a matchup."""
    consistency: Estimate | None
    rest: float | None
    """The win rate on the matchup's other pairs. In `pooled`, with this group's mix of models."""
    p: float | None
    """Two-sided, against `rest`, allowing for the number of groups (Holm). None if not tested."""
    differs: Literal["worse", "better"] | None
    """How A fares here, if `p` is below 0.05."""


class Grouping(Record):
    column: str | None
    """That of --by. None where --stratum-margin alone asks for the strata."""
    kind: Literal["strata", "values", "ranges", "lists"]
    """The groups are the run's strata; a column's values; ranges of its numbers; or the items of
    its lists, so that a pair may be in several."""
    margin: float | None
    """That of --stratum-margin."""
    groups: list[Group]
    """For each matchup. Worst first: by win rate, or with several by its distance from `rest`."""
    pooled: list[Group]
    """Each group over all matchups, if there are several and no model is on both sides."""
