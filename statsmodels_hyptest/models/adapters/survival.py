"""Models of the time to an event."""

from typing import Any

from ..checks import convergence
from ..design import Design
from .adapter import Adapter, Names, consecutive
from .links import LOG_HAZARD
from .sample import Sample, of_clusters


def _cox(res: Any, names: Names) -> list[Design]:
    model = res.model
    return [consecutive(model.exog, counts=model.status, outcome="latent", absorbs_means=True)]


def _cox_clusters(res: Any) -> Any:
    return getattr(res, "groups", res.model.groups)  # statsmodels 0.14 keeps them on the model


def _cox_sample(res: Any) -> Sample:
    clusters = _cox_clusters(res)
    return Sample(res.model.status.sum(), "events") if clusters is None else of_clusters(clusters)


COX = Adapter(
    layout=_cox,
    sample=_cox_sample,
    scale=lambda res: LOG_HAZARD,
    converged=convergence.by_partial_score,
)
