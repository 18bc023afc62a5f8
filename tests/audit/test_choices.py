"""`swapjudge choices`, from a file to the run folder."""

import json
from pathlib import Path

import pytest
from support import cli, read_rows, write_rows

import swapjudge
from swapjudge.errors import SettingsError
from swapjudge.jobs.choices.summary import ChoicesSummary
from swapjudge.testing import Fault, SimulatedJudge

TICKETS = Path(__file__).parents[2] / "examples" / "tickets.jsonl"


def marked_rows(count, size=4):
    rows = []
    for n in range(count):
        options = [f"team {place}, quality={int(place == n % size)}" for place in range(size)]
        row = {"id": n, "prompt": f"Ticket {n}?", "options": options, "label": options[n % size]}
        rows.append(row | {"stratum": "odd" if n % 2 else "even"})
    return rows


@pytest.mark.parametrize(
    ("order", "calls"), [("reversed", 2 * 20), ("rotations", 10 * 4 + 10 * 26)]
)
def test_every_decision_of_a_perfect_judge_survives(choices, provider, out, order, calls):
    rows = marked_rows(10) + marked_rows(26, size=26)[-10:]
    result = choices(rows, order=order, check=True)
    summary = result.summary
    assert (result.exit_status, summary.changed, provider.stats.billed) == (0, 0, calls)
    assert summary.accuracy.surviving.value == summary.accuracy.coverage.value == 1
    assert [(s.stratum, s.judged) for s in summary.strata] == [("even", 10), ("odd", 10)]
    decisions = [row["decision"] for row in read_rows(out / "results.jsonl")]
    assert decisions == [row["label"] for row in rows]


@pytest.mark.slow
def test_the_command_finds_a_position_bias_over_http(provider, flags, out, tmp_path):
    provider.judge = SimulatedJudge(bias=-1)
    file = write_rows(tmp_path / "rows.jsonl", marked_rows(20))
    done = cli("choices", file, *flags, "--order", "rotations", "--check", "--json")
    summary = ChoicesSummary.model_validate_json(done.stdout)
    assert (done.returncode, summary.changed) == (4, 20)
    assert [(p.rate.value, p.favoured) for p in summary.positions] == [(0, False)] * 3 + [(1, True)]
    assert (summary.accuracy.original.value, summary.accuracy.surviving) == (0.25, None)
    assert {row["decision"] for row in read_rows(out / "results.jsonl")} == {None}
    assert "favours position 4 of 4" in (out / "report.html").read_text(encoding="utf-8")
    assert json.loads(cli("report", out, "--check", "--json").stdout) == json.loads(done.stdout)


def test_a_pilot_and_a_cheaper_design_are_reused(choices, provider, out, tmp_path):
    provider.judge, rows = SimulatedJudge(noise=0.4), marked_rows(30)
    pilot = choices(rows, limit=10)
    assert (pilot.exit_status, pilot.summary.status, pilot.summary.judged) == (3, "limit", 10)
    assert swapjudge.load(out).summary == pilot.summary
    assert choices(rows).exit_status == 0
    rotated = choices(rows[::-1], order="rotations").summary
    assert choices(rows, order="rotations").summary == rotated
    assert (provider.stats.billed, provider.stats.billed_again) == (30 * 5, 0)
    whole = choices(rows, order="rotations", out=tmp_path / "whole").summary
    assert (whole.positions, whole.accuracy) == (rotated.positions, rotated.accuracy)


def test_a_failure_is_neither_a_decision_nor_a_change(choices, provider, out):
    faults = {"0": Fault.CONTENT_FILTER, "1": "No idea.", "2": "[[E]]", "3": Fault.SERVER_ERROR}
    provider.script = lambda request: next(
        (fault for n, fault in faults.items() if f"Ticket {n}?" in request.text), None
    )
    result = choices(marked_rows(10), retries=0)
    counts = {"total": 10, "judged": 6, "unusable": 2, "failed": 1, "pending": 1}
    assert (result.exit_status, dict(result.summary.rows), result.summary.changed) == (3, counts, 0)
    outcomes = [row["outcome"] for row in read_rows(out / "results.jsonl")]
    assert outcomes == ["failed", "unusable", "unusable", *["stable"] * 6]
    provider.script = None
    assert choices(marked_rows(10), retry_failed=True).summary.judged == 10


@pytest.mark.parametrize("options", [["second", "first"], ["1", "0", "2"]])
def test_a_function_returns_an_option_or_its_index(choices, tmp_path, options):
    def by_text(prompt, *options):
        return min(options)

    async def by_index(prompt, *options):
        return options.index(min(options))

    def out_of_range(prompt, *options):
        return len(options)

    for judge, decision in ((by_text, options[1]), (by_index, options[1]), (out_of_range, None)):
        out = tmp_path / judge.__name__
        choices([{"prompt": "Which?", "options": options}], judge=judge, out=out)
        assert read_rows(out / "results.jsonl")[0]["decision"] == decision


def test_a_liking_for_the_middle_survives_reversal_with_a_warning(choices):
    def central(prompt, *options):
        return min(options[1:3])

    summary = choices(TICKETS, judge=central).summary
    assert summary.changed == 0
    assert "--order rotations" in summary.warnings[0]
    rotated = choices(TICKETS, judge=central, order="rotations").summary
    assert (rotated.changed, rotated.warnings, rotated.passed) == (24, [], False)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"prompt": "default"}, "compares two answers"),
        ({"on_flip": "drop"}, "--on-flip does not apply"),
        ({"examples": "pairs.jsonl"}, "--examples"),
    ],
)
def test_settings_for_pairs_are_refused(choices, setting, cause):
    with pytest.raises(SettingsError, match=cause):
        choices(TICKETS, **setting)


@pytest.mark.slow
def test_a_dry_run_counts_the_calls(provider, flags, out):
    dry = json.loads(cli("choices", TICKETS, *flags, "--dry-run", "--json").stdout)
    assert (dry["calls"], provider.stats.requests, out.exists()) == (48, 0, False)


def test_a_function_that_returns_no_option_is_told_what_to_return(choices):
    summary = choices(marked_rows(60), judge=lambda prompt, *options: 7, judge_name="junk").summary
    assert "Expected: an option's text, or its index" in summary.reason


@pytest.mark.parametrize(("prompts", "status"), [(3, 4), (30, 0)])
def test_the_bias_gate_needs_enough_prompts(choices, prompts, status):
    rows = [{"prompt": f"q{n}", "options": ["x", "y"]} for n in range(prompts)]
    settings = {"judge": lambda prompt, *options: "x", "judge_name": "x"}
    for check in (False, True):
        result = choices(rows, check=check, **settings)
        (gate,) = (gate for gate in result.summary.gates if gate.name == "unbiased")
        assert ("Too few prompts" in gate.text) == bool(status)
    assert (result.exit_status, gate.passed) == (status, not status)
