"""Sampling many cells as one mixture, each in proportion to its fitted mass."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from ..frame import Frame
from ..logs import LOG_ZERO, log_sum
from ..points import sobol_points, systematic
from ..work import Work
from .cells import Cells
from .fitting import LEFT_OUT, fit_rows
from .gaussians import Gaussians, sweep_cost
from .sequential import SequentialSampler

# Points that share a cell, and with it one small matrix product for each variable.
BLOCK = 16
# The size of a mixture's largest arrays; a handful of them are alive at once.
MIXTURE_NUMBERS = 400_000
# Points on a cell's own axes must be completed, which pays only in more dimensions than this.
FEW_DIMENSIONS = 16
# The fewest blocks in a run. Checks and leading rows make fitted masses rough, and need more.
LEAST_BLOCKS, LEAST_ROUGH_BLOCKS = 4, 64
# By how many mean weights an unseen point, and an unseen cell, could differ: in a smooth cell, with
# leading rows, and where checks make the weights jump. They put a floor under the error.
SMOOTH, LEADING, CHECKED = (0.3, 0.03), (1.0, 0.3), (1.5, 0.5)
# The same for a point of a t, before a term that grows with its tails.
RADIAL = 0.4


class CellSet(NamedTuple):
    """Rows (cells, m, k + 1) of cells from one branch, and how many of the rows are leading.

    Each cell stands for ``exp(log_weight)`` cells like it.
    """

    rows: np.ndarray
    log_weight: np.ndarray
    leading: int
    branch: int


class Draws(NamedTuple):
    """Log weights (blocks, points), points (k, blocks, points), and each block's cell."""

    log_weight: np.ndarray
    x: np.ndarray | None
    cell: np.ndarray


def cell_size(row_count: int, frame: Frame) -> int:
    """Return how many numbers the largest array of one cell holds."""
    return (row_count + 1) * (frame.factor.shape[1] + 1)


def listed_size(cells: Cells, frame: Frame) -> int:
    """Return how many numbers that array holds for all of a branch's cells."""
    return cells.count * cell_size(cells.row_count, frame)


