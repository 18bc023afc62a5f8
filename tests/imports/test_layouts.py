import json
import math
import random

import pytest
from support import cli, figures, read_rows, write_rows

import swapjudge


def replies(id, ab="[[A]]", ba="[[B]]", **more):
    return {"id": id, "reply_ab": ab, "reply_ba": ba, **more}


def battle(id, a, b, winner, **more):
    return {"question_id": id, "model_a": a, "model_b": b, "winner": winner, **more}


def outcomes(result):
    return {pair.id: pair.outcome for pair in result.pairs()}


@pytest.mark.slow
def test_every_outcome_through_the_command_line(tmp_path, out):
    rows = [
        replies("a", kept=1),
        replies("b", "[[B]]", "[[A]]"),
        replies("tie", "[[C]]", "[[C]]"),
        replies("first", ba="[[A]]"),
        replies("second", "[[B]]"),
        replies("partial", ba="[[C]]"),
        replies("single", ba=None),
        replies("unusable", ba="A poem."),
        replies("failed", ba="$ERROR$"),
        replies("identical", prompt="?", answer_a="x", answer_b="x"),
    ]
    done = cli("import", write_rows(tmp_path / "in.jsonl", rows), "--out", out, "--json")
    assert done.returncode == 0
    assert "A poem." in done.stderr
    results = read_rows(out / "results.jsonl")
    assert [row["outcome"] for row in results] == [row["id"] for row in rows]
    assert results[0]["kept"] == 1
    assert figures(swapjudge.load(out).summary) == figures(json.loads(done.stdout))
    assert (out / "report.html").exists()


@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ("Output (b) is long. So [[A]]", "Output (a) is long. So [[B]]", "[[A]], [[B]]"),
        ("My verdict: [[A>>B]]", "My verdict: [[A<B]]", "[[A>>B]] to"),
        ("So: [A>B]", "So: [B>A]", "as [A>>B] to"),
        ("Winnaar: Kandidaat_1", "WINNAAR: KANDIDAAT_2", "WINNAAR"),
        ('{"winner": "A"}', '{"winner": "B"}', "JSON"),
        ("Clearer. [RESULT] A", "Clearer. [RESULT] B", "[RESULT]"),
        ("A>B", "B>>A", "a bare first"),
        ("First", "second", "a bare first"),
        ("A", " b.", "a bare A"),
        ("Output (a)", "Output (a) is short. Therefore, Output (b) is better.", "Output (a)"),
    ],
)
def test_known_verdict_forms_are_recognised_and_named(imported, capsys, first, second, named):
    result = imported([replies(1, first, second), replies(2, second, first)])
    assert outcomes(result) == {"1": "a", "2": "b"}
    assert named in capsys.readouterr().err


def test_a_corrected_pattern_gives_new_verdicts_in_the_same_folder(imported, out):
    rows = [replies(1, "Best: left", "Best: right")]
    assert imported(rows).exit_status == 2
    assert [line["text"] for line in read_rows(out / "calls.jsonl")] == [
        "Best: left",
        "Best: right",
    ]
    result = imported(rows, verdict_pattern="Best: (?:(?P<first>left)|(?P<second>right))")
    assert outcomes(result) == {"1": "a"}
    assert swapjudge.load(out).summary.outcomes.a == 1


def test_a_prompt_decides_the_form(imported):
    rows = [replies(1, "[[B]]\nWINNAAR: KANDIDAAT_1", "[[A]]\nWINNAAR: KANDIDAAT_2")]
    assert outcomes(imported(rows, prompt="dutch")) == {"1": "a"}


def test_no_folder_loses_a_reply(imported, refusal, run, out, tmp_path):
    imported([replies(1)])
    before = {path: path.read_bytes() for path in out.rglob("*.json*")}
    assert "another import" in refusal([replies(2)])
    assert {path: path.read_bytes() for path in out.rglob("*.json*")} == before
    assert outcomes(imported([replies(1), replies(2)])) == {"1": "a", "2": "a"}
    run([{"prompt": "?", "answer_a": "x", "answer_b": "y"}], out=tmp_path / "paid")
    assert "swapjudge run" in refusal([replies(1)], out=tmp_path / "paid")


