"""What becomes an answer, what is kept apart, and what a higher output cap sends again."""

import pytest
from generate.models import PROMPTS, TWO_TURNS, answering, completion, long_for, said
from support import read_rows

import swapjudge
from swapjudge.jobs.generate.job import GenerateJob
from swapjudge.prompts.thinking import split_thinking
from swapjudge.runner.offline import replayed_job
from swapjudge.store.folder import RunFolder
from swapjudge.testing import Fault, Response


def rows_of(folder):
    with replayed_job(GenerateJob, RunFolder(folder)) as job:
        return list(job.rows())


def test_no_error_refusal_or_empty_reply_becomes_an_answer(generate, provider, written, out):
    faults = [
        Fault.REFUSAL,
        completion("Half of an ans", "content_filter"),
        " \n",
        "<think>Only this.</think>",
        Fault.CONTENT_FILTER,
        Fault.CONTEXT_OVERFLOW,
        Fault.SERVER_ERROR,
    ]
    by_prompt = {row["prompt"]: fault for row, fault in zip(PROMPTS, faults, strict=False)}
    provider.script = lambda request: by_prompt.get(request.text) or answering(request)
    result = generate(PROMPTS, retries=0)
    assert list(written()) == ["7"]
    statuses = ["refused"] * 2 + ["empty"] * 2 + ["failed"] * 2 + ["pending", "answered"]
    assert [row.status for row in rows_of(out)] == statuses
    assert "1 of 8 prompts (2 refused, 2 empty, 2 failed, 1 pending)" in str(result)
    assert result.exit_status == 3

    provider.script = answering
    assert generate(PROMPTS).summary.answers.written == 2
    assert generate(PROMPTS, retry_failed=True).summary.answers.written == 8
    assert written()["7"]["answer"].endswith("Try 1.")


def test_a_conversation_ends_at_a_turn_without_an_answer(generate, provider, written):
    def script(request):
        fails = (said(request)[0][1], request.text) in [
            ("Question 0?",) * 2,
            ("Question 1?", "Why?"),
        ]
        return Fault.REFUSAL if fails else answering(request)

    provider.script = script
    assert generate(TWO_TURNS).summary.answers.refused == 2
    assert (list(written()), provider.stats.billed) == (["2"], 5)


def test_a_model_that_never_answers_stops_the_run(generate, provider):
    provider.reasoning_tokens = 50
    rows = [{"prompt": f"Question {n}?"} for n in range(60)]
    result = generate(rows, max_tokens=20, concurrency=2)
    assert (result.exit_status, result.summary.answers.written) == (2, 0)
    assert "held no answer" in result.summary.reason
    assert "raise --max-tokens" in result.summary.reason
    assert provider.stats.billed < 25
    assert generate(rows, max_tokens=100).summary.answers.written == 60


@pytest.mark.parametrize(
    "reply",
    [
        completion("Four.", reasoning_content="Add them."),
        completion("Four.", reasoning="Add them."),
        completion("<think>\nAdd them.\n</think>\n\nFour."),
        completion(
            [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Add them."}]},
                {"type": "thinking", "thinking": 7},
                {"type": "text", "text": "Four."},
            ]
        ),
    ],
)
def test_reasoning_is_kept_apart(generate, provider, out, reply):
    provider.script = lambda request: reply
    assert generate(PROMPTS[:1]).summary.answers.with_reasoning == 1
    (row,) = rows_of(out)
    assert (row.prompt, row.answer, row.reasoning) == ("Question 0?", "Four.", "Add them.")
    assert "Add them" not in (out / "answers.jsonl").read_text()
    assert read_rows(out / "results.jsonl")[0]["calls"][0]["reasoning"] == "Add them."


def test_anthropics_thinking_is_kept_apart(generate, provider, out):
    provider.reasoning_tokens = 5
    generate(PROMPTS[:1], model="anthropic/sim")
    (row,) = rows_of(out)
    assert (row.answer, row.reasoning) == ("sim on Question 0? Try 1.", "Let me see.")


def test_a_key_that_reasoning_repeats_reaches_no_file(generate, provider, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "made-up-key-0123456789")
    provider.script = lambda request: completion("Four.", reasoning=f"I was sent {key}.")
    generate(PROMPTS[:1])
    assert rows_of(out)[0].reasoning == "I was sent [key]."
    assert not [path for path in out.rglob("*.*") if key.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Add.\n</think>\nFour.", ("Add.", "Four.")),
        ("<think>Add, and", ("Add, and", "")),
        ("[THINK]Add.[/THINK]Four.", ("Add.", "Four.")),
        ("<think>Add.</think>Use <thought>x</thought>.", ("Add.", "Use <thought>x</thought>.")),
        ("analysisAdd.assistantfinalFour.", ("Add.", "Four.")),
        ("<think>Add.</think><|START_RESPONSE|>Four.<|END_RESPONSE|>", ("Add.", "Four.")),
        ("Write:\n<think>\nyour plan\n</think>\nand go on.", None),
        ("```python\ntext.split(\n</think>\n```", None),
        ("End with </reasoning>\nand go on.", None),
        ("Close it with </think> as shown.", None),
        ("It ends at </think>, as usual.", None),
        ("Add. </think> Four.", ("Add.", "Four.")),
        ("  <b>Four.</b>\n", None),
    ],
)
def test_only_the_reasoning_that_opens_a_reply_is_taken_out(text, parts):
    assert split_thinking(text) == (parts or ("", text))


