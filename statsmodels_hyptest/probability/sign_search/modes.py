"""Finding the heaviest cells from many starts.

Strongly correlated estimates that contradict an order of sizes leave several separate modes, whose
masses can differ by thousands of orders of magnitude. No sampler finds the best by chance.
"""

from __future__ import annotations

import numpy as np

from ..polyhedra.cells import signs_of
from ..polyhedra.fitting import whitened_rows
from .cache import CellCache

# A start counts as having reached the best mode if its log mass comes this close. In a long order
# many light signs each add a little, so the gap may grow by the second number for each choice.
CLOSE, CLOSE_PER_CHOICE = 2.0, 0.05
# Few starts gain from a fifth alternation. Each cools its signs in these steps, down to no noise.
ALTERNATIONS, COOLING = 4, [*np.geomspace(1, 0.03, 8), 0.0]
# How far sizes may give way in an alternation, and how hot it starts.
# Each pair fails on other problems.
STYLES = [(0.0, 0.5), (0.0, 0.0), (0.002, 0.5), (0.0, 0.15), (0.02, 0.5)]
# Further starts in a round, and in all: for alternating, and for climbing at 20 times the cost.
# In 800 contradicted orders under nearly singular covariances, the best mode drew at least 1% of
# the alternating starts, and this many miss such a mode once in 300 times.
ALTERNATING, CLIMBING = (192, 576), (16, 96)
# The fewest starts that must reach the best mode, and shares of them that settle the matter early:
# at once, and after a second round.
AGREEING, UNANIMOUS, MANY = 3, 0.9, 0.2
# The condition number of the terms' correlations up to which the first starts have not failed.
MILD_CONDITION = 20


def random_patterns(cache: CellCache, count: int) -> np.ndarray:
    """Return patterns in which every choice is equally likely."""
    return cache.work.rng.integers(cache.cells.options, size=(count, len(cache.cells.options)))


def _alternated(cache: CellCache, places: np.ndarray) -> np.ndarray:
    """Move each cell to the signs that best suit its sizes, a few times, where that gains."""
    rng, count = cache.work.rng, len(cache.cells.signed)
    play, first_heat = np.resize(STYLES, (len(places), 2)).T[:, :, None]
    for _ in range(ALTERNATIONS if count else 0):
        fitted = cache.fitted.take(places)
        fields, couplings = map(np.array, zip(*cache.isings(fitted, 1.0, play), strict=True))
        spread = np.sqrt((fields**2 + (couplings**2).sum(axis=2)).mean(axis=1))[:, None]
        signs = signs_of(fitted.patterns[:, :count])
        for heat in COOLING:
            noise = fields + heat * first_heat * spread * rng.logistic(size=signs.shape)
            for place in range(count):
                pull = np.einsum("ci,ci->c", couplings[:, place], signs) + noise[:, place]
                signs[:, place] = np.copysign(1.0, pull)
        cache.work.charge(len(COOLING) * count * 4 + len(places) * cache.cell_cost / 4)
        tried = cache.visit(np.hstack([signs < 0, fitted.patterns[:, count:]]))
        gains = cache.log_mass(tried) > fitted.log_mass
        if not gains.any():
            break
        places = np.where(gains, tried, places)
    return places


def _climbed(cache: CellCache, places: np.ndarray, stop_at: float) -> np.ndarray:
    """Move each cell to its heaviest neighbour until none is heavier, the heaviest cells first."""
    tops = np.zeros(0, dtype=int)
    while cache.work.left > stop_at and len(moving := np.setdiff1d(places, tops)):
        moving = moving[np.argsort(-cache.log_mass(moving))[: cache.neighbourhoods]]
        around = np.column_stack([moving, cache.neighbours(moving)])
        best = around[np.arange(len(moving)), cache.log_mass(around).argmax(axis=1)]
        tops = np.append(tops, moving[best == moving])
        steps = np.arange(cache.nonempty)
        steps[moving] = best
        places = steps[places]
    return places


def ascend(cache: CellCache, starts: np.ndarray, stop_at: float) -> bool:
    """Climb from the cells at `starts`; tell whether independent climbs agree on the best mode."""
    choices = sum(cache.cells.options) - len(cache.cells.options)
    close = max(CLOSE, CLOSE_PER_CHOICE * choices)
    # A climb from afar takes a step for every third choice, and fits each neighbour at each step.
    can_climb = choices**2 / 3 * cache.cell_cost < cache.work.left - stop_at

    def reaching(places: np.ndarray) -> np.ndarray:
        return cache.log_mass(places) > cache.fitted.log_mass.max() - close

    def alternated(places: np.ndarray) -> np.ndarray:
        # A quarter of the work, so that enough is left to confirm the result.
        limit = cache.work.left - (cache.work.left - stop_at) / 4
        return _climbed(cache, _alternated(cache, places), limit)

    ends, sizes_only = alternated(starts), cache.cells.sizes_only
    reached = reaching(ends)
    if sizes_only and (
        reached.mean() >= UNANIMOUS or (reached.sum() >= AGREEING and _is_mild(cache))
    ):
        return True
    # Alternating is quick, but sees only constraints on sizes.
    count, least = ALTERNATING if sizes_only else CLIMBING
    first, tried = len(ends), 0
    while can_climb and cache.work.left > stop_at:
        starts = cache.visit(random_patterns(cache, count))
        starts, tried = starts[starts >= 0], tried + count
        cache.work.charge(count * cache.cell_cost)
        more = alternated(starts) if sizes_only else _climbed(cache, starts, stop_at)
        ends = np.append(ends, more)
        reached = reaching(ends)
        if sizes_only and reached.mean() >= MANY:
            break
        if tried >= least and reached[first:].sum() >= AGREEING:
            break
    return bool(reaching(ends).sum() > 1)


def _is_mild(cache: CellCache) -> bool:
    """Tell whether the terms are correlated so weakly that the first starts can be trusted."""
    terms = whitened_rows(cache.cells.term_rows(cache.fitted.patterns[:1]), cache.frame)[0][0]
    if not len(terms):
        return False
    terms /= np.linalg.norm(terms, axis=1, keepdims=True)
    eigenvalues = np.linalg.eigvalsh(terms @ terms.T)
    return bool(eigenvalues[-1] < MILD_CONDITION * eigenvalues[0])
