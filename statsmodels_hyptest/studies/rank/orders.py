"""The most probable complete orders of predictors, found without listing all k!."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from tqdm import tqdm

from ...models import Estimates
from ...options import Options
from ...probability import Distribution, Mass
from .contest import Contest, chain
from .draws import OrderSample, Permutation, draw_sizes
from .sizes import SizeIntegrals

# Longer orders of absolute values are slow to integrate, the more so finely.
LONG_ORDER = 12
ROUGH_RTOL = 0.05

# Longer orders of absolute values are searched for on a normal approximation.
_LONGEST_SEARCHED = 10
# Enough to give the means and covariance of sizes to 1% of their SDs.
_MOMENT_DRAWS = 20_000
# A search among k predictors integrates about this number over k orders: of signed values, or of
# absolute ones, which are dearer.
_SIGNED_WORK, _ABSOLUTE_WORK = 16_000, 4000
# Two rough integrals may be in the wrong order if they overlap within this many errors each.
_OVERLAP = 3


def probable_orders(
    contest: Contest,
    estimates: Estimates,
    posterior: Distribution,
    prior: Distribution,
    sample: OrderSample,
    top: int,
    options: Options,
    rng: np.random.Generator,
    progress: tqdm,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the best orders found, their fit and complexity, and whether each is assured.

    The shapes are (top, predictors), (2, fields of a `Mass`, top) and (top,).
    """
    k = len(contest.predictors)
    is_approximate = contest.has_sizes or (contest.absolute and k > _LONGEST_SEARCHED)
    searched, among = (
        _normal_like(contest, posterior, rng) if is_approximate else (contest, estimates)
    )
    rough = options._replace(rtol=max(options.rtol, ROUGH_RTOL))

    def measure(orders: list[Permutation]) -> Mass:
        return searched.probabilities(
            orders, among, rough, rng, progress=progress, complement=False
        )

    search = _Search(sample, measure, top)
    search.run((_ABSOLUTE_WORK if searched.absolute else _SIGNED_WORK) // k + 4 * top)
    known: Collection[Permutation]
    if is_approximate:
        known = shortlist = list(dict.fromkeys(sample.repeated(2 * top + 2) + search.best(top)))
    else:
        known, shortlist = search.logs, search.contenders()

    # Fresh integrals: the search favours orders with lucky errors.
    half = options._replace(rtol=options.rtol / 2**0.5)

    def by_size(distribution: Distribution, orders: Any) -> np.ndarray:
        integrals = SizeIntegrals(contest, distribution, half.rtol, rng, progress)
        return np.transpose([integrals.of_order(order) for order in orders])

    if options.method == "sampling":
        fits = contest.evaluate(chain, shortlist, estimates, options, rng, progress)[0]
    elif contest.has_sizes:
        fits = by_size(posterior, shortlist)
    else:
        fits = np.array(contest.probabilities(shortlist, estimates, half, rng, progress=progress))
    best = np.argsort(-fits[0], kind="stable")[:top]
    found, fits = np.array(shortlist)[best], fits[:, best]
    if contest.has_sizes and options.method == "auto":
        masses = np.array([fits, by_size(prior, found)])
    else:
        masses = contest.evaluate(chain, found, estimates, options, rng, progress, fit=fits)
    return found, masses, np.array([sample.assures(log, known) for log in fits[0]])


def _normal_like(
    contest: Contest, posterior: Distribution, rng: np.random.Generator
) -> tuple[Contest, Estimates]:
    """Return a normal with the moments of the sizes, whose plain orders are quick."""
    sizes = draw_sizes(contest, posterior._replace(df=None), _MOMENT_DRAWS, rng)
    plain = Contest.of_blocks([[at] for at in range(len(sizes))], absolute=False)
    return plain, Estimates(sizes.mean(axis=1), np.cov(sizes))


class _Search:
    """A best-first search over swaps of neighbours, on rough integrals."""

    def __init__(
        self, sample: OrderSample, measure: Callable[[list[Permutation]], Mass], top: int
    ) -> None:
        self._sample, self._measure, self._top = sample, measure, top
        self.logs: dict[Permutation, float] = {}
        self._errors: dict[Permutation, float] = {}

    def run(self, budget: int) -> None:
        """Measure the starts, then neighbours of the best, until none or no `budget` is left."""
        # Where no order is drawn twice, the ranks still show where the probable ones lie.
        sample = self._sample
        _, likeliest = linear_sum_assignment(-np.log(sample.rank_counts.T + 0.5))
        starts = [likeliest, sample.by_mean_rank(), *sample.orders[:2]]
        self._add(
            [*(tuple(each.tolist()) for each in starts), *sample.repeated(4 * self._top + 10)]
        )
        expanded: set[Permutation] = set()
        while len(self.logs) < budget:
            best = self.best(self._top)
            fresh = [order for order in best if order not in expanded]
            is_full = len(best) == self._top
            if not fresh or (is_full and sample.assures(self.logs[best[-1]], self.logs)):
                return
            expanded.add(fresh[0])
            self._expand(fresh[0])

    def best(self, count: int) -> list[Permutation]:
        """Return the most probable orders so far."""
        return sorted(self.logs, key=self.logs.__getitem__, reverse=True)[:count]

    def contenders(self) -> list[Permutation]:
        """Return the best orders, and the next ones that are within the search's error of them."""
        best = self.best(2 * self._top + 2)
        last = best[: self._top][-1]
        floor = self.logs[last] - _OVERLAP * self._errors[last]
        return [each for each in best if self.logs[each] + _OVERLAP * self._errors[each] >= floor]

    def _expand(self, order: Permutation) -> None:
        neighbours = [_swapped(order, [place]) for place in range(len(order) - 1)]
        self._add(neighbours)
        logs = np.array([self.logs[each] for each in neighbours])
        # Swaps far apart hardly interact, so making all good ones at once saves many rounds.
        places: list[int] = []
        for place in np.argsort(-logs).tolist():
            if logs[place] > self.logs[order] and all(abs(place - at) > 1 for at in places):
                places.append(place)
        self._add([_swapped(order, places)])

    def _add(self, orders: Iterable[Permutation]) -> None:
        if new := [order for order in dict.fromkeys(orders) if order not in self.logs]:
            mass = self._measure(new)
            self.logs.update(zip(new, mass.log.tolist(), strict=True))
            self._errors.update(zip(new, mass.error.tolist(), strict=True))


def _swapped(order: Permutation, places: Iterable[int]) -> Permutation:
    swapped = list(order)
    for place in places:
        swapped[place], swapped[place + 1] = order[place + 1], order[place]
    return tuple(swapped)
