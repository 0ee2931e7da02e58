"""The mass of a curved region, and weighted points in it."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...geometry import Region
from ..frame import Frame
from ..strata import Points, Tolerance, add_up
from ..work import Work
from .depth import Depth
from .estimators import pilot_share, plain_draws, strata_of

# A rare region is not worth a long wait: after some microseconds, a larger error will do.
RARE, PATIENCE, RELAXATION = math.log(1e-4), 5e5, 10.0
# A far mode with 1% of the mass moves a mean much, so draws seek modes with more particles.
CROWD = 4


def looks_likely(region: Region, frame: Frame, work: Work) -> np.ndarray:
    """Tell, for each problem, whether most of a few draws lie in the region."""
    depths = (Depth(region, *each) for each in zip(frame.loc, frame.factor, strict=True))
    sources = (plain_draws(depth, frame.df, work.fresh(work.left)) for depth in depths)
    return np.array([pilot_share(source) > 0.5 for source in sources])


def curved_mass(region: Region, frame: Frame, tolerance: Tolerance, work: Work) -> np.ndarray:
    """Return the log mass and its error, with shape (2, batch)."""

    def of(problem: Frame) -> np.ndarray:
        effort = work.fresh(work.left)

        def allowed(log: np.ndarray) -> np.ndarray:
            is_late = work.left - effort.left > PATIENCE
            return tolerance(log) * np.where(is_late & (log < RARE), RELAXATION, 1.0)

        return np.array(add_up(strata_of(region, problem, effort), 1, allowed, effort))

    return np.reshape([of(frame.take(slice(i, i + 1))) for i in range(len(frame.loc))], (-1, 2)).T


def curved_points(region: Region, frame: Frame, work: Work) -> Iterator[Points]:
    """Yield rounds of weighted points for one problem, as `weighted_points` describes."""
    with np.errstate(all="ignore"):
        strata = [s for s in strata_of(region, frame, work, CROWD) if s.source.holds_mass]
    while strata:
        with np.errstate(all="ignore"):
            x, log_weight = zip(*[stratum.points() for stratum in strata], strict=True)
        yield np.hstack(x), np.hstack(log_weight)
