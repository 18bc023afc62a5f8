"""The settings of `swapjudge run`."""

from swapjudge.fields import Positive, Settings, setting
from swapjudge.jobs.common.pair_input import InputSettings
from swapjudge.setup.settings import JobSettings
from swapjudge.swap import Order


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
    sample: Positive | None = setting(
        None, "As --limit, but the sample is the whole job, so gates can pass on it.", "N"
    )
    until_clear: bool = setting(
        False,
        "Stop each matchup once it has a winner, or once --require-better or --margin is decided "
        "either way.",
    )
    level: float | None = setting(
        None,
        "With --until-clear: also stop once a win rate is surely this near 0.5, such as 0.02.",
        "D",
        gt=0,
        lt=0.5,
    )


class PanelSettings(Settings):
    pass


class RunSettings(SampleSettings, PanelSettings, JobSettings, InputSettings):
    pass
