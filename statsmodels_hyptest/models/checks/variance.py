"""Where the covariance of a sound fit still holds no real variance, and why."""

from math import inf

import numpy as np

from ...errors import ModelError
from ..adapters.sample import Sample
from ..estimates import VarianceLimits
from ..fit import Fit

ILL_CONDITIONED = VarianceLimits(
    "The fit does not determine it: look for parameters at a bound, centre and rescale the "
    "predictors, or simplify the model."
)
CONSTRAINED = VarianceLimits(
    "The fit's constraints fix it. Test other directions, or fit without them."
)

# Where scores cancel within clusters, a sandwich is this share of the model's variance at most:
COLLAPSED_LINEAR = 1e-14  # rounding error
COLLAPSED = 1e-7  # the optimizer's tolerance


def without_variance(fit: Fit) -> dict[str, str]:
    """Return the names whose variance is NaN or negative, with that reason."""
    variances = fit.cov.diagonal()
    if np.isfinite(fit.cov.sum()) and variances.min() >= 0:
        return {}
    usable = np.isfinite(variances) & (variances >= 0)
    usable &= np.isfinite(fit.cov[:, usable]).all(axis=1)
    if not usable.any():
        raise ModelError(
            "The fit has no covariance of its parameters: it was skipped, or is NaN or negative "
            "throughout. Look for badly scaled predictors and for parameters at a bound, such as "
            "a dispersion of 0, or choose another cov_type, and refit."
        )
    reason = "its variance is NaN or negative in the fit's covariance; try another cov_type"
    return dict.fromkeys(np.compress(~usable, fit.names).tolist(), reason)


def constraint_rows(fit: Fit) -> np.ndarray | None:
    """Return the linear constraints that the fit was run under."""
    if hasattr(fit.results, "results_constrained"):
        return np.asarray(fit.results.constraints.coefs)
    return getattr(getattr(fit.model, "constraint", None), "lhs", None)


def usable_cov(fit: Fit, sample: Sample) -> tuple[np.ndarray, VarianceLimits]:
    """Return the covariance, with variances that are only numerical noise set to zero."""
    cov = fit.cov
    constraints = constraint_rows(fit)
    if constraints is not None:
        noise = (np.linalg.pinv(constraints) @ constraints).diagonal() > 1 - 1e-14
        limits = CONSTRAINED
    elif (reference := fit.model_based_cov) is not fit.cov:
        share = COLLAPSED_LINEAR if fit.linear else COLLAPSED
        noise = cov.diagonal() < share * reference.diagonal()
        limits = _sandwich_limits(fit, sample)
    else:
        return cov, ILL_CONDITIONED
    return (np.where(noise | noise[:, None], 0, cov) if noise.any() else cov), limits


def _sandwich_limits(fit: Fit, sample: Sample) -> VarianceLimits:
    # Only one-way clustering bounds the covariance's rank.
    ways = np.ndim(getattr(fit.results, "cov_kwds", {}).get("groups", ()))
    summed = sample.unit == "clusters" and ways < 2 and fit.cov_type not in ("hac-panel", "naive")
    clusters = sample.nobs if summed and sample.nobs else inf
    source = "too few rows or clusters" if clusters == inf else f"{clusters:.0f} clusters"
    return VarianceLimits(
        f"A '{fit.cov_type}' covariance from {source} cannot measure that many directions, nor the "
        "effect of a cluster's own dummy. Test fewer coefficients, or use another cov_type.",
        rank=clusters - 1,
    )
