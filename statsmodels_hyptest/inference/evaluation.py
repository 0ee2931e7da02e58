"""The fit and the complexity of every row, for a batch of estimates."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..errors import AccuracyWarning
from ..geometry import Piece, forms
from ..models.batch import Batch
from ..options import Options
from ..priors.prior import RowPriors, posterior_of, priors_for
from ..probability import Distribution, Mass
from .factors import odds_error
from .integrals import counted, integrated
from .rows import Rows

# The first of the two integrals is the cheaper one, so it gets the smaller part of rtol.
_FIRST_SHARE = 0.6


class Evaluation(NamedTuple):
    """The rows' priors, and their fit and complexity with shape (batch, rows)."""

    prior: RowPriors
    masses: tuple[Mass, Mass]


def evaluate(
    rows: Rows,
    batch: Batch,
    options: Options,
    rng: np.random.Generator,
    progress: tqdm | None = None,
    fit: Mass | None = None,
    complexity: Mass | None = None,
) -> Evaluation:
    """Build the priors, and integrate them and the posteriors over every row.

    Whichever integral comes second gets the part of ``options.rtol`` that the first has left.

    Parameters
    ----------
    rows : Rows
        Their regions refer to the positions in a member of `batch`.
    batch : Batch
    options : Options
    rng : Generator
    progress : tqdm, optional
        Is told of the points drawn.
    fit, complexity : Mass, optional
        Either, if it is known already.
    """
    count = len(rows.posterior_pieces)
    prior = priors_for(rows, batch, options)
    posteriors = [posterior_of(batch, options)] * count

    def masses(
        pieces: Sequence[tuple[Piece, ...]], under: Sequence[Distribution], first: Mass | None
    ) -> Mass:
        if options.draws is not None:
            found = counted(pieces, under, options.draws, rng, progress)
        else:
            spent = [np.inf] * count if first is None else odds_error(first).max(axis=0).tolist()
            found = [
                integrated(row, distribution, _left_of(options.rtol, error), rng, progress)
                for row, distribution, error in zip(pieces, under, spent, strict=False)
            ]
        if rows.mirrored is not None:
            own = found[rows.mirrored]
            found.append(Mass(own.log_complement, own.complement_error, own.log, own.error))
        return Mass(*np.array(found).transpose(1, 2, 0))

    # Data pin down the signs under abs, which the prior leaves open; otherwise the prior is easier.
    if fit is None and any(
        f.absolute for h in rows.hypotheses for c in h.constraints for f in forms(c.form)
    ):
        fit = masses(rows.posterior_pieces, posteriors, complexity)
    if complexity is None:
        complexity = masses(rows.prior_pieces, list(map(prior.of_row, range(count))), fit)
    if fit is None:
        fit = masses(rows.posterior_pieces, posteriors, complexity)
    return Evaluation(prior, (fit, complexity))


def warn_if_inaccurate(
    fit: Mass, complexity: Mass, labels: Sequence[str], options: Options, stacklevel: int
) -> None:
    """Warn if an integral stopped short of `rtol`; `stacklevel` counts from the caller."""
    errors = np.hypot(odds_error(fit), odds_error(complexity))
    if options.method == "sampling" or (errors <= options.rtol).all():
        return
    # A huge log that is right to 14 digits cannot be bettered in a float.
    logs = [fit.log, fit.log_complement, complexity.log, complexity.log_complement]
    size = np.nan_to_num(np.abs(logs).sum(axis=0), posinf=0.0)
    is_short = ~(errors <= options.rtol * (1 + 1e-9) + 1e-14 * size)  # NaN must warn too.
    if is_short.any():
        errors = np.where(is_short, errors, 0.0).max(axis=0)
        worst = errors.argmax()
        if why := never_found(complexity, worst):
            message = f"{labels[worst]} has no Bayes factor. {why}"
            warnings.warn(message, AccuracyWarning, stacklevel=stacklevel + 1)
            return
        warnings.warn(
            f"The Bayes factors of {labels[worst]} have a relative standard error of up to"
            f" {errors[worst]:.2g}, above rtol={options.rtol:g}: the bound on work, or the"
            " precision of a float, came first. The result reports the errors reached. Pass a"
            " larger rtol to accept them, or simplify the hypothesis.",
            AccuracyWarning,
            stacklevel=stacklevel + 1,
        )


def never_found(complexity: Mass, row: int) -> str | None:
    """Say so if the search of a row's prior, which looks far out, met only one of its sides."""
    for log, error, verb, fault in (
        (*complexity[:2], "satisfy", "impossible"),
        (*complexity[2:], "violate", "always true"),
    ):
        if (np.isneginf(log) & np.isinf(error))[:, row].any():
            return (
                f"No values of the coefficients were found that {verb} it: it is {fault}, or too"
                " intricate to search. Check it, or leave it out."
            )
    return None


def _left_of(rtol: float, spent: float) -> float:
    """Return the error that one of two independent integrals may have, given the other's."""
    if spent < rtol:
        return max((rtol**2 - spent**2) ** 0.5, rtol / 10)
    return rtol * _FIRST_SHARE
