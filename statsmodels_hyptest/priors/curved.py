"""Moving a row's prior towards a curved boundary that is far from the centre of its flat ones."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..geometry import Piece, complement, contains
from ..probability import Distribution, condition, has_curves, nearest_point, square_root

# Points within one unit of the centre, among which both sides of a near boundary will show.
_PROBES = 512
# What the optimiser leaves of a step that should be 0.
_ROUNDING = 1e-6


def toward_curves(pieces: Sequence[Piece], centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the centre (batch, k) of a row, given that of its flat boundaries.

    It stays where the row's boundary passes within one unit of the prior's `scale`. At z units it
    moves all but 1 / z**2 of the way to the boundary's nearest point, as it does for a flat one.
    """
    curved = [piece for piece in pieces if has_curves(piece.region)]
    if not curved:
        return centre
    scale = np.broadcast_to(scale, (*centre.shape, centre.shape[1]))
    moved = centre.copy()
    for member in range(len(centre)):
        prior = Distribution(centre[member, None], scale[member, None])
        z, way = min((_way_to(piece, prior) for piece in curved), key=lambda each: each[0])
        moved[member] += way * (1 - max(z, 1.0) ** -2)
    return moved


def _way_to(piece: Piece, prior: Distribution) -> tuple[float, np.ndarray]:
    """Return the distance of a piece's boundary, or 0 if it is near, and the step to it."""
    equalities, region = piece
    if equalities:
        prior = condition(prior, equalities)[1]
    loc, factor = prior.loc[0], square_root(prior.scale)[0]
    rng = np.random.default_rng(0)
    probes = rng.standard_normal((len(loc), _PROBES))
    probes *= rng.random(_PROBES) / np.linalg.norm(probes, axis=0)
    inside = contains(region, loc[:, None] + factor @ probes)
    if inside.all() or not inside.any():
        z = nearest_point(complement(region) if inside.all() else region, loc, factor)
        if z is not None:
            distance, way = float(np.linalg.norm(z)), factor @ z
            is_rounding = np.abs(way) < _ROUNDING * distance * np.linalg.norm(factor, axis=1)
            return distance, np.where(is_rounding, 0.0, way)
    return 0.0, np.zeros_like(loc)
