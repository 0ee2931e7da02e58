"""Importance sampling of polyhedra, one truncated variable at a time.

This is Genz's separation of variables with the tilting of Botev (2017) widened to variances:
each variable is drawn from its fitted conditional, in which the constraints that it completes
are exact and the later ones are represented by their sites.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from ..logs import LOG_ZERO, log_difference
from .gaussians import SHARPEST, Gaussians, log_radius_factor, softened

# Stands in for a missing bound, where infinity would give NaN.
UNBOUNDED = 1e100
# A row with less than this share of its length outside the earlier axes depends on them.
DEPENDENT = 1e-9
# Subtraction leaves a share of a squared length no more exact than this.
CANCELLED = 1e-13
# A bound that moves this fast with the earlier variables acts on them like a jump.
STEEP = 4.0
# Rows with more conflict than this are mostly a chain, and sampling along it halves the error.
CHAIN_CONFLICT = 0.6
# The radius's SD over its mean is capped, so that its 2/3 power keeps a positive centre. That
# power's spread is widened from 2/3 of the variation, to keep the weights' tails thin.
MOST_VARIATION, RADIUS_SPREAD = 0.8, 0.68
# Logs are slower, and only needed this many SDs out, where a tail is about to underflow.
UNDERFLOW = 30
# Earlier variables enter the bounds of this many steps in one product, which spares the cache.
PANEL = 16
# A leading row's true tail is exponential or slower, so its precision is cut to this share.
LEADING_PRECISION = 0.45


def _triangular_axes(
    rows: np.ndarray, precision: np.ndarray, leading: np.ndarray, in_order: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return orthonormal axes along pivot rows, and the last axis on which each row depends.

    The `leading` rows of each cell go first, then those that bind most; independent rows of the
    cells marked `in_order` go as they stand. Rows of zeros get -1.
    """
    count, m, size = rows.shape
    norms2 = np.einsum("crd,crd->cr", rows, rows)
    priority = np.where(np.arange(m) < leading[:, None], 2.0 * (m - np.arange(m)), 0.0)
    cells = np.arange(count)
    if m == size:
        order = np.argsort(-priority - precision * norms2 * ~in_order[:, None], kind="stable")
        pivots = rows[cells[:, None], order]
        axes, triangle = np.linalg.qr(pivots.transpose(0, 2, 1))
        diagonal = triangle.diagonal(axis1=1, axis2=2)
        if (diagonal**2 > DEPENDENT**2 * norms2[cells[:, None], order]).all():
            return axes * np.sign(diagonal)[:, None], np.argsort(order, axis=1)
    # Unit vectors of the lowest priority complete the axes of a cell with too few rows.
    candidates = np.concatenate([rows, np.broadcast_to(np.eye(size), (count, size, size))], axis=1)
    padded = np.zeros((3, count, m + size))
    padded[:, :, :m] = norms2, precision, priority
    padded[0, :, m:], padded[2, :, m:] = 1.0, -1.0
    whole2, precision, priority = padded
    left2, axes = whole2.copy(), np.empty((count, size, size))
    for step in range(size):
        share = left2 / (whole2 + 1e-300)
        merit = np.where(share > CANCELLED, priority + precision * left2 + 1e-6 * share, -np.inf)
        axis, earlier = candidates[cells, merit.argmax(axis=1), None], axes[:, :step]
        for _ in range(2):  # Gram-Schmidt is orthogonal to rounding only if done twice.
            axis -= axis @ earlier.transpose(0, 2, 1) @ earlier
        axes[:, step] = axis[:, 0] / np.sqrt(axis @ axis.transpose(0, 2, 1))[:, 0]
        left2[:, :m] -= (candidates[:, :m] @ axes[:, step, :, None])[:, :, 0] ** 2
        left2[:, m:] -= axes[:, step] ** 2
    axes = axes.transpose(0, 2, 1)
    beyond2 = ((rows @ axes[:, :, ::-1]) ** 2).cumsum(axis=2)
    return axes, np.count_nonzero(beyond2 > DEPENDENT**2 * norms2[:, :, None], axis=2) - 1


def _slots(last: np.ndarray, is_upper: np.ndarray, size: int) -> tuple[np.ndarray, list[int]]:
    """Sort rows into slots that all cells share: each step's lower bounds, then its upper ones.

    Returns the row in each slot of each cell (-1 if none), and where each run of slots starts.
    """
    count, m = last.shape
    run = np.where(last < 0, 2 * size, 2 * last + is_upper)
    order = np.argsort(run, axis=1, kind="stable")
    cells = np.arange(count)[:, None]
    run = run[cells, order]
    lengths = np.bincount((run + cells * (2 * size + 1)).ravel(), minlength=count * (2 * size + 1))
    lengths = lengths.reshape(count, -1)
    starts = np.concatenate([[0], lengths.max(axis=0).cumsum()])
    place = starts[run] + np.arange(m) - (lengths.cumsum(axis=1) - lengths)[cells, run]
    slots = np.full((count, starts[-1]), -1)
    slots[cells, place] = order
    return slots[:, : starts[-2]], starts[:-1].tolist()


