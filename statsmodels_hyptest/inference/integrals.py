"""The mass of one row, whose pieces may lie on equalities."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from ..geometry import EVERYTHING, Piece, Region
from ..probability import Distribution, Mass, condition, count, integrate
from .factors import LogValue


def integrated(
    pieces: Sequence[Piece],
    distribution: Distribution,
    rtol: float,
    rng: np.random.Generator,
    progress: tqdm | None,
) -> Mass:
    """Return the mass of a row to within `rtol`, with shape (batch,)."""
    if not pieces[0].equalities:
        return integrate(pieces[0].region, distribution, rtol=rtol, rng=rng, progress=progress)
    terms = []
    for equalities, region in pieces:
        log_density, given = condition(distribution, equalities)
        mass = integrate(region, given, rtol=rtol, rng=rng, progress=progress, complement=False)
        terms.append(LogValue(log_density + mass.log, mass.error))
    return _density(terms)


def counted(
    rows: Sequence[tuple[Piece, ...]],
    under: Sequence[Distribution],
    draws: int,
    rng: np.random.Generator,
    progress: tqdm | None,
) -> list[Mass]:
    """Count each row in draws given its equalities; rows with one distribution share them."""

    def masses(regions: Sequence[Region], of: Distribution) -> list[Mass]:
        open_ = [region for region in regions if region != EVERYTHING]
        found = iter(count(open_, of, draws=draws, rng=rng, progress=progress) if open_ else ())
        zeros = np.zeros(len(of.loc))
        certain = Mass(zeros, zeros, zeros - np.inf, zeros)
        return [certain if region == EVERYTHING else next(found) for region in regions]

    def term(piece: Piece, distribution: Distribution) -> LogValue:
        log_density, given = condition(distribution, piece.equalities)
        (mass,) = masses([piece.region], given)
        return LogValue(log_density + mass.log, mass.error)

    sharing: dict[bytes, list[int]] = {}
    for row, (pieces, distribution) in enumerate(zip(rows, under, strict=True)):
        if not pieces[0].equalities:
            sharing.setdefault(distribution.loc.tobytes(), []).append(row)
    solid: dict[int, Mass] = {}
    for members in sharing.values():
        found = masses([rows[row][0].region for row in members], under[members[0]])
        solid.update(zip(members, found, strict=True))
    return [
        solid.get(row) or _density([term(piece, under[row]) for piece in pieces])
        for row, pieces in enumerate(rows)
    ]


def _density(terms: Sequence[LogValue]) -> Mass:
    """Add the pieces of a hypothesis with equalities, which is false with probability 1."""
    total = terms[0]
    if len(terms) > 1:
        logs, errors = np.array(terms).swapaxes(0, 1)
        # A piece in which no draw fell adds nothing.
        with np.errstate(invalid="ignore", under="ignore"):
            log = np.logaddexp.reduce(logs, axis=0)
            error = np.sqrt(np.nansum((np.exp(logs - log) * errors) ** 2, axis=0))
        total = LogValue(log, np.where(np.isfinite(log), error, np.inf))
    zeros = np.zeros_like(total.log)
    return Mass(*total, zeros, zeros)
