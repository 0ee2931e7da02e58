"""A quadrature rule that suits peaks and kinks at the ends (Takahasi and Mori 1974)."""

import functools
import math

import numpy as np


@functools.cache
def tanh_sinh(steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes on (0, 1) that crowd towards both ends, and weights (nodes, 3).

    The three rules use every node, every second and every fourth.
    """
    t = np.linspace(-2.9, 2.9, steps + 1)  # The outer nodes are then 4e-13 from the ends.
    stretched = math.pi / 2 * np.sinh(t)
    is_used = np.arange(steps + 1)[:, None] % [1, 2, 4] == 0
    weights = (np.cosh(t) / np.cosh(stretched) ** 2)[:, None] * is_used
    return 1 / (1 + np.exp(-2 * stretched)), weights / weights.sum(axis=0)
