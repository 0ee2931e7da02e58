"""The point where hyperplanes meet, or come closest to meeting."""

from __future__ import annotations

import math

import numpy as np

# Relative size below which a difference counts as rounding.
_ROUNDING = 1e-11


def least_squares_point(
    rows: np.ndarray, values: np.ndarray, cov: np.ndarray, counted: np.ndarray | None = None
) -> np.ndarray:
    """Return, for each of a batch of covariances, the point closest to ``rows @ x = values``.

    Distances count in standard deviations. Among equally close points the one nearest the
    origin is taken, again in standard deviations, so that units play no part. `counted`, of shape
    (batch, planes), picks planes that span the same directions as all of them.
    """
    point = np.zeros(cov.shape[:2])
    used = np.flatnonzero(rows.any(axis=0))
    if len(used) == 1:  # Thresholds on one coefficient: their mean, exactly 0 if they are mirrored.
        thresholds = np.broadcast_to(values / rows[:, used[0]], (len(point), len(values)))
        chosen = thresholds[:1] if counted is None else map(np.compress, counted, thresholds)
        point[:, used[0]] = [math.fsum(each) / len(each) for each in chosen]
        return point
    rows, cov = rows[:, used], cov[:, used[:, None], used]
    spread = spread_of(rows, cov)[..., None]
    if counted is not None:
        spread = np.where(counted[..., None], spread, np.inf)
    # The floor lets a coefficient that the fit held fixed take part in a contrast.
    sd = np.sqrt(np.maximum(np.diagonal(cov, axis1=1, axis2=2), 1e-200))[..., None]

    # The rank comes from the rows alone: weighted by wild units they can look singular.
    bound = independent_columns(rows)
    free = ~bound
    design, others, target = (
        part / spread for part in (rows[:, bound], rows[:, free], values[:, None])
    )
    found = np.zeros_like(sd)
    if free.any():
        # The closest points have x[bound] = offset - slopes @ x[free]; minimize |x / sd| there.
        offset, slopes = _solve(design, target), _solve(design, others)
        sizes = np.concatenate([slopes / sd[:, bound], np.eye(free.sum()) / sd[:, free]], axis=1)
        start = np.concatenate([offset / sd[:, bound], np.zeros_like(sd[:, free])], axis=1)
        found[:, free] = _solve(sizes, start)
    found[:, bound] = _solve(design, target - others @ found[:, free])

    # What is tiny beside both the constants and its own SD is a rounded zero.
    noise = np.minimum(
        1e-14 * np.abs(np.where(spread < np.inf, values[:, None], 0)).max(1, keepdims=True),
        1e-6 * sd,
    )
    point[:, used] = np.where(np.abs(found) <= noise, 0.0, found)[..., 0]
    return point


def spread_of(rows: np.ndarray, cov: np.ndarray) -> np.ndarray:
    """Return the standard deviation along each row, with shape (batch, rows)."""
    return np.sqrt(np.einsum("bmk,mk->bm", rows @ cov, rows))


def lies_on(rows: np.ndarray, values: np.ndarray, points: np.ndarray) -> bool:
    """Tell whether every one of a batch of points has ``rows @ x = values``, up to rounding."""
    gap = np.abs(points @ rows.T - values)
    return bool((gap <= _ROUNDING * (np.abs(points) @ np.abs(rows).T)).all())


def independent_columns(matrix: np.ndarray) -> np.ndarray:
    """Mark each column that is no combination of the columns before it."""
    balanced = matrix / np.abs(matrix).max(axis=1, keepdims=True)
    columns = np.transpose(np.linalg.qr(balanced, mode="r"))
    independent = np.zeros(len(columns), dtype=bool)
    remainders = columns.copy()
    for position, (column, remainder) in enumerate(zip(columns, remainders, strict=True)):
        length = np.linalg.norm(remainder)
        if length > _ROUNDING * np.linalg.norm(column):
            independent[position] = True
            later = remainders[position + 1 :]
            later -= np.outer(later @ remainder, remainder / length**2)
    return independent


def _solve(design: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Solve a batch of full-rank least-squares problems, whatever the scale of their columns."""
    orthogonal, triangle = np.linalg.qr(design)
    inverse = np.linalg.solve(triangle, orthogonal.swapaxes(1, 2))
    rough = inverse @ targets
    # Very precise rows leak their rounding into imprecise ones; a second pass takes it out.
    return rough + inverse @ (targets - design @ rough)
