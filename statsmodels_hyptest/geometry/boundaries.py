"""The hyperplanes that bound regions."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .algebra import linear_pieces, tidy
from .curves import Expression
from .form import Form

# Past the signs of six absolute values, a few of the hyperplanes stand for all.
_MOST_PIECES = 64


def boundaries(bounds: Iterable[Expression], k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct hyperplanes ``R @ x = r`` on which the forms may be zero.

    R has shape (planes, k), and each of its rows has 1 as its first weight. An ``abs`` gives a
    hyperplane for either sign, and a curve none.
    """
    planes: dict[tuple[tuple[tuple[int, float], ...], float], None] = {}
    for form in dict.fromkeys([each for each in bounds if isinstance(each, Form)]):
        for terms, _, constant in linear_pieces(form, _MOST_PIECES)[0]:
            if terms:
                scale = terms[0][1]
                row = tuple([(index, tidy(weight / scale)) for index, weight in terms])
                planes[row, tidy(-constant / scale)] = None
    matrix = np.zeros((len(planes), k))
    for position, (row, _) in enumerate(planes):
        for index, weight in row:
            matrix[position, index] = weight
    return matrix, np.array([constant for _, constant in planes])
