"""diff and a trend refuse a folder with several judges or criteria, and their advice works."""

import pytest

import swapjudge
from swapjudge.testing import synthetic_pairs

ROWS, BOTH = synthetic_pairs(12), ["right=Be right.", "brief=Be brief."]
PANEL = {"judge": None, "judges": "openai/other,openai/sim"}


@pytest.mark.parametrize(
    ("several", "one", "cause"),
    [
        (PANEL, {}, "several judges.*one --judge in place of --judges, and with `--reuse"),
        ({"criterion": BOTH}, {"criterion": BOTH[1]}, "several criteria.*only one --criterion"),
        (PANEL | {"criterion": BOTH}, {"criterion": BOTH[1]}, "judges.* and several criteria"),
    ],
)
def test_a_run_of_one_of_them_costs_nothing(run, provider, out, tmp_path, several, one, cause):
    plain = run(ROWS, out=tmp_path / "plain", **one).folder
    run(ROWS, **several)
    for compare in (swapjudge.diff, swapjudge.trend):
        for folders in ((plain, out), (out, plain)):
            with pytest.raises(swapjudge.SettingsError, match=cause):
                compare(*folders)
    paid = provider.stats.requests
    other = run(ROWS, reuse=out, out=tmp_path / "other", **one).folder
    assert provider.stats.requests == paid
    assert swapjudge.diff(plain, other).pairs.judged == 12
    assert [each.judged for each in swapjudge.trend(plain, other).runs] == [12, 12]


def test_a_folder_that_went_back_to_one_judge_is_compared_by_that_one(run, out, tmp_path):
    plain = run(ROWS, out=tmp_path / "plain").folder
    run(ROWS, **PANEL)
    run(ROWS)
    diff = swapjudge.diff(plain, out)
    assert (diff.after.judge, diff.differences) == ("openai/sim", [])


def test_an_import_is_told_to_keep_one_judge(out, tmp_path):
    rows = [row | {"judge": j, "winner_ab": "a", "winner_ba": "a"} for j in "xy" for row in ROWS]
    x, y = (swapjudge.import_run(rows, where=f"judge={j}", out=tmp_path / j).folder for j in "xy")
    swapjudge.import_run(rows, out=out)
    with pytest.raises(swapjudge.SettingsError, match="--where judge=NAME"):
        swapjudge.diff(x, out)
    assert swapjudge.diff(x, y).pairs.judged == 12
