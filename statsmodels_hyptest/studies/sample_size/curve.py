"""The power of a design as a function of its sample size, and the search along it."""

from __future__ import annotations

import math

import numpy as np
from tqdm import tqdm

from ...inference import bayes_factors
from ...probability import Mass
from ..simulate.replicates import Experiment

# How far a replicate's log Bayes factor may stray between sizes that differ by a factor of two:
# this much, and this share of its change from the one to the other.
_STRAY = 0.5
# The ladder of sizes doubles up to here. Larger samples cost more, so it then quadruples.
_DOUBLING_ENDS = 1000
# The chance that a glance at a few replicates overlooks a size with too little power.
_OVERSIGHT = 0.001


class PowerCurve:
    """The power at any sample size, simulated as a search asks for it.

    Attributes
    ----------
    ladder : list of int
        Sizes from the least that can be tested to the largest that may be tried.
    powers, untestable : dict
        By size, the shares of replicates that pass the threshold and that cannot be tested.
    masses : list
        The fits and complexities behind `powers`.
    """

    def __init__(
        self,
        experiment: Experiment,
        threshold: float,
        most: int,
        n_jobs: int | None,
        progress: tqdm,
    ) -> None:
        self.experiment, self.threshold = experiment, threshold
        self._n_jobs, self._progress = n_jobs, progress
        self._step = step = experiment.population.step
        least = step * math.ceil(experiment.least_nobs / step)
        if most < least:
            raise ValueError(f"max_nobs must be at least {least} for this design, not {most}.")
        self.ladder = [least]
        while (last := self.ladder[-1]) + step <= most:
            self.ladder.append(min(last * (2 if last < _DOUBLING_ENDS else 4), most - most % step))
        self.powers: dict[int, float] = {}
        self.untestable: dict[int, float] = {}
        self.masses: list[tuple[Mass, Mass]] = []
        self._margins: dict[int, np.ndarray] = {}  # each log Bayes factor less the threshold's
        self._ample: set[int] = set()  # sizes at which a glance showed power to spare

    def at(self, nobs: int) -> float:
        """Return the share of replicates that pass the threshold."""
        if nobs not in self.powers:
            margins = self._settled(nobs)
            unsettled = np.isnan(margins)
            masses = self.experiment.run(nobs, self._n_jobs, self._progress, unsettled)
            margins[unsettled] = self._margins_of(masses)
            self._margins[nobs], self.powers[nobs] = margins, float((margins > 0).mean())
            self.untestable[nobs] = float(np.isnan(margins).mean())
            self.masses.append(masses)
        return self.powers[nobs]

    def size_for(self, power: float, width: float, lower: bool = False) -> int | None:
        """Return the size from which this power holds, to a relative `width`: from above, or below.

        The power can fall before it rises, so the ladder is searched from the top.
        """
        while True:
            floor = next((n for n in reversed(self.ladder) if self._is_short(n, power)), 0)
            if floor == self.ladder[-1]:
                return None
            ceiling = next(nobs for nobs in self.ladder if nobs > floor)
            if self.at(ceiling) < power:  # The glance was wrong.
                continue
            if not floor:
                return ceiling
            # Of all places to part the sizes, this one is contradicted least by their noise.
            sizes = sorted(nobs for nobs in self.powers if floor <= nobs <= ceiling)
            last_short = int(np.cumsum([self.powers[nobs] - power for nobs in sizes[:-1]]).argmin())
            low, high = sizes[last_short : last_short + 2]
            if high - low <= max(self._step, width * high):
                return low + self._step if lower else high
            self.at((low + high) // (2 * self._step) * self._step)

    def _is_short(self, nobs: int, power: float) -> bool:
        """Tell whether a size has less power, by a glance at a few replicates if they all pass."""
        if nobs not in self.powers and nobs not in self._ample:
            few = min(math.ceil(math.log(_OVERSIGHT, power)), self.experiment.reps)
            masses = self.experiment._replace(reps=few).run(nobs, self._n_jobs, self._progress)
            if (self._margins_of(masses) > 0).all():
                self._ample.add(nobs)
            else:
                self.at(nobs)
        return self.powers.get(nobs, 1.0) < power

    def _margins_of(self, masses: tuple[Mass, Mass]) -> np.ndarray:
        rows = self.experiment.rows
        factors = bayes_factors(*masses, rows.weights)
        if len(rows.hypotheses) == 1:
            return factors["bf_complement"].log[:, 0] - math.log(self.threshold)
        return np.subtract(*factors["bf_unconstrained"].log.T) - math.log(self.threshold)

    def _settled(self, nobs: int) -> np.ndarray:
        """Interpolate the margins that are clear at the sizes on both sides; NaN for the rest.

        On common random numbers a Bayes factor is smooth in the size, except in tiny samples.
        """
        low = max((size for size in self._margins if size < nobs), default=0)
        high = min((size for size in self._margins if size > nobs), default=math.inf)
        if not self.experiment.population.is_smooth or low < 4 * self.ladder[0] or high > 2 * low:
            return np.full(self.experiment.reps, np.nan)
        below, above = self._margins[low], self._margins[int(high)]
        stray = _STRAY * (math.log2(high / low) + np.abs(above - below))
        clear = (below * above > 0) & (np.minimum(np.abs(below), np.abs(above)) > stray)
        return np.where(clear, below + (above - below) * (nobs - low) / (high - low), np.nan)
