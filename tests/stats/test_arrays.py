import inspect
import subprocess
import sys

import pandas as pd
import pytest

from swapjudge import stats
from swapjudge.errors import InputError


def test_the_public_names_and_their_arguments_are_pinned():
    planning = "consistency policy alpha power"
    public = {name: getattr(stats, name) for name in stats.__all__}
    assert list(public.pop("Estimate").model_fields) == ["value", "low", "high"]
    assert {name: " ".join(inspect.signature(f).parameters) for name, f in public.items()} == {
        "bradley_terry": "model_a model_b scores prompts weights a_first",
        "calibrate": "scores targets method",
        "corrected_win_rate": "scores truth prompts",
        "detectable_difference": f"pairs {planning}",
        "kappa": "scores labels prompts",
        "length_controlled_win_rate": "scores length_a length_b prompts",
        "pairs_needed": f"difference {planning}",
        "swap_test": "ab ba prompts",
        "win_rate": "scores prompts weights",
    }


def test_lists_and_series_serve_alike_and_missing_scores_are_left_out():
    scores, prompts = [1, 0.5, None, 0, 1], ["p", "p", "q", "r", "s"]
    rate = stats.win_rate(scores, prompts=prompts)
    assert rate.value == 0.625
    assert stats.win_rate(pd.Series(scores), prompts=pd.Series(prompts)) == rate
    assert stats.win_rate([1, 0], weights=[3, 1]).value == 0.75


def test_swap_test_on_picks():
    result = stats.swap_test(
        ["first", "first", "second", "tie", "first"], ["second", "first", "first", "second", None]
    )
    assert result.consistency.value == 0.5
    assert result.first_position.value == pytest.approx(4 / 7)
    rates = {policy: rate.value for policy, rate in result.win_rate.items()}
    assert rates == {"tie": 0.5, "drop": 0.5, "average": 2.25 / 4}


@pytest.mark.parametrize("nothing", [[], [None, None]])
def test_no_data_is_no_estimate(nothing):
    assert stats.win_rate(nothing) is None
    assert stats.kappa(nothing, nothing) is None
    assert stats.corrected_win_rate(nothing, nothing) is None
    assert stats.length_controlled_win_rate(nothing, nothing, nothing) is None
    assert stats.swap_test(nothing, nothing).consistency is None
    assert stats.bradley_terry(["a"] * len(nothing), ["b"] * len(nothing), nothing).ratings == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.win_rate([[1, 0], [0, 1]]), r"scores must be one-dimensional.*\(2, 2\)"),
        (lambda: stats.win_rate([[1, 0], [0]]), "rows differ in shape"),
        (lambda: stats.win_rate([1, 55]), r"scores\[1\] must lie between 0 and 1, not 55"),
        (lambda: stats.win_rate(["a"]), "scores must hold numbers"),
        (lambda: stats.win_rate([1, 0], prompts=[1]), "prompts has 1 rows, where 2"),
        (lambda: stats.win_rate([1], weights=[-1]), r"weights\[0\]"),
        (lambda: stats.swap_test(["first"], ["A"]), r"ba\[0\] must be one of 'first'"),
        (lambda: stats.kappa([0.7], [1]), "0, 0.5 or 1 only"),
        (lambda: stats.calibrate([1], [None]), "no row has both"),
        (lambda: stats.calibrate([1], [1], method="beta"), "method must be one of"),
        (lambda: stats.bradley_terry(["a"], ["b", "c"], [1]), "model_b has 2 rows"),
        (lambda: stats.bradley_terry(range(1001), [0] * 1001, [1] * 1001), "too many to rate"),
        (lambda: stats.pairs_needed(3), "difference must lie between"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_importing_the_statistics_leaves_scipy_alone():
    code = "import sys, swapjudge.report.summarize; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
