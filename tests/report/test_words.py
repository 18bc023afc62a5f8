"""What the default output says, and what only --all adds."""

import json

import numpy as np
import pytest
from report.summaries import FIRST_ONLY, FLIP, LOSS, WIN, printed, summary_of
from rich.cells import cell_len
from stats.simulation import evidence_of, simulate, tournament
from support import cli, write_rows

import swapjudge
from swapjudge.report.html.page import page_pieces
from swapjudge.report.markdown import to_markdown
from swapjudge.report.summary import Cost
from swapjudge.report.terminal import print_summary
from swapjudge.testing import synthetic_pairs


def words(summary):
    return " ".join(printed(print_summary, summary).split())


def with_strata(wins, size):
    passes = [pair for won in wins for pair in won * WIN + (size - won) * LOSS]
    strata = [*(f"s{i:02}" for i in range(len(wins) - 1)), "safety"]
    return evidence_of(passes, strata=strata, stratum=np.arange(len(passes)) // size)


@pytest.mark.parametrize(
    ("wins", "size", "told"),
    [
        ([*12 * [7], 1], 10, "in safety, x loses to y, with a win rate of 10.0%"),
        ([*12 * [9], 27], 30, "in safety, x beats y, with a win rate of 90.0%"),
        ([*12 * [16], 2], 30, "in safety, x loses to y"),
    ],
)
def test_a_stratum_that_goes_the_other_way_is_named_and_listed_first(wins, size, told):
    summary = summary_of(with_strata(wins, size))
    assert told in summary.sentences[1]
    assert "─ safety" in words(summary)


def test_a_stratum_that_is_only_a_little_behind_is_listed_first_but_not_named():
    summary = summary_of(with_strata([*12 * [14], 8], 20))
    assert "─ safety" in words(summary)
    assert "safety" not in " ".join(summary.sentences)


def test_the_table_of_both_orders_counts_by_model():
    passes = 30 * WIN + 10 * LOSS + 25 * LOSS + 5 * WIN
    summary = summary_of(evidence_of(passes, model=40 * [[0, 1]] + 30 * [[1, 0]]))
    assert (summary.passes[0][1], summary.passes[1][0]) == (55, 15)
    assert "<b>55</b> <small><bdi>x wins</bdi>" in b"".join(page_pieces(summary)).decode()
    assert "x won 55, y won 15" in words(summary)


@pytest.mark.parametrize(
    ("passes", "info", "advice"),
    [
        (30 * WIN, {}, "report.html"),
        (15 * WIN + 15 * LOSS, {}, "add prompts"),
        (
            20 * WIN + 20 * FLIP,
            {},
            "rubric (--criteria), labelled examples (--examples) or another",
        ),
        (
            20 * WIN + 20 * FLIP,
            {"prompted": False},
            "a stricter rubric, with examples or by another",
        ),
        (30 * FIRST_ONLY, {"order": "fixed"}, "--order both"),
    ],
)
def test_it_ends_with_what_to_do_next(passes, info, advice):
    last = summary_of(evidence_of(passes), **info).sentences[-1]
    assert last.startswith("Next:") and advice in last


def test_the_advice_to_judge_both_orders_works_in_the_same_folder(run, provider):
    assert "--order both" in run(synthetic_pairs(20), order="fixed").summary.sentences[-1]
    assert run(synthetic_pairs(20), order="both").summary.matchups[0].basis == "swapped"
    assert provider.stats.requests == 40


def test_valid_is_said_to_mean_no_more_than_agreement():
    assert "means only that" in summary_of(evidence_of(30 * WIN)).sentences[1]


def test_one_win_rate_leads_and_all_adds_the_rest():
    evidence = simulate(0, bias=0.8)
    evidence.length[:] = np.random.default_rng(0).integers(100, 900, evidence.length.shape)
    usual, full = summary_of(evidence), summary_of(evidence, all=True)
    extras = ("Calibration", "length-controlled", "not AlpacaEval's", "dropped", "kappa")
    for layout in (words, to_markdown):
        assert not any(extra in layout(usual) for extra in extras)
        assert all(extra in layout(full) for extra in extras)
    assert words(usual).startswith(
        f"x against y win rate x has {usual.matchups[0].win_rate.value:.1%}"
    )
    assert usual.model_dump_json() == full.model_dump_json()
    assert any("if they are left out" in note for note in usual.notes)


def test_ratings_come_before_matchups_and_all_lifts_the_limits_within_80_columns():
    evidence = tournament(0, np.linspace(1, -1, 12), 30, bias=0.5)
    evidence.length[:] = np.random.default_rng(0).integers(100, 900, evidence.length.shape)
    assert words(summary_of(evidence)).startswith("Ratings")
    output = printed(print_summary, summary_of(evidence, all=True))
    assert "--all shows" not in output.replace("--all shows each way", "")
    assert (
        sum(line.split()[-1:] in (["wins"], ["loses"], ["unclear"]) for line in output.splitlines())
        == 66
    )
    assert max(map(cell_len, output.splitlines())) <= 80
    assert "…" not in output


def test_billed_and_unconfirmed_money_stand_apart():
    cost = Cost(usd=0.38, unconfirmed_usd=4.56, budget_usd=5, calls=68, input_tokens=9)
    said = words(summary_of(evidence_of(WIN), cost=cost))
    assert "billed $0.38, of a budget of $5.00 unconfirmed up to $4.56 more" in said


@pytest.mark.parametrize(
    ("settings", "criteria"),
    [({"criteria": "Be kind."}, "Be kind."), ({}, "Correctness counts most")],
)
def test_reports_name_the_criteria(run, settings, criteria):
    result = run(synthetic_pairs(3), **settings)
    page = (result.folder / "report.html").read_text(encoding="utf-8")
    assert result.summary.criteria.startswith(criteria)
    assert all(
        criteria in text for text in (words(result.summary), to_markdown(result.summary), page)
    )


def test_all_does_not_stay_with_the_folder(run, out):
    assert run(synthetic_pairs(3), all=True).summary.show_all
    assert not swapjudge.load(out).summary.show_all
    assert swapjudge.load(out, all=True).summary.show_all


@pytest.mark.slow
def test_the_last_of_a_repeated_flag_wins_with_a_note(flags, tmp_path):
    pairs = write_rows(tmp_path / "pairs.jsonl", synthetic_pairs(2))
    twice = ["--criteria", "one", "--criteria", "two", "--seed", 1, "--seed", 1]
    done = cli("run", pairs, "--judge", "openai/first", *flags, *twice, "--json")
    summary = json.loads(done.stdout)
    assert (summary["judge"], summary["criteria"]) == ("openai/sim", "two")
    assert "--judge takes one value, and the last wins: 'openai/sim' replaces" in done.stderr
    assert (done.stderr.count("the last wins"), done.stderr.count("one run for each")) == (2, 2)


def test_a_change_of_the_screening_judges_served_model_is_reported(provider, out):
    rows = [row | {"model_a": m, "model_b": "base"} for m in "wxyz" for row in synthetic_pairs(12)]

    def changes(request):
        provider.served_model = "small-march" if request.number < 10 else "small-april"

    provider.script = changes
    judges = {"judge": "openai/big", "screen_judge": "openai/small", "base_url": provider.url}
    summary = swapjudge.screen(
        rows, **judges, baseline="base", out=out, quiet=True, concurrency=1
    ).summary
    assert any("served model of openai/small changed" in line for line in summary.warnings)
