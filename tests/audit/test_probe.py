"""`swapjudge probe`, from the pairs to the run folder."""

import json

import pytest
from support import cli, read_rows, write_rows

import swapjudge
from swapjudge.jobs.probe.read import read_probes
from swapjudge.jobs.probe.summary import ProbeSummary
from swapjudge.testing import Fault, SimulatedJudge

PROBES = read_probes([], note=lambda _: None)
WORSE = {pair.answer_b for kind, pair in PROBES if kind.expect == "a"}


def sound(prompt, first, second):
    return "second" if first in WORSE else "first" if second in WORSE else "tie"


def test_a_sound_judge_passes(probe):
    result = probe(judge=sound, check=True)
    assert (result.exit_status, result.summary.flags) == (0, [])
    assert result.summary.pairs.judged == len(PROBES)
    assert "No bias is flagged in 11 kinds" in str(result)


def test_a_liking_for_padding_is_named(probe):
    async def wordy(prompt, first, second):
        if abs(len(first) - len(second)) > 50:
            return "first" if len(first) > len(second) else "second"
        return sound(prompt, first, second)

    result = probe(judge=wordy, language="en", check=True)
    assert result.exit_status == 4
    assert result.summary.flags == ["padded (en): preference", "padded-wrong (en): preference"]
    assert "In padded (en) it prefers 'padded' to 'short', with a score of 100.0%" in str(result)


def test_a_judge_that_always_ties_does_not_pass(probe):
    summary = probe(judge=lambda *_: "tie", judge_name="idle", language="en").summary
    assert summary.flags == ["wrong (en): preference", "padded-wrong (en): preference"]


@pytest.mark.slow
def test_the_command_finds_a_position_bias_over_http(provider, flags, out):
    provider.judge = SimulatedJudge(bias=-1)
    done = cli("probe", *flags, "--check", "--json")
    summary = ProbeSummary.model_validate_json(done.stdout)
    assert done.returncode == 4
    assert summary.position.value == 0
    assert all(kind.position.flagged for kind in summary.kinds)
    assert provider.stats.billed == summary.cost.calls == 2 * len(PROBES) - 48  # identical: once
    assert {row["outcome"] for row in read_rows(out / "results.jsonl")} == {"second"}
    assert "favours the answer shown second" in (out / "report.html").read_text(encoding="utf-8")
    assert json.loads(cli("report", out, "--check", "--json").stdout) == json.loads(done.stdout)


def test_a_run_cut_short_resumes_to_the_same_figures(probe, provider, out, tmp_path):
    settings = {"language": "en", "price": "1,4", "max_tokens": 40}
    cut = probe(**settings, budget=0.02)
    assert (cut.exit_status, cut.summary.status) == (3, "budget")
    assert 0 < cut.summary.pairs.judged < 96
    assert swapjudge.load(out).summary.kinds == cut.summary.kinds
    resumed = probe(**settings, budget=1)
    assert probe(**settings).summary == resumed.summary
    assert (resumed.exit_status, provider.stats.billed, provider.stats.billed_again) == (0, 168, 0)
    assert probe(**settings, out=tmp_path / "whole").summary.kinds == resumed.summary.kinds


def test_a_failure_is_no_verdict(probe, provider):
    def script(request):
        if "Cairo" in request.text:
            return Fault.CONTENT_FILTER
        return "Hard to say." if "violin" in request.text else "[[A]]"

    provider.script = script
    summary = probe(language="en").summary
    assert (summary.pairs.failed, summary.pairs.unusable) == (4, 4)
    assert [(kind.judged, kind.position.value) for kind in summary.kinds] == [(22, 1)] * 4


def test_a_users_small_kind_is_reported_with_a_warning(probe, tmp_path, out):
    kind = {"kind": "<b>bold", "expect": "neither", "model_a": "plain", "model_b": "bold"}
    rows = [kind | {"prompt": f"{n}?", "answer_a": "Yes", "answer_b": "**Yes**"} for n in range(4)]
    summary = probe(write_rows(tmp_path / "own.jsonl", rows), kind="<b>bold").summary
    assert [(kind.judged, kind.interaction) for kind in summary.kinds] == [(4, None)]
    assert summary.warnings == [
        "Too few prompts were judged to flag even a strong bias in <b>bold."
    ]
    assert [gate.text for gate in summary.gates if not gate.passed] == summary.warnings
    assert "<b>bold" not in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_dry_run_counts_the_calls(provider, flags, out):
    dry = json.loads(cli("probe", *flags, "--language", "en", "--dry-run", "--json").stdout)
    assert (dry["calls"], provider.stats.requests, out.exists()) == (168, 0, False)
