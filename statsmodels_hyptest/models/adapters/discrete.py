"""Models of binary, categorical and counted outcomes."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..design import Design
from .adapter import BOUNDED, Adapter, Names, after, consecutive, leading
from .links import LOG_ODDS, LOG_RATE, PROBIT, scale_of_link
from .parameters import matrix
from .sample import Sample, has_exposure, of_counts, of_rows

THRESHOLD = "it is a threshold, and those are stored as log increments; test the slopes"


def multinomial(res: Any, names: Names) -> list[Design]:
    """MNLogit: one equation for each outcome but the first."""
    return [consecutive(res.model.exog, equations=res.model.J - 1, outcome="multinomial")]


def zero_inflated(res: Any, names: Names) -> list[Design]:
    """The inflation equation, then the count equation."""
    model = res.model
    inflation = np.asarray(model.exog_infl, dtype=float).reshape(len(model.exog), -1)
    return [
        consecutive(inflation, outcome="latent", auxiliary=True),
        consecutive(model.exog, inflation.shape[1], outcome="count"),
    ]


def hurdle(res: Any, names: Names) -> list[Design]:
    """The zero equation, then the count equation, on the same columns."""
    exog = res.model.exog
    return [
        consecutive(exog, outcome="latent", auxiliary=True),
        consecutive(exog, len(res.results_zero.params), outcome="latent"),
    ]


def _dispersion(res: Any, names: Names) -> dict[str, str]:
    extra = ["zm_alpha"] if "zm_alpha" in names else []
    model = getattr(res.model, "model_main", getattr(res.model, "model2", res.model))
    if names[-1] == "alpha" and getattr(model, "k_extra", True):
        extra.append("alpha")
    return dict.fromkeys(extra, BOUNDED)


def _poisson(res: Any, names: Names) -> list[Design]:
    model = res.model
    counts = model.endog if has_exposure(model) else None
    return [consecutive(model.exog, outcome="count", counts=counts)]


def _poisson_sample(res: Any) -> Sample:
    model = res.model
    if not has_exposure(model):
        return of_rows(res)
    return of_counts(res, None if model.endog is None else model.endog.sum(), "events", res.nobs)


def _ordinal_scale(res: Any) -> str:
    return {"logistic": LOG_ODDS, "norm": PROBIT}.get(res.model.distr.name, "latent")


BINARY = Adapter(layout=leading("binary"), scale=lambda res: scale_of_link(res.model.link))
MULTINOMIAL = Adapter(matrix, multinomial, scale=lambda res: LOG_ODDS)
ORDINAL = Adapter(
    layout=leading("ordinal", absorbs_means=True),
    scale=_ordinal_scale,
    untestable=after(lambda model: model.k_vars, THRESHOLD),
)
COUNT = Adapter(layout=leading("count"), scale=lambda res: LOG_RATE, untestable=_dispersion)
POISSON = replace(COUNT, layout=_poisson, sample=_poisson_sample)
ZERO_INFLATED = replace(COUNT, layout=zero_inflated)
TRUNCATED = replace(COUNT, layout=leading("latent"))
HURDLE = replace(COUNT, layout=hurdle)
CONDITIONAL_LOGIT = Adapter(
    layout=leading("latent", absorbs_means=True), scale=lambda res: LOG_ODDS
)
CONDITIONAL_POISSON = replace(CONDITIONAL_LOGIT, scale=lambda res: LOG_RATE)
