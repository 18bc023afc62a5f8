"""Turns the settings into the model that answers, which is reached as a judge is."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from swapjudge.errors import SettingsError
from swapjudge.fields import flag
from swapjudge.jobs.generate.settings import SERVER, GenerateSettings
from swapjudge.judges.providers import PROVIDERS
from swapjudge.prompts.spec import MAX_FILE_BYTES, generating_prompt
from swapjudge.setup.judge import Setup, set_up
from swapjudge.setup.output_cap import answer_cap
from swapjudge.setup.prompt import text_or_file
from swapjudge.setup.settings import JobSettings
from swapjudge.store.manifest import JudgeRecord

_SLOWEST_TOKENS_A_SECOND, _SHORTEST_TIMEOUT = 8, 300.0
_ANY_SERVER = "For any compatible server: openai/MODEL with --base-url."


def set_up_model(settings: GenerateSettings) -> Setup:
    model = settings.model
    if model is None:
        raise SettingsError(f"Name the model with --model PROVIDER/MODEL. {_ANY_SERVER}")
    given = settings.model_fields_set & JobSettings.model_fields.keys()
    values = {name: getattr(settings, name) for name in given}
    values |= _served(model, settings) if isinstance(model, str) else _function(model, settings)
    setup = set_up(JobSettings.model_construct(**values))
    fields = dict(setup.record) | {"prompt": generating_prompt(_system(settings.system))}
    if setup.dialect:
        # At 0, samples would be alike; and a default that followed --samples would forbid adding.
        setup.dialect.leave_temperature()
        fields["parameters"] = setup.dialect.parameters
        fields["requested"] = {"temperature": None} | setup.record.requested
    record = JudgeRecord(**fields | {"fingerprint": ""})
    return replace(setup, record=record, notes=(*setup.notes, *_notes(record, settings)))


def _served(spec: str, settings: GenerateSettings) -> dict[str, Any]:
    provider, _, model = spec.strip().partition("/")
    if provider.lower() == "local":
        raise SettingsError(
            "The embedded model only picks between answers, and cannot write them. Serve a model "
            "with llama.cpp, Ollama or vLLM, and give --model llamacpp/MODEL, ollama/MODEL or "
            "vllm/MODEL."
        )
    if provider.lower() not in PROVIDERS or not model:
        raise SettingsError(
            f"--model is {spec!r}, and must be PROVIDER/MODEL, with one of "
            f"{', '.join(PROVIDERS)}. {_ANY_SERVER}"
        )
    if own := sorted({"system", "n"} & settings.param.keys()):
        instead = {"system": "--system", "n": "--samples"}[own[0]]
        raise SettingsError(f"--param cannot set {own[0]}. Use {instead}.")
    cap = answer_cap(settings.max_tokens, settings.param)
    timeout = settings.timeout or max(cap / _SLOWEST_TOKENS_A_SECOND, _SHORTEST_TIMEOUT)
    return {"judge": spec, "max_tokens": cap, "timeout": timeout}


def _function(function: Callable[..., Any], settings: GenerateSettings) -> dict[str, Any]:
    if given := [name for name in (*SERVER, "budget") if name in settings.model_fields_set]:
        raise SettingsError(f"{flag(given[0])} does not apply to a function as the model.")
    if not settings.name and getattr(function, "__name__", "<lambda>") == "<lambda>":
        raise SettingsError(
            "This function has no name. Pass name=, and change it whenever the function changes: "
            "stored answers are reused under that name."
        )
    return {"judge": function, "judge_name": settings.name}


def _system(given: str | Path | None) -> str:
    text = text_or_file("--system", given, MAX_FILE_BYTES) or ""
    return text.strip().encode(errors="replace").decode()


def _notes(record: JudgeRecord, settings: GenerateSettings) -> Iterator[str]:
    if settings.samples > 1:
        alike = "a prompt's samples will be much the same, and each is paid for."
        if record.requested.get("temperature") == 0:
            yield f"warning: at temperature 0, {alike}"
        elif "seed" in record.requested:
            yield f"warning: with one seed in --param, {alike}"
