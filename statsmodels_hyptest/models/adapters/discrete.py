"""Models of binary, categorical and counted outcomes."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import GeneralizedPoisson, NegativeBinomialP

from ..design import Design
from ..newton import Remainder, by_score, within_bounds
from .adapter import (
    BOUNDED,
    LIKELIHOOD,
    Adapter,
    Columns,
    Names,
    Rows,
    after,
    consecutive,
    has_full_df,
    kept_rows,
    leading,
    offset_of,
    same_covariance,
)
from .links import LOG_ODDS, LOG_RATE, PROBIT, scale_of_link
from .parameters import data_removed, matrix
from .sample import Sample, has_events, has_exposure, of_counts, of_rows

if TYPE_CHECKING:
    from ..fit import Fit

THRESHOLD = "it is a threshold, and those are stored as log increments; test the slopes"


def multinomial(res: Any, names: Names) -> list[Design]:
    """MNLogit: one equation for each outcome but the first."""
    return [consecutive(res.model.exog, equations=res.model.J - 1, outcome="multinomial")]


def zero_inflated(res: Any, names: Names) -> list[Design]:
    """The inflation equation, then the count equation."""
    model = res.model
    inflation = np.asarray(model.exog_infl, dtype=float).reshape(len(model.exog), -1)
    return [
        consecutive(inflation, outcome="latent"),
        consecutive(model.exog, inflation.shape[1], outcome="count"),
    ]


def hurdle(res: Any, names: Names) -> list[Design]:
    """The zero equation, then the count equation, on the same columns."""
    exog = res.model.exog
    return [
        consecutive(exog, outcome="latent"),
        consecutive(exog, len(res.results_zero.params), outcome="latent"),
    ]


def _dispersion(res: Any, names: Names) -> dict[str, str]:
    """Refuse what follows the coefficients of the last equation."""
    model = res.model
    return dict.fromkeys(names[len(names) - getattr(model, "model_main", model).k_extra :], BOUNDED)


def _hurdle_dispersion(res: Any, names: Names) -> dict[str, str]:
    second, columns = len(res.results_zero.params), res.results_zero.model.exog.shape[1]
    return dict.fromkeys(names[columns:second] + names[second + columns :], BOUNDED)


def scoring_model(model: Any) -> Any:
    """Replace a NegativeBinomial, which once unpickled takes its dispersion for a logarithm."""
    if getattr(model, "loglike_method", None) not in ("nb1", "nb2"):
        return model
    power, offset = int(model.loglike_method[-1]), offset_of(model, slice(None))
    return NegativeBinomialP(model.endog, model.exog, power, offset, check_rank=False)


def _count_remainder(fit: Fit) -> Remainder:
    """A dispersion may rest at 0, where the score does not vanish."""
    model = scoring_model(fit.model)
    free = by_score(fit, model.score)
    if not fit.refused or not fit.params[-1] + free.step[-1] < 0 <= fit.params[-1]:
        return free
    bounded = within_bounds(fit.params, model.score(fit.params.copy()), fit.model_based_cov, [1])
    return free._replace(step=bounded.step, distance=bounded.distance)


def _inflated_remainder(fit: Fit) -> Remainder:
    """Statsmodels' Hessian for the zero-inflated Poisson is only near the true one."""
    remainder = _count_remainder(fit)
    return remainder if fit.refused else remainder._replace(mismatch=None)


def _hurdle_remainder(fit: Fit) -> Remainder:
    zero, count = fit.results.results_zero, fit.results.results_count

    def score(params: np.ndarray) -> np.ndarray:
        first, second = np.split(params, [len(zero.params)])
        return np.append(zero.model.score(first), count.model.score(second))

    return by_score(fit, score)


def _conditional_remainder(fit: Fit) -> Remainder:
    """The model's own score reads copies of the data, and would not notice an edit."""
    model = fit.model
    given = kept_rows(model, slice(None), "groups", "offset")
    with warnings.catch_warnings(action="ignore"):
        return by_score(fit, type(model)(model.endog, model.exog, **given).score)


