"""The hyperplanes that bound a set of hypotheses."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from .algebra import arguments, tidy
from .regions import Form, Hypothesis

_MOST_ENUMERATED = 6


def boundaries(hypotheses: Sequence[Hypothesis], k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct boundary hyperplanes ``R @ x = r``, each with first weight 1.

    Equalities count, implied constraints do not, and ``abs`` gives a hyperplane for either sign.
    """
    planes: dict[tuple[tuple[tuple[int, float], ...], float], None] = {}
    for form in dict.fromkeys([form for each in hypotheses for form in each.boundary]):
        for signs in _sign_choices(form):
            weights: dict[int, float] = {}
            _collect(form, 1.0, signs, weights)
            constant = weights.pop(-1)
            if terms := sorted([term for term in weights.items() if term[1]]):
                scale = terms[0][1]
                row = tuple([(index, tidy(weight / scale)) for index, weight in terms])
                planes[row, tidy(-constant / scale)] = None
    matrix = np.zeros((len(planes), k))
    for position, (row, _) in enumerate(planes):
        for index, weight in row:
            matrix[position, index] = weight
    return matrix, np.array([constant for _, constant in planes])


def _sign_choices(form: Form) -> list[dict[Form, float]]:
    """Return every choice of signs; for a long sum, a symmetric few with the same span."""
    if not form.absolute:
        return [{}]
    inners = list(dict.fromkeys(arguments(form)))
    count = len(inners)
    choices: Iterable[Sequence[float]]
    if count <= _MOST_ENUMERATED:
        choices = itertools.product((1.0, -1.0), repeat=count)
    else:
        flips = [*range(0, count, -(-count // 200)), None]
        choices = (
            [-sign if position == flip else sign for position in range(count)]
            for flip in flips
            for sign in (1.0, -1.0)
        )
    return [dict(zip(inners, choice, strict=True)) for choice in choices]


def _collect(form: Form, scale: float, signs: dict[Form, float], weights: dict[int, float]) -> None:
    """Add the form's weights under `signs` to `weights`, with the constant at index -1."""
    for index, weight in (*form.linear, (-1, form.constant)):
        before, weight = weights.get(index), weight * scale
        weights[index] = tidy(before + weight, abs(before)) if before else weight
    for inner, weight in form.absolute:
        _collect(inner, scale * weight * signs[inner], signs, weights)
