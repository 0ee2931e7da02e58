"""Coefficients as if the numeric variables, and a linear model's response, were z-scores."""

from typing import Literal

import numpy as np

from ..errors import ModelError, listing
from ..models import REMOVED, Design, Estimates, Fit, data_removed, moments, unit_diagonal
from ..models.formula import formulas_of
from .z_scores import ZScores, z_scores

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
    k, maps = len(fit.names), _maps(fit)
    shift, response = np.zeros(k), np.ones(k)
    reasons = np.full(k, NO_COLUMN, dtype=object)
    for design, each in zip(fit.designs, maps, strict=True):
        mean, sd = response_moments(design)
        response[design.positions] = sd[:, None]
        shift[design.positions[:, each.cells]] = mean[:, None]
        reasons[design.positions] = np.where(each.intercepts, LEVEL, "")
        for column, why in each.unknown.items():
            reasons[design.positions[:, column]] = why[0].lower() + why[1:].rstrip(".")
    if not response.all():
        raise ModelError("The response is constant, so it has no SD. Leave standardize out.")
    refused = {name: str(why) for name, why in zip(fit.names, reasons, strict=True) if why}
    matrix = _over_all_parameters(fit, maps) / response[:, None]
    scaled = estimates.transform(matrix, fit.names, -shift / response)
    scaled = scaled.replace(
        refused={**refused, **scaled.refused, **estimates.refused},
        intercepts=estimates.intercepts,
        standardized=True,
        scaling=_in_words(maps),
    )
    return _with_error_of_sds(scaled, fit, maps[0]) if how == "delta" else scaled


def standardizing_matrix(fit: Fit) -> np.ndarray:
    """Return the map, (k, k), from a fit's parameters to those of its standardized design."""
    return _over_all_parameters(fit, _maps(fit))


def standardizing_map(fit: Fit) -> np.ndarray:
    """Return the linear part of `standardized`: `standardizing_matrix` over the response's SD."""
    matrix = standardizing_matrix(fit)
    for design in fit.designs:
        matrix[design.positions] /= response_moments(design)[1][:, None, None]
    return matrix


def response_moments(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and SD of each equation's response: 0 and 1 unless the model is linear."""
    if design.response is None:
        return np.zeros(1), np.ones(1)
    if design.z_scoring:
        mean, sd = np.transpose(design.z_scoring.responses)
        return mean, sd
    mean, covariance = moments(design.response.reshape(len(design.exog), -1), design.weights)
    return mean, design.sample_sd(covariance)


def _maps(fit: Fit) -> list[ZScores]:
    if ZScores not in fit.of_columns:
        fit.of_columns[ZScores] = [z_scores(formula) for formula in formulas_of(fit)]
    return fit.of_columns[ZScores]


def _over_all_parameters(fit: Fit, maps: list[ZScores]) -> np.ndarray:
    matrix = np.zeros((len(fit.names), len(fit.names)))
    for design, each in zip(fit.designs, maps, strict=True):
        matrix[design.positions[:, :, None], design.positions[:, None, :]] = each.matrix
    return matrix


def _in_words(maps: list[ZScores]) -> str:
    if not all(each.has_constant for each in maps):
        return "standardized by SDs, not centred: no intercept"
    if uncentred := list(dict.fromkeys(name for each in maps for name in each.uncentred)):
        return f"standardized; {listing(uncentred)} not centred, which would change the model"
    if any(each.cells.any() and each.scaled.any() for each in maps):
        return "standardized, with cell means at the numeric variables' means"
    return "standardized"


def _with_error_of_sds(estimates: Estimates, fit: Fit, z: ZScores) -> Estimates:
    """Use the delta method for jointly normal data (Yuan and Chan 2011; Jones and Waller 2015)."""
    design = fit.designs[0]
    plain = fit.plain_ols and estimates.groups is None
    if not plain or not design.constant.any() or z.has_products:
        raise ModelError(
            "standardize='delta' rests on normal theory for OLS with an intercept, the default "
            "covariance, and no groups, or products or powers of numeric variables. "
            "Use standardize=True."
        )
    slopes = np.flatnonzero(~design.levels & ~design.redundant)
    block, sd = np.ix_(slopes, slopes), np.where(z.scaled, 1, design.sd)
    correlation, beta = unit_diagonal(design.moments[1]), estimates.params * sd
    # The other columns take over what the redundant ones explain.
    taken_over = correlation[slopes] @ np.where(design.redundant, beta, 0)
    beta = beta[slopes] + np.linalg.solve(correlation[block], taken_over)
    cov = np.zeros_like(estimates.cov)
    cov[block] = delta_slope_cov(correlation[block], beta, z.scaled[slopes])
    cov[block] /= np.outer(sd[slopes], sd[slopes]) * len(design.exog)
    return estimates.replace(cov=cov, standardized="delta", scaling=WITH_ERROR_OF_SDS)


def delta_slope_cov(
    correlation: np.ndarray, beta: np.ndarray, scaled: np.ndarray | bool = True
) -> np.ndarray:
    """Return n times the covariance of standardized slopes, from the predictors' correlations.

    The response's SD is an estimate, and so are those of the predictors marked as `scaled`.
    """
    with_response = correlation @ beta
    unexplained = 1 - beta @ with_response
    squares, between = with_response**2 * scaled, correlation**2 * np.outer(scaled, scaled)
    from_sds = (between - squares - squares[:, None] + 1) / 2 - 2 * unexplained
    return unexplained * np.linalg.inv(correlation) + np.outer(beta, beta) * from_sds
