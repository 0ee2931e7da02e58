"""The figures as they are reported: with bounds where a curved region is too rare to be sure of.

The *side* of a figure is 0 for an estimate, -1 if the truth lies below it and 1 if above.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Piece
from ..priors.prior import RowPriors
from ..probability import Distribution, Mass, condition, has_curves
from .factors import LogValue, bayes_factors, model_probabilities
from .rows import Rows

# The error of a curved region is checked down to this probability, on either side.
FLOOR = math.log(1e-12)
# A row with a smaller share leaves the printed digits of the others' shares alone.
_NEGLIGIBLE = math.log(1e-5)
# With this error, not even the first digit of a number counts as sure.
_GUESS_ERROR = 1.0


class Reported(NamedTuple):
    """Logs, their errors and their sides."""

    log: np.ndarray
    error: np.ndarray
    side: np.ndarray

    def at(self, *index: Any) -> Any:
        """Return some of the figures, or one."""
        return Reported(*(field[index] for field in self))


def floors_of(rows: Rows, posterior: Distribution, prior: RowPriors) -> np.ndarray:
    """Return the least log fit and complexity that count as estimates, shape (2, batch, rows)."""
    floors = np.full((2, len(posterior.loc), len(rows.labels)), -np.inf)
    for row, (pieces, limit) in enumerate(
        zip(rows.posterior_pieces, rows.prior_pieces, strict=True)
    ):
        floors[:, :, row] = _floor(pieces, posterior), _floor(limit, prior.of_row(row))
    if rows.mirrored is not None:
        floors[:, :, -1] = floors[:, :, rows.mirrored]
    return floors


def _floor(pieces: Sequence[Piece], under: Distribution) -> np.ndarray:
    if not any(has_curves(piece.region) for piece in pieces):
        return np.full(len(under.loc), -np.inf)
    densities = [condition(under, each.equalities)[0] for each in pieces if each.equalities]
    return FLOOR + np.logaddexp.reduce(densities or np.zeros((1, len(under.loc))))


def floored(log: np.ndarray, error: np.ndarray, floor: np.ndarray | float) -> Reported:
    """Replace each estimate that is clearly below its floor by that bound."""
    with np.errstate(invalid="ignore"):
        is_below = log + 2 * error < floor
    return Reported(np.where(is_below, floor, log), np.where(is_below, 0.0, error), -1 * is_below)


def reported_figures(
    masses: Sequence[Mass], floors: np.ndarray, weights: Sequence[float]
) -> dict[str, Reported]:
    """Return the columns of `bayes_factors`, as bounds where a mass is below its floor."""
    (fit, unfit), (complexity, rest) = (
        (floored(*mass[:2], floor), floored(*mass[2:], np.minimum(floor, FLOOR)))
        for mass, floor in zip(masses, floors, strict=True)
    )
    found = bayes_factors(Mass(*fit[:2], *unfit[:2]), Mass(*complexity[:2], *rest[:2]), weights)
    guess = bayes_factors(masses[0], masses[1], weights)
    sides = [fit.side, -complexity.side]
    factor = sided(found["bf_unconstrained"], sides, guess["bf_unconstrained"])
    odds = [fit.side, -unfit.side, -complexity.side, rest.side]
    return {
        "fit": fit,
        "fit_complement": unfit,
        "complexity": complexity,
        "bf_unconstrained": factor,
        "bf_complement": sided(found["bf_complement"], odds, guess["bf_complement"]),
        "pmp": reported_shares(factor, weights, guess["pmp"]),
    }


def reported_shares(factors: Reported, weights: Sequence[float], guess: LogValue) -> Reported:
    """Return the model probabilities that follow from Bayes factors of shape (batch, rows)."""
    shares = model_probabilities(LogValue(*factors[:2]), np.array(weights))
    own = factors.side * (np.array(weights) > 0)
    rising, falling = own > 0, (own < 0) & (shares.log > _NEGLIGIBLE)
    others = [np.sign(each.sum(axis=1, keepdims=True) - each) for each in (rising, falling)]
    return sided(shares, [own, -others[0], others[1]], guess)


def sided(figure: LogValue, sides: Sequence[np.ndarray], guess: LogValue) -> Reported:
    """Return a figure that rises with several others, which have these sides.

    Where those disagree it has no bound, and `guess` stands in with a wide error.
    """
    low, high = np.min(sides, axis=0), np.max(sides, axis=0)
    log, error = np.where(low * high < 0, (guess.log, guess.error + _GUESS_ERROR), figure)
    return Reported(log, error, np.sign(low + high))
