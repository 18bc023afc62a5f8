"""The joint verdict of several judges on each pair."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from swapjudge.evidence import Evidence
from swapjudge.swap import Outcome, Pass, outcome_of

Passes = tuple[Pass, Pass]
_VOTES = {Outcome.A: 1, Outcome.B: -1}
_MISSING = {
    Outcome.PENDING: Pass.PENDING,
    Outcome.FAILED: Pass.FAILED,
    Outcome.UNUSABLE: Pass.UNUSABLE,
}


@lru_cache(4096)
def joint_passes(members: tuple[Passes, ...]) -> Passes:
    """Two passes that give the majority's outcome. `members` are sorted.

    A judge votes for the answer that both its orders name; a tie or a flip is no vote for either.
    A pair that lacks a judge has no outcome: keeping it only where the rest agree would leave the
    clear pairs in and the close ones out.
    """
    outcomes = [outcome_of(*passes) for passes in members]
    if any(Pass.UNPLANNED in passes for passes in members):
        # Identical answers, or an import in which a judge lacks an order.
        return members[0] if set(members) == {(Pass.UNPLANNED,) * 2} else (Pass.FAILED,) * 2
    for outcome, state in _MISSING.items():
        if outcome in outcomes:
            return state, state
    if lead := sum(_VOTES.get(outcome, 0) for outcome in outcomes):
        return (Pass.FIRST, Pass.SECOND) if lead > 0 else (Pass.SECOND, Pass.FIRST)
    if min(outcomes) <= Outcome.TIE:
        return Pass.TIE, Pass.TIE
    return max(members, key=members.count)  # every judge flipped


def majority(members: Sequence[Evidence]) -> Evidence:
    first = members[0]
    if len(members) == 1:
        return first
    codes = np.sort([each.passes[:, 0] * len(Pass) + each.passes[:, 1] for each in members], axis=0)
    kinds, kind = np.unique(codes.T, axis=0, return_inverse=True)
    joint = [
        joint_passes(tuple((Pass(code // len(Pass)), Pass(code % len(Pass))) for code in row))
        for row in kinds.tolist()
    ]
    passes = np.array(joint, dtype=np.int8).reshape(-1, 2)[kind.ravel()]
    # An identical pair is reached once every judge has come to it.
    reached = np.all([each.outcomes == Outcome.IDENTICAL for each in members], axis=0)
    passes[first.identical] = np.where(reached[first.identical], Pass.UNPLANNED, Pass.PENDING)[
        :, None
    ]
    probability, strong = np.full_like(first.probability, np.nan), np.zeros_like(first.strong)
    return replace(first, passes=passes, probability=probability, strong=strong)


def pooled(members: Sequence[Evidence]) -> Evidence:
    """Every judge's pairs, one judge after another. A prompt stays one cluster."""
    arrays = {
        name: np.concatenate([getattr(each, name) for each in members])
        for name in ("passes", "probability", "strong")
    }
    return replace(members[0].select(np.tile(np.arange(len(members[0])), len(members))), **arrays)  # type: ignore[arg-type]
