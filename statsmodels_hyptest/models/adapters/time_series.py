"""Autoregressions, which are fitted by least squares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..design import Design
from .adapter import Adapter, Names, consecutive, off_least_squares, off_own_fit
from .parameters import Coefficients, by_equation, covariance
from .sample import Sample, of_rows

if TYPE_CHECKING:
    from ..fit import Fit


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


def _autoregression_edited(fit: Fit) -> bool:
    """Notice also estimates that append or apply has put on other data."""
    if fit.designs[0].positions.size == len(fit.names):
        return off_own_fit(fit)
    return off_least_squares(fit.designs[0], fit.results.fittedvalues)


AUTOREGRESSION = Adapter(
    layout=autoregression, sample=_lagged_sample, edited=_autoregression_edited
)
ERROR_CORRECTION = Adapter(sample=_lagged_sample)
VAR = Adapter(vector_autoregression, _var_layout, edited=off_own_fit)
