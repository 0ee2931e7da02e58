"""The panel and instrumental-variable models of linearmodels."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ..design import Design, triangular_factor
from ..inputs import as_names
from .adapter import Adapter, Names, class_names, consecutive
from .sample import Sample, of_clusters, of_strata
from .strata import strata_of_intercepts


def panel(res: Any, names: Names) -> list[Design]:
    """The panel models of linearmodels."""
    model = res.model
    effects = getattr(res, "included_effects", None)
    absorbs_means = bool(effects) or "linearmodels.panel.model.FirstDifferenceOLS" in class_names(
        model
    )
    frame = model.exog.dataframe
    columns = np.isin(as_names(frame.columns), names)
    design = consecutive(
        frame.to_numpy()[:, columns],
        weights=model.weights.dataframe.to_numpy()[:, 0],
        response=model.dependent.dataframe.to_numpy()[:, 0],
        absorbs_means=absorbs_means,
    )
    return [design]


def _panel_sample(res: Any) -> Sample:
    # Panel results have no public record of their clusters, and the prior needs their number.
    estimator = res._deferred_cov.__self__
    if estimator.name == "Clustered":
        return of_clusters(estimator._clusters)
    if estimator.name == "Driscoll-Kraay":
        return of_clusters(res.model.dependent.time_ids, "periods")
    if estimator.name.startswith("Autocorrelation"):
        return of_clusters(res.model.dependent.entity_ids)
    return Sample(res.nobs)


def _between_sample(res: Any) -> Sample:
    """The design has every row, but the fit has one for each entity."""
    sample, entities = _panel_sample(res), res.model.dependent.entity_ids[:, 0]
    return sample._replace(subjects=entities)


def _random_effects_sample(res: Any) -> Sample:
    """Count as a mixed model with random intercepts does, unless the errors are clustered."""
    sample, entities = _panel_sample(res), res.model.dependent.entity_ids[:, 0]
    if sample.labels is not None:
        return sample
    effects, residual = res.variance_decomposition[["Effects", "Residual"]]
    ratio = effects / max(residual, effects * 1e-16, np.finfo(float).tiny)
    return of_strata(strata_of_intercepts(res.model.exog.values2d, entities, ratio), entities)


def _sharp_panel_cov(res: Any) -> np.ndarray:
    """Run a copy of the fit's own covariance estimator on orthonormal columns."""
    estimator = copy.copy(res._deferred_cov.__self__)
    root = triangular_factor(estimator._x)
    back = np.linalg.inv(root)
    estimator._x, estimator._params = estimator._x @ back, root @ estimator._params
    vars(estimator).pop("cov", None)  # It is cached.
    return back @ estimator.cov @ back.T


def _fama_macbeth_sample(res: Any) -> Sample:
    return Sample(len(res.all_params.dropna()), "periods", spent=1)


def instrumental(res: Any, names: Names) -> list[Design]:
    """The IV models of linearmodels, and AbsorbingLS."""
    model = res.model
    absorbing = not hasattr(model, "endog")
    parts = [model.exog] if absorbing else [model.exog, model.endog]
    design = consecutive(
        np.hstack([part.ndarray[:, np.isin(as_names(part.cols), names)] for part in parts]),
        weights=model.weights.ndarray[:, 0],
        response=model.dependent.ndarray[:, 0],
        absorbs_means=absorbing,
    )
    return [design]


def _instrumental_sample(res: Any) -> Sample:
    clusters = res.cov_config.get("clusters")
    return Sample(res.nobs) if clusters is None else of_clusters(clusters)


def _system_sample(res: Any) -> Sample:
    """A system's own df_resid counts each observation once for each equation."""
    if res.cov_config.get("clusters") is not None:
        return _instrumental_sample(res)
    return Sample(len(res.resids), spent=max(len(each.params) for each in res.equations.values()))


PANEL = Adapter(layout=panel, sample=_panel_sample, sharp_cov=_sharp_panel_cov)
BETWEEN = replace(PANEL, sample=_between_sample)
RANDOM_EFFECTS = replace(PANEL, sample=_random_effects_sample)
FAMA_MACBETH = Adapter(layout=panel, sample=_fama_macbeth_sample)
INSTRUMENTAL = Adapter(layout=instrumental, sample=_instrumental_sample)
SYSTEM = Adapter(sample=_system_sample)
