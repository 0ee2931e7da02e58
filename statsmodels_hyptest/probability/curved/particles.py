"""Sequential Monte Carlo that leads populations of particles into a rare region.

The particles start from the distribution at a greater *width*, where the region is not far and all
its modes are in view. Subset simulation (Au and Beck 2001) raises a *level* on their depth until
they are all inside. Then the width shrinks to 1, by reweighting (Del Moral, Doucet and Jasra 2006).
That takes a number of steps that grows only with the log of the region's distance.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..distribution import log_density
from ..logs import effective_size, log_sum
from ..points import systematic
from ..strata import RUNS
from ..work import NORMAL_COST, Work
from .depth import Depth
from .proposal import squares, standard_points

# Particles in a run. Many dimensions make them dear, and leave the mixture few components to place.
RUN_LENGTH, MANY_DIMENSIONS = 128, 16
# The share of particles that survives a step, and the Metropolis moves that then spread them out.
# With fewer moves they stay in clumps along a thin region.
SURVIVING, MOVES = 0.3, 8
# Step sizes adapt to this share of accepted moves, which is about the best for a random walk.
ACCEPTED = 0.3
# At the starting width, this share of points should lie in the region.
IN_VIEW = 0.05
# Enough for a probability of 1e-100 by levels alone. A region that takes more is as good as empty.
MOST_STEPS = 200
# Microseconds of Python in one move, whatever the number of particles.
MOVE_OVERHEAD = 150
# A factor of 7, in logs, is more than the error of particles that keep up.
LAGGING = 2.0
# A true region keeps this share of its particles when they move by little more than rounding.
NUDGE, STAYING = 1e-13, 0.75
# The widths that a search may start from, and the factors by which one step may shrink a width.
_WIDTHS = 2.0 ** np.arange(40)
_SHRINKAGES = 0.97 ** np.array([1, 2, 3, 4, 6, 8, 11, 15, 20, 26, 33])[:, None]


class Particles(NamedTuple):
    """Particles (dimension, n) in a region, `RUNS` independent runs of them one after another.

    The weights of each run add up to an estimate of the region's mass.
    """

    y: np.ndarray
    log_weights: np.ndarray

    @property
    def log_mass(self) -> float:
        """The estimate of all runs together."""
        return float(log_sum(self.log_weights)) - math.log(RUNS)

    def lags(self, log_mass: float) -> bool:
        """Tell whether another estimate shows that the particles missed most of the mass.

        They can in far regions of many dimensions. An unbiased estimate is seldom far too high.
        """
        return self.log_mass < log_mass - LAGGING


class ParticleSearch:
    """Leads particles from the standard t or normal with `df` into the region of `depth`.

    `length` is a fitting number of particles for a run.
    """

    def __init__(self, depth: Depth, df: float | None, work: Work) -> None:
        self._depth, self._df, self._work = depth, df, work
        self.length = RUN_LENGTH if depth.dimension <= MANY_DIMENSIONS else RUN_LENGTH // 2
        y = standard_points(depth.dimension, RUNS * self.length // 2, df, work.rng)
        depth.balance(y)
        levels = []
        for width in _WIDTHS:
            levels.append(np.quantile(depth(width * y), 1 - IN_VIEW))
            if levels[-1] > 0:
                break
        # With many dimensions, particles follow a rising level better than a shrinking width.
        self._width = max(_WIDTHS[np.argmax(levels)] / np.clip(len(y) / 3, 1, 5), 1.0)

    def population(self, length: int) -> Particles:
        """Return runs of `length` particles in the region; without weight if none get there."""
        rng, width = self._work.rng, self._width
        y = width * standard_points(self._depth.dimension, RUNS * length, self._df, rng)
        depths = self._depth(y)
        log_mass, level, step_sizes = np.zeros(RUNS), -np.inf, np.full(2, 0.5)
        for _ in range(MOST_STEPS):
            if level < 0:
                before, level = level, min(np.quantile(depths, 1 - SURVIVING), 0.0)
                if not level > before:
                    break
                logs = np.where(depths >= level, 0.0, -np.inf)
            else:
                width, logs = _narrower(y, self._df, width)
            totals = log_sum(logs.reshape(RUNS, length))
            log_mass += totals - math.log(length)
            # A run that dies out counts as 0 from then on, and goes on with another's particles.
            source = np.where(totals > -np.inf, np.arange(RUNS), totals.argmax())
            chances = np.exp(logs.reshape(RUNS, length) - totals[:, None])[source]
            picks = (systematic(chances, length, rng) + length * source[:, None]).ravel()
            y, depths = self._moved(y[:, picks], depths[picks], level, width, step_sizes)
            if level == 0 and width == 1:
                # Where two sides only touch, as in a**2 + b**2 < 2*a*b, rounding makes a region.
                if (self._depth(y * (1 + NUDGE)) > 0).mean() < STAYING:
                    break
                return Particles(y, (log_mass - math.log(length)).repeat(length))
        return Particles(y, np.full(len(depths), -np.inf))

    def _moved(
        self, y: np.ndarray, depths: np.ndarray, level: float, width: float, step_sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Make Metropolis moves of two kinds in turn, and adapt each kind's step size in place."""
        rng, count = self._work.rng, len(depths)
        for kind in [0, 1] * (MOVES // 2):
            # Each particle has its own step size, since a region's parts differ in thickness.
            sizes = np.minimum(step_sizes[kind] * rng.lognormal(size=count), 1.0)
            new, accepted = (_drifted, _shifted)[kind](y / width, sizes, self._df, rng)
            new *= width
            found = self._depth(new)
            accepted = accepted & (found >= level)
            y, depths = np.where(accepted, new, y), np.where(accepted, found, depths)
            step_sizes[kind] = min(step_sizes[kind] * math.exp(3 * (accepted.mean() - ACCEPTED)), 1)
        cost = self._depth.cost + NORMAL_COST * (len(y) + 4)
        self._work.charge(MOVES * (MOVE_OVERHEAD + cost * count), MOVES * count)
        return y, depths


def _narrower(y: np.ndarray, df: float | None, width: float) -> tuple[float, np.ndarray]:
    """Return the least next width that leaves enough particles, and their log weights under it."""
    widths = np.maximum(width * np.vstack([1, _SHRINKAGES]), 1.0)
    logs = log_density(squares(y) / widths**2, len(y), df) - len(y) * np.log(widths)
    logs = logs[1:] - logs[0]
    effective = effective_size(logs)
    pick = max(int((effective > SURVIVING * y.shape[1]).sum()) - 1, 0)
    return widths[1 + pick, 0], logs[pick]


def _drifted(
    y: np.ndarray, sizes: np.ndarray, df: float | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray | bool]:
    """Propose Crank-Nicolson moves, which keep the distribution in any number of dimensions."""
    spread: np.ndarray | float = 1.0
    if df is not None:
        spread = np.sqrt((df + squares(y)) / rng.chisquare(df + len(y), len(sizes)))
    return np.sqrt(1 - sizes**2) * y + sizes * spread * rng.standard_normal(y.shape), True


def _shifted(
    y: np.ndarray, sizes: np.ndarray, df: float | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray | bool]:
    """Propose moves by the gap between two particles, which follow a thin region (ter Braak 2006).

    The two are from another run, since relatives of the particle itself would bias its moves.
    """
    runs = np.roll(y.reshape(len(y), RUNS, -1), 1, axis=1)
    first, second = (runs[:, :, rng.permutation(runs.shape[2])] for _ in range(2))
    new = y + sizes * (first - second).reshape(y.shape)
    gain = log_density(squares(new), len(y), df) - log_density(squares(y), len(y), df)
    return new, gain > -rng.standard_exponential(len(sizes))
