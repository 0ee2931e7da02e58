"""Weighted points for comparisons of sums of squares, by exponential tilting (Siegmund 1976).

The comparisons are ``signs @ x**2 > 0``, for ``x = loc + root @ y``. Multiplying a normal density
by the exponential of a positive combination of them gives another normal, under which they hold on
average. Weights are bounded inside the region, in any number of dimensions. The region is a cone in
x, so a t can be taken as a normal whose mean is multiplied by the root of a gamma variable, and
that stays a gamma too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import nnls

from ...geometry import Curve, Expression, Form, Region, conjuncts
from ..distribution import affine_rows

# Any tilt gives the right mean, so the search for the best can stop early.
_MOST_STEPS, _CLOSE_ENOUGH = 100, 0.01
# A Newton step is halved until it lowers the bound.
_STEP_LENGTHS = 0.5 ** np.arange(30)


class Squares(NamedTuple):
    """The comparisons ``signs @ (loc + root @ y)**2 > 0``, for a standard t or normal y."""

    signs: np.ndarray
    loc: np.ndarray
    root: np.ndarray
    df: float | None


class Tilt(NamedTuple):
    """The density of y, multiplied by ``exp(weights @ x**2 / 2)``."""

    squares: Squares
    weights: np.ndarray
    log_bound: float  # Chernoff's on the mass, which the best tilt makes least
    mean: np.ndarray
    root: np.ndarray
    stretch: float  # the mean of the gamma variable

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return points y, and log weights that average to the mass; -inf outside the region."""
        signs, loc, root, df = self.squares
        gamma = 1.0 if df is None else self.stretch * rng.chisquare(df, count) / df
        y = self.root @ rng.standard_normal((len(self.mean), count))
        y /= np.sqrt(gamma)
        y += self.mean[:, None]
        x = root @ y
        x += loc[:, None]
        x *= x
        logs = self.log_bound - gamma * (self.weights @ x) / 2
        return y, np.where((signs @ x > 0).all(axis=0), logs, -np.inf)


def squares_of(
    region: Region, loc: np.ndarray, factor: np.ndarray, df: float | None
) -> Squares | None:
    """Return a region of coefficients ``loc + factor @ y``, if it only compares pairs of sizes."""
    places: dict[Form, int] = {}
    entries = []
    for row, part in enumerate(parts := conjuncts(region)):
        sides = _sizes(part) if isinstance(part, Form | Curve) else []
        if len(sides) != 2 or sides[0][1] * sides[1][1] > 0:
            return None
        for components, weight in sides:
            for form in components:
                if isinstance(form, Curve) or form.absolute:
                    return None
                entries.append((row, places.setdefault(form, len(places)), weight * abs(weight)))
    signs = np.zeros((len(parts), len(places)))
    for row, place, entry in entries:
        signs[row, place] += entry
    rows = affine_rows(list(places), len(loc))
    return Squares(signs, rows @ np.append(loc, 1.0), rows[:, :-1] @ factor, df)


def _sizes(expression: Expression) -> list[tuple[tuple[Expression, ...], float]]:
    """Return the components and the weight of each term, if all are norms, `abs` or numbers."""
    form, terms = expression if isinstance(expression, Curve) else (expression, ())
    if form.linear or any(term.function != "norm" for term, _ in terms):
        return []
    sizes = [(term.operands, weight) for term, weight in terms]
    sizes += [((inner,), weight) for inner, weight in form.absolute]
    return sizes + [((Form(constant=1.0),), form.constant)] * bool(form.constant)


def best_tilt(squares: Squares) -> Tilt:
    """Minimize the bound by Newton's method, over multipliers that are not negative."""
    signs, loc, root, df = squares
    multipliers, identity = np.zeros(len(signs)), np.eye(root.shape[1])
    best = Tilt(squares, np.zeros_like(loc), 0.0, np.zeros(len(identity)), identity, 1.0)
    for _ in range(_MOST_STEPS):
        # The bound's derivatives are the mean and the covariance of the comparisons.
        mean, spread = loc + root @ best.mean, root @ best.root
        cov, shift = spread @ spread.T, best.stretch * np.outer(mean, mean)
        gradient = signs @ (cov + shift).diagonal() / 2
        hessian = signs @ (cov**2 / 2 + shift * cov + shift**2 / (2 * (df or np.inf))) @ signs.T
        try:
            lower = np.linalg.cholesky(hessian)
            target = lower.T @ multipliers - np.linalg.solve(lower, gradient)
            step = nnls(lower.T, target)[0] - multipliers
        except (ValueError, RuntimeError):
            break
        if -gradient @ step < _CLOSE_ENOUGH:
            break
        for trial in multipliers + np.outer(_STEP_LENGTHS, step):
            found = _tilted(squares, trial @ signs)
            if found and found.log_bound < best.log_bound:
                multipliers, best = trial, found
                break
        else:
            break
    return best


def _tilted(squares: Squares, weights: np.ndarray) -> Tilt | None:
    """Return None if the tilted density has no integral."""
    _, loc, root, df = squares
    identity = np.eye(root.shape[1])
    try:
        lower = np.linalg.cholesky(identity - root.T * weights @ root)
    except np.linalg.LinAlgError:
        return None
    spread = linalg.solve_triangular(lower, identity, lower=True).T
    mean = spread @ (spread.T @ (root.T @ (weights * loc)))
    gain, log_volume = (loc + root @ mean) @ (weights * loc), -np.log(lower.diagonal()).sum()
    if df is None:
        return Tilt(squares, weights, log_volume + gain / 2, mean, spread, 1.0)
    if gain >= df:
        return None
    log_bound = log_volume - df / 2 * np.log1p(-gain / df)
    return Tilt(squares, weights, log_bound, mean, spread, df / (df - gain))
