"""Weighted points for comparisons of sums of squares, by exponential tilting (Siegmund 1976).

The comparisons are ``signs @ x**2 > 0``. Multiplying a normal density by the exponential of a
positive combination of them gives another normal, under which they hold on average. Weights are
bounded inside the region, in any number of dimensions. The region is a cone, so a t can be taken as
a normal whose mean is multiplied by the root of a gamma variable, and that stays a gamma too.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ...probability import Distribution, square_root

_POINTS = 4096
# Any tilt gives the right mean, so the search for the best can stop early.
_MOST_STEPS, _CLOSE_ENOUGH = 100, 0.01
_STEP_LENGTHS = 0.5 ** np.arange(30)


class _Tilted(NamedTuple):
    log_bound: float  # Chernoff's on the mass, which the best tilt makes least
    mean: np.ndarray
    root: np.ndarray
    stretch: float  # the mean of the gamma variable


def tilted_points(
    signs: np.ndarray, distribution: Distribution, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield rounds of points with log weights, as `weighted_points` does, but also outside."""
    df = distribution.df
    squares, (log_bound, mean, root, stretch) = _best_tilt(signs, distribution)
    while True:
        factor = 1.0 if df is None else np.sqrt(stretch * rng.chisquare(df, _POINTS) / df)
        x = mean[:, None] * factor + root @ rng.standard_normal((len(mean), _POINTS))
        yield x, log_bound - squares @ x**2 / 2 - np.log(_POINTS)


def _best_tilt(signs: np.ndarray, distribution: Distribution) -> tuple[np.ndarray, _Tilted]:
    """Minimize the bound by Newton's method, over multipliers that are not negative."""
    from scipy.optimize import nnls

    loc, root, df = distribution.loc[0], square_root(distribution.scale)[0], distribution.df
    multipliers, best = np.zeros(len(signs)), _Tilted(0.0, loc, root, 1.0)
    for _ in range(_MOST_STEPS):
        # The bound's derivatives are the mean and the covariance of the comparisons.
        cov, shift = best.root @ best.root.T, best.stretch * np.outer(best.mean, best.mean)
        gradient = signs @ (cov + shift).diagonal() / 2
        hessian = signs @ (cov**2 / 2 + shift * cov + shift**2 / (2 * (df or np.inf))) @ signs.T
        try:
            lower = np.linalg.cholesky(hessian)
            target = lower.T @ multipliers - np.linalg.solve(lower, gradient)
            step = nnls(lower.T, target)[0] - multipliers
        except (np.linalg.LinAlgError, RuntimeError):
            break
        if -gradient @ step < _CLOSE_ENOUGH:
            break
        for trial in multipliers + np.outer(_STEP_LENGTHS, step):
            found = _tilted(trial @ signs, loc, root, df)
            if found and found.log_bound < best.log_bound:
                multipliers, best = trial, found
                break
        else:
            break
    return multipliers @ signs, best


def _tilted(
    squares: np.ndarray, loc: np.ndarray, root: np.ndarray, df: float | None
) -> _Tilted | None:
    """Multiply the density by ``exp(squares @ x**2 / 2)``; None if that has no integral."""
    try:
        lower = np.linalg.cholesky(np.eye(len(loc)) - root.T * squares @ root)
    except np.linalg.LinAlgError:
        return None
    root = linalg.solve_triangular(lower, root.T, lower=True).T
    mean = loc + root @ (root.T @ (squares * loc))
    gain, log_volume = mean @ (squares * loc), -np.log(lower.diagonal()).sum()
    if df is None:
        return _Tilted(log_volume + gain / 2, mean, root, 1.0)
    if gain >= df:
        return None
    return _Tilted(log_volume - df / 2 * np.log1p(-gain / df), mean, root, df / (df - gain))
