import pytest

from swapjudge.swap import Outcome, Pass, outcome_of, winner_of


@pytest.mark.parametrize(
    ("ab", "ba", "outcome", "winner"),
    [
        (Pass.FIRST, Pass.SECOND, Outcome.A, "a"),
        (Pass.SECOND, Pass.FIRST, Outcome.B, "b"),
        (Pass.TIE, Pass.TIE, Outcome.TIE, "tie"),
        (Pass.FIRST, Pass.FIRST, Outcome.FIRST, "tie"),
        (Pass.SECOND, Pass.SECOND, Outcome.SECOND, "tie"),
        (Pass.FIRST, Pass.TIE, Outcome.PARTIAL, "tie"),
        (Pass.TIE, Pass.FIRST, Outcome.PARTIAL, "tie"),
        (Pass.UNPLANNED, Pass.FIRST, Outcome.SINGLE, "b"),
        (Pass.FIRST, Pass.UNPLANNED, Outcome.SINGLE, "a"),
        (Pass.FIRST, Pass.UNUSABLE, Outcome.UNUSABLE, None),
        (Pass.UNUSABLE, Pass.FAILED, Outcome.FAILED, None),
        (Pass.FIRST, Pass.PENDING, Outcome.PENDING, None),
    ],
)
def test_two_passes_make_one_outcome(ab, ba, outcome, winner):
    assert (outcome_of(ab, ba), winner_of(ab, ba)) == (outcome, winner)
