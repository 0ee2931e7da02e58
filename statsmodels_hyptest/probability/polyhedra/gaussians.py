"""A Gaussian that stands in for a polyhedron, and the steps that change it.

Each constraint ``y > 0`` is replaced by a site ``exp(pull * y - precision * y**2 / 2)``.

A t variable is ``z * sqrt(df) / s`` with a chi variable s, so its constraints are linear in
(s, z). There s is one more normal coordinate, whose site stands in for ``s**(df - 1)``.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.linalg import lapack

# Softening that removes less curvature than this from the average cell is not worth a refit.
NEGLIGIBLE = 0.1
# Beyond the dimension, a row is never drawn from its exact, exponential tail. In a cell with such
# rows, every site loses at least this share of its precision, so that the weights stay tame.
SURPLUS_SHARE = 0.3
# The correlations of thousands of rows would not fit in memory at once.
ROWS_AT_ONCE = 128
# Below this z-score the exact moments of a truncated normal cancel, and its tail is exponential.
EXPONENTIAL = -300
# A site may shrink a variance by this much: beyond it, rounding would swamp the cavity.
SHARPEST = 1e-8


class Gaussians(NamedTuple):
    """Gaussians in which the rows take the values ``mean + loadings @ v``, v standard normal.

    The first `dimension` rows are the coordinates themselves. With a radius, s is coordinate 0
    and also the first row after the coordinates. All fields have the cells on their first axis.
    """

    loadings: np.ndarray
    mean: np.ndarray
    precision: np.ndarray
    pull: np.ndarray
    log_volume: np.ndarray
    log_mass: np.ndarray

    @property
    def sites(self) -> np.ndarray:
        """The precisions and pulls (2, cells, rows) of all but the coordinates."""
        return np.array([self.precision, self.pull])[:, :, self.loadings.shape[2] :]

    def take(self, cells: np.ndarray) -> Gaussians:
        """Return the fit of some cells."""
        return Gaussians(*[field[cells] for field in self])


def sweep_cost(rows: int, size: int) -> float:
    """Return a rough time for one sweep over one cell, in microseconds."""
    return (300 + 30 * rows + rows * size * (10 + size / 12)) / 1000


def log_radius_factor(s: np.ndarray, df: float) -> np.ndarray:
    """Return the log of the chi density over the standard normal density."""
    constant = 0.5 * math.log(2 * math.pi) - (df / 2 - 1) * math.log(2) - math.lgamma(df / 2)
    return (df - 1) * np.log(s) + constant


def unfitted(normals: np.ndarray, offsets: np.ndarray, df: float | None) -> Gaussians:
    """Return the distribution itself, with no site but that of a t's radius."""
    count, rows, d = normals.shape
    radial = df is not None
    size = d + radial
    loadings = np.zeros((count, size + radial + rows, size))
    loadings[:, :size] = np.eye(size)
    loadings[:, size + radial :, radial:] = normals
    mean, precision, pull = np.zeros((3, *loadings.shape[:2]))
    mean[:, size + radial :] = offsets
    precision[:, :size] = 1.0
    log_volume = np.zeros(count)
    if df is not None:
        loadings[:, size, 0] = 1.0
        loadings[:, size + 1 :, 0] = np.where(normals.any(axis=2), offsets / math.sqrt(df), 0.0)
        loadings[:, :, 0] *= math.sqrt(0.5)
        mean[:, 0] = mean[:, size] = math.sqrt(df)
        precision[:, size], pull[:, size] = 1.0, 2 * math.sqrt(df)
        log_volume += math.log(math.sqrt(0.5))
    return Gaussians(loadings, mean, precision, pull, log_volume, np.zeros(count))


def rewhitened(fit: Gaussians) -> Gaussians:
    """Return the fit in coordinates in which its changed sites again give a standard normal.

    Only the change is ever factorised, so very thin and very distant cells stay well conditioned.
    """
    loadings, mean, precision, pull, log_volume, log_mass = fit
    curvature = (loadings.transpose(0, 2, 1) * precision[:, None]) @ loadings
    try:
        root = np.linalg.cholesky(curvature)
    except np.linalg.LinAlgError:
        # One runaway cell must not stop the rest. For them the ridge is no more than rounding.
        unit = np.eye(curvature.shape[1])
        trace = curvature.trace(axis1=1, axis2=2)[:, None, None]
        root = np.linalg.cholesky(np.where(trace < np.inf, curvature + 1e-14 * trace * unit, unit))
    log_volume = log_volume - np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)
    # NumPy has no triangular inverse, and its general one takes three times as long as this loop.
    loadings = loadings @ np.array([lapack.dtrtri(each.T)[0] for each in root])
    step = (pull - precision * mean)[:, None] @ loadings
    mean = mean + (loadings @ step.transpose(0, 2, 1))[:, :, 0]
    return Gaussians(loadings, mean, precision, pull, log_volume, log_mass)


