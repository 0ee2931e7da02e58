"""Autoregressions, which are fitted by least squares."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from ..design import Design, ZScoring
from .adapter import Adapter, Names, consecutive, off_own_fit
from .parameters import Coefficients, by_equation, covariance
from .sample import Sample, of_rows

if TYPE_CHECKING:
    from ..fit import Fit

_LAG = re.compile(r"\.L(\d+)$")
_SEASON = re.compile(r"s\(\d+,\d+\)")


def autoregression(res: Any, names: Names, *, differenced: bool = False) -> list[Design]:
    """AutoReg, ARDL and UECM, which have no public record of their deterministic columns."""
    model = res.model
    exog, endog = np.asarray(model._x, dtype=float), np.ravel(model.endog)
    parts = (endog, model.exog, getattr(model.data, "orig_fixed", None))
    series = np.column_stack([part for part in parts if part is not None]).astype(float).T
    means, sds = np.nanmean(series, axis=1), np.nanstd(series, axis=1, ddof=1)
    sources = [(each, (mean, sd)) for each, mean, sd in zip(series, means, sds, strict=True)]
    own = sources[0]
    if differenced:  # The differences of a z-score are scaled, but not centred.
        sources += [(np.diff(each, prepend=np.nan), (0.0, sd)) for each, (_, sd) in sources]
        own = sources[len(series)]
    start, found = len(endog) - len(exog), {}
    for column, name in enumerate(names):
        # Names do not say which series they come from, and one of the user's may look like a lag.
        lags = [int(lag) for lag in _LAG.findall(name) if int(lag) <= start] + [0]
        for lag, (values, moments) in product(lags, sources):
            if np.array_equal(values[start - lag : len(endog) - lag], exog[:, column]):
                found[column] = moments
                break
        else:
            if _SEASON.fullmatch(name):
                found[column] = (0.0, 1.0)
    z_scoring = ZScoring(found, (own[1],))
    return [consecutive(exog, response=own[0][start:], z_scoring=z_scoring)]


def vector_autoregression(res: Any) -> Coefficients:
    """Read a VAR, whose covariance runs through the equations first."""
    order = np.arange(res.params.size).reshape(res.params.shape).ravel(order="F")
    cov = np.asarray(covariance(res))[np.ix_(order, order)]
    return by_equation(res.exog_names, res.names, res.params, cov)


def _var_layout(res: Any, names: Names) -> list[Design]:
    def moments(series: Any) -> list[tuple[float, float]]:
        return [(each.mean(), each.std(ddof=1)) for each in np.column_stack([series]).T]

    own = moments(res.endog)
    # The trend comes first, then the regressors, then all series at each lag.
    last = ([] if res.exog is None else moments(res.exog)) + own * res.k_ar
    exog, response = res.endog_lagged, res.endog[res.k_ar :]
    z_scoring = ZScoring(dict(enumerate(last, exog.shape[1] - len(last))), tuple(own))
    return [consecutive(exog, equations=res.neqs, response=response, z_scoring=z_scoring)]


def _lagged_sample(res: Any) -> Sample:
    """Count the rows that have all their lags; ARDL's own count overlooks those of exog."""
    model = res.model
    if model.endog is None:
        return of_rows(res)
    return Sample(len(model.endog) - model.hold_back, spent=len(res.params))


def _autoregression_edited(fit: Fit) -> bool:
    """Notice also estimates that append or apply has put on other data."""
    design, k = fit.designs[0], len(fit.names)
    assert design.z_scoring is not None
    # From the first lag on, each column was cut from a series.
    first = next((at for at, name in enumerate(fit.names) if _LAG.search(name)), k)
    return not design.z_scoring.columns.keys() >= set(range(first, k)) or off_own_fit(fit)


AUTOREGRESSION = Adapter(
    layout=autoregression, sample=_lagged_sample, edited=_autoregression_edited
)
ERROR_CORRECTION = replace(AUTOREGRESSION, layout=partial(autoregression, differenced=True))
VAR = Adapter(vector_autoregression, _var_layout, edited=off_own_fit)
