"""Least squares, and the robust and quantile regressions that reweight it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import lsq_linear
from statsmodels.regression import linear_model

from ...errors import ModelError
from ..design import Design, unit_diagonal
from ..flaws import TOLERATED
from ..newton import Remainder, newton
from .adapter import (
    BOUNDED,
    LIKELIHOOD,
    PINV_CUTOFF,
    Adapter,
    Columns,
    Names,
    Rows,
    after,
    consecutive,
    differ,
    has_full_df,
    linear,
    off_own_fit,
    same_covariance,
)
from .parameters import Coefficients, matrix, vector

if TYPE_CHECKING:
    from ..fit import Fit

# Above this ratio of singular values, a design is neither collinear nor too nearly so.
CLEAR_FROM_SVD = 1e-7
SEVERAL_RESPONSES = (
    "Fit each response with OLS and join the fits with joint({label: fit, ...}, "
    "independent=False), or use MultivariateLS."
)


def _one_response(res: Any) -> Coefficients:
    if np.ndim(res.params) > 1:
        raise ModelError(f"With several responses, this fit has no covariance. {SEVERAL_RESPONSES}")
    return vector(res)


def weighted(res: Any, names: Names) -> list[Design]:
    """WLS."""
    return [consecutive(res.model.exog, response=res.model.endog, weights=res.model.weights)]


def generalized_least_squares(res: Any, names: Names) -> list[Design]:
    """GLS, which is WLS when ``sigma`` is a vector."""
    model = res.model
    weights = 1 / model.sigma if np.ndim(model.sigma) == 1 else None
    return [consecutive(model.exog, response=model.endog, weights=weights)]


def _has_clear_rank(res: Any) -> bool:
    values = getattr(res.model, "wexog_singular_values", [])
    return len(values) == len(res.params) and values[-1] > CLEAR_FROM_SVD * values[0]


def _least_squares(fit: Fit) -> Remainder:
    """There is nothing to converge, so a step shows edited data or ruinous rounding."""
    model, res = fit.model, fit.results

    def score(residuals: np.ndarray) -> np.ndarray:
        return model.whiten(residuals) @ model.wexog

    scale = res.cov_kwds["scale"] if fit.has_fixed_scale else res.scale
    here = score(model.endog - model.exog @ fit.params)
    return newton(
        fit, here, lambda move: -score(model.exog @ move), res.normalized_cov_params, scale
    )


def _refit(fit: Fit, rows: Rows, columns: Columns, start: np.ndarray) -> Any:
    model, res = fit.model, fit.results
    whitened = linear_model.OLS(model.wendog[rows], columns(model.wexog[rows]), hasconst=False)
    return whitened.fit(**same_covariance(res, rows))


def _robust(fit: Fit) -> Remainder:
    model, scale = fit.model, fit.results.scale
    residuals = (model.endog - model.exog @ fit.params) / scale
    score = model.M.psi(residuals) @ model.exog * (scale / model.M.psi_deriv(residuals).mean())
    inverse = fit.results.normalized_cov_params
    return newton(fit, score, lambda move: -(model.exog @ move) @ model.exog, inverse, scale**2)


def _quantile(fit: Fit) -> Remainder:
    """Take the shortest step that any subgradient gives: a zero residual may have either sign."""
    design, q = fit.designs[0], fit.results.q
    rows, columns = design.exog.shape
    values, axes = np.linalg.eigh(unit_diagonal(design.second_moments))
    kept = slice(np.count_nonzero(design.redundant), None)
    root = (axes / np.sqrt(np.abs(values) * rows))[:, kept] / design.units[:, None]
    spread = np.sqrt(q * (1 - q))
    error_sd = spread * fit.results.sparsity

    residuals = design.response - design.exog @ fit.params
    # Residuals count as zero within a small part of a fitted value's standard error.
    near = np.abs(residuals) < TOLERATED / 4 * error_sd * np.sqrt(columns / rows)
    score = np.where(near, 0, q - (residuals < 0)) @ design.exog @ root
    if near.any():
        tied, counts = np.unique(design.exog[near], axis=0, return_counts=True)
        free = (tied @ root).T * counts
        score += free @ lsq_linear(free, -score, (q - 1, q), method="bvls").x
    variances = (root**2).sum(axis=1) * error_sd**2
    return Remainder(root @ score * (error_sd / spread), np.linalg.norm(score) / spread, variances)


def _quantile_edited(fit: Fit) -> bool:
    """Compare the loss with the fit's record of it, in which residuals are at least 1e-6."""
    residuals = fit.model.endog - fit.model.exog @ fit.params
    loss = np.maximum(np.abs(residuals), 1e-6) * np.where(
        residuals < 0, fit.results.q, 1 - fit.results.q
    )
    return differ(np.mean(loss**2), fit.results.history["mse"][-1])


OLS = Adapter(
    _one_response,
    linear,
    remainder=_least_squares,
    full_rank=_has_clear_rank,
    refit=_refit,
    cutoff=PINV_CUTOFF,
    least_squares=True,
)
WLS = replace(OLS, layout=weighted)
GLS = replace(OLS, layout=generalized_least_squares)
# Mixed estimation is least squares only when its penalty has no weight.
THEIL = Adapter(
    layout=generalized_least_squares, penalised=lambda res: res.penalization_factor != 0
)
ROBUST = Adapter(
    layout=linear,
    remainder=_robust,
    remedy="Refit with conv='coefs' and maxiter=500.",
    full_rank=has_full_df,
    cutoff=PINV_CUTOFF,
)
QUANTILE = Adapter(
    layout=linear,
    remainder=_quantile,
    smooth=False,
    remedy="Refit with max_iter=10000, on a response with a standard deviation near 1.",
    edited=_quantile_edited,
    cutoff=PINV_CUTOFF**0.5,  # it inverts X'X, which squares the singular values
)
MULTIVARIATE = Adapter(matrix, linear, edited=off_own_fit)
T_ERRORS = replace(LIKELIHOOD, layout=linear, untestable=after(lambda model: model.k_vars, BOUNDED))
