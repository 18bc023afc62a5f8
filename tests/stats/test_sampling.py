from collections import Counter

import numpy as np
import pytest

from swapjudge.stats.sampling import balanced_sides, stratified_order

STRATA = ["large"] * 140 + ["small"] * 50 + [None] * 9 + ["lone"]
IDS = [f"p{n}" for n in range(len(STRATA))]


def test_every_prefix_holds_the_strata_in_proportion():
    order = stratified_order(IDS, STRATA, seed=3)
    assert sorted(order) == list(range(200))
    for size in range(1, 201):
        seen = Counter(STRATA[i] for i in order[:size])
        for stratum, total in Counter(STRATA).items():
            assert abs(seen[stratum] - size * total / 200) < 2


def test_a_lone_prompt_comes_early_as_often_as_any_other():
    early = [199 in stratified_order(IDS, STRATA, seed)[:40] for seed in range(600)]
    assert np.mean(early) == pytest.approx(0.2, abs=0.05)


def test_order_and_sides_ignore_the_order_of_the_rows():
    ids, strata = IDS[::-1], STRATA[::-1]
    forwards = [IDS[i] for i in stratified_order(IDS, STRATA, 1)]
    assert [ids[i] for i in stratified_order(ids, strata, 1)] == forwards
    assert list(balanced_sides(ids, strata, 1)[::-1]) == list(balanced_sides(IDS, STRATA, 1))
    assert [IDS[i] for i in stratified_order(IDS, STRATA, 2)] != forwards


def test_sides_are_balanced_in_every_prefix_of_every_stratum():
    b_first = balanced_sides(IDS, STRATA, seed=5)
    lead = Counter()
    for i in stratified_order(IDS, STRATA, seed=5):
        lead[STRATA[i]] += 1 if b_first[i] else -1
        assert abs(lead[STRATA[i]]) <= 1
