"""The benchmark's trials on fewer seeds, with limits that allow for their sampling error."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

benchmark = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/screening.py"))


def trials(name, seeds):
    return benchmark.simulated_trials(*benchmark.simulated_fields()[name], range(seeds))


@pytest.mark.slow
def test_recorded_verdicts_give_up_their_best_model_for_a_small_share_of_the_calls(public_data):
    field = benchmark.read_matrix(public_data / "ko_arena_hard" / "matrix.csv.gz")
    figures = benchmark.recorded_trials(field, range(100))
    assert figures["found"] >= 0.97
    assert figures["calls"] <= 0.065


@pytest.mark.slow
@pytest.mark.parametrize(("name", "seeds"), [("all equal, 2", 200), ("all equal, 20", 60)])
def test_equal_candidates_are_seldom_separated_and_their_intervals_cover(name, seeds):
    figures = trials(name, seeds)
    assert figures["separated"] <= 0.05
    assert figures["covered"] >= 0.91


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["near the ceiling, 20", "best through one stratum, 40", "heavily biased judge, 40"]
)
def test_awkward_fields_still_give_up_their_best(name):
    figures = trials(name, 40)
    assert figures["found"] >= 0.85
    assert figures["within 1pt"] >= 0.95
    assert figures["calls"] <= 0.35


def test_the_sorted_ucb_e_is_the_one_call_at_a_time_algorithm():
    for seed in range(20):
        scores = np.random.default_rng(seed + 100).random((6, 100, 2))
        cells = np.random.default_rng(seed).permuted(scores.reshape(6, -1), axis=1)
        seen = np.ones(6, dtype=int)

        def means(cells=cells, seen=seen):
            return np.array([row[:n].mean() for row, n in zip(cells, seen, strict=True)])

        while seen.sum() < 90:
            seen[(means() + np.sqrt(1 / seen)).argmax()] += 1
        picked = benchmark.ucb_e(benchmark.Field(scores), 90, np.random.default_rng(seed))
        assert picked == means().argmax()
