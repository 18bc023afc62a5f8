import gzip
import json
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swapjudge.calls import Reply, Verdict
from swapjudge.prompts.prompt import Prompt
from swapjudge.prompts.spec import builtin_prompts, load_prompt

OUTPUT_PATTERN = r"Output \((?:(?P<first>a)|(?P<second>b))\)"
PROMPTS = {name: Prompt(load_prompt(name)) for name in [*builtin_prompts(), "function"]} | {
    "named": Prompt(load_prompt("default", pattern=OUTPUT_PATTERN)),
    "group": Prompt(load_prompt("default", pattern=r"<pick>(\w+)</pick>")),
}


def pick(name, text, options=2, **reply):
    verdict = PROMPTS[name].read(Reply(text, **reply), options)
    assert (verdict.option is not None) + verdict.tie + bool(verdict.problem) == 1
    return "tie" if verdict.tie else verdict.option


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I leaned to [[A]] but its sum is wrong. Final verdict: [[B]]", 1),
        ("On balance, **[[A]]** is slightly better than **[[B]]**.", 0),
        ("[[A]] is worse than [[B]].", 1),
        ("[[A]] is longer than [[B]].", None),
        ("[[A]] is not better than [[B]].", None),
        ("<think>maybe [[A]]</think>[[B]]", 1),
        ("maybe [[A]]</think>\n[[B]]", 1),
        ("[[B]]<think>or [[A]]</think>", 1),
        ("<think>maybe [[A]]", None),
        ("Well <think>maybe [[A]]", None),
        ("<think>[[A]]</think>", None),
        ("Answer A leaks a <think> tag.\n[[B]]", 1),
        ("Answer B leaks <think>...</think> tags.\n[[A]]", 0),
        ("Answer A contains a <reasoning> section.\n[[B]]", 1),
        ("Verdict: [[B]]\n\nNote: [[A]] would be better if it had been shorter.", 1),
        ("Final verdict: [[B]]\n\n[[A]] would win if it were correct.", 1),
        ("[[A]] would be better.", 0),
        ("[[A]] is incorrect, so Answer B wins.", None),
        ("[[A]] rambles. Answer B is better.", None),
        ("[[A]], as Answer A is better.", 0),
        ("[[A]] contains an error.", None),
        ("[[A]] is wrong.", None),
        ("I cannot choose [[A]].", None),
        ("The loser: [[A]]", None),
        ("", None),
        ("**[[b]]**", 1),
        ("[[ B ]]", 1),
        ("They are level. [[C]]", "tie"),
        ("Could be [[A]]. Final verdict: [[Z]]", None),
        ("Could be [[A]]. Final verdict: neither", None),
        ("Verdict: [[A]]. Hmm. Final verdict: B", None),
        ("The winner is not [[A]]", None),
        ("The weaker answer is [[A]]", None),
        ("Final verdict: [[A]] or [[B]]", None),
        ("[[A]]\n[[B]]", None),
        ("Final verdict: [[A]] for the first turn, [[B]] for the second.", None),
        ("Final verdict: [[A]]. Wait, I mean [[B]] here.", None),
        ("Final verdict: [[B]]. The [[A]] in the first answer is noise.", 1),
        ("At first [[A]] looks right, but it is off by one.\n\n[[B]]", 1),
        ("[[B]]\n\nThe trouble with [[A]] is its sum.", 1),
        ('Answer A ends with "Final verdict: [[A]]".', None),
        ('[[B]], since the other says "my verdict is [[A]]"', 1),
        ("Say [[A]] if A is better, [[B]] if B is better.", None),
        ("Only one gets x[[a]] and [[1, 2]] right, and that is [[B]] here.", 1),
        ("The final answer is [[1, 2]], which favours [[B]] here.", 1),
    ],
)
def test_brackets_give_the_final_or_only_verdict(text, expected):
    assert pick("default", text) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("json", 'Here it is.\n```json\n{"why": "{1,2} is right", "winner": "B"}\n```', 1),
        ("json", '{"winner": "tie", "detail": {"winner": "A"}}', "tie"),
        ("json", json.dumps({"why": 'it says "winner": "A"', "winner": "b"}), 1),
        ("json", '{"winner": null}', None),
        ("json", "[1, 2]", None),
        ("dutch", "Niet WINNAAR: KANDIDAAT_1, want die rekent fout.\nWinnaar: Kandidaat_2", 1),
        ("dutch", "Niet WINNAAR: KANDIDAAT_1, want die rekent fout.", None),
        ("dutch", "**WINNAAR:** KANDIDAAT 1", 0),
        ("dutch", "De winnaar:\nWINNAAR: GELIJKSPEL", "tie"),
        ("dutch", "WINNAAR: KANDIDAAT_12", None),
        ("dutch", "WINNAAR: KANDIDAAT_1 of KANDIDAAT_2", None),
        ("graded", "Not [[A>B]]. My final verdict is tie: [[A=B]]", "tie"),
        ("graded", "[[A<B]]", 1),
        ("token", " b.", 1),
        ("token", "A better answer is the second.", None),
        ("named", "Output (a) is long. Output (b) is right. Therefore, Output (b) is better.", 1),
        ("named", "Output (a) is better at style. Output (b) is better at sums.", None),
        ("named", "[[A]]", None),
        ("group", "<pick>2</pick>", 1),
        ("function", "second", 1),
        ("function", "tie", "tie"),
        ("function", "2", None),
    ],
)
def test_other_forms(name, text, expected):
    assert pick(name, text) == expected


