"""How results objects name their parameters and state their covariance and distribution."""

import copy
from math import inf
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from ...errors import ModelError
from ..inputs import as_names, read_cov

Coefficients = tuple[tuple[str, ...], np.ndarray, np.ndarray]

LARGE_ARRAY = 500_000  # cells from which a copy of the design takes milliseconds

REMOVED = (
    "remove_data() has discarded what is needed to {}. "
    "Run the test before remove_data(), or fit the model again."
)


def data_removed(res: Any) -> bool:
    """Tell whether ``remove_data()`` was called."""
    return getattr(getattr(res, "model", None), "endog", True) is None


def covariance(res: Any) -> Any:
    """Return ``cov_params()``, or the ``cov`` of linearmodels; NaN if it cannot be computed."""
    try:
        source = getattr(res, "cov_params", None)
        source = getattr(res, "cov", None) if source is None else source
        cov = source() if callable(source) else source
    except (AttributeError, KeyError, NotImplementedError, TypeError, ValueError) as error:
        if data_removed(res):
            raise ModelError(REMOVED.format("compute the covariance")) from error
        # The checks look for the cause, which a refit may remove.
        return np.full((np.size(res.params),) * 2, np.nan)
    if cov is None:
        raise ModelError(
            f"{type(res).__name__} has no covariance of its parameters. If you have one from "
            "elsewhere, such as a bootstrap, pass Estimates(params, cov)."
        )
    return cov


def vector(res: Any) -> Coefficients:
    """Read a vector of named parameters with a square covariance."""
    cov, params = covariance(res), res.params
    if isinstance(params, dict):
        params = pd.Series(params)
    labels = params.index.tolist() if isinstance(params, pd.Series) else _labels(res)
    names, values, matrix = as_names(labels), np.array(params, float), np.array(cov, float, ndmin=2)
    k = len(names)
    if values.shape != (k,) or matrix.shape != (k, k):
        raise ModelError(
            f"{type(res).__name__} has {k} names, parameters of shape {values.shape} and a "
            f"covariance of shape {matrix.shape}. Pass some as Estimates(params, cov)."
        )
    if isinstance(cov, pd.DataFrame) and not names == as_names(cov) == as_names(cov.index):
        matrix = read_cov(cov, names)
    return names, values, matrix


def _labels(res: Any) -> Any:
    model = getattr(res, "model", None)
    for holder, attribute in (
        (_with_few_rows(getattr(model, "data", None)), "param_names"),
        (res, "param_names"),
        (model, "param_names"),
        (model, "exog_names"),
    ):
        labels = getattr(holder, attribute, None)
        if labels is not None and len(labels) == len(res.params):
            return labels
    if data_removed(res):
        raise ModelError(REMOVED.format("name the coefficients"))
    raise ModelError(
        f"{type(res).__name__} does not name each of its parameters. "
        "Pass them as Estimates(params, cov), with params as a dict."
    )


def _with_few_rows(data: Any) -> Any:
    """Return data with the same names: to name an array's columns, statsmodels copies it."""
    exog = getattr(data, "orig_exog", None)
    if type(exog) is not np.ndarray or exog.ndim != 2 or exog.size < LARGE_ARRAY:
        return data
    constant = (exog[:: len(exog) // 1000 + 1] == exog[0]).all(axis=0)
    for column in np.flatnonzero(constant):
        constant[column] = (exog[:, column] == exog[0, column]).all()
    # Whether another constant is named "const" depends on how its variance is rounded.
    if (exog[0, constant] != 1).any():
        return data
    small = copy.copy(data)
    small.exog = np.array([np.ones(len(constant)), constant])
    return small


def by_equation(columns: Any, equations: Any, params: Any, cov: Any) -> Coefficients:
    """Flatten a column of parameters for each equation, as ``column[equation]``."""
    names = tuple(f"{column}[{equation}]" for equation in equations for column in columns)
    return names, np.array(params, float).ravel(order="F"), np.array(cov, float)


def matrix(res: Any) -> Coefficients:
    """Read one column of parameters for each outcome, as ``name[outcome]``."""
    columns = _labels(res)
    outcomes = [outcome for outcome, _ in res.model.data.cov_names][:: len(columns)]
    return by_equation(columns, outcomes, res.params, covariance(res))


def inference_df(res: Any, params: np.ndarray, cov: np.ndarray) -> float | None:
    """Return the degrees of freedom of the fit's own tests, None if they are normal."""
    df = getattr(res, "df_resid_inference", None)
    if df is None:
        df = getattr(res, "df_resid", None)
    if df is None or df == inf:
        return None
    use_t = getattr(res, "use_t", getattr(res, "debiased", None))
    if use_t is None:
        use_t = _prints_t(res, params, cov, df)
    return float(df) if use_t else None


def _prints_t(res: Any, params: np.ndarray, cov: np.ndarray, df: float) -> bool:
    """Ask the p-values which distribution they come from, or the intervals if all are zero."""
    with np.errstate(all="ignore"):
        se = np.sqrt(cov.diagonal())
        statistic = -np.abs(params) / se
    from_t, from_normal = 2 * stdtr(df, statistic), 2 * ndtr(statistic)
    if hasattr(res, "pvalues") and (from_t - from_normal > 1e-12).any():
        printed = np.asarray(res.pvalues).ravel(order="F")
    elif hasattr(res, "conf_int"):
        printed = (np.asarray(res.conf_int())[:, 1] - params) / np.where(se > 0, se, np.nan)
        from_t, from_normal = stdtrit(df, 0.975), ndtri(0.975)
    else:
        return True
    misses = [np.nansum(abs(printed - expected)) for expected in (from_t, from_normal)]
    if min(misses) > max(misses) / 100 and min(misses) > 1e-9:
        raise ModelError(
            f"The tests of this {type(res).__name__} are neither two-sided t nor normal ones, so "
            "its posterior is unknown. Set its attribute use_t to True or False, or pass "
            "Estimates(params, cov, nobs, df_resid)."
        )
    return bool(misses[0] < misses[1])
