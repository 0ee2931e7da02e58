"""Sampling the cells that are not listed, in two phases (Neyman's double sampling).

Most of the variance lies between patterns, and little within a cell. So many patterns are
*screened* by a quick guess at their mass, and only a few, picked by that guess, are fitted and
sampled. The weights undo the picking, so a poor guess costs precision but adds no bias.
"""

from __future__ import annotations

import math

import numpy as np

from ..logs import LOG_ZERO, log_sum
from ..points import systematic
from ..polyhedra.mixture import BLOCK, CellSet, Mixture
from ..strata import RUNS, Round, run_means
from ..unions.branches import Checks
from .cache import SAMPLING_COST, SCREENING_COST, CellCache
from .proposal import Proposal

# Patterns screened for each one sampled, at first and at most. One sampled cell of a block's points
# then stands for no more patterns than it has points, as the floor on the error assumes.
FIRST_THINNING, MOST_THINNING = 4, BLOCK
# This share of the picks ignores the guesses, which bounds the weight of a cell that they miss.
BLIND_SHARE = 0.1
# Microseconds for the first round, and for the longest, which may overrun the bound on work.
FIRST_ROUND, LONGEST_ROUND = 2.5e5, 5e5
# Patterns in a run: enough to spread a round's fixed cost, and few enough to keep arrays small.
FIRST_LENGTH, LONGEST = 32, 256


class Unlisted:
    """The stratum of a branch's unlisted cells: each run draws and fits its own."""

    rounding: np.ndarray | float = 0.0  # The listed cells report it.

    def __init__(self, proposal: Proposal, cache: CellCache, branch: int, checks: Checks) -> None:
        self._proposal, self._cache, self._branch, self._checks = proposal, cache, branch, checks
        self._sites = cache.fitted.averaged().sites[0]
        # The variance from one pattern of each phase, summed over the rounds so far.
        self._variances = np.zeros(2)
        self._thin(1 if checks.keeps_points else FIRST_THINNING)
        self.first_length = self._length_within(FIRST_ROUND, FIRST_LENGTH)
        if checks.keeps_points:  # Draws need every pattern's points, and soon have enough.
            self.longest = self.first_length

    def _thin(self, thinning: int) -> None:
        """Sample one of every `thinning` patterns from now on."""
        self._thinning = thinning
        fits = SCREENING_COST * (thinning > 1) + SAMPLING_COST / thinning
        self.cost = self._proposal.cost + fits * self._cache.cell_cost
        self.longest = self._length_within(LONGEST_ROUND, LONGEST)

    def _length_within(self, time: float, most: int) -> int:
        return 1 << int(math.log2(np.clip(time / RUNS / self.cost, FIRST_THINNING, most)))

    def sample(self, problems: np.ndarray, length: int) -> Round:
        """Return `RUNS` independent estimates for the one problem."""
        patterns, log_weight = self._proposal.draw(RUNS, length)
        if self._thinning == 1:
            return self._sampled(patterns, log_weight)
        is_new = log_weight > -np.inf
        guessed = log_weight.copy()
        guessed[is_new] += self._cache.screened(patterns[is_new], self._sites)
        totals = np.maximum(log_sum(guessed), LOG_ZERO)
        chances = np.exp(guessed - totals[:, None]) * (1 - BLIND_SHARE) + BLIND_SHARE / length
        chances /= chances.sum(axis=1, keepdims=True)
        count = max(length // self._thinning, 1)
        picks = np.arange(RUNS)[:, None], systematic(chances, count, self._cache.work.rng)
        found = self._sampled(patterns[picks], log_weight[picks] - np.log(count * chances[picks]))
        self._rebalance(totals, found.estimates[0], np.array([length, count]))
        return found

    def _rebalance(self, guessed: np.ndarray, sampled: np.ndarray, counts: np.ndarray) -> None:
        """Divide the next round's work between the phases, by their runs' logs in this round."""
        first, both = (np.exp(logs - log_sum(logs)) for logs in (guessed, sampled))
        self._variances += counts * np.var([first, both - first], axis=1)
        screening = SCREENING_COST + self._proposal.cost / self._cache.cell_cost
        best = math.sqrt(self._variances[0] / self._variances[1] * SAMPLING_COST / screening)
        self._thin(1 << round(math.log2(min(best, MOST_THINNING))) if best > 1 else 1)

    def _sampled(self, patterns: np.ndarray, log_weight: np.ndarray) -> Round:
        """Fit and sample the cells of `patterns` (runs, count, choices)."""
        cache, is_new = self._cache, log_weight > -np.inf
        patterns, log_weight, runs = patterns[is_new], log_weight[is_new], is_new.nonzero()[0]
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
