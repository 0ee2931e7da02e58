"""The exact mass of three linear constraints that meet at the centre: a spherical triangle."""

from __future__ import annotations

import math

import numpy as np

from ...geometry import AllOf, Form, Region
from ..distribution import affine_rows
from ..frame import Frame

# The area is a sum of angles less pi, which cancels in a thinner triangle than this.
THINNEST = 1e-6


def mass_of_triangle(region: Region, frame: Frame) -> np.ndarray | None:
    """Return the log masses (2, batch) inside and outside; None for any other kind of region."""
    if not isinstance(region, AllOf) or len(region.parts) != 3 or frame.loc.any():
        return None
    faces = [p for p in region.parts if isinstance(p, Form) and not (p.absolute or p.constant)]
    if len(faces) < 3:
        return None
    normals = affine_rows(faces, frame.loc.shape[1])[:, :-1] @ frame.factor
    normals /= np.sqrt((normals * normals).sum(axis=2, keepdims=True))
    others = normals[:, [1, 2, 0]]
    # Half-angles from chords keep their digits where an arccosine would not.
    chords = np.sqrt(((np.array([normals + others, normals - others])) ** 2).sum(axis=3))
    share = (2 * np.arctan2(*chords).sum(axis=1) - math.pi) / (4 * math.pi)
    return np.log([share, 1 - share]) if share.min() > THINNEST else None
