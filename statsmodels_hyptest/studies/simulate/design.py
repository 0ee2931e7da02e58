"""Reading `design`: equal groups, or a model whose rows are the population of predictors."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from statsmodels.base.model import Model
from statsmodels.discrete.discrete_model import Logit, Poisson
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS, WLS

from ...errors import ModelError, listed, shortened
from ...inference import Source
from ...models import REMOVED, Estimates, Fit, open_fit, read_estimates, require_testable
from ...models.adapters.adapter import Adapter, consecutive
from ...models.adapters.links import LOG_ODDS, LOG_RATE
from ...models.adapters.sample import has_exposure
from ...options import DEFAULTS
from ...priors.least_squares import independent_columns
from ...report.summaries.simulate import describe_model
from .population import MOST_PREDICTORS, read_values

_FAMILIES = {
    OLS: "OLS",
    WLS: "WLS",
    Logit: "Logit",
    Poisson: "Poisson",
    (families.Binomial, families.links.Logit): "Logit",
    (families.Poisson, families.links.Log): "Poisson",
}
_SCALES = {"Logit": LOG_ODDS, "Poisson": LOG_RATE}
# NumPy draws no Poisson count above 9e18, and a sample can hold a row 1e12 times.
_LARGEST_MEAN_COUNT = 1e6


class TrueModel(NamedTuple):
    """A model with known coefficients, on a table of predictors.

    Attributes
    ----------
    family : {"OLS", "WLS", "Logit", "Poisson"}
    truth : Estimates
        The k true coefficients. Their covariance means nothing.
    sigma : float or None
        The SD of the errors of a linear model.
    exog, offset : ndarray, shapes (rows, k) and (rows,) or None
        The rows of WLS are multiplied by the roots of their weights.
    fit : Fit or None
        The user's model, for its formula alone. None stands for equal groups.
    """

    family: str
    truth: Estimates
    sigma: float | None
    exog: np.ndarray
    offset: np.ndarray | None = None
    fit: Fit | None = None


def read_design(design: Any, params: Any, sigma: float | None) -> TrueModel:
    """Validate a design. What `params` and `sigma` leave out is a fit's own, or else 0 and 1."""
    if isinstance(design, str) and design.strip().lower() == "groups":
        return _equal_groups(params, sigma)
    pilot = None if isinstance(design, Model) else _open_pilot(design)
    model = design if pilot is None else pilot.model
    family = _family(model)
    is_linear = family not in _SCALES
    if sigma and not is_linear:
        raise ValueError(f"sigma does not apply to a {family} model, whose mean sets its variance.")
    exog = np.asarray(model.wexog if is_linear else model.exog, dtype=float)
    names = tuple(map(str, model.exog_names))
    _require_usable(exog, names)
    k = len(names)
    columns = consecutive(model.exog, weights=model.weights if family == "WLS" else None)
    fit = Fit(None, None, model, Adapter(), names, np.zeros(k), np.eye(k), [columns])
    truth = Estimates(dict.fromkeys(names, 0), np.ones(k))
    truth = truth.replace(model=describe_model(family), scale=_SCALES.get(family))
    true = _given_params(params, Source(truth, DEFAULTS, fit))
    if pilot is not None:
        true, sigma = _from_pilot(pilot, is_linear, true, sigma)
    true, offset = np.nan_to_num(true), _offset(model)
    if family == "Poisson":
        _require_countable(exog @ true + (0 if offset is None else offset))
    sigma = (sigma or 1.0) if is_linear else None
    return TrueModel(family, truth.replace(params=true), sigma, exog, offset, fit)


def _equal_groups(params: Any, sigma: float | None) -> TrueModel:
    cells = None
    if isinstance(params, Estimates):  # They bring their factors and the bare names of levels.
        if params.scale or sigma is None:
            raise ValueError(
                "Means from a fit plan equal groups only for a linear model, and with sigma, the SD"
                " within a group, such as res.scale**0.5. Or else pass the fit itself as design."
            )
        cells = params.cells
    means = read_values(params, "the groups' means by name, such as {'control': 0, 'drug': 0.5}")
    if not 1 <= len(means) <= MOST_PREDICTORS:
        raise ValueError(f"params must name from 1 to {MOST_PREDICTORS} groups, not {len(means)}.")
    truth = Estimates(means, np.ones(len(means)))
    truth = truth.replace(model=describe_model("OLS"), cells=cells)
    return TrueModel("OLS", truth, sigma or 1.0, np.eye(len(means)))


