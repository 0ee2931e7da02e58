"""A batch of multivariate t or normal distributions, and the mass that one gives a region."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry import Form


class Distribution(NamedTuple):
    """A batch of multivariate t distributions, or normal ones when `df` is None.

    `loc` has shape (batch, k) and `scale` (batch, k, k). A single distribution is a batch of one.
    `scale` may be singular in directions that the region does not use.
    """

    loc: np.ndarray
    scale: np.ndarray
    df: float | None = None


class Mass(NamedTuple):
    """Log probabilities of a region and of its complement, each with its standard error.

    Every field has shape (batch,).
    """

    log: np.ndarray
    error: np.ndarray
    log_complement: np.ndarray
    complement_error: np.ndarray


def affine_rows(linear_forms: Sequence[Form], k: int) -> np.ndarray:
    """Return one row a form: its k linear weights, then its constant."""
    rows = np.zeros((len(linear_forms), k + 1))
    for row, form in zip(rows, linear_forms, strict=True):
        for index, weight in form.linear:
            row[index] = weight
        row[k] = form.constant
    return rows


def square_root(scale: np.ndarray) -> np.ndarray:
    """Return F with ``F F' = scale`` for each matrix of a batch, singular ones included."""
    try:
        return np.linalg.cholesky(scale)
    except np.linalg.LinAlgError:
        # Eigenvalues are taken on the correlation scale, where units cannot drown them.
        sd = np.sqrt(np.abs(np.diagonal(scale, axis1=1, axis2=2)))[:, :, None]
        divisor = np.where(sd > 0, sd, 1.0)
        values, vectors = np.linalg.eigh(scale / divisor / divisor.transpose(0, 2, 1))
        return sd * vectors * np.sqrt(np.maximum(values, 0.0))[:, None, :]


def log_density(distance2: np.ndarray, dimension: int, df: float | None) -> np.ndarray:
    """Return the log density of a standard t or normal at squared distances from its centre."""
    if df is None:
        return -0.5 * (distance2 + dimension * math.log(2 * math.pi))
    power = (df + dimension) / 2
    constant = math.lgamma(power) - math.lgamma(df / 2) - dimension / 2 * math.log(df * math.pi)
    return constant - power * np.log1p(distance2 / df)


def condition(
    distribution: Distribution, equalities: Sequence[Form]
) -> tuple[np.ndarray, Distribution]:
    """Return the log density of independent linear forms at zero, and the distribution there."""
    loc, scale, df = distribution
    rows = affine_rows(equalities, loc.shape[1])
    used = np.flatnonzero(rows[:, :-1].any(axis=0))
    weights, count = rows[:, used], len(rows)
    across = weights @ scale[:, used]
    root = np.linalg.cholesky(across[:, :, used] @ weights.T)
    values = loc[:, used] @ weights.T + rows[:, -1]
    solved = np.linalg.solve(root, np.concatenate([across, values[:, :, None]], axis=2))
    gain, miss = solved[:, :, :-1], solved[:, :, -1]
    distance2 = (miss * miss).sum(axis=1)
    log_volume = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
    density = log_density(distance2, count, df) - log_volume
    loc = loc - (miss[:, None, :] @ gain)[:, 0]
    scale = scale - gain.transpose(0, 2, 1) @ gain
    if df is None:
        return density, Distribution(loc, scale)
    inflation = (df + distance2) / (df + count)
    return density, Distribution(loc, scale * inflation[:, None, None], df + count)


def draw(distribution: Distribution, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` independent draws from each distribution, with shape (k, batch, count)."""
    loc, scale, df = distribution
    batch, k = loc.shape
    spread = square_root(scale) @ rng.standard_normal((batch, k, count))
    if df is not None:
        spread *= np.sqrt(df / rng.chisquare(df, (batch, 1, count)))
    spread += loc[:, :, None]
    return spread.transpose(1, 0, 2)
