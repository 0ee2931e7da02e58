"""Exact masses where two lines cross, from Owen's (1956) T function, which holds for a t too.

The ray from the centre through the crossing splits the mass beyond each line in two. Every quadrant
is a sum or a difference of those four parts, and each part is one quadrature over the angle. That
takes a third of the points that `plane` needs, but a difference can lose its digits.
"""

from __future__ import annotations

import math

import numpy as np

from ...geometry import Region, contains
from ..frame import Frame
from .quadrature import tanh_sinh

# A mass must be known to this share of itself, by a rule with half the steps.
ACCURACY, STEPS = 1e-6, 120
# Rounding leaves this error in a part, and near a float's least number none of its digits.
ROUNDING, UNDERFLOW = 1e-13, 1e-280
# The sides of the two lines in each quadrant, where 1 is the centre's.
SIDES = np.array([[1.0, -1.0, 1.0, -1.0], [1.0, 1.0, -1.0, -1.0]])
# The quadrants in terms of the parts: beyond the crossing for each line, then short of it.
PARTS = np.array([[0, 0, -1, -1], [0, -1, 1, 0], [-1, 0, 0, 1], [1, 1, 0, 0]], dtype=float)


def mass_of_quadrants(
    region: Region, frame: Frame, normals: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return log masses (2, batch) inside and outside, and which problems they are accurate for.

    The lines are where ``normals @ z + offsets`` is 0, with shapes (batch, 2, 2) and (batch, 2).
    """
    lengths = np.copysign(np.hypot(normals[:, :, 0], normals[:, :, 1]), offsets)
    units, distances = normals / lengths[:, :, None], offsets / lengths + UNDERFLOW
    (a, b), (c, d) = units.transpose(1, 2, 0)
    cosine, sine = (a * c + b * d)[:, None], (a * d - b * c)[:, None]
    turn = np.arctan2(distances[:, ::-1] - cosine * distances, distances * np.abs(sine))

    # From the foot of each line to the crossing, and on to the line's end.
    nodes, weights = tanh_sinh(STEPS)
    widths = np.array([np.abs(turn), math.pi / 2 - np.abs(turn)])[..., None]
    angles = widths * nodes
    angles[1] += widths[0]
    squares = (distances[..., None] / np.cos(angles)) ** 2
    beyond = -0.5 * (squares if frame.df is None else frame.df * np.log1p(squares / frame.df))
    near, far = np.exp(beyond) @ weights * (widths / (2 * math.pi))
    is_behind = (turn < 0)[..., None]
    parts = np.concatenate([far + 2 * near * is_behind, far + 2 * near * ~is_behind], axis=1)

    # A point in each quadrant tells whether all of it is inside.
    steps = (SIDES * (1 + distances[..., None]) - distances[..., None]) / sine[..., None]
    z = np.array([[d, -b], [-c, a]]).transpose(2, 0, 1) @ steps
    inside = contains(region, (frame.loc[:, :, None] + frame.factor @ z).transpose(1, 0, 2))
    sides = np.array([inside, ~inside], dtype=float)
    masses, halved, _ = (sides[:, :, None] @ PARTS @ parts)[:, :, 0].transpose(2, 0, 1)
    error = np.abs(masses - halved) + ROUNDING * parts[:, :, 0].sum(axis=1) + UNDERFLOW
    masses += sides[:, :, 0]
    return np.log(masses), (error < ACCURACY * masses).all(axis=0)
