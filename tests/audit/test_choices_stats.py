"""The statistics of `choices`, on simulated picks."""

import numpy as np
import pytest
from scipy.stats import binomtest
from statsmodels.stats.multitest import multipletests

from swapjudge.jobs.choices.stability import NONE, Picks, orders_of, positions, stabilities
from swapjudge.stats.estimates import Groups

DESIGNS = ("reversed", "rotations")


def simulated(seed, design, *, size=4, rows=100, liked=None, copies=1):
    """A judge that errs on 40% of its calls, on a file whose first option is mostly right."""
    random, orders = np.random.default_rng(seed), np.array(orders_of(size, design))
    label = np.where(random.random(rows) < 0.7, 0, random.integers(size, size=rows))
    position = orders.argsort(axis=1).T[label]
    wrong = random.integers(size, size=position.shape) if liked is None else liked
    position = np.where(random.random(position.shape) < 0.4, wrong, position)
    prompt = np.repeat(np.arange(rows), copies)
    return Picks(
        ordering=design,
        size=np.full(len(prompt), size),
        position=position[prompt],
        label=label[prompt],
        prompt=prompt,
    )


def favoured(picks):
    return [place.position for place in positions(picks) if place.favoured]


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("copies", [1, 5])
def test_a_fair_judge_passes_in_95_percent_of_seeds(design, copies):
    assert sum(not favoured(simulated(seed, design, copies=copies)) for seed in range(300)) >= 282


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("liked", range(4))
def test_a_planted_position_is_flagged_alone(design, liked):
    found = [favoured(simulated(seed, design, liked=liked)) for seed in range(60)]
    assert all(liked + 1 in places for places in found)
    assert found.count([liked + 1]) >= 54  # the other positions have their 5% of false alarms


def test_only_rotations_test_the_middle():
    assert positions(simulated(0, "reversed", size=3, liked=1))[1].p is None
    assert favoured(simulated(0, "rotations", size=3, liked=1)) == [2]


def test_with_two_options_the_test_is_the_sign_test():
    picks = simulated(1, "reversed", size=2)
    twice = [int((picks.position == place).all(axis=1).sum()) for place in (0, 1)]
    raw = [binomtest(n, sum(twice), alternative="greater").pvalue for n in twice]
    expected = multipletests(raw, method="holm")[1]
    assert [place.p for place in positions(picks)] == pytest.approx(expected, rel=1e-4)


def test_figures_of_a_small_table_with_rows_of_two_sizes():
    picks = Picks(
        ordering="rotations",
        size=np.array([3, 3, 3, 2]),
        # Stable and right; right only at first; stable and wrong; stable without a label.
        position=np.array([[0, 2, 1], [0, 0, 0], [1, 0, 2], [1, 0, NONE]]),
        label=np.array([0, 0, 2, NONE]),
        prompt=np.arange(4),
    )
    (found,) = stabilities(picks, Groups.of(picks.prompt))
    assert (found.judged, found.changed, found.consistency.value) == (4, 1, 0.75)
    accuracy = found.accuracy
    rates = accuracy.original, accuracy.one_pass, accuracy.surviving, accuracy.coverage
    assert [rate.value for rate in rates] == pytest.approx([2 / 3, 4 / 9, 1 / 2, 2 / 3])
    shares = [place.rate.value for place in positions(picks)]
    assert shares == pytest.approx([1 / 2, 1 / 2, 5 / 9, 2 / 9, 2 / 9])
