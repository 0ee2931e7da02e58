"""The power of a design as a function of its sample size, and the search along it."""

from __future__ import annotations

import math

import numpy as np
from tqdm import tqdm

from ...inference import (
    bayes_factors,
)
from ...probability import Mass
from ..simulate.replicates import MOST_NOBS, Experiment

# How far a replicate's log Bayes factor may stray between sizes that differ by a factor of two:
# this much, and this share of its change from the one to the other.
_STRAY = 0.5


class PowerCurve:
    """The power at any sample size, simulated once on common random numbers."""

    def __init__(
        self,
        experiment: Experiment,
        threshold: float,
        most: int,
        n_jobs: int | None,
        progress: tqdm,
    ) -> None:
        self.experiment, self.threshold, self.most = experiment, threshold, most
        self._n_jobs, self._progress = n_jobs, progress
        share = experiment.priors(MOST_NOBS, 1).scale.share
        self.least = max(experiment.population.least_nobs, math.ceil(share))
        if most < self.least:
            raise ValueError(f"max_nobs must be at least {self.least} for this design, not {most}.")
        self.powers: dict[int, float] = {}
        self._margins: dict[int, np.ndarray] = {}  # each log Bayes factor less the threshold's
        self.masses: list[tuple[Mass, Mass]] = []

    def at(self, nobs: int) -> float:
        """Return the share of replicates that pass the threshold."""
        if nobs not in self.powers:
            margins = self._settled(nobs)
            unsettled = np.isnan(margins)
            masses = self.experiment.run(nobs, self._n_jobs, self._progress, unsettled)
            rows = self.experiment.rows
            factors = bayes_factors(*masses, rows.weights)
            if len(rows.hypotheses) == 1:
                log = factors["bf_complement"].log[:, 0]
            else:
                log = np.subtract(*factors["bf_unconstrained"].log.T)
            margins[unsettled] = log - math.log(self.threshold)
            self._margins[nobs], self.powers[nobs] = margins, float((margins > 0).mean())
            self.masses.append(masses)
        return self.powers[nobs]

    def _settled(self, nobs: int) -> np.ndarray:
        """Interpolate the margins that are clear at the sizes on both sides; NaN for the rest.

        On common random numbers a Bayes factor is smooth in the size, except in tiny samples.
        """
        low = max((size for size in self._margins if size < nobs), default=0)
        high = min((size for size in self._margins if size > nobs), default=math.inf)
        if low < 4 * self.least or high > 2 * low:
            return np.full(self.experiment.reps, np.nan)
        below, above = self._margins[low], self._margins[int(high)]
        stray = _STRAY * (math.log2(high / low) + np.abs(above - below))
        clear = (below * above > 0) & (np.minimum(np.abs(below), np.abs(above)) > stray)
        return np.where(clear, below + (above - below) * (nobs - low) / (high - low), np.nan)

    def first_reaching(self, power: float, step: float, lower: bool = False) -> int | None:
        """Return the least size with this power, to within `step` of it: from above, or below."""
        self.at(self.least)
        while max(self.powers.values()) < power:
            last = max(self.powers)
            if last == self.most:
                return None
            self.at(min(last * (2 if last < 1000 else 4), self.most))
        while True:
            high = min(nobs for nobs, reached in self.powers.items() if reached >= power)
            low = max((nobs for nobs in self.powers if nobs < high), default=high - 1)
            if high - low <= max(1, step * high):
                return low + 1 if lower else high
            self.at((low + high) // 2)
