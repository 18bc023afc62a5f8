"""Bradley-Terry ratings on the Elo scale, with errors clustered by prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import Any, Literal, NamedTuple

import numpy as np

from swapjudge.evidence import Evidence, Floats, Ints
from swapjudge.stats import scores
from swapjudge.stats.estimates import (
    ALPHA,
    Estimate,
    Groups,
    Record,
    count_prompts,
    critical,
    ratio,
)
from swapjudge.stats.logistic import LONGEST_STEP, MAX_STEPS, TOLERANCE, expit

MAX_MODELS = 1000  # the fit takes cubic time
_ELO = 400 / log(10)
_CENTRE = 1000.0
_POSITION_PRIOR = 0.05  # a precision: where position and strength cannot be told apart, it says so


class Rating(Record):
    model: str
    rating: Estimate
    """Each group's mean is 1000, and 400 points are odds of ten to one."""
    rank: int
    best_rank: int
    worst_rank: int
    """The ranks within its group that the evidence leaves open, at 95%."""
    group: int
    """Models of different groups never met, even through others, and cannot be compared."""
    extreme: Literal["unbeaten", "winless", "one-sided"] | None
    """The data put no bound on this rating: it is finite only through one added tie."""


class Ratings(Record):
    ratings: list[Rating]
    position: Estimate | None
    """What being shown first is worth, in Elo points, where the data can tell."""


class Games(NamedTuple):
    a: Ints
    b: Ints
    score: Floats
    weight: Floats
    side: Ints
    """1 where A was shown first, -1 where B was, 0 where position plays no part."""
    prompt: Ints


def games_of_passes(evidence: Evidence, weight: Floats) -> Games:
    """A game for each verdict, and a tie for each identical pair. A pair's share its `weight`."""
    passes = scores.for_a(scores.first_scores(evidence))
    table = np.column_stack([passes, scores.or_identical(np.full(len(passes), np.nan), evidence)])
    row, column = np.nonzero(~np.isnan(table))
    a, b = evidence.model[row].T
    side, share = np.array([1, -1, 0])[column], weight[row] / np.bincount(row)[row]
    return Games(a, b, table[row, column], share, side, evidence.cluster[row])


def _points(games: Games, size: int) -> Floats:
    """Points that the row's model took from the column's: shown second, neither, shown first."""
    points = np.zeros((3, size, size))
    np.add.at(points, (1 + games.side, games.a, games.b), games.weight * games.score)
    np.add.at(points, (1 - games.side, games.b, games.a), games.weight * (1 - games.score))
    return points


