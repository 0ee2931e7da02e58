"""Guessing the mass of a cell from its pattern, and drawing patterns by that guess."""

from __future__ import annotations

import math

import numpy as np

from ..logs import log_sum
from ..points import systematic
from ..polyhedra.cells import signs_of
from .cache import SCREENING_COST, CellCache, FittedCells, pattern_keys
from .ising import MOST_TABULATED, Annealed, Ising, Surrogate, Tabulated

# Every member of a group keeps a chance, whatever the regression says.
EVEN_SHARE = 0.05
# Multiples of the terms' variances that soften the Ising models: those of the typical cell, which
# the regression blends, and those of single heavy cells, which stand for separate modes.
SOFTNESS, LOCAL_SOFTNESS = (0.4, 1.0, 3.0, 10.0), 1.5
# Factors on the energy of a defensive model. Annealing has one model do the work of two.
TABLE_FLATNESS, ANNEALED_FLATNESS = 0.3, 0.6
# In a regression, a cell below this quantile of the masses counts by this power of its mass.
HEAVY_QUANTILE, WEIGHT_POWER = 0.9, 0.3
# Couplings are corrected one by one only as far as the cells can tell them apart.
CELLS_PER_COUPLING, MOST_COUPLINGS = 4, 200
# Ridge penalties: for signs, in cells' worth of the first guess, and for the members of groups.
SIGN_RIDGE, GROUP_RIDGE = 10.0, 0.1
# The bend is trusted within this many SDs of the energy and a margin, and between these slopes.
BEND_RANGE, BEND_MARGIN, SLOPES = 3.0, 0.5, (0.3, 2.0)
# The defensive models' share grows in step with the misfit, up to this at a misfit of 1.
MOST_DEFENSIVE_SHARE = 0.25
# A surrogate that misses by a larger mean square may face several modes, each with its own model.
GOOD_FIT = 0.1


