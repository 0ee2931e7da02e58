"""Mixtures of t distributions: drawing from one, and fitting one to weighted points."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
from scipy import special

from ..distribution import log_density
from ..logs import log_sum
from ..points import sobol_points
from ..strata import RUNS
from ..work import NORMAL_COST
from .depth import PRODUCT_COST

# Mixtures of one, a few and the most components are tried. With more, the density of a point costs
# more than a closer fit saves.
FEW_COMPONENTS, MOST_COMPONENTS = 4, 16
# A component needs this many times (dimension + 3) effective points.
POINTS_PER_DIMENSION = 3
# Shares are raised to this power, since a light component is the least surely measured.
FLATTENING = 0.7
# A direction that the region shapes is skewed, and its variance is widened to cover the long side.
SKEWED = 1.25
# Points whose densities are found at once, so that the arrays stay in the processor's cache.
_AT_ONCE = 1024
# Normal scores that span Sobol points, so close that a line between two is off by under 1e-5.
_SCORES = np.linspace(-6.5, 6.5, 1501)


def standard_points(
    dimension: int, count: int, df: float | None, rng: np.random.Generator
) -> np.ndarray:
    """Return draws (dimension, count) from the standard t, or the normal if `df` is None."""
    y = rng.standard_normal((dimension, count))
    if df is not None:
        y *= np.sqrt(df / rng.chisquare(df, count))
    return y


def even_points(
    dimension: int, length: int, df: float | None, rng: np.random.Generator
) -> np.ndarray:
    """Return `RUNS` runs of evenly spread standard points, one run after another."""
    y = sobol_points(dimension + (df is not None), RUNS, length, rng).reshape(-1, RUNS * length)
    special.ndtri(y, out=y)
    return y if df is None else y[1:] * np.exp(np.interp(y[0], _SCORES, _log_stretches(df)))


@functools.lru_cache(64)
def _log_stretches(df: float) -> np.ndarray:
    """Return the quantiles of what turns a normal into a t, which are too dear for each point."""
    return np.log(df / special.chdtri(df, special.ndtr(_SCORES))) / 2


def squares(y: np.ndarray) -> np.ndarray:
    """Return each point's squared distance from the centre."""
    return np.einsum("dn,dn->n", y, y)