def _derivatives(points: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """The gradient and the information at `terms`: the strengths, then the position."""
    side = np.array([-1.0, 0, 1])[:, None, None]
    chance = expit(terms[:-1, None] - terms[None, :-1] + side * terms[-1])
    surprise = points * (1 - chance)
    curvature = surprise * chance
    net, tilt = surprise.sum(0), curvature[2] - curvature[0]
    position = (side * surprise).sum() - _POSITION_PRIOR * terms[-1]
    information = _laplacian(curvature.sum(0) + curvature.sum(0).T)
    information[-1, :-1] = information[:-1, -1] = tilt.sum(1) - tilt.sum(0)
    information[-1, -1] = curvature[::2].sum() + _POSITION_PRIOR
    return np.append(net.sum(1) - net.sum(0), position), information


def _laplacian(edges: Floats) -> Floats:
    """With an empty last row and column for the position term."""
    return np.pad(np.diag(edges.sum(1)) - edges, (0, 1))


def _spread(edges: Floats, amount: Floats) -> Floats:
    """Edge weights that give each model at least its amount, shared among its opponents."""
    share = ratio(amount, edges.sum(1), 0)
    return edges * np.maximum(share[:, None], share[None, :])


@dataclass(frozen=True)
class RatingFit:
    """The models' fitted strengths, in log-odds, and how sure they are.

    An array has an entry for each of `present`, and some one more for position.
    """

    present: Ints
    """The models that played another."""
    terms: Floats
    covariance: Floats
    freedom: Floats
    group: Ints
    extreme: list[Any]
    has_position: bool

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def gaps(self, a: Ints, b: Ints, alpha: float = ALPHA) -> tuple[Floats, Floats]:
        """The lead of each `a` over its `b`, and half its interval's width, in Elo points.

        Both are places in `present`, of one group.
        """
        cov = self.covariance
        error = np.sqrt(np.maximum(cov[a, a] + cov[b, b] - 2 * cov[a, b], 0))
        reach = critical(np.minimum(self.freedom[a], self.freedom[b]), alpha) * error
        return _ELO * (self.terms[a] - self.terms[b]), _ELO * reach

    def ratings(self, models: Sequence[str]) -> Ratings:
        terms, group = self.terms, self.group
        reach = critical(self.freedom) * self.errors
        low, value, high = _ELO * (terms + np.outer([-1, 0, 1], reach))
        ranks = _ranks(terms[:-1], self.covariance[:-1, :-1], self.freedom[:-1], group)
        ratings = [
            Rating(
                model=models[model],
                rating=Estimate.of(_CENTRE + value[i], _CENTRE + low[i], _CENTRE + high[i]),
                **{key: int(rank[i]) for key, rank in ranks.items()},
                group=int(group[i]) + 1,
                extreme=self.extreme[i] or None,
            )
            for i, model in enumerate(self.present.tolist())
        ]
        return Ratings(
            ratings=sorted(ratings, key=lambda rating: (rating.group, rating.rank, rating.model)),
            position=Estimate.of(value[-1], low[-1], high[-1]) if self.has_position else None,
        )


def bradley_terry(games: Games, models: Sequence[str]) -> Ratings:
    """Ratings of the models that played another. A tie is half a win."""
    fit = fit_ratings(games)
    return fit.ratings(models) if fit else Ratings(ratings=[], position=None)


def fit_ratings(games: Games) -> RatingFit | None:
    """None if no model played another."""
    from scipy.sparse.csgraph import connected_components

    played = ~np.isnan(games.score) & (games.a != games.b) & (games.weight > 0)
    games = Games._make(column[played] for column in games)
    present = np.unique(np.append(games.a, games.b))
    if not len(present):
        return None
    games = games._replace(a=present.searchsorted(games.a), b=present.searchsorted(games.b))
    points = _points(games, len(present))
    won = points.sum(0)
    met = (won + won.T > 0).astype(float)
    group = connected_components(met)[1]
    circle = connected_components(won > 0, connection="strong")[1]
    # Between circles all results go one way, and the likelihood has no maximum without a tie.
    points[1] += _spread(met * (circle[:, None] != circle), np.full(len(won), 0.5))

    terms, inverse = _fit(points, group)
    variance, prompts = _score_variance(games, terms, met)
    freedom = np.maximum(np.append(prompts, prompts.max()) - 1, 1)
    outside = 2 * np.bincount(circle)[circle] <= np.bincount(group)[group]
    extreme = np.select(
        [won.sum(0) == 0, won.sum(1) == 0, outside], ["unbeaten", "winless", "one-sided"], ""
    ).tolist()
    measured = bool(inverse[-1, -1] < 0.5 / _POSITION_PRIOR)
    return RatingFit(
        present, terms, inverse @ variance @ inverse, freedom, group, extreme, measured
    )


def _fit(points: Floats, group: Ints) -> tuple[Floats, Floats]:
    """The terms, and their inverse information with each group's mean held at 0."""
    centring = np.pad((group[:, None] == group) / np.bincount(group)[group], (0, 1))
    terms = np.zeros(len(group) + 1)
    for _ in range(MAX_STEPS):
        gradient, information = _derivatives(points, terms)
        step = np.linalg.solve(information + centring, gradient)
        terms += step * LONGEST_STEP / max(np.abs(step).max(), LONGEST_STEP)
        if step @ gradient < TOLERANCE:
            break
    return terms, np.linalg.inv(information + centring) - centring


def _score_variance(games: Games, terms: Floats, met: Floats) -> tuple[Floats, Floats]:
    """The middle of the sandwich, and each model's effective number of prompts."""
    from scipy.sparse import csr_array

    size = len(met)
    chance = expit(terms[games.a] - terms[games.b] + games.side * terms[-1])
    residual = games.weight * (games.score - chance)
    cells = Groups.of(np.tile(games.prompt, 2), np.append(games.a, games.b), size)
    error = cells.by_cell(np.append(residual, -residual))
    weight = cells.by_cell(np.tile(games.weight, 2))
    position = np.bincount(games.prompt, residual * games.side)
    by_prompt = csr_array((error, (cells.cell_group, cells.cell_prompt)), (size, len(position)))
    variance = np.pad((by_prompt @ by_prompt.T).toarray(), (0, 1))
    variance[-1, :-1] = variance[:-1, -1] = by_prompt @ position
    variance[-1, -1] = position @ position + _POSITION_PRIOR

    prompts, clusters = cells.effective(weight), count_prompts(games.prompt)
    variance *= clusters / max(clusters - 1, 1) * len(chance) / max(len(chance) - size + 2, 1)
    # Room for a result not yet seen: one game or, while few prompts differ, as many of a prompt's
    # games as go the same way together. For an unbeaten model that is all of them.
    squares = cells.by_cell(np.tile(residual * (games.score - chance), 2))
    together = cells.in_step(error, weight, squares) * cells.over_cells(weight) / prompts
    unseen = np.maximum(cells.unseen(error) * together**2, 1)
    return variance + _laplacian(_spread(met, unseen / 2)), prompts


def _ranks(strength: Floats, covariance: Floats, freedom: Floats, group: Ints) -> dict[str, Ints]:
    """Each model is tested against every rival, allowing for their number (Bonferroni)."""
    rivals = group[:, None] == group
    lead = np.round(strength[:, None] - strength, 8) * rivals
    variance = np.diag(covariance)
    error = np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 0))
    needed = critical(freedom, ALPHA / (np.bincount(group).max() - 1))
    clear = lead > np.maximum(needed[:, None], needed) * error
    return {
        "rank": 1 + (lead > 0).sum(0),
        "best_rank": 1 + clear.sum(0),
        "worst_rank": rivals.sum(1) - clear.sum(1),
    }