class Proposal:
    """Weighted patterns outside the `listed` ones, guided by the cells fitted so far.

    Each flatter model gets at least the share `defensive_share` of the draws, and `cost` is the
    microseconds to draw one pattern.
    """

    def __init__(self, cache: CellCache, listed: np.ndarray, defensive_share: float) -> None:
        self._cells, self._work, self._listed = cache.cells, cache.work, set(pattern_keys(listed))
        fitted, count = cache.fitted, len(cache.cells.signed)
        self._typical = fitted.averaged()
        flattened = np.exp(0.5 * (fitted.log_mass - fitted.log_mass.max()))
        self._chances: list[np.ndarray] = []
        if len(cache.cells.options) > count:
            self._chances, explained = _group_chances(fitted, cache.cells.options[count:])
            fitted = fitted._replace(log_mass=fitted.log_mass - explained)
        self._signs: Tabulated | Annealed | None = None
        self._surrogate: Surrogate | None = None
        self.cost = 0.0
        if not count:
            return
        soft = [cache.isings(self._typical, softness)[0] for softness in SOFTNESS]
        picks = np.unique(systematic(flattened[None], 2, cache.work.rng))
        local = cache.isings(fitted.take(picks), LOCAL_SOFTNESS)
        self._surrogate = surrogate = _regressed(fitted, soft + local, count, defensive_share)
        # With groups, a listed cell's signs also belong to cells that are not listed.
        known = listed[: 0 if self._chances else None, :count]
        local = local if surrogate.misfit > GOOD_FIT else []
        if count <= MOST_TABULATED:
            self._signs = Tabulated(
                surrogate, [soft[2], soft[2].scaled(TABLE_FLATNESS), *local], known
            )
            cache.work.charge(0.008 * 2**count)
        else:
            use_cost = SCREENING_COST * cache.cell_cost
            self._signs = Annealed(
                surrogate, [soft[2].scaled(ANNEALED_FLATNESS), *local], known, use_cost
            )
        self.cost = self._signs.cost

    def log_mass(self, patterns: np.ndarray) -> np.ndarray:
        """Return the log mass guessed for each pattern, given that of the heaviest cell."""
        pattern, log_mass = self._typical[:2]
        patterns, count = np.concatenate([pattern, patterns]), len(self._cells.signed)
        logs = np.zeros(len(patterns))
        if self._surrogate is not None:
            energy = self._surrogate.model.energy(signs_of(patterns[:, :count]))
            logs += self._surrogate.log_mass(energy)
        for chances, choices in zip(self._chances, patterns.T[count:], strict=True):
            logs += np.log(chances[choices])
        return log_mass + logs[1:] - logs[0]

    def draw(self, runs: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return patterns (runs, count, choices) and log weights, which are -inf if listed."""
        signs = np.zeros((runs, count, 0), int)
        log_weight = np.full((runs, count), -math.log(count))
        if self._signs is not None:
            signs, log_weight = self._signs.draw(runs, count, self._work.rng)
            self._work.charge(runs * count * self.cost)
        columns = [signs]
        for chances in self._chances:
            picks = systematic(np.tile(chances, (runs, 1)), count, self._work.rng)
            picks = self._work.rng.permuted(picks, axis=1)
            columns.append(picks[:, :, None])
            log_weight = log_weight - np.log(chances[picks])
        patterns = np.concatenate(columns, axis=2)
        listed = [key in self._listed for key in pattern_keys(patterns.reshape(runs * count, -1))]
        return patterns, np.where(np.reshape(listed, (runs, count)), -np.inf, log_weight)


def _targets(fitted: FittedCells) -> tuple[np.ndarray, np.ndarray]:
    """Return log masses to regress, and weights under which heavy cells count most."""
    log_mass = fitted.log_mass - np.quantile(fitted.log_mass, HEAVY_QUANTILE)
    return log_mass, np.exp(WEIGHT_POWER * np.minimum(log_mass, 0.0))


def _group_chances(fitted: FittedCells, options: list[int]) -> tuple[list[np.ndarray], np.ndarray]:
    """Return each member's chance of being its group's smallest, and the log mass so explained."""
    log_mass, weights = _targets(fitted)
    choices = fitted.patterns[:, -len(options) :].T
    chosen = np.hstack([np.eye(size)[each] for size, each in zip(options, choices, strict=True)])
    centred = chosen - weights @ chosen / weights.sum()
    moments = centred.T * weights @ centred + GROUP_RIDGE * np.eye(sum(options))
    effects = np.linalg.solve(moments, centred.T * weights @ log_mass)
    chances = [
        (1 - EVEN_SHARE) * np.exp(own - log_sum(own)) + EVEN_SHARE / len(own)
        for own in np.split(effects, np.cumsum(options)[:-1])
    ]
    return chances, chosen @ effects


def _regressed(
    fitted: FittedCells, models: list[Ising], count: int, defensive_share: float
) -> Surrogate:
    """Return the surrogate that best predicts the fitted log masses.

    Its model blends `models`, with corrections to the fields and the strongest couplings.
    """
    signs = signs_of(fitted.patterns[:, :count])
    log_mass, weights = _targets(fitted)
    strongest = np.argsort(-np.abs(np.triu(models[1].coupling)), axis=None)
    corrected = min(int(weights.sum() / CELLS_PER_COUPLING), math.comb(count, 2), MOST_COUPLINGS)
    first, second = np.divmod(strongest[:corrected], count)
    first, second = first[first < second], second[first < second]
    energies = [model.energy(signs) for model in models]
    columns = np.column_stack([*energies, signs, signs[:, first] * signs[:, second], log_mass])
    weights /= weights.sum()
    columns -= weights @ columns
    moments = columns.T * weights @ columns
    # The ridge pulls towards the second model, which is the best guess before any regression.
    first_guess = np.eye(len(moments) - 1)[1]
    ridge = np.diag(1e-4 * moments.diagonal()[:-1] + SIGN_RIDGE / len(weights))
    solved = np.linalg.solve(moments[:-1, :-1] + ridge, moments[:-1, -1] + ridge @ first_guess)
    blend, field, pairs = np.split(solved, [len(models), len(models) + count])
    coupling = np.tensordot(blend, [model.coupling for model in models], axes=1)
    coupling[first, second] += pairs
    coupling[second, first] += pairs
    model = Ising(field + blend @ [each.field for each in models], coupling)

    # Sizes adapt to unlikely signs, which bends log mass as a function of the energy.
    energy = model.energy(signs)
    centre = weights @ energy
    spread = math.sqrt(weights @ (energy - centre) ** 2) + 1e-6
    z = (energy - centre) / spread
    powers = np.vander(z, 3) * np.sqrt(weights)[:, None]
    miss = (columns[:, -1] - z * spread) * np.sqrt(weights)
    bend = np.linalg.solve(powers.T @ powers + np.eye(3) / len(z), powers.T @ miss)
    ends = np.clip([z.min(), z.max()], -BEND_RANGE, BEND_RANGE) + BEND_MARGIN * np.array([-1, 1])
    slopes = np.clip(1 + (2 * bend[0] * ends + bend[1]) / spread, *SLOPES)
    misfit = float(((miss - powers @ bend) ** 2).sum())
    return Surrogate(
        model,
        tuple((centre + spread * ends).tolist()),
        tuple(slopes.tolist()),
        misfit,
        max(MOST_DEFENSIVE_SHARE * min(misfit, 1.0), defensive_share),
    )
