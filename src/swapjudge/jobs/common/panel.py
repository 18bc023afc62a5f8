"""The judges that vote on one criterion, and their joint verdicts."""

from collections.abc import Sequence
from typing import NamedTuple

from swapjudge.evidence import Evidence
from swapjudge.jobs.common.pair_items import PairItems


class Member(NamedTuple):
    """One judge's part in a panel."""

    name: str
    items: PairItems
    evidence: Evidence


class Panel(NamedTuple):
    """Most runs have one panel, of one member. All members share one table of pairs."""

    criterion: str | None
    """Its name under --criterion."""
    members: Sequence[Member]
    evidence: Evidence
    """The one member's, or else that of their majority."""
