"""Adding up the parts of an integral, and sampling more where the error comes from."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..geometry import Region, contains, forms
from .distribution import draw_factored
from .frame import Frame, nested_forms
from .logs import LOG_ZERO, log_sum
from .points import LONGEST_RUN
from .polyhedra.mixture import BLOCK, MIXTURE_NUMBERS, Mixture
from .unions.branches import Checks
from .work import NORMAL_COST, TERM_COST, Work

# Independent randomisations, whose spread gives the error.
RUNS = 16
# That spread is itself uncertain, and stopping once it is small favours underestimates.
CAUTION = 1.15
# A wide spread comes from a few runs and understates the rest: an error e counts as e + 4 e**2.
SKEW = 4
# Sobol points converge faster than independent ones, so a stratum grows by this power of what
# those would need. The limits keep a noisy spread from asking for a tiny or a huge round.
GROWTH_POWER, LEAST_GROWTH, MOST_GROWTH = 0.75, 1.4, 20.0
# Memory may shorten a run, but shorter ones than this lose much of their evenness.
SHORTEST_CAP = 256

# The error allowed at each estimate of the log mass.
Tolerance = Callable[[np.ndarray], np.ndarray]
# Points (k, n), and log weights (n,) that add up to an estimate.
Points = tuple[np.ndarray, np.ndarray]


class Round(NamedTuple):
    """What one round of sampling tells of a stratum, as logs with the problems on the first axis.

    Attributes
    ----------
    estimates : ndarray
        One for each of the `RUNS`.
    log_step : ndarray
        What one unseen point could change an estimate by.
    log_unsettled : ndarray or float
        A bound on the mass of cells whose fit did not settle, so that they were sampled badly.
    points : sequence of Points
        The points of all runs, if they were asked for.
    """

    estimates: np.ndarray
    log_step: np.ndarray
    log_unsettled: np.ndarray | float = -np.inf
    points: Sequence[Points] = ()


class Estimator(Protocol):
    """Estimates a stratum, which is a part of an integral, with runs of any power-of-two length.

    `cost` is the microseconds for one unit of one run's length, and `rounding` a relative error
    that sampling cannot cure.
    """

    first_length: int
    longest: int
    cost: float
    rounding: np.ndarray | float

    def sample(self, problems: np.ndarray, length: int) -> Round:
        """Return `RUNS` independent estimates for each of `problems`."""


def run_means(
    mixture: Mixture,
    checks: Checks,
    problems: np.ndarray,
    log_share: Callable[[slice], np.ndarray],
    length: int,
    work: Work,
) -> tuple[np.ndarray, list[Points]]:
    """Return logs (2, runs) of each run's mean weight and of one point's step in it, and points."""
    at_once = max(MIXTURE_NUMBERS // mixture.numbers(length), 1)
    means, points = np.empty((2, len(problems))), []
    for start in range(0, len(problems), at_once):
        part = slice(start, start + at_once)
        log_weight, x, cell = mixture.draw(problems[part], log_share(part), length, work.rng)
        means[:, part] = log_sum(log_weight.reshape(-1, length))
        if x is not None:
            log_weight += checks.log_share(x, mixture.branch[cell])
            means[0, part] = log_sum(log_weight.reshape(-1, length))
            points += checks.kept(x, log_weight - math.log(length * RUNS))
        work.charge(mixture.time(len(problems[part]), length), log_weight.size)
        work.charge(checks.overhead + checks.cost * log_weight.size)
    means[1] += math.log(mixture.unseen(length))
    return means - math.log(length), points


class Listed:
    """A stratum of cells that are all fitted once; `log_allocation` scales each branch's share."""

    def __init__(
        self, mixture: Mixture, checks: Checks, work: Work, log_allocation: np.ndarray | None = None
    ) -> None:
        self._mixture, self._checks, self._work = mixture, checks, work
        self._log_share = mixture.log_mass
        if log_allocation is not None:
            self._log_share = mixture.log_mass + log_allocation[mixture.branch]
        # A round has a fixed cost, which a large batch spreads thinly enough to start small.
        # So do points that are too large to be drawn all at once.
        batch, cells = mixture.log_mass.shape
        is_large = batch * RUNS * mixture.numbers(4 * BLOCK) > MIXTURE_NUMBERS
        blocks = 1 if batch > 4 else 2 if cells == 1 or is_large else 4
        self.first_length = blocks * BLOCK
        self.longest = LONGEST_RUN
        while self.longest > SHORTEST_CAP and mixture.numbers(self.longest) > MIXTURE_NUMBERS:
            self.longest //= 2
        self.rounding: np.ndarray | float = mixture.rounding
        self.cost = mixture.cost + checks.cost

    def sample(self, problems: np.ndarray, length: int) -> Round:
        """Return `RUNS` independent estimates for each of `problems`."""
        runs = problems.repeat(RUNS)
        means, points = run_means(
            self._mixture,
            self._checks,
            runs,
            lambda part: self._log_share[runs[part]],
            length,
            self._work,
        )
        estimates, steps = means.reshape(2, -1, RUNS)
        unsettled = self._mixture.log_unsettled[problems]
        return Round(estimates, log_sum(steps) - math.log(RUNS), unsettled, points)


