"""Random numbers that are spread more evenly than independent ones."""

from __future__ import annotations

import functools

import numpy as np
from scipy.stats import qmc

# Longer runs would gain little evenness, and the sequence stays in memory.
LONGEST_RUN = 1 << 12


@functools.cache
def _sobol(dimension: int) -> np.ndarray:
    points = qmc.Sobol(dimension, scramble=False).random(LONGEST_RUN)
    return np.ascontiguousarray((points.T * 2.0**32).astype(np.uint32))


def sobol_points(dimension: int, runs: int, length: int, rng: np.random.Generator) -> np.ndarray:
    """Return independent runs of evenly spread uniforms, with shape (dimension, runs, length).

    Each run is the start of one Sobol sequence under its own random digital shift.
    """
    digits = _sobol(1 << max(dimension - 1, 15).bit_length())[:dimension, None, :length]
    shifts = (rng.random((dimension, runs, 1)) * 2.0**32).astype(np.uint32)
    points = (digits ^ shifts).view(np.int32) + 0.5
    # The absolute value folds the cube (the tent map), which suits smooth integrands.
    points *= 2.0**-31
    return np.abs(points, out=points)


def systematic(chances: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` evenly spaced picks, in order, from each row of unnormalised `chances`."""
    runs, options = chances.shape
    edges = chances.cumsum(axis=1)
    passed = np.minimum((edges / edges[:, -1:] * count + rng.random((runs, 1))).astype(int), count)
    passed[:, 1:] -= passed[:, :-1].copy()
    return (np.arange(runs * options) % options).repeat(passed.ravel()).reshape(runs, count)
