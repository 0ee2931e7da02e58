"""Exact masses in two dimensions, along rays from the centre.

A ray is cut where it crosses the region's boundary lines, and the mass between two cuts has a
closed form, which leaves one quadrature over the angle. The region and its complement are both
sums of positive terms, so each keeps its relative accuracy when tiny.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ...geometry import Region, contains
from ..frame import Frame
from ..logs import LOG_ZERO, log_sum
from ..work import CACHED_NUMBERS
from .boundary import boundary_lines
from .quadrants import mass_of_quadrants
from .quadrature import tanh_sinh

# Work grows with the cube of the number of lines.
MOST_LINES = 24
# Steps of the quadrature. The first suit a peak a few SDs out; they are tripled where they do not.
FIRST_STEPS, MOST_STEPS = 72, 600
# A rule is refined if halving its steps changes it by more than this. Its own error is far less.
ROUGH = 2e-4
# The end of a ray, whose square is still a float.
FAR = 1e150
# Angles cannot resolve a peak this many SDs away, nor a strip this thin beside its distance.
REMOTE, THIN = 1e4, 1e-9


def _along_rays(
    region: Region, frame: Frame, normals: np.ndarray, offsets: np.ndarray, rays: np.ndarray
) -> np.ndarray:
    """Return the log mass on each ray, inside and outside: shape (2, batch, rays)."""
    batch, count = offsets.shape
    cuts = np.empty((count + 2, batch, rays.shape[2]))
    cuts[0], cuts[-1] = 0.0, FAR
    crossing = (-offsets[:, :, None] / (normals @ rays)).transpose(1, 0, 2)
    cuts[1:-1] = np.fmin(np.fmax(crossing, 0.0), FAR)
    cuts.sort(axis=0)
    near, width = cuts[:-1], cuts[1:] - cuts[:-1]
    square, growth = near * near, width * (near + cuts[1:])
    if frame.df is None:
        tails, decay = -0.5 * square, -0.5 * growth
    else:
        tails = -0.5 * frame.df * np.log1p(square / frame.df)
        decay = -0.5 * frame.df * np.log1p(growth / (frame.df + square))
    masses = tails + np.log(-np.expm1(decay))
    probe = near + np.minimum(width / 2, near + 1)
    heading = (frame.factor @ rays).transpose(1, 0, 2)[:, None]
    inside = contains(region, frame.loc.T[:, None, :, None] + heading * probe)
    return log_sum(np.where(np.array([inside, ~inside]), masses, -np.inf), axis=1)


@functools.cache
def _pairs(count: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(count, 1)


def _sector_edges(normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the sorted angles at which the mass on a ray peaks or has a kink."""
    normal = normals[:, :, 0] + 1j * normals[:, :, 1]
    headings = [1j * normal, -1j * normal]
    if offsets.any():
        i, j = _pairs(offsets.shape[1])
        first, second = normal[:, i], normal[:, j]
        corners = (offsets[:, i] * second - offsets[:, j] * first) * (first.conj() * second).imag
        headings += [-offsets * normal, 1j * corners]
    angles = np.sort(np.angle(np.concatenate(headings, axis=1)), axis=1)
    return np.concatenate([angles, angles[:, :1] + 2 * math.pi], axis=1)


def _rays(angles: np.ndarray) -> np.ndarray:
    return np.array([np.cos(angles), np.sin(angles)]).transpose(1, 0, 2)


def _over_sectors(region: Region, frame: Frame, edges: np.ndarray) -> np.ndarray:
    """Return the log masses where every line passes through the centre: shares of the circle."""
    widths = edges[:, 1:] - edges[:, :-1]
    x = frame.loc[:, :, None] + frame.factor @ _rays(edges[:, :-1] + widths / 2)
    inside = contains(region, x.transpose(1, 0, 2))
    return np.log((np.array([inside, ~inside]) * widths).sum(axis=2) / (2 * math.pi))


def _over_plane(
    region: Region, frame: Frame, normals: np.ndarray, offsets: np.ndarray, steps: int, rtol: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log masses inside and outside, and their errors."""
    batch, count = offsets.shape
    at_once = max(4 * CACHED_NUMBERS // (frame.loc.shape[1] * (count + 2) ** 3 * steps), 1)
    if batch > at_once:
        parts = [slice(start, start + at_once) for start in range(0, batch, at_once)]
        found = [
            _over_plane(region, frame.take(p), normals[p], offsets[p], steps, rtol) for p in parts
        ]
        return tuple(np.concatenate(found, axis=2))

    nodes, weights = tanh_sinh(steps)
    edges = _sector_edges(normals, offsets)
    starts, widths = edges[:, :-1, None], (edges[:, 1:] - edges[:, :-1])[:, :, None]
    rays = _rays((starts + widths * nodes).reshape(batch, -1))
    masses = _along_rays(region, frame, normals, offsets, rays).reshape(2, batch, -1, len(nodes))
    masses += np.log(widths / (2 * math.pi))
    top = np.maximum(masses.max(axis=(2, 3)), LOG_ZERO)
    sums = np.exp(masses - top[:, :, None, None]).sum(axis=2) @ weights
    logs, halved, quartered = np.log(sums).transpose(2, 0, 1) + top
    # Halving the step nearly squares this rule's error, so the last change is on the safe side.
    # Two rules can agree by chance, so a third has a say, and a far peak needs fine steps anyway.
    errors = np.fmax(np.fmax(np.abs(logs - halved), (halved - quartered) ** 2), 0.0)
    rough = ((errors > min(ROUGH, rtol / 4)) | (logs < -(steps**2) / 8)).any(axis=0).nonzero()[0]
    if len(rough) and steps < MOST_STEPS:
        logs[:, rough], errors[:, rough] = _over_plane(
            region, frame.take(rough), normals[rough], offsets[rough], 3 * steps, rtol
        )
    return logs, errors


def mass_on_plane(
    region: Region, frame: Frame, rtol: float
) -> tuple[np.ndarray, np.ndarray | None] | None:
    """Return log masses and any errors (2, batch), inside and outside; None if rays do not suit."""
    lines = boundary_lines(region, frame.loc.shape[1], MOST_LINES)
    if not lines or sum(map(len, lines.values())) > MOST_LINES:
        return None
    rows = np.array([(*weights, value) for weights in lines for value in sorted(lines[weights])])
    normals = rows[:, :-1] @ frame.factor
    offsets = frame.loc @ rows[:, :-1].T - rows[:, -1]
    if len(rows) > len(lines):
        parallel = (rows[1:, :-1] == rows[:-1, :-1]).all(axis=1)
        if (parallel & (np.diff(rows[:, -1]) < THIN * np.abs(offsets[:, 1:]))).any():
            return None
    if not offsets.any():
        logs = _over_sectors(region, frame, _sector_edges(normals, offsets))
        return (logs, None) if logs.min() > -np.inf else None
    if len(rows) == len(lines) == 2:
        logs, is_done = mass_of_quadrants(region, frame, normals, offsets)
        if is_done.all():
            return logs, None
    else:
        logs, is_done = np.zeros((2, len(offsets))), np.zeros(len(offsets), dtype=bool)
    errors = np.zeros_like(logs)
    logs[:, ~is_done], errors[:, ~is_done] = _over_plane(
        region, frame.take(~is_done), normals[~is_done], offsets[~is_done], FIRST_STEPS, rtol
    )
    if logs.min() < -0.5 * REMOTE**2 or errors.max() > 3 * ROUGH:
        return None
    return logs, errors
