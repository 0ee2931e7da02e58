"""Whether a fit reached its optimum, judged by the Newton step that remains."""

import numpy as np

from ...errors import ModelError
from ..fit import Fit
from ..flaws import TOLERATED, Flaw
from ..newton import Remainder

# Errors below this many standard errors are not recorded, so that a sound fit carries no flaw.
NEGLIGIBLE = TOLERATED / 10
CHANGED = (
    "The estimates do not belong to the data that the model now holds: those were edited or "
    "replaced after the fit, or are scaled so badly that rounding ruined it. Fit the model again, "
    "on centred and rescaled columns if their sizes differ hugely."
)
_NEW_RHO = " A later fit of the same model also overwrites its rho: make a new model for each fit."


def unconverged(fit: Fit) -> str:
    """Return the refusal of a fit that is not at its optimum."""
    if fit.least_squares:
        return CHANGED
    return (
        f"The {fit.label} fit did not converge, or its data were edited afterwards: the estimates "
        f"are not at the optimum. {fit.adapter.remedy}"
    )


def require_flag(fit: Fit) -> None:
    """Trust the optimizer, where the model or the data for a measurement are lacking."""
    report = getattr(fit.given, "mle_retvals", None)
    report = report if isinstance(report, dict) else {}
    if not np.all(report.get("converged", getattr(fit.given, "converged", True))):
        raise ModelError(unconverged(fit))


def convergence_flaws(fit: Fit, remainder: Remainder) -> list[Flaw]:
    """Return where the estimates or their covariance are off, or refuse a fit that is far off."""
    step, distance, variances, mismatch, cov, _ = remainder
    miscurved = (
        f"The covariance of the {fit.label} fit does not match the curvature of its likelihood, "
        "as happens when variables differ hugely in size or were edited after the fit. Rescale "
        "them to standard deviations near 1 and refit."
    )
    if not (np.isfinite(distance) and (mismatch is None or np.isfinite(mismatch).all())):
        raise ModelError(
            f"The {fit.label} fit did not converge to a point where its likelihood and covariance "
            f"are finite. {fit.adapter.remedy}"
        )
    flaws = []
    if mismatch is not None:
        squares = (mismatch**2).sum(axis=1)
        if fit.least_squares:  # its error variance comes from all columns, so none is safe
            if (np.maximum(squares, step**2) > TOLERATED**2 * variances).any():
                raise ModelError(CHANGED + _NEW_RHO * hasattr(fit.model, "rho"))
            return []
        if (squares > NEGLIGIBLE**2 * variances).any():
            flaws.append(Flaw(mismatch, miscurved, TOLERATED))
    if distance > NEGLIGIBLE:
        # The curvature, and so every standard error, changes by about the distance over root n.
        # A step that is measured with a wrong covariance has no direction to rely on.
        far = TOLERATED * (np.sqrt(_units(fit)) if fit.adapter.smooth and not flaws else 1)
        if cov is None and distance > far:
            raise ModelError(unconverged(fit))
        flaws.insert(0, Flaw(step[:, None], unconverged(fit), TOLERATED))
    return flaws


def _units(fit: Fit) -> float:
    sample = fit.sample
    return max(1, min([each.nobs or 1 for each in sample.strata] or [sample.nobs or 1]))
