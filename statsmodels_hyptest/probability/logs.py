"""Arithmetic on probabilities held as logs. Callers silence NumPy's warnings about log(0)."""

from __future__ import annotations

import numpy as np
from scipy import special

from .distribution import log_density

# Stands in for log(0) where a difference of two logs must not be NaN.
LOG_ZERO = -1e300
# Below this log, a probability nears the smallest float and loses digits.
LOG_TINY = -650


def log_sum(logs: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return ``log(sum(exp(logs)))``; SciPy's version costs more than a small integral."""
    top = np.maximum(logs.max(axis=axis, keepdims=True), LOG_ZERO)
    return np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)


def effective_size(log_weights: np.ndarray) -> np.ndarray:
    """Return how many equally weighted points those on the last axis are worth (Kish's formula)."""
    return np.exp(2 * log_sum(log_weights) - log_sum(2 * log_weights))


def log_difference(larger: np.ndarray | float, smaller: np.ndarray) -> np.ndarray:
    """Return ``log(exp(larger) - exp(smaller))``, or -inf where that is not positive."""
    return larger + np.log(-np.expm1(np.fmin(smaller - larger, 0.0)))


def log_tail(x: np.ndarray, df: float | None) -> np.ndarray:
    """Return the log probability that a standard t or normal exceeds `x`, however far out."""
    if df is None:
        return special.log_ndtr(-x)
    logs = np.log(special.stdtr(df, -x))
    underflowed = (logs < LOG_TINY) & (x < np.inf)
    if underflowed.any():
        far = x[underflowed]
        # With w = log((df + t^2) / (df + x^2)) * df / 2 the tail is a smooth factor times
        # exp(-w), which three Gauss-Laguerre nodes integrate to rounding this far out.
        nodes, weights = np.polynomial.laguerre.laggauss(3)
        smooth = (1 - np.expm1(-2 * nodes / df) * df / far[:, None] ** 2) ** -0.5 @ weights
        logs[underflowed] = log_density(far**2, 1, df) + np.log((far / df + 1 / far) * smooth)
    return logs
