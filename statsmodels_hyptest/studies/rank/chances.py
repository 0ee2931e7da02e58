"""The chance that each of many coefficients is the largest, under a prior that is centred at 0.

One set of draws serves all of them. For coefficient i, a draw is moved along the regression line of
the others on it. On a stretch of that line i is the largest, and the probability of that stretch is
exact (conditional Monte Carlo). The chances add up to 1, and dividing by their sum removes the
noise that they share, which is most of it.
"""

from __future__ import annotations

import numpy as np
from scipy import special
from tqdm import tqdm

from ...probability import Distribution, draw

# With fewer coefficients, an integral for each is as quick.
FEWEST = 20
# The spread of this many rounds gives an error to within an eighth of itself.
_ROUNDS = 32
# The draws of a round fit the processor's cache.
_DRAWS = 512
# A coefficient that is left to an integral of its own costs as much as this many rounds.
_COST_ALONE = 8


def chances_of_largest(
    scale: np.ndarray, absolute: bool, rtol: float, rng: np.random.Generator, progress: tqdm
) -> np.ndarray:
    """Return the fields of a `Mass`, of shape (fields, k); NaN where `rtol` is not reached.

    The regions are cones, so the t and the normal with the `scale` matrix give the same.
    """
    k, scale = len(scale), scale / scale.max()
    normal = Distribution(np.zeros((1, k)), scale[None])
    rounds: list[np.ndarray] = []
    wanted = _ROUNDS
    with np.errstate(all="ignore"):
        while len(rounds) < wanted:
            for _ in range(wanted - len(rounds)):
                rounds.append(_mean_chances(draw(normal, _DRAWS, rng)[:, 0], scale, absolute))
                progress.update(_DRAWS)
            chance, error = _shares(np.array(rounds))
            # The error of the odds is what counts.
            needed = len(rounds) * (error / (1 - chance) / rtol) ** 2
            # Stop where further rounds would cost more than integrating the rest one by one.
            stops = np.append(0, np.sort(needed))
            costs = np.maximum(stops, len(rounds)) + _COST_ALONE * np.arange(k, -1, -1)
            wanted = int(np.ceil(stops[np.nanargmin(costs)]))
        fields = [np.log(chance), error, np.log1p(-chance), error * chance / (1 - chance)]
    return np.where(needed <= len(rounds), fields, np.nan)


def _mean_chances(draws: np.ndarray, scale: np.ndarray, absolute: bool) -> np.ndarray:
    """Return the mean probability of each coefficient's stretch on its line."""
    variances = scale.diagonal()[:, None]
    # Single precision halves the time, and its rounding is far below the error of the draws.
    draws, slopes = draws.astype(np.float32), (scale / variances).astype(np.float32)[:, :, None]
    # The mirror image of a draw has the same crossings, negated. Its stretch comes second.
    starts = np.full((2, *draws.shape), -np.inf, np.float32)
    ends = -starts
    for i, slope in enumerate(slopes):
        # With coefficient i at t, the others are at residuals + slope * t.
        residuals = draws - slope * draws[i]
        residuals[i] = np.nan
        for sign in (1, -1) if absolute else (1,):
            gains = 1 - sign * slope
            crossings = residuals * (sign / gains)
            if len(overtaking := np.flatnonzero(gains < 0)):
                ends[:, i] = np.fmin(ends[:, i], -_highest(crossings[overtaking])[::-1])
                crossings[overtaking] = np.nan
            starts[:, i] = np.fmax(starts[:, i], _highest(crossings))
    sd = np.sqrt(variances)
    return np.maximum(special.ndtr(-starts / sd) - special.ndtr(-ends / sd), 0).mean(axis=(0, 2))


def _highest(values: np.ndarray) -> np.ndarray:
    """Return the highest in each column, and the same for the negated values, skipping NaN."""
    return np.array([np.fmax.reduce(values), -np.fmin.reduce(values)])


def _shares(rounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's share of the total, and its relative standard error."""
    shares = rounds.sum(axis=0) / rounds.sum()
    residuals = rounds - shares * rounds.sum(axis=1, keepdims=True)
    return shares, residuals.std(axis=0, ddof=1) / rounds.mean(axis=0) / len(rounds) ** 0.5
