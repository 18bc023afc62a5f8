"""Which pairs come of which verdicts, and for how many calls."""

from statistics import fmean

import pytest
from best_of.sampled import fitted, gap, quality, round_robin_gap, rows_of
from scipy.stats import binomtest
from support import read_rows

import swapjudge
from swapjudge.jobs.best_of.bracket import most_rounds

SIZES = [*range(2, 20), 33, 100]


def test_a_flawless_judge_finds_the_best_and_the_worst_of_any_number(best_of, exported):
    rows = rows_of(SIZES * 3)
    result = best_of(rows)
    assert (result.exit_status, result.summary.prompts.pair) == (0, len(rows))
    assert [(pair["id"], pair["chosen"], pair["rejected"]) for pair in exported()] == [
        (row["id"], max(row["answers"], key=quality), min(row["answers"], key=quality))
        for row in rows
    ]


async def always_tie(prompt, first, second):
    return "tie"


@pytest.mark.parametrize("judge", [fitted, always_tie])
def test_no_prompt_takes_more_calls_or_rounds_than_promised(best_of, out, judge):
    cost = best_of(rows_of(SIZES * 3), judge=judge).summary.cost
    lines = read_rows(out / "results.jsonl")
    assert cost.calls == len({call["key"] for line in lines for call in line["calls"]})
    for line in lines:
        assert len(line["calls"]) <= 1.7 * line["answers"]
        assert line["calls"][-1]["round"] <= most_rounds(line["answers"])


@pytest.mark.slow
@pytest.mark.parametrize(("size", "least"), [(4, 0.95), (8, 0.9), (16, 0.87)])
def test_it_keeps_most_of_a_round_robins_quality_gap(best_of, exported, size, least):
    """So few prompts leave the share some 2 points off; benchmarks/training_pairs.py has many."""
    rows = rows_of([size] * 200)
    best_of(rows, judge=fitted)
    pairs = exported()
    assert len(pairs) > 0.6 * len(rows)
    assert fmean(map(gap, pairs)) > least * fmean(map(round_robin_gap, rows))


@pytest.mark.parametrize("side", ["first", "second"])
def test_a_judge_that_picks_by_position_yields_nothing(best_of, exported, side):
    result = best_of(rows_of(SIZES), judge=lambda *texts: side, judge_name=side, check=True)
    assert (result.summary.prompts.contradicted, result.exit_status) == (len(SIZES), 4)
    assert f"shown {side} 100.0% of the time" in str(result)
    assert "export" not in str(result)
    for format in ("dpo", "best"):
        with pytest.raises(swapjudge.SettingsError, match="20 on which the judge contradicted"):
            exported(format)


def test_a_pair_is_kept_just_where_both_orders_put_the_best_first(best_of, exported, out):
    rows = rows_of([2, 3, 4, 5] * 40)
    summary = best_of(rows, judge=fitted).summary
    kept, agreed, finals = [], 0, 0
    for row, line in zip(rows, read_rows(out / "results.jsonl"), strict=True):
        if line["best"]:
            best, worst = (line[end]["number"] for end in ("best", "worst"))
            picks = {tuple(call["shown"]): call["pick"] for call in line["calls"]}
            both = picks[best, worst], picks[worst, best]
            finals += 1
            agreed += both in (("first", "second"), ("second", "first"), ("tie", "tie"))
            if both == ("first", "second"):
                kept.append((row["answers"][best - 1], row["answers"][worst - 1]))
    assert [(pair["chosen"], pair["rejected"]) for pair in exported()] == kept
    assert summary.prompts.tie > 0 < summary.prompts.contradicted
    assert summary.consistency.value == pytest.approx(agreed / finals)
    exact = binomtest(len(kept), len(rows)).proportion_ci(method="wilson")
    assert (summary.pair_rate.low, summary.pair_rate.high) == pytest.approx(exact, abs=0.005)
    assert f"{len(kept)} of 160 prompts gave a training pair" in summary.sentences[0]


def test_answers_that_are_left_out_are_not_called_equal(best_of):
    rows = [{"prompt": "Q", "answers": ["Yes, quality=1", "$ERROR$"]}]
    assert "two answers that can take part" in best_of(rows).summary.sentences[0]


def test_equal_and_empty_answers_cost_nothing(best_of, exported):
    good, poor = "Yes, quality=1", "No, quality=0"
    lists = [[good, poor, good, f" {good}\n", "", None, " ", "$ERROR$"], [good] * 8, [good, ""], []]
    summary = best_of([{"prompt": f"Q{n}", "answers": a} for n, a in enumerate(lists)]).summary
    counts = summary.prompts
    assert (summary.cost.calls, counts.pair, counts.equal, counts.too_few) == (2, 1, 1, 2)
    assert dict(summary.answers) == {
        "total": 18,
        "distinct": 4,
        "copies": 9,
        "empty": 5,
        "flagged": 0,
    }
    assert [(pair["chosen"], pair["rejected"]) for pair in exported()] == [(good, poor)]
    best = [(line["completion"], line["outcome"]) for line in exported("best")]
    assert best == [(good, "pair"), (good, "equal")]


def test_the_report_tells_when_the_chosen_is_simply_the_longer(best_of, tmp_path):
    rows = [
        {"prompt": f"Q{n}", "answers": ["x" * (n + k) for k in (3, 1, 4, 2)], "topic": "ab"[n % 2]}
        for n in range(30)
    ]

    def longer(prompt, first, second):
        return "first" if len(first) > len(second) else "second"

    result = best_of(rows, judge=longer)
    length = result.summary.length
    assert (length.chosen_longer.value, length.chosen_longest.value) == (1, 1)
    assert (length.chosen_characters, length.rejected_characters) == (18.5, 15.5)
    assert "the longer in 100.0% of the pairs, so a model trained on them may learn" in str(result)
    assert [(s.stratum, s.pair) for s in result.summary.strata] == [("a", 15), ("b", 15)]

    def prefers_three(prompt, first, second):
        one, other = ([2, 4, 1, 3].index(len(a) - int(prompt[1:])) for a in (first, second))
        return "first" if one > other else "second"

    length = best_of(rows, judge=prefers_three, out=tmp_path / "other").summary.length
    assert (length.chosen_longer.value, length.chosen_longest.value) == (1, 0)


def test_a_judge_that_tosses_a_coin_is_called_out(served, provider):
    provider.judge = swapjudge.testing.SimulatedJudge(noise=1)
    result = served(rows_of([4] * 60))
    assert result.summary.prompts.pair > 0
    assert "so the pairs may be chance" in str(result)
