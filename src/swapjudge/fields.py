"""How a setting is declared, and read from a flag, a TOML key or a keyword."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from swapjudge.errors import SettingsError

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    if found := re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([smhd]?)\s*", value.lower()):
        return float(found[1]) * _SECONDS[found[2]]
    raise ValueError("give seconds, or a number with a unit, such as 90m or 8h")


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | os.PathLike) else value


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
Paths = Annotated[list[Path], BeforeValidator(_listed)]
Assignments = Annotated[dict[str, str], BeforeValidator(_assignments)]
JsonAssignments = Annotated[dict[str, JsonValue], BeforeValidator(_json_assignments)]
Positive = Annotated[int, Field(gt=0, lt=10**15)]


def setting(default: Any, description: str, metavar: str | None = None, **bounds: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"metavar": metavar}, **bounds)


def column_setting(example: str) -> Any:
    description = f"Read a field from a column of another name, as in {example}."
    return setting({}, description, "FIELD=COLUMN")


def limit_setting(rows: str, verb: str = "Judge") -> Any:
    return setting(None, f"{verb} a fair sample of this many {rows}, which the full run reuses.")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
    unused: ClassVar[frozenset[str]] = frozenset()
    """Inherited settings that do not apply. They have no flag, and are refused if given."""


S = TypeVar("S", bound=Settings)


def validated(model: type[S], given: Mapping[str, Any]) -> S:
    """Settings from keywords or flags, over those in the TOML file that `config` names."""
    given = {name: value for name, value in given.items() if value is not None}
    if config := given.pop("config", None):
        given = _read_config(Path(config)) | given
    for name, value in given.items():
        if name in model.unused:
            advice = " Name the model with --model." * (name == "judge")
            raise SettingsError(f"{flag(name)} does not apply to this command.{advice}")
        field = model.model_fields.get(name)
        if field and isinstance(value, str) and get_origin(field.annotation) is Literal:
            given[name] = value.strip().lower()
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


def _explained(model: type[Settings], name: str, problem: Mapping[str, Any]) -> str:
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name, model.model_fields.keys() - model.unused, n=1)
        return f"There is no setting {name!r}." + (f" Did you mean {close[0]!r}?" if close else "")
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{flag(name)} is {problem['input']!r}: {cause}." if name else cause
