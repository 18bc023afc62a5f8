import random

import pytest

from swapjudge.jobs.compare.consistency_watch import ConsistencyWatch


def stops_at(consistency, seed, pairs=2000, per_prompt=1):
    rng, watch = random.Random(seed), ConsistencyWatch(0.85)
    for prompt in range(pairs // per_prompt):
        consistent = rng.random() < consistency
        for _ in range(per_prompt):
            if watch.is_surely_below(str(prompt), consistent):
                return prompt
    return None


@pytest.mark.slow
def test_a_judge_right_at_the_threshold_is_hardly_ever_stopped():
    assert sum(stops_at(0.85, seed) is not None for seed in range(200)) <= 1
    assert not any(stops_at(0.85, seed, per_prompt=50) for seed in range(200))


def test_a_poor_judge_is_stopped_within_a_few_hundred_prompts():
    assert all(stops_at(0.65, seed) < 300 for seed in range(100))
