"""The size of a term: the standard deviation of its part of the linear predictor.

That is Heise's (1972) sheaf coefficient. With interactions, the linear predictor is first split as
in the functional analysis of variance (Hooker 2007): from the highest order down, each interaction
keeps what its lower-order terms cannot explain by least squares, and hands the rest to them. The
parts still add up to the whole, and no longer depend on how variables are centred or coded.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import ModelError, listed
from ..models import Design, Fit, moments, triangular_factor
from ..models.formula import Formula, formulas_of
from .standardize import standardizing_matrix

# Among columns of length 1, anything smaller is the rounding of an exact zero.
_ROUNDING = 1e-12


def contribution(fit: Fit, positions: Sequence[int], is_standardized: bool) -> np.ndarray:
    """Return the matrix whose product with all of a fit's parameters has the size as its norm.

    The size is that of the coefficients at `positions`, in the linear predictor's units. The matrix
    is triangular, of shape (at most as many as `positions`, parameters).
    """
    formula, places = _equation(fit, positions)
    own = np.isin(places, positions)
    levels = _hierarchy(formula, own)
    used = np.flatnonzero(np.any([own, *levels.values()], axis=0))
    columns, sd = _compressed(formula.design, used)
    # How the coefficients of the columns, as those are split, follow from the fitted ones.
    weights = np.diag(sd)
    for inputs in sorted(levels, key=len, reverse=True):
        if lower := [marks[used] for other, marks in levels.items() if other < inputs]:
            upper, below = levels[inputs][used], np.any(lower, axis=0)
            explained = np.linalg.lstsq(columns[:, below], columns[:, upper], rcond=_ROUNDING)[0]
            explained[np.abs(explained) < _ROUNDING] = 0.0
            columns[:, upper] -= columns[:, below] @ explained
            weights[below] += explained @ weights[upper]
    root = triangular_factor(columns[:, own[used]])
    root = root[np.abs(root).max(axis=1, initial=0.0) > _ROUNDING]
    matrix = np.zeros((len(root), len(fit.names)))
    matrix[:, places[used]] = root @ weights[own[used]]
    return _in_standard_units(matrix, fit, places) if is_standardized else matrix


def _equation(fit: Fit, positions: Sequence[int]) -> tuple[Formula, np.ndarray]:
    """Return the formula, and the positions of the one equation, that has all the coefficients."""
    for formula in formulas_of(fit):
        for places in formula.design.positions:
            if np.isin(positions, places).all():
                return formula, places
    raise ModelError(
        f"size() needs columns of one design matrix, in one equation, which "
        f"{listed([fit.names[each] for each in positions])} are not. Name fewer, as in size(x[1])."
    )


def _hierarchy(formula: Formula, own: np.ndarray) -> dict[frozenset[str], np.ndarray]:
    """Mark the columns of each set of the data's variables that bears on the `own` columns."""
    if not formula.written:
        return {}
    spans: dict[frozenset[str], list[slice]] = {}
    for term in formula.terms:
        inputs = [name for each in term.variables for name in formula.inputs(each) or [each.name]]
        if inputs:
            spans.setdefault(frozenset(inputs), []).append(term.columns)
    mine = [inputs for inputs, found in spans.items() if any(own[each].any() for each in found)]
    above = [inputs for inputs in spans if any(each <= inputs for each in mine)]
    return {
        inputs: np.isin(np.arange(len(own)), np.r_[tuple(found)])
        for inputs, found in spans.items()
        if any(inputs <= each for each in above)
    }


def _compressed(design: Design, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a few rows whose cross-products are some columns' correlations, and their SDs."""
    columns = design.exog[:, used].astype(float)
    mean, covariance = moments(columns, design.weights)
    columns -= mean
    root = triangular_factor(columns, design.weights)
    sd = design.sample_sd(covariance)
    lengths = np.where(sd > 0, np.linalg.norm(root, axis=0), np.inf)
    return root / lengths, sd


def _in_standard_units(matrix: np.ndarray, fit: Fit, places: np.ndarray) -> np.ndarray:
    """Return the matrix for standardized coefficients, which gives the size in response SDs."""
    forward = standardizing_matrix(fit)
    kept = places[forward[places].any(axis=1)]
    solved = np.linalg.solve(forward[np.ix_(kept, kept)].T, matrix[:, kept].T).T
    scaled = np.zeros_like(matrix)
    scaled[:, kept] = np.where(
        np.abs(solved) > _ROUNDING * np.abs(solved).max(initial=0), solved, 0
    )
    return scaled
