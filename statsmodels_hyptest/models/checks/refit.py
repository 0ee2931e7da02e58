"""Fits with rows or columns that carry no information, answered for as if they had none.

statsmodels counts such rows and columns in its error variances and corrections, and inverts a
singular matrix for them. So the model is fitted again without them, from the fit's own estimates.
A refit also mends a sandwich covariance that nearly collinear columns have spoilt.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from statsmodels.stats.sandwich_covariance import cov_cluster, cov_cluster_2groups, cov_white_simple

from ...errors import ModelError
from ..adapters.adapter import Columns, Rows
from ..adapters.parameters import covariance
from ..design import Design, roots, triangular_factor
from ..fit import Fit, unchecked
from ..flaws import TOLERATED, Flaw
from ..subspaces import pivots, placed
from .convergence import NEGLIGIBLE
from .rank import INFLATED, badly_scaled, is_ruined, is_same_span

# From this many columns, a refit by least squares keeps a user waiting.
WIDE = 200
# The covariances that count no columns, or count them in one factor.
SIMPLE = ("nonrobust", "HC0", "HC1", "HC2", "HC3", "cluster")


def cov_without_refit(fit: Fit, null: np.ndarray) -> np.ndarray | None:
    """Return a covariance that is right for all that `null` leaves determined, if there is one."""
    k, nullity = null.shape
    if not fit.adapter.refit:
        return _from_information(fit, null) if is_ruined(fit.cov, null) else fit.cov
    # The pseudoinverse of a wide fit may have done a refit's work.
    if not (k >= WIDE and fit.least_squares and fit.cov_type in SIMPLE):
        return None
    if fit.model.rank != k - nullity or is_ruined(fit.cov, null):
        return None
    if fit.cov_type == "cluster" and fit.results.cov_kwds["use_correction"]:
        return fit.cov * ((fit.model.nobs - k) / (fit.model.nobs - k + nullity))
    return fit.cov


def _from_information(fit: Fit, null: np.ndarray) -> np.ndarray | None:
    """Invert the information of the other parameters, with the pivots of `null` held fixed."""
    information = fit.adapter.information(fit) if fit.cov_type in (None, *SIMPLE) else None
    if information is None or not np.isfinite(information).all():
        return None
    kept = np.delete(np.arange(len(null)), pivots(null, fit.units))
    _, whitening = roots(information[np.ix_(kept, kept)])
    if len(whitening) < len(kept):
        return None
    cov = whitening.T @ whitening
    fit.inverse_information = padded(cov, kept, len(null))
    if fit.cov_type not in (None, "nonrobust"):
        parts, given = (fit.model.score_obs(fit.params.copy())[:, kept], cov), fit.results.cov_kwds
        if fit.cov_type != "cluster":  # By likelihood, statsmodels makes every HC type HC0.
            cov = cov_white_simple(parts, use_correction=False)
        elif np.ndim(given["groups"]) == 1:
            cov = cov_cluster(parts, given["groups"], given["use_correction"])
        else:
            cov = cov_cluster_2groups(parts, given["groups"], None, given["use_correction"])[0]
        cov = cov * (given.get("scaling_factor") or 1)
    return padded(cov, kept, len(null))


def refit_without(
    fit: Fit, null: np.ndarray, absent: np.ndarray | None, reason: str, check: Callable[[Fit], None]
) -> None:
    """Give `fit` the numbers of its refit without `absent` rows and the pivots of `null`.

    `null`, of shape (parameters, any), is an echelon basis of what the other rows leave open.
    `check` judges the refit, and `reason` is the refusal if there can be none.
    """
    k, design, dropped = len(fit.names), fit.designs[0], pivots(null, fit.units)
    kept = np.delete(np.arange(k), dropped)
    columns = kept[kept < design.exog.shape[1]]
    # These estimates give the remaining rows the same linear predictor.
    start = (fit.params - null @ (fit.params[dropped] / null[dropped].diagonal()))[kept]
    rows = slice(None) if absent is None else ~absent
    if not columns.size or not np.isfinite(start).all():
        raise ModelError(reason)
    if dropped.size and not is_same_span(design, rows, columns):
        raise ModelError(
            f"{reason} If that would change the model, the columns are too nearly collinear to "
            "compute with: centre and rescale them instead."
        )
    results = _refitted(fit, rows, lambda exog: exog[:, columns], start, reason)
    refit = unchecked(results, tuple(fit.names[position] for position in kept))
    check(refit)

    fit.flaws += [flaw._replace(loadings=placed(flaw.loadings, kept, k)) for flaw in refit.flaws]
    gap = start - refit.params
    # Where the refit was refitted in turn, the gap holds for all that its flaws leave determined.
    if refit.refit or (gap**2 > NEGLIGIBLE**2 * refit.model_based_cov.diagonal()).any():
        differs = (
            "The fit's estimates are not those of the rows and columns that carry information: it "
            f"did not converge, rounding ruined it or its data were edited afterwards. {reason}"
        )
        fit.flaws.append(Flaw(placed(gap[:, None], kept, k), differs, TOLERATED))
    fit.refit, fit.refused = refit.clean, fit.refused | refit.refused
    fit.params, fit.cov = placed(refit.params, kept, k), padded(refit.cov, kept, k)
    if refit.clean_rows is not None:
        absent = np.zeros(len(design.exog), dtype=bool) if absent is None else absent.copy()
        absent[rows] = ~refit.clean_rows
    fit.clean_rows = None if absent is None else ~absent
    fit.designs = [design.without(absent, ~np.isin(design.positions[0], fit.clean_positions))]
    if absent is not None:
        fit.designs[0].size = refit.designs[0].size or int(np.sum(~absent))


def sharp_sandwich(fit: Fit, design: Design) -> np.ndarray:
    """Compute a sandwich covariance again on orthonormal columns, where rounding spares it."""
    if fit.adapter.sharp_cov and not design.redundant.any():
        return fit.adapter.sharp_cov(fit.results)
    k, reason = len(fit.names), badly_scaled(fit, design)
    if not fit.adapter.refit:
        return _without_blurred(fit, design, reason)
    kept = np.delete(np.arange(k), np.flatnonzero(design.redundant))
    columns = np.flatnonzero(~design.redundant)
    root, count = np.eye(len(kept)), len(columns)
    factor = triangular_factor(design.exog[:, columns], design.weights)
    root[:count, :count] = factor / np.sqrt(design.total)
    back = solve_triangular(root, np.eye(len(kept)))

    def orthonormal(exog: np.ndarray) -> np.ndarray:
        return exog[:, columns] @ back[:count, :count]

    results = _refitted(fit, slice(None), orthonormal, root @ fit.params[kept], reason)
    return padded(back @ np.asarray(covariance(results)) @ back.T, kept, k)


def _without_blurred(fit: Fit, design: Design, reason: str) -> np.ndarray:
    """Rule out the nearly collinear columns. The sandwich of the others is sound."""
    if design.redundant.any() or len(fit.names) > design.exog.shape[1]:
        raise ModelError(reason)
    inverse = np.linalg.inv(triangular_factor(design.exog, design.weights) / design.total**0.5)
    plain = inverse @ inverse.T
    is_blurred = plain.diagonal() * design.lengths**2 > INFLATED**0.5
    if is_blurred.all():
        raise ModelError(reason)
    fit.flaws.append(Flaw(np.eye(len(plain))[:, is_blurred], reason))
    # The prior of groups needs the whole matrix, so that of least squares stands in for the rest.
    sound = np.ix_(~is_blurred, ~is_blurred)
    plain *= np.mean(fit.cov[sound].diagonal() / plain[sound].diagonal())
    slopes = np.linalg.solve(plain[sound], plain[~is_blurred])
    return plain + slopes.T @ (fit.cov[sound] - plain[sound]) @ slopes


def _refitted(fit: Fit, rows: Rows, columns: Columns, start: np.ndarray, reason: str) -> Any:
    assert fit.adapter.refit is not None
    try:
        with warnings.catch_warnings(action="ignore"):
            return fit.adapter.refit(fit, rows, columns, start)
    except (TypeError, ValueError, ZeroDivisionError) as error:  # TypeError from a subclass
        raise ModelError(reason) from error


def padded(cov: np.ndarray, positions: np.ndarray, k: int) -> np.ndarray:
    """Return a k by k covariance that is `cov` at some positions, and 0 elsewhere."""
    return placed(placed(cov, positions, k).T, positions, k)
