"""Moving the prior of a ratio away from a denominator of 0 that the data are far from.

The region of ``a/b > 2`` is a wedge and its mirror image, which meet where b is 0. That boundary is
no claim of the user's, and a prior around it gives the ratio a side: with two equal means of 100,
``a/b > 1`` would be favoured three to one. So it fades out, as a far bound does.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..geometry import AnyOf, Form, Piece, boundaries, conjuncts, leaves
from ..probability import square_root
from .centre import is_among, nearest_planes
from .least_squares import spread_of


def two_sided_bounds(pieces: Sequence[Piece]) -> list[Form]:
    """Return the linear bounds that a row's unions have with either sign, as a ratio's have."""
    unions = [part for part in conjuncts(pieces[0].region) if isinstance(part, AnyOf)]
    found = dict.fromkeys(
        leaf for each in unions for leaf in leaves(each) if isinstance(leaf, Form)
    )
    return [form for form in found if not form.absolute and form.scaled(-1.0) in found]


def ratios_among(two_sided: Sequence[Form], k: int) -> list[np.ndarray]:
    """Return the planes (any, k + 1) of each ratio; ratios that share a coefficient are one."""
    if not two_sided:
        return []
    planes = np.column_stack(boundaries(two_sided, k))
    uses = sparse.csr_array(planes[:, :-1] != 0)
    count, owner = csgraph.connected_components(uses.T @ uses)
    owner = owner[(planes[:, :-1] != 0).argmax(axis=1)]
    return [own for each in range(count) if _is_ratio((own := planes[owner == each])[:, :-1])]


def _is_ratio(rows: np.ndarray) -> bool:
    """Pure orders, of values or of magnitudes, keep their centre in any wording."""
    if len(rows) < 2 or not rows.sum(axis=1).any() or np.linalg.matrix_rank(rows) < 2:
        return False
    sizes, variants = np.unique(np.abs(rows), axis=0, return_counts=True)
    return bool((variants != 2.0 ** (np.count_nonzero(sizes, axis=1) - 1)).any())


def along_ratios(
    ratios: Sequence[np.ndarray],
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
    members = [is_among(planes, each) for each in ratios]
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
