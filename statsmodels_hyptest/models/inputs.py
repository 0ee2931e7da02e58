"""Validation of the estimates, covariances and counts that users type in."""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import inf
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..errors import ModelError, listed

# How far rounding for print may move a correlation, or an eigenvalue of the correlations.
ROUNDING = 0.05


def as_names(labels: Iterable[object]) -> tuple[str, ...]:
    """Spell labels as text, joining the levels of a MultiIndex as statsmodels does."""
    return tuple(
        "_".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in labels
    )


def require_distinct(names: tuple[str, ...]) -> None:
    """Refuse names that a hypothesis could not tell apart."""
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ModelError(
            f"More than one coefficient is named {listed(repeated)}. Give each its own name."
        )


def positive_number(value: Any, name: str) -> float:
    """Return a count as a float, refusing anything but a finite positive number."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < inf:
        raise ModelError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def read_params(params: Any, cov: Any) -> tuple[tuple[str, ...], np.ndarray]:
    """Return names and values; unlabelled estimates take the covariance's labels, or x1, x2."""
    if isinstance(params, pd.DataFrame) and 1 in params.shape:
        params = params.iloc[:, 0] if params.shape[1] == 1 else params.iloc[0]
    labels, values = _split_labels(params)
    vector = np.atleast_1d(_numbers(values, "params").squeeze())
    if vector.ndim != 1 or not vector.size:
        raise ModelError(
            f"params must hold one estimate for each coefficient, but its shape is {vector.shape}."
        )
    labels = labels or _split_labels(cov)[0]
    if labels is None or len(labels) != len(vector):
        labels = tuple(f"x{position + 1}" for position in range(len(vector)))
    require_distinct(labels)
    missing = ~np.isfinite(vector)
    if missing.any():
        raise ModelError(
            f"The estimate of {listed(np.compress(missing, labels))} is not a finite number. "
            "Leave it out of params and cov."
        )
    return labels, vector


def read_cov(cov: Any, names: tuple[str, ...]) -> np.ndarray:
    """Return a symmetric matrix in the order of `names`, from a matrix or from variances."""
    if isinstance(cov, Mapping) and any(isinstance(row, Mapping) for row in cov.values()):
        cov = pd.DataFrame(cov)
    row_labels, values = _split_labels(cov)
    matrix = np.atleast_1d(_numbers(values, "cov"))
    k = len(names)
    if matrix.shape not in ((k,), (k, k)):
        raise ModelError(
            f"cov has shape {matrix.shape}, but there are {k} estimates: "
            f"give a {k} by {k} covariance matrix, or {k} variances for independent estimates."
        )
    if matrix.ndim == 1:
        matrix = np.diag(matrix[_order(row_labels, names)])
    else:
        column_labels = _labels(cov.columns) if isinstance(cov, pd.DataFrame) else None
        rows = _order(row_labels or column_labels, names)
        matrix = matrix[np.ix_(rows, _order(column_labels or row_labels, names))]
        # Papers print one triangle.
        matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    _require_covariance(matrix, names)
    return (matrix + matrix.T) / 2


def read_standard_errors(se: Any, names: tuple[str, ...]) -> np.ndarray:
    """Return the covariance of independent estimates. One number serves for all."""
    labels, values = _split_labels(se)
    vector, k = _numbers(values, "se"), len(names)
    if vector.shape not in ((), (k,)):
        raise ModelError(
            f"se has shape {vector.shape}, but there are {k} estimates: give one standard error "
            "for each, or their covariance matrix as cov."
        )
    vector = np.broadcast_to(vector, k)[_order(labels, names, "se")]
    faulty = ~((vector >= 0) & (vector < inf))
    if faulty.any():
        raise ModelError(
            f"The standard error of {listed(np.compress(faulty, names))} is negative or is not a "
            "finite number. Check se."
        )
    return np.diag(vector**2)


def _labels(index: pd.Index) -> tuple[str, ...] | None:
    return None if index.equals(pd.RangeIndex(len(index))) else as_names(index)


def _split_labels(given: Any) -> tuple[tuple[str, ...] | None, Any]:
    if isinstance(given, Mapping):
        return as_names(given), list(given.values())
    if isinstance(given, pd.DataFrame):
        return _labels(given.index) or _labels(given.columns), given
    if isinstance(given, pd.Series):
        return _labels(given.index), given
    return None, given


def _numbers(values: Any, name: str) -> np.ndarray:
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        return np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{name} must hold real numbers, in rows of one length: {error}") from None


def _order(
    labels: tuple[str, ...] | None, names: tuple[str, ...], argument: str = "cov"
) -> list[int]:
    if labels is None:
        return list(range(len(names)))
    position = {label: index for index, label in enumerate(labels)}
    absent = [name for name in names if name not in position]
    if absent:
        raise ModelError(
            f"The labels of {argument} ({listed(labels)}) do not match those of params: "
            f"{argument} lacks {listed(absent)}. Use the same labels, in any order."
        )
    return [position[name] for name in names]


def _require_covariance(matrix: np.ndarray, names: tuple[str, ...]) -> None:
    variances = matrix.diagonal()
    for faulty, fault in (
        (~np.isfinite(matrix).all(axis=1), "an entry that is not a finite number"),
        (variances < 0, "a negative variance"),
    ):
        if faulty.any():
            raise ModelError(
                f"cov is not a covariance: it has {fault} for {listed(np.compress(faulty, names))}."
            )
    # A variance rounded to zero is refused later, and only if a hypothesis needs it.
    sd = np.sqrt(np.where(variances > 0, variances, inf))
    correlation = matrix / np.outer(sd, sd)
    for excess, fault in (
        (np.abs(correlation - correlation.T), "is not symmetric: its two entries differ"),
        (np.abs(correlation) - 1, "is not a covariance: it implies a correlation beyond 1"),
    ):
        if excess.max() > ROUNDING:
            pair = [names[index] for index in np.unravel_index(excess.argmax(), excess.shape)]
            raise ModelError(f"cov {fault} for {listed(pair)}. Check those entries.")
    if np.linalg.eigvalsh(correlation)[0] < -ROUNDING:
        raise ModelError(
            "cov is not a covariance: it is not positive semidefinite, by more than rounding "
            "explains. Check the signs and the order of its entries."
        )
