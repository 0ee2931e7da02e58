"""Ranks and complete orders, counted in posterior draws."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from ...probability import NUMBERS_AT_ONCE, Distribution, draw
from .contest import Contest

# The numbers of all predictors, the largest first.
Permutation: TypeAlias = tuple[int, ...]

# Rarer orders are forgotten, which keeps memory flat.
_KEPT = 1000
# The chance that an assurance is wrong.
_RISK = 0.001
# An order that is drawn no more often than this may be rare, and merely lucky.
_LUCKY = 2


class OrderSample(NamedTuple):
    """How often each predictor (row) took each rank, and the commonest orders, falling."""

    rank_counts: np.ndarray
    orders: np.ndarray
    counts: np.ndarray

    def by_mean_rank(self) -> np.ndarray:
        """Return the predictors in the order of their mean ranks."""
        return np.argsort(self.rank_counts @ np.arange(len(self.rank_counts)), kind="stable")

    def repeated(self, most: int) -> list[Permutation]:
        """Return up to `most` of the commonest orders, without those that luck can explain."""
        return list(map(tuple, self.orders[self.counts > _LUCKY][:most].tolist()))

    def assures(self, log: float, known: Collection[Permutation]) -> bool:
        """Tell whether every order outside `known` has a log probability below `log`."""
        draws, share = int(self.rank_counts[0].sum()), min(np.exp(log), 1.0)
        if len(known) == math.factorial(len(self.rank_counts)):
            return True
        pairs = zip(map(tuple, self.orders.tolist()), self.counts, strict=True)
        unlisted = self.counts[-1] if len(self.counts) == _KEPT else 0
        most = next((count for order, count in pairs if order not in known), unlisted)
        # At most 1 / share orders are that probable, and each would have been drawn more often.
        return bool(special.bdtr(most, draws, share) < _RISK * share)


def draw_sizes(
    contest: Contest, posterior: Distribution, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return draws of what is compared of each predictor, with shape (predictors, count)."""
    values = draw(posterior, count, rng)[:, 0]
    return np.array([quantity.evaluate(values) for quantity, _ in contest.quantities])


def sample_orders(
    contest: Contest, posterior: Distribution, draws: int, rng: np.random.Generator
) -> OrderSample:
    """Count the ranks and the complete orders of posterior draws."""
    k = len(contest.predictors)
    orders = np.empty((draws, k), dtype=np.uint8)
    step = NUMBERS_AT_ONCE // posterior.loc.size
    for start in range(0, draws, step):
        sizes = draw_sizes(contest, posterior, min(step, draws - start), rng)
        orders[start : start + step] = np.argsort(-sizes.T)
    rank_counts = np.column_stack([np.bincount(column, minlength=k) for column in orders.T])
    as_bytes = orders.view(f"V{k}").ravel()  # Far quicker to sort than rows.
    _, first, counts = np.unique(as_bytes, return_index=True, return_counts=True)
    commonest = np.lexsort([first, -counts])[:_KEPT]
    return OrderSample(rank_counts, orders[first[commonest]], counts[commonest])
