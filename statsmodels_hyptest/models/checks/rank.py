"""Refusal of designs that are collinear, or that the fit treated as collinear."""

import numpy as np

from ...errors import ModelError, listed
from ..adapters.parameters import REMOVED
from ..design import Design, triangular_factor, unit_diagonal
from ..fit import Fit

EPS = np.finfo(float).eps
# Ratios of singular values that rounding cannot produce from a collinear design:
CLEAR_FROM_SVD = 1e-9
CLEAR_FROM_PRODUCTS = 3e-6


def require_full_rank(fit: Fit, design: Design) -> None:
    """Check a design, by QR only where cheaper evidence leaves doubt."""
    if _clear_from_fit(fit) or _clear_from_products(fit, design):
        return
    rows, columns = design.exog.shape
    factor = triangular_factor(design.exog, design.weights)
    lengths = np.linalg.norm(factor, axis=0)
    if not lengths.all():
        raise ModelError(
            f"The design is collinear: the column of {listed(fit.names_at(design, lengths == 0))} "
            "is all zeros, as for a category without rows. Drop it and refit."
        )
    _, singular_values, directions = np.linalg.svd(factor / lengths)
    rank = np.count_nonzero(singular_values > max(rows, columns) * EPS * singular_values[0])
    if rank < columns:
        involved = fit.names_at(design, np.abs(directions[rank:]).max(axis=0) > 1e-6)
        raise ModelError(
            f"The design is collinear: the columns {listed(involved)} depend on each other, so "
            f"the data do not determine their coefficients. Drop {columns - rank} and refit."
        )
    unscaled = np.linalg.svd(factor, compute_uv=False)
    dropped = fit.least_squares and fit.model.rank < columns
    if dropped or unscaled[-1] < fit.adapter.cutoff * unscaled[0]:
        extremes = fit.names_at(design, np.array([lengths.argmin(), lengths.argmax()]))
        raise ModelError(
            f"The design is so badly scaled (compare {listed(extremes)}) that {fit.label} treated "
            "it as collinear, and its estimates are wrong. Centre and rescale the predictors "
            "and refit."
        )


def require_full_rank_without_data(fit: Fit) -> None:
    """Check by what ``remove_data()`` leaves: collinearity makes the covariance singular."""
    if _clear_from_fit(fit):
        return
    cov = fit.results.normalized_cov_params if fit.least_squares else fit.model_based_cov
    if np.isfinite(cov).all() and np.linalg.eigvalsh(unit_diagonal(cov))[0] < 1e-14:
        raise ModelError("The design looks collinear, and " + REMOVED.format("name the columns"))


def _clear_from_fit(fit: Fit) -> bool:
    if not fit.least_squares:
        return False
    values = getattr(fit.model, "wexog_singular_values", [])
    return len(values) == len(fit.params) and values[-1] > CLEAR_FROM_SVD * values[0]


def _clear_from_products(fit: Fit, design: Design) -> bool:
    products = design.second_moments
    smallest = np.linalg.eigvalsh(unit_diagonal(products))[0]
    squares = products.diagonal()
    unscaled_cutoff = 100 * len(squares) * fit.adapter.cutoff
    return (
        smallest > CLEAR_FROM_PRODUCTS**2
        and smallest * squares.min() > unscaled_cutoff**2 * squares.max()
    )
