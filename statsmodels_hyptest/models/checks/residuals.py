"""Whether an estimated error variance rests on real residuals."""

import numpy as np
from statsmodels.robust.robust_linear_model import RLM

from ...errors import ModelError
from ..design import triangular_factor
from ..fit import Fit
from .rank import EPS

# Residuals that are only rounding error give t statistics far beyond this,
SUSPECT_T = 1e3
# and nothing else gives one beyond this.
CERTAIN_T = 1e13


def require_residuals(fit: Fit) -> None:
    """Refuse a fit that is perfect, or that has as many coefficients as rows."""
    if fit.has_fixed_scale or (not fit.linear and getattr(fit.results, "scale", None) == 1):
        return
    if getattr(fit.results, "df_resid", 1) <= 0:
        raise ModelError(
            "The fit has no residual degrees of freedom, so its error variance is unknown. "
            "Use more observations or fewer coefficients."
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
    terms = np.abs(params) @ design.lengths
    rounding = 8 * EPS * terms
    if isinstance(fit.model, RLM) and fit.results.scale <= rounding:
        return True
    residuals = design.response - design.exog @ params
    if np.sqrt(np.mean(residuals**2)) > 1e-6 * terms:
        return False
    # The error of the estimates, which grows with the condition number, is no real residual.
    factor = triangular_factor(np.column_stack([design.exog, residuals]))
    return abs(factor[-1, -1]) <= rounding * np.sqrt(len(residuals))
