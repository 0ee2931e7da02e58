"""Generalized linear models and estimating equations."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from statsmodels.genmod.families import (
    Binomial,
    Gaussian,
    NegativeBinomial,
    Poisson,
    Tweedie,
    links,
)

from ..design import Design, roots
from ..newton import Remainder, newton
from .adapter import (
    LIKELIHOOD,
    PINV_CUTOFF,
    Adapter,
    Columns,
    Names,
    Rows,
    consecutive,
    differ,
    has_full_df,
    kept_rows,
    offset_of,
    same_covariance,
    unknown,
)
from .links import LOG_ODDS, scale_of_family, scale_of_link
from .sample import Sample, has_events, has_exposure, of_clusters, of_counts

if TYPE_CHECKING:
    from ..fit import Fit


def _counts(res: Any) -> tuple[np.ndarray | None, str]:
    """Return what each row of a GLM stands for, so that aggregating changes nothing."""
    model = res.model
    binomial, removed = isinstance(model.family, Binomial), model.endog is None
    # Variance weights are the trials behind a proportion, or the exposure behind a rate.
    rates = isinstance(model.family, Poisson) and (
        has_exposure(model) or not (removed or np.isin(model.var_weights, (0, 1)).all())
    )
    rates = rates and has_events(res, model.freq_weights)
    unit = "trials" if binomial else "events" if rates else "observations"
    if removed:
        return None, unit
    if binomial or rates:
        return model.iweights * (model.n_trials if binomial else model.endog), unit
    return model.freq_weights, unit


def _sample(res: Any) -> Sample:
    model = res.model
    counts, unit = _counts(res)
    if unit == "observations":
        return Sample(model.wnobs)
    if counts is None:  # after remove_data(), only a binomial family knows its total
        total = model.wnobs * np.mean(model.family.n) if unit == "trials" else None
    elif res.cov_type == "nonrobust" and res.scale == 1:
        total = counts.sum()
    elif unit == "trials" or has_exposure(model):
        # The covariance does not depend on the units of the weights, so neither may n.
        total = np.sum(model.freq_weights * (model.n_trials if unit == "trials" else model.endog))
    else:
        return Sample(model.wnobs)
    sample = of_counts(res, total, unit, model.wnobs)
    return Sample(total) if unit == "trials" and total == model.wnobs else sample


def _layout(res: Any, names: Names) -> list[Design]:
    model = res.model
    weights, (counts, unit) = model.iweights * model.n_trials, _counts(res)
    design = _by_family(model, None if (weights == 1).all() else weights)
    design.size = max(model.wnobs, weights.sum() if unit == "trials" else 0)
    design.counts = None if np.all(counts == 1) else counts
    return [design]


def _estimating_equations(res: Any, names: Names) -> list[Design]:
    return [_by_family(res.model, getattr(res.model, "weights", None))]


def _by_family(model: Any, weights: np.ndarray | None) -> Design:
    family, link = model.family, model.family.link
    design = consecutive(model.exog, weights=weights)
    if isinstance(family, Gaussian) and isinstance(link, links.Identity):
        design.response = model.endog
    elif isinstance(family, Binomial) and not isinstance(link, links.Identity):
        design.outcome = "binary"
    elif isinstance(family, Poisson | NegativeBinomial | Tweedie) and isinstance(link, links.Log):
        design.outcome = "count"
    return design


def _beta(res: Any, names: Names) -> list[Design]:
    """The mean equation, then the precision equation."""
    mean, precision = res.model.exog, np.asarray(res.model.exog_precision)
    return [consecutive(mean), consecutive(precision, mean.shape[1])]


def _remainder(fit: Fit) -> Remainder:
    model, res = fit.model, fit.results
    score = model.score(fit.params, scale=1.0)

    def by_information(observed: bool) -> Remainder:
        weights = model.hessian_factor(fit.params, scale=1.0, observed=observed)
        return newton(
            fit,
            score,
            lambda move: -(weights * (model.exog @ move)) @ model.exog,
            np.asarray(res.normalized_cov_params),
            float(res.scale),
        )

    # IRLS inverts the expected information. Other methods do not record which they inverted.
    found = [by_information(observed) for observed in {False, res.method != "IRLS"}]
    return min(found, key=lambda each: np.sum(np.asarray(each.mismatch).T ** 2 / each.variances))


def _scale_option(fit: Fit) -> float | str:
    """Return the `scale` that the fit was called with; its model knows only the latest call's."""
    model, scale = fit.model, float(fit.results.scale)
    if fit.has_fixed_scale or scale == 1:
        return scale
    family, mean = model.family, model.predict(fit.params)
    totals = {
        "X2": np.sum(model.iweights * (model.endog - mean) ** 2 / family.variance(mean)),
        "dev": family.deviance(model.endog, mean, model.var_weights, model.freq_weights),
    }
    return min(totals, key=lambda name: abs(totals[name] - scale * fit.results.df_resid))


