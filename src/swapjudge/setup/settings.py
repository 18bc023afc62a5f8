"""The settings of every job that sends calls."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from swapjudge.fields import Assignments, Paths, Positive, Seconds, Settings, setting
from swapjudge.report.settings import ReportSettings
from swapjudge.setup.judge_settings import JudgeSettings


def _cluster(value: object) -> object:
    return ("local" if value else None) if isinstance(value, bool) else value


class SendSettings(Settings):
    out: Path | None = setting(None, "The run folder. The same command resumes in it.", "RUN")
    reuse: Paths = setting(
        [], "Take replies to the same calls from this run folder, or from the runs in it.", "RUN"
    )
    budget: float | None = setting(
        None, "A hard cap in dollars for the run folder's whole life.", "USD", ge=0
    )
    max_time: Seconds | None = setting(None, "Stop sending after this long, such as 8h.", "TIME")
    concurrency: Positive | None = setting(
        None, "The most calls in flight. Without it, the run finds what the server can take.", "N"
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


class JobSettings(ReportSettings, SendSettings, JudgeSettings):
    """What every job that sends calls is given."""