@pytest.mark.parametrize(
    ("more", "outcome"),
    [
        ({"error_ba": "400: [[B]] is not allowed"}, "failed"),
        ({"error_ba": {"code": 500}}, "failed"),
        ({"winner_ba": "error"}, "failed"),
        ({"finish_ba": "error"}, "failed"),
        ({"reply_ba": "I lean to [[B]]\n$ERROR$"}, "failed"),
        ({"reply_ab": None, "reply_ba": None}, "failed"),
        ({"finish_ba": "max_tokens"}, "unusable"),
        ({"finish_ba": "content_filter", "reply_ba": None}, "unusable"),
        ({"reply_ba": ""}, "unusable"),
        ({"error_ba": False, "finish_ba": "end_turn"}, "a"),
    ],
)
def test_an_error_is_never_a_verdict(imported, more, outcome):
    assert outcomes(imported([replies(1, **more), replies(2)]))["1"] == outcome


def test_arena_hard_shows_the_baseline_first_in_game_one(imported):
    def game(score):
        return {"judgment": {"answer": f"My final verdict is: [[{score}]]"}, "score": score}

    played = {
        "won": [game("B>>A"), game("A>B")],
        "lost": [{"judgment": "\n[[A>B]]", "score": "A>B"}, {"score": "A<B"}],
        "null": [None, game("A>B")],
        "one": [game("B>A")],
        "unread": [{"judgment": "Hm.", "score": None}, game("A>B")],
    }
    rows = [{"uid": k, "model": "new", "judge": "j", "games": v} for k, v in played.items()]
    expected = {"won": "a", "lost": "b", "null": "failed", "one": "single", "unread": "unusable"}
    result = imported(rows, baseline="old")
    assert outcomes(result) == expected
    won, _, _, one, _ = result.pairs()
    assert (won.model_a, won.model_b, [p.strong for p in won.passes]) == ("new", "old", [0, 1])
    assert (one.passes[0].first, one.winner) == ("b", "a")
    assert outcomes(imported(rows, out=result.folder / "b", recorded_verdicts=True)) == expected


def annotation(number, preference, **more):
    texts = {"instruction": f"q{number}", "output_1": "x", "output_2": "y"}
    names = {"generator_1": "old", "generator_2": "new", "annotator": "j"}
    return {**texts, **names, "preference": preference, **more}


def test_alpaca_eval_order_comes_from_the_logprobs_and_not_the_sampled_token(imported):
    top = [{"token": "m", "logprob": math.log(0.8)}, {"token": "M", "logprob": math.log(0.2)}]
    completion = {"text": "M", "logprobs": {"content": [{"token": "M", "top_logprobs": top}]}}
    rows = [annotation(n, p, raw_completion=completion) for n, p in enumerate((1.8, 1.2))]
    passes = [pair.passes[0] for pair in imported(rows).pairs()]
    assert [(one.first, one.winner) for one in passes] == [("a", "a"), ("b", "b")]
    assert [one.probability for one in passes] == pytest.approx([0.8, 0.8])


def test_alpaca_eval_without_the_order_claims_nothing_of_position(imported, refusal):
    rows = [annotation(n, preference) for n, preference in enumerate((2, 2, 1, 0, None, -1))]
    assert "not recorded for 3 pairs" in refusal(rows, order="random")
    summary = imported(rows).summary
    assert (summary.pairs.failed, summary.first_position) == (2, None)
    assert summary.matchups[0].win_rate.value == 2.5 / 4
    assert "row 1: 'preference' is '3'" in refusal([annotation(0, 3)])


def test_battles_are_one_pair_only_if_one_judge_saw_both_orders(imported):
    rows = [
        battle(1, "y", "x", "model_b", judge="p"),
        battle(1, "x", "y", "model_a", judge="p"),
        battle(2, "x", "y", "model_a", judge="p"),
        battle(2, "y", "x", "model_a", judge="q"),
        battle(3, "y", "x", "tie (bothbad)", judge="q"),
    ]
    found = {p.id: (p.model_a, p.outcome, p.winner) for p in imported(rows).pairs()}
    assert found == {
        "1": ("x", "a", "a"),
        "2": ("x", "single", "a"),
        "2-2": ("y", "single", "a"),
        "3": ("y", "single", "tie"),
    }


def test_position_is_measured_only_where_the_order_is_said_to_be_random(imported):
    rows = [battle(n, *("xy" if n % 2 else "yx"), "model_a") for n in range(30)]
    assert imported(rows).summary.first_position is None
    summary = imported(rows, order="random").summary
    assert (summary.first_position.value, summary.matchups[0].win_rate.value) == (1, 0.5)


