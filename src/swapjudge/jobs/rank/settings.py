"""The settings of `swapjudge rank`, and what run.json keeps of them."""

from typing import Literal, TypeAlias

from pydantic import BaseModel

from swapjudge.fields import Assignments, Positive, column_setting, setting
from swapjudge.jobs.common.audit import AuditSettings
from swapjudge.jobs.common.pair_input import InputSettings

Ending: TypeAlias = Literal["max_calls", "budget", "prompts"]
"""What ran out. `prompts`: there is nothing left to judge."""


class RankSettings(AuditSettings, InputSettings):
    unused = AuditSettings.unused | {"baseline", "label_map", "skip_unmatched"}
    column: Assignments = column_setting("answer=output")
    max_calls: Positive | None = setting(
        None,
        "End after this many calls in the run folder's whole life. Give this, --budget or both; "
        "100 calls for each model is a good start.",
        "N",
    )


class RankState(BaseModel):
    """In run.json."""

    max_calls: int | None = None
    input: str = ""
    """A hash of the answers and the seed, for which the last round was chosen."""
    answered: dict[str, int] = {}
    """For each model, how many of the prompts it has answered."""
    prompts: int = 0
    all_pairs: int = 0
    """If every two models met on every prompt that they share."""
    ended_by: Ending | None = None
    replies: int = 0
    """In the journal as the last command ended."""
