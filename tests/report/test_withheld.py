"""Figures that would rest on a guess, a remainder or too little data."""

import csv
import gzip
import json

import numpy as np
import pytest
from report.summaries import FLIP, LOSS, UNUSABLE, WIN, printed, summary_of, warned
from stats.simulation import evidence_of
from support import cli

import swapjudge
from swapjudge.report.terminal import print_summary

REPLIES = {
    True: {"reply_ab": "[[A]]", "reply_ba": "[[B]]"},
    False: {"reply_ab": "[[B]]", "reply_ba": "[[A]]"},
}


def by_length(centres, pairs=300):
    """Candidates whose log lengths lie that far from the baseline's, before a judge of length."""
    rng = np.random.default_rng(0)
    shift = np.repeat(centres, pairs)
    length = rng.lognormal(np.column_stack([7 + shift, 7 + 0 * shift]), 0.3).astype(int)
    won = rng.logistic(size=len(shift)) < 3 * (length[:, 0] - length[:, 1]) / length.sum(1)
    model = np.column_stack([1 + np.arange(len(shift)) // pairs, 0 * shift]).astype(int)
    models = ["base", *(f"m{i}" for i in range(len(centres)))]
    return evidence_of(np.where(won[:, None], WIN, LOSS), length=length, model=model, models=models)


@pytest.mark.parametrize("far", [-2, 2])
def test_lengths_that_hardly_overlap_get_no_figure_and_bend_no_other(far):
    evidence = by_length([0.2, far])
    summary = summary_of(evidence)
    near, apart = summary.matchups
    assert (apart.length_controlled, apart.withheld) == (None, {"length_controlled": "apart"})
    assert warned(summary, "No length-controlled win rate is given for m1: the two models' answers")
    (alone,) = summary_of(evidence.select(evidence.model[:, 0] == 1)).matchups
    assert near.length_controlled.value == pytest.approx(alone.length_controlled.value)
    assert near.length_controlled.low < 0.5 < near.length_controlled.high


def test_a_fit_to_a_few_prompts_is_withheld_and_all_says_why():
    evidence = evidence_of(9 * WIN, length=[[10, 20], [20, 10], [15, 15]] * 3, label=np.ones(9))
    summary = summary_of(evidence, all=True)
    assert summary.matchups[0].withheld == {"length_controlled": "few", "label_corrected": "few"}
    assert summary.length.twice_as_long is summary.length.first_at_equal_length is None
    assert summary.warnings == []
    assert "it takes labels on 10 prompts" in " ".join(printed(print_summary, summary).split())


def test_no_figure_for_an_answer_twice_as_long_where_none_is():
    length = np.random.default_rng(0).integers(900, 1100, (200, 2))
    summary = summary_of(evidence_of(100 * (WIN + LOSS), length=length))
    assert (summary.length.twice_as_long, summary.length.first_at_equal_length.value) == (None, 0.5)
    assert "twice as long" in summary.notes[0]


def test_a_lead_that_length_explains_gets_a_warning():
    evidence = by_length([0.4], pairs=1000)
    evidence.passes[::12] = LOSS
    assert warned(summary_of(evidence), "The lead of m0 over base may come from the length")


def test_what_is_left_when_most_pairs_are_lost_gives_no_win_rate():
    summary = summary_of(evidence_of(68 * WIN + 132 * UNUSABLE), require_better=True)
    (matchup,) = summary.matchups
    assert {matchup.win_rate, matchup.winner, matchup.p, *dict(matchup.by_policy).values()} == {
        None
    }
    assert summary.sentences[1].startswith("No win rate is given for x against y: most pairs")
    assert "--retry-failed" in summary.sentences[-1]
    assert not summary.gates[-1].passed


def test_a_model_that_lost_most_pairs_has_no_rating_and_nobody_is_called_the_best():
    passes = 2 * (40 * WIN + 20 * LOSS) + 20 * WIN + 40 * UNUSABLE
    model = np.repeat([[0, 3], [1, 3], [2, 3]], 60, axis=0)
    summary = summary_of(evidence_of(passes, model=model, models="abcz"))
    assert {rating.model for rating in summary.ratings} == set("abz")
    assert "rating" not in summary.sentences[1]


def test_a_rate_without_the_flips_says_how_little_it_rests_on():
    summary = summary_of(evidence_of(14 * WIN + 86 * FLIP), on_flip="drop")
    assert "on the 14 of 100 pairs whose orders agree" in summary.sentences[0]


def test_an_unbeaten_models_rating_is_not_shown():
    model = np.repeat([[0, 2], [1, 2]], 20, axis=0)
    summary = summary_of(evidence_of(30 * WIN + 10 * LOSS, model=model, models="abc"))
    assert "a - unbeaten" in " ".join(printed(print_summary, summary).split())


def styled_rows(pairs=400):
    """The judge sees only bold, which A uses more."""
    rng = np.random.default_rng(0)
    rows = []
    for n, (a, b) in enumerate(rng.poisson([4, 2], (pairs, 2)).tolist()):
        answers = [
            f"{'**word** ' * bold}{'plainword' * (20 - bold)} {side}"
            for side, bold in (("a", a), ("b", b))
        ]
        won = bool(rng.logistic() < 0.6 * (a - b))
        rows.append(
            {"id": n, "prompt": f"q{n}", "answer_a": answers[0], "answer_b": answers[1]}
            | REPLIES[won]
        )
    return rows


@pytest.mark.slow
def test_style_control_takes_away_a_lead_in_bold_and_stays_with_its_run(out):
    plain = swapjudge.import_run(styled_rows(), out=out, quiet=True).summary.matchups[0]
    assert (plain.winner, plain.style_controlled) == ("A", None)
    assert (
        not {"all", "style_control"} & json.loads((out / "run.json").read_bytes())["report"].keys()
    )
    assert "at equal style" in cli("report", out, "--style-control").stdout
    rate = (
        swapjudge.import_run(styled_rows(), out=out, quiet=True, style_control=True)
        .summary.matchups[0]
        .style_controlled
    )
    assert rate.low < 0.5 < rate.high < plain.win_rate.low
    assert swapjudge.load(out).summary.matchups[0].style_controlled == rate
    assert swapjudge.load(out, style_control=False).summary.matchups[0].style_controlled is None


def test_style_control_says_when_it_has_no_texts(out):
    rows = [{"id": n} | REPLIES[True] for n in range(20)]
    summary = swapjudge.import_run(rows, out=out, quiet=True, style_control=True).summary
    assert warned(summary, "texts are missing")


def test_a_screen_controls_its_finalists_for_style(out):
    rows = [
        row | {"model_a": model, "model_b": "base"} for model in "xy" for row in styled_rows(120)
    ]
    rows = [{key: row[key] for key in row if "reply" not in key} for row in rows]

    def likes_bold(prompt, first, second):
        lead = first.count("**") - second.count("**")
        return "first" if lead > 0 else "second" if lead < 0 else "tie"

    summary = swapjudge.screen(
        rows, judge=likes_bold, baseline="base", out=out, quiet=True, style_control=True
    ).summary
    assert all(m.style_controlled.value < 0.6 < m.win_rate.low for m in summary.matchups)
    assert any("equal length, headings" in sentence for sentence in summary.sentences)


def table(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_length_control_is_near_alpaca_evals_or_withheld(public_data, tmp_path):
    folder = public_data / "alpaca_lengths"
    published = {
        r["model"]: float(r["length_controlled_winrate"]) for r in table(folder / "published.csv")
    }
    rows = [
        {
            "instruction": f"q{row['prompt']}",
            "generator_1": "baseline",
            "output_1": "b" * int(row["baseline_length"]),
            "generator_2": row["model"],
            "output_2": "m" * int(row["length"]),
            "annotator": "weighted_alpaca_eval_gpt4_turbo",
            "is_switched_outputs": int(row["prompt"]) % 2 == 0,
            "preference": 1 + float(row["score"]),
        }
        for row in table(folder / "scores.csv.gz")
    ]

    def errors(name, chosen):
        summary = swapjudge.import_run(chosen, out=tmp_path / name, quiet=True).summary
        rates = {m.model_a: m.length_controlled for m in summary.matchups}
        return {m: abs(100 * rate.value - published[m]) for m, rate in rates.items() if rate}

    together, alone = errors("all", rows), {}
    for model in ("gpt4_gamed", "gpt35_turbo_instruct", "claude-2"):
        alone |= errors(model, [row for row in rows if row["generator_2"] == model])
    assert "gpt4_gamed" not in together | alone and len(alone) == 2
    assert len(together) >= len(published) / 2
    assert max(*together.values(), *alone.values()) <= 5.5


@pytest.mark.slow
def test_style_control_is_near_ko_arena_hards_length_control(public_data, out):
    folder = public_data / "ko_arena_hard"
    board = {
        row["model"]: float(row["score"])
        for row in table(folder / "leaderboard_length_control.csv")
    }
    chosen = sorted(board)[::3]
    rows = [
        {
            "id": row["prompt_idx"],
            "prompt": f"q{row['prompt_idx']}",
            "model_a": row["model"],
            "model_b": "baseline",
            "answer_a": "m" * int(row["tokens_model"]),
            "answer_b": "b" * int(row["tokens_baseline"]),
            "reply_ab": row["game2_model_is_A"] or None,
            "reply_ba": row["game1_baseline_is_A"] or None,
        }
        for row in table(folder / "matrix.csv.gz")
        if row["tokens_model"] and row["model"] in chosen
    ]
    matchups = swapjudge.import_run(rows, out=out, quiet=True, style_control=True).summary.matchups
    errors = [
        abs(100 * m.style_controlled.value - board[m.model_a])
        for m in matchups
        if m.style_controlled
    ]
    assert len(errors) > 0.8 * len(matchups)
    assert np.median(errors) <= 1
