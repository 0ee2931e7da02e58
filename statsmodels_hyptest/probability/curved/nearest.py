"""The point of a region that lies nearest to the centre of a distribution."""

from __future__ import annotations

import numpy as np
from scipy import optimize

from ...geometry import Region, leaves
from ..work import MOST_WORK, Work
from .depth import Depth
from .estimators import alternatives
from .particles import ParticleSearch
from .proposal import squares


def nearest_point(region: Region, loc: np.ndarray, factor: np.ndarray) -> np.ndarray | None:
    """Return the shortest z that puts ``loc + factor @ z`` in `region`, if any is found.

    Particles find the nearest mode, and an optimiser the point, so the seed plays no part.
    """
    work = Work(np.random.default_rng(0), None, MOST_WORK)
    with np.errstate(all="ignore"):
        found = [_nearest(each, Depth(each, loc, factor), work) for each in alternatives(region)]
    return min((z for z in found if z is not None), key=lambda z: z @ z, default=None)


def _nearest(region: Region, depth: Depth, work: Work) -> np.ndarray | None:
    search = ParticleSearch(depth, None, work)
    population = search.population(search.length)
    if population.log_mass == -np.inf:
        return None
    start = population.y[:, squares(population.y).argmin()]
    holding = [leaf for leaf in leaves(region) if depth.values(start[:, None])(leaf) >= 0]

    def margins(y: np.ndarray) -> np.ndarray:
        return np.concatenate(list(map(depth.values(y[:, None]), holding)))

    size = start @ start
    best = optimize.minimize(
        lambda y: (y @ y / size, 2 * y / size),
        start,
        jac=True,
        method="SLSQP",
        constraints={"type": "ineq", "fun": margins},
        tol=1e-12,
    )
    # A pole of a ratio can bound the region, and the optimiser cannot follow one.
    is_better = best.fun < 1 and margins(best.x).min() > -1e-6
    return depth.axes @ (best.x if is_better else start)
