"""Draws given the pieces of a row, which may lie on equalities."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from ...geometry import Form, Piece, Region, contains
from ..distribution import Distribution, affine_rows, condition, draw
from ..engine import integrate
from ..frame import has_curves
from ..plans import weighted_points
from ..points import systematic
from ..work import MOST_WORK, NUMBERS_AT_ONCE, Work
from .thinning import WeightedDraws, thinned

# Rejection is quicker where a pilot of plain draws finds more than this share inside.
PILOT, COMMON = 1024, 0.1
# The bound on work is for this many draws, and grows in proportion beyond them.
USUAL_SIZE = 100_000
# An error in the shares of two pieces moves a mean by at most half as many SDs.
SHARE_RTOL = 0.005


def draws_given(
    pieces: Sequence[Piece],
    distribution: Distribution,
    size: int,
    unevenness: float,
    rng: np.random.Generator,
    progress: tqdm | None = None,
    *,
    for_means: bool = False,
) -> WeightedDraws | None:
    """Return `size` draws from a batch of one, given disjoint pieces; None if too few are found.

    Parameters
    ----------
    unevenness : float
        How much the weights may differ, as `WeightedDraws` measures it. Work is bounded, so they
        can differ more.
    for_means : bool
        Whether the draws need only give means as good as `size` independent ones. Plain draws then
        come in mirrored pairs, and half as many of a flat region's evenly spread points will do.
    """
    work = Work(rng, progress, MOST_WORK * max(size / USUAL_SIZE, 1))
    found = []
    with np.errstate(all="ignore"):
        counts = _counts(pieces, distribution, size, rng)
        if counts is None:
            return None
        for (equalities, region), count in zip(pieces, counts, strict=True):
            if not count:
                continue
            given = condition(distribution, equalities)[1] if equalities else distribution
            own = _in_region(region, given, count, unevenness, for_means, work.fresh(work.left))
            if own is None:
                return None
            found.append((_onto(equalities, own.x, distribution), own.weights * (count / size)))
    return WeightedDraws(*map(np.hstack, zip(*found, strict=True)))


def _counts(
    pieces: Sequence[Piece], distribution: Distribution, size: int, rng: np.random.Generator
) -> np.ndarray | None:
    """Divide the draws among the pieces by their masses, if those are known."""
    if len(pieces) == 1:
        return np.array([size])
    logs = np.empty(len(pieces))
    for place, (equalities, region) in enumerate(pieces):
        log_density, given = condition(distribution, equalities)
        mass = integrate(region, given, rtol=SHARE_RTOL, rng=rng, complement=False)
        logs[place] = log_density[0] + mass.log[0]
    if not np.isfinite(logs.max()):
        return None
    picks = systematic(np.exp(logs - logs.max())[None], size, rng)
    return np.bincount(picks[0], minlength=len(pieces))


def _in_region(
    region: Region, given: Distribution, size: int, unevenness: float, for_means: bool, work: Work
) -> WeightedDraws | None:
    def accepted(count: int) -> np.ndarray:
        x = draw(given, count // 2 if for_means else count, work.rng)[:, 0]
        if for_means:
            x = np.stack([x, 2 * given.loc.T - x], axis=2).reshape(len(x), -1)
        return x.compress(contains(region, x), axis=1)

    share = accepted(PILOT).shape[1] / PILOT
    saving = 2 if for_means and not has_curves(region) else 1
    if share < COMMON * saving:
        return thinned(weighted_points(region, given, work), -(-size // saving), unevenness, work)
    blocks, missing = [], size
    while missing:
        count = min(int(missing / share), NUMBERS_AT_ONCE // given.loc.size) + PILOT
        blocks.append(accepted(count)[:, :missing])
        missing -= blocks[-1].shape[1]
    return WeightedDraws(np.hstack(blocks), np.full(size, 1 / size))


def _onto(equalities: Sequence[Form], x: np.ndarray, distribution: Distribution) -> np.ndarray:
    """Take out the 1e-8 or so by which the root of a singular scale misses the equalities."""
    if not equalities:
        return x
    rows = affine_rows(equalities, len(x))
    sd = np.sqrt(np.abs(distribution.scale[0].diagonal()))
    correction = sd[:, None] * np.linalg.pinv(rows[:, :-1] * sd)
    x = x - correction @ (rows[:, :-1] @ x + rows[:, -1:])
    for form in equalities:
        if len(form.linear) == 1:  # So that a = 0 gives 0, not 1e-25.
            ((position, weight),) = form.linear
            x[position] = 0.0 - form.constant / weight
    return x
