"""A design matrix and its moments, computed in chunks so that memory stays flat."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

CHUNK_CELLS = 2**16  # half a megabyte of floats, which the processor's cache holds

# What the linear predictor explains, where its coefficients can run off to infinity.
# A "latent" outcome is not observed row by row: a risk set, a stratum, an excess zero.
Outcome = Literal["binary", "count", "multinomial", "ordinal", "latent"]


@dataclass
class Design:
    """The columns that some of a model's coefficients multiply, on the rows that were fitted."""

    exog: np.ndarray
    positions: np.ndarray  # (equations, columns): where each coefficient is in the flat params
    weights: np.ndarray | None = None
    size: float | None = None  # observations that the rows stand for, if not one each
    counts: np.ndarray | None = None  # each row's trials, events or frequency, if n counts those
    response: np.ndarray | None = None  # of a linear model only
    outcome: Outcome | None = None
    absorbs_means: bool = False  # something outside these columns acts as the intercept
    auxiliary: bool = False  # the model's other coefficients stand even if these diverge

    @cached_property
    def redundant(self) -> np.ndarray:
        """Which columns a clean refit would drop; the check of rank sets it."""
        return np.zeros(self.exog.shape[1], dtype=bool)

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns' means and covariance (divisor n)."""
        return moments(self.exog, self.weights)

    @property
    def sd(self) -> np.ndarray:
        """The columns' sample standard deviations."""
        return self.sample_sd(self.moments[1])

    def sample_sd(self, covariance: np.ndarray) -> np.ndarray:
        """Turn a covariance with divisor n into standard deviations with divisor n - 1."""
        size = self.size or len(self.exog)
        return np.sqrt(np.abs(covariance.diagonal()) * (size / (size - 1) if size > 1 else 1))

    @property
    def second_moments(self) -> np.ndarray:
        """X'WX over the sum of the weights."""
        mean, covariance = self.moments
        return covariance + mean[:, None] * mean

    @cached_property
    def constant(self) -> np.ndarray:
        """Which columns do not vary."""
        mean, covariance = self.moments
        return covariance.diagonal() <= 1e-30 * mean * mean

    @cached_property
    def levels(self) -> np.ndarray:
        """Which columns make up the intercept: a constant, or the cells of ``0 + g``."""
        if self.constant.any():
            return self.constant
        eigenvalues, vectors = np.linalg.eigh(unit_diagonal(self.moments[1]))
        return (np.abs(vectors[:, 0]) > 1e-6) & (eigenvalues[0] < 1e-12)


def unit_diagonal(matrix: np.ndarray) -> np.ndarray:
    """Scale a covariance to correlations, leaving rows of zeros as they are."""
    sd = np.sqrt(np.abs(matrix.diagonal()))
    sd[sd == 0] = 1
    return matrix / sd / sd[:, None]


def chunks(rows: int, columns: int) -> Iterator[slice]:
    """Cut the rows of a matrix into pieces that fit the processor's cache."""
    step = max(CHUNK_CELLS // columns, 8 * columns)
    return (slice(start, start + step) for start in range(0, rows, step))


def moments(matrix: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted means and covariance (divisor n) of the columns, in one pass."""
    rows, columns = matrix.shape
    # Measuring from one of the rows avoids cancellation, and makes a constant exactly zero.
    origin = matrix[0 if weights is None else weights.argmax()].astype(float)
    sums, products = np.zeros(columns), np.zeros((columns, columns))
    for chunk in chunks(rows, columns):
        shifted = np.subtract(matrix[chunk].T, origin[:, None], order="C")
        weighted = shifted if weights is None else shifted * weights[chunk]
        sums += weighted.sum(axis=1)
        products += weighted @ shifted.T
    total = rows if weights is None else weights.sum()
    sums /= total
    return origin + sums, products / total - sums[:, None] * sums


def triangular_factor(matrix: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return R of the QR decomposition of the weighted rows."""
    factor: Any = np.empty((0, matrix.shape[1]))
    for chunk in chunks(*matrix.shape):
        rows = matrix[chunk] if weights is None else matrix[chunk] * np.sqrt(weights[chunk, None])
        factor = np.linalg.qr(np.vstack([factor, rows]), mode="r")
    return factor