def _refit(fit: Fit, rows: Rows, columns: Columns, start: np.ndarray) -> Any:
    model, res = fit.model, fit.results
    endog = model.endog[rows]
    if np.any(model.n_trials != 1):
        endog = np.column_stack([endog, 1 - endog]) * model.n_trials[rows, None]
    weights = kept_rows(model, rows, "freq_weights", "var_weights")
    smaller = type(model)(
        endog,
        columns(model.exog[rows]),
        copy.copy(model.family),
        offset_of(model, rows),
        **{name: values for name, values in weights.items() if (values != 1).any()},
    )
    method = "IRLS" if res.method == "IRLS" else "newton"
    return smaller.fit(start, method=method, scale=_scale_option(fit), **same_covariance(res, rows))


def _last_gee_step(fit: Fit) -> Remainder | None:
    """Measure the last step, which is no shorter than the next.

    The present score cannot be trusted: models often share one working correlation, and each fit
    overwrites it. The first step comes before that correlation is estimated, and so says nothing.
    """
    scores, inverse = fit.results.fit_history["score"], fit.results.cov_naive
    if len(scores) < 2:
        return None
    score = scores[-1] / fit.results.scale
    return Remainder(inverse @ score, np.sqrt(abs(score @ inverse @ score)), inverse.diagonal())


def _refit_gee(fit: Fit, rows: Rows, columns: Columns, start: np.ndarray) -> Any:
    model, res = fit.model, fit.results
    # Only the model records the options, and only those of the fit whose history it holds.
    if not any(each is res.fit_history for each in vars(model).values()):
        raise ValueError("A later fit() of the model has overwritten the options of this one.")
    smaller = type(model)(
        model.endog[rows],
        columns(model.exog[rows]),
        family=copy.copy(model.family),
        cov_struct=copy.deepcopy(model.cov_struct, {id(model): model}),
        offset=offset_of(model, rows),
        update_dep=model.update_dep,
        **kept_rows(model, rows, "groups", "time", "weights", "dep_data"),
    )
    return smaller.fit(
        start_params=start,
        cov_type=res.cov_type,
        ddof_scale=None if model.ddof_scale == model.exog.shape[1] else model.ddof_scale,
        scaling_factor=model.scaling_factor,
        scale=model.scaletype,
    )


def groups_edited(fit: Fit) -> bool:
    """Compare the data with the copies that a GEE or a mixed model keeps by group."""
    pairs = (fit.model.endog, fit.model.endog_li), (fit.model.exog, fit.model.exog_li)
    return any(
        differ(np.abs(now).sum(axis=0)[None], np.abs(np.concatenate(then)).sum(axis=0)[None])
        for now, then in pairs
    )


def _quadratic_inference(fit: Fit) -> Remainder:
    """The objective levels off far away, so a fit can run off and find no step left there."""
    model = fit.model
    _, gradient, moment_cov, moments, slopes = model.objective(fit.params)
    score, whitening = -gradient / 2, roots(np.nan_to_num(moment_cov))[1]
    if len(whitening) < len(moments):  # With a moment twice, that gradient is rounding error.
        score = -(whitening @ slopes).T @ (whitening @ moments)
    fitted = model.family.link.inverse(model.exog @ fit.params)
    ran_off = np.abs(fitted).mean() > 10 * np.abs(model.endog).max()
    distance = np.inf if ran_off else np.sqrt(abs(score @ fit.cov @ score))
    return Remainder(fit.cov @ score, distance, fit.cov.diagonal())


GLM = Adapter(
    layout=_layout,
    sample=_sample,
    scale=scale_of_family,
    settings=lambda res: {"scaletype": float(res.scale)},
    remainder=_remainder,
    remedy="Refit with the default method, IRLS, and maxiter=1000.",
    full_rank=has_full_df,
    refit=_refit,
    cutoff=PINV_CUTOFF,
)
QIF = Adapter(
    layout=_estimating_equations,
    sample=lambda res: of_clusters(res.model.groups),
    scale=scale_of_family,
    remainder=_quadratic_inference,
)
GEE = replace(
    QIF,
    remainder=_last_gee_step,
    edited=groups_edited,
    refit=_refit_gee,
    penalised=lambda res: not hasattr(res, "converged"),
)
# These expand each row into one for each category.
ORDINAL_GEE = replace(GEE, layout=unknown)
NOMINAL_GEE = replace(ORDINAL_GEE, scale=lambda res: LOG_ODDS)
BETA = replace(LIKELIHOOD, layout=_beta, scale=lambda res: scale_of_link(res.model.link))
