import tracemalloc

from swapjudge.inputs.read import read_pairs


def answers(model, ids, /, **more):
    return [{"id": n, "prompt": f"q{n}", "answer": f"{model}{n}", **more} for n in ids]


def without(field, rows):
    return [{key: value for key, value in row.items() if key != field} for row in rows]


def brief(pairs):
    return sorted((p.prompt, p.model_a, p.answer_a, p.model_b, p.answer_b) for p in pairs)


def test_answers_are_joined_by_id_and_the_baseline_is_b(write, read):
    base = write("base-1.5.jsonl", answers("b", [1, 2]))
    new = write("new.csv", "id,response\n2.0,n2\n1.0,\n")
    assert brief(read(base, new, baseline="base-1.5")) == [
        ("q1", "new", "", "base-1.5", "b1"),
        ("q2", "new", "n2", "base-1.5", "b2"),
    ]


def test_answers_without_ids_are_joined_by_prompt(write, read):
    x = write("x.jsonl", without("id", answers("x", [1, 2])))
    y = write("y.jsonl", answers("y", [2, 1]))
    assert brief(read(x, y)) == [("q1", "x", "x1", "y", "y1"), ("q2", "x", "x2", "y", "y2")]
    assert {pair.id for pair in read(x, y)} == {"1", "2"}


def test_unmatched_ids_are_named_or_skipped_on_request(write, read, refusal, notes):
    files = write("x.jsonl", answers("x", [1, 2, 3])), write("y.jsonl", answers("y", [3, 1, 4]))
    message = refusal(*files)
    assert "model 'x': has no answer for id '4'" in message
    assert "model 'y': has no answer for id '2'" in message
    assert "--skip-unmatched" in message
    assert [pair.id for pair in read(*files, skip_unmatched=True)] == ["1", "3"]
    assert any("'4'; left out" in note for note in notes)


def test_nothing_shared_is_an_error_even_when_skipping(refusal):
    assert "No prompt" in refusal(answers("x", [1]), answers("y", [2]), skip_unmatched=True)


def test_one_id_with_two_prompts_names_both_lines(write, refusal):
    x = write("x.jsonl", answers("x", [1, 2]))
    y = write("y.jsonl", answers("y", [2], prompt="other") + answers("y", [1]))
    assert refusal(x, y) == f"{y}, line 1: id '2' has a different prompt at {x}, line 2"


def test_a_second_answer_names_both_lines(write, refusal):
    x, y = write("x.jsonl", answers("x", [1, 1])), write("y.jsonl", answers("y", [1]))
    assert f"line 2: a second answer of 'x' for id '1'; the first is at {x}, line 1" in refusal(
        x, y
    )


def test_sides_do_not_depend_on_order_or_on_other_models(write, read):
    x, y, m = (write(f"{name}.jsonl", answers(name, [1, 2])) for name in "xym")
    assert brief(read(x, y, m)) == brief(read(m, y, x))
    assert set(brief(read(y, x))) < set(brief(read(m, x, y)))
    long = [row for name in "ymx" for row in answers(name, [2, 1], model=name)]
    assert brief(read(long)) == brief(read(x, y, m))


def test_files_of_one_name_go_by_their_folders(write, read, tmp_path):
    for name in ("old", "new"):
        write(f"{name}/outputs.jsonl", answers(name, [1]))
    write("run/run.json", "{}")
    write("run/results.jsonl", [{"id": 1}])
    assert brief(read(tmp_path)) == [("q1", "new", "new1", "old", "old1")]


def test_a_model_column_can_be_ignored(write, read, refusal):
    files = [write(f"{name}.jsonl", answers(name, [1], model="same")) for name in "xy"]
    assert "--column model=" in refusal(*files)
    assert brief(read(*files, columns={"model": ""})) == [("q1", "x", "x1", "y", "y1")]


def test_a_wrong_baseline_or_a_lone_model_is_explained(write, refusal):
    x, y = (write(f"{name}.jsonl", answers(name, [1])) for name in "xy")
    assert "'z' is none of the models: 'x', 'y'" in refusal(x, y, baseline="z")
    assert "one model only" in refusal(x)


def test_questions_and_extra_fields_reach_the_pair(read):
    questions = [{"id": 1, "question": "q1", "category": "c", "reference": "r", "level": 3}]
    x = without("prompt", answers("x", [1], seconds=1, host="h"))
    y = without("prompt", answers("y", [1], seconds=2, host="h"))
    (pair,) = read(x, y, questions=questions)
    assert (pair.prompt, pair.stratum, pair.reference) == ("q1", "c", "r")
    assert pair.extra == {"level": 3, "host": "h", "seconds_a": 1, "seconds_b": 2}


def test_a_file_that_is_named_twice_counts_once(write, read, tmp_path):
    asked = write("asked.jsonl", [{"prompt": "q1", "category": "c"}])
    x, y = (write(f"{name}.jsonl", answers(name, [1])) for name in "xy")
    (pair,) = read(x, y, tmp_path, questions=asked)
    assert (pair.id, pair.stratum) == ("1", "c")


def test_a_missing_turn_is_an_error(refusal):
    x, y = ([{"id": 1, "choices": [{"turns": turns}]}] for turns in (["a", "b"], ["a"]))
    message = refusal(x, y, questions=[{"id": 1, "turns": ["q", "more"]}])
    assert message == "table 2, row 1: has 1 replies to the 2 turns of its question"


def test_pairs_and_answers_do_not_mix(refusal):
    pairs = [{"prompt": "q", "answer_a": "a", "answer_b": "b"}]
    assert "do not go with the pairs" in refusal(pairs, answers("x", [1]))


def test_answers_are_not_held_in_memory():
    rows = (
        {"id": n, "model": m, "prompt": f"q{n}", "answer": f"{n}{m}" + "x" * 20_000}
        for m in "abcde"
        for n in range(200)
    )
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_pairs([rows], baseline="a", note=lambda _: None))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 800
    assert peak < 1000 * 20_000 / 5
