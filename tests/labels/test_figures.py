import random
from collections import Counter
from itertools import combinations
from statistics import mean

import numpy as np
import pytest
from labels.labelling import (
    better,
    by_quality,
    labels_of,
    number,
    pairs,
    quality,
    rightly,
    saved,
    warned,
)
from labels.simulated_people import CASES, simulate
from support import write_rows

import swapjudge
from swapjudge.stats.sampling import nested_order


@pytest.mark.slow
@pytest.mark.parametrize("name", ["good judge", "poor judge", "judge that favours one model"])
def test_the_corrected_interval_covers_what_people_would_say(name):
    corrected, plain, width = simulate(CASES[name], 300).mean(axis=0)
    assert corrected >= 0.93
    assert width < 0.3
    assert plain < 0.1 or not CASES[name].favour


def test_a_pair_is_as_likely_to_be_drawn_in_a_tiny_cell_as_in_a_large_one():
    cells = [("x", "s")] * 60 + [("x", "t")] * 2 + [("y", "s")] * 17 + [("y", None), ("z", "s")]
    ids, drawn = list(map(str, range(len(cells)))), Counter()
    for seed in range(1500):
        order = nested_order(ids, *zip(*cells, strict=True), seed, "label")
        drawn.update(cells[i] for i in order[:20])
    shares = [drawn[cell] / 1500 / size for cell, size in Counter(cells).items()]
    assert np.allclose(shares, 20 / len(cells), atol=0.03)


def test_agreement_is_that_of_a_plain_count(judge, out, tmp_path):
    rng = random.Random(1)
    verdicts = {pair.id: [one.winner for one in pair.passes] for pair in judge(pairs(50)).pairs()}
    given = {
        name: {f"p{n}": rng.choice(["a", "a", "b", "tie"]) for n in range(4) if rng.random() < 0.6}
        for name in verdicts
    }
    files = [
        write_rows(
            tmp_path / f"{person}.jsonl",
            [{"id": name, "label": votes.get(person)} for name, votes in given.items()],
        )
        for person in ("p0", "p1", "p2", "p3")
    ]
    result = swapjudge.load(out, labels=files)

    shared = {name: list(votes.values()) for name, votes in given.items() if len(votes) > 1}
    people = mean(mean(x == y for x, y in combinations(v, 2)) for v in shared.values())
    with_judge = mean(mean(x == y for x in v for y in verdicts[n]) for n, v in shared.items())
    found = result.summary.people.agreement
    assert found.pairs == len(shared)
    assert found.between_people.value == pytest.approx(people)
    assert found.judge_with_people.value == pytest.approx(with_judge)
    assert found.difference.value == pytest.approx(with_judge - people)
    own = [votes["p2"] == y for n, votes in given.items() if "p2" in votes for y in verdicts[n]]
    assert result.summary.people.persons[2].with_judge.value == pytest.approx(mean(own))

    for name, label in labels_of(result).items():
        counts = Counter(given[name].values())
        most = [side for side in counts if counts[side] == max(counts.values())]
        assert label == (most[0] if len(most) == 1 else "tie")
    assert f"two people agree {people:.1%} of the time" in str(result)


def test_many_skips_cast_doubt_on_the_sample(judge, page, out):
    judge(pairs(30))
    file = saved(
        page(), choose=lambda pair: rightly(pair) if number(pair["prompt"]) % 5 else "skip"
    )
    result = swapjudge.load(out, labels=file)
    assert warned(result, "People skipped 20.0% of the pairs")
    assert not result.summary.people.fair


def test_a_consistent_judge_that_people_contradict_is_shown_up(judge, page, out):
    def contrary(prompt, first, second):
        return "first" if quality(first) < quality(second) else "second"

    rows = pairs(40)
    judge(rows, judge=contrary)
    result = swapjudge.load(out, labels=[saved(page(), person) for person in ("p1", "p2")])
    assert result.summary.valid
    assert "The difference is more than chance" in str(result)
    assert "Next: try other judges" in str(result)
    # Both sentences give the rate of the same model.
    share = mean(better(row) == "b" for row in rows)
    assert f"finch-1 beats heron-2, with a win rate of {1 - share:.1%}" in str(result)
    assert f"Corrected by the labels, the win rate of finch-1 is {share:.1%}" in str(result)


def test_labels_apply_to_each_of_several_judges(judge, page, out):
    def always_first(prompt, first, second):
        return "first"

    judge(pairs(40))
    swapjudge.load(out, labels=[saved(page(), person) for person in ("p1", "p2")])
    result = swapjudge.run(pairs(40), judges=[by_quality, always_first], out=out, quiet=True)
    assert [one.labels.accuracy.value for one in result.summary.by_judge] == [0.9, 0.5]
    each = result.summary.people.agreement_by_judge.values()
    found = [(one.between_people.value, one.judge_with_people.value) for one in each]
    assert found == [(1, 0.9), (1, 0.5)]
    assert "Agreement of each judge" in result._repr_markdown_()