def cells_at_once(cells: Cells, frame: Frame) -> int:
    """Return how many of a branch's cells fit into one mixture."""
    return max(MIXTURE_NUMBERS // cell_size(cells.row_count, frame), 1)


def cell_cost(row_count: int, frame: Frame) -> float:
    """Return a rough time to fit one cell and set up its sampler, in microseconds."""
    size = min(row_count, frame.factor.shape[2]) + 1
    return 7 * sweep_cost(size + row_count, size)


def grouped(sets: Iterable[CellSet], frame: Frame) -> Iterator[list[CellSet]]:
    """Gather sets of cells into groups that are small enough for one mixture."""
    group: list[CellSet] = []
    count = most_rows = 0
    for cells in sets:
        most_rows = max(most_rows, cells.rows.shape[1])
        if group and (count + len(cells.rows)) * cell_size(most_rows, frame) > MIXTURE_NUMBERS:
            yield group
            group, count, most_rows = [], 0, cells.rows.shape[1]
        group.append(cells)
        count += len(cells.rows)
    if group:
        yield group


def _stacked(sets: Sequence[CellSet]) -> np.ndarray:
    """Return the rows of all cells, padded with the constraint 1 > 0."""
    if len(sets) == 1 and sets[0].rows.shape[1]:
        return sets[0].rows
    m = max(max(cells.rows.shape[1] for cells in sets), 1)
    rows = np.zeros((sum(len(cells.rows) for cells in sets), m, sets[0].rows.shape[2]))
    rows[:, :, -1] = 1.0
    start = 0
    for cells in sets:
        rows[start : start + len(cells.rows), : cells.rows.shape[1]] = cells.rows
        start += len(cells.rows)
    return rows


def _rounding(fit: Gaussians, normals: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return the relative error from rounding in cells that are very thin or very far out."""
    size, (rows, dimension) = fit.loadings.shape[2], normals.shape[1:]
    distance2 = (fit.mean[cells, size - dimension : size] ** 2).sum(axis=1)
    sharpness2 = np.abs(fit.precision[cells, -rows:]) * (normals[cells] ** 2).sum(axis=2)
    return 2e-16 * (distance2 + np.sqrt(distance2 * sharpness2.max(axis=1)))


class Mixture:
    """The cells of several sets, fitted under each distribution of a frame.

    With `keeps_points`, draws come with their coefficients, on which unions can be checked.

    Attributes
    ----------
    log_mass : ndarray
        The fitted mass of each cell times its weight, with shape (batch, cells).
    cost : float
        A rough time for one point, in microseconds.
    rounding : ndarray
        For each problem, the relative error that rounding and rows left out can cause.
    log_unsettled : ndarray
        For each problem, a bound on the weighted mass of the cells whose fit did not settle.
    branch : ndarray
        The branch that each cell came from.
    """

    def __init__(
        self,
        sets: Sequence[CellSet],
        frame: Frame,
        work: Work,
        keeps_points: bool,
        sites: np.ndarray | None = None,
    ) -> None:
        self._frame, self._keeps_points = frame, keeps_points
        batch = len(frame.loc)
        sizes = [len(cells.rows) for cells in sets]
        of_sets = [(cells.leading, cells.branch) for cells in sets]
        leading, self.branch = np.repeat(of_sets, sizes, axis=0).T
        self._has_leading = any(cells.leading for cells in sets)
        may_reduce = not keeps_points or frame.factor.shape[2] > FEW_DIMENSIONS or sites is not None
        needed = None if keeps_points or sites is not None else leading.max()
        stacked = _stacked(sets)
        fit, failed, normals, self._axes = fit_rows(stacked, frame, work, sites, may_reduce, needed)
        self._log_weight = np.concatenate([cells.log_weight for cells in sets])
        self.log_mass = fit.log_mass.reshape(batch, -1) + self._log_weight
        count, rows, size = fit.loadings.shape
        heaviest = self.log_mass.argmax(axis=1) + len(leading) * np.arange(batch)
        self.rounding = _rounding(fit, normals, heaviest)
        self.rounding += LEFT_OUT * (normals.shape[1] < stacked.shape[1])
        self.log_unsettled = log_sum(np.where(failed.reshape(batch, -1), self.log_mass, -np.inf))
        # Independent rows take one factorisation, and others one for each variable.
        work.charge(count * sweep_cost(rows, size) * (3 if rows == 2 * size else 4 + size / 4))
        self._sampler = SequentialSampler(fit, normals, np.concatenate([leading] * batch), frame.df)
        size, completed = self._sampler.size, keeps_points and self._axes is not None
        self._dimension = size + completed * frame.factor.shape[2]
        self.cost = (18 * self._dimension + self._sampler.slot_count * (8 + size / 10)) / 1000

    def blocks(self, length: int) -> int:
        """Return how many blocks a run has. The points of a block come from one cell."""
        count = len(self.branch)
        least = LEAST_ROUGH_BLOCKS if self._keeps_points or self._has_leading else LEAST_BLOCKS
        most = 1 << (BLOCK * count).bit_length()
        return 1 if count == 1 else min(length, max(least, min(length // BLOCK, most)))

    def unseen(self, length: int) -> float:
        """Return by how many mean weights a rare point, or a block of a rare cell, could differ.

        Such a one can be missing from every run, and then from their spread too.
        """
        of_point, of_cell = (
            CHECKED if self._keeps_points else LEADING if self._has_leading else SMOOTH
        )
        if self._sampler.is_steep:
            of_point = CHECKED[0]
        elif self._frame.df is not None:
            of_point = max(of_point, RADIAL + self._frame.df**-0.5)
        return max(of_point, of_cell * length / self.blocks(length) * (len(self.branch) > 1))

    def numbers(self, length: int) -> int:
        """Return how many numbers the largest arrays of one run hold."""
        size, widest = self._sampler.size, self._sampler.widest_panel
        per_block = size * (widest + 4 + self._keeps_points * self._frame.factor.shape[1])
        per_point = self._dimension + widest
        # Blocks are merged into at least four for each cell, which a problem's 16 runs share.
        merged = length // max(self._sampler.slot_count, 1) + len(self.branch) / 4
        return (
            length * per_point
            + int(min(merged, self.blocks(length)) * per_block)
            + len(self.branch)
        )

    def time(self, runs: int, length: int) -> float:
        """Return the microseconds of one `draw`: for its steps, its points and their blocks."""
        size, blocks = self._sampler.size, runs * self.blocks(length)
        copied = blocks * self._sampler.slot_count * self._keeps_points
        copied += blocks * 3 * (self._dimension - size)
        return 25 * size + runs * length * self.cost + 0.002 * size * copied

    def draw(
        self,
        problems: np.ndarray,
        log_share: np.ndarray,
        length: int,
        rng: np.random.Generator,
    ) -> Draws:
        """Draw a run of `length` points for each of `problems`.

        A run visits the cells in proportion to ``exp(log_share)``, one row of which belongs to
        each run. Its mean weight estimates the total mass of the cells that it can visit.
        """
        runs, count = log_share.shape
        uniforms = sobol_points(self._dimension, runs, length, rng)
        if count == 1:
            chosen, log_chance = np.zeros(runs, dtype=int), np.zeros(runs)
        else:
            blocks = self.blocks(length)
            log_share = np.maximum(log_share - log_sum(log_share)[:, None], LOG_ZERO)
            log_share[np.isnan(log_share)] = 0.0  # Every cell is empty: any will do.
            chosen = systematic(np.exp(log_share), blocks, rng)
            log_chance = log_share[np.arange(runs)[:, None], chosen].ravel()
            chosen, problems = chosen.ravel(), problems.repeat(blocks)
            uniforms = uniforms.reshape(len(uniforms), len(chosen), -1)
        cells = problems * count + chosen
        log_weight, z = self._sampler.sample(cells, uniforms, self._keeps_points)
        log_weight += (self._log_weight[chosen] - log_chance)[:, None]
        log_weight[self.log_mass[problems, chosen] == -np.inf] = -np.inf
        x = None if z is None else self._coefficients(z, problems, cells, uniforms)
        return Draws(log_weight, x, chosen)

    def _coefficients(
        self, z: np.ndarray, problems: np.ndarray, cells: np.ndarray, uniforms: np.ndarray
    ) -> np.ndarray:
        loc, factor, df = self._frame
        radius, z = (1.0, z) if df is None else (z[:, :1] / math.sqrt(df), z[:, 1:])
        if self._axes is not None:  # Directions that the cell leaves free are plain normals.
            axes = self._axes[cells]
            free = special.ndtri(uniforms[self._sampler.size :]).transpose(1, 0, 2)
            z = free + axes @ (z - axes.transpose(0, 2, 1) @ free)
        pick = problems if len(loc) > 1 else slice(None)
        x = loc[pick, :, None] + factor[pick] @ (z / radius)
        return np.ascontiguousarray(x.transpose(1, 0, 2))
