"""Fitting the sites of many cells at once by expectation propagation (Minka 2001).

The fit only guides the sampler, whose weights correct it, so rough convergence is enough.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..logs import log_tail
from ..work import Work
from .gaussians import (
    Gaussians,
    cavities,
    rewhitened,
    sweep_cost,
    truncated_moments,
    unfitted,
    with_log_mass,
    with_sites,
)

# Most cells settle within the first number of sweeps, so the rest are checked for emptiness. After
# the second, a cell starts again near the centre, and after the third it has failed.
DOUBTFUL_SWEEPS, DIRECT_SWEEPS, MOST_SWEEPS = 7, 40, 300
# All sites move at once, which overshoots when rows are alike. So they go only part of the way:
# less after a sweep that made things worse, and more again after one that did not.
LEAST_STEP, FULL_STEP, SLOWER, FASTER = 0.15, 0.9, 0.6, 1.1
# Only the sites of an empty cell reach such a precision.
COLLAPSED = 1e100
# With more rows than this, misses that are each small can add up.
FEW_ROWS = 10
# Misses, in SDs, at which a fit is done, may be moved further out, and is of no use.
SETTLED, NEARLY_SETTLED, FAILED = 0.1, 0.7, 2.0
# Cells that share their first sites are many. With independent rows, this rougher fit will do.
ROUGHLY_SETTLED = 0.25
# Setting settled cells aside copies the rest, which pays only for this share and this many.
ASIDE_SHARE, ASIDE_COUNT = 0.25, 16


def fit_cells(
    normals: np.ndarray,
    offsets: np.ndarray,
    df: float | None,
    is_empty: Callable[[int], bool],
    work: Work,
    sites: np.ndarray | None = None,
) -> tuple[Gaussians, np.ndarray]:
    """Fit the cells ``normals @ z + offsets > 0`` of a standard t or normal z; tell which failed.

    A row of zeros is a condition on its offset alone. An empty cell gets a log mass of -inf, and
    a failed one an upper bound. An empty cell never settles, so `is_empty` is asked only about
    those that are slow to. Starting from the `sites` of a similar cell saves most of the sweeps.
    """
    empty = np.asarray(((offsets <= 0) & ~normals.any(axis=2)).any(axis=1))
    offsets = np.where(empty[:, None], 1.0, offsets)
    fit = unfitted(normals, offsets, df)
    settled_at = SETTLED
    if sites is not None and (started := with_sites(fit, sites)):
        fit = started
        if sites.ndim == 2 and normals.shape[1] == normals.shape[2]:
            settled_at = ROUGHLY_SETTLED

    def are_empty(cells: np.ndarray, mean: np.ndarray) -> np.ndarray:
        margin = 1e-9 * (np.abs(offsets[cells]) + np.abs(normals[cells]).sum(axis=2))
        is_outside = (mean[:, -margin.shape[1] :] <= margin).any(axis=1)
        if df is not None:
            is_outside |= mean[:, 0] <= 1e-9
        for cell in cells[is_outside & ~empty[cells]]:
            empty[cell] = is_empty(cell)
            work.charge(100 + 5 * sweep_cost(*fit.loadings.shape[1:]))
        return empty[cells]

    fit, miss = _swept(fit, df, settled_at, work, are_empty)
    slow = (~(miss < NEARLY_SETTLED) & ~empty).nonzero()[0]
    if len(slow):
        normals, offsets = normals[slow], offsets[slow]
        again, miss[slow] = _approached(normals, offsets, fit.take(slow), df, work)
        empty[slow] = again.precision.max(axis=1) > COLLAPSED
        failed = ~(miss[slow] < FAILED)
        again.log_mass[failed] = _upper_bound(normals, offsets, again, df)[failed]
        for field, part in zip(fit, again, strict=True):
            field[slow] = part
    fit.log_mass[empty] = -np.inf
    return fit, ~(miss < FAILED) & ~empty


def _approached(
    normals: np.ndarray, offsets: np.ndarray, astray: Gaussians, df: float | None, work: Work
) -> tuple[Gaussians, np.ndarray]:
    """Fit cells first near the centre, where sites are soft, and then move them out in steps.

    Far out, a row is either pinned or slack, and direct sweeps can cycle between the two.
    """
    lengths = np.sqrt((normals**2).sum(axis=2))
    distance = np.abs(np.where(lengths > 0, offsets / lengths, 0.0)).max(axis=1)
    distance = np.fmax(distance, np.abs(astray.mean[:, : normals.shape[2]]).max(axis=1))
    reach = 1 / np.clip(distance, 1.0, 1e12)
    moving = np.where(lengths > 0, offsets, 0.0)
    fit = unfitted(normals, offsets + (reach[:, None] - 1) * moving, df)
    return _swept(fit, df, SETTLED, work, approach=(reach, moving))


def _upper_bound(
    normals: np.ndarray, offsets: np.ndarray, fit: Gaussians, df: float | None
) -> np.ndarray:
    """Return the log mass of a half-space that holds the cell: any positive mix of rows is one."""
    mix = np.fmax(fit.pull - fit.precision * fit.mean, 0.0)[:, -offsets.shape[1] :]
    length = np.linalg.norm((mix[:, None] @ normals)[:, 0], axis=1)
    return np.fmin(log_tail(-(mix * offsets).sum(axis=1) / length, df), 0.0)


def _moved_out(fit: Gaussians, gain: np.ndarray, df: float | None) -> None:
    """Add `gain` to the rows' offsets, which under a t are multiples of the radius."""
    rows = slice(-gain.shape[1], None)
    if df is None:
        fit.mean[:, rows] += gain
    else:
        fit.mean[:, rows] += gain * fit.mean[:, :1] / math.sqrt(df)
        fit.loadings[:, rows] += gain[:, :, None] * fit.loadings[:, :1] / math.sqrt(df)


