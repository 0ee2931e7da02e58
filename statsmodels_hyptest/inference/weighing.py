"""The numeric core: fits, complexities and Bayes factors for a batch of posteriors.

Every array has shape (batch, rows), and every error is the standard error of a log.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..errors import AccuracyWarning
from ..geometry.regions import EVERYTHING, Piece, Region
from ..options import Options
from ..probability import Distribution, Mass, condition, count, integrate
from .comparison import Comparison

# The first of the two integrals is the cheaper one, so it gets the smaller part of rtol.
_FIRST_SHARE = 0.6


class Figure(NamedTuple):
    """The natural log of a quantity, and the standard error of that log."""

    log: np.ndarray
    error: np.ndarray


def weigh(
    comparison: Comparison,
    posterior: Distribution,
    prior: Distribution,
    options: Options,
    rng: np.random.Generator,
    progress: tqdm | None = None,
    fit: Mass | None = None,
) -> tuple[Mass, Mass]:
    """Return the fit and the complexity of every row; a known `fit` is reused.

    Whichever comes second gets the part of ``options.rtol`` that the first has left.
    """

    def masses(rows: Sequence[tuple[Piece, ...]], of: Distribution, first: Mass | None) -> Mass:
        if options.draws is not None:
            found = _counted(rows, of, options.draws, rng, progress)
        else:
            spent = [np.inf] * len(rows) if first is None else _odds_error(first).max(axis=0)
            found = [
                _integrated(pieces, of, _left_of(options.rtol, float(error)), rng, progress)
                for pieces, error in zip(rows, spent, strict=False)
            ]
        if comparison.mirrored is not None:
            own = found[comparison.mirrored]
            found.append(Mass(own.log_complement, own.complement_error, own.log, own.error))
        return Mass(*np.array(found).transpose(1, 2, 0))

    # Data pin down the signs under abs, which the prior leaves open; otherwise the prior is easier.
    if fit is None and any(c.form.absolute for h in comparison.hypotheses for c in h.constraints):
        fit = masses(comparison.posterior_rows, posterior, None)
    complexity = masses(comparison.prior_rows, prior, fit)
    if fit is None:
        fit = masses(comparison.posterior_rows, posterior, complexity)
    return fit, complexity


def tabulate(fit: Mass, complexity: Mass, weights: Sequence[float]) -> dict[str, Figure]:
    """Return the six columns of a test by name. A ratio with a zero in it is NaN."""
    unconstrained = _ratio(Figure(*fit[:2]), Figure(*complexity[:2]))
    return {
        "fit": Figure(*fit[:2]),
        "fit_complement": Figure(*fit[2:]),
        "complexity": Figure(*complexity[:2]),
        "bf_unconstrained": unconstrained,
        "bf_complement": _ratio(_odds(fit), _odds(complexity)),
        "pmp": model_probabilities(unconstrained, np.array(weights)),
    }


def warn_if_inaccurate(
    fit: Mass, complexity: Mass, labels: Sequence[str], options: Options, stacklevel: int
) -> None:
    """Warn if an integral stopped short of `rtol`; `stacklevel` counts from the caller."""
    if options.method == "sampling":
        return
    errors = np.hypot(_odds_error(fit), _odds_error(complexity))
    # A huge log that is right to 14 digits cannot be bettered in a float.
    size = np.nan_to_num(np.abs(_odds(fit).log) + np.abs(_odds(complexity).log), posinf=0.0)
    is_short = ~(errors <= options.rtol * (1 + 1e-9) + 1e-14 * size)  # NaN must warn too.
    if is_short.any():
        errors = np.where(is_short, errors, 0.0).max(axis=0)
        worst = errors.argmax()
        warnings.warn(
            f"The Bayes factors of {labels[worst]} have a relative standard error of up to"
            f" {errors[worst]:.2g}, above rtol={options.rtol:g}: the bound on work, or the"
            " precision of a float, came first. The result reports the errors reached. Pass a"
            " larger rtol to accept them, or simplify the hypothesis.",
            AccuracyWarning,
            stacklevel=stacklevel + 1,
        )


def _left_of(rtol: float, spent: float) -> float:
    """Return the error that one of two independent integrals may have, given the other's."""
    if spent < rtol:
        return max((rtol**2 - spent**2) ** 0.5, rtol / 10)
    return rtol * _FIRST_SHARE


