"""ARIMA and other models whose likelihood comes from a filter."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import lsq_linear
from statsmodels.tools.numdiff import approx_fprime_cs

from ..design import Design
from ..flaws import TOLERATED
from ..newton import PROBE, Remainder
from .adapter import BOUNDED, Adapter, Names, consecutive
from .sample import Sample

if TYPE_CHECKING:
    from ..fit import Fit

FIXED = "it was fixed, not estimated"
# The blocks of parameters that hold a covariance matrix or its root.
COVARIANCES = ("state_cov", "error_cov", "factor_cov")
# No covariance estimator differs from the outer product of the scores by this factor.
COLLAPSED = 0.01
DIFFUSE = 1e6  # statsmodels' variance of an unknown initial state


def _is_borrowed(res: Any) -> bool:
    """Tell whether extend, append or apply has put the estimates on other data."""
    return "estimated using a different dataset" in res.cov_kwds.get("description", "")


def _observed_periods(res: Any) -> Sample:
    """Count the periods with data, after those that only start the filter."""
    if _is_borrowed(res):
        return Sample(None)
    start = max(res.loglikelihood_burn, res.nobs_diffuse)
    if res.model.endog is None:
        return Sample(res.nobs - start)
    return Sample(int(np.sum(~np.isnan(res.model.endog[start:]).all(axis=1))))


def arima(res: Any, names: Names) -> list[Design]:
    """A regression with ARIMA errors."""
    model = res.model
    if (
        model.exog is None
        or not model.mle_regression
        or model.simple_differencing
        or _is_borrowed(res)
    ):
        return []
    observed = ~np.isnan(model.endog[:, 0])
    differenced = model.k_diff + model.k_seasonal_diff > 0
    design = consecutive(
        model.exog[observed],
        model.param_names.index(model.exog_names[0]),
        response=model.endog[observed, 0],
        absorbs_means=differenced or "intercept" in names,
    )
    return [design]


def _bounded(model: Any, k: int) -> np.ndarray:
    """Mark variances, shares and the like: the optimizer's transform never makes them negative."""
    bounded = np.ones(k, dtype=bool)
    for sign in (1, -1):
        bounded &= np.asarray(model.transform_params(np.full(k, sign * 1e-3))) > 0
    blocks = getattr(model, "parameters", getattr(model, "params", None))
    if isinstance(blocks, dict) and sum(blocks.values()) == k:
        bounded |= np.repeat([name in COVARIANCES for name in blocks], list(blocks.values()))
    return bounded


def _untestable(res: Any, names: Names) -> dict[str, str]:
    bounded = np.compress(_bounded(res.model, len(names)), names).tolist()
    return dict.fromkeys(bounded, BOUNDED) | dict.fromkeys(getattr(res, "fixed_params", ()), FIXED)


def _smoothing(res: Any, names: Names) -> dict[str, str]:
    """ETS: the smoothing and damping parameters come before the initial states."""
    model = res.model
    count = 1 + model.has_trend + model.has_seasonal + model.damped_trend
    return dict.fromkeys(names[:count], BOUNDED) | dict.fromkeys(res.fixed_params, FIXED)


def _remainder(fit: Fit) -> Remainder | None:
    """Leave out estimates that do not claim to maximize the likelihood of these data."""
    by_other_method = hasattr(fit.given, "fit_details") and not hasattr(fit.given, "mle_retvals")
    if by_other_method or _is_borrowed(fit.results):
        return None
    by_period = partial(fit.model.loglikeobs, includes_fixed=True)
    with _in_units_of_the_series(fit.model, fit.params):
        scores = _scores(fit.params, by_period, {"complex_step": True})
        found = _by_outer_product(fit, scores)
        if not found.distance > TOLERATED:
            return found
        # Near a unit root the likelihood bends far more than its scores say: shorten the step.
        slope = scores.sum(axis=0) @ found.step
        gain = np.sum(by_period(fit.params + PROBE * found.step) - by_period(fit.params))
    curvature = 2 * (slope - gain / PROBE) / PROBE
    share = slope / curvature if 0 < slope < curvature < np.inf else 1
    return found._replace(step=found.step * share, distance=found.distance * share**0.5)


