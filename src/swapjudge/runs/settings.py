"""Every setting, once. Flags, TOML keys, Python keywords and the reference all come from here."""

import difflib
import json
import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from swapjudge.errors import SettingsError
from swapjudge.report.settings import ReportSettings
from swapjudge.swap import Order

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    if found := re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([smhd]?)\s*", value.lower()):
        return float(found[1]) * _SECONDS[found[2]]
    raise ValueError("give seconds, or a number with a unit, such as 90m or 8h")


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _cluster(value: object) -> object:
    return ("local" if value else None) if isinstance(value, bool) else value


def _rates(value: object) -> object:
    rates = value.split(",") if isinstance(value, str) else value
    if not isinstance(rates, list | tuple) or not 2 <= len(rates) <= 4:
        raise ValueError("give dollars per million tokens as IN,OUT, such as 0.15,0.60")
    return rates


def _assignments(value: object) -> object:
    items = _listed(value)
    if not isinstance(items, list):
        return value
    if not all(isinstance(item, str) and "=" in item for item in items):
        raise ValueError("write it as NAME=VALUE")
    return dict(item.split("=", 1) for item in items)


def _json_assignments(value: object) -> object:
    assigned = _assignments(value)
    if assigned is not value and isinstance(assigned, dict):
        for name, text in assigned.items():
            with suppress(ValueError):
                assigned[name] = json.loads(text)
    return assigned


Seconds = Annotated[float, BeforeValidator(_seconds), Field(gt=0)]
Rates = Annotated[list[Annotated[float, Field(ge=0)]], BeforeValidator(_rates)]
Names = Annotated[list[str], BeforeValidator(_listed)]
Assignments = Annotated[dict[str, str], BeforeValidator(_assignments)]
Positive = Annotated[int, Field(gt=0, lt=10**15)]


def setting(default: Any, description: str, metavar: str | None = None, **bounds: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"metavar": metavar}, **bounds)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class InputSettings(Settings):
    baseline: str | None = setting(
        None,
        "The model that all others face, as B. Without it, every two answer files meet.",
        "NAME",
    )
    questions: Any = setting(None, "The prompts, where the answer files lack them.", "FILE")
    column: Assignments = setting(
        {}, "Read a field from a column of another name, as in answer_a=left.", "FIELD=COLUMN"
    )
    skip_unmatched: bool = setting(False, "Leave out prompts that only one side has answered.")


class JudgeSettings(Settings):
    judge: str | Callable[..., Any] = setting(
        "local",
        "PROVIDER/MODEL, with openai, anthropic, azure, gemini, openrouter, vllm, ollama or "
        "llamacpp; or the embedded judge, as local or local/HUB-ID-OR-FOLDER.",
        "SPEC",
    )
    judge_name: str | None = None  # a function's version; Python only
    base_url: Names = setting(
        [], "A compatible server; a key is then optional. Repeat it for replicas.", "URL"
    )
    prompt: str | Path | None = setting(
        None, "default, verdict, graded, json, token, dutch, or a prompt file.", "NAME|FILE"
    )
    criteria: str | Path | None = setting(
        None, "What to judge by: a text, or its file.", "TEXT|FILE"
    )
    examples: Any = setting(None, "Labelled pairs, shown to the judge as examples.", "FILE")
    verdict_pattern: str | None = setting(
        None, "A regular expression with the groups first, second and perhaps tie.", "REGEX"
    )
    max_tokens: Positive | None = setting(
        None, "The output cap, reasoning included. Raising it resends truncated calls.", "N"
    )
    temperature: float | None = setting(
        None, "Without it: 0 wherever the model accepts that.", "T", ge=0
    )
    param: Annotated[dict[str, JsonValue], BeforeValidator(_json_assignments)] = setting(
        {}, "Another request parameter, as in reasoning_effort=low.", "NAME=JSON"
    )
    price: Rates | None = setting(
        None,
        "Dollars per million tokens, in place of the listed price. Cache reads and cache writes "
        "may follow. The run folder remembers it.",
        "IN,OUT",
    )


class SendSettings(Settings):
    out: Path | None = setting(None, "The run folder. The same command resumes in it.", "RUN")
    budget: float | None = setting(
        None, "A hard cap in dollars for the run folder's whole life.", "USD", ge=0
    )
    max_time: Seconds | None = setting(None, "Stop sending after this long, such as 8h.", "TIME")
    concurrency: Positive | None = setting(
        None, "The most calls in flight. Without it: 64, or fewer for a local judge.", "N"
    )
    rpm: float | None = setting(None, "Requests a minute for each endpoint.", "N", gt=0)
    tpm: float | None = setting(None, "Tokens a minute for each endpoint.", "N", gt=0)
    timeout: Seconds | None = setting(
        None, "The deadline of a whole request. Without it: 300 s over HTTP.", "TIME"
    )
    retries: int = setting(6, "Further attempts for a call that may yet succeed.", "N", ge=0)
    max_outage: Seconds = setting(3600, "How long to wait for a provider that is down.", "TIME")
    retry_failed: bool = setting(False, "Send failed and unusable calls again.")
    batch: bool = setting(
        False, "Use OpenAI's or Anthropic's batch API: half the price, and up to 24 hours."
    )
    no_wait: bool = setting(False, "Submit the batches and exit. The same command collects them.")
    cancel_batches: bool = setting(
        False, "Cancel the open batches, keep what they finished, and send nothing."
    )
    batch_id: Assignments = setting(
        {}, "When asked what became of a batch: its id at the provider, or none.", "TAG=ID"
    )
    ray: Annotated[str | None, BeforeValidator(_cluster)] = setting(
        None,
        "Run the embedded judge on this Ray cluster, or without an address on a local one.",
        "[ADDRESS]",
    )
    ray_cpus: Positive | None = setting(
        None, "CPUs for each Ray worker. Without it: those of the smallest node.", "N"
    )
    seed: int | None = setting(
        None, "Decides the order of work and of sides. Without it: the folder's, or 0.", "N"
    )
    quiet: bool = setting(False, "Show no progress or notes.")


class SampleSettings(Settings):
    order: Order = setting(
        "both", "Both orders; one seeded order for each prompt; or A always first."
    )
    swap_share: float = setting(
        0.0, "With one order: also swap this share, to correct the bias.", "F", ge=0, le=1
    )
    limit: Positive | None = setting(
        None, "Judge a fair sample of this many pairs, which the full run reuses.", "N"
    )


class JobSettings(ReportSettings, SendSettings, JudgeSettings):
    """What every job that sends calls is given."""


class RunSettings(SampleSettings, JobSettings, InputSettings):
    pass


S = TypeVar("S", bound=BaseModel)


def validated(model: type[S], given: Mapping[str, Any]) -> S:
    """Settings from keywords or flags, over those in the TOML file that `config` names."""
    given = {name: value for name, value in given.items() if value is not None}
    if config := given.pop("config", None):
        given = _read_config(Path(config)) | given
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = {
            str(problem["loc"][0] if problem["loc"] else ""): problem for problem in error.errors()
        }
        lines = [_explained(model, name, problem) for name, problem in problems.items()]
        raise SettingsError("\n".join(lines)) from None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _read_config(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {error}") from None
    return {name.lower().replace("-", "_"): value for name, value in stored.items()}


def _explained(model: type[BaseModel], name: str, problem: Mapping[str, Any]) -> str:
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name, model.model_fields, n=1)
        return f"There is no setting {name!r}." + (f" Did you mean {close[0]!r}?" if close else "")
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{flag(name)} is {problem['input']!r}: {cause}." if name else cause
