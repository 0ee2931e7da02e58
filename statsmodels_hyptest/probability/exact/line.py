"""Exact masses of regions that depend on one linear form: sums over intervals."""

from __future__ import annotations

import numpy as np

from ...geometry import Region, contains
from ..distribution import Distribution, log_density
from ..logs import log_difference, log_sum, log_tail
from .boundary import boundary_lines

# Each nested abs can double a form's linear pieces. Beyond this many, sampling is quicker.
MOST_PIECES = 4096
# Tails whose logs are closer than this cancel, and the midpoint rule is exact to rounding.
SLIVER = 1e-5


def mass_on_line(region: Region, distribution: Distribution) -> np.ndarray | None:
    """Return the log masses (2, batch) inside and outside; None if there are too many pieces."""
    loc, scale, df = distribution
    lines = boundary_lines(region, loc.shape[1], MOST_PIECES)
    if not lines:
        return None
    direction = next(iter(lines))
    cuts = sorted(set().union(*lines.values()))
    # Each interval is in or out as a whole. Its width comes from the constants alone, so that
    # it stays exact however far away the centre is.
    beyond = max(1.0, -cuts[0], cuts[-1])
    ends = np.array([cuts[0] - beyond, *cuts, cuts[-1] + beyond])
    probes = np.zeros((len(direction), len(cuts) + 1))
    probes[direction.index(1.0)] = (ends[1:] + ends[:-1]) / 2
    inside = contains(region, probes)
    ends[0], ends[-1] = -np.inf, np.inf

    weights = np.array(direction)
    sd = np.sqrt(scale @ weights @ weights)[:, None]
    z = (ends - (loc @ weights)[:, None]) / sd
    lower, upper = z[:, :-1], z[:, 1:]
    # Measure in the nearer tail, where small probabilities keep their digits.
    near, far = log_tail(np.where(upper > -lower, [lower, upper], [-upper, -lower]), df)
    masses = log_difference(near, far)
    if len(cuts) > 1 and (slivers := near - far < SLIVER).any():
        midpoint = log_density((lower + upper) ** 2 / 4, 1, df) + np.log(np.diff(ends) / sd)
        masses[slivers] = midpoint[slivers]
    return log_sum(np.where(np.array([inside, ~inside])[:, None], masses, -np.inf))
