"""Generalized linear models and estimating equations."""

from dataclasses import replace
from typing import Any

import numpy as np
from statsmodels.genmod.families import (
    Binomial,
    Gaussian,
    NegativeBinomial,
    Poisson,
    Tweedie,
    links,
)

from ..design import Design
from .adapter import PINV_CUTOFF, Adapter, Names, consecutive, unknown
from .links import LOG_ODDS, scale_of_family, scale_of_link
from .sample import Sample, has_exposure, of_clusters, of_counts


def _counts(model: Any) -> tuple[np.ndarray | None, str]:
    """Return what each row of a GLM stands for, so that aggregating changes nothing."""
    binomial, removed = isinstance(model.family, Binomial), model.endog is None
    # Variance weights are the trials behind a proportion, or the exposure behind a rate.
    rates = isinstance(model.family, Poisson) and (
        has_exposure(model) or not (removed or (model.var_weights == 1).all())
    )
    unit = "trials" if binomial else "events" if rates else "observations"
    if removed:
        return None, unit
    if binomial or rates:
        return model.iweights * (model.n_trials if binomial else model.endog), unit
    return model.freq_weights, unit


def _sample(res: Any) -> Sample:
    model = res.model
    counts, unit = _counts(model)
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
    weights, (counts, unit) = model.iweights * model.n_trials, _counts(model)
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


GLM = Adapter(layout=_layout, sample=_sample, scale=scale_of_family, cutoff=PINV_CUTOFF)
QIF = Adapter(
    layout=_estimating_equations,
    sample=lambda res: of_clusters(res.model.groups),
    scale=scale_of_family,
)
GEE = replace(QIF, penalised=lambda res: not hasattr(res, "converged"))
# These expand each row into one for each category.
ORDINAL_GEE = replace(GEE, layout=unknown)
NOMINAL_GEE = replace(ORDINAL_GEE, scale=lambda res: LOG_ODDS)
BETA = Adapter(layout=_beta, scale=lambda res: scale_of_link(res.model.link))
