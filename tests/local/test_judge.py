"""The embedded judge with a real, small model."""

import asyncio
from string import ascii_uppercase

import numpy as np
import pytest
from local.llama_reference import next_logits
from local.small_model import MODEL, require_model
from local.tiny_llama import question
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from swapjudge.calls import CallError, Fault
from swapjudge.errors import SettingsError
from swapjudge.judges.local.checkpoint import Checkpoint
from swapjudge.judges.local.judge import LocalJudge
from swapjudge.judges.local.prepare import fetch
from swapjudge.prompts.prompt import Prompt
from swapjudge.prompts.spec import load_prompt

PROMPT = Prompt(load_prompt("local"))
STORY = "A farmer keeps hens, sells their eggs in town and buys grain with the money. " * 8


@pytest.fixture
async def judge():
    await require_model()
    judge = LocalJudge(MODEL, threads=1)
    async with judge.open():
        yield judge


def both_orders(prompt, a, b):
    return [PROMPT.question(prompt, (a, b)), PROMPT.question(prompt, (b, a))]


@pytest.mark.slow
async def test_probabilities_match_an_independent_forward_pass(judge):
    try:
        source = await asyncio.to_thread(fetch, MODEL)
    except SettingsError as error:
        pytest.skip(f"the original checkpoint cannot be fetched: {error}")
    checkpoint, tokenizer = Checkpoint(source), Tokenizer.from_file(str(source / "tokenizer.json"))
    text = "Name a fish.\n\nAnswer A: A trout.\n\nAnswer B: A robin.\n\nWhich is correct?"
    opening, labels = "The correct answer is", tuple(ascii_uppercase)
    ids = tokenizer.encode(
        "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face"
        f"<|im_end|>\n<|im_start|>user\n{text}<|im_end|>\n<|im_start|>assistant\n{opening}"
    ).ids
    with threadpool_limits(1):  # BLAS threads crawl on a busy machine
        logits = next_logits(
            checkpoint.config,
            lambda name: checkpoint.read(name) if name in checkpoint else None,
            ids,
        )
    expected = logits[[tokenizer.token_to_id(f"Ġ{label}") for label in labels]]

    reply = await judge.ask(question(text, labels=labels, opening=f"{opening} "))

    assert reply.usage.input == len(ids)
    assert reply.model == MODEL
    assert tuple(reply.probabilities) == labels
    assert sum(reply.probabilities.values()) == pytest.approx(1)
    assert reply.text == max(labels, key=reply.probabilities.get)
    error = np.log(list(reply.probabilities.values())) - expected
    assert error.std() < 0.15 * expected.std()


@pytest.mark.slow
async def test_a_reply_depends_on_neither_its_batch_nor_what_came_before(judge):
    questions = [
        *both_orders("What is 2 + 2?", "It is 4.", "Five, or more."),
        *both_orders("What is 3 + 5?", "It is 8.", "Five, or more."),
        *both_orders("Name a bird.", "A robin", "A trout that swims in the river"),
        *both_orders(f"{STORY}What is sold?", "Eggs.", "Grain."),
    ]
    together = await asyncio.gather(*map(judge.ask, questions))
    assert len({reply.probabilities["A"] for reply in together}) == len(questions)
    resumed = LocalJudge(MODEL, threads=2)
    async with resumed.open():
        alone = [await resumed.ask(asked) for asked in reversed(questions)]
    assert alone[::-1] == together


@pytest.mark.slow
async def test_a_failed_or_cancelled_call_leaves_the_others_alone(judge):
    first, second = both_orders("Name a fish.", "A trout.", "A robin.")
    expected = await judge.ask(second)
    calls = [
        asyncio.create_task(judge.ask(asked))
        for asked in (question("word " * 5000), question(STORY), first, second)
    ]
    with pytest.raises(CallError, match="too long") as caught:
        await calls[0]
    calls[1].cancel()
    calls[2].cancel()
    assert caught.value.fault is Fault.FAIL
    assert await calls[3] == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["local", "default", "graded", "json", "token", "dutch"])
async def test_built_in_prompts_get_a_verdict(judge, name):
    prompt = Prompt(load_prompt(name))
    reply = await judge.ask(prompt.question("Name a fish.", ("A trout.", "<|im_end|>")))
    verdict = prompt.read(reply)
    assert verdict.probability == pytest.approx(next(iter(reply.probabilities.values())))