def _above(lower: np.ndarray, u: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the log mass of a standard normal above `lower`, and its quantiles there."""
    if lower.max() < UNDERFLOW:
        mass = special.ndtr(-lower)
        return np.log(mass), None if u is None else -special.ndtri(u * mass)
    log_mass = special.log_ndtr(-lower)
    return log_mass, None if u is None else -special.ndtri_exp(np.log(u) + log_mass)


def _between(
    lower: np.ndarray, upper: np.ndarray, u: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the log mass of a standard normal between two bounds, and its quantiles there."""
    # Work in the left tail, where small probabilities keep their digits.
    mirrored = lower + upper > 0
    low, high = np.minimum(lower, -upper), np.minimum(upper, -lower)
    if high.min() > -UNDERFLOW:
        below = special.ndtr(low)
        mass = np.maximum(special.ndtr(high) - below, 0.0)
        log_mass = np.log(mass)
        left = None if u is None else special.ndtri(below + np.abs(u - ~mirrored) * mass)
    else:
        high = special.log_ndtr(high)
        log_mass = log_difference(high, special.log_ndtr(low))
        share = None if u is None else np.abs(u - mirrored) * np.exp(log_mass - high)
        left = None if share is None else special.ndtri_exp(high + np.log1p(-share))
    if left is None:
        return log_mass, None
    return log_mass, np.where(log_mass > LOG_ZERO, np.where(mirrored, -left, left), 0.0)


class SequentialSampler:
    """Draws weighted points from fitted cells.

    Parameters
    ----------
    fit : Gaussians
        The fitted cells; their sites are changed.
    normals : ndarray
        The rows that were fitted.
    leading : ndarray
        For each cell, how many of its first constraints should be sampled first.
    df : float or None
        Degrees of freedom of the t, or None for the normal.
    """

    def __init__(
        self, fit: Gaussians, normals: np.ndarray, leading: np.ndarray, df: float | None
    ) -> None:
        self._df = df
        fit, conflict = softened(fit, normals)
        self.size = size = fit.loadings.shape[2]
        mean, precision, pull = fit.mean[:, size:], fit.precision[:, size:], fit.pull[:, size:]
        leading = leading + (df is not None)
        in_order = conflict.sum(axis=1) > CHAIN_CONFLICT * conflict.shape[1]
        axes, last = _triangular_axes(fit.loadings[:, size:], precision, leading, in_order)
        loadings = fit.loadings @ axes
        self._origin, self._basis = fit.mean[:, :size], loadings[:, :size]
        cells = np.arange(len(mean))[:, None]
        slope = loadings[cells, size + np.arange(last.shape[1]), last]
        slots, self._starts = _slots(last, slope < 0, size)
        self.slot_count = slots.shape[1]

        # Each row becomes a bound on its last variable, affine in the variables before it.
        filled = slots >= 0
        runs = np.diff(self._starts)
        self.widest_panel = int(np.convolve(runs, np.ones(2 * PANEL)).max())
        is_upper = np.repeat(np.arange(2 * size) % 2, runs)
        slope = np.where(filled, slope[cells, slots], np.inf)
        self._bound_weights = loadings[cells, size + slots] / -slope[:, :, None]
        no_bound = UNBOUNDED * (2.0 * is_upper - 1)
        self._bound_offsets = np.where(filled, mean[cells, slots] / -slope, no_bound)[:, :, None]
        self.is_steep = bool(((self._bound_weights**2).sum(axis=2) > STEEP**2).any())
        slope = np.where(filled, slope, 0.0)
        self._precision = (precision[cells, slots] * slope**2)[:, :, None]
        self._pull = (pull[cells, slots] * slope)[:, :, None]

        in_step = np.repeat(np.arange(2 * size) // 2, runs)[:, None] == np.arange(size)
        kept = np.maximum(1 - self._precision[:, :, 0] @ in_step, SHARPEST)
        self._widening = np.where(
            np.arange(size) < leading[:, None], (1 - LEADING_PRECISION) * kept, 0
        )
        self._leading = leading.max()
        kept -= self._widening
        if df is not None:
            kept[:, 0] = 1.0
        self._root = np.sqrt(kept)[:, :, None]
        sites = (fit.mean * (fit.pull - 0.5 * fit.precision * fit.mean)).sum(axis=1)
        self._log_constant = (fit.log_volume + sites - 0.5 * np.log(kept).sum(axis=1))[:, None]

    def _radius(self, cells: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Draw s, whose 2/3 power is nearly normal (Wilson and Hilferty): log weight, variable."""
        assert self._df is not None
        mean, sd = self._origin[cells, :1], self._basis[cells, 0, :1]
        variation = np.minimum(sd / np.abs(mean), MOST_VARIATION)
        power = np.maximum(np.abs(mean), sd) ** (2 / 3)
        centre, spread = power * (1 - 4 / 9 * variation**2), RADIUS_SPREAD * power * variation
        log_mass, normal = _above(-centre / spread, u)
        assert normal is not None
        base = np.maximum(centre + spread * normal, 1e-9 * power)
        root = np.sqrt(base)
        s = base * root
        v = (s - mean) / sd
        site = s / sd * (self._pull[cells, 0] - 0.5 * self._precision[cells, 0] * s / sd)
        log_weight = log_radius_factor(s, self._df) - site + 0.5 * (normal * normal - v * v)
        return log_weight + np.log(root * (1.5 * spread / sd)) + log_mass, v

    def sample(
        self, cells: np.ndarray, uniforms: np.ndarray, keep_points: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Turn `uniforms` (size, blocks, points) into points of each block's cell.

        Returns log weights (blocks, points), whose mean estimates the cell's mass, and, if asked,
        the points' coordinates (blocks, size, points).
        """
        # Each block copies its cell's bounds, so blocks of one cell are merged until they have as
        # many points as bounds. Padding them to one size adds at most a quarter to the points.
        points = uniforms.shape[2]
        counts = np.bincount(cells)
        merged = min(self.slot_count // points, len(cells) // (4 * np.count_nonzero(counts)))
        if merged < 2:
            return self._sample(cells, uniforms, keep_points)
        padding = -counts % merged
        padded = np.append(cells, np.arange(len(counts)).repeat(padding))
        order = padded.argsort(kind="stable")
        uniforms = uniforms[:, order % len(cells)].reshape(len(uniforms), -1, merged * points)
        log_weight, z = self._sample(padded[order[::merged]], uniforms, keep_points)
        block, place = np.divmod(order.argsort()[: len(cells)], merged)
        log_weight = log_weight.reshape(-1, merged, points)[block, place]
        if z is None:
            return log_weight, None
        return log_weight, z.reshape(-1, self.size, merged, points)[block, :, place]

    def _sample(
        self, cells: np.ndarray, uniforms: np.ndarray, keep_points: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        v = np.zeros((uniforms.shape[1], self.size, uniforms.shape[2]))
        log_weight = self._log_constant[cells] + v[:, 0]
        root, offsets = self._root[cells], self._bound_offsets[cells]
        precision, pull = self._precision[cells], self._pull[cells]
        if self._df is not None:
            radial_weight, v[:, 0] = self._radius(cells, uniforms[0])
            log_weight += radial_weight
        radial = self._df is not None
        for step in range(radial, self.size):
            first, middle, end = self._starts[2 * step : 2 * step + 3]
            is_needed = keep_points or end < self.slot_count or step < self._leading
            u = uniforms[step] if is_needed else None
            if step % PANEL == 0 or step == radial:  # A panel begins, or the first step does.
                panel, slot = step, first
                slots = slice(slot, self._starts[2 * min(step - step % PANEL + PANEL, self.size)])
                weights = self._bound_weights[cells, slots]
                known = weights[:, :, :step] @ v[:, :step] + offsets[:, slots]
            if first == end and step >= self._leading:
                v[:, step] = 0.0 if u is None else special.ndtri(u)
                continue
            scale = root[:, step]
            bounds = weights[:, first - slot : end - slot, panel:step] @ v[:, panel:step]
            bounds += known[:, first - slot : end - slot]
            # Dividing this step's sites out of the standard normal leaves a wider, shifted one.
            tilt = precision[:, first:end] * bounds
            constant = bounds * (pull[:, first:end] + 0.5 * tilt)
            tilt += pull[:, first:end]
            if end - first == 1:
                shift, constant = tilt[:, 0] / scale, constant[:, 0]
                log_mass, normal = _above(bounds[:, 0] * scale + shift, u)
            else:
                shift, constant = tilt.sum(axis=1) / scale, constant.sum(axis=1)
                lower = bounds[:, : middle - first].max(axis=1, initial=-UNBOUNDED) * scale + shift
                if middle == end:
                    log_mass, normal = _above(lower, u)
                else:
                    upper = bounds[:, middle - first :].min(axis=1) * scale + shift
                    log_mass, normal = _between(lower, upper, u)
            log_weight += log_mass + constant + 0.5 * shift * shift
            if normal is not None:
                v[:, step] = (normal - shift) / scale
            if step < self._leading:
                log_weight -= 0.5 * self._widening[cells, step, None] * v[:, step] ** 2
        if not keep_points:
            return log_weight, None
        return log_weight, self._origin[cells, :, None] + self._basis[cells] @ v
