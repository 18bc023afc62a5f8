"""Runs with 20 groups, and how often `--by` marks one. As a script it prints the tables of
docs/groups.md: PYTHONPATH=tests python tests/groups/simulated_groups.py 2000"""

import sys
from dataclasses import dataclass, replace

import numpy as np
from stats.simulation import FACTS, judge, one_order

from swapjudge.report.groups.figures import Membership, grouping
from swapjudge.report.settings import ReportSettings
from swapjudge.report.summarize import summarize

GROUPS = 20
UNEQUAL = (2, 3, 5, 5, 6, 7, 8, 10, 10, 12, 15, 20, 25, 30, 40, 50, 80, 120, 250, 1000)


@dataclass(frozen=True)
class Design:
    prompts: tuple = (50,) * GROUPS
    """In each group."""
    lead: float = 0.0
    """Of A, in standard deviations of a pair's gap."""
    per_prompt: tuple = (1,)
    """A prompt's number of pairs is drawn from these."""
    candidates: int = 1
    """Against one baseline. They differ widely, and each group has its own mix of them."""
    spans: bool = False
    """Each of a prompt's pairs is in a group of its own drawing."""
    order: str = "both"
    swap_share: float = 0.0
    own_habits: bool = False
    """The judge's liking for a position and for ties differs from group to group."""
    noise: float = 0.5
    probabilities: bool = False
    drop: float = 0.0
    """Taken off A's lead in the first group."""


DESIGNS = {
    "50 prompts a group": Design(),
    "10 prompts a group": Design(prompts=(10,) * GROUPS),
    "2 to 1,000 prompts a group": Design(prompts=UNEQUAL),
    "50 a group, A wins 90%": Design(lead=1.45),
    "2 to 1,000, A wins 90%": Design(prompts=UNEQUAL, lead=1.45),
    "2 to 1,000, A wins 97%": Design(prompts=UNEQUAL, lead=2.15),
    "200 a group, a judge that never flips": Design(prompts=(200,) * GROUPS, noise=0),
    "1 to 8 pairs a prompt": Design(per_prompt=(1, 2, 4, 8)),
    "1 to 8 pairs a prompt, 2 to 1,000, 90%": Design(UNEQUAL, 1.45, (1, 2, 4, 8)),
    "a prompt's 4 pairs in different groups": Design(per_prompt=(4,), spans=True),
    "4 matchups, another mix in each group": Design(per_prompt=(3,), candidates=4),
    "the same, 2 to 1,000, up to 98%": Design(UNEQUAL, 1.2, candidates=4),
    "the same, 200 a group, one pair a prompt": Design((200,) * GROUPS, candidates=4),
    "probabilities, 2 to 1,000, 80%": Design(UNEQUAL, 1.2, probabilities=True),
    "ties and position differ by group": Design(UNEQUAL, own_habits=True),
    "one random order": Design(order="random", lead=0.5),
    "fixed order, 30% swapped, position differs by group": Design(
        order="fixed", swap_share=0.3, own_habits=True
    ),
}
POWER = {
    f"{prompts} prompts a group, 50% to {rate}%": Design((prompts,) * GROUPS, drop=drop)
    for prompts in (20, 50, 200)
    for rate, drop in ((40, 0.29), (30, 0.6), (20, 0.96))
} | {"4 matchups, 50 prompts a group, 20 points": Design(per_prompt=(4,), candidates=4, drop=0.8)}


def simulated(design, seed):
    """The evidence, and each pair's group."""
    rng = np.random.default_rng(seed)
    prompts = sum(design.prompts)
    cluster = np.repeat(np.arange(prompts), rng.choice(design.per_prompt, prompts))
    group = np.repeat(np.arange(GROUPS), design.prompts)[cluster]
    if design.spans:
        group = rng.permutation(group)
    mix = rng.dirichlet(np.ones(design.candidates), GROUPS).cumsum(axis=1)
    model = (rng.random(len(group))[:, None] > mix[group, :-1]).sum(axis=1)
    strength = np.linspace(-1.2, 1.2, design.candidates) * (design.candidates > 1)
    gap = (rng.standard_normal(prompts)[cluster] + rng.standard_normal(len(cluster))) / 2**0.5
    habits = rng.random((2, GROUPS))[:, group, None] * design.own_habits
    evidence = judge(
        rng,
        gap + design.lead + strength[model] - design.drop * (group == 0),
        bias=0.2 * bool(design.noise) + habits[0],
        ties=1.5 * habits[1],
        noise=design.noise,
        probabilities=design.probabilities,
        cluster=cluster,
        label=np.full(len(group), np.nan),
        models=[*(f"m{n}" for n in range(design.candidates)), "z"],
        model=np.column_stack([model, np.full(len(model), design.candidates)]),
    )
    if design.order != "both":
        evidence = one_order(evidence, design.order, design.swap_share, seed + 10**6)
    return evidence, group


def members_of(group):
    names = [str(n) for n in range(group.max() + 1)]
    return Membership("g", "values", names, np.arange(len(group)), group)


def marked(design, runs):
    """For each run, the names of its marked groups."""
    settings = ReportSettings(on_flip="average" if design.probabilities else "tie")
    # Only the run's way of scoring is taken from this, so one serves all.
    summary = summarize(simulated(design, 0)[0], replace(FACTS, order=design.order), settings)
    summary = summary.model_copy(update={"calibration": None})
    for seed in range(runs):
        evidence, group = simulated(design, seed)
        found = grouping(evidence, members_of(group), summary, settings)
        yield {each.group for each in (*found.groups, *found.pooled) if each.differs}


if __name__ == "__main__":
    runs = int(sys.argv[1])
    for title, design in DESIGNS.items():
        print(f"| {title} | {sum(map(bool, marked(design, runs))) / runs:.1%} |", flush=True)
    for title, design in POWER.items():
        found = sum("0" in names for names in marked(design, runs // 4))
        print(f"| {title} | {found / (runs // 4):.0%} |", flush=True)
