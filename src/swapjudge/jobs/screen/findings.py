"""From a replayed screen to its result lines and its summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from swapjudge.evidence import Bools, Evidence
from swapjudge.jobs.common.pair_items import problems_of, result_of, with_markup
from swapjudge.jobs.common.pair_job import PairResults
from swapjudge.jobs.screen.flow import ScreenReplay
from swapjudge.jobs.screen.grid import CandidateGrid
from swapjudge.jobs.screen.page import browser_of_screen
from swapjudge.jobs.screen.report.summary import Samples, ScreenSummary, summarize_screen
from swapjudge.jobs.screen.rule.result import ScreenResult
from swapjudge.prompts.prompt import Prompt
from swapjudge.report.settings import ReportSettings
from swapjudge.runner.job import Findings, ResultLine
from swapjudge.runner.run_info import run_info
from swapjudge.store.stored import StoredRun
from swapjudge.swap import Pass


def result_line(replay: ScreenReplay, judge: int, row: int) -> ResultLine:
    pairs = replay.items_by_judge[judge]
    return result_of(pairs, row, stage=replay.stages[judge].get(row), judge=pairs.totals.judge.name)


def screen_results(replay: ScreenReplay) -> PairResults:
    _, by_main, asked = _gathered(replay)
    return PairResults(
        asked.outcomes,
        lambda row: result_line(replay, 0 if by_main[row] else -1, row),
        own_fields=("stage", "judge"),
        caution="A screen asks more about its leaders, so the models met different prompts.",
        pending="not asked",
    )


def screen_findings(
    stored: StoredRun, replay: ScreenReplay, warnings: Sequence[str]
) -> Findings[ScreenSummary]:
    screened, (evidence, by_main, asked) = _with_distinct_calls(replay), _gathered(replay)
    settings = ReportSettings.model_validate(stored.manifest.report)
    pairs = replay.items_by_judge[0]
    main = with_markup(evidence[0], pairs) if settings.style_control else evidence[0]
    validated = by_main & _in_validation(replay, screened)
    samples = Samples(
        asked=asked.select(by_main | replay.reached(-1)),
        check=evidence[-1 if replay.stages[-1] else 0].select(
            np.array(sorted(replay.checked), int)
        ),
        validation=main.select(validated),
    )
    info = run_info(stored, sum(map(problems_of, replay.items_by_judge, evidence), Counter()))
    summarize = partial(
        summarize_screen,
        screened,
        samples,
        replace(info, warnings=[*info.warnings, *warnings]),
        settings,
        replay.items_by_judge[1].totals.judge.name if any(replay.stages[1:]) else None,
    )
    browser = browser_of_screen(replay, evidence, asked, validated)
    return Findings(summarize, screened.winner is not None, browser)


def full_swap_calls(grid: CandidateGrid, prompt: Prompt) -> int:
    """Pairs with the same texts share their calls."""
    table, texts, columns = grid.table, 4 if prompt.uses_reference else 3, prompt.spec.columns
    rows = map(int, grid.differing)
    return 2 * len({hash((*table.hashes(row)[:texts], *table.shown(row, columns))) for row in rows})


def _gathered(replay: ScreenReplay) -> tuple[list[Evidence], Bools, Evidence]:
    """Each judge's evidence, the pairs that the main one saw, and the two merged.

    The last has each pair once, and as the main judge saw it if both did.
    """
    grid = replay.grid
    free = grid.is_identical & replay.screen.covered[grid.candidate, grid.prompt]
    evidence = [pairs.evidence() for pairs in replay.items_by_judge]
    for each in evidence:
        # A pair that the screen did not ask for reads as pending, an identical one too.
        each.passes[each.identical & ~free] = Pass.PENDING
    main, screener, by_main = evidence[0], evidence[-1], replay.reached(0) | free
    merged = {
        name: np.where(by_main[:, None], getattr(main, name), getattr(screener, name))
        for name in ("passes", "probability", "strong")
    }
    return evidence, by_main, replace(main, **merged)


def _with_distinct_calls(replay: ScreenReplay) -> ScreenResult:
    counts = {
        "calls": replay.calls,
        "stage_calls": replay.stage_calls,
        "full_swap_calls": full_swap_calls(replay.grid, replay.items_by_judge[0].totals.prompt),
    }
    return replay.screen.result().model_copy(update=counts)


def _in_validation(replay: ScreenReplay, screened: ScreenResult) -> Bools:
    grid, seeded = replay.grid, replay.design.seeded
    finalists = [grid.candidates.index(model) for model in screened.finalists]
    held_out = np.isin(grid.prompt, seeded.prompt[: seeded.held])
    return np.isin(grid.candidate, finalists) & held_out
