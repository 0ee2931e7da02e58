"""The size of a term: the standard deviation of its part of the linear predictor.

That is Heise's (1972) sheaf coefficient. With interactions, the linear predictor is first split as
in the functional analysis of variance (Hooker 2007): from the highest order down, each interaction
keeps what its lower-order terms cannot explain by least squares, and hands the rest to them. The
parts still add up to the whole, and no longer depend on how variables are centred or coded. The
powers of a polynomial are split in the same way. A lower order that has no columns, because fixed
effects or a factor hold it, takes its share too, and that is counted for no term.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import ModelError, listed
from ..models import Design, Fit, moments, triangular_factor
from ..models.formula import Formula, formulas_of
from ..models.formula.effects import effects_of
from .standardize import standardizing_matrix

# Among columns of length 1, anything smaller is the rounding of an exact zero.
_ROUNDING = 1e-12
# A term's sources, and its degree.
_Order = tuple[frozenset[str], int]


def with_powers(fit: Fit, positions: Sequence[int]) -> list[int]:
    """Add the other terms of each variable that is named, as ``I(x**2)`` to ``x``."""
    formula, places = _equation(fit, positions)
    found = set(positions)
    for sources, effects in effects_of(formula).items():
        least = min(each.degree for each in effects)
        lowest = [each for each in effects if each.degree == least]
        leading = [each for each in lowest if not lowest[1:] or {each.name} == sources]
        if leading and found.issuperset(places[leading[0].columns].tolist()):
            found.update(at for each in effects for at in places[each.columns].tolist())
    return sorted(found)


def contribution(fit: Fit, positions: Sequence[int], is_standardized: bool) -> np.ndarray:
    """Return the matrix whose product with all of a fit's parameters has the size as its norm.

    The size is that of the coefficients at `positions`, in the linear predictor's units. The matrix
    is triangular, of shape (at most as many as `positions`, parameters).
    """
    formula, places = _equation(fit, positions)
    own = np.isin(places, positions)
    levels = _hierarchy(formula, own)
    used = np.flatnonzero(np.any([own, *levels.values()], axis=0))
    implied = {order: _implied(formula, marks) for order, marks in levels.items()}
    orders = [order for order, found in implied.items() for _ in found]
    extra = [column for found in implied.values() for column in found]
    columns, sd = _compressed(formula.design, used, extra)
    columns, outside, sd = columns[:, : len(used)], columns[:, len(used) :], sd[: len(used)]
    # How the coefficients of the columns, as those are split, follow from the fitted ones.
    weights = np.diag(sd)
    for order in sorted(levels, key=lambda each: (len(each[0]), each[1]), reverse=True):
        lower = [marks[used] for other, marks in levels.items() if _is_below(other, order)]
        upper, below = levels[order][used], np.any([np.zeros(len(used)), *lower], axis=0)
        basis = np.c_[columns[:, below], outside[:, [each == order for each in orders]]]
        if basis.size:
            explained = np.linalg.lstsq(basis, columns[:, upper], rcond=_ROUNDING)[0]
            explained[np.abs(explained) < _ROUNDING] = 0.0
            columns[:, upper] -= basis @ explained
            weights[below] += explained[: below.sum()] @ weights[upper]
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


def _is_below(one: _Order, other: _Order) -> bool:
    return one[0] < other[0] or (one[0] == other[0] and one[1] < other[1])


def _hierarchy(formula: Formula, own: np.ndarray) -> dict[_Order, np.ndarray]:
    """Mark the columns of each order of terms that bears on the `own` columns."""
    predictors = effects_of(formula)
    mine = [key for key, found in predictors.items() if any(own[e.columns].any() for e in found)]
    above = [sources for sources in predictors if any(each <= sources for each in mine)]
    levels: dict[_Order, np.ndarray] = {}
    for sources, effects in predictors.items():
        for effect in effects if any(sources <= each for each in above) else ():
            levels.setdefault((sources, effect.degree), np.zeros_like(own))[effect.columns] = True
    return levels


def _implied(formula: Formula, marks: np.ndarray) -> list[np.ndarray]:
    """Return the columns of the lower orders that the marked terms have without their own."""
    terms = (term for term in formula.terms if marks[term.columns].any())
    return [column for term in terms for block in formula.implied_below(term) for column in block.T]


def _compressed(
    design: Design, used: np.ndarray, extra: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return a few rows whose cross-products are some columns' correlations, and their SDs."""
    columns = np.column_stack([design.exog[:, used], *extra]).astype(float, copy=False)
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
