"""The posterior, and the prior of each row, for a batch of estimates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import ModelError
from ..geometry import Piece, boundaries
from ..hypotheses import Hypothesis
from ..models import Estimates
from ..models.batch import Batch
from ..options import Options
from ..probability import Distribution
from .centre import has_constant, independent_columns, least_squares_point, lies_on
from .diffuse import diffuse_pieces
from .kinds import PRIORS
from .scale import Scale, scale_for


class RowPriors(NamedTuple):
    """The priors of a call's rows, which differ at most in their centres.

    Attributes
    ----------
    centres : ndarray, shape (rows, batch, k)
    scale : Scale
    scale_matters : tuple of bool
        For each row, whether its complexity changes with the scale.
    """

    centres: np.ndarray
    scale: Scale
    scale_matters: tuple[bool, ...]

    def of_row(self, row: int) -> Distribution:
        """Return the batch of priors of one row."""
        return Distribution(self.centres[row], self.scale.matrix, self.scale.df)


def posterior_df(estimates: Estimates, options: Options) -> float | None:
    """Return the posterior's degrees of freedom; None if it is normal."""
    return None if PRIORS[options.prior].is_normal else estimates.df_resid


def posterior_of(batch: Batch, options: Options) -> Distribution:
    """Return the posterior of each member."""
    return Distribution(batch.params, batch.cov, posterior_df(batch.shared, options))


def prior_pieces(
    hypotheses: Sequence[Hypothesis], pieces: Sequence[tuple[Piece, ...]], options: Options
) -> tuple[tuple[Piece, ...], ...]:
    """Return what the prior must integrate, for rows whose posterior integrates `pieces`."""
    return tuple(diffuse_pieces(hypotheses, pieces) if PRIORS[options.prior].is_diffuse else pieces)


def require_scale(options: Options, consequence: str) -> None:
    """Refuse an infinitely wide prior, saying what follows from its width."""
    if PRIORS[options.prior].is_diffuse:
        raise ValueError(f'prior="{options.prior}" is infinitely wide: {consequence}')


def priors_for(
    hypotheses: Sequence[Hypothesis], count: int, batch: Batch, options: Options
) -> RowPriors:
    """Return the priors of `count` rows: the hypotheses, then any alternative."""
    kind, k = PRIORS[options.prior], batch.params.shape[1]
    if kind.is_diffuse:
        identity = Scale(np.broadcast_to(np.eye(k), batch.cov.shape))
        return RowPriors(np.zeros((count, *batch.params.shape)), identity, (False,) * count)

    forms = [form for hypothesis in hypotheses for form in hypothesis.boundary]
    is_t = posterior_df(batch.shared, options) is not None
    if kind.counts_constraints:
        least_share = int(independent_columns(np.column_stack(boundaries(forms, k))).sum())
    else:
        least_share = batch.shared.k + 1 if is_t else 1
    scale = scale_for(batch, is_t, least_share, options)

    centre = np.zeros(batch.params.shape)
    if kind.on_estimates:
        centre = batch.params
    elif any(map(has_constant, forms)):
        centre = least_squares_point(*boundaries(forms, k), batch.cov)
    centre = _with_given_centre(centre, batch, options.prior_center)
    matters = [_scale_matters(hypothesis, centre) for hypothesis in hypotheses]
    if scale.nobs is None and any(matters):
        raise ModelError(
            f"The Bayes factor of {hypotheses[matters.index(True)].label} depends on the"
            " prior's scale, which the sample size sets, and these estimates have none. Pass"
            " nobs=, the number of observations behind them."
        )
    rest = any(m and not h.has_equalities for m, h in zip(matters, hypotheses, strict=True))
    return RowPriors(np.array([centre] * count), scale, (*matters, rest)[:count])


def _with_given_centre(
    centre: np.ndarray, batch: Batch, given: float | Mapping[str, float] | None
) -> np.ndarray:
    if given is None:
        return centre
    if not isinstance(given, Mapping):
        return np.full(centre.shape, given)
    values = np.array([given.get(name, np.nan) for name in batch.shared.names])
    values = values if batch.positions is None else values[batch.positions]
    return np.where(np.isnan(values), centre, values)


def _scale_matters(hypothesis: Hypothesis, centre: np.ndarray) -> bool:
    """Only a cone with its tip at the centre has the same mass at every scale."""
    if hypothesis.has_equalities:
        return True
    if not centre.any() and not any(map(has_constant, hypothesis.boundary)):
        return False
    return not lies_on(*boundaries(hypothesis.boundary, centre.shape[1]), centre)