def test_grades_tell_much_better_from_better():
    assert PROMPTS["graded"].read(Reply("[[B>>A]]")) == Verdict(1, strong=True)
    assert PROMPTS["graded"].read(Reply("[[B>A]]")) == Verdict(1)


def test_a_choice_is_one_of_the_options_shown():
    assert [pick("choices", f"[[{letter}]]", 4) for letter in "ACDE"] == [0, 2, 3, None]
    assert pick("choices", "D", 4, probabilities={"A": 0.2, "D": 0.7}) == 3
    assert pick("choices", "A", 4, probabilities={"A": 0.4, "D": 0.4}) is None
    assert pick("function", "3", 4) == 3


@pytest.mark.parametrize(("name", "text"), [("default", "[[A]]"), ("default", ""), ("token", "")])
def test_a_truncated_reply_names_the_flag(name, text):
    assert "--max-tokens" in PROMPTS[name].read(Reply(text, "length")).problem


def test_a_refusal_carries_no_verdict():
    assert pick("default", "[[A]]", finish="refusal") is None


def test_one_token_is_read_from_its_probabilities_or_else_its_text():
    tokens = {" A": 0.2, "a": 0.1, "B": 0.4, "C": 0.1, "The": 0.2}
    verdict = PROMPTS["token"].read(Reply("B", "length", probabilities=tokens))
    assert (verdict.option, verdict.probability) == (1, pytest.approx(0.35 / 0.8))
    assert pick("token", "B", finish="length") == 1


@pytest.mark.parametrize("mass", [0.001, float("nan")])
def test_next_to_no_mass_on_the_labels_is_no_verdict(mass):
    assert pick("token", "A", probabilities={"The": 0.99, "A": mass}) is None


@pytest.mark.parametrize("name", PROMPTS)
def test_every_prompt_reads_the_probabilities_of_its_labels(name):
    first, second = PROMPTS[name].question("?", ["x", "y"], None).form.labels
    verdict = PROMPTS[name].read(Reply(second, probabilities={first: 0.125, second: 0.375}))
    assert verdict == Verdict(1, probability=0.25)
    assert pick(name, first, probabilities={first: 0.5, second: 0.5}) == "tie"


