"""From the rows of cells to their Gaussians, in as few dimensions as will do."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy import special

from ...geometry import rows_contradict
from ..frame import Frame
from ..logs import log_sum
from ..work import Work
from .gaussians import Gaussians, cavities, unfitted, with_log_mass, with_sites
from .propagation import fit_cells

# Rows are screened from four times this many on, below which a second fit costs more than it saves.
FIRST_ROWS = 16
# The share of a cell's mass that may fail the rows left out: a hundredth of the usual error.
LEFT_OUT = 2e-5
# A fitted tail can be exponential. With this many times the variance, a normal one covers it.
TAIL_VARIANCE = 4.0


class Fitted(NamedTuple):
    """Cells' Gaussians, whether each `failed` to settle, and the `normals` (cells, m, d) fitted.

    With `axes` (cells, dimension, d), the Gaussians and normals are in those coordinates.
    """

    gaussians: Gaussians
    failed: np.ndarray
    normals: np.ndarray
    axes: np.ndarray | None


def whitened_rows(rows: np.ndarray, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Return the normals and offsets of each cell in each frame, cells varying fastest."""
    weights, count = rows[:, :, :-1], len(frame.loc) * len(rows)
    normals = (weights @ frame.factor[:, None]).reshape(count, -1, frame.factor.shape[2])
    offsets = (weights @ frame.loc[:, None, :, None])[..., 0] + rows[:, :, -1]
    return normals, offsets.reshape(count, -1)


def _reduced(normals: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the normals on axes of their own, and those, if they are fewer than the dimensions."""
    if normals.shape[1] >= normals.shape[2]:
        return normals, None
    axes, triangle = np.linalg.qr(normals.transpose(0, 2, 1))
    return triangle.transpose(0, 2, 1), axes


def guessed_log_mass(rows: np.ndarray, frame: Frame, sites: np.ndarray) -> np.ndarray:
    """Return each cell's log mass under the `sites` of a similar cell, without any sweep.

    The fitted mass is stationary in the sites, so this errs only by the square of their error.
    """
    normals, offsets = whitened_rows(rows, frame)
    fit = unfitted(_reduced(normals)[0], offsets, frame.df)
    fit = with_sites(fit, sites) or fit
    logs = with_log_mass(fit, *cavities(fit), frame.df).log_mass
    return np.where(logs < np.inf, logs, -np.inf)


def fit_rows(
    rows: np.ndarray,
    frame: Frame,
    work: Work,
    sites: np.ndarray | None,
    may_reduce: bool = True,
    needed: int | None = None,
) -> Fitted:
    """Fit each cell of `rows` (cells, m, k + 1) under each distribution of `frame`.

    With `may_reduce`, cells with fewer rows than dimensions get axes of their own. If only the
    first `needed` rows must be kept, those that hold almost wherever the others do are left out.
    """
    normals, offsets = whitened_rows(rows, frame)
    is_empty = functools.cache(lambda cell: rows_contradict(rows[cell]))

    def fitted(normals: np.ndarray, offsets: np.ndarray, sites: np.ndarray | None) -> Fitted:
        normals, axes = _reduced(normals) if may_reduce else (normals, None)
        fit = fit_cells(normals, offsets, frame.df, lambda i: is_empty(i % len(rows)), work, sites)
        return Fitted(*fit, normals, axes)

    if needed is None or rows.shape[1] < 4 * FIRST_ROWS or not offsets.any():
        return fitted(normals, offsets, sites)
    # An active-set method: fit the tightest rows, and add those that the fit may violate.
    cells, count = np.arange(len(normals))[:, None], needed + FIRST_ROWS
    risk = np.nan_to_num(-offsets / np.linalg.norm(normals, axis=2), nan=np.inf)
    risk[:, :needed] = np.inf
    # Each fit starts from the sites of the last. A t's radius has one before those of the rows.
    radial = int(frame.df is not None)
    known = np.zeros((2, len(normals), radial + rows.shape[1]))
    while True:
        chosen = np.sort(np.argsort(-risk, kind="stable")[:, :count])
        places = np.hstack([np.zeros((len(chosen), radial), dtype=int), chosen + radial])
        start = known[:, cells, places] if known.any() else None
        found = fitted(normals[cells, chosen], offsets[cells, chosen], start)
        known[:, cells, places] = found.gaussians.sites
        risk = _chance_of_failing(normals, offsets, found, frame.df)
        # A cell that is lighter than its problem's average may be that much less exact.
        logs = found.gaussians.log_mass.reshape(len(frame.loc), -1)
        risk *= np.fmin(np.exp(logs - log_sum(logs)[:, None]) * len(rows), 1.0).reshape(-1, 1)
        risk[cells, chosen] = np.inf
        count = np.count_nonzero(np.sort(risk).cumsum(axis=1) > LEFT_OUT, axis=1).max()
        if count == chosen.shape[1]:
            return found
        count += count // 6  # The next fit will differ a little, and should be the last.


def _chance_of_failing(
    normals: np.ndarray, offsets: np.ndarray, found: Fitted, df: float | None
) -> np.ndarray:
    """Return the chance (cells, m), on the safe side, that each row is negative under the fit."""
    fit, size = found.gaussians, found.gaussians.loadings.shape[2]
    within = normals if found.axes is None else normals @ found.axes
    free = np.abs((normals**2).sum(axis=2) - (within**2).sum(axis=2))
    if df is not None:  # Offsets are multiples of the radius.
        within = np.concatenate([offsets[:, :, None] / math.sqrt(df), within], axis=2)
    mean = (within @ fit.mean[:, :size, None])[:, :, 0] + offsets * (df is None)
    variance = TAIL_VARIANCE * ((within @ fit.loadings[:, :size]) ** 2).sum(axis=2)
    chance = special.ndtr(-mean / np.sqrt(free + np.minimum(variance, (within**2).sum(axis=2))))
    chance[np.isnan(chance) | found.failed[:, None]] = 1.0
    chance[fit.log_mass == -np.inf] = 0.0
    return chance
