"""The strata of one problem: plain draws, or for each alternative a mixture and its gaps."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...geometry import AllOf, AnyOf, Region, conjuncts, is_empty, joined
from ..frame import Frame
from ..logs import effective_size
from ..strata import RUNS, Points, Round
from ..work import NORMAL_COST, Work
from .adaptation import adapted
from .depth import Depth
from .particles import Particles, ParticleSearch
from .proposal import even_points, squares, standard_points
from .tilting import best_tilt, squares_of

# Plain draws in each run that show whether a region is common.
PILOT_LENGTH = 64
# Above this probability, plain draws beat a mixture's, which cost several times as much.
COMMON = 0.04
# Each alternative takes a search of its own, of some 20 milliseconds.
MOST_ALTERNATIVES = 64
# A weight above this multiple of the mass marks a gap. Particles have about this relative variance.
GAP_WEIGHT = 2000
# A mixture wastes more points the more dimensions there are, so tilting may draw this many a
# dimension for each effective point. A pilot with runs of this length tells.
TILTED_WASTE, TILTED_PILOT = 4, 512
# The microseconds of the longest round, and the size of the largest arrays in it.
ROUND_COST, ROUND_NUMBERS = 4e4, 150_000

# Points (dimension, n) in a region, log weights that add up to an estimate in each run, and runs.
Sample = tuple[np.ndarray, np.ndarray, np.ndarray]


class PointSource(NamedTuple):
    """Gives a sample for any length of run, at `cost` microseconds a point.

    One point that has not been seen may have the weight ``exp(log_step)`` in a run of length 1.
    """

    sample: Callable[[int], Sample]
    cost: float
    first_length: int
    log_step: float = -np.inf
    holds_mass: bool = True


class CurvedStratum:
    """Estimates an alternative of a region, or a part of one, from a source of weighted points.

    A point that lies in several alternatives is shared equally among them (Owen, Maximov and
    Chertkov 2019); `rivals` are the others.
    """

    rounding: np.ndarray | float = 0.0

    def __init__(
        self, source: PointSource, depth: Depth, rivals: list[Depth], frame: Frame, work: Work
    ) -> None:
        self.source, self._depth, self._rivals = source, depth, rivals
        self._frame, self._work, self._log_step = frame, work, source.log_step
        size = len(depth.axes) if rivals else depth.dimension
        # About half of the points are inside, and only those are checked.
        self.cost = source.cost + sum(NORMAL_COST + rival.cost for rival in rivals) / 2
        self.first_length = source.first_length
        self.longest = max(_power_of_two(ROUND_COST / RUNS / self.cost), self.first_length)
        self._at_once = max(_power_of_two(ROUND_NUMBERS / RUNS / (size + 4)), self.first_length)

    def sample(self, problems: np.ndarray, length: int) -> Round:
        """Return `RUNS` independent estimates for the one problem."""
        parts = -(-length // self._at_once)
        length //= parts
        estimates = np.full(RUNS, -np.inf)
        for _ in range(parts):
            y, logs, runs = self.source.sample(length)
            if self._rivals:
                logs = logs + self._log_share(self._completed(y))
            top = logs.max(initial=-np.inf)
            self._log_step = max(self._log_step, top + math.log(length))
            sums = np.bincount(runs, np.exp(logs - top), RUNS)
            estimates = np.logaddexp(estimates, np.log(sums) + top)
            self._work.charge((self.cost - self.source.cost) * RUNS * length)
        return Round(estimates[None] - math.log(parts), np.array([self._log_step]))

    def points(self) -> Points:
        """Return a round of coefficient vectors, with weights that add up to an estimate."""
        y, logs, _ = self.source.sample(min(self.longest, self._at_once))
        # Particles that no move has parted become one point.
        _, distinct, copies = np.unique(y[0], return_index=True, return_inverse=True)
        top = logs.max(initial=-np.inf)
        logs = np.log(np.bincount(copies, np.exp(logs - top))) + top
        z = self._completed(y[:, distinct])
        x = self._frame.loc.T + self._frame.factor[0] @ z
        return x, logs + self._log_share(z) - math.log(RUNS)

    def _completed(self, y: np.ndarray) -> np.ndarray:
        """Return z, with the directions that `y` leaves open drawn from their conditional."""
        axes, df = self._depth.axes, self._frame.df
        free = standard_points(len(axes), y.shape[1], df and df + len(y), self._work.rng)
        if df is not None:
            free *= np.sqrt((df + squares(y)) / (df + len(y)))
        return free + axes @ (y - axes.T @ free)

    def _log_share(self, z: np.ndarray) -> np.ndarray:
        return -np.log1p(sum(rival(rival.axes.T @ z) > 0 for rival in self._rivals))


def _power_of_two(number: float) -> int:
    return 2 ** max(round(math.log2(number)), 0)


def strata_of(region: Region, frame: Frame, work: Work, crowd: int = 1) -> list[CurvedStratum]:
    """Return the strata of one problem; none if no point of the region is found.

    Each mixture is fitted to `crowd` times the usual number of particles.
    """
    whole = Depth(region, frame.loc[0], frame.factor[0])
    plain = plain_draws(whole, frame.df, work)
    if pilot_share(plain) > COMMON:
        return [CurvedStratum(plain, whole, [], frame, work)]
    depths = [Depth(each, frame.loc[0], frame.factor[0]) for each in alternatives(region)]
    strata = []
    for depth in depths:
        # An alternative that was never searched might hold most of the mass.
        if work.left <= 0:
            return []
        rivals = [each for each in depths if each is not depth]
        sources = _tilted(depth, frame, work) or _mixture_and_gaps(depth, frame.df, work, crowd)
        strata += [CurvedStratum(source, depth, rivals, frame, work) for source in sources]
    return strata


def alternatives(region: Region) -> list[Region]:
    """Return regions, not known to be empty, whose union is `region`; few of them hold unions."""
    finished: list[Region] = []
    waiting = [region]
    while waiting:
        parts = conjuncts(waiting.pop(0))
        union = next((part for part in parts if isinstance(part, AnyOf)), None)
        if union is None or len(finished) + len(waiting) + len(union.parts) > MOST_ALTERNATIVES:
            finished.append(joined(AllOf, parts))
        else:
            rest = [part for part in parts if part is not union]
            opened = (joined(AllOf, [*rest, choice]) for choice in union.parts)
            waiting += [each for each in opened if not is_empty(each)]
    return finished


def plain_draws(depth: Depth, df: float | None, work: Work) -> PointSource:
    """Return the source that draws from the distribution itself."""
    cost = depth.cost + NORMAL_COST * (depth.dimension + 2)

    def sample(length: int) -> Sample:
        y = even_points(depth.dimension, length, df, work.rng)
        inside = np.flatnonzero(depth(y) > 0)
        work.charge(cost * RUNS * length, RUNS * length)
        return y[:, inside], np.full(len(inside), -math.log(length)), inside // length

    return PointSource(sample, cost, PILOT_LENGTH)


def pilot_share(plain: PointSource) -> float:
    """Return the share of a few plain draws that lie in the region."""
    return len(plain.sample(PILOT_LENGTH)[1]) / (RUNS * PILOT_LENGTH)


def _tilted(depth: Depth, frame: Frame, work: Work) -> list[PointSource]:
    """Return the source of a region that compares sizes, where it beats a mixture."""
    sizes = squares_of(depth.region, frame.loc[0], frame.factor[0] @ depth.axes, frame.df)
    if sizes is None:
        return []
    tilt, cost = best_tilt(sizes), depth.cost + NORMAL_COST * (depth.dimension + 2)

    def sample(length: int) -> Sample:
        y, logs = tilt.draw(RUNS * length, work.rng)
        inside = np.flatnonzero(logs > -np.inf)
        work.charge(cost * RUNS * length, RUNS * length)
        return y[:, inside], logs[inside] - math.log(length), inside % RUNS

    logs = np.append(sample(TILTED_PILOT)[1], -np.inf)
    effective = effective_size(logs)
    is_better = effective * TILTED_WASTE * depth.dimension > RUNS * TILTED_PILOT
    return [PointSource(sample, cost, PILOT_LENGTH, tilt.log_bound)] if is_better else []


def _mixture_and_gaps(depth: Depth, df: float | None, work: Work, crowd: int) -> list[PointSource]:
    """Return the sources of a rare region, which divide each point's weight at a cap."""
    search, before = ParticleSearch(depth, df, work), work.left
    first = search.population(crowd * search.length)
    if first.log_mass == -np.inf:
        return []
    particle_cost = (before - work.left) / len(first.log_weights)
    proposal, log_mass = adapted(depth, df, first, work)
    cap = np.inf if first.lags(log_mass) else max(first.log_mass, log_mass) + math.log(GAP_WEIGHT)
    cost = proposal.cost + depth.cost

    def below_cap(length: int) -> Sample:
        y = proposal.draw(RUNS * length, work.rng)
        inside = np.flatnonzero(depth(y) > 0)
        work.charge(cost * RUNS * length, RUNS * length)
        logs = np.minimum(proposal.log_weights(y[:, inside], df), cap)
        return y[:, inside], logs - math.log(length), inside % RUNS

    def in_gaps(population: Particles) -> Sample:
        y, logs = population
        excess = proposal.log_weights(y, df) - cap
        inside = np.flatnonzero((excess > 0) & (logs > -np.inf))
        logs = logs[inside] + np.log(-np.expm1(-excess[inside]))
        return y[:, inside], logs, inside // (y.shape[1] // RUNS)

    # The mixture was fitted to the first particles, so only others can show what it lacks.
    found = in_gaps(search.population(search.length))
    unused = [found]

    def above_cap(length: int) -> Sample:
        return unused.pop() if unused else in_gaps(search.population(length))

    mixture = PointSource(below_cap, cost, 4 * PILOT_LENGTH)
    holds_mass = len(found[1]) > 0
    gaps = PointSource(above_cap, particle_cost, search.length, first.log_mass, holds_mass)
    return [mixture, gaps] if cap < np.inf else [mixture]