class Counted:
    """The stratum of a whole branch for one problem, estimated by counting plain draws."""

    rounding: np.ndarray | float = 0.0
    first_length = longest = 1024

    def __init__(
        self, region: Region, place: int, frame: Frame, checks: Checks, work: Work
    ) -> None:
        self._region, self._place, self._frame = region, place, frame
        self._checks, self._work = checks, work
        terms = sum(len(form.linear + form.absolute) for form in nested_forms(forms(region)))
        self.cost = NORMAL_COST * frame.factor.shape[2] + TERM_COST * terms + checks.cost

    def sample(self, problems: np.ndarray, length: int) -> Round:
        """Return `RUNS` independent estimates for the one problem."""
        x = draw_factored(*self._frame, RUNS * length, self._work.rng).reshape(-1, RUNS, length)
        log_weight = self._checks.log_share(x, np.full(RUNS, self._place))
        log_weight[~contains(self._region, x)] = -np.inf
        self._work.charge(self.cost * log_weight.size, log_weight.size)
        points = self._checks.kept(x, log_weight - math.log(log_weight.size))
        return Round(log_sum(log_weight[None]) - math.log(length), np.zeros(1), points=points)


def add_up(
    strata: Sequence[Estimator], batch: int, tolerance: Tolerance, work: Work
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log of the sum of the strata, and its error, for each problem of a batch.

    Sampling goes on until the error is below ``tolerance(log)`` or the work is used up.
    """
    if not strata:
        return np.full(batch, -np.inf), np.full(batch, np.inf)
    sums = np.full((len(strata), batch, RUNS), -np.inf)
    steps = np.full((len(strata), batch), -np.inf)
    unsettled = steps.copy()
    drawn = np.zeros((len(strata), batch))
    active = np.arange(batch)
    lengths = [stratum.first_length for stratum in strata]
    while True:
        for place, (stratum, length) in enumerate(zip(strata, lengths, strict=True)):
            if length:
                estimates, log_step, log_unsettled, _ = stratum.sample(active, length)
                sums[place, active] = np.logaddexp(
                    sums[place, active], estimates + math.log(length)
                )
                steps[place, active] = log_step
                unsettled[place, active] = np.logaddexp(
                    unsettled[place, active], log_unsettled + math.log(length)
                )
                drawn[place, active] += length
        runs = sums - np.log(drawn)[:, :, None]
        log = log_sum(runs.transpose(1, 0, 2).reshape(batch, -1)) - math.log(RUNS)
        unit = np.maximum(log, LOG_ZERO)
        shares = np.exp(runs - unit[:, None])
        shares -= shares.sum(axis=2, keepdims=True) / RUNS
        variances = (shares * shares).sum(axis=2) * (CAUTION**2 / RUNS / (RUNS - 1))
        variances += np.exp(2 * np.minimum(steps - unit, 100)) / (RUNS * drawn) ** 2
        error = np.sqrt(variances.sum(axis=0))
        error *= 1 + SKEW * error
        allowed = tolerance(log)
        active = (error > allowed).nonzero()[0]
        if not len(active) or work.left <= 0:
            for stratum, own in zip(strata, runs, strict=True):
                error = np.hypot(error, stratum.rounding * np.exp(own[:, 0] - unit))
            # Unsettled cells may hold anything up to their bound, so past the total all is open.
            doubt = (np.exp(unsettled - unit) / drawn).sum(axis=0)
            is_known = (log > -np.inf) & (doubt < 1)
            return np.minimum(log, 0.0), np.where(is_known, np.hypot(error, doubt), np.inf)

        lengths = _next_lengths(
            strata, variances[:, active], drawn[:, active], allowed[active], work.left
        )


def _next_lengths(
    strata: Sequence[Estimator],
    variances: np.ndarray,
    drawn: np.ndarray,
    allowed: np.ndarray,
    work_left: float,
) -> list[int]:
    """Return each stratum's next length of run, or 0, by Neyman's allocation.

    `variances` and the lengths `drawn` so far have shape (strata, problems). All problems get the
    lengths that suit the median one.
    """
    costs = np.array([stratum.cost for stratum in strata])[:, None]
    spread = np.sqrt(variances * drawn)
    wanted = spread / np.sqrt(costs) * (spread * np.sqrt(costs)).sum(axis=0)
    growth = np.minimum(wanted / allowed**2 / drawn, MOST_GROWTH)
    growth = np.sort(growth, axis=1)[:, len(allowed) // 2]
    growth = np.where((growth > 1) | (growth == growth.max()), growth**GROWTH_POWER, 0.0)
    asked = (np.maximum(growth, LEAST_GROWTH) - 1) * drawn[:, 0] * (growth > 0)
    asked *= min(work_left / (RUNS * len(allowed) * (asked @ costs[:, 0])), 1.0)
    return [
        min(max(1 << round(math.log2(length)), stratum.first_length), stratum.longest)
        if length > 1
        else stratum.first_length * bool(length)
        for stratum, length in zip(strata, asked, strict=True)
    ]
