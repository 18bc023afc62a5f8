"""Several judges in one import."""

import gzip
import json

import pytest
from sklearn.metrics import cohen_kappa_score
from support import figures

import swapjudge

JUDGES = ("ChatGPT", "Falcon", "GPT-4")


def votes(judge, ids, ab="[[A]]", ba="[[B]]", **more):
    return [{"id": n, "judge": judge, "reply_ab": ab, "reply_ba": ba, **more} for n in ids]


@pytest.mark.slow
@pytest.mark.parametrize("subset", ["LLMBar_Natural", "LLMBar_Adversarial_Neighbor"])
def test_llmbar_gives_each_judges_own_figures_and_their_majority(public_data, tmp_path, subset):
    path = public_data / "llmbar/replies.jsonl.gz"
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    rows = [row for row in rows if (row["subset"], row["strategy"]) == (subset, "Vanilla")]
    summary = swapjudge.import_run(rows, out=tmp_path / "all", quiet=True).summary
    for judge, member in zip(JUDGES, summary.by_judge, strict=True):
        where = f"judge={judge}"
        alone = swapjudge.import_run(rows, where=where, out=tmp_path / judge, quiet=True).summary
        assert (member.judge, figures(member), member.labels) == (
            judge,
            figures(alone),
            alone.labels,
        )
    assert swapjudge.load(tmp_path / "all").summary == summary

    # From the winners that LLMBar itself recorded, with none of our reading.
    vote = {("1", "1"): 1, ("2", "2"): -1}
    cast = {(r["judge"], r["idx"]): vote.get((r["winner_ab"], r["winner_ba"]), 0) for r in rows}
    truth = {row["idx"]: 1 if row["label"] == 1 else -1 for row in rows}
    leads = [sum(cast[judge, idx] for judge in JUDGES) for idx in truth]
    winners = [(lead > 0) - (lead < 0) for lead in leads]
    right = sum(map(int.__eq__, winners, truth.values()))
    assert summary.pairs.judged == len(truth)
    assert summary.matchups[0].win_rate.value == pytest.approx(0.5 + sum(winners) / len(truth) / 2)
    assert summary.labels.accuracy_swapped.value == pytest.approx(right / len(truth))
    assert summary.labels.kappa.value == pytest.approx(
        cohen_kappa_score(winners, [*truth.values()])
    )
    for agreement in summary.judge_comparison.agreement:
        one, other = ([cast[judge, idx] for idx in truth] for judge in agreement.judges)
        assert agreement.kappa.value == pytest.approx(cohen_kappa_score(one, other))
    assert summary.judge_comparison.worse.keys() == {"ChatGPT", "Falcon"}
    is_outvoted = any("outvote" in warning for warning in summary.warnings)
    assert is_outvoted == ("Adversarial" in subset)


def test_a_judge_may_lack_pairs_and_name_the_models_the_other_way_round(out):
    rows = votes("x", range(12), model_a="new", model_b="old")
    rows += votes("y", range(2, 13), "[[B]]", "[[A]]", model_a="old", model_b="new")
    result = swapjudge.import_run(rows, out=out, quiet=True, baseline="old")
    summary = result.summary
    assert [(m.pairs.total, m.outcomes.a) for m in summary.by_judge] == [(12, 12), (11, 11)]
    assert (summary.outcomes.a, summary.outcomes.tie, summary.pairs.total) == (10, 0, 13)
    assert (result.exit_status, swapjudge.load(out).summary) == (0, summary)
    assert len(list(result.pairs())) == 13


@pytest.mark.parametrize(
    ("rows", "settings", "cause"),
    [
        (votes("x", [1]) + votes("y", [2]), {}, "no pair has them all"),
        (votes("x", [1]) + votes("y", [1]) + votes("", [1]), {}, "some rows name no judge"),
        (votes("x", [1]) + votes("y", [1]), {"judge": "z"}, "--judge names one judge"),
        (
            votes("x", [1], answer_a="a", answer_b="b")
            + votes("y", [1], answer_a="a", answer_b="c"),
            {},
            "another prompt or answer for another judge",
        ),
    ],
)
def test_judges_that_cannot_be_set_side_by_side_are_refused(out, rows, settings, cause):
    with pytest.raises(swapjudge.SwapjudgeError, match=cause):
        swapjudge.import_run(rows, out=out, quiet=True, **settings)
    assert not out.exists()
