"""Pairwise LLM-as-a-judge evaluation that measures position bias and takes it out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from swapjudge.errors import InputError, SettingsError, SwapjudgeError

if TYPE_CHECKING:
    from swapjudge.api import (
        DryRun,
        Estimate,
        PairResult,
        Result,
        Summary,
        arun,
        dry_run,
        load,
        run,
    )

__all__ = [
    "DryRun",
    "Estimate",
    "InputError",
    "PairResult",
    "Result",
    "SettingsError",
    "Summary",
    "SwapjudgeError",
    "arun",
    "dry_run",
    "load",
    "run",
]


def __getattr__(name: str) -> Any:
    # On first use, so that `swapjudge --help` does not wait for numpy and aiohttp.
    if name not in __all__:
        raise AttributeError(f"module 'swapjudge' has no attribute {name!r}")
    return getattr(import_module("swapjudge.api"), name)


def __dir__() -> list[str]:
    return __all__