class TMixture(NamedTuple):
    """A mixture whose components are ``centre + axes @ (widths * t)`` for a standard t.

    Shapes are (components,) for `shares`, (components, dimension) for `centres` and `widths`, and
    (components, dimension, dimension) for the orthogonal `axes`.
    """

    shares: np.ndarray
    centres: np.ndarray
    axes: np.ndarray
    widths: np.ndarray
    df: float

    @property
    def cost(self) -> float:
        """Rough microseconds for one point and its density."""
        dimension = self.centres.shape[1]
        each = 0.005 + PRODUCT_COST * dimension * (dimension + 10) / 2
        return NORMAL_COST * (dimension + 4) + len(self.shares) * each

    def with_standard(self, share: float) -> TMixture:
        """Return the mixture with one more component, which is standard."""
        identity = np.eye(self.centres.shape[1])
        return TMixture(
            np.append((1 - share) * self.shares, share),
            np.vstack([self.centres, 0 * identity[0]]),
            np.vstack([self.axes, identity[None]]),
            np.vstack([self.widths, identity.diagonal()]),
            self.df,
        )

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return points in the order of their components, each of which gives just its share."""
        y = standard_points(self.centres.shape[1], count, self.df, rng)
        ends = (self.shares[:-1].cumsum() * count + rng.random()).astype(int)
        parts = np.split(y, ends, axis=1)
        for part, centre, axes, widths in zip(
            parts, self.centres, self.axes, self.widths, strict=True
        ):
            part[:] = (axes * widths) @ part + centre[:, None]
        return y

    def log_parts(self, y: np.ndarray) -> np.ndarray:
        """Return the log of each component's term in the density, (components, points)."""
        inverses = (self.axes / self.widths[:, None]).transpose(0, 2, 1)
        maps = np.concatenate([inverses, -inverses @ self.centres[:, :, None]], axis=2)
        standard = maps.reshape(-1, len(y) + 1) @ np.vstack([y, np.ones(y.shape[1])])
        standard = standard.reshape(*self.centres.shape, y.shape[1])
        heights = np.log(self.shares) - np.log(self.widths).sum(axis=1)
        distances = np.einsum("cdn,cdn->cn", standard, standard)
        return log_density(distances, len(y), self.df) + heights[:, None]

    def log_weights(self, y: np.ndarray, df: float | None) -> np.ndarray:
        """Return the log of the standard density with `df` over the mixture's, at each point."""
        parts = np.array_split(y, 1 + y.shape[1] // _AT_ONCE, axis=1)
        own = np.concatenate([log_sum(self.log_parts(part), 0) for part in parts])
        return log_density(squares(y), len(y), df) - own


def fitted(
    y: np.ndarray, weights: np.ndarray, df: float | None, rng: np.random.Generator
) -> TMixture:
    """Fit a mixture to weighted points of a t with `df`, by k-means++ seeds and a step of EM."""
    dimension = len(y)
    weights = weights / weights.sum()
    effective = 1 / (weights @ weights)
    most = int(np.clip(effective / (POINTS_PER_DIMENSION * (dimension + 3)), 1, MOST_COMPONENTS))
    # A t's far points count less towards a scale, as in its own maximum likelihood.
    damped = weights if df is None else weights / (df + squares(y))
    # Tails as heavy as the target's bound the weights. Heavier ones waste points.
    own_df = min(df or np.inf, dimension + 4.0)

    def maximised(membership: np.ndarray) -> TMixture:
        membership = membership[membership @ weights > 1e-9]
        shares = (membership @ weights) ** FLATTENING
        return TMixture(shares / shares.sum(), *_moments(y, membership * damped), own_df)

    def loss(proposal: TMixture) -> float:
        """The log of the cost of an effective point, with Akaike's penalty for the fitting."""
        penalty = len(proposal.shares) * dimension * (dimension + 3) / 2 / effective
        return weights @ proposal.log_weights(y, df) + penalty + np.log(proposal.cost)

    gaps = _seed_gaps(y, damped, most, rng)
    candidates = []
    for count in sorted({1, min(FEW_COMPONENTS, most), most}):
        parts = maximised(gaps[:count] == gaps[:count].min(axis=0)).log_parts(y)
        candidates.append(maximised(np.exp(parts - log_sum(parts, 0))))
    return min(candidates, key=loss)


def _seed_gaps(
    y: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return squared distances from seeds, which lie far apart so that every mode gets one."""
    gaps = np.empty((count, y.shape[1]))
    nearest = np.ones(y.shape[1])
    for place in range(count):
        edges = (weights * nearest).cumsum()
        gaps[place] = ((y - y[:, edges.searchsorted(rng.random() * edges[-1]), None]) ** 2).sum(0)
        nearest = np.minimum(nearest, gaps[place]) if place else gaps[0]
    return gaps


def _moments(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centre, axes and widths of the points under each row of weights."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    effective = 1 / (weights * weights).sum(axis=1, keepdims=True)
    centres = weights @ y.T
    gaps = (y - centre[:, None] for centre in centres)
    scatter = np.array([gap * row @ gap.T for gap, row in zip(gaps, weights, strict=True)])
    # A component with very few points borrows the shape of the others.
    borrowed = np.where(effective < 2 * len(y) + 2, 1 / (1 + effective), 0.0)[:, :, None]
    variances, axes = np.linalg.eigh(scatter + borrowed * (scatter.mean(axis=0) - scatter))
    variances = np.maximum(variances, 1e-15 * variances[:, -1:] + 1e-300)
    # Eigenvalues that differ by no more than chance (Marchenko and Pastur) are taken to be equal.
    relative = np.sqrt(variances / np.median(variances, axis=1, keepdims=True))
    alike = np.abs(relative - 1) <= np.sqrt(len(y) / effective)
    common = (variances * alike).sum(axis=1) / np.maximum(alike.sum(axis=1), 1)
    variances = np.where(alike, common[:, None], SKEWED * variances)
    return centres, axes, np.sqrt(variances * (1 + 2 / effective))
