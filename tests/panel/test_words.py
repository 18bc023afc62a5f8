"""What is said and advised where there are several judges."""

import pytest
from panel.test_criteria import BOTH
from panel.test_imported import votes

import swapjudge
from swapjudge.report.markdown import to_markdown
from swapjudge.testing import Response

A, B, FLIP = ("[[A]]", "[[B]]"), ("[[B]]", "[[A]]"), ("[[A]]", "[[A]]")


def test_a_majority_is_not_described_as_one_judges_orders(out):
    rows = votes("x", range(5), *A) + votes("x", [5], *FLIP)
    rows += votes("y", range(3), *A) + votes("y", [3, 4], *B) + votes("y", [5], *FLIP)
    text = to_markdown(swapjudge.import_run(rows, out=out, quiet=True, all=True).summary)
    assert "A won 3, the votes were equal on 2, every judge's orders disagreed on 1" in text
    assert "judged twice" not in text and "it picked the first answer" not in text


@pytest.mark.parametrize(("steady", "is_advised"), [(A, True), (B, False), (("[[C]]",) * 2, False)])
def test_a_consistent_judge_is_advised_only_if_it_is_not_the_worse(out, steady, is_advised):
    rows = votes("steady", range(40), *steady, label="a")
    rows += votes("shaky", range(20), *A, label="a") + votes(
        "shaky", range(20, 40), *FLIP, label="a"
    )
    summary = swapjudge.import_run(rows, out=out, quiet=True).summary
    assert summary.valid is False
    assert summary.sentences[-1].startswith("Next: keep to") == is_advised
    assert ("keep to steady," in summary.sentences[-1]) == is_advised


def test_several_criteria_speak_of_the_judges_once(ask, pairs, second):
    judges = ["openai/good", {"judge": "openai/poor", "base_url": second.url}]
    said = ask(pairs(60), criterion=BOTH, judges=judges, min_consistency=0.95).summary.sentences
    assert [line.partition(":")[0] for line in said[:2]] == ["right", "brief"]
    text = " ".join(said)
    assert text.count("go by the majority") == text.count("not shown to be worse") == 1
    assert "openai/good is the only judge" in text
    assert "swapjudge label" not in text  # which refuses such a run
    assert said[-1].startswith("Next: keep to openai/good,")


def test_a_judge_that_fails_is_named_with_a_way_on(ask, pairs, provider, out):
    refusal = Response(404, {"error": {"message": "No such model"}})
    provider.script = lambda request: refusal if request.body["model"] == "typo" else None
    source = pairs(3)
    said = ask(source, judges="openai/a,openai/typo").summary.sentences
    assert "No pair has every judge's vote, so the majority has no win rate." in said
    assert said[-1].startswith("Next: mend what fails for openai/typo")
    assert swapjudge.dry_run(source, judges="openai/a,openai/b", out=out).judge == "openai/b"
    assert ask(source, judges="openai/a").summary.pairs.judged == 3
    assert provider.stats.billed == 6


def test_win_rates_by_judge_list_the_best_models_first(out):
    rows = [
        row
        for judge in "xy"
        for model, picks in (("alpha", B), ("omega", A))
        for row in votes(judge, range(12), *picks, model_a=model, model_b="base")
    ]
    summary = swapjudge.import_run(rows, out=out, quiet=True, baseline="base").summary
    table = to_markdown(summary).partition("Win rates by judge")[2]
    assert table.index("omega") < table.index("alpha")


@pytest.mark.parametrize("flag", ["criterion", "criteria"])
def test_a_stricter_rubric_is_advised_by_the_flag_in_use(ask, pairs, provider, flag):
    provider.script = lambda request: "[[A]]"
    summary = ask(pairs(12), judges="openai/one,openai/two", **{flag: BOTH[0]}).summary
    assert f"a stricter rubric (--{flag})" in summary.sentences[-1]
