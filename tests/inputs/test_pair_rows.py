import datetime
from decimal import Decimal

import numpy as np
import orjson
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swapjudge.errors import InputError, SettingsError
from swapjudge.inputs.layouts import NAMES, PAIR_NAMES
from swapjudge.inputs.pair_rows import as_written
from swapjudge.inputs.problems import Problems
from swapjudge.inputs.read import read_pairs
from swapjudge.inputs.rows import NamedSource, read_rows
from swapjudge.pairs import Pair, content_id


def row(**fields):
    return {"prompt": "q", "answer_a": "x", "answer_b": "y", **fields}


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def test_common_names_are_recognised_and_reported(read, notes):
    cells = {"ID": 7, " Question ": "q", "Response A": "x", "responseB": "", "category": "c"}
    assert read([cells | {"mine": [1]}]) == [
        Pair(
            id="7",
            prompt_id=content_id("q"),
            prompt="q",
            answer_a="x",
            answer_b="",
            stratum="c",
            extra={"mine": [1]},
        )
    ]
    assert "pairs" in notes[0]
    assert "answer_a=Response A" in notes[0]


def test_other_columns_can_be_mapped(read, refusal):
    rows = [{"prompt": "q", "Left": "x", "right": "y", "label": "right"}]
    assert "'Left', 'right'" in refusal(rows)
    (pair,) = read(rows, columns={"answer_a": "left", "answer_b": "right"})
    assert (pair.answer_a, pair.answer_b, pair.label) == ("x", "y", "b")
    assert "no input has such a column" in refusal([row()], columns={"label": "typo"})
    with pytest.raises(SettingsError, match="no field 'left'"):
        read(rows, columns={"left": "answer_a"})


def test_a_null_answer_names_file_line_and_field(write, refusal):
    path = write("p.jsonl", [row(id=n, answer_b=None if n == 99 else "") for n in range(1, 101)])
    assert refusal(path) == f"{path}, line 99: 'answer_b' is null"


def test_all_bad_rows_are_reported_together(write, refusal):
    path = write("p.jsonl", [{"prompt": "q", "answer_a": "x"}, row(), 3, *[row(prompt=None)] * 50])
    message = refusal(path)
    assert "line 1: 'answer_b' is missing" in message
    assert "line 3: is of type int" in message
    assert message.startswith("52 problems")
    assert message.endswith("and 22 more")


def test_made_up_ids_do_not_depend_on_line_order(read):
    rows = [row(), row(), row(label="a"), row(label="b"), row(rater=1), row(rater=2)]
    forward, backward = ({p.id: p for p in read(order)} for order in (rows, rows[::-1]))
    assert len(forward) == 6
    assert forward == backward


@pytest.mark.parametrize("same", ["1", 1.0, "1.0", " 1 ", np.int64(1), Decimal(1)])
def test_a_repeated_id_names_both_rows(refusal, same):
    assert refusal([row(id=1), row(id=2), row(id=same)]) == (
        "table, row 3: id '1' is repeated, for the same two models, from table, row 1"
    )


def test_an_id_may_serve_several_matchups_but_one_prompt(read, refusal):
    assert len(read([row(id=1, model_a="m"), row(id=1, model_a="n")])) == 2
    assert "different prompt" in refusal([row(id=1), row(id=1, model_a="n", prompt="other")])


def test_ids_never_change_silently(write, read, refusal):
    ids = [10**30 + 1, 10**30 + 2, "007", "1.10", 0]
    pairs = read(write("p.jsonl", [row(id=n, big=[10**25 + 1]) for n in ids]))
    assert [pair.id for pair in pairs] == [str(n) for n in ids]
    assert pairs[0].extra == {"big": [str(10**25 + 1)]}
    assert "lost digits" in refusal([row(id=1e17)])


@pytest.mark.parametrize(
    ("label", "side"),
    [
        *[(label, "a") for label in ("A", "model_a", "[[A]]", "Response A", "GPT-4")],
        *[(label, "b") for label in (" b ", "B>>A", "llama")],
        *[(label, "tie") for label in ("Tie", "tie (bothbad)", "**draw**", "tie.")],
        *[(label, None) for label in (None, "", float("nan"))],
    ],
)
def test_labels_as_people_type_them(read, label, side):
    assert read([row(label=label, model_a="gpt-4", model_b="llama")])[0].label == side


@pytest.mark.parametrize("label", [0, 1, 2, True, 0.5, "good", "b"])
def test_ambiguous_labels_are_refused(refusal, label):
    assert "does not say which side won" in refusal([row(label=label, model_a="b", model_b="c")])


def test_a_model_that_meets_itself_gets_two_names(read, notes):
    (pair,) = read([row(model_a="m", model_b="m")])
    assert (pair.model_a, pair.model_b) == ("m (A)", "m (B)")
    assert "meets itself" in notes[0]


def test_names_that_differ_only_in_case_get_a_warning(read, notes):
    read([row(category="Math"), row(category="math")])
    assert "'Math', 'math' differ only in letter case" in notes[-1]


def test_a_baseline_becomes_b_in_a_file_of_pairs(read, refusal):
    rows = [row(model_a="new", model_b="old", label="a")]
    (kept,), (turned,) = read(rows, baseline="old"), read(rows, baseline="new")
    assert (kept.model_b, kept.label, turned.model_b, turned.label) == ("old", "a", "new", "b")
    assert (turned.answer_a, turned.answer_b) == (kept.answer_b, kept.answer_a)
    assert "neither is the baseline" in refusal(rows, baseline="other")


