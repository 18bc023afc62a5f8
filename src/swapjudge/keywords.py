"""The keywords of the Python functions, for editors and type checkers.

The settings models define and check them, and a test keeps the two alike. None means not given.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from swapjudge.inputs.rows import Source
from swapjudge.swap import Order, Policy

PathLike = str | os.PathLike[str]
_Texts = str | Sequence[str] | None
_Assignments = Mapping[str, Any] | _Texts  # or written as NAME=VALUE
_LabelMap = Mapping[Any, str] | _Texts
_Seconds = float | str | None  # or with a unit, such as "8h"
_Price = Sequence[float] | str | None
_Judge = str | Callable[..., Any] | None


class _Config(TypedDict, total=False):
    config: PathLike | None


class _Gates(_Config, total=False):
    all: bool | None
    check: bool | None
    min_judged: float | None


class _WinRates(_Gates, total=False):
    on_flip: Policy | None
    style_control: bool | None
    min_consistency: float | None
    require_better: bool | None
    margin: float | None
    calibration_method: Literal["auto", "platt", "isotonic"] | None
    min_labels: int | None


class ReportKeywords(_WinRates, total=False):
    by: str | None
    stratum_margin: float | None
    calibration: PathLike | None


class LoadKeywords(ReportKeywords, total=False):
    out: PathLike | None
    figures_only: PathLike | None
    labels: PathLike | Sequence[PathLike] | None


class _AnyRun(_Gates, total=False):
    """Of every command that makes a run folder."""

    column: _Assignments
    prompt: str | Path | None
    verdict_pattern: str | None
    quiet: bool | None


class _Calling(_Config, total=False):
    """Of every command that makes calls."""

    base_url: _Texts
    header: _Assignments
    max_tokens: int | None
    temperature: float | None
    param: _Assignments
    price: _Price
    reuse: PathLike | Sequence[PathLike] | None
    budget: float | None
    max_time: _Seconds
    concurrency: int | None
    rpm: float | None
    tpm: float | None
    timeout: _Seconds
    retries: int | None
    max_outage: _Seconds
    retry_failed: bool | None
    batch: bool | None
    no_wait: bool | None
    cancel_batches: bool | None
    batch_id: _Assignments
    seed: int | None


class _Sending(_AnyRun, _Calling, total=False):
    """Of every command that calls a judge."""

    judge: _Judge
    judge_name: str | None
    criteria: str | Path | None
    show: _Texts
    ray: str | bool | None
    ray_cpus: int | None


class GenerateKeywords(_Calling, total=False):
    model: _Judge
    name: str | None
    system: str | Path | None
    samples: int | None
    column: _Assignments
    limit: int | None
    quiet: bool | None
    all: bool | None


class _Pairs(_Sending, total=False):
    examples: Source | None
    baseline: str | None
    questions: Source | None
    label_map: _LabelMap
    strip_thinking: bool | None
    skip_unmatched: bool | None


class RunKeywords(_Pairs, ReportKeywords, total=False):
    judges: str | Sequence[str | Callable[..., Any] | Mapping[str, Any]] | None
    criterion: _Assignments
    order: Order | None
    swap_share: float | None
    limit: int | None
    sample: int | None
    until_clear: bool | None
    level: float | None


class ScreenKeywords(_Pairs, _WinRates, total=False):
    top_k: int | None
    validate: int | None
    full_pass: bool | None
    max_calls: int | None
    screen_judge: _Judge
    screen_judge_name: str | None
    screen_prompt: str | Path | None
    screen_base_url: _Texts
    screen_price: _Price


class RankKeywords(_Sending, total=False):
    examples: Source | None
    questions: Source | None
    strip_thinking: bool | None
    max_calls: int | None
    min_consistency: float | None


class BestOfKeywords(_Sending, total=False):
    examples: Source | None
    strip_thinking: bool | None
    limit: int | None
    min_consistency: float | None


class ProbeKeywords(_Sending, total=False):
    examples: Source | None
    kind: _Texts
    language: _Texts


class ChoicesKeywords(_Sending, total=False):
    options: _Texts
    order: Literal["reversed", "rotations"] | None
    limit: int | None
    min_consistency: float | None


class ImportKeywords(_AnyRun, ReportKeywords, total=False):
    where: _Texts
    label_map: _LabelMap
    baseline: str | None
    judge: str | None
    order: Literal["auto", "random", "fixed"] | None
    recorded_verdicts: bool | None


class ExportKeywords(_Config, total=False):
    format: Literal["csv", "battles", "dpo", "best"] | None
    out: PathLike | None
    on_flip: Policy | None
    quiet: bool | None


class LabelKeywords(_Config, total=False):
    sample: int | None
    out: PathLike | None
    quiet: bool | None


class DiffKeywords(_Config, total=False):
    on_flip: Policy | None
    check: bool | None
    all: bool | None
    out: PathLike | None


class PlanKeywords(_Config, total=False):
    difference: float | None
    pairs: int | None
    pilot: PathLike | None
    consistency: float | None
    alpha: float | None
    power: float | None
    cost_per_call: float | None