def _in_varied_sets(model: Any) -> np.ndarray:
    """Mark the rows that a conditional model keeps: those of sets whose response varies."""
    by_set = pd.Series(model.endog).groupby(np.asarray(model.groups))
    return by_set.transform("nunique").to_numpy() > 1


def _cases(model: Any) -> np.ndarray:
    """Mark the rarer outcome, so that it does not matter which one is coded as 1."""
    kept = _in_varied_sets(model)
    return 1.0 * kept * (model.endog == (model.endog[kept].mean() <= 0.5))


def _conditional(events: Callable[[Any], np.ndarray], scale: str) -> Adapter:
    """Count events, as the stratified Cox or binomial model with the same likelihood does."""

    def layout(res: Any, names: Names) -> list[Design]:
        exog, counts = res.model.exog, events(res.model)
        return [consecutive(exog, counts=counts, outcome="latent", absorbs_means=True)]

    return replace(
        LIKELIHOOD,
        layout=layout,
        sample=lambda res: Sample(None if data_removed(res) else events(res.model).sum(), "events"),
        scale=lambda res: scale,
        remainder=_conditional_remainder,
    )


def _refit(fit: Fit, rows: Rows, columns: Columns, start: np.ndarray) -> Any:
    model, res = fit.model, fit.results
    settings = {"offset": offset_of(model, rows)}
    if hasattr(model, "loglike_method"):
        settings["loglike_method"] = model.loglike_method
    if hasattr(model, "parameterization"):  # GeneralizedPoisson stores p - 1
        settings["p"] = model.parameterization + isinstance(model, GeneralizedPoisson)
    smaller = type(model)(model.endog[rows], columns(model.exog[rows]), **settings)
    return smaller.fit(start, maxiter=200, disp=0, **same_covariance(res, rows))


def _poisson(res: Any, names: Names) -> list[Design]:
    model = res.model
    counts = model.endog if has_exposure(model) and has_events(res) else None
    return [consecutive(model.exog, outcome="count", counts=counts)]


def _poisson_sample(res: Any) -> Sample:
    model = res.model
    if not (has_exposure(model) and has_events(res)):
        return of_rows(res)
    return of_counts(res, None if model.endog is None else model.endog.sum(), "events", res.nobs)


def _ordinal_scale(res: Any) -> str:
    return {"logistic": LOG_ODDS, "norm": PROBIT}.get(res.model.distr.name, "latent")


# Newton's method is unaffected by the predictors' units, and safe where the likelihood is concave.
CONCAVE = replace(LIKELIHOOD, remedy="Refit with method='newton' and maxiter=100.")
BINARY = replace(
    CONCAVE,
    layout=leading("binary"),
    scale=lambda res: scale_of_link(res.model.link),
    full_rank=has_full_df,
    refit=_refit,
)
MULTINOMIAL = replace(CONCAVE, read=matrix, layout=multinomial, scale=lambda res: LOG_ODDS)
POISSON = replace(BINARY, layout=_poisson, sample=_poisson_sample, scale=lambda res: LOG_RATE)
ORDINAL = replace(
    LIKELIHOOD,
    layout=leading("ordinal", absorbs_means=True),
    scale=_ordinal_scale,
    untestable=after(lambda model: model.k_vars, THRESHOLD),
)
COUNT = replace(
    LIKELIHOOD,
    layout=leading("count"),
    scale=lambda res: LOG_RATE,
    untestable=_dispersion,
    remainder=_count_remainder,
)
DISPERSED = replace(COUNT, full_rank=has_full_df, refit=_refit)
ZERO_INFLATED = replace(COUNT, layout=zero_inflated, remainder=_inflated_remainder)
TRUNCATED = replace(COUNT, layout=leading("latent"))
HURDLE = replace(COUNT, layout=hurdle, untestable=_hurdle_dispersion, remainder=_hurdle_remainder)
CONDITIONAL_LOGIT = _conditional(_cases, LOG_ODDS)
CONDITIONAL_POISSON = _conditional(lambda model: model.endog * _in_varied_sets(model), LOG_RATE)