def test_instruction_input_and_system_all_reach_the_judge(read):
    (pair,) = read(
        [{"system": "s", "instruction": "i", "input": "t", "chosen": "x", "rejected": ""}]
    )
    assert pair.prompt == [{"role": "system", "content": "s"}, *chat("i\n\nt")]


def test_whole_conversations_part_where_they_differ(read, refusal):
    own = {"conversation_a": chat("q", "x", "r", "xx"), "conversation_b": chat("q", "y", "r", "yy")}
    shared = {"chosen": chat("q", "x", "r", "xx"), "rejected": chat("q", "x", "r", "yy")}
    start = "\n\nHuman: q\n\nAssistant: x\n\nHuman: r\n\nAssistant: "
    written = {"chosen": start + "xx", "rejected": start + "yy"}
    one, two, three = read([own, shared, written])
    assert (one.prompt, one.answer_b) == ("q", own["conversation_b"][1:])
    for pair in (two, three):
        assert (pair.prompt, pair.answer_a, pair.answer_b) == (chat("q", "x", "r"), "xx", "yy")
    assert "same prompt" in refusal([own | {"conversation_b": chat("other", "y")}])


def test_no_part_of_a_message_is_dropped(read, refusal):
    calls = {"role": "assistant", "content": None, "tool_calls": [{"name": "f"}]}
    assert read([row(answer_a=calls)])[0].answer_a == '{"tool_calls":[{"name":"f"}]}'
    assert "not text" in refusal([row(prompt=chat([{"type": "image_url", "image_url": "u"}]))])


def test_odd_values_are_kept_as_text_or_refused(write, read, refusal):
    odd = {"day": datetime.date(2024, 1, 2), "sum": Decimal("0.10"), "inf": float("inf")}
    assert read([row(**odd)])[0].extra == {"day": "2024-01-02", "sum": "0.10", "inf": "inf"}
    assert read(write("p.jsonl", [row(score=float("nan"))]))[0].extra == {"score": None}
    assert "'blob' is of type bytes" in refusal([row(blob=b"x")])


def test_half_a_character_is_replaced_with_one_note(write, read, notes):
    rows = [row(), row(answer_a="hi \ud83d", prompt=chat("\udc00"), mine={"\ud83d": ["\ud83d"]})]
    for source in (write("p.jsonl", rows), rows):
        notes.clear()
        pair = read(source)[1]
        assert (pair.prompt, pair.answer_a) == ("\ufffd", "hi \ufffd")
        assert pair.extra == {"mine": {"\ufffd": ["\ufffd"]}}
        (note,) = [note for note in notes if "U+FFFD" in note]
        assert " 2: 'prompt' holds half a character" in note


def test_a_data_frame_reads_like_its_rows(read, refusal):
    frame = pd.DataFrame(
        [row(id=1, label="a", n=np.arange(2)), row(id=2, prompt=np.array(chat("r")))]
    )
    frame["when"] = pd.to_datetime(["2024-01-02", None])
    frame["count"] = pd.array([None, 3], dtype="Int64")
    assert read(frame.set_index("id")) == read(
        [
            row(id=1, label="a", n=[0, 1], when="2024-01-02T00:00:00", count=None),
            row(id=2, prompt="r", n=None, when=None, count=3),
        ]
    )
    assert "row 2: 'answer_a' is null" in refusal(frame.assign(answer_a=["x", np.nan]))


def test_no_rows_or_no_table_is_an_error(refusal):
    assert "has no rows" in refusal(iter([]))
    assert "no pairs" in refusal()
    assert "one split" in refusal({"train": [row()]})


def test_other_readers_may_do_without_texts():
    rows = [{"id": 1, "Reply AB": "[[A]]", "kept": 2}]
    table = NamedSource(rows, "table", "")
    (one,) = read_rows(table, {**PAIR_NAMES, "reply_ab": ()}, Problems(), note=print)
    pair = as_written(one, judged=True, used=frozenset({"reply_ab"}))
    assert pair == Pair(
        id="1", prompt_id="", prompt=None, answer_a=None, answer_b=None, extra={"kept": 2}
    )
    assert one.get("reply_ab", str) == "[[A]]"


texts = st.text(st.characters(), max_size=3) | st.sampled_from(["user", "assistant", "\ud800"])
keys = st.sampled_from(["role", "content", "answer", "turns", "message", "text", "tool_calls", 1])
cells = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.binary(max_size=1) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from([*NAMES, "other"]), cells, max_size=2), st.booleans())
def test_any_row_gives_storable_pairs_or_an_input_error(changes, paired):
    answers = [{"prompt": "q", "answer": "x", "model": model} | changes for model in "mn"]
    try:
        pairs = list(read_pairs([[row() | changes] if paired else answers], note=str.encode))
    except InputError as error:
        assert str(error).encode()
    else:
        assert [Pair(**orjson.loads(orjson.dumps(pair))) for pair in pairs] == pairs != []


def test_a_row_without_its_model_is_pointed_out(read, notes):
    read([row(id=1, model_b="y"), row(id=2)])
    assert [note for note in notes if "though" in note] == [
        "table, row 2: no model_b, though other rows name one. Such rows count as a model apart"
    ]