def _integrated(
    pieces: Sequence[Piece],
    distribution: Distribution,
    rtol: float,
    rng: np.random.Generator,
    progress: tqdm | None,
) -> Mass:
    if not pieces[0].equalities:
        return integrate(pieces[0].region, distribution, rtol=rtol, rng=rng, progress=progress)
    terms = []
    for equalities, region in pieces:
        log_density, given = condition(distribution, equalities)
        mass = integrate(region, given, rtol=rtol, rng=rng, progress=progress, complement=False)
        terms.append(Figure(log_density + mass.log, mass.error))
    return _density(terms)


def _counted(
    rows: Sequence[tuple[Piece, ...]],
    distribution: Distribution,
    draws: int,
    rng: np.random.Generator,
    progress: tqdm | None,
) -> list[Mass]:
    """Count all rows without equalities on the same draws, and the others given theirs."""

    def masses(regions: Sequence[Region], of: Distribution) -> list[Mass]:
        open_ = [region for region in regions if region != EVERYTHING]
        found = iter(count(open_, of, draws=draws, rng=rng, progress=progress) if open_ else ())
        zeros = np.zeros(len(of.loc))
        certain = Mass(zeros, zeros, zeros - np.inf, zeros)
        return [certain if region == EVERYTHING else next(found) for region in regions]

    def term(piece: Piece) -> Figure:
        log_density, given = condition(distribution, piece.equalities)
        (mass,) = masses([piece.region], given)
        return Figure(log_density + mass.log, mass.error)

    solid = iter(masses([row[0].region for row in rows if not row[0].equalities], distribution))
    return [_density(list(map(term, row))) if row[0].equalities else next(solid) for row in rows]


def _density(terms: Sequence[Figure]) -> Mass:
    """Add the pieces of a hypothesis with equalities, which is false with probability 1."""
    total = terms[0]
    if len(terms) > 1:
        logs, errors = np.array(terms).swapaxes(0, 1)
        log = np.logaddexp.reduce(logs, axis=0)
        with np.errstate(invalid="ignore"):  # A piece in which no draw fell adds nothing.
            error = np.sqrt(np.nansum((np.exp(logs - log) * errors) ** 2, axis=0))
        total = Figure(log, np.where(np.isfinite(log), error, np.inf))
    zeros = np.zeros_like(total.log)
    return Mass(*total, zeros, zeros)


def _odds_error(mass: Mass) -> np.ndarray:
    # A region's error and its complement's may be one and the same, so they add in full.
    return mass.error + mass.complement_error


def _odds(mass: Mass) -> Figure:
    return Figure(mass.log - mass.log_complement, _odds_error(mass))


def _ratio(above: Figure, below: Figure) -> Figure:
    known = np.where(np.isfinite(above.log) & np.isfinite(below.log), 1.0, np.nan)
    return Figure(known * above.log - below.log, known * np.hypot(above.error, below.error))


def model_probabilities(factors: Figure, weights: np.ndarray) -> Figure:
    """Return the rows' posterior probabilities from their Bayes factors and prior weights."""
    live = weights > 0
    scores = factors.log[:, live] + np.log(weights[live])
    scores -= scores.max(axis=1, keepdims=True)
    log = np.full(factors.log.shape, -np.inf)
    # One unknown Bayes factor leaves all shares unknown, and one unknown error all errors.
    with np.errstate(invalid="ignore"):
        log[:, live] = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        # The rows' errors add in full: exact for a hypothesis and its complement, else a bound.
        errors = np.where(live, factors.error, 0.0)
        carried = np.exp(log) * errors
        others = carried.sum(axis=1, keepdims=True) - carried
        return Figure(log, np.where(live, others - np.expm1(log) * errors, 0.0))
