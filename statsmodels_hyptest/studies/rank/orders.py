"""Complete orders of coefficients: counted in draws, and searched without listing all k!."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special
from tqdm import tqdm

from ...geometry import Region
from ...hypotheses import Hypothesis
from ...hypotheses.build import Quantity, compared, conjunction, quantities
from ...inference import Batch, Rows, evaluate, plain, rows_of
from ...models import Estimates
from ...options import Options
from ...priors.prior import posterior_of
from ...probability import Distribution, Mass, draw, integrate

_NUMBERS_AT_ONCE = 1 << 20

# Positions among the ranked coefficients, the largest first.
Permutation: TypeAlias = tuple[int, ...]

# Longer orders of absolute values are slow to integrate, the more so finely.
LONG_ORDER = 12
ROUGH_RTOL = 0.05

_KEPT = 1000
_MOMENT_DRAWS = 20_000
# By `absolute`: the search integrates about this many orders, over their length.
_SEARCH_WORK = {False: 16_000, True: 4000}
_RISK = 0.001


class OrderSample(NamedTuple):
    """How often each coefficient (row) took each rank, and the commonest orders, falling."""

    rank_counts: np.ndarray
    orders: np.ndarray
    counts: np.ndarray

    def by_mean_rank(self) -> np.ndarray:
        """Return the coefficients in the order of their mean ranks."""
        return np.argsort(self.rank_counts @ np.arange(len(self.rank_counts)), kind="stable")

    def repeated(self, most: int) -> list[Permutation]:
        """Return the commonest orders, of those drawn too often for one lucky draw."""
        return list(map(tuple, self.orders[self.counts > 2][:most].tolist()))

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


def chain(label: str, ranked: Sequence[Quantity]) -> Hypothesis:
    """Return the hypothesis that the quantities fall in this order."""
    constraints = [compared(above, ">", below) for above, below in itertools.pairwise(ranked)]
    return conjunction(label, " > ".join(text for _, text in ranked), constraints)


def largest(label: str, ranked: Sequence[Quantity]) -> Hypothesis:
    """Return the hypothesis that the first quantity exceeds the others."""
    first, *others = ranked
    rest = ", ".join(text for _, text in others)
    text = f"{first[1]} > {rest}" if len(others) == 1 else f"{first[1]} > ({rest})"
    return conjunction(label, text, [compared(first, ">", other) for other in others])


def local_rows(
    state: Callable[[str, Sequence[Quantity]], Hypothesis], count: int, absolute: bool
) -> Rows:
    """Return the one row that `state` makes of `count` coefficients as they come."""
    ranked = quantities([f"x{position}" for position in range(count)], absolute)
    return rows_of((state("H1", ranked),), Options(alternative=None))


def sample_orders(
    posterior: Distribution, absolute: bool, draws: int, rng: np.random.Generator
) -> OrderSample:
    """Count the ranks and the complete orders of posterior draws."""
    k = posterior.loc.shape[1]
    orders = np.empty((draws, k), dtype=np.uint8)
    step = _NUMBERS_AT_ONCE // k
    for start in range(0, draws, step):
        values = draw(posterior, min(step, draws - start), rng)[:, 0].T
        orders[start : start + step] = np.argsort(-(np.abs(values) if absolute else values))
    rank_counts = np.column_stack([np.bincount(column, minlength=k) for column in orders.T])
    _, first, counts = np.unique(orders.view(f"V{k}").ravel(), True, return_counts=True)
    commonest = np.lexsort([first, -counts])[:_KEPT]
    return OrderSample(rank_counts, orders[first[commonest]], counts[commonest])


def pairwise(
    posterior: Distribution, absolute: bool, rtol: float, rng: np.random.Generator
) -> np.ndarray:
    """Return the probability that each coefficient (row) exceeds each other one."""
    k = posterior.loc.shape[1]
    above, below = np.triu_indices(k, 1)
    pairs = _marginals(posterior, np.column_stack([above, below]))
    mass = integrate(_chain_region(2, absolute), pairs, rtol=rtol, rng=rng)
    matrix = np.full((k, k), np.nan)
    matrix[above, below], matrix[below, above] = plain(mass.log), plain(mass.log_complement)
    return matrix


def probable_orders(
    estimates: Estimates,
    positions: np.ndarray,
    sample: OrderSample,
    absolute: bool,
    top: int,
    options: Options,
    rng: np.random.Generator,
    progress: tqdm,
) -> tuple[np.ndarray, tuple[Mass, Mass], np.ndarray]:
    """Return the best orders found, their fit and complexity, and whether each is assured."""
    k, posterior = (
        len(positions),
        posterior_of(Batch.selections(estimates, positions[None]), options),
    )
    by_proxy = absolute and k > LONG_ORDER
    searched = _normal_like_absolute(posterior, rng) if by_proxy else posterior
    region = _chain_region(k, absolute and not by_proxy)

    def measure(orders: np.ndarray) -> Mass:
        batch, rtol = _marginals(searched, orders), max(options.rtol, ROUGH_RTOL)
        return integrate(region, batch, rtol=rtol, rng=rng, progress=progress, complement=False)

    search = _Search(sample, measure, top)
    search.run(_SEARCH_WORK[absolute and not by_proxy] // k + 4 * top)
    known: Collection[Permutation]
    if by_proxy:
        known = shortlist = list(dict.fromkeys(sample.repeated(2 * top + 2) + search.best(top)))
    else:
        known, shortlist = search.logs, search.contenders()

    # Fresh integrals: the search favours orders with lucky errors.
    orders = np.array(shortlist)
    batch = Batch.selections(estimates, positions[orders])
    _, masses = evaluate(local_rows(chain, k, absolute), batch, options, rng, progress)
    best = np.argsort(-masses[0].log[:, 0], kind="stable")[:top]
    fit, complexity = (Mass(*(field[best] for field in mass)) for mass in masses)
    assured = [sample.assures(log, known) for log in fit.log[:, 0]]
    return orders[best], (fit, complexity), np.array(assured)


def _marginals(single: Distribution, selections: np.ndarray) -> Distribution:
    blocks = selections[:, :, None], selections[:, None, :]
    return Distribution(single.loc[0][selections], single.scale[0][blocks], single.df)


def _chain_region(count: int, absolute: bool) -> Region:
    return local_rows(chain, count, absolute).hypotheses[0].pieces[0].region


def _normal_like_absolute(posterior: Distribution, rng: np.random.Generator) -> Distribution:
    """Return a normal with the absolute values' moments, whose plain orders are quick."""
    sizes = np.abs(draw(posterior._replace(df=None), _MOMENT_DRAWS, rng)[:, 0])
    return Distribution(sizes.mean(axis=1)[None], np.cov(sizes)[None])


class _Search:
    """A best-first search over swaps of neighbours, on rough integrals."""

    def __init__(
        self, sample: OrderSample, measure: Callable[[np.ndarray], Mass], top: int
    ) -> None:
        self._sample, self._measure, self._top = sample, measure, top
        self.logs: dict[Permutation, float] = {}
        self._errors: dict[Permutation, float] = {}

    def run(self, budget: int) -> None:
        """Measure the starts, then neighbours of the best, until none or no `budget` is left."""
        from scipy.optimize import linear_sum_assignment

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
        floor = self.logs[last] - 3 * self._errors[last]
        return [order for order in best if self.logs[order] + 3 * self._errors[order] >= floor]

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
            mass = self._measure(np.array(new))
            self.logs.update(zip(new, mass.log.tolist(), strict=True))
            self._errors.update(zip(new, mass.error.tolist(), strict=True))


def _swapped(order: Permutation, places: Iterable[int]) -> Permutation:
    swapped = list(order)
    for place in places:
        swapped[place], swapped[place + 1] = order[place + 1], order[place]
    return tuple(swapped)
