"""A regression on normal predictors, whose OLS fits are drawn without drawing any rows."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...hypotheses import resolve_name
from ...models import Estimates, named_intercepts, require_distinct
from ...models.formula.expressions import names_read
from ...options import read_number
from ...quantities.standardize import LEVEL, WITH_ERROR_OF_SDS, delta_slope_cov
from ...report.summaries.simulate import describe_model
from .population import MOST_PREDICTORS, Fits, read_values

_LEVEL_NAME = re.compile(r"\[.*\]|\bC\(")
_PRODUCT_NAME = re.compile(r"[:*^×²³]|\b(square|power|pow|abs|poly)\(|\(.*[<>=]")
# Correlations with a smaller eigenvalue count as collinear.
_NEARLY_SINGULAR = 1e-8


class NormalPopulation(NamedTuple):
    """``y = params[0] + x @ params[1:] + sigma * e`` for standard normal x, correlated as given."""

    names: tuple[str, ...]
    params: np.ndarray
    corr: np.ndarray
    sigma: float
    standardize: bool | Literal["delta"] = False
    step: int = 1
    is_smooth: bool = True

    def template(self, nobs: int) -> Estimates:
        """Return what all fits of this size share. Its `params` are the values they estimate."""
        k, standardize = len(self.names), self.standardize
        named = dict(zip(self.names, self.params, strict=True))
        if standardize:
            slopes = self.params[1:]
            sd = np.hypot(np.sqrt(slopes @ self.corr @ slopes), self.sigma)
            named = dict(zip(self.names[1:], slopes / sd, strict=True))
        estimates = Estimates(named, np.ones(len(named)), nobs, nobs - k)
        estimates = estimates.replace(k=k, model=describe_model("OLS"))
        if not standardize:
            return estimates
        scaling = WITH_ERROR_OF_SDS if standardize == "delta" else "standardized"
        refused = {self.names[0]: LEVEL}
        return estimates.replace(standardized=standardize, scaling=scaling, refused=refused)

    def fits(self, nobs: int, count: int, rng: np.random.Generator) -> Fits:
        """Return `count` fits, exactly as they are distributed."""
        params, cov = self._draw(nobs, count, rng)
        return Fits(
            params,
            cov,
            prior_cov=cov,
            variance_ratio=np.ones((count, 1, 1)),
            lost=np.zeros(count, int),
            is_testable=np.ones(count, bool),
        )

    def _draw(self, nobs: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        p = len(self.corr)
        # Bartlett's factor of the centred cross-products, which are Wishart; then the
        # residual sum of squares. Chi-squares come by inversion, which is smooth in nobs.
        squares = special.chdtri(nobs - 1 - np.arange(p + 1), 1 - rng.random((count, p + 1)))
        triangle = np.tril(rng.standard_normal((count, p, p)), -1)
        triangle[:, range(p), range(p)] = np.sqrt(squares[:, :p])
        spread = np.linalg.cholesky(self.corr)
        root = spread @ triangle
        means = rng.standard_normal((count, 1, p)) @ spread.T / nobs**0.5
        residual = self.sigma**2 * squares[:, p]

        # factor @ factor.T is the inverse of X'X, with the constant first.
        factor = np.zeros((count, p + 1, p + 1))
        factor[:, 1:, 1:] = np.linalg.inv(root).swapaxes(1, 2)
        factor[:, :1, 1:] = -means @ factor[:, 1:, 1:]
        factor[:, 0, 0] = nobs**-0.5
        noise = factor @ rng.standard_normal((count, p + 1, 1))
        params = self.params + self.sigma * noise[:, :, 0]
        cov = factor @ factor.swapaxes(1, 2) * (residual / (nobs - p - 1))[:, None, None]
        if not self.standardize:
            return params, cov

        lengths = np.linalg.norm(root, axis=2)
        total = ((params[:, None, 1:] @ root) ** 2).sum(axis=(1, 2)) + residual
        scales = lengths / np.sqrt(total)[:, None]
        slopes = params[:, 1:] * scales
        if self.standardize != "delta":
            return slopes, cov[:, 1:, 1:] * scales[:, :, None] * scales[:, None, :]
        unit = root / lengths[:, :, None]
        pairs = zip(unit @ unit.swapaxes(1, 2), slopes, strict=True)
        return slopes, np.array([delta_slope_cov(*pair) for pair in pairs]) / nobs


def read_normal(
    params: Any, sigma: float | None, corr: Any, standardize: bool | Literal["delta"]
) -> NormalPopulation:
    """Validate a regression. The intercept is 0 unless `params` names one."""
    values = read_values(params, "true coefficients by name, such as {'x1': 0.2, 'x2': 0.4}")
    names = tuple(values)
    if level := next(filter(_LEVEL_NAME.search, names), None):
        raise ValueError(
            f"{level!r} looks like a level of a factor, but without design every predictor is"
            ' standard normal. Pass design="groups" with the groups\' means as params, or a model'
            " as design. If it is a normal predictor, name it without brackets."
        )
    readers = Counter(column for name in names for column in names_read(name) if column != "np")
    for name in names:
        is_shared = any(readers[column] > 1 for column in names_read(name) if column != name)
        if is_shared or _PRODUCT_NAME.search(name):
            raise ValueError(
                f"{name!r} looks like an interaction, a power or another function of predictors,"
                " but without design each is standard normal and no function of the others. Pass"
                " a model with this term as design, such as smf.ols('y ~ x1*x2', rows), on pilot"
                " or made-up rows. If it is a normal predictor, give it a plain name."
            )
    intercepts = [names[position] for position in named_intercepts(names)] or ["Intercept"]
    predictors = [name for name in names if name not in intercepts]
    if len(intercepts) > 1 or not 1 <= len(predictors) <= MOST_PREDICTORS:
        raise ValueError(
            f"params must name from 1 to {MOST_PREDICTORS} predictors and at most one intercept,"
            f" not {len(predictors)} and {len(names) - len(predictors)}."
        )
    ordered = (*intercepts, *predictors)
    true = np.array([values.get(name, 0.0) for name in ordered])
    return NormalPopulation(ordered, true, _read_corr(corr, predictors), sigma or 1.0, standardize)


def _read_corr(corr: Any, names: list[str]) -> np.ndarray:
    p = len(names)
    if corr is None:
        return np.eye(p)
    if np.isscalar(corr):
        common, least = read_number("corr", corr), -1 / max(p - 1, 1)
        if not least + _NEARLY_SINGULAR < common < 1 - _NEARLY_SINGULAR:
            raise ValueError(
                f"A correlation that {p} predictors share lies strictly between {least:.3g} and 1,"
                f" but corr is {common:g}."
            )
        return np.where(np.eye(p), 1.0, common)

    wanted = f"corr must be a number, or a {p} by {p} correlation matrix of the predictors"
    try:
        matrix = np.array(corr, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{wanted}, but it is no matrix of numbers.") from None
    if matrix.shape != (p, p):
        raise ValueError(f"{wanted}, but its shape is {matrix.shape}.")
    if isinstance(corr, pd.DataFrame):
        rows, columns = (_places(labels, names) for labels in corr.axes)
        unlabelled = list(range(p))
        matrix = matrix[np.ix_(rows or columns or unlabelled, columns or rows or unlabelled)]
    if not np.isfinite(matrix).all() or not np.allclose(matrix, matrix.T):
        raise ValueError(f"{wanted}: finite and symmetric.")
    if not np.allclose(matrix.diagonal(), 1):
        raise ValueError(f"{wanted}, with ones on its diagonal: the predictors have SD 1.")
    if np.linalg.eigvalsh(matrix)[0] < _NEARLY_SINGULAR:
        raise ValueError(
            "corr is not positive definite: no predictors have these correlations, or they are"
            " collinear. Move the correlations towards 0."
        )
    return (matrix + matrix.T) / 2


def _places(labels: pd.Index, names: list[str]) -> list[int]:
    """Return where each name is among the labels; nothing if there are none."""
    if labels.equals(pd.RangeIndex(len(labels))):
        return []
    positions = [resolve_name(label, names) for label in labels]
    require_distinct(tuple(names[position] for position in positions))
    return np.argsort(positions).tolist()