def _open_pilot(design: Any) -> Fit:
    if isinstance(design, Estimates) or not hasattr(design, "model"):
        given = repr(shortened(design)) if isinstance(design, str) else type(design).__name__
        raise ModelError(
            f'design must be "groups", a fit or an unfitted model, not {given}. For a formula and'
            " a table of predictors, pass a model such as smf.ols('y ~ g + x', table.assign(y=0))."
        )
    return open_fit(design)


def _family(model: Any) -> str:
    kind: Any = type(model)
    label = kind.__name__
    if kind is GLM:
        kind = type(model.family), type(model.family.link)
        label = f"a {kind[0].__name__} GLM with the link {kind[1].__name__}"
    if kind not in _FAMILIES:
        raise ModelError(
            f"design must be an OLS, WLS, logit or Poisson model, not {label}. For other models,"
            " simulate data sets yourself and pass their fits to tabulate."
        )
    if model.exog is None:
        raise ModelError(REMOVED.format("plan"))
    if isinstance(model, GLM) and np.any([model.iweights != 1, model.n_trials != 1]):
        raise ModelError(
            "Each row of design must be one observation, but this GLM has weights or trials."
            " Repeat each row as often as it counts, and leave them out."
        )
    return _FAMILIES[kind]


def _require_usable(exog: np.ndarray, names: tuple[str, ...]) -> None:
    if len(names) > MOST_PREDICTORS + 1:
        raise ModelError(
            f"design has {len(names)} coefficients, and the limit is {MOST_PREDICTORS + 1}."
        )
    if not np.isfinite(exog).all() or not exog.any(axis=1).any():
        raise ModelError("The predictors of design must be finite numbers, and not all 0.")
    if not (independent := independent_columns(exog[exog.any(axis=1)])).all():
        raise ModelError(
            f"In the rows of design, the other columns determine"
            f" {listed(np.compress(~independent, names))}, so no sample can estimate every"
            " coefficient. Add the missing combinations of levels, or drop unused levels and"
            " collinear predictors."
        )


def _given_params(params: Any, source: Source) -> np.ndarray:
    """Return the coefficients that `params` names, and NaN for the others."""
    wanted = "true coefficients by name, such as {'g[T.b]': 0.5}"
    values = {} if params is None else read_values(params, wanted)
    positions = list(map(source.position, values))
    if len(set(positions)) < len(positions):
        raise ValueError("params names one coefficient twice. Give each one value.")
    true = np.full(len(source.estimates.names), np.nan)
    true[positions] = list(values.values())
    return true


def _from_pilot(
    pilot: Fit, is_linear: bool, true: np.ndarray, sigma: float | None
) -> tuple[np.ndarray, float | None]:
    """Fill in what the user left out, if the fit is sound there."""
    results, left_out = pilot.results, np.isnan(true)
    is_plain = pilot.cov_type == "nonrobust" and results.use_t == is_linear
    if not is_plain or hasattr(results, "k_constr") or not (is_linear or results.scale == 1):
        raise ModelError(
            "The samples of a design are fitted by a plain fit(), but this fit has its own"
            " cov_type, use_t, scale or constraints. Pass one without them."
        )
    needs_sigma = is_linear and sigma is None
    if needs_sigma or left_out.any():
        require_testable(read_estimates(pilot), np.eye(len(true))[left_out])
    sigma = pilot.clean.results.scale**0.5 if needs_sigma else sigma
    return np.where(left_out, pilot.params, true), sigma


def _offset(model: Any) -> np.ndarray | None:
    if not has_exposure(model):
        return None
    parts = (getattr(model, name, None) for name in ("offset", "exposure"))  # the latter is a log
    return np.zeros(len(model.exog)) + sum(np.asarray(part) for part in parts if part is not None)


def _require_countable(log_means: np.ndarray) -> None:
    if not log_means.max() <= np.log(_LARGEST_MEAN_COUNT):
        raise ValueError(
            f"With these params a row of design has a mean count of exp({log_means.max():.3g}), and"
            f" the limit is {_LARGEST_MEAN_COUNT:,.0f}. The coefficients are on the log scale."
        )
