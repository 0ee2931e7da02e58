"""The cells of one problem that have been fitted so far, so that none is fitted twice."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..frame import Frame
from ..logs import LOG_ZERO, log_sum
from ..polyhedra.cells import Cells
from ..polyhedra.fitting import fit_rows, guessed_log_mass, whitened_rows
from ..polyhedra.mixture import cell_cost, cell_size
from ..work import CACHED_NUMBERS, Work
from .ising import Ising

# About this many neighbours are visited together: few, so that those of the heaviest cells lead.
NEIGHBOURS_AT_ONCE = 300
# The time to screen a pattern, and to fit and sample it, as multiples of `cell_cost`.
SCREENING_COST, SAMPLING_COST = 0.2, 1.3


class FittedCells(NamedTuple):
    """Fitted cells: pattern, log mass, each term's size and mean square, the t's radius, sites."""

    patterns: np.ndarray
    log_mass: np.ndarray
    size: np.ndarray
    square: np.ndarray
    radius: np.ndarray
    sites: np.ndarray

    def take(self, cells: np.ndarray) -> FittedCells:
        """Return some of the cells."""
        return FittedCells(*[field[cells] for field in self])

    def averaged(self) -> FittedCells:
        """Return the heaviest cell, with its other fields averaged over all cells by mass."""
        shares = np.exp(self.log_mass - log_sum(self.log_mass))
        heaviest = self.take(shares.argmax(keepdims=True))
        return FittedCells(
            *heaviest[:2], *[np.tensordot(shares[None], f, axes=1) for f in self[2:]]
        )


def pattern_keys(patterns: np.ndarray) -> list[bytes]:
    """Return a hashable key for each pattern."""
    return [row.tobytes() for row in patterns.astype(np.int16)]


class CellCache:
    """Fits each cell once, and keeps the moments of those that have an interior."""

    def __init__(self, cells: Cells, frame: Frame, work: Work) -> None:
        self.cells, self.frame, self.work = cells, frame, work
        self.cell_cost = cell_cost(cells.row_count, frame)
        self.at_once = max(CACHED_NUMBERS // cell_size(cells.row_count, frame), 1)
        self.neighbourhoods = max(NEIGHBOURS_AT_ONCE // sum(cells.options), 1)
        self.nonempty = 0
        self._places: dict[bytes, int] = {}
        self._parts: list[FittedCells] = []

    @property
    def visited(self) -> int:
        """The number of cells fitted, empty ones included."""
        return len(self._places)

    @property
    def fitted(self) -> FittedCells:
        """The cells that have an interior, in the order of their visits."""
        if len(self._parts) > 1:
            self._parts = [FittedCells(*map(np.concatenate, zip(*self._parts, strict=True)))]
        return self._parts[0]

    def visit(self, patterns: np.ndarray) -> np.ndarray:
        """Return the place in `fitted` of each pattern's cell, or -1 if it is empty."""
        keys = pattern_keys(patterns)
        new = {key: place for place, key in enumerate(keys) if key not in self._places}
        unseen = patterns[list(new.values())]
        sites = self.fitted.averaged().sites[0] if self.nonempty and new else None
        for start in range(0, len(unseen), self.at_once):
            fitted = self._fit(unseen[start : start + self.at_once], sites)
            is_nonempty = fitted.log_mass > LOG_ZERO
            places = np.where(is_nonempty, self.nonempty + is_nonempty.cumsum() - 1, -1)
            self._places.update(zip(pattern_keys(fitted.patterns), places.tolist(), strict=True))
            self._parts.append(fitted.take(is_nonempty))
            self.nonempty += int(is_nonempty.sum())
        return np.array([self._places[key] for key in keys], dtype=int)

    def screened(self, patterns: np.ndarray, sites: np.ndarray) -> np.ndarray:
        """Return a quick guess at each pattern's log mass, from the `sites` of a typical cell."""
        logs = np.empty(len(patterns))
        for start in range(0, len(patterns), self.at_once):
            part = slice(start, start + self.at_once)
            logs[part] = guessed_log_mass(self.cells.rows(patterns[part]), self.frame, sites)
        self.work.charge(len(patterns) * SCREENING_COST * self.cell_cost)
        return logs

    def log_mass(self, places: np.ndarray) -> np.ndarray:
        """Return the log mass at each place."""
        return np.append(self.fitted.log_mass, -np.inf)[places]

    def neighbours(self, places: np.ndarray) -> np.ndarray:
        """Visit the cells that differ in one choice, or in all signs; one row for each place."""
        options = self.cells.options
        changed = np.repeat(np.arange(len(options)), np.array(options) - 1)
        moves = np.zeros((len(changed) + 1, len(options)), dtype=int)
        moves[np.arange(len(changed)), changed] = np.concatenate([np.arange(1, n) for n in options])
        moves[-1, : len(self.cells.signed)] = 1
        patterns = (self.fitted.patterns[places, None] + moves) % options
        return self.visit(patterns.reshape(-1, len(options))).reshape(len(places), -1)

    def _fit(self, patterns: np.ndarray, sites: np.ndarray | None) -> FittedCells:
        df = self.frame.df
        fit, _, _, axes = fit_rows(self.cells.rows(patterns), self.frame, self.work, sites)
        terms, centres = whitened_rows(self.cells.term_rows(patterns), self.frame)
        terms = terms if axes is None else terms @ axes
        z = slice(df is not None, fit.loadings.shape[2])
        radius = np.abs(fit.mean[:, :1]) / math.sqrt(df) if df else np.ones((len(terms), 1))
        mean = centres + (terms @ fit.mean[:, z, None])[:, :, 0] / radius
        square = mean**2 + ((terms @ fit.loadings[:, z, z]) ** 2).sum(axis=2) / radius**2
        return FittedCells(
            patterns, fit.log_mass, np.abs(mean), square, radius, fit.sites.swapaxes(0, 1)
        )

    def isings(
        self, fitted: FittedCells, softness: float, play: np.ndarray | float = 0.0
    ) -> list[Ising]:
        """Return, for each cell, the log density of its terms' sizes as a function of their signs.

        The sizes may give way, by `softness` times their variance and `play` times their square.
        """
        count, size, square = len(self.cells.signed), fitted.size, fitted.square
        normals, centre = whitened_rows(self.cells.term_rows(fitted.patterns), self.frame)
        covariance = normals @ normals.transpose(0, 2, 1) / fitted.radius[:, :, None] ** 2
        variance = covariance.diagonal(axis1=1, axis2=2)
        noise = softness * np.abs(square - size**2) + play * (square + square.mean(axis=1)[:, None])
        # A mirrored term is held near zero, as firmly as it takes to give its mean square.
        free = variance + centre**2
        noise[:, count:] = (square * free / np.maximum(free - square, 1e-3 * free))[:, count:]
        sd = np.sqrt(variance + noise + 1e-300)
        correlation = covariance / sd[:, :, None] / sd[:, None]
        diagonal = np.arange(size.shape[1])
        correlation[:, diagonal, diagonal] = 1 + 1e-9
        weighted = (np.linalg.inv(correlation) * (size / sd)[:, :, None])[:, :count] / sd[:, None]
        couplings = -(weighted * size[:, None])[:, :, :count] * (1 - np.eye(count))
        return list(map(Ising, (weighted @ centre[:, :, None])[:, :, 0], couplings))