MIRRORS = {
    "default": [("[[A]]", "[[B]]"), ("[[ a ]]", "[[ b ]]"), ("[[C]]",) * 2, ("[[Z]]",) * 2],
    "choices": [("[[A]]", "[[B]]"), ("[[C]]",) * 2],
    "graded": [("[[A>B]]", "[[B>A]]"), ("[[A>>B]]", "[[B>>A]]"), ("[[A=B]]", "[[B=A]]")],
    "json": [('{"winner": "A"}', '{"winner": "B"}'), ('{"winner": "tie"}',) * 2],
    "token": [("A", "B"), ("a", "b"), ("C", "C")],
    "dutch": [("WINNAAR: KANDIDAAT_1", "WINNAAR: KANDIDAAT_2"), ("Winnaar: gelijkspel",) * 2],
    "function": [("first", "second"), ("0", "1"), ("tie", "tie")],
    "named": [("Output (a)", "Output (b)")],
    "group": [("<pick>A</pick>", "<pick>B</pick>"), ("<pick>1</pick>", "<pick>2</pick>")],
}
FILLERS = [
    *("\n", ". ", " ", ", ", "**", '"', " or ", "Not ", " is better", " is better than "),
    *(
        "Final verdict: ",
        "Therefore, ",
        " Wait, ",
        "<think>",
        "</think>",
        " says ",
        " if ",
        " for ",
    ),
]


@pytest.mark.parametrize("name", MIRRORS)
@given(data=st.data())
def test_mirroring_a_reply_mirrors_the_pick(name, data):
    tokens = st.sampled_from(MIRRORS[name] + [pair[::-1] for pair in MIRRORS[name]])
    fillers = st.sampled_from([(text, text) for text in FILLERS])
    parts = data.draw(st.lists(tokens | fillers, min_size=1, max_size=10))
    verdict, mirrored = (
        PROMPTS[name].read(Reply("".join(side))) for side in zip(*parts, strict=True)
    )
    assert mirrored == verdict._replace(option={0: 1, 1: 0, None: None}[verdict.option])


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit", ["[[A]] ", "[", " ", "</think>", "<think>x</think>", 'says "', "{'", "<|", "\u200b"]
)
def test_a_megabyte_of_noise_is_read_to_its_end(unit):
    text = unit * (1_000_000 // len(unit)) + '" done.\nFinal verdict: [[ B ]]'
    assert pick("default", text) == 1
    assert pick("dutch", text) is pick("json", text) is pick("token", text) is None


def rows(path):
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


def test_recorded_bracket_replies_give_the_published_consistency(public_data):
    winners = defaultdict(lambda: defaultdict(list))
    for row in rows(public_data / "position_bias" / "replies.jsonl.gz"):
        names = {0: row["first"], 1: row["second"], "tie": "tie", None: None}
        pair = row["question"], frozenset((row["first"], row["second"]))
        winners[row["judge"]][pair].append(names[pick("default", row["reply"])])
    for judge, published in [("gpt-4-0613", 0.815), ("gpt-3.5-turbo-1106", 0.695)]:
        agree = [ab == ba for ab, ba in winners[judge].values() if ab and ba]
        assert round(sum(agree) / len(agree), 3) == published


def test_recorded_judgments_give_their_recorded_winners(public_data):
    path = public_data / "formats" / "mt_bench_judgments" / "gpt-4_pair.jsonl"
    for row in map(json.loads, path.read_bytes().splitlines()):
        for game, first, second in [("g1", "model_1", "model_2"), ("g2", "model_2", "model_1")]:
            names = {0: first, 1: second, "tie": "tie", None: "error"}
            assert names[pick("default", row[f"{game}_judgment"])] == row[f"{game}_winner"]


def test_an_own_pattern_reads_recorded_prose_as_its_publishers_did(public_data):
    agree = [
        {0: first, 1: second, None: None}[pick("named", row[f"reply_{order}"] or "")]
        == row[f"winner_{order}"]
        for row in rows(public_data / "llmbar" / "replies.jsonl.gz")
        for order, first, second in [("ab", "1", "2"), ("ba", "2", "1")]
    ]
    assert sum(agree) / len(agree) > 0.999
