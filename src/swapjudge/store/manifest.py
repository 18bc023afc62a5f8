"""run.json: the settings that a run's calls and figures depend on."""

import platform
from importlib.metadata import version
from operator import not_
from typing import Any, Self, TypeVar

import orjson
from pydantic import BaseModel, Field, ValidationError

from swapjudge.engine.prices import Price
from swapjudge.errors import SettingsError
from swapjudge.pairs import content_id
from swapjudge.prompts.spec import PromptSpec
from swapjudge.store.folder import RunFolder, replacing
from swapjudge.swap import Order

FORMAT = 2
"""The newest. A folder has the oldest format whose readers would read it rightly."""
State = TypeVar("State", bound=BaseModel)


class JudgeRecord(BaseModel):
    """One judge as run.json keeps it: what decides its replies, and what they cost."""

    name: str
    alias: str | None = Field(default=None, exclude_if=not_)
    """Tells apart judges that differ only in their server."""
    prompt: PromptSpec
    requested: dict[str, Any] = {}
    """The parameters that the user chose."""
    parameters: dict[str, Any] = {}
    """The parameters as sent, once a reply has settled them."""
    max_tokens: int
    price: Price | None = None
    price_given: bool = False
    listed_batch_price: Price | None = None
    fingerprint: str = ""
    """Salts every call's key. It is stored, so that no later release can compute another."""

    def model_post_init(self, context: object) -> None:
        deciding = orjson.dumps(self._deciding(), option=orjson.OPT_SORT_KEYS)
        self.fingerprint = self.fingerprint or content_id(deciding.decode())

    @property
    def batch_price(self) -> Price | None:
        """A price that the user gives is the online one."""
        if self.price and self.price_given:
            return self.price.halved()
        return self.listed_batch_price or self.price

    def with_alias(self, alias: str) -> Self:
        return type(self)(**dict(self) | {"alias": alias, "fingerprint": ""})

    def differences(self, other: Self) -> list[str]:
        """What would make `other` reply differently."""
        before, now = self._deciding(), other._deciding()
        return [
            _difference(name, before.get(name), now.get(name))
            for name in before | now
            if before.get(name) != now.get(name)
        ]

    def _deciding(self) -> dict[str, Any]:
        wording = {f"the prompt's {name}": part for name, part in self.prompt.wording().items()}
        parameters = {f"parameter {name}": value for name, value in self.requested.items()}
        alias = {"the name that tells its server apart": self.alias} if self.alias else {}
        return {"the judge": self.name, **alias, **parameters, **wording}


def _difference(name: str, before: object, now: object) -> str:
    if len(f"{before}{now}") > 120:
        return name
    was, is_now = ("not set" if value is None else repr(value) for value in (before, now))
    return f"{name} (was {was}, is {is_now})"


def _versions() -> dict[str, str]:
    return {"swapjudge": version("swapjudge"), "python": platform.python_version()}


class ImportOrigin(BaseModel):
    """In run.json: where an import's judgments came from. It is empty for any other run."""

    sources: list[str] = []
    where: list[str] = []
    numbered_rows: bool = False


class Manifest(BaseModel):
    """The contents of run.json."""

    format: int = 1
    kind: str
    """The command that made the folder."""
    judges: list[JudgeRecord]
    seed: int = 0
    order: Order = "both"
    threshold: float
    """The consistency asked for before the first reply."""
    budget: float | None = None
    report: dict[str, Any] = {}
    """The report settings of the last run."""
    job: dict[str, Any] = {}
    """What else this kind of run needs to report offline."""
    status: str = "running"
    reason: str | None = None
    versions: dict[str, str] = Field(default_factory=_versions)
    file_stamp: tuple[int, int] | None = Field(default=None, exclude=True)
    """Of the file that it was read from; every write makes another."""

    @classmethod
    def read(cls, folder: RunFolder) -> Self:
        try:
            file = folder.manifest.stat()
            stored = orjson.loads(folder.manifest.read_bytes())
            if stored["format"] > FORMAT:
                raise SettingsError(
                    f"{folder.manifest} has format {stored['format']}, and this swapjudge reads "
                    f"up to {FORMAT}. Upgrade swapjudge."
                )
            return cls.model_validate(stored | {"file_stamp": (file.st_ino, file.st_mtime_ns)})
        except (FileNotFoundError, NotADirectoryError):
            raise SettingsError(f"{folder.path} is not a run folder: it has no run.json.") from None
        except (orjson.JSONDecodeError, ValidationError, KeyError, TypeError) as error:
            raise SettingsError(f"{folder.manifest} is damaged: {error}") from None

    def state(self, model: type[State]) -> State:
        """The part of `job` that this model declares."""
        try:
            return model.model_validate(self.job)
        except ValidationError as error:
            raise SettingsError(f"The `job` in run.json is damaged: {error}") from None

    @property
    def is_imported(self) -> bool:
        """Its calls were made elsewhere, so what their judge was sent is not known."""
        return bool(self.state(ImportOrigin).sources)

    def keep(self, state: BaseModel) -> None:
        self.job = self.job | state.model_dump(mode="json")

    def write(self, folder: RunFolder) -> None:
        if any(judge.prompt.shows_columns for judge in self.judges):
            self.format = 2
        with replacing(folder.manifest) as file:
            file.write(self.model_dump_json(indent=2).encode() + b"\n")
