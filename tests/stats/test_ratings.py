import csv

import numpy as np
import pytest
import statsmodels.api as sm
from stats import simulation

from swapjudge import stats

ELO = 400 / np.log(10)


def by_model(fit):
    return {rating.model: rating for rating in fit.ratings}


def games(*results):
    """Each result is (winner, loser, times)."""
    rows = [(a, b, 1) for a, b, times in results for _ in range(times)]
    return zip(*rows, strict=True)


def test_llmfao_reference_scores_are_reproduced(public_data):
    with (public_data / "llmfao/crowd-comparisons.csv").open(encoding="utf-8") as file:
        votes = list(csv.DictReader(file))
    with (public_data / "llmfao/reference_scores.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["algorithm"] == "bradley_terry"]
    left, right, winner, prompt = (
        [v[k] for v in votes] for k in ("left", "right", "winner", "prompt")
    )
    scores = [{"left": 1, "right": 0, "tie": 0.5}[side] for side in winner]
    fit = stats.bradley_terry(left, right, scores, prompts=prompt)
    strength = {r.model: 10 ** (r.rating.value / 400) for r in fit.ratings}
    shares = {model: value / sum(strength.values()) for model, value in strength.items()}
    assert shares == pytest.approx({row["item"]: float(row["score"]) for row in rows}, rel=1e-4)


def test_ratings_position_and_clustered_errors_agree_with_statsmodels():
    evidence = simulation.tournament(0, [0.8, 0.2, 0, -1], 400, bias=0.6, noise=1)
    a_first = np.random.default_rng(0).random(len(evidence)) < 0.5
    score = np.where(a_first, evidence.passes[:, 0] == 0, evidence.passes[:, 1] == 1).astype(float)
    centred = np.vstack([np.eye(3), -np.ones(3)])
    a, b = evidence.model.T
    oracle = sm.Logit(score, np.column_stack([centred[a] - centred[b], 2 * a_first - 1])).fit(
        cov_type="cluster", cov_kwds={"groups": evidence.cluster}, disp=False
    )
    fit = stats.bradley_terry(a, b, score, prompts=evidence.cluster, a_first=a_first)
    estimates = [*(by_model(fit)[model].rating for model in "012"), fit.position]
    values = np.array([e.value for e in estimates]) - [1000, 1000, 1000, 0]
    assert values == pytest.approx(ELO * oracle.params, abs=0.05)
    widths = ELO * np.ptp(oracle.conf_int(), axis=1)
    assert [e.high - e.low for e in estimates] == pytest.approx(widths, rel=0.01)


@pytest.mark.slow
def test_rating_intervals_cover_95_percent_with_many_pairs_a_prompt():
    assert 0.93 <= simulation.rating_coverage(runs=150, models=8, prompts=60) <= 0.97


@pytest.mark.slow
@pytest.mark.parametrize(
    ("strengths", "repeats", "shared", "most", "widest"),
    [(np.linspace(-1, 1, 20), 1, 0, 0.97, 55), (np.array([-1, -1, -1, 3]), 10, 1, 1, 400)],
    ids=["games apart", "games in step, and a model often unbeaten"],
)
def test_few_prompts_with_many_games_each(strengths, repeats, shared, most, widest):
    rng, size, prompts = np.random.default_rng(0), len(strengths), 13
    a, b = (np.tile(side.repeat(repeats), prompts) for side in np.triu_indices(size, 1))
    prompt, held, reach = np.arange(prompts).repeat(len(a) // prompts), [], []
    for _ in range(100):
        luck = rng.gumbel(size=(prompts, size))
        noise = luck[prompt, a] - luck[prompt, b] if shared else rng.logistic(size=len(a))
        fit = stats.bradley_terry(a, b, strengths[a] - strengths[b] + noise > 0, prompts=prompt)
        for row in fit.ratings:
            held.append(row.rating.low < 1000 + ELO * strengths[int(row.model)] < row.rating.high)
            reach.append(row.rating.high - row.rating.value)
    assert 0.93 <= np.mean(held) <= most
    assert np.median(reach) < widest


def test_unbeaten_and_winless_models_are_finite_and_flagged():
    fit = by_model(
        stats.bradley_terry(
            *games(
                ("top", "p", 9),
                ("p", "q", 6),
                ("q", "p", 4),
                ("q", "r", 5),
                ("r", "q", 5),
                ("r", "end", 9),
            )
        )
    )
    extremes = {model: rating.extreme for model, rating in fit.items()}
    assert extremes == {"top": "unbeaten", "p": None, "q": None, "r": None, "end": "winless"}
    assert (fit["top"].rank, fit["end"].rank) == (1, 5)
    assert all(-1000 < r.rating.low < r.rating.value < r.rating.high < 3000 for r in fit.values())


def test_groups_that_never_meet_are_ranked_apart():
    fit = stats.bradley_terry(*games(("a", "b", 90), ("b", "a", 10), ("c", "d", 6), ("d", "c", 4)))
    places = [(r.model, r.group, r.best_rank, r.worst_rank) for r in fit.ratings]
    assert places == [("a", 1, 1, 1), ("b", 1, 2, 2), ("c", 2, 1, 2), ("d", 2, 1, 2)]
    assert fit.position is None


def test_equal_models_seldom_get_a_clear_best():
    claims = 0
    for seed in range(150):
        evidence = simulation.tournament(seed, np.zeros(3), 50)
        fit = stats.bradley_terry(*evidence.model.T, evidence.label, prompts=evidence.cluster)
        claims += fit.ratings[0].worst_rank == 1
    assert claims / 150 <= 0.05


def test_a_baseline_always_shown_second_cannot_be_told_from_position():
    scores = [1, 1, 0] * 200
    fit = stats.bradley_terry(["p", "q"] * 300, ["base"] * 600, scores, a_first=[True] * 600)
    assert fit.position is None
    assert by_model(fit)["base"].best_rank == 1
