"""Where a row's prior is centred: on its boundaries, of which a far one fades out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..geometry import Form, Piece, boundaries, has_constant
from ..models.batch import Batch
from .least_squares import least_squares_point, spread_of

# Bounds fade together if their distances from the estimates are of one order of magnitude.
_ORDER_OF_MAGNITUDE = 10
# A boundary depends on others if they leave less than this of its unit normal.
_DEPENDENT = 1e-9


def centre_of(
    bounds: Sequence[Form], pieces: Sequence[Piece], batch: Batch, scale: np.ndarray
) -> np.ndarray:
    """Return the centre of a row for each member of a batch, with shape (batch, k).

    It is the least-squares point of the row's `bounds`, if that is within one unit of the prior's
    `scale` from each. At z units it lies only 1 / z**2 of the way there from the centre of the
    nearer bounds, which in the end is the corner nearest the estimates.
    """
    k = batch.params.shape[1]
    if not any(map(has_constant, bounds)):
        return np.zeros(batch.params.shape)
    rows, values = boundaries(bounds, k)
    prior_sd = spread_of(rows, scale)

    def closest(counted: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        point = least_squares_point(rows, values, batch.cov, counted)
        gaps = np.abs(point @ rows.T - values) / prior_sd
        return point, np.max(gaps, axis=1, initial=1, where=True if counted is None else counted)

    levels = [closest(None)]
    if (levels[0][1] == 1).all():
        return levels[0][0]
    distance = np.abs(batch.params @ rows.T - values) / spread_of(rows, batch.cov)
    equalities = np.column_stack(boundaries([f for piece in pieces for f in piece.equalities], k))
    is_equality = is_among(np.column_stack([rows, values]), equalities)
    corner = nearest_planes(rows, np.where(is_equality, -1 / (1 + distance), distance), batch.cov)
    surplus = ~corner
    while surplus.any() and (levels[-1][1] > 1).any():
        farthest = np.max(distance, axis=1, initial=0, where=surplus, keepdims=True)
        surplus &= distance * _ORDER_OF_MAGNITUDE < farthest
        levels.append(closest(corner | surplus))
    centre = levels.pop()[0]
    for point, z in reversed(levels):
        centre = np.where(
            z[:, None] > 1, centre + (point - centre) / z[:, None] / z[:, None], point
        )
    return centre


def is_among(planes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Mark the planes, each a row of weights and a value, that are also among the others."""
    return (planes[:, None] == others).all(axis=2).any(axis=1)


def nearest_planes(rows: np.ndarray, distance: np.ndarray, cov: np.ndarray) -> np.ndarray:
    """Mark the nearest planes, skipping any that depends on those taken; shape (batch, planes)."""
    used = rows.any(axis=0)
    normals = rows[:, used] * np.sqrt(cov[0].diagonal()[used] + np.finfo(float).tiny)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    left, members = np.repeat(normals[None], len(distance), axis=0), np.arange(len(distance))
    taken = np.zeros(distance.shape, dtype=bool)
    while (is_new := (lengths := np.linalg.norm(left, axis=2)) > _DEPENDENT).any():
        nearest = np.where(is_new, distance, np.inf).argmin(axis=1)
        taken[members, nearest] |= is_new.any(axis=1)
        unit = left[members, nearest] / np.maximum(lengths[members, nearest, None], _DEPENDENT)
        left -= (left @ unit[:, :, None]) * unit[:, None, :]
    return taken