def _misses(
    fit: Gaussians,
    sd: np.ndarray,
    kept: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    near: float,
) -> np.ndarray:
    """Return how far each cell's worst row is from the moments that it should have."""
    size = fit.loadings.shape[2]
    shift = np.where(mean < 1e6, mean - fit.mean[:, size:] / sd, 0.0) / np.sqrt(kept)
    stretch = variance / kept - 1
    miss = (np.abs(shift) + 0.5 * np.abs(stretch)).max(axis=1)
    if shift.shape[1] > FEW_ROWS and miss.min() < near:
        together = (shift / (sd * np.sqrt(kept)))[:, None] @ fit.loadings[:, size:]
        total = np.maximum(np.abs(together).max(axis=(1, 2)) / 2, np.abs(stretch.sum(axis=1)) / 4)
        miss = np.where(total < near, miss, np.maximum(miss, near))
    return miss


def _swept(
    fit: Gaussians,
    df: float | None,
    settled_at: float,
    work: Work,
    are_empty: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    approach: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[Gaussians, np.ndarray]:
    """Update all sites until each cell has settled; return the fit and each cell's last miss.

    `approach` holds the share of its offsets that each cell has reached, and those offsets.
    """
    size, count = fit.loadings.shape[2], len(fit.mean)
    active, damping, misses = np.arange(count), np.full(count, FULL_STEP), np.full(count, np.inf)
    last_sweep = DIRECT_SWEEPS if approach is None else MOST_SWEEPS
    finished = []
    for sweep in range(last_sweep + 1):
        sd, z, kept = cavities(fit)
        mean, variance = truncated_moments(z, df)
        miss = _misses(fit, sd, kept, mean, variance, settled_at)
        work.charge(40 + len(active) * sweep_cost(*fit.loadings.shape[1:]))
        damping = damping * np.where(miss > misses[active], SLOWER, FASTER)
        damping = np.minimum(np.maximum(damping, LEAST_STEP), FULL_STEP)
        misses[active] = miss
        if approach is not None:
            reach, offsets = approach
            gain = np.minimum(reach[active], 1 - reach[active]) * (miss < NEARLY_SETTLED)
            misses[active[gain > 0]] = np.inf
            reach[active] += gain
        done = misses[active] < settled_at
        if sweep >= DOUBTFUL_SWEEPS:
            if sweep == DOUBTFUL_SWEEPS and are_empty is not None:
                done[~done] = are_empty(active[~done], fit.mean[~done])
            done |= (fit.precision.max(axis=1) > COLLAPSED) | (sweep == last_sweep)
        settled = np.count_nonzero(done)
        if settled == len(done):
            finished.append((active, with_log_mass(fit, sd, z, kept, df)))
            break
        # A cell that may be empty must not go on shrinking.
        least = max(ASIDE_SHARE * len(done), ASIDE_COUNT) if sweep < DOUBTFUL_SWEEPS else 0
        is_shrinking = settled > least
        if is_shrinking:
            finished.append((active[done], with_log_mass(fit, sd, z, kept, df).take(done)))
        step = damping[:, None]
        fit.precision[:, size:] += step * ((1 / variance - 1) / sd**2 - fit.precision[:, size:])
        fit.pull[:, size:] += step * ((mean / variance - z) / sd - fit.pull[:, size:])
        if approach is not None:
            _moved_out(fit, gain[:, None] * offsets[active], df)
        if is_shrinking:
            fit, active, damping = fit.take(~done), active[~done], damping[~done]
        fit = rewhitened(fit)
    if approach is not None:
        misses[approach[0] < 1] = np.inf
    cells, parts = zip(*finished, strict=True)
    if len(parts) == 1:
        return parts[0], misses
    fit = Gaussians(*map(np.concatenate, zip(*parts, strict=True)))
    return fit.take(np.argsort(np.concatenate(cells))), misses
