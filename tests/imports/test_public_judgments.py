import csv
import gzip
import json
import math
import random

import pytest
from support import read_rows

from swapjudge import stats

FIRST_SAID_BETTER = r"(?s)\A.*?Output \((?:(?P<first>a)|(?P<second>b))\)(?= is better)"


@pytest.fixture
def llmbar(imported, public_data):
    def llmbar(judge, strategy, **settings):
        where = [f"judge={judge}", f"strategy={strategy}", "subset=LLMBar_Natural"]
        summary = imported(public_data / "llmbar/replies.jsonl.gz", where=where, **settings).summary
        found = summary.labels.accuracy, summary.consistency, summary.first_position
        return tuple(estimate.value for estimate in found)

    return llmbar


@pytest.mark.parametrize(
    ("judge", "figures"), [("GPT-4", (0.955, 0.95, 0.505)), ("ChatGPT", (0.815, 0.71, 0.605))]
)
def test_llmbar_replies_give_the_published_figures(llmbar, capsys, judge, figures):
    assert llmbar(judge, "Vanilla") == figures
    assert "read as Output (a) or Output (b)" in capsys.readouterr().err


def test_falcon_differs_by_two_replies_that_call_both_outputs_better(llmbar, capsys):
    assert llmbar("Falcon", "CoT") == (0.58, 0.16, 0.92)
    notes = capsys.readouterr().err
    assert "in 2 calls" in notes
    assert "'LLMBar_Natural:7', 'LLMBar_Natural:74'" in notes


@pytest.mark.parametrize(
    "reading", [{"recorded_verdicts": True}, {"verdict_pattern": FIRST_SAID_BETTER}]
)
def test_falcon_gives_the_published_figures_when_read_as_its_authors_did(llmbar, reading):
    assert llmbar("Falcon", "CoT", **reading) == (0.57, 0.14, 0.93)


def test_several_judges_and_prompts_are_never_pooled_unasked(refusal, public_data):
    message = refusal(public_data / "llmbar/replies.jsonl.gz", where="subset=LLMBar_Natural")
    assert all(word in message for word in ("'ChatGPT', 'Falcon', 'GPT-4'", "'strategy' ('CoT'"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("judge", "consistency"), [("gpt-4-0613", 0.815), ("gpt-3.5-turbo-1106", 0.695)]
)
def test_position_bias(imported, public_data, judge, consistency):
    summary = imported(
        public_data / "position_bias/replies.jsonl.gz", where=f"judge={judge}"
    ).summary
    assert round(summary.consistency.value, 3) == consistency
    assert (summary.pairs.total, summary.prompts) == (2400, 80)
    assert (summary.baseline, len(summary.matchups)) == ("vicuna-13b-v1.3", 30)


def test_mt_bench_judgments(imported, public_data):
    path = public_data / "formats/mt_bench_judgments/gpt-4_pair.jsonl"
    result = imported(path)
    sides = {"model_1": "a", "model_2": "b", "tie": "tie", "error": None}
    expected = {
        f"{row['question_id']}:1": [sides[row["g1_winner"]], sides[row["g2_winner"]]]
        for row in read_rows(path)
    }
    assert {pair.id: [one.winner for one in pair.passes] for pair in result.pairs()} == expected
    assert (result.summary.pairs.failed, result.summary.judge, result.exit_status) == (
        2,
        "gpt-4",
        0,
    )


def test_alpaca_eval_annotations(imported, public_data):
    folder = public_data / "formats/alpaca_eval"
    rows = json.loads((folder / "claude-2.1/annotations.json").read_bytes())
    result = imported(folder)
    (matchup,) = result.summary.matchups
    assert (matchup.model_a, matchup.basis) == ("claude-2.1", "random")
    mean = sum(row["preference"] - 1 for row in rows) / len(rows)
    assert matchup.win_rate.value == pytest.approx(mean)
    # AlpacaEval draws each side from the instruction, which the import does not rely on.
    draws = (random.Random(f"is_switched_outputs{row['instruction']}0") for row in rows)
    assert [pair.passes[0].first for pair in result.pairs()] == [
        draw.choices("ba")[0] for draw in draws
    ]


def test_arena_hard_battles_do_not_say_who_came_first(imported, refusal, public_data):
    path = public_data / "formats/arena_hard_v0.1_2024_shape/battles.jsonl"
    assert "on all 16 prompts" in refusal(path, order="random")
    summary = imported(path).summary
    assert (summary.pairs.judged, summary.prompts) == (80, 16)
    assert summary.matchups[0].win_rate.value == 1 / 80
    assert summary.first_position is summary.consistency is None


@pytest.mark.slow
def test_llmfao_votes(imported, public_data):
    pairs = list(imported(public_data / "llmfao/crowd-comparisons.csv").pairs())
    score = [{"a": 1, "b": 0, "tie": 0.5}[pair.winner] for pair in pairs]
    fit = stats.bradley_terry([p.model_a for p in pairs], [p.model_b for p in pairs], score)
    strengths = {rating.model: 10 ** (rating.rating.value / 400) for rating in fit.ratings}
    with (public_data / "llmfao/reference_scores.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["algorithm"] == "bradley_terry"]
    total = math.fsum(strengths.values())
    assert {model: value / total for model, value in strengths.items()} == pytest.approx(
        {row["item"]: float(row["score"]) for row in rows}, rel=1e-3
    )


@pytest.mark.slow
def test_ko_arena_hard_grades(imported, public_data):
    folder = public_data / "ko_arena_hard"
    columns = {"reply_ba": "game1_baseline_is_A", "reply_ab": "game2_model_is_A"}
    columns |= {"model_a": "model", "id": "prompt_idx"}
    with gzip.open(folder / "matrix.csv.gz", "rt", encoding="utf-8") as file:
        models = sorted({row["model"] for row in csv.DictReader(file)})[::25]
    where = [f"model={model}" for model in models]
    result = imported(folder / "matrix.csv.gz", column=columns, where=where, baseline="baseline")
    with (folder / "leaderboard_no_control.csv").open(encoding="utf-8") as file:
        board = {row["model"]: float(row["score"]) for row in csv.DictReader(file)}
    assert {m.model_a: 100 * m.graded.value for m in result.summary.matchups} == pytest.approx(
        {model: board[model] for model in models}, abs=0.006
    )