def test_a_higher_cap_asks_again_for_only_the_cut_off(generate, provider, written):
    provider.script = long_for("Question 2?", "Question 5?")
    summary = generate(PROMPTS, max_tokens=20).summary
    assert [name for name, row in written().items() if row["cut_off"]] == ["2", "5"]
    assert written()["2"]["answer"].startswith("sim on Question 2? Try 1. And more.")
    assert (summary.status, summary.answers.written, summary.answers.cut_off) == ("complete", 8, 2)
    assert "cap of 20 tokens cut off 2 answers" in summary.warnings[0]
    generate(PROMPTS, max_tokens=20, retry_failed=True)
    assert provider.stats.billed == 8

    dry = generate(PROMPTS, how=swapjudge.dry_run, command="generate", max_tokens=200)
    before, summary = provider.stats.usd, generate(PROMPTS, max_tokens=200).summary
    assert (dry.calls, provider.stats.billed, summary.answers.cut_off) == (2, 10, 0)
    assert dry.usd[0] < provider.stats.usd - before < dry.usd[1]
    assert written()["2"]["answer"].count("And more.") == 40
    assert not summary.warnings


def test_many_cut_off_answers_neither_stop_the_run_nor_are_paid_twice(generate, provider):
    rows = [{"prompt": f"Question {n}?"} for n in range(40)]
    assert generate(rows, max_tokens=2, concurrency=2).summary.answers.cut_off == 40
    assert provider.stats.billed == 40


def test_a_new_first_turn_gets_a_new_second(generate, provider, written):
    provider.script = long_for("Question 1?")
    assert generate(TWO_TURNS, max_tokens=20).summary.answers.cut_off == 1
    assert generate(TWO_TURNS, how=swapjudge.dry_run, command="generate").calls == 2
    generate(TWO_TURNS)
    assert provider.stats.billed == 8
    assert said(provider.requests[-1])[1] == ("assistant", written()["1"]["answer"][0])


def test_a_cut_off_answer_outlasts_a_refusal_of_the_longer(generate, provider, written):
    generate(PROMPTS[:1], max_tokens=3)
    provider.script = lambda request: Fault.REFUSAL
    generate(PROMPTS[:1])
    assert (written()["0"]["answer"], written()["0"]["cut_off"]) == ("sim on Quest", True)


@pytest.mark.parametrize("fault", [Fault.REFUSAL, Fault.CONTEXT_OVERFLOW])
def test_a_higher_cap_that_brought_nothing_is_not_said_to_have_cut(generate, provider, fault):
    generate(PROMPTS[:1], max_tokens=3)
    provider.script = lambda request: fault
    (warning,) = generate(PROMPTS[:1], max_tokens=5000).summary.warnings
    assert warning.startswith("An earlier limit cut off 1 answer")
    provider.script = answering
    assert generate(PROMPTS[:1], max_tokens=500, retry_failed=True).summary.answers.cut_off == 0


def test_a_higher_cap_that_the_budget_forbids_is_not_said_to_have_cut(generate):
    generate(PROMPTS[:1], max_tokens=3)
    summary = generate(PROMPTS[:1], max_tokens=5000, budget=0.001).summary
    assert summary.warnings[0].startswith("An earlier, lower cap cut off 1 answer")
    assert "swapjudge run" not in " ".join(summary.sentences)


def test_an_answer_that_the_servers_context_cut_is_sent_again_on_request(generate, provider):
    provider.script = lambda request: completion("So far", "length", output=300)
    assert "server's own limit cut off 1 answer" in generate(PROMPTS[:1]).summary.warnings[0]
    provider.script = answering
    assert generate(PROMPTS[:1]).summary.answers.cut_off == 1
    assert generate(PROMPTS[:1], retry_failed=True).summary.answers.cut_off == 0


def test_a_model_with_a_lower_limit_gets_all_that_it_allows(generate, provider):
    refusal = "max_tokens is too large: 8192. This model supports at most 4096 completion tokens."

    def script(request):
        is_over = request.body["max_tokens"] > 4096
        return Response(400, {"error": {"message": refusal}}) if is_over else answering(request)

    provider.script = script
    assert generate(PROMPTS, concurrency=1).summary.answers.written == 8
    caps = [request.body["max_tokens"] for request in provider.requests]
    assert [cap for cap in caps if cap != 8192] == [4096] * 8


@pytest.mark.parametrize(("old", "new", "reused"), [(20, 20, 8), (20, 200, 7), (200, 20, 7)])
def test_reuse_takes_only_what_this_cap_would_give(generate, provider, tmp_path, old, new, reused):
    provider.script = long_for("Question 2?")
    generate(PROMPTS, max_tokens=old, out=tmp_path / "old")
    summary = generate(PROMPTS, max_tokens=new, reuse=tmp_path / "old").summary
    assert (summary.cost.reused, summary.answers.cut_off) == (reused, new == 20)
    assert generate(PROMPTS, max_tokens=400).summary.answers.cut_off == 0
