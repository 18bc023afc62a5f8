"""Labels on the real draw from a simulated run. Run this file for the figures in the manual."""

from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from swapjudge.evidence import Evidence
from swapjudge.jobs.common.label_draw import draw_order
from swapjudge.pairs import Pair, digest
from swapjudge.report.matchups import MatchupData, further_rates, matchup_index
from swapjudge.report.tallies import tallies
from swapjudge.stats.estimates import Groups
from swapjudge.store.table import PairTable
from swapjudge.swap import Pass

PROMPTS, PAIRS_TO_A_PROMPT = 200, 3
STRATA, LEADS = np.array([0] * 6 + [1] * 3 + [2]), np.array([0.5, -0.3, 1.2])
OF_PROMPT, OF_PAIR, OF_PERSON, TIE = 0.7, 0.7, 0.3, 0.2  # three deviations, and half a tie's width


class Case(NamedTuple):
    noise: float
    """The deviation of the judge's error in one call."""
    favour: float
    """For A, whatever its place."""
    position: float
    sample: int = 60
    skips: float = 0.1
    matchups: int = 1
    skips_close_calls: bool = False


CASES = {
    "good judge": Case(0.2, 0, 0.05),
    "poor judge": Case(1.5, 0, 0.6),
    "judge that favours one model": Case(0.4, 0.8, 0.2),
    "three matchups": Case(0.4, 0.4, 0.2, matchups=3),
    "15 pairs drawn": Case(0.4, 0.4, 0.2, sample=15),
    "200 pairs drawn": Case(0.4, 0.4, 0.2, sample=200),
    "the closest tenth skipped": Case(0.4, 0.4, 0.2, skips_close_calls=True),
    "the closest fifth skipped": Case(0.4, 0.4, 0.2, skips=0.2, skips_close_calls=True),
}


class _Hashes:
    def add(self, text):
        return digest(text.encode())


def simulate(case, runs):
    """For each interval: whether it holds people's true win rate, whether the judge's does, and
    its width."""
    prompt = np.repeat(np.arange(PROMPTS), PAIRS_TO_A_PROMPT)
    size, stratum = len(prompt), STRATA[prompt % len(STRATA)]
    model = np.arange(size) % case.matchups
    table = PairTable()
    for n in range(size):
        texts = {"prompt": f"q{prompt[n]}", "answer_a": f"a{n}", "answer_b": f"b{n}"}
        names = {"id": str(n), "prompt_id": str(prompt[n]), "model_a": str(model[n])}
        table.add(Pair(**texts, **names, stratum=str(stratum[n])), _Hashes(), flagged=False)
    spread = np.linalg.norm([OF_PROMPT, OF_PAIR, OF_PERSON])
    truth = np.mean([norm.cdf((LEADS[STRATA] + edge) / spread) for edge in (-TIE, TIE)])

    found, tally = [], None
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        lead = LEADS[stratum] + rng.normal(0, OF_PROMPT, PROMPTS)[prompt]
        lead += rng.normal(0, OF_PAIR, size)
        felt = lead + rng.normal(0, OF_PERSON, size)
        drawn = np.array(draw_order(table, range(size), seed)[: case.sample])
        ease = np.abs(felt[drawn]) if case.skips_close_calls else rng.random(len(drawn))
        kept = drawn[np.argsort(ease)[round(case.skips * len(drawn)) :]]
        label = np.full(size, np.nan)
        label[kept] = np.where(np.abs(felt[kept]) < TIE, 0.5, felt[kept] > 0)
        first = np.outer(lead + case.favour, [1, -1]) + case.position
        first += rng.normal(0, case.noise, (size, 2))
        passes = np.select([first > TIE, first < -TIE], [Pass.FIRST, Pass.SECOND], Pass.TIE)
        data = _matchups(case, model, stratum, prompt, passes, label)
        # It only says that there are labels, and takes long.
        tally = tally or tallies(data.evidence, Groups.of(prompt), "both", 0.85)[0]
        corrected = further_rates(data, tally, np.zeros(size))[0]["label_corrected"]
        for one, plain in zip(corrected.estimates(), data.headline.estimates(), strict=True):
            if one:
                holds = [rate.low <= truth <= rate.high for rate in (one, plain)]
                found.append((*holds, one.high - one.low))
    return np.array(found)


def _matchups(case, model, stratum, prompt, passes, label):
    no = np.zeros(len(prompt), dtype=bool)
    evidence = Evidence(
        models=[*map(str, range(case.matchups)), "B"],
        strata=["0", "1", "2"],
        model=np.column_stack([model, np.full_like(model, case.matchups)]),
        stratum=stratum,
        cluster=prompt,
        passes=passes,
        probability=np.full(passes.shape, np.nan),
        strong=np.column_stack([no, no]),
        identical=no,
        label=label,
        length=np.ones_like(passes),
        flagged=no,
    )
    met = matchup_index(evidence)
    groups = Groups.of(prompt, met.index, len(met.models))
    return MatchupData(evidence, groups, met.models, met.turned, "both", False, "tie", None)


if __name__ == "__main__":
    for name, case in CASES.items():
        corrected, plain, width = simulate(case, 2000).mean(axis=0)
        print(f"| {name} | {corrected:.1%} | {plain:.1%} | {100 * width:.0f} |", flush=True)
