"""What a fit's sample size counts: its independent observations, however they are stored."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...errors import ModelError
from ..estimates import Stratum


class Sample(NamedTuple):
    """The independent units behind a fit."""

    nobs: float | None
    unit: str = "observations"
    # A t posterior has nobs - spent degrees of freedom. None leaves it the fit's own.
    spent: float | None = None
    strata: tuple[Stratum, ...] = ()
    labels: np.ndarray | None = None  # each row's cluster, where clusters are counted
    # Each row's subject, where the estimates, or their stratum of groups, rest on subjects' means.
    subjects: np.ndarray | None = None


def of_strata(strata: tuple[Stratum, ...], subjects: np.ndarray) -> Sample:
    """Directions have the size of their stratum. Where none is named, the smallest holds."""
    sizes = [(each.df_resid or 0, each.nobs or 0, each.unit) for each in strata]
    df, nobs, unit = min(sizes, key=lambda size: (size[0] <= 0, size[0]))
    return Sample(nobs, unit, nobs - df, strata, subjects=subjects)


def of_clusters(labels: Any, unit: str = "clusters") -> Sample:
    """Count clusters; of two ways of clustering, the fewer."""
    ways = np.asarray(labels).reshape(len(labels), -1).T
    count, at = min((len(pd.unique(way)), at) for at, way in enumerate(ways))
    return Sample(count, unit, spent=1, labels=ways[at])


def clustered(res: Any) -> Sample | None:
    """Count the units over which one of statsmodels' sandwich covariances sums its scores."""
    cov_type, given = str(getattr(res, "cov_type", "")).lower(), getattr(res, "cov_kwds", None)
    if not given:
        return None
    if cov_type in ("cluster", "cluster-crv3", "cluster-jk"):
        return of_clusters(given["groups"])
    if cov_type == "hac-groupsum":
        return of_clusters(given["time"], "periods")
    if cov_type != "hac-panel":
        return None
    if given["groups"] is not None:
        return of_clusters(given["groups"])
    return Sample(1 + int(np.sum(np.diff(given["time"]) < 0)), "clusters", spent=1)


def of_rows(res: Any) -> Sample:
    """Count the rows, wherever the results or their model state them."""
    model = getattr(res, "model", None)
    for holder in (res, model):
        count = getattr(holder, "nobs", None)
        if count is not None:
            return Sample(count)
    endog = getattr(model, "endog", None)
    return Sample(None if endog is None else len(endog))


def has_exposure(model: Any) -> bool:
    """Tell whether the rows of a count model stand for unequal amounts of observation."""
    return any(getattr(model, name, None) is not None for name in ("exposure", "offset"))


def _is_from_rows(res: Any) -> bool:
    return res.cov_type != "nonrobust" or res.scale != 1


def has_events(res: Any, frequencies: Any = 1) -> bool:
    """Tell whether the response of a Poisson fit counts its observations.

    Poisson's own variance says so. A variance from the rows suits any amount, such as money, so
    then the response must be whole numbers, and no more in all than the rows.
    """
    response = res.model.endog
    if response is None or not _is_from_rows(res):
        return True
    return bool(np.sum(frequencies * (response - 1)) <= 0 and (response % 1 == 0).all())


def of_counts(res: Any, total: float | None, unit: str, rows: float) -> Sample:
    """Count trials or events, unless the variance was estimated from fewer rows."""
    if total is None or (_is_from_rows(res) and rows < total):
        return Sample(total and rows)
    if unit == "events" and 0 < total < 1:
        raise ModelError(
            "The response adds up to less than one event, so it is no count, and Poisson's "
            "standard errors depend on its units. Refit with a robust cov_type, such as 'HC1'."
        )
    return Sample(total, unit, spent=rows - res.df_resid)
