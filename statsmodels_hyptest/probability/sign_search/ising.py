"""Drawing sign patterns by a surrogate for their mass, with weights that keep sums unbiased.

Patterns are rows of 0 (positive) and 1. Both samplers follow the surrogate wherever it exceeds a
small share of some flatter, `defensive` models, which thus cost nothing where it is right.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..logs import LOG_ZERO, log_sum
from ..points import systematic
from ..polyhedra.cells import signs_of
from ..work import CACHED_NUMBERS, NUMBERS_AT_ONCE

# Up to this many signs, a table of all patterns takes a few megabytes and milliseconds.
MOST_TABULATED = 20
# Only the totals of rows this long are accumulated; a draw then searches its own row.
ROW_LENGTH = 32
# No pattern's chance underflows in single precision.
LEAST_LOG_CHANCE = -50
# Where the tangents to a bent surrogate touch it: at its ends, and where most patterns lie.
TANGENTS = [0.0, 0.35, 0.55, 0.75, 1.0]
# Steps of cooling. Only models that freeze at once ask for more, and those gain nothing by them.
MOST_STAGES = 120
# The particles for each pattern drawn, and the variance that even a perfect surrogate leaves.
CROWD, LEAST_MISFIT = (4, 64), 0.02


class Ising(NamedTuple):
    """The energy ``s @ field + s @ coupling @ s / 2`` of signs s; `coupling` has no diagonal."""

    field: np.ndarray
    coupling: np.ndarray

    def energy(self, signs: np.ndarray) -> np.ndarray:
        """Return the energy of each row of signs."""
        return np.einsum("...i,...i->...", self.field + 0.5 * signs @ self.coupling, signs)

    def scaled(self, factor: float) -> Ising:
        """Return the model with its energy multiplied."""
        return Ising(self.field * factor, self.coupling * factor)


class Surrogate(NamedTuple):
    """A pattern's log mass, up to a constant, as a function of its energy in `model`.

    The function's slope changes evenly between two energies and is constant beyond them.
    `misfit` is the mean square by which it misses the cells that it was fitted to, and
    `defensive_share` the share of the draws that each defensive model gets beside it.
    """

    model: Ising
    ends: tuple[float, float]
    slopes: tuple[float, float]
    misfit: float
    defensive_share: float

    def log_mass(self, energy: np.ndarray) -> np.ndarray:
        """Return the log mass at each energy."""
        (low, high), (first, last) = self.ends, self.slopes
        rise = energy - low
        bent = np.clip(rise, 0.0, high - low)
        return first * rise + (last - first) / (high - low) * bent * (rise - 0.5 * bent)


def _bits(numbers: np.ndarray, count: int) -> np.ndarray:
    return (numbers[..., None] >> np.arange(count)[::-1]) & 1


@functools.cache
def _every_sign(count: int) -> np.ndarray:
    return signs_of(_bits(np.arange(1 << count), count))


class Tabulated:
    """Draws from a table of every pattern but the `known` ones."""

    cost = 0.0

    def __init__(self, surrogate: Surrogate, defensive: Sequence[Ising], known: np.ndarray) -> None:
        model, count = surrogate.model, known.shape[1]
        # Evenly spaced draws then stratify the signs that matter most.
        self._order = np.argsort(-np.abs(model.coupling).sum(axis=1) - np.abs(model.field))
        self._known = known[:, self._order] @ (1 << np.arange(count)[::-1])
        # Tables are changed in place, since fresh memory takes longer than the arithmetic.
        self._table = table = self._energies(model)
        for part in np.array_split(table, table.size // CACHED_NUMBERS + 1):
            part[:] = surrogate.log_mass(part)
        self._to_chances(table, 1.0)
        other = np.empty_like(table)
        for flatter in defensive:
            self._to_chances(self._energies(flatter, other), surrogate.defensive_share)
            np.maximum(table, other, out=table)
        self._edges = np.append(0.0, np.einsum("ij->i", table, dtype=float).cumsum())

    def _energies(self, model: Ising, out: np.ndarray | None = None) -> np.ndarray:
        """Return all energies as one matrix product over two halves of the signs, in short rows."""
        field, coupling = model
        high, low = np.split(self._order, [len(field) // 2])
        first, second = _every_sign(len(high)), _every_sign(len(low))
        upper = Ising(field[high], coupling[np.ix_(high, high)]).energy(first)
        lower = Ising(field[low], coupling[np.ix_(low, low)]).energy(second)
        left = np.column_stack([first @ coupling[np.ix_(high, low)], upper, np.ones_like(upper)])
        right = np.column_stack([second, np.ones_like(lower), lower])
        out = None if out is None else out.reshape(len(left), -1)
        energies = np.matmul(left, right.T, out=out, dtype=np.float32)
        return energies.reshape(-1, min(ROW_LENGTH, energies.size))

    def _to_chances(self, logs: np.ndarray, total: float) -> None:
        logs.flat[self._known] = -1e30
        logs -= logs.max()
        np.exp(np.clip(logs, LEAST_LOG_CHANCE, 0, out=logs), out=logs)
        logs *= total / np.einsum("ij->", logs)

    def draw(
        self, runs: int, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return patterns (runs, count, signs) and their log weights (runs, count)."""
        spacing = self._edges[-1] / count
        marks = (np.arange(count) + rng.random((runs, 1))) * spacing
        rows = self._edges[1:-1].searchsorted(marks)
        within = self._table[rows, :-1].cumsum(axis=2, dtype=float)
        picks = rows * self._table.shape[1]
        picks += (within < (marks - self._edges[rows])[:, :, None]).sum(axis=2)
        patterns = _bits(picks, len(self._order))[:, :, np.argsort(self._order)]
        return patterns, math.log(spacing) - np.log(self._table.flat[picks], dtype=float)


