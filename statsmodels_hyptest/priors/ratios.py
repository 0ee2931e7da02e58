"""Moving the prior of a ratio away from a denominator of 0 that the data are far from.

The region of ``a/b > 2`` is a wedge and its mirror image, which meet where b is 0. That boundary is
no claim of the user's, and a prior around it gives the ratio a side: with two equal means of 100,
``a/b > 1`` would be favoured three to one. So it fades out, as a far bound does.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..geometry import AnyOf, Form, Piece, boundaries, conjuncts, forms
from ..probability import has_curves, square_root
from .centre import nearest_planes
from .least_squares import spread_of


def mirrored_bounds(pieces: Sequence[Piece]) -> list[list[Form]]:
    """Return the bounds of each union in a row that is its own mirror image, as a ratio's is."""
    unions = [part for part in conjuncts(pieces[0].region) if isinstance(part, AnyOf)]
    return [forms(each) for each in unions if _is_ratio(each)]


def _is_ratio(union: AnyOf) -> bool:
    """Pure orders, of values or of magnitudes, keep their centre in any wording."""
    bounds = forms(union)
    if has_curves(union) or any(form.absolute for form in bounds):
        return False
    if set(bounds) != {form.scaled(-1.0) for form in bounds}:
        return False
    rows = boundaries(bounds, 1 + max(form.linear[-1][0] for form in bounds))[0]
    sizes, variants = np.unique(np.abs(rows), axis=0, return_counts=True)
    has_every_sign = (variants == 2.0 ** (np.count_nonzero(sizes, axis=1) - 1)).all()
    return bool(rows.sum(axis=1).any()) and not has_every_sign


def along_ratios(
    ratios: Sequence[Sequence[Form]],
    bounds: Sequence[Form],
    centre: np.ndarray,
    params: np.ndarray,
    scale: np.ndarray,
) -> np.ndarray:
    """Return the centre (batch, k) of a row, moved along all its bounds but the denominators.

    It stays if the point of that way that is nearest to the estimates is within one unit of the
    prior's `scale`. At z units it moves all but 1 / z**2 of the way there.
    """
    k = centre.shape[1]
    rows, values = boundaries(bounds, k)
    planes, spread = np.column_stack([rows, values]), spread_of(rows, scale)
    distance = np.abs(params @ rows.T - values) / spread
    members = [
        (planes[:, None] == np.column_stack(boundaries(each, k))).all(axis=2).any(axis=1)
        for each in ratios
    ]
    corner = nearest_planes(rows, np.where(np.any(members, axis=0), distance, -1.0), scale)
    kept = corner.copy()
    # A denominator is the bound with the fewest terms, and among those the farthest.
    unlikeness = np.count_nonzero(rows, axis=1) + 1 / (1 + distance)
    for is_own in members:
        own = np.where(corner & is_own, unlikeness, np.inf)
        kept[np.arange(len(kept)), own.argmin(axis=1)] &= np.isinf(own.min(axis=1))

    normals, gaps = rows / spread[:, :, None], (params - centre)[:, :, None]
    root = square_root(scale)
    # The shortest steps, in units of the prior, that match the estimates across some planes.
    whole, held = (
        np.linalg.pinv(normals * chosen[:, :, None] @ root) @ (normals @ gaps)
        for chosen in (corner, kept)
    )
    z2 = np.maximum(((whole - held) ** 2).sum(axis=1), 1.0)
    return centre + (root @ (whole - held))[:, :, 0] * (1 - 1 / z2)
