"""Listing the heavy cells, and fitting the proposal for the rest to the cells that it draws."""

from __future__ import annotations

import itertools
import math

import numpy as np

from ..logs import log_sum
from ..polyhedra.mixture import cells_at_once
from .cache import CellCache
from .modes import ascend, random_patterns
from .proposal import Proposal

# Patterns in the first round of adaptation: a few for each sign, if this share of the work allows.
FIRST_DRAWS, FIRST_SHARE = (16, 128), 1 / 32
# Shares of the work left for finding any cell, the heaviest, and the proposal. Sampling needs most.
STARTING, ASCENDING, ADAPTING = 0.25, 0.5, 0.25
# Where few random patterns have an interior, this many are mended, by proofs, which are slow.
FEW_NONEMPTY, MENDED = 0.25, 4
# Microseconds to mend one choice of a pattern.
MENDING_COST = 2000
# Adaptation ends once sampling needs only this many patterns for each cell fitted so far: another
# round would then cost more than it saves. The first proposal is a guess, and seldom kept.
FIRST_ENOUGH, ENOUGH = 0.5, 24
# The first round explores; later ones trust the surrogate as far as it has earned.
FIRST_DEFENSIVE_SHARE, LEAST_DEFENSIVE_SHARE = 0.15, 0.002
# The neighbours of a cell with this share of the mass are visited; one with the next is listed.
SEARCHED_SHARE = 0.005
LISTED_SHARE = 1e-4
# Listed cells stay in memory, so they may fill only this many mixtures.
LISTED_MIXTURES = 4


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
        draws = int(np.clip(work.left * share * FIRST_SHARE / cache.cell_cost, *FIRST_DRAWS))
        starts = self._starts(draws // 2, work.left * (1 - share * STARTING))
        self.is_sure = bool(len(starts))
        if not self.is_sure:
            return
        # With nothing to contradict, sizes hardly depend on signs, and one Ising model serves.
        if cache.frame.loc.any() or not cache.cells.sizes_only:
            self.is_sure = ascend(cache, starts, work.left * (1 - share * ASCENDING))
        self._stop_at = work.left * (1 - share * ADAPTING)
        self._adapt(draws, rtol)

    def _starts(self, count: int, stop_at: float) -> np.ndarray:
        """Return the places of varied cells: random ones, and those of narrow to wide draws."""
        cache = self._cache
        loc, factor, _ = cache.frame
        while True:
            patterns = random_patterns(cache, count)
            spread = cache.work.rng.standard_normal((factor.shape[2], count // 4))
            x = loc[0, :, None] + factor[0] @ (spread * np.geomspace(0.1, 5, count // 4))
            for place, term in enumerate(cache.cells.signed):
                patterns[: count // 4, place] = term.evaluate(x) < 0
            places = cache.visit(patterns)
            if (places >= 0).mean() < FEW_NONEMPTY:
                spaced = patterns[:: max(count // MENDED, 1)]
                mended = np.array([cache.cells.made_possible(each) for each in spaced])
                places = np.append(places, cache.visit(mended))
                cache.work.charge(MENDING_COST * spaced.size)
            if cache.nonempty or cache.work.left < stop_at:
                return places[places >= 0]

    def _adapt(self, draws: int, rtol: float) -> None:
        """Draw from the proposal, search around heavy cells and refit it, until it is good."""
        cache = self._cache
        proposal = self._propose(-math.inf, FIRST_DEFENSIVE_SHARE)
        for done in itertools.count(1):
            if cache.work.left - draws * (proposal.cost + cache.cell_cost) < self._stop_at:
                return
            patterns, log_weight = proposal.draw(1, draws)
            is_new = log_weight > -np.inf
            terms = cache.log_mass(cache.visit(patterns[is_new])) + log_weight[is_new]
            log_total = float(log_sum(np.append(terms, cache.log_mass(cache.visit(self.listed)))))
            self._surround(log_total)
            proposal = self._propose(log_total, LEAST_DEFENSIVE_SHARE)
            parts = np.exp(terms - log_total)
            draws_needed = (draws * parts @ parts - parts.sum() ** 2) / rtol**2
            if draws_needed < (ENOUGH if done > 1 else FIRST_ENOUGH) * cache.visited:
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
            chosen = heavy[: cache.neighbourhoods]
            self._searched.update(chosen)
            cache.neighbours(np.array(chosen))

    def _propose(self, log_total: float, defensive_share: float) -> Proposal:
        fitted = self._cache.fitted
        most = LISTED_MIXTURES * cells_at_once(self._cache.cells, self._cache.frame)
        heavy = self._heavy(log_total, LISTED_SHARE)[: int(most * self._share)]
        self.listed = fitted.patterns[heavy if len(heavy) else [fitted.log_mass.argmax()]]
        self.proposal = Proposal(self._cache, self.listed, defensive_share)
        return self.proposal
