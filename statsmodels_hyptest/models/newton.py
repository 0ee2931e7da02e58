"""The Newton step that remains at a fit's estimates: how far they are from the optimum.

The step is the inverse information times the score. Moving the estimates a little must move that
step by as much the other way. Where it does not, the covariance is not the inverse of the
likelihood's curvature, and the same mismatch shows data that were edited after the fit.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.optimize import minimize

from .design import unit_diagonal

if TYPE_CHECKING:
    from .fit import Fit

# In standard errors: the likelihood is quadratic over it, and a numerical score still resolves it.
PROBE = 1e-3
# A coefficient whose standard error moves a log or logit by this much may have run to infinity.
FLAT = 10.0


class Remainder(NamedTuple):
    """What separates a fit of k parameters from its optimum."""

    step: np.ndarray  # (k,), in the parameters' units
    distance: float  # the step's length in standard errors, over all directions
    variances: np.ndarray  # (k,), as the model implies them
    # (k, any), in the parameters' units. A covariance that is off by some share in a direction
    # gives about that share of the direction's standard error.
    mismatch: np.ndarray | None = None
    cov: np.ndarray | None = None  # the covariance at the optimum, where the fit's own is not
    params: np.ndarray | None = None  # the optimum, where finishing the fit has found it


def newton(
    fit: Fit,
    score: np.ndarray,
    change: Callable[[np.ndarray], np.ndarray],
    inverse: np.ndarray,
    scale: float = 1.0,
) -> Remainder:
    """Measure a fit whose covariance by its model is ``scale * inverse``.

    `score` is at a scale of 1, and ``change(move)`` is what moving the estimates adds to it.
    """
    variances = scale * inverse.diagonal()
    sd = np.sqrt(variances)
    probed = (sd > 0) & ~is_flat(fit, variances)
    if fit.refused:
        probed[fit.positions_of(fit.refused)] = False
    weights = np.where(probed, _without_pattern(len(sd)) / sd, 0)
    move = np.where(probed, inverse @ weights, 0) * (PROBE * scale)
    step, mismatch = inverse @ score, (inverse @ change(move) + move) / PROBE
    return Remainder(step, np.sqrt(abs(step @ score) / scale), variances, mismatch[:, None])


@lru_cache(8)
def _without_pattern(count: int) -> np.ndarray:
    """Return weights that cancel in no design."""
    weights = np.cos(np.arange(count) ** 2 + 0.5)
    return weights + np.sign(weights)


def by_score(
    fit: Fit, score: Callable | None = None, inverse: np.ndarray | None = None
) -> Remainder:
    """Measure a maximum likelihood fit by its model's score and the inverse of its Hessian."""
    gradient = score or fit.model.score
    # Some scores transform their argument in place.
    here = np.ravel(gradient(fit.params.copy()))
    if inverse is None:
        inverse = fit.model_based_cov
    return newton(fit, here, lambda move: np.ravel(gradient(fit.params + move)) - here, inverse)


def is_flat(fit: Fit, variances: np.ndarray) -> np.ndarray:
    """Mark the coefficients of logs and logits whose standard errors are huge, or are none."""
    flat = np.zeros(len(variances), dtype=bool)
    for design in fit.designs:
        if design.outcome:
            flat[design.positions] = ~(np.sqrt(variances[design.positions]) * design.lengths < FLAT)
    return flat


def within_bounds(
    params: np.ndarray, score: np.ndarray, cov: np.ndarray, blocks: Sequence[int]
) -> Remainder:
    """Take the best step that keeps variances positive.

    The parameters end with the packed lower triangles of covariance matrices, of the sizes in
    `blocks`. Where a bound stops the step, the covariance returned is that given those parameters.
    """
    cut = len(params) - sum(size * (size + 1) // 2 for size in blocks)
    sd = np.sqrt(np.abs(cov.diagonal()[cut:]))
    sd[sd == 0] = 1
    # At a bound the curvature can have either sign.
    values, axes = np.linalg.eigh(unit_diagonal(cov[cut:, cut:]))
    inverse = np.divide(1, values, out=np.zeros_like(values), where=values != 0)
    slopes = (cov[:cut, cut:] / sd) @ (axes * inverse) @ axes.T
    given = cov[:cut, :cut] - slopes @ (cov[cut:, :cut] / sd[:, None])
    gradient = score[cut:] * sd + score[:cut] @ slopes
    curvature = (axes * np.abs(inverse)) @ axes.T

    def loss(move: np.ndarray) -> float:
        return move @ curvature @ move / 2 - gradient @ move

    move = (axes * np.abs(values)) @ axes.T @ gradient
    target = _matrices(params[cut:] + move * sd, blocks)
    stopped = min(np.linalg.eigvalsh(unit_diagonal(matrix))[0] for matrix in target) < 0
    if stopped:
        # Any roots give a valid matrix. Those of its standard errors set their units.
        units = [np.sqrt(matrix.diagonal())[:, None] for matrix in _matrices(sd, blocks)]

        def move_to(packed: np.ndarray) -> np.ndarray:
            roots = [np.tril(m) * u for m, u in zip(_matrices(packed, blocks), units, strict=True)]
            return (_packed([root @ root.T for root in roots]) - params[cut:]) / sd

        start = _packed([np.eye(size) for size in blocks])
        move = move_to(minimize(lambda packed: loss(move_to(packed)), start).x)
        move *= loss(move) < 0
    step = given @ score[:cut]
    distance = np.sqrt(abs(step @ score[:cut]) - 2 * min(loss(move), 0))
    held = None
    if stopped or values[0] < 0:
        held = np.zeros_like(cov)
        held[:cut, :cut] = given
    variances = (cov if held is None else held).diagonal()
    return Remainder(np.append(step + slopes @ move, move * sd), distance, variances, cov=held)


def _matrices(packed: np.ndarray, blocks: Sequence[int]) -> list[np.ndarray]:
    matrices, start = [], 0
    for size in blocks:
        rows, columns = np.nonzero(np.tri(size))
        matrix = np.empty((size, size))
        matrix[rows, columns] = matrix[columns, rows] = packed[start : start + len(rows)]
        matrices.append(matrix)
        start += len(rows)
    return matrices


def _packed(matrices: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([matrix[np.tri(len(matrix), dtype=bool)] for matrix in matrices])
