"""A batch of multivariate t or normal distributions, and the mass that one gives a region."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from ..geometry import Form

# Beyond this a t is taken for the normal. The two differ by 0.1% only 80 SDs out, whereas rounding
# in the density of the t's radius would soon cost more than that everywhere.
MOST_DF = 1e10


class Distribution(NamedTuple):
    """A batch of multivariate t distributions, or normal ones when `df` is None.

    `loc` has shape (batch, k) and `scale` (batch, k, k). A single distribution is a batch of one.
    `scale` may be singular in directions that the region does not use.
    """

    loc: np.ndarray
    scale: np.ndarray
    df: float | None = None

    def marginal(self, positions: Sequence[int] | np.ndarray) -> Distribution:
        """Return the distributions of some coefficients, in the order given."""
        scale = self.scale.take(positions, 1).take(positions, 2)
        return Distribution(self.loc.take(positions, 1), scale, self.df)


class Mass(NamedTuple):
    """Log probabilities of a region and of its complement, each with its standard error.

    Every field has shape (batch,).
    """

    log: np.ndarray
    error: np.ndarray
    log_complement: np.ndarray
    complement_error: np.ndarray


def effective_df(df: float | None) -> float | None:
    """Return `df`, or None where the t cannot be told from the normal."""
    return None if df is None or df > MOST_DF else df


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
    # A difference of two log gammas would cancel at large df; the beta function does not.
    half = dimension / 2
    constant = math.lgamma(half) - special.betaln(df / 2, half) - half * math.log(df * math.pi)
    return constant - (df / 2 + half) * np.log1p(distance2 / df)


def _solved_for_widest(rows: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, ...]:
    """Solve each equality for the coefficient that contributes most to its spread.

    This is Gauss-Jordan elimination, pivoted for each problem by `sd` (batch, k). Returns the new
    rows (batch, m, k + 1), their pivots (batch, m) and the log of the change in volume (batch,).
    """
    problems = np.arange(len(sd))
    rows = np.tile(rows, (len(sd), 1, 1))
    pivots, leads = np.empty(rows.shape[:2], dtype=int), np.empty(rows.shape[:2])
    for place, row in enumerate(rows.transpose(1, 0, 2)):
        pivots[:, place] = (np.abs(row[:, :-1]) * sd).argmax(axis=1)
        column = rows[problems, :, pivots[:, place]]
        leads[:, place], column[:, place] = column[:, place], 0.0
        row /= leads[:, place, None]
        others = column.any(axis=0)
        rows[:, others] -= column[:, others, None] * row[:, None]
    return rows, pivots, np.log(np.abs(leads)).sum(axis=1)


def condition(
    distribution: Distribution, equalities: Sequence[Form]
) -> tuple[np.ndarray, Distribution]:
    """Return the log density (batch,) of independent linear forms at 0, and the distribution there.

    Conditioning subtracts from each variance, which cancels for a coefficient that narrower ones
    pin down. Such coefficients are instead computed from the others, by the equalities themselves.
    """
    loc, scale, df = distribution
    df, count = effective_df(df), len(equalities)
    sd = np.sqrt(np.abs(scale.diagonal(axis1=1, axis2=2)))
    rows, pivots, log_volume = _solved_for_widest(affine_rows(equalities, loc.shape[1]), sd)
    weights, constants = rows[:, :, :-1], rows[:, :, -1:]
    across = weights @ scale
    root = np.linalg.cholesky(across @ weights.transpose(0, 2, 1))
    values = weights @ loc[:, :, None] + constants
    solved = np.linalg.solve(root, np.concatenate([across, values], axis=2))
    gain, miss = solved[:, :, :-1], solved[:, :, -1]
    distance2 = (miss * miss).sum(axis=1)
    log_volume += np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)
    density = log_density(distance2, count, df) - log_volume
    loc = loc - (miss[:, None, :] @ gain)[:, 0]
    scale = scale - gain.transpose(0, 2, 1) @ gain

    problems = np.arange(len(loc))[:, None]
    weights[problems, np.arange(count), pivots] = 0.0
    loc[problems, pivots] = -(weights @ loc[:, :, None] + constants)[:, :, 0]
    for side in (scale, scale.transpose(0, 2, 1)):
        side[problems, pivots] = -weights @ side
    if df is None:
        return density, Distribution(loc, scale)
    inflation = (df + distance2) / (df + count)
    return density, Distribution(loc, scale * inflation[:, None, None], df + count)


def draw(distribution: Distribution, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` independent draws from each distribution, with shape (k, batch, count)."""
    loc, scale, df = distribution
    return draw_factored(loc, square_root(scale), df, count, rng)


def draw_factored(
    loc: np.ndarray, factor: np.ndarray, df: float | None, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the same as `draw`, given a square root (batch, k, dimension) of each scale."""
    batch = len(loc)
    spread = factor @ rng.standard_normal((batch, factor.shape[2], count))
    if df is not None:
        spread *= np.sqrt(df / rng.chisquare(df, (batch, 1, count)))
    spread += loc[:, :, None]
    return spread.transpose(1, 0, 2)
