"""Columns that depend on each other, or that the fit treated as if they did."""

from typing import Any

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.linalg.lapack import dpstrf

from ...errors import ModelError, listed
from ..adapters.adapter import PINV_CUTOFF, Rows
from ..adapters.parameters import REMOVED
from ..design import Design, triangular_factor, unit_diagonal
from ..fit import Fit
from ..subspaces import ROUNDING, echelon

EPS = np.finfo(float).eps
# With columns of length 1: a squared distance from the others' span that X'X still resolves,
CLEAR_FROM_PRODUCTS = 1e-11
# and a length of a combination that is only rounding error.
DEPENDENT = 1e-11
# A shorter combination has a variance whose rounding error swamps the rest of a covariance.
RESOLVED = 3e-8
# What rounding leaves of a sum of such columns that is exactly zero, for each of them.
EXACT = 100 * EPS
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
    lengths = design.units
    if fit.least_squares and (dropped := _dropped_by_pseudoinverse(fit.model)) is not None:
        return echelon(dropped * lengths[:, None]) / lengths[:, None]
    products = unit_diagonal(design.second_moments)
    factor, order, rank, _ = dpstrf(products, tol=CLEAR_FROM_PRODUCTS)
    null = np.empty((columns, 0))
    if rank < columns:
        doubtful = _unexplained(design, factor[:rank], order - 1)
        rows = triangular_factor(design.exog @ (doubtful / lengths[:, None]), design.weights)
        _, sizes, directions = np.linalg.svd(rows / np.sqrt(design.total))
        real = sizes[sizes > DEPENDENT]
        null = echelon(doubtful @ directions[len(real) :].T)
        # Timestamps that are seconds apart have real entries as small as those that were zeroed.
        left = design.exog @ (null / np.linalg.norm(null, axis=0) / lengths[:, None])
        lost = np.sqrt(np.average(left**2, axis=0, weights=design.weights)) if null.size else left
        if (lost > ROUNDING / 10).any() or (real < RESOLVED).any():
            raise ModelError(badly_scaled(fit, design))
    # A refit is checked itself, and does not rest on this fit's pseudoinverse.
    smallest = factor[-1, -1] if rank == columns else 0
    if not (null.size and fit.adapter.refit) and (
        smallest * lengths.min() < 100 * columns * fit.adapter.cutoff * lengths.max()
    ):
        _require_all_directions_fitted(fit, design, columns - null.shape[1])
    return null / lengths[:, None]


def _unexplained(design: Design, factor: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of the later columns less their regressions on the earlier.

    `factor` has the rows of the Cholesky factor of X'X, for columns of length 1 in this `order`.
    """
    (rank, columns), units = factor.shape, design.units[:, None]
    clear, basis = order[:rank], np.eye(columns)[:, order[rank:]]
    if rank:
        basis[clear] = solve_triangular(factor[:, :rank], -factor[:, rank:])
        # X'X squares the condition number, which for calendar years leaves errors that pass for
        # entries. Regressing what is left of the rows takes them out.
        for _ in range(2):
            left = design.exog @ (basis / units)
            left *= (1 if design.weights is None else design.weights[:, None]) / design.total
            products = design.exog.T @ left / units
            basis[clear] -= cho_solve((factor[:, :rank], False), products[clear])
    return np.linalg.qr(basis)[0]


def is_same_span(design: Design, rows: Rows, kept: np.ndarray) -> bool:
    """Tell whether, on some rows, the `kept` columns are independent and reproduce the others.

    This shares no step with `dependencies`, so that it can catch a mistake there.
    """
    order = np.append(kept, np.delete(np.arange(design.exog.shape[1]), kept))
    weights = np.zeros(len(design.exog))
    weights[rows] = 1 if design.weights is None else design.weights[rows]
    factor = triangular_factor(design.exog, weights) / (design.units * np.sqrt(design.total))
    factor, rank = triangular_factor(factor[:, order]), len(kept)
    if len(factor) < rank or np.abs(factor.diagonal()[:rank]).min() < EXACT:
        return False
    terms = np.abs(solve_triangular(factor[:rank, :rank], factor[:rank, rank:])).sum(axis=0)
    left = np.linalg.norm(factor[rank:, rank:], axis=0)
    return bool((left <= np.minimum(EXACT * (1 + terms), ROUNDING)).all())


def _clear_from_fit(fit: Fit, design: Design) -> bool:
    if design.weights is not None and not design.weights.all():
        return False
    if not fit.adapter.full_rank(fit.results):
        return False
    if fit.least_squares:
        return True
    variances = fit.model_based_cov.diagonal()[design.positions] / fit.results.scale
    inflation = variances * design.lengths**2 * design.total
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


def _require_all_directions_fitted(fit: Fit, design: Design, rank: int) -> None:
    """Refuse a design from whose `rank` the fit's pseudoinverse dropped a direction."""
    values = np.linalg.svd(triangular_factor(design.exog, design.weights), compute_uv=False)
    counted = getattr(fit.model, "rank", fit.model.df_model + 1)  # for the error variance
    # Other models count the rank more roughly than they invert, which matters only with few rows.
    harmless = 0 if fit.least_squares else len(design.exog) // 100
    dropped = fit.linear and counted + harmless < min(rank, len(values))
    # Beside a dependency, a pseudoinverse goes wrong well before its cutoff.
    cutoff = max(fit.adapter.cutoff, DEPENDENT * (rank < len(values)))
    if dropped or values[:rank].min(initial=np.inf) < cutoff * values[0]:
        raise ModelError(badly_scaled(fit, design))


def badly_scaled(fit: Fit, design: Design) -> str:
    """Return the refusal of a design that is too nearly collinear to compute with."""
    extremes = np.array([design.units.argmin(), design.units.argmax()])
    return (
        f"The design is so badly scaled (compare {listed(fit.names_at(design, extremes))}) that "
        f"rounding makes it collinear, and the estimates of {fit.label} cannot be trusted. Centre "
        "and rescale the predictors and refit."
    )


def is_blurred(fit: Fit, design: Design) -> bool:
    """Tell whether rounding has spoilt a sandwich covariance, as a quadratic in years does.

    Its product of three matrices loses the cube of the condition number. The diagonal still looks
    right, but not the variance of a fitted value, on which means and the prior of groups rest.
    """
    if fit.least_squares:
        if str(fit.cov_type).startswith("HC") or fit.model_based_cov is fit.cov:
            return False  # These come from the pseudoinverse.
        inflation = fit.results.normalized_cov_params.diagonal() * design.lengths**2 * design.total
        return bool(inflation.max() > INFLATED)
    robust = fit.cov_type in ("robust", "heteroskedastic", "kernel") or fit.adapter.sharp_cov
    if not robust and fit.sample.labels is None and fit.model_based_cov is fit.cov:
        return False
    kept = ~design.redundant
    products = unit_diagonal(design.second_moments[kept][:, kept])
    return bool(np.linalg.eigvalsh(products).min(initial=1) < 1 / INFLATED)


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
