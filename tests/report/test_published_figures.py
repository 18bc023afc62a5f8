import csv
import gzip
import json

import numpy as np
import pytest
from report.summaries import summary_of, warned
from stats.simulation import evidence_of

from swapjudge import stats
from swapjudge.stats.scores import graded_scores
from swapjudge.swap import Pass

BASELINE = "claude-3.7-sonnet"
PICKS = {"A>": Pass.FIRST, "B>": Pass.SECOND, "A=": Pass.TIE, "": Pass.SECOND}
"""The leaderboard counts its one missing game as a loss, which swapjudge itself never would."""


@pytest.fixture(scope="module")
def arena(public_data):
    """The evidence, and the published leaderboard."""
    folder = public_data / "ko_arena_hard"
    with gzip.open(folder / "matrix.csv.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["model"] != BASELINE]
    with (folder / "leaderboard_no_control.csv").open(encoding="utf-8") as file:
        board = {row["model"]: row for row in csv.DictReader(file)}
    games = [(row["game2_model_is_A"], row["game1_baseline_is_A"]) for row in rows]
    models, model = np.unique([(row["model"], BASELINE) for row in rows], return_inverse=True)
    strata, stratum = np.unique([row["cluster"] for row in rows], return_inverse=True)
    evidence = evidence_of(
        [[PICKS[game[:2]] for game in pair] for pair in games],
        strong=[[">>" in game for game in pair] for pair in games],
        models=models.tolist(),
        model=model.reshape(-1, 2),
        strata=strata.tolist(),
        stratum=stratum,
        cluster=[int(row["prompt_idx"]) for row in rows],
    )
    return evidence, board


@pytest.mark.slow
def test_ko_arena_hard_scores_and_the_policy_that_reorders_them(arena):
    evidence, board = arena
    summary = summary_of(evidence, on_flip="average")
    for matchup in summary.matchups:
        published = float(board[matchup.model_a]["score"])
        assert 100 * matchup.graded.value == pytest.approx(published, abs=0.006), matchup.model_a
    third = sorted(summary.matchups, key=lambda m: -m.win_rate.value)[2]
    assert third == max(summary.matchups, key=lambda m: m.by_policy.drop.value)
    assert (third.win_rate.value, third.by_policy.drop.value) == pytest.approx(
        (0.806, 0.934), abs=6e-4
    )
    assert warned(summary, "The best candidate depends on")
    assert (summary.valid, len(summary.strata)) == (False, 250)


def test_ko_arena_hard_elo(arena):
    evidence, board = arena
    score, weight = graded_scores(evidence)
    fit = stats.bradley_terry(*np.array(evidence.models)[evidence.model.T], score, weights=weight)
    elo = {rating.model: rating.rating.value for rating in fit.ratings}
    for model, value in elo.items():
        published = float(board[model]["elo_score"])
        assert 1000 + value - elo[BASELINE] == pytest.approx(published, abs=0.05), model


@pytest.mark.parametrize(
    ("judge", "strategy", "figures"),
    [
        ("GPT-4", "Vanilla", (0.955, 0.95, 0.505)),
        ("ChatGPT", "Vanilla", (0.815, 0.71, 0.605)),
        ("Falcon", "CoT", (0.57, 0.14, 0.93)),
    ],
)
def test_llmbar_natural(public_data, judge, strategy, figures):
    with gzip.open(public_data / "llmbar/replies.jsonl.gz", "rt", encoding="utf-8") as file:
        wanted = {"subset": "LLMBar_Natural", "judge": judge, "strategy": strategy}
        rows = [row for row in map(json.loads, file) if wanted.items() <= row.items()]
    passes = [(int(row["winner_ab"]) - 1, 2 - int(row["winner_ba"])) for row in rows]
    summary = summary_of(evidence_of(passes, label=[2.0 - row["label"] for row in rows]))
    found = summary.labels.accuracy, summary.consistency, summary.first_position
    assert tuple(estimate.value for estimate in found) == figures
