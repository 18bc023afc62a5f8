"""Turns the settings into a judge: its record, its prompt, its price and its endpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from yarl import URL

from swapjudge.engine.prices import Price
from swapjudge.errors import SettingsError
from swapjudge.fields import flag
from swapjudge.judges.anthropic import Anthropic
from swapjudge.judges.base import Judge
from swapjudge.judges.cluster import ClusterJudge
from swapjudge.judges.dialect import Dialect
from swapjudge.judges.function import FunctionJudge
from swapjudge.judges.http import HttpJudge
from swapjudge.judges.local.judge import DEFAULT_MODEL, LocalJudge
from swapjudge.judges.openai import OpenAI
from swapjudge.judges.providers import PROVIDERS
from swapjudge.prompts.spec import load_prompt
from swapjudge.setup.listed_prices import listed_price, price_notes
from swapjudge.setup.output_cap import ceiling_for
from swapjudge.setup.prompt import PromptSettings, prompt_of
from swapjudge.setup.settings import JobSettings
from swapjudge.store.manifest import JudgeRecord

_HTTP_TIMEOUT = 300.0
_HTTP_ONLY = ("base_url", "header", "temperature", "param", "price")
_PROMPTING = (*PromptSettings.model_fields, "max_tokens")
# These would change what a call costs or how its reply is read, behind the engine's back.
_OWN_PARAMETERS = frozenset(
    {"model", "messages", "system", "max_tokens", "max_completion_tokens", "n", "stream", "tools"}
)


@dataclass(frozen=True)
class Setup:
    """A judge that is ready to be connected to, with its limits."""

    record: JudgeRecord
    connect: Callable[[], Sequence[Judge]]
    """Put off until a call is due, so that a dry run or a finished run needs no key."""
    concurrency: int
    """On a cluster, unless the user has set it, for each worker."""
    timeout: float | None
    dialect: Dialect | None = None
    has_batches: bool = False
    notes: tuple[str, ...] = ()
    """What the user should know about the settings, such as one that has no effect."""
    settings: JobSettings | None = None
    """Its own limits, in place of the command's, where several judges are asked side by side."""
    name: str | None = None
    criterion: str | None = None
    """What the report calls it and its criterion, under --judges or --criterion."""


def set_up(settings: JobSettings, default_prompt: str | None = None) -> Setup:
    setup = _of_any_kind(settings, default_prompt)
    if settings.ray_cpus and not settings.ray:
        return replace(setup, notes=(*setup.notes, "--ray-cpus has no effect without --ray."))
    return setup


def _of_any_kind(settings: JobSettings, default_prompt: str | None) -> Setup:
    judge = settings.judge
    if not isinstance(judge, str):
        return _function(judge, settings)
    provider, _, model = judge.strip().partition("/")
    provider = provider.lower()
    if provider == "local":
        return _local(model or DEFAULT_MODEL, settings, default_prompt or "local")
    if provider not in PROVIDERS or not model:
        raise SettingsError(
            f"--judge is {judge!r}, and must be local or PROVIDER/MODEL, with one of "
            f"{', '.join(PROVIDERS)}. For any compatible server: openai/MODEL with --base-url."
        )
    return _hosted(provider, model, settings, default_prompt or "default")


def unusable_settings(judge: object) -> tuple[str, ...]:
    """Those that a judge of this kind refuses."""
    if not isinstance(judge, str):
        return (*_HTTP_ONLY, *_PROMPTING, "budget")
    is_local = judge.strip().partition("/")[0].lower() == "local"
    return _HTTP_ONLY if is_local else ("ray", "ray_cpus")


def _function(function: Callable[..., Any], settings: JobSettings) -> Setup:
    _refuse(settings, unusable_settings(function), "a function as the judge")
    name = settings.judge_name or getattr(function, "__name__", "<lambda>")
    if name == "<lambda>":
        raise SettingsError(
            "This function has no name. Pass judge_name=, and change it whenever the function "
            "changes: stored verdicts are reused under that name."
        )
    record = JudgeRecord(name=f"function/{name}", prompt=load_prompt("function"), max_tokens=0)
    # Two calls for each worker: the second waits there, so that the worker is never idle.
    calls = 2 if settings.ray else 8
    return _computing(record, lambda _: FunctionJudge(function), settings, cpus=1, calls=calls)


