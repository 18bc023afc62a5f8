"""Pairwise LLM-as-a-judge evaluation that measures position bias and takes it out."""

# ruff: noqa: F403, F405 - type checkers find the names of __all__ in api.py

from importlib import import_module
from typing import TYPE_CHECKING, Any

from swapjudge.errors import InputError, SettingsError, SwapjudgeError

if TYPE_CHECKING:
    from swapjudge.api import *

__all__ = [
    "BestOfDryRun",
    "BestOfSummary",
    "ChoicesSummary",
    "Diff",
    "DryRun",
    "Estimate",
    "GenerateDryRun",
    "GenerateSummary",
    "InputError",
    "PairResult",
    "Plan",
    "ProbeSummary",
    "RankDryRun",
    "RankSummary",
    "Result",
    "ScreenDryRun",
    "ScreenSummary",
    "SettingsError",
    "Summary",
    "SwapjudgeError",
    "Trend",
    "arun",
    "ascreen",
    "best_of",
    "choices",
    "diff",
    "dry_run",
    "export",
    "generate",
    "import_run",
    "label",
    "load",
    "plan",
    "probe",
    "rank",
    "run",
    "screen",
    "trend",
]


def __getattr__(name: str) -> Any:
    # On first use, so that `swapjudge --help` does not wait for numpy and aiohttp.
    if name not in __all__:
        raise AttributeError(f"module 'swapjudge' has no attribute {name!r}")
    return getattr(import_module("swapjudge.api"), name)


def __dir__() -> list[str]:
    return __all__
