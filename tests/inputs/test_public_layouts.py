import json

import pytest


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.fixture
def formats(public_data):
    return public_data / "formats"


def test_llmbar_keeps_its_texts_and_labels(public_data, read):
    files = sorted((public_data / "llmbar").glob("LLMBar_*.json"))
    rows = [row for file in files for row in json.loads(file.read_bytes())]
    pairs = read(*files)
    assert len(pairs) == 419
    assert [(p.prompt, p.answer_a, p.answer_b, p.label) for p in pairs] == [
        (r["input"], r["output_1"], r["output_2"], "ab"[r["label"] - 1]) for r in rows
    ]


@pytest.mark.parametrize("name", ["dpo_en_demo.json", "dpo_zh_demo.json"])
def test_the_chosen_answer_is_a_and_wins(formats, read, name):
    path = formats / "dpo_llama_factory" / name
    for pair, row in zip(read(path), json.loads(path.read_bytes()), strict=True):
        assert (pair.answer_a, pair.answer_b) == (row["chosen"]["value"], row["rejected"]["value"])
        assert pair.label == "a"
        shown = [m["content"] for m in pair.prompt] if row["conversations"][1:] else [pair.prompt]
        assert shown == [message["value"] for message in row["conversations"]]


def test_alpaca_eval_outputs_are_joined_by_instruction(formats, read):
    folder = formats / "alpaca_eval"
    pairs = read(*folder.glob("*/model_outputs.json"), baseline="gpt4_1106_preview")
    annotations = json.loads((folder / "claude-2.1" / "annotations.json").read_bytes())
    assert {(p.prompt, p.model_a, p.answer_a, p.answer_b, p.stratum) for p in pairs} == {
        (r["instruction"], r["generator_2"], r["output_2"], r["output_1"], r["dataset"])
        for r in annotations
    }
    assert read(folder, baseline="gpt4_1106_preview") == pairs


def test_mt_bench_gives_a_pair_a_turn_with_each_sides_own_history(formats, read):
    folder = formats / "mt_bench"
    pairs = read(folder, baseline="gpt-3.5-turbo")
    assert len(pairs) == 2 * 80 * 2
    assert len({pair.prompt_id for pair in pairs}) == 80

    def row(name):
        return next(row for row in lines(folder / name) if row["question_id"] == 101)

    asked = row("question.jsonl")["turns"]

    def history(name):
        first, second = row(name)["choices"][0]["turns"]
        turns = [("assistant", first), ("user", asked[1]), ("assistant", second)]
        return [{"role": role, "content": content} for role, content in turns]

    one, two = (p for p in pairs if p.id[:4] == "101:" and p.model_a.startswith("Qwen/"))
    assert (one.prompt, two.prompt, two.stratum) == (asked[0], asked[0], "reasoning")
    assert two.answer_a == history("model_answer/Qwen__Qwen2-7B-Instruct.jsonl")
    assert two.answer_b == history("model_answer/gpt-3.5-turbo.jsonl")
    assert two.reference == history("reference_answer/gpt-4.jsonl")
    assert (one.answer_a, one.reference) == (
        two.answer_a[0]["content"],
        two.reference[0]["content"],
    )


def test_mt_bench_answers_need_the_questions(formats, read, refusal):
    folder = formats / "mt_bench"
    assert "--questions" in refusal(folder / "model_answer")
    pairs = read(folder / "model_answer", questions=folder / "question.jsonl")
    assert len(pairs) == 3 * 80 * 2
    assert {p.reference for p in pairs if p.id == "101:1"} == {"You are in second place."}


def test_both_shapes_of_arena_hard_give_the_same_pairs(formats, read):
    def texts(shape):
        pairs = read(formats / f"arena_hard_v0.1_{shape}_shape", baseline="gpt-4-0314")
        return {(p.id, p.model_a, p.prompt, p.answer_a, p.answer_b, p.stratum) for p in pairs}

    assert len(texts(2024)) == 2 * 42
    assert texts(2024) == texts(2025)


def test_arena_hard_two_reads_with_and_without_its_questions(formats, read):
    folder = formats / "arena_hard_v2.0"
    alone = read(folder / "model_answer")
    asked = read(folder / "model_answer", questions=folder / "question.jsonl")
    rows = lines(folder / "model_answer" / "sky-t1-32b.jsonl")
    expected = {(row["uid"], row["messages"][-1]["content"]["answer"]) for row in rows}
    assert {(p.id, p.answer_b) for p in alone} == {(p.id, p.answer_b) for p in asked} == expected
    assert all(pair.stratum for pair in asked)


@pytest.mark.parametrize(
    "name",
    [
        "formats/mt_bench_judgments/gpt-4_pair.jsonl",
        "formats/alpaca_eval/claude-2.1/annotations.json",
        "formats/arena_hard_v0.1_2024_shape/battles.jsonl",
        "llmbar/replies.jsonl.gz",
    ],
)
def test_judgments_are_sent_to_import(public_data, refusal, name):
    assert "swapjudge import" in refusal(public_data / name)