def _local(model: str, settings: JobSettings, default_prompt: str) -> Setup:
    _refuse(settings, _HTTP_ONLY, "the embedded judge")
    prompt = prompt_of(settings, default_prompt)
    free = Price.given((0, 0))
    record = JudgeRecord(name=f"local/{model}", prompt=prompt, max_tokens=1, price=free)
    setup = _computing(record, lambda cpus: LocalJudge(model, threads=cpus), settings, calls=16)
    note = "--max-tokens has no effect on the embedded judge, which reads one token."
    return replace(setup, notes=(note,)) if settings.max_tokens else setup


def _computing(
    record: JudgeRecord,
    make: Callable[[int | None], Judge],
    settings: JobSettings,
    *,
    calls: int,
    cpus: int | None = None,
) -> Setup:
    """A judge that runs in this process or, with --ray, on workers of `cpus` CPUs each."""

    def connect() -> list[Judge]:
        if settings.ray:
            return [ClusterJudge(make, settings.ray, settings.ray_cpus or cpus)]
        return [make(None)]

    return Setup(record, connect, settings.concurrency or calls, settings.timeout)


def _hosted(name: str, model: str, settings: JobSettings, default_prompt: str) -> Setup:
    if settings.ray:
        raise SettingsError(
            f"--ray does not apply to {name}/{model}: more machines add no provider quota. For "
            "replicas of your own, repeat --base-url."
        )
    provider = PROVIDERS[name]
    prompt = prompt_of(settings, default_prompt)
    requested = _requested(settings)
    addresses = provider.addresses(settings.base_url)
    max_tokens = ceiling_for(settings.max_tokens, prompt, requested)
    listed = listed_price(provider, addresses, model, requested)
    dialect: Dialect
    if provider.dialect == "anthropic":
        dialect = Anthropic(model, requested)
    else:
        tier = listed.tiers[0] if listed and name == "openai" else None
        dialect = OpenAI(
            model,
            requested,
            own_server=name == "openai" and all(map(provider.is_own, addresses)),
            charges_cache_writes=bool(tier and tier.cache_write > tier.input),
            reads_logprobs=prompt.verdict == "token",
        )
    record = JudgeRecord(
        name=f"{name}/{model}",
        prompt=prompt,
        requested=requested,
        parameters=dialect.parameters,
        max_tokens=max_tokens,
        price=Price.given(settings.price) if settings.price else listed,
        price_given=bool(settings.price),
    )
    if listed and provider.has_batches:
        record.listed_batch_price = listed_price(provider, addresses, model, requested, batch=True)
    timeout = settings.timeout or _HTTP_TIMEOUT

    def judge_at(url: URL) -> HttpJudge:
        given = {name: value.get_secret_value() for name, value in settings.header.items()}
        headers = provider.headers(url) | given
        return HttpJudge(dialect, url, provider.key(url, headers), timeout, headers)

    def connect() -> list[HttpJudge]:
        return [judge_at(url) for url in addresses]

    notes = [note for url in addresses if (note := provider.key_note(url))]
    if listed and not settings.price:
        notes += price_notes(provider, addresses, record.name)
    concurrency = settings.concurrency or provider.concurrency * len(addresses)
    return Setup(record, connect, concurrency, timeout, dialect, provider.has_batches, tuple(notes))


def _requested(settings: JobSettings) -> dict[str, Any]:
    if own := sorted(_OWN_PARAMETERS & settings.param.keys()):
        raise SettingsError(f"--param cannot set {own[0]}: swapjudge sets it or relies on it.")
    if settings.temperature is None:
        return dict(settings.param)
    return {**settings.param, "temperature": settings.temperature}


def _refuse(settings: JobSettings, names: Sequence[str], judge: str) -> None:
    if given := [name for name in names if name in settings.model_fields_set]:
        raise SettingsError(f"{flag(given[0])} does not apply to {judge}.")
