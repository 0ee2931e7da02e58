"""Autoregressions and state space models."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..design import Design
from .adapter import BOUNDED, Adapter, Names, Untestable, consecutive
from .parameters import Coefficients, by_equation, covariance
from .sample import Sample, of_rows

FIXED = "it was fixed, not estimated"


def autoregression(res: Any, names: Names) -> list[Design]:
    """AutoReg and ARDL keep their design private, so rebuild the columns that have a name."""
    model = res.model
    start, stop = model.hold_back, len(model.endog)
    series = {str(model.endog_names): model.endog}
    if model.exog is not None:
        labels = getattr(model.data.orig_exog, "columns", None)
        if labels is None:  # they are named only as coefficients
            labels = names[-model.exog.shape[1] :] if not hasattr(model, "dl_lags") else ()
        series.update(zip(map(str, labels), np.asarray(model.exog).T, strict=False))
    series = {"const": np.ones(stop), "trend": np.arange(stop, dtype=float), **series}
    columns = {}
    for position, name in enumerate(names):
        variable, _, lag = (name, "", "0") if name in series else name.rpartition(".L")
        if variable in series and lag.isdigit():
            columns[position] = series[variable][start - int(lag) : stop - int(lag)]
    if not columns:
        return []
    exog, positions = np.array(list(columns.values())).T, np.array([list(columns)])
    return [Design(exog, positions, response=model.endog[start:], absorbs_means=model.seasonal)]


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


def vector_autoregression(res: Any) -> Coefficients:
    """Read a VAR, whose covariance runs through the equations first."""
    order = np.arange(res.params.size).reshape(res.params.shape).ravel(order="F")
    cov = np.asarray(covariance(res))[np.ix_(order, order)]
    return by_equation(res.exog_names, res.names, res.params, cov)


def _var_layout(res: Any, names: Names) -> list[Design]:
    return [consecutive(res.endog_lagged, equations=res.neqs, response=res.endog[res.k_ar :])]


def _lagged_sample(res: Any) -> Sample:
    """Count the rows that have all their lags; ARDL's own count overlooks those of exog."""
    model = res.model
    if model.endog is None:
        return of_rows(res)
    return Sample(len(model.endog) - model.hold_back, spent=len(res.params))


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
    return Sample(np.count_nonzero(~np.isnan(res.model.endog[start:]).all(axis=1)))


def _time_series(*bounded: str) -> Untestable:
    """Refuse the parameters that were fixed, and those whose names start as given."""

    def untestable(res: Any, names: Names) -> dict[str, str]:
        refused = {name: BOUNDED for name in names if name.startswith(("sigma2", *bounded))}
        return refused | dict.fromkeys(getattr(res, "fixed_params", ()), FIXED)

    return untestable


AUTOREGRESSION = Adapter(layout=autoregression, sample=_lagged_sample)
ERROR_CORRECTION = Adapter(sample=_lagged_sample)
STATE_SPACE = Adapter(
    sample=_observed_periods,
    untestable=_time_series(
        "var.", "sqrt.", "L1.sigma2", "frequency.", "damping", "smoothing_", "measurement_variance"
    ),
)
ARIMA = replace(STATE_SPACE, layout=arima)
ETS = Adapter(untestable=STATE_SPACE.untestable)
MARKOV = Adapter(untestable=_time_series("p["))
VAR = Adapter(vector_autoregression, _var_layout)
