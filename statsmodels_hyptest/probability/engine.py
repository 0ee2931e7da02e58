"""One function for every region: choose a method by the region's structure, and run it."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy import special
from tqdm import tqdm

from .. import geometry
from ..geometry import EVERYTHING, Form, Region, conjuncts
from .curved import curved_mass, looks_likely
from .distribution import Distribution, Mass
from .exact.line import mass_on_line
from .exact.plane import mass_on_plane
from .exact.triangle import mass_of_triangle
from .frame import Frame, few_directions, has_curves, restrict, whiten
from .logs import log_difference
from .plans import sampled_mass
from .strata import Tolerance
from .unions.split import split
from .work import MOST_WORK, Work

# Above this probability, integrating the complement beats subtracting from 1.
NEARLY_CERTAIN = math.log(0.8)
# The same where only the complement can be aimed at directly, as for what a set leaves uncovered.
NOT_RARE = math.log(0.3)
# An estimate that only shows the complement to be the better side needs no more than this error.
ROUGH = 0.1
# An estimate can reach 1 by chance, which must not ask for an error of 0.
MOST_CERTAIN = math.log(0.95)
# Guessing the better side evaluates each constraint, which beyond this many saves nothing.
MOST_GUESSED = 200
# From the fields of a complement's mass to those of the region's.
SWAPPED = [2, 3, 0, 1]


def integrate(
    region: Region,
    distribution: Distribution,
    *,
    rtol: float,
    rng: np.random.Generator,
    progress: tqdm | None = None,
    complement: bool = True,
) -> Mass:
    """Return the mass of `region` and of its complement under each distribution of a batch.

    Parameters
    ----------
    region : Region
        A region with an interior and an exterior, or `EVERYTHING`.
    distribution : Distribution
        The batch, over the k coefficients to which `region` refers by position.
    rtol : float
        The relative error aimed for. Work is bounded, so the one reported can be larger.
    rng : Generator
        The source of randomness.
    progress : tqdm, optional
        Is told of the points drawn.
    complement : bool
        Whether `rtol` bounds the sum of both errors, or only that of the region's own mass.
    """
    if region == EVERYTHING:
        zero = np.zeros(len(distribution.loc))
        return Mass(zero, zero, zero - np.inf, zero)
    # Logs of zero and ratios to zero are routine, and resolved where they arise.
    with np.errstate(all="ignore"):
        region, distribution = restrict(region, distribution)
        work = Work(rng, progress, MOST_WORK)
        if has_curves(region):
            frame = whiten(distribution, None)
            turned = looks_likely(region, frame, work) & complement
            return _from_sides(_curved, region, frame, turned, rtol, complement, work)
        basis = few_directions(region, distribution.loc.shape[1])
        dimension = len(basis or ())
        if dimension == 1 and (logs := mass_on_line(region, distribution)) is not None:
            return _exact(logs)
        frame = whiten(distribution, basis)
        if dimension == 2 and (found := mass_on_plane(region, frame, rtol)) is not None:
            return _exact(*found)
        if (logs := mass_of_triangle(region, frame)) is not None:
            return _exact(logs)
        turned = _looks_certain(region, frame) & complement
        return _from_sides(_either_side, region, frame, turned, rtol, complement, work)


def _from_sides(
    method: Callable[[Region, Frame, Tolerance, bool, Work], np.ndarray],
    region: Region,
    frame: Frame,
    turned: np.ndarray,
    rtol: float,
    complement: bool,
    work: Work,
) -> Mass:
    """Apply `method` to the region, or to its complement for the problems that are `turned`."""

    def tolerance(log: np.ndarray) -> np.ndarray:
        """Return the error of one side at which those of the sides needed add up to `rtol`."""
        return -rtol * np.expm1(np.minimum(log, MOST_CERTAIN if complement else -np.inf))

    mass = np.empty((4, len(frame.loc)))
    if not turned.all():
        mass[:, ~turned] = method(region, frame.take(~turned), tolerance, complement, work)
    if turned.any():
        outside = method(geometry.complement(region), frame.take(turned), tolerance, True, work)
        mass[:, turned] = outside[SWAPPED]
    return Mass(*mass)


def _curved(region: Region, frame: Frame, tolerance: Tolerance, _: bool, work: Work) -> np.ndarray:
    return _both_sides(*curved_mass(region, frame, tolerance, work))


def _exact(logs: np.ndarray, errors: np.ndarray | None = None) -> Mass:
    """Let the smaller side, which is the more accurate, fix the digits of the larger."""
    larger, other = logs > logs[::-1], np.exp(logs[::-1])
    np.log1p(-other, out=logs, where=larger)
    if errors is None:
        errors = np.zeros(logs.shape)
    else:
        errors = np.where(larger, errors[::-1] * other / (1 - other), errors)
    return Mass(logs[0], errors[0], logs[1], errors[1])


def _looks_certain(region: Region, frame: Frame) -> np.ndarray:
    """Guess where to begin with the complement: where single failures add up to little."""
    parts = conjuncts(region)
    constraints = [part for part in parts if isinstance(part, Form)]
    if len(constraints) < len(parts) or len(parts) > MOST_GUESSED or not frame.loc.any():
        return np.zeros(len(frame.loc), dtype=bool)
    # The centre, and one SD along each axis.
    x = np.concatenate([frame.loc[:, :, None], frame.loc[:, :, None] + frame.factor], axis=2)
    values = np.array([form.evaluate(x.transpose(1, 0, 2)) for form in constraints])
    z = values[:, :, 0] / np.sqrt(((values[:, :, 1:] - values[:, :, :1]) ** 2).sum(axis=2))
    return special.ndtr(-z).sum(axis=0) < -math.expm1(NEARLY_CERTAIN)


def _either_side(
    region: Region, frame: Frame, tolerance: Tolerance, complement: bool, work: Work
) -> np.ndarray:
    """Integrate the region or, where that is easier, its complement."""
    k = frame.loc.shape[1]
    inside = split(region, k)
    turn_above = NEARLY_CERTAIN
    if inside.has_open_unions and not split(geometry.complement(region), k).has_open_unions:
        turn_above = NOT_RARE

    def until_turning(log: np.ndarray) -> np.ndarray:
        return np.where(complement & (log > turn_above), ROUGH, tolerance(log))

    mass = _both_sides(*sampled_mass(inside, frame, until_turning, work))
    turned = (mass[0] > turn_above).nonzero()[0]
    if complement and len(turned):
        outside = split(geometry.complement(region), k)
        other = _both_sides(*sampled_mass(outside, frame.take(turned), tolerance, work))
        mass[:, turned] = other[SWAPPED]
    return mass


def _both_sides(log: np.ndarray, error: np.ndarray) -> np.ndarray:
    rest = log_difference(0.0, log)
    return np.array([log, error, rest, np.where(log > -np.inf, error * np.exp(log - rest), 0.0)])
