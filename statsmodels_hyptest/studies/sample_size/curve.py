"""The power of a design as a function of its sample size, and the search along it."""

from __future__ import annotations

import math

import numpy as np
from tqdm import tqdm

from ...inference import LogValue, bayes_factors
from ...probability import Mass, has_curves
from ..simulate.replicates import Experiment

# How far a replicate's log Bayes factor may stray between sizes that differ by a factor of two:
# this much, and this share of its change from the one to the other.
_STRAY = 0.5
# The ladder of sizes doubles up to here. Larger samples cost more, so it then quadruples.
_DOUBLING_ENDS = 1000
# A glance tests a few replicates only. This is the chance that it overlooks a lack of power.
_OVERSIGHT = 0.001
# A curved hypothesis is first counted in this many draws, and then in this many.
_ROUGH_DRAWS = 1000, 16_000
# Such a count settles a margin that is this many errors from 0.
_CLEAR = 2.5
# Bayes factors are not smooth in the size below this multiple of the smallest one.
_SMOOTH_FROM = 4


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
            margins = self._interpolated(nobs)
            unsettled = np.isnan(margins)
            margins[unsettled] = self._tested(self.experiment, nobs, unsettled)
            self._margins[nobs], self.powers[nobs] = margins, float((margins > 0).mean())
            self.untestable[nobs] = float(np.isnan(margins).mean())
        return self.powers[nobs]

    def size_for(self, power: float, width: float, lower: bool = False) -> int | None:
        """Return the size from which this power holds; None if even the largest falls short.

        Bisection narrows it down to a range of relative `width`, and returns the upper end, or the
        `lower`. The power can fall before it rises, so the ladder is searched from the top.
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
            glance = self.experiment._replace(reps=few)
            if (self._tested(glance, nobs, np.ones(few, bool)) > 0).all():
                self._ample.add(nobs)
            else:
                self.at(nobs)
        return self.powers.get(nobs, 1.0) < power

    def _tested(self, experiment: Experiment, nobs: int, wanted: np.ndarray) -> np.ndarray:
        """Return the margins of some replicates; NaN where one cannot be tested."""
        margins, is_open = np.full(len(wanted), np.nan), wanted.copy()
        pieces = [piece for row in experiment.rows.posterior_pieces for piece in row]
        if any(has_curves(piece.region) for piece in pieces):
            for draws in _ROUGH_DRAWS:
                margins[is_open] = self._counted(experiment, nobs, is_open, draws)
                is_open &= np.isnan(margins)
        masses = experiment.run(nobs, self._n_jobs, self._progress, is_open)
        margins[is_open] = self._margins_of(*masses).log
        if experiment is self.experiment:
            self.masses.append(masses)
        return margins[wanted]

    def _counted(
        self, experiment: Experiment, nobs: int, wanted: np.ndarray, draws: int
    ) -> np.ndarray:
        """Return the margins whose sign a count of a few draws shows, and NaN for the others.

        Curved regions are integrated one at a time, and slowly where the evidence is strong.
        """
        rough = experiment._replace(options=experiment.options._replace(draws=draws))
        fit, complexity = rough.run(nobs, self._n_jobs, self._progress, wanted)
        fields = np.array(fit)
        logs, errors = fields[::2], fields[1::2]  # views, of the region and of its complement
        # A posterior count of 0 is taken for one draw.
        is_zero = np.isinf(errors) & [not each.has_equalities for each in rough.rows.hypotheses]
        logs[is_zero], errors[is_zero] = -math.log(draws), 1.0
        margin, error = self._margins_of(Mass(*fields), complexity)
        # The truth may be far less, which must not move the margin towards the other side.
        logs[is_zero] *= 2
        is_safe = margin * (self._margins_of(Mass(*fields), complexity).log - margin) >= 0
        return np.where(is_safe & (np.abs(margin) > _CLEAR * error), margin, np.nan)

    def _margins_of(self, fit: Mass, complexity: Mass) -> LogValue:
        rows = self.experiment.rows
        factors = bayes_factors(fit, complexity, rows.weights)
        if len(rows.hypotheses) == 1:
            log, error = (each[:, 0] for each in factors["bf_complement"])
        else:
            logs, errors = factors["bf_unconstrained"]
            log, error = np.subtract(*logs.T), errors.sum(axis=1)
        return LogValue(log - math.log(self.threshold), error)

    def _interpolated(self, nobs: int) -> np.ndarray:
        """Interpolate the margins that are clear at the sizes on both sides; NaN for the rest.

        On common random numbers a Bayes factor is smooth in the size, except in tiny samples.
        """
        low = max((size for size in self._margins if size < nobs), default=0)
        high = min((size for size in self._margins if size > nobs), default=math.inf)
        is_smooth = self.experiment.population.is_smooth and low >= _SMOOTH_FROM * self.ladder[0]
        if not is_smooth or high > 2 * low:
            return np.full(self.experiment.reps, np.nan)
        below, above = self._margins[low], self._margins[int(high)]
        stray = _STRAY * (math.log2(high / low) + np.abs(above - below))
        clear = (below * above > 0) & (np.minimum(np.abs(below), np.abs(above)) > stray)
        return np.where(clear, below + (above - below) * (nobs - low) / (high - low), np.nan)
