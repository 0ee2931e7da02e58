"""Generalized linear models and estimating equations."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..design import Design
from .adapter import PINV_CUTOFF, Adapter, Names, class_names, consecutive, unknown


def glm_size(res: Any) -> float:
    """Count the observations that a GLM's rows stand for, so that aggregating changes nothing."""
    model = res.model
    if model.exog is None:  # after remove_data(), only a binomial family knows the trials
        return model.wnobs * np.mean(getattr(model.family, "n", 1))
    return float(np.sum(model.freq_weights * model.n_trials * (model.var_weights > 0)))


def glm(res: Any, names: Names) -> list[Design]:
    """GLM, with frequency weights, variance weights and binomial trials."""
    weights = res.model.iweights * res.model.n_trials
    return _by_family(res.model, None if (weights == 1).all() else weights, glm_size(res))


def estimating_equations(res: Any, names: Names) -> list[Design]:
    """GEE and QIF."""
    return _by_family(res.model, getattr(res.model, "weights", None), None)


def _by_family(model: Any, weights: np.ndarray | None, size: float | None) -> list[Design]:
    family, link = class_names(model.family), class_names(model.family.link)
    design = consecutive(model.exog, weights=weights, size=size)
    if "Gaussian" in family and "Identity" in link:
        design.response = model.endog
    elif "Binomial" in family and "Identity" not in link:
        design.outcome = "binary"
    elif "Log" in link and {"Poisson", "NegativeBinomial", "Tweedie"}.intersection(family):
        design.outcome = "count"
    return [design]


def beta(res: Any, names: Names) -> list[Design]:
    """The mean equation, then the precision equation."""
    model = res.model
    return [
        consecutive(model.exog),
        consecutive(np.asarray(model.exog_precision), model.exog.shape[1]),
    ]


GLM = Adapter(layout=glm, nobs=glm_size, cutoff=PINV_CUTOFF)
GEE = Adapter(layout=estimating_equations, penalised=lambda res: not hasattr(res, "converged"))
EXPANDED_GEE = replace(GEE, layout=unknown, nobs=lambda res: len(res.model.endog_orig))
QIF = Adapter(layout=estimating_equations)
BETA = Adapter(layout=beta)
