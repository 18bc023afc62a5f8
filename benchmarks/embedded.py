"""The embedded judge beside one plain forward pass at a time, on the same model and prompts."""

import argparse
import asyncio
import time
from pathlib import Path

import numpy as np
import orjson
from ctranslate2 import Generator

from swapjudge.calls import Question
from swapjudge.judges.local.cache import ready_folder
from swapjudge.judges.local.chat import Chat
from swapjudge.judges.local.judge import DEFAULT_MODEL, LocalJudge
from swapjudge.prompts.prompt import Prompt
from swapjudge.prompts.spec import load_prompt

EXAMPLES = Path(__file__).parents[1] / "examples" / "pairs.jsonl"
PAIRS_IN_FLIGHT = 8


def questions_in(file: Path) -> list[Question]:
    prompt = Prompt(load_prompt("local"))
    pairs = map(orjson.loads, file.read_bytes().splitlines())
    return [
        prompt.question(pair["prompt"], (pair[first], pair[second]))
        for pair in pairs
        for first, second in (("answer_a", "answer_b"), ("answer_b", "answer_a"))
    ]


def ask_plainly(generator: Generator, chat: Chat, question: Question) -> str:
    encoded = chat.encode(question)
    logits = generator.forward_batch([encoded.tokens])
    return question.form.labels[np.asarray(logits)[0, -1, encoded.label_ids].argmax()]


async def measure(model: str, threads: int | None, questions: list[Question]) -> None:
    folder = await ready_folder(model)
    generator = Generator(str(folder), compute_type="int8", intra_threads=threads or 0)
    chat, judge = Chat(folder), LocalJudge(model, threads=threads)
    plain_seconds = judge_seconds = 0.0
    tokens = same = 0
    async with judge.open():
        ask_plainly(generator, chat, questions[0])  # warm both up
        await judge.ask(questions[0])
        # The two take turns, so that a change in the machine's load falls on both.
        for start in range(0, len(questions), 2 * PAIRS_IN_FLIGHT):
            block = questions[start : start + 2 * PAIRS_IN_FLIGHT]
            began = time.perf_counter()
            picks = [ask_plainly(generator, chat, question) for question in block]
            between = time.perf_counter()
            replies = await asyncio.gather(*map(judge.ask, block))
            judge_seconds += time.perf_counter() - between
            plain_seconds += between - began
            tokens += sum(reply.usage.input for reply in replies)
            same += sum(reply.text == pick for reply, pick in zip(replies, picks, strict=True))
    calls = len(questions)
    print(f"{model}: {calls} calls of {tokens / calls:.0f} tokens, {same} with the same pick")
    print(f"one plain call at a time  {calls / plain_seconds:6.2f} calls/s")
    print(f"the embedded judge        {calls / judge_seconds:6.2f} calls/s")
    print(f"ratio                     {plain_seconds / judge_seconds:6.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--pairs", type=Path, default=EXAMPLES, help="a JSONL file of pairs")
    given = parser.parse_args()
    asyncio.run(measure(given.model, given.threads, questions_in(given.pairs)))
