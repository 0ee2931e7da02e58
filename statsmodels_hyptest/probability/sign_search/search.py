"""Sampling cells when there are too many to list.

The heavy cells are found by a search and listed. The rest are drawn from Ising models that predict
a cell's mass from its signs, and this surrogate is refitted to the cells that it draws.
"""

from __future__ import annotations

import itertools
import math

import numpy as np

from ..logs import log_sum
from ..polyhedra.mixture import BLOCK, CellSet, Mixture
from ..strata import RUNS, Round, run_means
from ..unions.branches import Checks
from .cache import CellCache
from .modes import ascend, random_patterns
from .proposal import Proposal

FIRST_DRAWS = 128
MENDED = 4
# The first round explores; later ones trust the surrogate as far as it has earned.
FIRST_DEFENSIVE_SHARE, LEAST_DEFENSIVE_SHARE = 0.15, 0.002
# The neighbours of a cell with this share of the mass are visited; one with the next is listed.
SEARCHED_SHARE = 0.005
LISTED_SHARE = 1e-4


class Search:
    """Fits cells of one problem, with a `share` of the work, until the rest are cheap.

    Attributes
    ----------
    listed : ndarray
        The patterns of the heavy cells.
    proposal : Proposal or None
        The source of all other patterns; None if no cell with an interior was found.
    is_sure : bool
        Whether the heaviest mode was found beyond reasonable doubt.
    """

    def __init__(self, cache: CellCache, rtol: float, share: float) -> None:
        self._cache, self._share = cache, share
        self._searched: set[int] = set()
        self.listed = np.zeros((0, len(cache.cells.options)), dtype=int)
        self.proposal: Proposal | None = None
        work = cache.work
        draws = int(np.clip(work.left * share / cache.cell_cost / 32, 16, FIRST_DRAWS))
        starts = self._starts(draws // 2, work.left * (1 - share / 4))
        self.is_sure = bool(len(starts))
        if not self.is_sure:
            return
        # With nothing to contradict, sizes hardly depend on signs, and one Ising model serves.
        if cache.frame.loc.any() or not cache.cells.sizes_only:
            self.is_sure = ascend(cache, starts, work.left * (1 - share / 2))
        self._stop_at = work.left * (1 - share / 4)
        self._adapt(draws, rtol)

    def _starts(self, count: int, stop_at: float) -> np.ndarray:
        """Return the places of varied cells: random ones, and those of unconstrained draws."""
        cache = self._cache
        loc, factor, _ = cache.frame
        while True:
            patterns = random_patterns(cache, count)
            spread = cache.work.rng.standard_normal((factor.shape[2], count // 4))
            x = loc[0, :, None] + factor[0] @ (spread * np.geomspace(0.1, 5, count // 4))
            for place, term in enumerate(cache.cells.signed):
                patterns[: count // 4, place] = term.evaluate(x) < 0
            places = cache.visit(patterns)
            if (places >= 0).mean() < 0.25:
                spaced = patterns[:: max(count // MENDED, 1)]
                mended = np.array([cache.cells.made_possible(each) for each in spaced])
                places = np.append(places, cache.visit(mended))
                cache.work.charge(2000 * spaced.size)
            if cache.nonempty or cache.work.left < stop_at:
                return places[places >= 0]

    def _adapt(self, draws: int, rtol: float) -> None:
        """Draw from the proposal, search around heavy cells and refit it, until it is good."""
        cache = self._cache
        proposal = self._propose(-math.inf, FIRST_DEFENSIVE_SHARE)
        for done in itertools.count(1):
            if cache.work.left - draws * proposal.cost < self._stop_at:
                return
            patterns, log_weight, _ = proposal.draw(1, draws)
            terms = cache.log_mass(cache.visit(patterns)) + log_weight
            log_total = float(log_sum(np.append(terms, cache.log_mass(cache.visit(self.listed)))))
            self._surround(log_total)
            proposal = self._propose(log_total, LEAST_DEFENSIVE_SHARE)
            parts = np.exp(terms - log_total)
            draws_needed = (draws * parts @ parts - parts.sum() ** 2) / rtol**2
            if draws_needed < (8 if done > 1 else 0.5) * cache.visited:
                return
            draws *= 2

    def _heavy(self, log_total: float, share: float) -> np.ndarray:
        """Return the places of cells with at least `share` of the mass, the heaviest first."""
        log_mass = self._cache.fitted.log_mass
        least = max(log_total, float(log_sum(log_mass))) + math.log(share)
        return np.argsort(-log_mass)[: (log_mass > least).sum()]

    def _surround(self, log_total: float) -> None:
        """Visit the neighbours of every heavy cell, and so on for those that are heavy too."""
        cache = self._cache
        while cache.work.left > self._stop_at:
            heavy = [i for i in self._heavy(log_total, SEARCHED_SHARE) if i not in self._searched]
            if not heavy:
                return
            chosen = heavy[: max(200 // sum(cache.cells.options), 1)]
            self._searched.update(chosen)
            cache.neighbours(np.array(chosen))

    def _propose(self, log_total: float, defensive_share: float) -> Proposal:
        fitted = self._cache.fitted
        heavy = self._heavy(log_total, LISTED_SHARE)[: int(4 * self._cache.at_once * self._share)]
        self.listed = fitted.patterns[heavy if len(heavy) else [fitted.log_mass.argmax()]]
        self.proposal = Proposal(self._cache, self.listed, defensive_share)
        return self.proposal


class Unlisted:
    """The stratum of a branch's unlisted cells: each run draws and fits its own."""

    def __init__(self, proposal: Proposal, cache: CellCache, branch: int, checks: Checks) -> None:
        self._proposal, self._cache, self._branch, self._checks = proposal, cache, branch, checks
        self._sites = cache.fitted.averaged().sites[0]
        self.cost = proposal.cost * 1.3
        self.rounding: np.ndarray | float = 0.0  # The listed cells report it.
        self.first_length = 16 if self.cost < 1000 else 4
        self.longest = 32 if self.cost < 200 else 64

    def sample(self, problems: np.ndarray, length: int) -> Round:
        """Return `RUNS` independent estimates for the one problem."""
        cache = self._cache
        patterns, log_weight, runs = self._proposal.draw(RUNS, length)
        means = np.full((2, RUNS), -np.inf)
        log_unsettled, kept = -np.inf, []
        missed = np.zeros(len(patterns), dtype=bool)
        for start in range(0, len(patterns), cache.at_once):
            part = slice(start, start + cache.at_once)
            rows = cache.cells.rows(patterns[part])
            cells = CellSet(rows, log_weight[part], cache.cells.leading, self._branch)
            mixture = Mixture(
                [cells], cache.frame, cache.work, self._checks.needs_points, self._sites
            )
            missed[part] = mixture.log_mass[0] == -np.inf
            log_unsettled = np.logaddexp(log_unsettled, mixture.log_unsettled[0] - math.log(RUNS))
            present = np.unique(runs[part])
            log_share = np.where(runs[part] == present[:, None], mixture.log_mass, -np.inf)
            run_length = BLOCK << (len(rows) // len(present) - 1).bit_length()
            found, points = run_means(
                mixture, self._checks, 0 * present, log_share.__getitem__, run_length, cache.work
            )
            means[:, present] = np.logaddexp(means[:, present], found)
            kept += points
        # Where draws land in empty cells, the next one might not, with the mass guessed for them.
        guessed = log_weight[missed] + self._proposal.log_mass(patterns[missed])
        log_step = log_sum(np.append(means[1], guessed)[None]) - math.log(RUNS)
        return Round(means[:1], log_step, log_unsettled, kept)
