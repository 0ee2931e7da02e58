"""Models of the time to an event."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import ModelError
from ..design import Design, unit_diagonal
from ..newton import Remainder, by_score
from .adapter import Adapter, Columns, Names, Rows, consecutive, differ, kept_rows
from .discrete import CONCAVE
from .links import LOG_HAZARD
from .parameters import Coefficients, data_removed
from .sample import Sample, of_clusters

if TYPE_CHECKING:
    from ..fit import Fit

# Correlations with an eigenvalue below this come from inverting a singular matrix.
SINGULAR = 1e-12
CLEAR = 1e-7  # Above this, computing a covariance again gives the same digits.


def _cox(res: Any, names: Names) -> list[Design]:
    model = res.model
    return [consecutive(model.exog, counts=model.status, outcome="latent", absorbs_means=True)]


def _cox_clusters(res: Any) -> Any:
    if hasattr(res, "groups"):
        return res.groups
    # statsmodels 0.14 keeps only those of the latest fit, so see which give this covariance.
    model, cov = res.model, np.asarray(res.cov_params())
    if data_removed(res) or not np.linalg.eigvalsh(unit_diagonal(np.nan_to_num(cov)))[0] > CLEAR:
        return model.groups

    def is_own(other: np.ndarray) -> bool:
        return np.allclose(other.diagonal(), cov.diagonal(), rtol=1e-4, atol=0)

    with suppress(np.linalg.LinAlgError):
        if model.groups is not None and is_own(model.robust_covariance(res.params)):
            return model.groups
        if is_own(np.linalg.inv(-model.hessian(res.params))):
            return None
    raise ModelError(
        "The covariance of this PHReg fit does not belong to its model, which was fitted again "
        "with other groups, or whose data were edited. Make a new model for each fit."
    )


def _cox_sample(res: Any) -> Sample:
    clusters = _cox_clusters(res)
    return Sample(res.model.status.sum(), "events") if clusters is None else of_clusters(clusters)


def _cox_remainder(fit: Fit) -> Remainder:
    if fit.sample.labels is None:
        return by_score(fit)
    return by_score(fit, inverse=np.linalg.inv(-fit.model.hessian(fit.params)))


def _refit_cox(fit: Fit, rows: Rows, columns: Columns, start: np.ndarray) -> Any:
    model, clusters = fit.model, fit.sample.labels
    given = kept_rows(model, rows, "status", "entry", "strata", "offset")
    smaller = type(model)(model.endog[rows], columns(model.exog[rows]), ties=model.ties, **given)
    return smaller.fit(None if clusters is None else clusters[rows], start_params=start)


def _cox_edited(fit: Fit) -> bool:
    copies = fit.model.surv
    return differ(fit.model.exog[np.concatenate(copies.stratum_rows)], np.vstack(copies.exog_s))


def _lifelines(res: Any) -> Coefficients:
    """Name a coefficient by its covariate, and by its parameter too where several share that."""
    params, cov = res.params_, np.array(res.variance_matrix_, float)
    if not np.allclose(np.sqrt(cov.diagonal()), res.standard_errors_, atol=0, equal_nan=True):
        raise ModelError(
            "lifelines keeps only the standard errors of a robust or clustered fit, not their "
            "covariance. Fit the model with statsmodels' PHReg(...).fit(groups=...), or test one "
            "coefficient at a time with Estimates(params, se=...)."
        )
    if np.linalg.eigvalsh(unit_diagonal(np.nan_to_num(cov)))[0] < SINGULAR:
        raise ModelError(
            "The covariance of this fit is singular, as when columns depend on each other or "
            "there is a dummy for every level. Drop the redundant columns and refit."
        )
    covariates = params.index.get_level_values(-1)
    names = tuple(
        f"{covariate}[{label[0]}]" if shared else str(covariate)
        for covariate, label, shared in zip(
            covariates, params.index, covariates.duplicated(keep=False), strict=True
        )
    )
    return names, np.array(params, float), cov


def _lifelines_sample(res: Any) -> Sample:
    if hasattr(res, "lower_bound_col"):  # an event inside an interval is not marked as observed
        return Sample(np.sum(res.weights))
    return Sample(np.sum(np.asarray(res.weights) * np.asarray(res.event_observed)), "events")


COX = replace(
    CONCAVE,
    layout=_cox,
    sample=_cox_sample,
    scale=lambda res: LOG_HAZARD,
    remainder=_cox_remainder,
    edited=_cox_edited,
    refit=_refit_cox,
)
LIFELINES = Adapter(
    _lifelines,
    sample=_lifelines_sample,
    penalised=lambda res: bool(np.any(res.penalizer)),
    params="params_",
)
LIFELINES_COX = replace(LIFELINES, scale=lambda res: LOG_HAZARD)
LIFELINES_AFT = replace(LIFELINES, scale=lambda res: "log time")
