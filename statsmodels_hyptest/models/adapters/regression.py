"""Least squares, and the robust and quantile regressions that reweight it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..checks import convergence
from ..design import Design
from .adapter import BOUNDED, PINV_CUTOFF, Adapter, Names, after, consecutive, linear
from .parameters import matrix


def weighted(res: Any, names: Names) -> list[Design]:
    """WLS."""
    return [consecutive(res.model.exog, response=res.model.endog, weights=res.model.weights)]


def generalized_least_squares(res: Any, names: Names) -> list[Design]:
    """GLS, which is WLS when ``sigma`` is a vector."""
    model = res.model
    weights = 1 / model.sigma if np.ndim(model.sigma) == 1 else None
    return [consecutive(model.exog, response=model.endog, weights=weights)]


OLS = Adapter(layout=linear, converged=convergence.always, cutoff=PINV_CUTOFF, least_squares=True)
WLS = replace(OLS, layout=weighted)
GLS = replace(OLS, layout=generalized_least_squares)
ROBUST = Adapter(layout=linear, converged=convergence.by_last_step, cutoff=PINV_CUTOFF)
# QuantReg inverts X'X, which squares the singular values.
QUANTILE = replace(ROBUST, cutoff=PINV_CUTOFF**0.5)
MULTIVARIATE = Adapter(matrix, linear)
T_ERRORS = Adapter(layout=linear, untestable=after(lambda model: model.k_vars, BOUNDED))