class Annealed:
    """Draws from particles that sequential Monte Carlo has cooled into several Ising models.

    `use_cost` is the time that the caller spends on each pattern. It sets how many particles are
    worth running for one.
    """

    def __init__(
        self, surrogate: Surrogate, defensive: Sequence[Ising], known: np.ndarray, use_cost: float
    ) -> None:
        self._surrogate, self._known = surrogate, signs_of(known)
        # A bent surrogate is the envelope of its tangents.
        tangents = np.interp(TANGENTS, [0.0, 1.0], surrogate.slopes)
        self._models = [*map(surrogate.model.scaled, tangents), *defensive]
        self._fields = np.array([model.field for model in self._models], dtype=np.float32)
        self._couplings = np.array([model.coupling for model in self._models], dtype=np.float32)
        count = known.shape[1]
        # The energy's SD is constant at first, then falls as 1 / heat: take equally long steps.
        spread = max(math.sqrt((f**2).sum() + (c**2).sum() / 2) for f, c in self._models)
        reach = math.asinh(spread / math.sqrt(count / 4) + 0.1)
        stages = min(math.ceil(2 * reach * math.sqrt(count)), MOST_STAGES)
        self._schedule = np.sinh(np.linspace(0, reach, stages + 1)[1:]) / math.sinh(reach)
        particle_cost = stages * count * (4 + count / 20) / 1000
        self._crowd = np.clip(
            math.sqrt(use_cost / particle_cost / (surrogate.misfit + LEAST_MISFIT)), *CROWD
        )
        self.cost = float(self._crowd * particle_cost)

    def _cooled(
        self, runs: int, particles: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return signs (runs, models, particles, signs) and log partition sums (runs, models)."""
        models, size = self._fields.shape
        shape = models, size, runs * particles
        fields, one = self._fields[:, :, None], np.float32(1)
        signs = np.copysign(one, rng.random(shape, dtype=np.float32) - 0.5)
        log_total = np.full(models * runs, size * math.log(2))
        for heat, step in zip(self._schedule, np.diff(self._schedule, prepend=0.0), strict=True):
            energy = np.einsum("msp,msp->mp", fields + 0.5 * self._couplings @ signs, signs)
            gain = step * energy.reshape(-1, particles).astype(float)
            log_gain = log_sum(gain)
            log_total += log_gain - math.log(particles)
            picks = systematic(np.exp(gain - log_gain[:, None]), particles, rng)
            picks = picks.reshape(models, runs, -1) + particles * np.arange(runs)[:, None]
            signs = np.array([own.take(p.ravel(), 1) for own, p in zip(signs, picks, strict=True)])
            chance = rng.random(shape, dtype=np.float32)
            noise = np.log(chance / (1 - chance)) / np.float32(2 * heat) + fields
            for place in range(size):
                pull = (self._couplings[:, place, None] @ signs)[:, 0] + noise[:, place]
                np.copysign(one, pull, out=signs[:, place])
        signs = signs.reshape(models, size, runs, particles).transpose(2, 0, 3, 1)
        return signs.astype(float, order="C"), log_total.reshape(models, runs).T

    def draw(
        self, runs: int, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return patterns (runs, count, signs) and their log weights (runs, count)."""
        models, size = self._fields.shape
        particles = math.ceil(min(self._crowd * count, NUMBERS_AT_ONCE / size) / models)
        if runs > 1 and runs * models * particles * size > NUMBERS_AT_ONCE:
            halves = [self.draw(half, count, rng) for half in (runs // 2, runs - runs // 2)]
            return np.concatenate([h[0] for h in halves]), np.concatenate([h[1] for h in halves])
        signs, log_total = self._cooled(runs, particles, rng)
        # Split each pattern among the models by the balance heuristic (Veach and Guibas 1995).
        typical = log_sum(log_total, axis=0) - math.log(runs)
        log_weight = np.repeat(log_total - typical - math.log(particles), particles, axis=1)
        signs = signs.reshape(runs, -1, size)
        mixed = log_sum(
            np.array([m.energy(signs) for m in self._models]) - typical[:, None, None], 0
        )
        log_weight -= mixed

        # Known patterns get no weight. A random linear hash finds them without comparing rows.
        code = rng.integers(1 << 40, size=size).astype(float)
        log_weight[np.isin(signs @ code, self._known @ code)] = LOG_ZERO
        guessed = self._surrogate.log_mass(self._surrogate.model.energy(signs))
        guessed -= log_sum((log_weight + guessed).ravel())
        mixed += math.log(self._surrogate.defensive_share) - log_sum((log_weight + mixed).ravel())
        wanted = np.clip(np.maximum(guessed, mixed), -1e9, 1e9)
        log_mass = log_sum(log_weight + wanted)[:, None]
        picks = systematic(np.exp(log_weight + wanted - log_mass), count, rng)
        picked = np.arange(runs)[:, None], picks
        return (signs[picked] < 0).astype(int), log_mass - wanted[picked] - math.log(count)