def test_a_baseline_turns_texts_labels_and_orders_together(imported):
    texts = {"prompt": "?", "answer_a": "old's", "answer_b": "new's", "label": "a"}
    rows = [
        replies(1, model_a="old", model_b="new", **texts),
        replies(1, model_a="new", model_b="old", prompt="?"),
    ]
    pairs = sorted(imported(rows, baseline="old").pairs(), key=lambda pair: pair.outcome)
    found = [(pair.model_b, pair.outcome, pair.label) for pair in pairs]
    assert found == [("old", "a", None), ("old", "b", "b")]


def test_the_order_of_the_rows_changes_no_figure(imported, tmp_path):
    draw = random.Random(0)
    rows = [
        {"question": f"q{n}", "first": a, "second": b, "reply": draw.choice(["[[A]]", "[[B]]"])}
        for n in range(20)
        for a, b in ("xz", "zx", "yz", "zy")
    ]
    summary = imported(rows).summary
    assert (summary.outcomes.swapped, summary.prompts, summary.baseline) == (40, 20, "z")
    draw.shuffle(rows)
    assert figures(imported(rows, out=tmp_path / "other").summary) == figures(summary)


def test_rows_without_ids_or_texts_are_each_their_own_prompt(imported):
    assert imported([{"reply_ab": "[[A]]", "reply_ba": "[[B]]"}] * 5).summary.prompts == 5


def test_turns_share_a_prompt_and_the_latest_judgment_stands(imported):
    rows = [
        replies(81, turn=1, tstamp=20.5),
        replies(81, "$ERROR$", turn=1, tstamp=10.5),
        replies(81, "[[B]]", "[[A]]", turn=2, tstamp=30.5),
    ]
    result = imported(rows)
    assert (outcomes(result), result.summary.prompts) == ({"81:1": "a", "81:2": "b"}, 1)


def test_where_keeps_and_leaves_out(imported):
    rows = [replies(n, Judge=judge, part=n % 2) for n in range(4) for judge in ("P", "Q")]
    assert list(outcomes(imported(rows, where=["judge=p", "part!=1"]))) == ["0", "2"]


@pytest.mark.parametrize(
    ("rows", "settings", "cause"),
    [
        ([replies(1), replies(1)], {}, "row 2: id '1' is repeated"),
        ([replies(1, prompt="p"), replies(1, prompt="q")], {}, "has a different prompt"),
        ([replies(1, judge="p"), replies(2, judge="q")], {}, "--where judge=NAME"),
        ([replies(1, label=1), replies(2, label=0)], {}, "row 2: 'label' is '0'"),
        ([replies(1, label=1)], {}, "1 could be either side"),
        ([{"id": 1, "winner_ab": "first", "winner_ba": "first"}], {}, "a position and not a side"),
        ([battle(1, "x", "y", "z")], {}, "row 1: 'winner' is 'z'"),
        ([battle(1, "x", "y", "x")], {"verdict_pattern": "(A)"}, "no reply to be read"),
        ([battle(1, "x", "y", "x")], {"baseline": "z"}, "There are 'x', 'y'"),
        ([{"id": 1, "games": "A>B"}], {}, "one or two games"),
        ([{"prompt": "?", "answer_a": "x", "answer_b": "y"}], {}, "no judgments were found"),
        ([replies(1)], {"verdict_pattern": "("}, "no regular expression"),
        ([replies(1)], {"recorded_verdicts": True}, "no such verdict"),
        ([replies(1)], {"column": "stratum=kind"}, "no input has such a column"),
        ([replies(1)], {"where": "judge"}, "write COLUMN=VALUE"),
        ([replies(1)], {"where": "judge=p"}, "no such column"),
        ([replies(1, judge="q")], {"where": "judge=p"}, "There are 'q'"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_no_folder(refusal, out, rows, settings, cause):
    assert cause in refusal(rows, **settings)
    assert not out.exists()


def test_a_row_without_its_model_is_pointed_out(imported, capsys):
    imported([battle(1, "x", "y", "model_a"), battle(2, None, "y", "model_a")])
    assert "row 2: no model_a, though other rows name one" in capsys.readouterr().err


def test_a_gate_on_rows_of_one_order_each_must_be_told_the_baseline(imported, refusal):
    rows = [
        {"id": n, "model_a": a, "model_b": b, "reply": "[[A]]" if a == "main" else "[[B]]"}
        for n in range(30)
        for a, b in (("main", "new"), ("new", "main"))
    ]
    assert "--baseline" in refusal(rows, check=True, require_better=True)
    assert imported(rows, check=True, require_better=True, baseline="main").exit_status == 4