def with_sites(fit: Gaussians, sites: np.ndarray) -> Gaussians | None:
    """Return unfitted cells under `sites`, their own or shared; None if those are too sharp."""
    rows = slice(fit.loadings.shape[2], None)
    variance = np.einsum("crd,crd->cr", fit.loadings[:, rows], fit.loadings[:, rows])
    if not (sites[0] * variance).max() < 1 / SHARPEST:
        return None
    fit.precision[:, rows], fit.pull[:, rows] = sites
    return rewhitened(fit)


def cavities(fit: Gaussians) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's SD and z-score without its own site, and the variance share it keeps."""
    size = fit.loadings.shape[2]
    loadings, mean, precision = fit.loadings[:, size:], fit.mean[:, size:], fit.precision[:, size:]
    variance = np.einsum("crd,crd->cr", loadings, loadings) + 1e-200
    kept = np.maximum(1 - precision * variance, SHARPEST / 100)
    sd = np.sqrt(variance / kept)
    return sd, mean / sd - sd * (fit.pull[:, size:] - precision * mean), kept


def truncated_moments(z: np.ndarray, df: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and variance of ``N(z, 1)`` times each row's true factor."""
    hazard = math.sqrt(2 / math.pi) / special.erfcx(z * -math.sqrt(0.5))
    mean = z + hazard
    variance = 1 - hazard * mean
    if z.min() < EXPONENTIAL:
        mean = np.where(z < EXPONENTIAL, -1 / z, mean)
        variance = np.where(z < EXPONENTIAL, mean * mean, variance)
    if df is not None:  # Laplace's approximation in log s.
        half = np.sqrt(0.25 * z[:, 0] ** 2 + df) + 0.5 * np.abs(z[:, 0])
        mean[:, 0] = mode = np.where(z[:, 0] > 0, half, df / half)
        variance[:, 0] = 1 / (1 + df / mode**2)
    return mean, np.maximum(variance, SHARPEST)


def with_log_mass(
    fit: Gaussians, sd: np.ndarray, z: np.ndarray, kept: np.ndarray, df: float | None
) -> Gaussians:
    """Return the fit with its estimate of each cell's mass, given the cavities."""
    size = fit.loadings.shape[2]
    terms = special.log_ndtr(z) + 0.5 * ((fit.mean[:, size:] / sd - z) ** 2 - np.log(kept))
    if df is not None:
        terms[:, 0] = log_radius_factor(np.abs(fit.mean[:, size]), df)
    distance2 = (fit.mean[:, :size] ** 2).sum(axis=1)
    return fit._replace(log_mass=fit.log_volume - 0.5 * distance2 + terms.sum(axis=1))


def softened(fit: Gaussians, normals: np.ndarray) -> tuple[Gaussians, np.ndarray]:
    """Flatten the sites of rows that agree with the others; also return each row's conflict.

    A row's conflict is the share of its correlation with other rows that is negative. Rows that
    pull one way leave the far side free, and Gaussian sites would give the sampler too thin a
    tail there. Their curvature is removed, keeping the mean, unless it pins the row.
    """
    first = fit.loadings.shape[1] - normals.shape[1]
    loadings, precision = fit.loadings[:, first:], fit.precision[:, first:]
    pinned = np.clip(precision * np.einsum("crd,crd->cr", loadings, loadings), 1e-6, 1.0)
    units = normals / np.sqrt(np.einsum("crd,crd->cr", normals, normals) + 1e-300)[:, :, None]
    against, total = np.empty((2, *pinned.shape))
    for start in range(0, units.shape[1], ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        correlation = units[:, rows] @ units.transpose(0, 2, 1)
        against[:, rows] = (np.minimum(correlation, 0.0) ** 2 @ pinned[:, :, None])[:, :, 0]
        total[:, rows] = (correlation**2 @ pinned[:, :, None])[:, :, 0]
    conflict = np.minimum((against + 1e-12) / (np.abs(total - pinned) + 1e-12), 1.0)
    share = (1 - conflict) * (1 - pinned)
    has_surplus = np.count_nonzero(normals.any(axis=2), axis=1) > normals.shape[2]
    share = np.maximum(share, SURPLUS_SHARE * has_surplus[:, None])
    if (share * pinned).sum(axis=1).mean() < NEGLIGIBLE:
        return fit, conflict
    removed = precision * share
    fit.pull[:, first:] -= removed * fit.mean[:, first:]
    precision -= removed
    return rewhitened(fit), conflict
