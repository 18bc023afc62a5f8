"""Evidence numbered by its content, so that no figure depends on the order of the input's rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from swapjudge.evidence import Evidence, Ints

Name = TypeVar("Name", bound=str | None)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def canonical(evidence: Evidence) -> Evidence:
    """Models and strata in the order of their names; prompts by a hash of their pairs.

    Prompts with equal hashes hold equal evidence, so their order among themselves changes nothing.
    """
    models, model = _by_name(evidence.models, evidence.model)
    strata, stratum = _by_name(evidence.strata, evidence.stratum)
    shares = np.nan_to_num(np.column_stack([evidence.probability, evidence.label]), nan=2) * 2**40
    columns = (*model.T, stratum, *evidence.passes.T, *evidence.length.T, *shares.T)
    hashes = np.zeros(len(evidence), dtype=np.uint64)
    for column in (*columns, evidence.identical):
        hashes = (hashes + column.astype(np.uint64) + np.uint64(1)) * _MIXER
        hashes ^= hashes >> np.uint64(32)
    prompts, prompt = np.unique(evidence.cluster, return_inverse=True)
    content = np.zeros(len(prompts), dtype=np.uint64)
    np.add.at(content, prompt, hashes)
    cluster = np.argsort(np.argsort(content))[prompt]
    return replace(
        evidence, models=models, strata=strata, model=model, stratum=stratum, cluster=cluster
    )


def _by_name(names: Sequence[Name], codes: Ints) -> tuple[list[Name], Ints]:
    used = np.flatnonzero(np.bincount(codes.ravel())).tolist()
    used.sort(key=lambda code: (names[code] is None, names[code] or ""))
    recoded = np.zeros(len(names), dtype=np.intp)
    recoded[used] = np.arange(len(used))
    return [names[code] for code in used], recoded[codes]
