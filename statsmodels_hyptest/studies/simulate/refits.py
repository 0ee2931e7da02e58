"""Least squares, logit and Poisson fits of many samples at once.

Arrays have the samples on their first axis, and then m rows, each of which a sample holds
`counts` times. The k columns are orthonormal in the population, so that one tolerance serves
every design.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

# A direction with less than this share of the best one's information is undetermined.
_UNDETERMINED = 1e-7
# Newton's method ends at a step of this squared length in standard errors. A separated direction
# has by then lost its information, at a rate of 1/e a step.
_CONVERGED = 1e-10
_MOST_STEPS = 50
# Beyond this a probability is 0 or 1, and a rate no count; its exponential does not overflow.
_LARGEST_PREDICTOR = 100


class DrawnRows(NamedTuple):
    """Rows of predictors. Where all samples have the same, their first axis has length 1."""

    columns: np.ndarray  # (samples, k, m)
    counts: np.ndarray  # (samples, m)

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """Return X'WX, shape (samples, k, k)."""
        return (self.columns * weights[:, None]) @ self.columns.swapaxes(1, 2)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Return X'v, shape (samples, k, 1)."""
        return self.columns @ values[:, :, None]

    def predict(self, params: np.ndarray) -> np.ndarray:
        """Return Xb for coefficients of shape (samples, k, 1)."""
        return (params.swapaxes(1, 2) @ self.columns)[:, 0]


class Refit(NamedTuple):
    """Estimates, of which the parts in undetermined directions mean nothing."""

    params: np.ndarray  # (samples, k, 1)
    inverse: np.ndarray  # (samples, k, k): of the information
    undetermined: np.ndarray  # (samples, k, k): the projection on those directions

    @property
    def lost(self) -> np.ndarray:
        """The number of undetermined directions."""
        return np.trace(self.undetermined, axis1=1, axis2=2).round().astype(int)


def least_squares(
    sample: DrawnRows, means: np.ndarray, squares: np.ndarray, weights: np.ndarray | float = 1.0
) -> tuple[Refit, np.ndarray]:
    """Return fits and residual sums of squares, from each row's mean and squares about it."""
    counts = sample.counts * weights
    inverse, undetermined = _inverted(sample.gram(counts))
    params = inverse @ sample.sums(counts * means)
    residuals = counts * (means - sample.predict(params)) ** 2 + weights * squares
    return Refit(params, inverse, undetermined), residuals.sum(axis=1)


def maximum_likelihood(
    sample: DrawnRows, totals: np.ndarray, offset: np.ndarray, is_logit: bool
) -> Refit:
    """Return logit or Poisson fits to each row's total response, by Newton's method."""
    counts, k = sample.counts, sample.columns.shape[1]
    # Starting from the observed rates, moved off 0 and 1, is safer than from any coefficients.
    start = (totals + 0.5) / (counts - totals + 0.5 if is_logit else np.maximum(counts, 1))
    predictor = np.log(start)
    params, information = np.zeros((len(counts), k, 1)), np.zeros((len(counts), k, k))
    active, unexplained = np.arange(len(counts)), predictor - offset
    for _ in range(_MOST_STEPS):
        means = expit(predictor) if is_logit else np.exp(predictor)
        expected = sample.counts * means
        weights = expected * (1 - means) if is_logit else expected
        information[active] = gram = sample.gram(weights)
        score = sample.sums(totals - expected + weights * unexplained)
        ridge = _CONVERGED * (1 + np.trace(gram, axis1=1, axis2=2))[:, None, None] * np.eye(k)
        step = np.linalg.solve(gram + ridge, score)
        params[active] += step
        moving = ((step * score).sum(axis=(1, 2)) > _CONVERGED) | np.any(unexplained)
        if not moving.all():
            active, totals = active[moving], totals[moving]
            # What all samples share has a first axis of length 1, and stays as it is.
            offset, *rows = (a if len(a) < len(moving) else a[moving] for a in (offset, *sample))
            sample = DrawnRows(*rows)
        if not active.size:
            break
        predictor = sample.predict(params[active]) + offset
        predictor, unexplained = predictor.clip(-_LARGEST_PREDICTOR, _LARGEST_PREDICTOR), 0.0
    information[active] = 0  # What has not converged determines nothing.
    return Refit(params, *_inverted(information))


def _inverted(information: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return an inverse that is harmless in the undetermined directions, and their projection."""
    values, vectors = np.linalg.eigh(information)
    largest = np.maximum(values[:, -1:], 1)
    is_lost = values < _UNDETERMINED * largest
    across = vectors.swapaxes(1, 2)
    inverse = (vectors / np.where(is_lost, largest, values)[:, None]) @ across
    return inverse, (vectors * is_lost[:, None]) @ across
