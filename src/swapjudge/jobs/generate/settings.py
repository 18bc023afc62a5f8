"""The settings of `swapjudge generate`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from swapjudge.fields import (
    Assignments,
    Positive,
    Seconds,
    column_setting,
    limit_setting,
    setting,
)
from swapjudge.report.settings import ReportSettings
from swapjudge.setup.prompt import PromptSettings
from swapjudge.setup.settings import JobSettings

MAX_SAMPLES = 1000
SERVER = ("base_url", "header", "temperature", "param", "max_tokens", "price")
"""The settings that only a served model takes."""
_OF_A_JUDGE = ("judge", "judge_name", "ray", "ray_cpus", *PromptSettings.model_fields)


class GenerateSettings(JobSettings):
    unused = frozenset({*_OF_A_JUDGE, *ReportSettings.model_fields} - {"all"})

    model: str | Callable[..., Any] | None = setting(
        None,
        "PROVIDER/MODEL, with openai, anthropic, azure, gemini, openrouter, deepseek, groq, xai, "
        "mistral, together, vllm, ollama or llamacpp.",
        "SPEC",
    )
    name: str | None = setting(
        None, "What reports call this model. Without it: the folder's last, or MODEL.", "NAME"
    )
    system: str | Path | None = setting(
        None,
        "A system prompt for every call, or its file. It counts as part of the model, and so "
        "stays out of answers.jsonl.",
        "TEXT|FILE",
    )
    samples: int = setting(
        1,
        "Answers to each prompt, each from a call of its own. Raising it pays only for the new.",
        "N",
        ge=1,
        le=MAX_SAMPLES,
    )
    temperature: float | None = setting(None, "Without it: the model's own default.", "T", ge=0)
    max_tokens: Positive | None = setting(
        None,
        "The output cap, reasoning included. Without it: 8,192. Raising it asks again for only "
        "the answers that were cut off.",
        "N",
    )
    column: Assignments = column_setting("prompt=task")
    limit: Positive | None = limit_setting("prompts", "Answer")
    concurrency: Positive | None = setting(
        None, "The most calls in flight. Without it: 64, or fewer for a local server.", "N"
    )
    timeout: Seconds | None = setting(
        None,
        "The deadline of a whole request. Without it: a second for every 8 tokens of the output "
        "cap, and at least 300 s.",
        "TIME",
    )
    retry_failed: bool = setting(False, "Ask again where a call failed or brought no answer.")
    seed: int | None = setting(
        None, "Decides the order of work. Without it: the folder's, or 0.", "N"
    )
    all: bool = setting(False, "Show every kind of problem. summary.json always has them.")
