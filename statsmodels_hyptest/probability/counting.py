"""The papers' method: draw, and count the draws that satisfy the hypothesis."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from ..geometry import AllOf, Region, contains
from .distribution import Distribution, Mass, draw
from .frame import restrict
from .work import NUMBERS_AT_ONCE


def count(
    regions: Sequence[Region],
    distribution: Distribution,
    *,
    draws: int,
    rng: np.random.Generator,
    progress: tqdm | None = None,
) -> list[Mass]:
    """Return the share of the same `draws` that falls in each region, with binomial errors.

    Where no draw is counted, the log is -inf and its error inf.
    """
    together, distribution = restrict(AllOf(tuple(regions)), distribution)
    assert isinstance(together, AllOf)
    hits = np.zeros((len(regions), len(distribution.loc)))
    chunk = max(NUMBERS_AT_ONCE // max(distribution.loc.size, 1), 1)
    for start in range(0, draws, chunk):
        size = min(chunk, draws - start)
        x = draw(distribution, size, rng)
        for tally, region in zip(hits, together.parts, strict=True):
            tally += np.count_nonzero(contains(region, x), axis=1)
        if progress is not None:
            progress.update(size)
    with np.errstate(divide="ignore"):
        return [
            Mass(
                np.log(inside / draws),
                np.sqrt(outside / (inside * draws)),
                np.log(outside / draws),
                np.sqrt(inside / (outside * draws)),
            )
            for inside, outside in zip(hits, draws - hits, strict=True)
        ]
