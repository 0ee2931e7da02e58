"""A design matrix and its moments, computed in chunks so that memory stays flat."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

CHUNK_CELLS = 2**16  # half a megabyte of floats, which the processor's cache holds
CONSTANT = 1e-30  # a variance below this share of the squared mean is rounding error
# Correlations have no direction with an eigenvalue below this but through rounding.
NO_VARIANCE = 1e-13
# Up to this many columns, any combination that is constant is found; beyond, only adjacent cells.
MOST_SEARCHED = 200

# What the linear predictor explains, where its coefficients can run off to infinity.
# A "latent" outcome is not observed row by row: a risk set, a stratum, an excess zero.
Outcome = Literal["binary", "count", "multinomial", "ordinal", "latent"]


class ZScoring(NamedTuple):
    """The means and SDs that z-scores take from whole series, so that all lags share them."""

    columns: dict[int, tuple[float, float]]  # the other columns take their own
    responses: tuple[tuple[float, float], ...]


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
    z_scoring: ZScoring | None = None

    @cached_property
    def redundant(self) -> np.ndarray:
        """Which columns a clean refit would drop; the check of rank sets it."""
        return np.zeros(self.exog.shape[1], dtype=bool)

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns' means and covariance (divisor n)."""
        return moments(self.exog, self.weights)

    @cached_property
    def spread(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns' means and variances (divisor n), which cost far less when they are many."""
        return moments(self.exog, self.weights, diagonal=True)

    @property
    def sd(self) -> np.ndarray:
        """The columns' sample standard deviations."""
        return self.sample_sd(self.spread[1])

    def sample_sd(self, covariance: np.ndarray) -> np.ndarray:
        """Turn a covariance or variances with divisor n into SDs with divisor n - 1."""
        size = self.size or len(self.exog)
        variances = covariance if covariance.ndim == 1 else covariance.diagonal()
        return np.sqrt(np.abs(variances) * (size / (size - 1) if size > 1 else 1))

    @property
    def lengths(self) -> np.ndarray:
        """The columns' root mean squares."""
        mean, variances = self.spread
        return np.sqrt(np.abs(variances) + mean * mean)

    @property
    def total(self) -> float:
        """The sum of the rows' weights."""
        return len(self.exog) if self.weights is None else self.weights.sum()

    @property
    def units(self) -> np.ndarray:
        """The columns' lengths, with 1 for a column of zeros."""
        lengths = self.lengths
        return np.where(lengths > 0, lengths, 1)

    @property
    def second_moments(self) -> np.ndarray:
        """X'WX over the sum of the weights."""
        mean, covariance = self.moments
        return covariance + mean[:, None] * mean

    @cached_property
    def constant(self) -> np.ndarray:
        """Which columns are the same number, other than 0, in every row."""
        mean, variances = self.spread
        return (variances < CONSTANT * mean * mean) & ~self.redundant

    @cached_property
    def levels(self) -> np.ndarray:
        """Which columns make up the intercept: a constant, or the cells of ``0 + g``."""
        if self.constant.any():
            return self.constant
        found = self._adjacent_cells()
        if not found.any() and len(found) <= MOST_SEARCHED and not self.redundant.all():
            kept = ~self.redundant
            eigenvalues, vectors = np.linalg.eigh(unit_diagonal(self.moments[1][kept][:, kept]))
            found[kept] = (np.abs(vectors[:, 0]) > 1e-6) & (eigenvalues[0] < 1e-12)
        return found

    def _adjacent_cells(self) -> np.ndarray:
        """Mark a run of columns that sum to 1 in every row, as a formula makes them."""
        totals = np.append(0, np.cumsum(self.spread[0]))
        counted = slice(None) if self.weights is None else self.weights > 0
        found = np.zeros(len(totals) - 1, dtype=bool)
        order = np.argsort(totals, kind="stable")
        stops = order[np.searchsorted(totals[order], totals + 1 - 1e-9) % len(order)]
        for start in np.flatnonzero(np.abs(totals[stops] - totals - 1) < 1e-9):
            stop = stops[start]
            if start < stop and np.allclose(self.exog[:, start:stop].sum(axis=1)[counted], 1):
                found[start:stop] = True
                break
        return found & ~self.redundant

    def without(self, rows: np.ndarray | None, redundant: np.ndarray) -> "Design":
        """Return this with some columns marked as redundant, and no weight on some rows."""
        design = replace(self)
        if rows is not None:
            design.weights = np.where(rows, 0.0, 1 if self.weights is None else self.weights)
            design.counts = None if self.counts is None else np.where(rows, 0, self.counts)
        design.redundant = redundant
        return design


def unit_diagonal(matrix: np.ndarray) -> np.ndarray:
    """Scale a covariance to correlations, leaving rows of zeros as they are."""
    sd = np.sqrt(np.abs(matrix.diagonal()))
    sd[sd == 0] = 1
    return matrix / sd / sd[:, None]


def roots(cov: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return L, (k, rank), with ``L L' = cov``, and W, (rank, k), with ``W L = I``."""
    variances, directions = np.linalg.eigh(unit_diagonal(cov))
    kept = variances > NO_VARIANCE
    lengths, directions = np.sqrt(variances[kept]), directions[:, kept]
    sd = np.sqrt(np.abs(cov.diagonal()))
    whitening = (directions / lengths).T / np.where(sd > 0, sd, np.inf)
    return sd[:, None] * directions * lengths, whitening


def chunks(rows: int, columns: int, fewest: int = 1) -> Iterator[slice]:
    """Cut the rows of a matrix into pieces that fit the processor's cache."""
    step = max(CHUNK_CELLS // columns, fewest)
    return (slice(start, start + step) for start in range(0, rows, step))


def moments(
    matrix: np.ndarray, weights: np.ndarray | None, *, diagonal: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns' weighted means and covariance (divisor n), or only its diagonal."""
    rows, columns = matrix.shape
    # Measuring from one of the rows avoids cancellation, and makes a constant exactly zero.
    origin = matrix[0 if weights is None else weights.argmax()].astype(float)
    sums: Any = 0.0
    products: Any = 0.0
    for chunk in chunks(rows, columns, 1 if diagonal else 8 * columns):
        shifted = np.subtract(matrix[chunk].T, origin[:, None], order="C" if columns < 50 else "K")
        weighted = shifted if weights is None else shifted * weights[chunk]
        sums += weighted.sum(axis=1)
        products += np.einsum("ij,ij->i", weighted, shifted) if diagonal else weighted @ shifted.T
    total = rows if weights is None else weights.sum()
    sums /= total
    return origin + sums, products / total - sums * (sums if diagonal else sums[:, None])


def triangular_factor(matrix: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return R of the QR decomposition of the weighted rows."""
    factor: Any = np.empty((0, matrix.shape[1]))
    for chunk in chunks(len(matrix), matrix.shape[1], 8 * matrix.shape[1]):
        rows = matrix[chunk] if weights is None else matrix[chunk] * np.sqrt(weights[chunk, None])
        factor = np.linalg.qr(np.vstack([factor, rows]), mode="r")
    return factor
