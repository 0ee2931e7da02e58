"""Refusal of broken fits, most telling cause first."""

import numpy as np

from ...errors import ModelError, listed
from ..adapters.adapter import class_names
from ..adapters.parameters import data_removed
from ..design import Design, triangular_factor
from ..fit import Fit, open_fit
from . import rank, separation
from .variance import constraint_rows, without_variance

# Residuals that are only rounding error give t statistics far beyond this.
SUSPECT_T = 1e3
CERTAIN_T = 1e13


def check_fit(fit: Fit) -> dict[str, str]:
    """Raise ModelError for a broken fit; else return its untestable names with the reasons."""
    refused = fit.adapter.untestable(fit.results, fit.names)
    if hasattr(fit.results, "results_constrained"):
        # The fit that was really run; the outer one takes no step and so never converges.
        check_fit(open_fit(fit.results.results_constrained))
        return refused
    if hasattr(fit.model, "results_list"):
        # Imputations share one model, and what breaks it rarely depends on the imputed values.
        refused = check_fit(open_fit(fit.model.results_list[-1]))

    finite = np.isfinite(fit.params).all()
    if not finite:
        _require_finite_data(fit)
    constrained = constraint_rows(fit) is not None
    for design in [] if constrained else fit.designs:
        rank.require_full_rank(fit, design)
        refused |= _check_existence(fit, design)
    if not finite:
        missing = listed(np.compress(~np.isfinite(fit.params), fit.names))
        raise ModelError(
            f"The estimates of {missing} are NaN or infinite. Look for missing values in the "
            "data, or try other start_params or another method, and refit."
        )
    _require_residuals(fit)
    if data_removed(fit.results) and not constrained:
        rank.require_full_rank_without_data(fit)
        if _has_unit_scale(fit):
            separation.require_overlap_without_data(fit)
    if not fit.adapter.converged(fit.given, fit.params, fit.cov):
        raise ModelError(
            f"The {fit.label} fit did not converge, so its estimates and covariance are not at "
            "the optimum. Refit with more iterations (maxiter), a tighter tolerance, another "
            "method or rescaled data."
        )
    return without_variance(fit) | refused


def _require_finite_data(fit: Fit) -> None:
    for part, role in (("endog", "response"), ("exog", "design")):
        values = getattr(fit.model, part, None)
        if isinstance(values, np.ndarray) and not np.isfinite(values).all():
            raise ModelError(
                f"The estimates are NaN because the {role} has missing or infinite values. "
                "Drop those rows, for example with missing='drop', and refit."
            )


def _check_existence(fit: Fit, design: Design) -> dict[str, str]:
    if design.outcome == "latent":
        if not separation.diverged(fit, design):
            return {}
        if design.auxiliary:
            return dict.fromkeys(fit.names_at(design, slice(None)), separation.DIVERGED)
        raise ModelError(
            f"The {fit.label} likelihood is flat where the fit ended: the data are separated, as "
            "when a category has no events, or a column cannot be identified. Merge or drop the "
            "predictors with huge standard errors and refit."
        )
    if design.outcome:
        separation.require_overlap(fit, design)
    return {}


def _has_unit_scale(fit: Fit) -> bool:
    return not fit.linear and getattr(fit.results, "scale", None) == 1


def _require_residuals(fit: Fit) -> None:
    """Check what an estimated error variance rests on."""
    results = fit.results
    given = fit.cov_type in ("fixed scale", "fixed_scale") or isinstance(
        getattr(fit.model, "scaletype", ""), float
    )
    if given or _has_unit_scale(fit):
        return
    if getattr(results, "df_resid", 1) <= 0:
        raise ModelError(
            "The fit has no residual degrees of freedom, so its error variance is unknown. "
            "Use more observations or fewer coefficients."
        )
    weights = getattr(fit.model, "weights" if fit.least_squares else "var_weights", None)
    if isinstance(weights, np.ndarray) and not weights.all():
        raise ModelError(
            f"{np.count_nonzero(weights == 0)} rows have weight zero. {fit.label} counts them as "
            "observations, which makes its standard errors too small. Drop those rows and refit."
        )
    if (fit.params**2 >= SUSPECT_T**2 * fit.cov.diagonal()).any() and _is_perfect(fit):
        raise ModelError(
            "The fit is perfect: its residuals, and so its standard errors, are rounding error. "
            "Check that no predictor is computed from the response."
        )


def _is_perfect(fit: Fit) -> bool:
    design = fit.designs[0] if fit.designs else None
    if design is None or design.response is None or design.response.ndim > 1:
        variances = fit.cov.diagonal()
        return bool(((fit.params**2 > CERTAIN_T**2 * variances) & (variances > 0)).any())
    params = fit.params[design.positions[0]]
    lengths = np.sqrt(design.second_moments.diagonal())
    terms = np.abs(params) @ lengths
    rounding = 8 * rank.EPS * terms
    if (
        "statsmodels.robust.robust_linear_model.RLM" in class_names(fit.model)
        and fit.results.scale <= rounding
    ):
        return True
    residuals = design.response - design.exog @ params
    if np.sqrt(np.mean(residuals**2)) > 1e-6 * terms:
        return False
    # The error of the estimates, which grows with the condition number, is no real residual.
    factor = triangular_factor(np.column_stack([design.exog, residuals]))
    return abs(factor[-1, -1]) <= rounding * np.sqrt(len(residuals))
