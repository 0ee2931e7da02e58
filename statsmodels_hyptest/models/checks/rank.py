"""Columns that depend on each other, or that the fit treated as if they did."""

from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from ...errors import ModelError, listed
from ..adapters.adapter import PINV_CUTOFF
from ..adapters.parameters import REMOVED
from ..design import Design, triangular_factor, unit_diagonal
from ..fit import Fit
from ..subspaces import echelon, placed

EPS = np.finfo(float).eps
# With columns of length 1: a squared distance from the others' span that X'X still resolves,
CLEAR_FROM_PRODUCTS = 1e-11
# and a length of a combination that is only rounding error. A cubic in years reaches 7e-9.
DEPENDENT = 1e-11
# A variance inflated this much is what inverting a singular matrix gives.
INFLATED = 1e10
# Above this ratio of singular values, a pseudoinverse is accurate to 1e-11.
WELL_SCALED = 1e-5


def dependencies(fit: Fit, design: Design) -> np.ndarray:
    """Return an echelon basis, (columns, nullity), of the combinations of columns that are zero.

    X'X is formed only where the fit's own results leave doubt, and the rows are read again only
    for the combinations that X'X cannot tell from zero.
    """
    columns = design.exog.shape[1]
    if _clear_from_fit(fit, design):
        return np.empty((columns, 0))
    lengths = np.where(design.lengths > 0, design.lengths, 1)
    if fit.least_squares and (dropped := _dropped_by_pseudoinverse(fit.model)) is not None:
        return echelon(dropped * lengths[:, None]) / lengths[:, None]
    products = unit_diagonal(design.second_moments)
    factor, order, rank, _ = dpstrf(products, tol=CLEAR_FROM_PRODUCTS)
    null = np.empty((columns, 0))
    if rank < columns:
        solved = solve_triangular(factor[:rank, :rank], -factor[:rank, rank:]) if rank else null.T
        doubtful = np.vstack([solved.reshape(rank, columns - rank), np.eye(columns - rank)])
        doubtful = np.linalg.qr(placed(doubtful, order - 1, columns))[0]
        total = len(design.exog) if design.weights is None else design.weights.sum()
        rows = triangular_factor(design.exog @ (doubtful / lengths[:, None]), design.weights)
        _, sizes, directions = np.linalg.svd(rows / np.sqrt(total))
        null = echelon(doubtful @ directions[np.count_nonzero(sizes > DEPENDENT) :].T)
    smallest = factor[-1, -1] if rank == columns else 0
    if (
        not null.size
        and smallest * lengths.min() < 100 * columns * fit.adapter.cutoff * lengths.max()
    ):
        _require_all_directions_fitted(fit, design)
    return null / lengths[:, None]


def _clear_from_fit(fit: Fit, design: Design) -> bool:
    if design.weights is not None and not design.weights.all():
        return False
    if not fit.adapter.full_rank(fit.results):
        return False
    if not design.outcome:
        return True
    inflation = fit.cov.diagonal()[design.positions] * design.lengths**2 * len(design.exog)
    return bool(((inflation > 0) & (inflation < INFLATED)).all())


def _dropped_by_pseudoinverse(model: Any) -> np.ndarray | None:
    """Return what least squares left out, if its singular values show a plain gap at its cutoff."""
    if not hasattr(model, "pinv_wexog") or len(model.wexog) < model.wexog.shape[1]:
        return None
    values = model.wexog_singular_values / model.wexog_singular_values[0]
    nullity = np.count_nonzero(values < PINV_CUTOFF)
    if not 0 < nullity == np.count_nonzero(values < WELL_SCALED):
        return None
    probes = np.random.default_rng(0).normal(size=(len(values), nullity))
    dropped = probes - model.pinv_wexog @ (model.wexog @ probes)
    # A column of tiny numbers is dropped too, though it depends on no other.
    lengths = np.sqrt(np.einsum("ij,ij->j", model.wexog, model.wexog))
    return None if (lengths[lengths > 0] < WELL_SCALED * lengths.max()).any() else dropped


def _require_all_directions_fitted(fit: Fit, design: Design) -> None:
    """Refuse a design of full rank from which the fit's pseudoinverse dropped a direction."""
    values = np.linalg.svd(triangular_factor(design.exog, design.weights), compute_uv=False)
    dropped = fit.least_squares and fit.model.rank < len(values)
    if dropped or values[-1] < fit.adapter.cutoff * values[0]:
        extremes = np.array([design.lengths.argmin(), design.lengths.argmax()])
        raise ModelError(
            f"The design is so badly scaled (compare {listed(fit.names_at(design, extremes))}) "
            f"that {fit.label} treated it as collinear, and its estimates are wrong. Centre and "
            "rescale the predictors and refit."
        )


def is_ruined(cov: np.ndarray, null: np.ndarray) -> bool:
    """Tell whether a covariance is the inverse of rounding error, not a pseudoinverse."""
    unit = null / np.linalg.norm(null, axis=0)
    # A pseudoinverse gives the dependent combinations no variance, and an inverse nearly all.
    return not np.abs(unit * (cov @ unit)).sum() <= 1e-6 * np.abs(cov.diagonal()).sum()


def require_full_rank_without_data(fit: Fit) -> None:
    """Check by what ``remove_data()`` leaves: collinearity makes the covariance singular."""
    if fit.least_squares and fit.adapter.full_rank(fit.results):
        return
    cov = fit.results.normalized_cov_params if fit.least_squares else fit.model_based_cov
    if np.isfinite(cov).all() and np.linalg.eigvalsh(unit_diagonal(cov))[0] < 1e-14:
        raise ModelError("The design looks collinear, and " + REMOVED.format("name the columns"))
