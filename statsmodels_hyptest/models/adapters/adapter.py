"""What an adapter tells of its models, and the pieces that several adapters share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..design import Design, Outcome
from ..flaws import TOLERATED
from ..newton import Remainder, by_score
from .parameters import Coefficients, vector
from .sample import Sample, of_rows

if TYPE_CHECKING:
    from ..fit import Fit

Names = tuple[str, ...]
Layout = Callable[[Any, Names], list[Design]]
Untestable = Callable[[Any, Names], dict[str, str]]
Rows = np.ndarray | slice
Columns = Callable[[np.ndarray], np.ndarray]  # from a design matrix to the one to use instead
# From a fit, the rows to keep, the new columns and starting values, to new results.
Refit = Callable[["Fit", Rows, Columns, np.ndarray], Any]

BOUNDED = "it is on a bounded scale, where a normal or t posterior does not hold"
PINV_CUTOFF = 1e-15  # statsmodels' pseudoinverse drops relative singular values below this


def _has_penalty(res: Any) -> bool:
    return hasattr(res, "regularized") or hasattr(res, "trimmed")


def unknown(res: Any, names: Names) -> list[Design]:
    """Nothing says that the parameters multiply the columns of ``exog``."""
    return []


@dataclass(frozen=True)
class Adapter:
    """How to read one kind of model. The defaults read a class never seen before."""

    read: Callable[[Any], Coefficients] = vector
    layout: Layout = unknown
    sample: Callable[[Any], Sample] = of_rows
    scale: Callable[[Any], str | None] = lambda res: None
    untestable: Untestable = lambda res, names: {}
    # What the model's attributes were for these results, where a later fit() overwrites them.
    settings: Callable[[Any], dict[str, Any]] = lambda res: {}
    # How far the fit is from its optimum. Without an answer, the optimizer's flag decides.
    remainder: Callable[[Fit], Remainder | None] = lambda fit: None
    smooth: bool = True  # if not, the step says how far off the fit is, but not in which direction
    remedy: str = "Refit with more iterations, or on variables with standard deviations near 1."
    # Whether the data differ from a copy that the model keeps, where `remainder` would not notice.
    edited: Callable[[Fit], bool] = lambda fit: False
    # Whether the fit's own results show that its design has full rank.
    full_rank: Callable[[Any], bool] = lambda res: False
    refit: Refit | None = None
    # The covariance computed again on orthonormal columns, where that takes no refit.
    sharp_cov: Callable[[Any], np.ndarray] | None = None
    # Minus the Hessian, if the covariance follows from it. It saves a refit for redundant columns.
    information: Callable[[Fit], np.ndarray | None] = lambda fit: None
    penalised: Callable[[Any], bool] = _has_penalty
    # The fit's pseudoinverse drops directions whose relative singular value is below this.
    cutoff: float = 0.0
    least_squares: bool = False
    params: str = "params"  # the attribute that a fitted model has
    refusal: str | None = None


def observed_information(fit: Fit) -> np.ndarray | None:
    """Return minus the Hessian."""
    return -fit.model.hessian(fit.params.copy())


LIKELIHOOD = Adapter(
    remainder=by_score,
    information=observed_information,
    remedy="Rescale the predictors to standard deviations near 1, and refit with method='bfgs' "
    "and maxiter=1000.",
)


def class_names(instance: object) -> list[str]:
    """Name an object's classes with their modules, most specific first, importing none."""
    return [f"{cls.__module__}.{cls.__qualname__}" for cls in type(instance).__mro__]


def consecutive(exog: np.ndarray, start: int = 0, equations: int = 1, **facts: Any) -> Design:
    """Describe columns whose coefficients follow each other, equation by equation."""
    positions = np.arange(start, start + equations * exog.shape[1]).reshape(equations, -1)
    return Design(exog, positions, **facts)


def leading(outcome: Outcome | None = None, *, absorbs_means: bool = False) -> Layout:
    """The first coefficients multiply ``exog``, in a model that is not linear."""

    def layout(res: Any, names: Names) -> list[Design]:
        if res.model.exog is None:
            return []
        return [consecutive(res.model.exog, outcome=outcome, absorbs_means=absorbs_means)]

    return layout


def linear(res: Any, names: Names) -> list[Design]:
    """The first coefficients multiply ``exog`` and give the response in its own units."""
    model = res.model
    equations = 1 if model.endog.ndim == 1 else model.endog.shape[1]
    return [consecutive(model.exog, equations=equations, response=model.endog)]


def after(count: Callable[[Any], int], reason: str) -> Untestable:
    """Refuse all but the first `count(model)` parameters."""
    return lambda res, names: dict.fromkeys(names[count(res.model) :], reason)


def has_full_df(res: Any) -> bool:
    """Tell whether the rank that the model found for its degrees of freedom is full."""
    return res.model.df_model + 1 == res.model.exog.shape[1]


def differ(now: Any, then: Any) -> bool:
    """Tell whether two arrays of data differ by more than the rounding of a fit."""
    return bool((np.abs(now - then) > 1e-6 * np.abs(then).max(axis=0, initial=0)).any())


def off_own_fit(fit: Fit) -> bool:
    """Tell whether residuals are correlated with the columns, as those of least squares are not."""
    design = fit.designs[0]
    fitted = design.exog @ fit.params[design.positions].T
    residuals = np.asarray(design.response).reshape(fitted.shape) - fitted
    correlations = design.exog.T @ residuals / np.linalg.norm(residuals, axis=0)
    # A t statistic of the residuals on a column: 0 but for rounding.
    return bool((np.abs(correlations) > TOLERATED / 10 * design.lengths[:, None]).any())


def kept_rows(model: Any, rows: Rows, *names: str) -> dict[str, np.ndarray]:
    """Return some rows of those of a model's arrays that it has."""
    arrays = {name: getattr(model, name, None) for name in names}
    return {name: np.asarray(array)[rows] for name, array in arrays.items() if array is not None}


def offset_of(model: Any, rows: Rows) -> np.ndarray | None:
    """Return some rows of the offset plus the exposure, of which models keep the logarithm."""
    parts = list(kept_rows(model, rows, "offset", "exposure").values())
    return np.sum(parts, axis=0) if parts else None


def same_covariance(res: Any, rows: Rows) -> dict[str, Any]:
    """Return the arguments of ``fit`` that give a refit on some rows the same covariance."""
    given = {key: value for key, value in res.cov_kwds.items() if value is not None}
    settings = ("maxlags", "weights_func", "use_correction", "scale", "scaling_factor")
    kept = {key: given[key] for key in settings if key in given}
    kept |= {key: np.asarray(given[key])[rows] for key in ("groups", "time") if key in given}
    return {"cov_type": res.cov_type, "cov_kwds": kept, "use_t": res.use_t}
