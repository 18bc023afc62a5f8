"""From what a screen knows to what it may claim."""

import numpy as np

from swapjudge.evidence import Floats
from swapjudge.jobs.screen.rule.bounds import Bounds, gap
from swapjudge.jobs.screen.rule.finals import ranking, separating_z
from swapjudge.jobs.screen.rule.result import Caveat, Flag, ScreenResult, Standing, StratumRate
from swapjudge.jobs.screen.rule.state import ScreenState
from swapjudge.stats.estimates import ALPHA, Estimate, Groups, Rates, critical, means, rounded


def conclude(state: ScreenState) -> ScreenResult:
    seeded = state.seeded
    screened = Bounds(state.screened)
    main = Bounds(state.main) if state.screener else screened
    scored = ranking(state.finalists, main).tolist()
    finalists = scored + [row for row in state.finalists.tolist() if row not in scored]
    others = [row for row in np.argsort(-screened.merit, kind="stable") if row not in finalists]
    rows = finalists + others
    # Once the main judge has had its say, only a finalist that it could score can win.
    judged = state.main.calls[state.finalists].any()
    leaders = scored if scored or judged else [row for row in rows if screened.ranked[row]]
    rivals = [row for row in rows if row not in leaders[:1] and screened.ranked[row]]

    standings = {
        row: _standing(state, row, main if main.prompts[row] else screened) for row in rows
    }
    level = _level(state, leaders[0], rivals) if leaders else []
    validated = state.main.consistency(slice(seeded.held))
    valid = _valid(state, validated)
    caveats: dict[Caveat, bool] = {
        "unfinished": state.status != "complete",
        "inconsistent": valid is False,
        "budget": "budget" in state.stopped.values(),
        "flagged": bool(leaders) and _clouded(standings, leaders[0], screened, len(seeded.prompt)),
    }
    full_swap_calls = 2 * int(seeded.pairs.sum())
    return ScreenResult(
        status="failed" if not leaders and state.status == "complete" else state.status,
        stage=state.stage if state.status == "running" else None,
        winner=seeded.names[leaders[0]] if leaders else None,
        runner_up=seeded.names[rivals[0]] if leaders and rivals else None,
        finalists=[seeded.names[row] for row in finalists],
        separated=bool(leaders and rivals) and not level and not caveats["unfinished"],
        level=[seeded.names[row] for row in level],
        provisional=any(caveats.values()),
        caveats=[caveat for caveat, holds in caveats.items() if holds],
        consistency=validated,
        early_consistency=state.early,
        valid=valid,
        rounds=state.rounds,
        calls=sum(state.calls.values()),
        stage_calls=dict(state.calls),
        full_swap_calls=full_swap_calls,
        usd=rounded(state.allowance.usd),
        full_swap_usd=rounded(full_swap_calls * state.allowance.price(False)),
        candidates=list(standings.values()),
    )


def _standing(state: ScreenState, row: int, now: Bounds) -> Standing:
    seeded = state.seeded
    tables = {state.main, state.screened}
    finalist = row in state.finalists
    swapped = state.main.passes[: seeded.held, row].mean(axis=1)
    flag: Flag | None = None
    if any(table.unreadable()[row] for table in tables):
        flag = "unreadable"
    elif state.main.incomplete()[row]:
        flag = "incomplete"
    return Standing(
        model=seeded.names[row],
        finalist=finalist,
        prompts=int(now.prompts[row]),
        score=rounded(now.mean[row]) if now.prompts[row] else None,
        win_rate=win_rate(swapped, len(state.finalists)) if finalist else None,
        validated_prompts=int((~np.isnan(swapped)).sum()),
        by_stratum=_by_stratum(swapped, seeded.strata[: seeded.held]) if finalist else [],
        stopped=state.stopped.get(row),
        flag=flag,
        calls=sum(int(table.calls[row]) for table in tables),
        lost_calls=sum(int(table.lost[row]) for table in tables),
        missing_prompts=int(state.main.missing[row]),
        path=list(state.paths[row]),
    )


def _level(state: ScreenState, winner: int, rivals: list[int]) -> list[int]:
    """Of the runner-up and all who were not left behind, those that the evidence leaves level."""
    needed, level = separating_z(state.design), []
    for row in rivals:
        if row == rivals[0] or state.stopped.get(row) != "behind":
            table = state.main if row in state.finalists else state.screened
            apart = gap(table, winner, row)
            if apart.lead <= needed * apart.error:
                level.append(row)
    return level


def _valid(state: ScreenState, validated: Estimate | None) -> bool | None:
    rates = [validated, state.early] if state.screener else [validated or state.early]
    passed = [rate.value >= state.design.min_consistency for rate in rates if rate]
    return all(passed) if passed else None


def _clouded(standings: dict[int, Standing], winner: int, screened: Bounds, prompts: int) -> bool:
    """Whether the winner is flagged, or a flagged rival might win had all its gaps been wins."""

    def could_win(row: int, standing: Standing) -> bool:
        seen = (1 - standing.lost_calls / max(standing.calls, 1)) * (
            1 - standing.missing_prompts / prompts
        )
        return bool(seen * screened.mean[row] + 1 - seen >= screened.mean[winner])

    return any(
        row == winner or standing.finalist or could_win(row, standing)
        for row, standing in standings.items()
        if standing.flag
    )


def win_rate(scores: Floats, among: int) -> Estimate | None:
    """The mean of one score a prompt, with one of `among` intervals that hold all together."""
    scores = scores[~np.isnan(scores)]
    if not (prompts := len(scores)):
        return None
    # Bonferroni's interval is the usual one of a sample that is this many times smaller.
    freedom = np.array([prompts - 1.0])
    smaller = (critical(freedom, ALPHA / among) / critical(freedom)) ** 2 if prompts > 2 else among
    error = scores - scores.mean()
    variance = np.array([error @ error]) / prompts / max(prompts - 1, 1)
    unseen = Groups.of(np.arange(prompts)).unseen(error)
    value, size = np.array([scores.mean()]), np.array([float(prompts)])
    return Rates.of(value, variance * smaller, size / smaller, unseen, mean=True).estimates()[0]


def _by_stratum(scores: Floats, strata: list[str | None]) -> list[StratumRate]:
    names = sorted(set(strata), key=lambda name: (name is None, name or ""))
    if names == [None]:
        return []
    codes = {name: code for code, name in enumerate(names)}
    groups = Groups.of(np.arange(len(scores)), np.array([codes[s] for s in strata]), len(names))
    rows = zip(names, groups.sum(~np.isnan(scores)), means(scores, groups).estimates(), strict=True)
    return [
        StratumRate(stratum=name, prompts=int(n), win_rate=rate) for name, n, rate in rows if rate
    ]
