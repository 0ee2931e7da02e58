"""The masses of orders in which some predictors have several coordinates.

Their regions are curved, and a ranking needs many of them, so two quick sources of weighted
points are tried before `integrate`. Tilting suits few predictors, however many coordinates they
have. A flat region that encloses the curved one suits many single coefficients.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special
from tqdm import tqdm

from ...geometry import Region
from ...inference.bounds import FLOOR
from ...probability import Distribution, Mass, integrate, square_root, weighted_points
from ...probability.curved.tilting import Squares, best_tilt
from ...probability.work import MOST_WORK, Work
from .contest import Contest, Statement, chain, each_first, largest

# Where a source would need more points than these, the next is tried. Tilting gets a second turn.
_MOST_POINTS = 200_000, 500_000, 3_000_000
# Tilted points in a round: enough to spread its fixed cost.
_ROUND = 4096
# A mass that the summary gives only as a bound needs no smaller error than this.
_FAR_ERROR = 0.2
# Up to this probability, the complement's error is at most a quarter of the order's own.
_RARE = 0.2


class SizeIntegrals(NamedTuple):
    """Integrates hypotheses on a contest's predictors under one distribution."""

    contest: Contest
    distribution: Distribution
    rtol: float
    rng: np.random.Generator
    progress: tqdm

    def each_largest(self, among: Sequence[int]) -> Mass:
        """Return, for each of some predictors, the mass in which it is the largest of them."""
        finer = self._replace(rtol=self.rtol / 2**0.5)
        logs, errors = np.transpose([finer._log_mass(largest, each) for each in each_first(among)])
        # The masses add up to 1, so the others' give each one's complement, however small.
        others = np.where(np.eye(len(logs)), -np.inf, logs)
        with np.errstate(all="ignore"):
            rest, total = special.logsumexp(others, axis=1), special.logsumexp(logs)
            spread = np.sqrt(np.nansum((np.exp(others - rest[:, None]) * errors) ** 2, axis=1))
            odds_error, logs, rest = np.hypot(errors, spread), logs - total, rest - total
            return Mass(logs, odds_error * np.exp(rest), rest, odds_error * np.exp(logs))

    def of_order(self, order: Sequence[int]) -> np.ndarray:
        """Return the fields of the `Mass` of one order."""
        log, error = self._replace(rtol=self.rtol * (1 - _RARE))._log_mass(chain, order)
        if log > np.log(_RARE):
            return self._integrated(_region(chain, self.contest, order), complement=True)
        rest = np.log1p(-np.exp(log))
        return np.array([log, error, rest, error * np.exp(log - rest)])

    def _log_mass(self, state: Statement, order: Sequence[int]) -> tuple[float, float]:
        """Return the log mass of what `state` says of an order, and its error."""
        blocks = [self.contest.predictors[each].positions for each in order]
        at = np.concatenate(blocks)
        used = self.distribution.marginal(at)
        # `owns @ x**2` are the squared sizes, and the hypothesis is `signs @ x**2 > 0`.
        owns = np.eye(len(blocks)).repeat(list(map(len, blocks)), axis=1)
        signs = (owns[:1] if state is largest else owns[:-1]) - owns[1:]

        # The same statement on these coordinates is a flat region that encloses the curved one.
        if state is chain:
            flat = [int(own.argmax()) for own in owns if own.sum() == 1]
        else:  # A coefficient that exceeds a size exceeds each of its coordinates.
            flat = list(range(len(at))) if len(blocks[0]) == 1 else []
        singles = Contest.of_blocks([[each] for each in flat], absolute=True)
        tilt = best_tilt(Squares(signs, used.loc[0], square_root(used.scale)[0], used.df))

        def tilted() -> Iterator[np.ndarray]:
            while True:
                yield tilt.draw(_ROUND, self.rng)[1] - np.log(_ROUND)

        def enclosed() -> Iterator[np.ndarray]:
            if len(flat) > 1:
                enclosure = _region(state, singles, range(len(flat)))
                for x, logs in weighted_points(enclosure, used, Work(self.rng, None, MOST_WORK)):
                    yield np.where((signs @ x**2 > 0).all(axis=0), logs, -np.inf)

        for source, most in zip([tilted, enclosed, tilted], _MOST_POINTS, strict=True):
            if found := self._summed(source(), most):
                return found
        log, error, *_ = self._integrated(_region(state, self.contest, order), complement=False)
        return log, error

    def _summed(self, log_weights: Iterable[np.ndarray], most: int) -> tuple[float, float] | None:
        """Return the log mass and its error, or None once it seems to need over `most` points."""
        log_total = log_squares = -np.inf
        drawn = 0
        with np.errstate(all="ignore"):
            for rounds, logs in enumerate(log_weights, start=1):
                drawn += len(logs)
                self.progress.update(len(logs))
                inside = logs[logs > -np.inf]
                log_total = np.logaddexp.reduce(inside, initial=log_total)
                log_squares = np.logaddexp.reduce(2 * inside, initial=log_squares)
                # The squared weights bound the variance. With no point inside, it is that of one.
                error = np.fmin(np.exp(log_squares / 2 - log_total), 1.0)
                log = log_total - np.log(rounds)
                if error <= self.rtol:
                    return log, error
                if drawn * error**2 <= most * self.rtol**2:
                    continue
                # So far out the summary gives a bound, and `integrate` would do no better.
                is_far = most == _MOST_POINTS[-1] and -np.inf < log < 2 * FLOOR
                if is_far and error < _FAR_ERROR:
                    return log, error
                if not is_far or drawn > most:
                    break
        return None

    def _integrated(self, region: Region, complement: bool) -> np.ndarray:
        return np.ravel(
            integrate(
                region,
                self.distribution,
                rtol=self.rtol,
                complement=complement,
                rng=self.rng,
                progress=self.progress,
            )
        )


def _region(state: Statement, contest: Contest, order: Sequence[int]) -> Region:
    return state("", contest.in_order(order)).pieces[0].region
