"""From a stream of weighted points to a fixed number whose weights are nearly equal.

This is priority sampling (Duffield, Lund and Thorup 2007). A point's priority is its weight over a
uniform number, and the highest are kept. If t is the highest priority of those dropped, a point
that is kept counts as the larger of t and its own weight. As more points pass, t overtakes every
weight: what remains is rejection sampling, without a bound that had to be known in advance.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..points import systematic
from ..strata import Points
from ..work import Work

# Microseconds to thin one round, and one number in it.
ROUND_COST, NUMBER_COST = 50.0, 0.002
# Thinning sorts all points held, so after the first time it waits for this multiple of the size.
SURPLUS = 1.3


class WeightedDraws(NamedTuple):
    """Distinct points (k, n), with weights (n,) that add up to 1."""

    x: np.ndarray
    weights: np.ndarray

    @property
    def unevenness(self) -> float:
        """The weights' SD over their mean.

        Ignoring the weights moves the mean of any quantity by at most this many of its SDs.
        """
        return float(self.weights.std() / self.weights.mean())

    def resampled(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return `count` points of equal weight but not always distinct."""
        return self.x.take(systematic(self.weights[None], count, rng)[0], axis=1)


def thinned(
    rounds: Iterable[Points], size: int, unevenness: float, work: Work
) -> WeightedDraws | None:
    """Keep `size` points, taking rounds until they are even enough or the work is used up.

    Returns None if there are not even that many.
    """
    # Each block has the points' coordinates, then their log weights, then their log priorities.
    blocks: list[np.ndarray] = []
    threshold, held, kept = -np.inf, 0, None
    for x, log_weight in rounds:
        priority = log_weight + work.rng.standard_exponential(len(log_weight))
        blocks.append(np.vstack([x, log_weight, priority]).compress(priority > threshold, axis=1))
        held += blocks[-1].shape[1]
        work.charge(ROUND_COST + NUMBER_COST * x.size)
        if held > (SURPLUS * size if kept and work.left > 0 else size):
            pool = np.hstack(blocks)
            order = np.argpartition(-pool[-1], size)
            threshold, pool = pool[-1, order[size]], pool.take(np.sort(order[:size]), axis=1)
            blocks, held = [pool], size
            weights = np.exp(np.maximum(pool[-2], threshold) - pool[-1].max())
            kept = WeightedDraws(pool[:-2], weights / weights.sum())
        if work.left <= 0 or (held == size and kept and kept.unevenness <= unevenness):
            break
    return kept
