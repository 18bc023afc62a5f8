"""Plans, saved calibrations and publishing, on real run folders."""

import json
import shutil

import pytest
from support import cli, write_rows

import swapjudge
from swapjudge import SettingsError
from swapjudge.analysis.power.command import plan_run
from swapjudge.analysis.power.plan import PlanSettings
from swapjudge.testing import SimulatedJudge, SimulatedProvider, synthetic_pairs

JUDGE = SimulatedJudge(bias=0.3)
LEVEL = synthetic_pairs(300, win_rate=0.5, seed=1)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """A run in both orders."""
    with SimulatedProvider(judge=JUDGE) as provider:
        return swapjudge.run(
            synthetic_pairs(300),
            judge="openai/sim",
            base_url=provider.url,
            price="1,4",
            out=tmp_path_factory.mktemp("earlier"),
            quiet=True,
        )


@pytest.fixture(autouse=True)
def biased(provider):
    provider.judge = JUDGE


@pytest.mark.slow
def test_plan_takes_consistency_and_price_from_a_pilot_and_writes_nothing(earlier):
    before = {path: path.stat().st_mtime_ns for path in earlier.folder.glob("[!.]*")}
    done = cli("plan", "--difference", 0.03, "--pilot", earlier.folder, "--json")
    plan, pilot = json.loads(done.stdout), earlier.summary
    assert plan["consistency"] == pilot.consistency.value
    drop = plan["by_policy"]["drop"]
    assert drop["pairs"] == pytest.approx(2178 / pilot.consistency.value, abs=1)
    assert drop["usd"] == pytest.approx(drop["pairs"] * pilot.cost.usd / 300)
    assert before == {path: path.stat().st_mtime_ns for path in earlier.folder.glob("[!.]*")}


def test_a_pilot_must_be_a_run_of_pairs(earlier, tmp_path):
    with pytest.raises(SettingsError, match="not a run folder"):
        plan_run(PlanSettings(pairs=100, pilot=tmp_path))
    manifest = json.loads((earlier.folder / "run.json").read_bytes())
    write_rows(tmp_path / "run.json", [manifest | {"kind": "choices"}])
    with pytest.raises(SettingsError, match="is from `choices`"):
        plan_run(PlanSettings(pairs=100, pilot=tmp_path))


def test_a_run_keeps_its_saved_calibration_when_the_source_is_gone(earlier, run, tmp_path):
    source = shutil.copytree(earlier.folder, tmp_path / "source")
    run(LEVEL, order="fixed", calibration=source, limit=50)
    shutil.rmtree(source)
    result = run(LEVEL, order="fixed", calibration=source)
    (matchup,) = result.summary.matchups
    assert matchup.raw.low > 0.55
    assert matchup.win_rate.value == pytest.approx(0.5, abs=0.03)
    assert (matchup.basis, matchup.winner) == ("approximate", None)
    assert result.summary.calibration.curve == earlier.summary.calibration.curve
    assert run(LEVEL, order="fixed").summary == result.summary
    moved = shutil.move(result.folder, tmp_path / "moved")
    assert swapjudge.load(moved).summary == result.summary


@pytest.mark.slow
def test_a_report_applies_a_calibration_after_the_run(earlier, run, out):
    assert run(LEVEL, order="fixed").summary.matchups[0].basis == "confounded"
    done = cli("report", out, "--calibration", earlier.folder / "summary.json", "--json")
    assert json.loads(done.stdout)["matchups"][0]["basis"] == "approximate"
    assert "of an earlier run" in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"judge": "openai/other"}, "another judge or prompt"),
        ({"prompt": "verdict"}, "another judge or prompt"),
        ({"temperature": 1}, "another judge or prompt"),
        ({"order": "both"}, "goes with --order random"),
        ({"calibration": "no-such-run"}, "no-such-run cannot be read"),
        ({"calibration": __file__}, "Invalid JSON"),
    ],
)
def test_a_calibration_that_does_not_fit_is_refused_before_any_call(
    earlier, run, provider, out, settings, message
):
    with pytest.raises(SettingsError, match=message):
        run(LEVEL, **{"order": "fixed", "calibration": earlier.folder} | settings)
    assert (provider.stats.requests, out.exists()) == (0, False)


def test_a_report_says_when_a_calibration_is_missing_or_of_no_use(earlier, run, out):
    run(LEVEL[:5])
    with pytest.raises(SettingsError, match="no calibration"):
        swapjudge.load(out, calibration=out)
    warnings = swapjudge.load(out, calibration=earlier.folder).summary.warnings
    assert "The saved calibration is not used" in warnings[-1]


def test_results_that_cannot_be_written_do_not_cost_the_summary(run, provider, out):
    provider.script = lambda request: (out / "results.jsonl").mkdir(exist_ok=True)
    result = run(LEVEL[:5])
    assert (result.exit_status, result.summary.pairs.judged) == (3, 5)
    assert "could not be brought up to date" in result.summary.warnings[0]
    assert json.loads((out / "summary.json").read_bytes())["pairs"]["judged"] == 5
