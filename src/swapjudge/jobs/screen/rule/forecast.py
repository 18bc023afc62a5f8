"""What a screen is likely to cost, found by running it on verdicts that are known in advance."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swapjudge.evidence import Floats, Ints
from swapjudge.jobs.screen.rule.design import Design
from swapjudge.jobs.screen.rule.result import ScreenResult
from swapjudge.jobs.screen.rule.rounds import STAGES, Calls, Feedback, Stage
from swapjudge.jobs.screen.rule.screen import Screen
from swapjudge.stats.estimates import Record
from swapjudge.swap import Pass


class LikelyCost(Record):
    """Calls and dollars. The ranges depend on how close the best candidates are, and are no cap."""

    calls: int
    calls_range: tuple[int, int]
    usd: float | None
    usd_range: tuple[float, float] | None


class ScreenForecast(NamedTuple):
    whole: LikelyCost
    stages: dict[Stage, LikelyCost]
    rounds: tuple[int, int]


def forecast(design: Design, *, is_priced: bool) -> ScreenForecast:
    """Run the screen on simulated candidates: with a clear leader, evenly spread, and all level.

    It raises SettingsError where the screen itself would.
    """
    rng = np.random.default_rng(0)
    ladder = np.linspace(0, 1, len(design.candidates))[:, None]
    clear = np.where(ladder == ladder.max(), 1.3, ladder - 1)
    strengths = [clear, 2 * ladder - 1.2, 1.2 * ladder - 0.6, 0 * ladder + 0.3, 0 * ladder]
    trial = replace(design, stop_below=None)
    results = [replay(trial, simulate(each, len(design.prompts), rng)) for each in strengths]

    calls = np.array([[result.stage_calls[stage] for stage in STAGES] for result in results])
    cheap = design.screener and design.seeded.screens
    early = design.screener_call_usd if cheap else design.call_usd
    usd = calls * np.array([early, early, design.call_usd, design.call_usd])
    rounds = [result.rounds for result in results]
    return ScreenForecast(
        _likely_cost(calls.sum(axis=1), usd.sum(axis=1), is_priced),
        {stage: _likely_cost(calls[:, i], usd[:, i], is_priced) for i, stage in enumerate(STAGES)},
        (min(rounds), max(rounds)),
    )


def _likely_cost(calls: Ints, usd: Floats, is_priced: bool) -> LikelyCost:
    return LikelyCost(
        calls=int(np.median(calls)),
        calls_range=(int(calls.min()), int(calls.max())),
        usd=float(np.median(usd)) if is_priced else None,
        usd_range=(float(usd.min()), float(usd.max())) if is_priced else None,
    )


def replay(design: Design, scores: Floats) -> ScreenResult:
    """Screen at the estimated prices, with `scores` as for `look_up` in the judges' place."""
    screen = Screen(design)
    while screen.round:
        price = design.screener_call_usd if screen.round.screener else design.call_usd
        screen.record(look_up(screen.round.calls, scores, price))
    return screen.result()


def look_up(calls: Calls, scores: Floats, price: float = 0.0) -> Feedback:
    """`scores` is (candidates, prompts, 2), with the candidate shown first in column 0 and NaN
    for an unusable reply."""
    score = scores[calls.candidate, calls.prompt, calls.b_first.astype(int)]
    picks = np.select(
        [np.isnan(score), score == 0.5, (score > 0.5) != calls.b_first],
        [Pass.UNUSABLE, Pass.TIE, Pass.FIRST],
        Pass.SECOND,
    )
    return Feedback(picks=picks, scores=score, usd=price * len(calls))


def simulate(
    strength: Floats, prompts: int, rng: np.random.Generator, *, bias: float = 0.3
) -> Floats:
    """Scores for `look_up`, from each candidate's lead over the baseline in standard deviations.

    `strength` is (candidates, 1), or (candidates, prompts) where it depends on the prompt. Some
    prompts are hard for everyone, the judge is noisy, and it leans to the first answer by `bias`.
    """
    shape = len(strength), prompts
    quality = strength + rng.normal(0, 0.5, prompts) + rng.normal(0, 0.75, shape)
    seen = quality[..., None] + rng.normal(0, 0.43, (*shape, 2)) + (bias, -bias)
    return np.where(abs(seen) < 0.1, 0.5, seen > 0)
