"""The straight pieces that hold the boundary of a region in one or two dimensions."""

from __future__ import annotations

from collections import defaultdict

from ...geometry.regions import Form, Region, forms

# The weights w of parallel lines, scaled so that the first is 1, and the values that w @ x has.
Lines = dict[tuple[float, ...], set[float]]


def _linear_pieces(form: Form, k: int, most: int) -> list[list[float]] | None:
    """Return the affine functions, k weights and a constant, that `form` equals somewhere."""
    pieces = [[0.0] * k + [form.constant]]
    for index, weight in form.linear:
        pieces[0][index] = weight
    for inner, weight in form.absolute:
        inside = _linear_pieces(inner, k, most)
        if inside is None or len(pieces) * len(inside) > most:
            return None
        pieces = [
            [a + signed * b for a, b in zip(piece, term, strict=True)]
            for piece in pieces
            for term in inside
            for signed in (weight, -weight)
        ]
    return pieces


def boundary_lines(region: Region, k: int, most: int) -> Lines | None:
    """Return lines that hold the boundary of `region`, or None if a form has too many pieces."""
    lines: Lines = defaultdict(set)
    for form in forms(region):
        pieces = _linear_pieces(form, k, most)
        if pieces is None:
            return None
        for *weights, constant in pieces:
            if lead := next(filter(None, weights), None):
                lines[tuple([weight / lead for weight in weights])].add(-constant / lead)
    return lines
