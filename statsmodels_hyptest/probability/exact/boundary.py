"""The straight pieces that hold the boundary of a region in one or two dimensions."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache

from ...geometry import Region, forms, linear_pieces
from ..distribution import affine_rows

# The weights w of parallel lines, scaled so that the first is 1, and the values that w @ x has.
Lines = dict[tuple[float, ...], set[float]]


@lru_cache(maxsize=8)  # A row's fit and its complexity share them.
def boundary_lines(region: Region, k: int, most: int) -> Lines | None:
    """Return lines that hold the boundary of `region`, or None if a form has too many pieces."""
    lines: Lines = defaultdict(set)
    for form in forms(region):
        pieces, is_all = linear_pieces(form, most)
        if not is_all:
            return None
        for *weights, constant in affine_rows(pieces, k).tolist():
            if lead := next(filter(None, weights), None):
                lines[tuple([weight / lead for weight in weights])].add(-constant / lead)
    return lines
