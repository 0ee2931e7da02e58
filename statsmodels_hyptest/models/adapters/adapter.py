"""What an adapter tells of its models, and the pieces that several adapters share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import convergence
from ..design import Design, Outcome
from .parameters import Coefficients, vector
from .sample import Sample, of_rows

Names = tuple[str, ...]
Layout = Callable[[Any, Names], list[Design]]
Untestable = Callable[[Any, Names], dict[str, str]]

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
    converged: Callable[[Any, np.ndarray, np.ndarray], bool] = convergence.by_flag
    penalised: Callable[[Any], bool] = _has_penalty
    # The fit's pseudoinverse drops directions whose relative singular value is below this.
    cutoff: float = 0.0
    least_squares: bool = False
    refusal: str | None = None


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
        exog = res.model.exog
        return (
            []
            if exog is None
            else [consecutive(exog, outcome=outcome, absorbs_means=absorbs_means)]
        )

    return layout


def linear(res: Any, names: Names) -> list[Design]:
    """The first coefficients multiply ``exog`` and give the response in its own units."""
    model = res.model
    equations = 1 if model.endog.ndim == 1 else model.endog.shape[1]
    return [consecutive(model.exog, equations=equations, response=model.endog)]


def after(count: Callable[[Any], int], reason: str) -> Untestable:
    """Refuse all but the first `count(model)` parameters."""
    return lambda res, names: dict.fromkeys(names[count(res.model) :], reason)
