"""The settings of `swapjudge screen`, and the judges that they name."""

import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from swapjudge.errors import SettingsError
from swapjudge.fields import Positive, Rates, Settings, setting
from swapjudge.jobs.common.pair_input import InputSettings
from swapjudge.judges.providers import PROVIDERS
from swapjudge.report.settings import ReportSettings
from swapjudge.setup.judge import Setup, set_up
from swapjudge.setup.judge_settings import Addresses, JudgeSettings
from swapjudge.setup.settings import JobSettings
from swapjudge.swap import Policy

_OWN = ("judge", "judge_name", "base_url", "prompt", "price")


class ScreenerSettings(Settings):
    screen_judge: str | Callable[..., Any] | None = setting(
        None, "A cheaper judge for the check and the screen. --judge validates.", "SPEC"
    )
    screen_judge_name: str | None = None  # a function's version; Python only
    screen_prompt: str | Path | None = setting(
        None, "A cheaper prompt for the check and the screen, such as verdict.", "NAME|FILE"
    )
    screen_base_url: Addresses = setting(
        [],
        "The server of --screen-judge. Without it: --base-url, for the same provider.",
        "URL",
        repr=False,
    )
    screen_price: Rates | None = setting(None, "The price of --screen-judge.", "IN,OUT")


class ScreenReportSettings(ReportSettings):
    on_flip: Policy = setting(
        "average", "The policy of `matchups` in summary.json. A screen always ranks by average."
    )
    require_better: bool = setting(False, "Gate: the winner's interval lies above 0.5.")
    margin: float | None = setting(
        None, "Gate: the winner's interval lies above 0.5 minus this margin.", ge=0, lt=0.5
    )


with warnings.catch_warnings():
    # The flag is --validate, and pydantic still has a deprecated method of that name.
    warnings.filterwarnings("ignore", 'Field name "validate"')

    class StageSettings(Settings):
        top_k: Positive = setting(3, "How many finalists are validated.", "K")
        validate: Positive | None = setting(  # type: ignore[assignment]
            None, "Held-out prompts to validate on. Without it: 100, or fewer under a limit.", "N"
        )
        full_pass: bool = setting(
            False, "Screen every candidate on every prompt, and hold no run-off."
        )
        max_calls: Positive | None = setting(
            None, "A cap on the calls of all stages, for the run folder's whole life.", "N"
        )

    class ScreenSettings(
        StageSettings, ScreenerSettings, ScreenReportSettings, JobSettings, InputSettings
    ):
        # Validation is in both orders, and a screen's own verdicts decide which pairs are judged.
        unused = frozenset({"calibration", "by", "stratum_margin"})


def set_up_judges(settings: ScreenSettings) -> list[Setup]:
    """The main judge, and then the one that screens, if that is another."""
    main = set_up(settings)
    if settings.screen_judge is None and (settings.screen_base_url or settings.screen_price):
        raise SettingsError("--screen-base-url and --screen-price go with --screen-judge.")
    if settings.screen_judge is None and settings.screen_prompt is None:
        return [main]
    try:
        screener = set_up(JobSettings(**_screener_settings(settings)))
    except SettingsError as error:
        message = re.sub(r"--(judge|base-url|prompt|price)\b", r"--screen-\1", str(error))
        raise SettingsError(message.replace("judge_name=", "screen_judge_name=")) from None
    if screener.record.fingerprint == main.record.fingerprint:
        return [main]
    is_new = settings.out is None or not settings.out.expanduser().exists()
    if settings.budget is not None and is_new and main.record.price and not screener.record.price:
        raise SettingsError(
            f"No price is known for {screener.record.name}, so --budget cannot be kept. Give it "
            "as --screen-price IN,OUT, in dollars per million tokens."
        )
    return [main, screener]


def _screener_settings(settings: ScreenSettings) -> dict[str, Any]:
    """It shares what to judge by, and whatever else of the main judge's settings fits it."""
    judge = settings.screen_judge or settings.judge
    provider = _provider(judge)
    shared = {"concurrency", "timeout"}
    if judge == settings.judge:
        shared |= set(JudgeSettings.model_fields)
    elif provider:
        shared |= {"criteria", "examples", "show"}
        if provider == _provider(settings.judge) != "local":
            shared.add("base_url")
        if (provider == "local") == (_provider(settings.judge) == "local"):
            shared |= {"prompt", "verdict_pattern", "max_tokens"}
    if settings.screen_prompt:
        shared.discard("verdict_pattern")
    inherited = {name: getattr(settings, name) for name in shared & settings.model_fields_set}
    chosen = inherited | {name: v for name in _OWN if (v := getattr(settings, f"screen_{name}"))}
    chosen.pop("header", None)
    if settings.header:
        servers = _servers(judge, chosen.get("base_url", ()))
        if servers and servers <= _servers(settings.judge, settings.base_url):
            chosen["header"] = settings.header
    return chosen


def _servers(judge: str | Callable[..., Any], urls: Sequence[str]) -> set[str]:
    provider = PROVIDERS.get(_provider(judge) or "")
    return {str(url.origin()) for url in provider.addresses(urls)} if provider else set()


def _provider(judge: str | Callable[..., Any]) -> str | None:
    return judge.strip().partition("/")[0].lower() if isinstance(judge, str) else None
