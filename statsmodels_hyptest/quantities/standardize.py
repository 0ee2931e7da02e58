"""Coefficients as if the design's columns, and a linear model's response, were z-scores."""

from typing import Literal

import numpy as np

from ..errors import ModelError
from ..models import (
    REMOVED,
    Design,
    Estimates,
    Fit,
    data_removed,
    moments,
    unit_diagonal,
)

LEVEL = "an intercept has no standardized value; test it without standardize"
NO_COLUMN = "it multiplies no column of the design, so test it without standardize"
WITH_ERROR_OF_SDS = "standardized, with the sampling error of the SDs"


def standardized(estimates: Estimates, fit: Fit, how: Literal[True, "delta"]) -> Estimates:
    """Standardize all parameters of a fit, by the SDs of the fitted rows with their weights."""
    if data_removed(fit.results):
        raise ModelError(REMOVED.format("standardize"))
    if not fit.designs:
        raise ModelError(
            f"standardize needs a design matrix, and this {fit.label} fit has none that can be "
            "read. Standardize the data before fitting."
        )
    k = len(fit.names)
    matrix, shift, response = standardizing_matrix(fit), np.zeros(k), np.ones(k)
    reasons = np.full(k, NO_COLUMN, dtype=object)
    remarks = set()
    for design in fit.designs:
        positions, cells = design.positions, _cells(design)
        if design.response is not None:
            columns = design.response.reshape(len(design.exog), -1)
            mean, covariance = moments(columns, design.weights)
            response[positions] = design.sample_sd(covariance)[:, None]
            shift[positions[:, cells]] = mean[:, None]
        reasons[positions] = np.where(design.levels & ~cells, LEVEL, "")
        if cells.any():
            remarks.add(", with cell means at the other columns' means")
        elif not design.absorbs_means and not design.levels.any():
            remarks.add(" by SDs, not centred: no intercept")
    if not response.all():
        raise ModelError("The response is constant, so it has no SD. Leave standardize out.")
    refused = {name: str(why) for name, why in zip(fit.names, reasons, strict=True) if why}
    scaled = estimates.transform(matrix / response[:, None], fit.names, -shift / response)
    scaled = scaled.replace(
        refused={**refused, **scaled.refused, **estimates.refused},
        intercepts=estimates.intercepts,
        predictor_sd=np.where(np.isnan(np.asarray(estimates.predictor_sd)), np.nan, 1.0),
        standardized=True,
        scaling="standardized" + max(remarks, default=""),
    )
    return _with_error_of_sds(scaled, fit) if how == "delta" else scaled


def standardizing_matrix(fit: Fit) -> np.ndarray:
    """Return the map, (k, k), from a fit's parameters to those of its standardized design."""
    matrix = np.zeros((len(fit.names),) * 2)
    for design in fit.designs:
        positions, cells = design.positions, _cells(design)
        block = np.diag(np.where(design.levels, 0, design.sd))
        block[cells] = np.where(cells, np.eye(len(cells))[cells], design.moments[0])
        matrix[positions[:, :, None], positions[:, None, :]] = block
    return matrix


def _with_error_of_sds(estimates: Estimates, fit: Fit) -> Estimates:
    plain = fit.plain_ols
    if not plain or not fit.designs[0].constant.any() or estimates.groups is not None:
        raise ModelError(
            "standardize='delta' rests on normal theory for OLS with an intercept, the default "
            "covariance and no groups. Use standardize=True."
        )
    cov = delta_cov(fit.designs[0], estimates.params)
    return estimates.replace(cov=cov, standardized="delta", scaling=WITH_ERROR_OF_SDS)


def _cells(design: Design) -> np.ndarray:
    """Mark the columns of ``0 + g``: indicators, of which each row has one."""
    levels = design.levels & ~design.constant
    shares, variances = design.moments[0][levels], design.moments[1].diagonal()[levels]
    indicators = np.allclose(variances, shares * (1 - shares), rtol=1e-9, atol=0)
    return levels & (indicators and abs(shares.sum() - 1) < 1e-9)


def delta_cov(design: Design, params: np.ndarray) -> np.ndarray:
    """Return the covariance of standardized OLS slopes when the SDs are estimates too.

    The delta method for jointly normal data (Yuan and Chan 2011; Jones and Waller 2015).
    """
    slopes = np.flatnonzero(~design.levels)
    block = np.ix_(slopes, slopes)
    cov = np.zeros((len(params), len(params)))
    cov[block] = delta_slope_cov(unit_diagonal(design.moments[1][block]), params[slopes])
    return cov / len(design.exog)


def delta_slope_cov(correlation: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """Return the slopes' part of `delta_cov` times n, from the predictors' correlations."""
    with_response = correlation @ beta
    unexplained = 1 - beta @ with_response
    squares = with_response**2
    from_sds = (correlation**2 - squares - squares[:, None] + 1) / 2 - 2 * unexplained
    return unexplained * np.linalg.inv(correlation) + np.outer(beta, beta) * from_sds
