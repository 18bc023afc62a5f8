"""`report RUN RUN...`"""

import json

import pytest
from diff.nights import by_quality, night, pair, turned, winning
from support import cli

import swapjudge
from swapjudge import SettingsError, trend
from swapjudge.testing import synthetic_pairs


def story(series):
    return [
        (p.model, p.baseline, p.win_rate.value, p.change.change.value if p.change else p.no_change)
        for p in series.points
    ]


@pytest.mark.slow
def test_a_trend_through_the_command_line(tmp_path):
    for n, wins in enumerate((40, 41, 10), 1):
        night(winning(wins, f"v{n}", of=50), tmp_path / f"night-{n}")
    page = tmp_path / "trend.html"
    page.write_text("last night's")
    done = cli("report", tmp_path / "*", "--out", page, "--check")
    lines = [line.split() for line in done.stdout.splitlines()]
    assert done.returncode == 4
    assert ["night-3", "v3", "20.0%"] in [line[:3] for line in lines]
    first, _, last = (line[1] for line in lines if len(line) == 2 and "=" in line[1])
    assert last.index("X") < last.index("|") == first.index("|") < first.index("O")
    assert page.read_text().count("<circle") == 3
    found = json.loads(cli("report", *sorted(tmp_path.glob("night-*")), "--json").stdout)
    points = found["series"][0]["points"]
    assert [p["change"] and p["change"]["change"]["value"] for p in points] == [None, 0.02, -0.62]
    assert (points[1]["regressed"], len(points[2]["regressed"])) == ([], 4)


@pytest.mark.slow
def test_the_last_step_is_that_of_diff_and_earlier_ones_are_stricter(judge):
    runs = [judge(winning(wins, of=40)) for wins in (36, 30, 30, 24)]
    found = trend(*runs)
    points, last = found.series[0].points, swapjudge.diff(*runs[2:])
    assert (points[3].change, found.gates) == (last.win_rates[0], last.gates)
    assert points[1].change.p == pytest.approx(2 * points[3].change.p, rel=1e-4)


@pytest.mark.slow
def test_a_slow_drift_shows_from_first_to_last(judge):
    found = trend(*(judge(winning(wins, of=40)) for wins in (36, 33, 30, 27, 24)))
    (series,) = found.series
    assert not any(point.change.fell for point in series.points[1:])
    assert (series.overall.fell, found.passed) == (True, True)
    assert "From run-0 to run-4" in found.sentences[1]


def test_a_win_rate_on_shared_prompts_is_not_given_as_the_runs_own(judge):
    rows = winning(15, of=40)
    whole, part, again = judge(rows), judge(rows[:20]), judge(rows)
    latest, overall = trend(whole, part, again).sentences[:2]
    assert "the run before also judged, the win rate of new against base stayed at 75.0%" in latest
    assert "run-2, the win rate of new against base stayed at 37.5%" in overall
    assert "on the prompts that both judged" in trend(part, whole, again).sentences[1]


def test_the_baseline_may_be_a_even_while_nothing_changes(judge):
    (series,) = trend(*(judge(turned(winning(wins, of=20))) for wins in (15, 15, 5))).series
    assert story(series) == [
        ("new", "base", 0.75, "first"),
        ("new", "base", 0.75, 0),
        ("new", "base", 0.25, -0.5),
    ]
    assert series.overall.change.value == -0.5


@pytest.mark.slow
def test_no_change_across_judges_baselines_or_prompts(judge):
    other = {"judge": by_quality, "judge_name": "other"}
    stronger = [row | {"model_b": "base-2"} for row in winning(12, "v2", of=20, base_quality=0.5)]
    fresh = [pair(n, 1, "v3") | {"model_b": "base-2"} for n in range(20, 40)]
    runs = [judge(winning(10, "v0", of=20)), judge(winning(11, "v1", of=20))]
    runs += [judge(rows, **other) for rows in (winning(12, "v2", of=20), stronger, fresh)]
    (series,) = trend(*runs).series
    assert [step[-1] for step in story(series)] == ["first", 0.05, "judge", "baseline", "pairs"]
    assert series.overall is None
    assert [trend(*runs[:n]).passed for n in range(1, 6)] == [False, True, False, False, False]


def test_each_model_as_the_next_ones_baseline_is_no_series(judge):
    def against_the_last(version):
        names = {"model_a": f"v{version}", "model_b": f"v{version - 1}"}
        answers = {"answer_a": f"Answer: {version}", "answer_b": f"Answer: {version - 1}"}
        return judge([row | names | answers for row in winning(0, of=12)])

    found = trend(*map(against_the_last, (1, 2, 3)))
    assert [story(one) for one in found.series] == [
        [(f"v{n}", f"v{n - 1}", 1, "first")] for n in (3, 2, 1)
    ]
    assert not found.passed


def test_matchups_come_and_go(judge):
    nights = [{"a": 10, "b": 20}, {"a": 10, "b": 2, "c": 5}, {"b": 2, "c": 6}]
    found = trend(
        *(
            judge([r for m, wins in each.items() for r in winning(wins, m, of=20)])
            for each in nights
        )
    )
    spans = [(one.points[0].model, [p.run for p in one.points]) for one in found.series]
    assert spans == [("c", [1, 2]), ("b", [0, 1, 2]), ("a", [0, 1])]
    assert "Before that: in run-1, b fell from 100.0% to 10.0%." in found.sentences


def test_the_total_spent(run, folders, provider, judge):
    runs = [run(synthetic_pairs(12, seed=n), out=next(folders), price="1,2").folder for n in (0, 1)]
    found = trend(*runs, judge(winning(1, of=2)))
    assert found.cost.usd == pytest.approx(sum(swapjudge.load(r).summary.cost.usd for r in runs))
    assert found.cost.calls == provider.stats.billed + 4
    assert any("the 2 of 3 runs with a price" in sentence for sentence in found.sentences)


def test_all_runs_are_scored_alike(judge):
    def flips(prompt, first, second):
        return "first" if prompt.endswith("0?") else by_quality(prompt, first, second)

    runs = [judge(winning(10, of=10), judge=flips, on_flip=policy) for policy in ("drop", "tie")]
    for policy, rate in ((None, 1), ("tie", 0.95)):
        assert [step[2] for step in story(trend(*runs, on_flip=policy).series[0])] == [rate] * 2


@pytest.mark.slow
def test_a_shells_order_and_bad_arguments_are_told(tmp_path):
    runs = [night(winning(1, of=2), tmp_path / name) for name in ("night-10", "night-9")]
    assert "night-10 stands before night-9" in trend(*runs).warnings[0]
    assert not any("stands before" in line for line in trend(*runs[::-1]).warnings)
    for folders, cause in [(runs + runs[:1], "given twice"), ([runs[0], tmp_path], "not a run")]:
        with pytest.raises(SettingsError, match=cause):
            trend(*folders)
    done = cli("report", *runs, "--margin", "0.1")
    assert (done.returncode, "--margin applies to the report of one run" in done.stderr) == (
        2,
        True,
    )


def test_out_with_one_run_is_its_own_page(judge, tmp_path):
    result = swapjudge.load(judge(winning(1, of=2)), out=tmp_path / "copy.html")
    assert (tmp_path / "copy.html").read_bytes() == (result.folder / "report.html").read_bytes()