@contextmanager
def _in_units_of_the_series(model: Any, params: np.ndarray) -> Iterator[None]:
    """Set the filter's constants as they would be for changes of variance 1, then restore all.

    statsmodels starts a random walk from a variance of 1e6, which is not diffuse for large
    numbers, and it tests for a steady state with a tolerance that small numbers meet at once.
    A deep copy of the model would not do: its compiled filter no longer sees new parameters.
    """
    ssm, variance = model.ssm, np.nanvar(np.diff(model.endog, axis=0), axis=0).max()
    start, tolerance = ssm.initialization, ssm.tolerance
    try:
        if variance > 0:
            ssm.initialization = copy.deepcopy(start)
            ssm.tolerance *= min(variance, 1) ** 2
            for part in [ssm.initialization, *ssm.initialization.blocks.values()]:
                if part.approximate_diffuse_variance == DIFFUSE:
                    part.approximate_diffuse_variance *= variance
        yield
    finally:
        ssm.initialization, ssm.tolerance = start, tolerance
        model.update(params, transformed=True, includes_fixed=True)


def _scores(params: np.ndarray, by_period: Callable, settings: dict[str, bool]) -> np.ndarray:
    """Differentiate by a complex step in each parameter's own units, unlike statsmodels."""
    steps = 1e-8 * np.where(params == 0, 1, np.abs(params))
    return approx_fprime_cs(params, by_period, steps, kwargs=settings).reshape(-1, len(params))


def _by_outer_product(fit: Fit, scores: np.ndarray) -> Remainder:
    """Take the step of Berndt, Hall, Hall and Hausman (1974): regress ones on the scores.

    This needs none of the fit's covariance, whose pseudoinverse drops directions when the
    parameters differ hugely in size. Those come back as the mismatch.
    """
    k, variances = len(fit.names), fit.cov.diagonal()
    if not np.isfinite(scores).all():
        return Remainder(np.zeros(k), np.nan, variances)
    lengths = np.linalg.norm(scores, axis=0)
    free = np.isfinite(variances) & (lengths > 0)
    lengths = lengths[free]
    left, sizes, axes = np.linalg.svd(scores[:, free] / lengths, full_matrices=False)
    kept = sizes > 1e-7 * sizes[0]  # the others are not identified, and are lost in rounding
    root, target = sizes[kept, None] * axes[kept], left.sum(axis=0)[kept]
    lowest, highest = ((limit - fit.params)[free] * lengths for limit in _limits(fit))
    move = lsq_linear(root, target, (np.minimum(lowest, 0), np.maximum(highest, 1e-9)), "bvls").x

    cov = fit.cov[free][:, free] * lengths * lengths[:, None]
    ratios, directions = np.linalg.eigh(root @ cov @ root.T)
    lost = (axes[kept].T / sizes[kept]) @ directions[:, ratios < COLLAPSED]
    step, mismatch = np.zeros(k), np.zeros((k, lost.shape[1]))
    step[free] = move / lengths
    # A direction is refused when it has lost a tenth of its variance.
    mismatch[free] = lost / lengths[:, None] * np.sqrt(TOLERATED)
    return Remainder(step, float(np.linalg.norm(root @ move)), variances, mismatch)


def _limits(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Return the range of each bounded parameter, from the ends of the optimizer's transform."""
    k = len(fit.names)
    ends = np.array([fit.model.transform_params(np.full(k, at)) for at in (-30.0, 0.0, 30.0)])
    bounded = _bounded(fit.model, k) & (ends >= 0).all(axis=0)
    squared = ends[0] == ends[2]
    return (
        np.where(bounded, ends.min(axis=0), -np.inf),
        np.where(bounded & ~squared, ends.max(axis=0), np.inf),
    )


STATE_SPACE = Adapter(
    sample=_observed_periods,
    untestable=_untestable,
    remainder=_remainder,
    remedy="Rescale the series and any regressors to standard deviations near 1, and refit with "
    "maxiter=500 (for ARIMA, method_kwargs={'maxiter': 500}).",
)
ARIMA = replace(STATE_SPACE, layout=arima)
ETS = Adapter(untestable=_smoothing)
MARKOV = Adapter(
    untestable=_untestable,
    remainder=lambda fit: _by_outer_product(fit, _scores(fit.params, fit.model.loglikeobs, {})),
)
