"""The posterior, and the prior of each row, for a batch of estimates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..errors import ModelError
from ..geometry import Expression, Form, Piece, boundaries, has_constant
from ..geometry.curves import degree
from ..hypotheses import Hypothesis
from ..models.batch import Batch
from ..options import Options
from ..probability import Distribution
from .centre import centre_of
from .curved import toward_curves
from .diffuse import diffuse_pieces
from .kinds import PRIORS
from .least_squares import independent_columns, lies_on
from .ratios import along_ratios, ratios_among, two_sided_bounds
from .scale import Scale, scale_for

if TYPE_CHECKING:
    from ..inference import Rows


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


def posterior_df(df: float | None, options: Options) -> float | None:
    """Return the posterior's degrees of freedom, given the estimates'; None if it is normal."""
    return None if PRIORS[options.prior].is_normal else df


def posterior_of(batch: Batch, options: Options) -> Distribution:
    """Return the posterior of each member."""
    df = posterior_df(batch.df or batch.shared.df_resid, options)
    return Distribution(batch.params, batch.cov, df)


def prior_pieces(
    hypotheses: Sequence[Hypothesis], pieces: Sequence[tuple[Piece, ...]], options: Options
) -> tuple[tuple[Piece, ...], ...]:
    """Return what the prior must integrate, for rows whose posterior integrates `pieces`."""
    return tuple(diffuse_pieces(hypotheses, pieces) if PRIORS[options.prior].is_diffuse else pieces)


def has_scale(options: Options) -> bool:
    """Tell whether the prior holds a share of the data."""
    return not PRIORS[options.prior].is_diffuse


def is_even_under_any_scale(rows: Rows, options: Options) -> bool:
    """Tell whether every row is one side of a plane through its prior's centre."""
    pieces = [piece for row in rows.posterior_pieces for piece in row]
    is_centred = options.prior_center is None and not PRIORS[options.prior].on_estimates
    return is_centred and all(
        not equalities and isinstance(region, Form) and not region.absolute
        for equalities, region in pieces
    )


def require_scale(options: Options, consequence: str) -> None:
    """Refuse an infinitely wide prior, saying what follows from its width."""
    if not has_scale(options):
        raise ValueError(f'prior="{options.prior}" is infinitely wide: {consequence}')


def priors_for(rows: Rows, batch: Batch, options: Options) -> RowPriors:
    """Return the prior of every row."""
    kind, k, count = PRIORS[options.prior], batch.params.shape[1], len(rows.labels)
    if kind.is_diffuse:
        identity = Scale(np.broadcast_to(np.eye(k), batch.cov.shape))
        return RowPriors(np.zeros((count, *batch.params.shape)), identity, (False,) * count)

    bounds: list[Sequence[Expression]] = [hypothesis.boundary for hypothesis in rows.hypotheses]
    is_t = posterior_df(batch.shared.df_resid, options) is not None
    if kind.counts_constraints:
        least_share = _independent_constraints([form for each in bounds for form in each], k)
    else:
        least_share = batch.shared.k + 1 if is_t else 1
    scale = scale_for(batch, is_t, least_share, options)

    bounds += [rows.complement_boundary] * (len(rows.posterior_pieces) - len(bounds))
    two_sided = [two_sided_bounds(each.pieces) if scale.nobs else [] for each in rows.hypotheses]
    two_sided += [[form for own in two_sided for form in own]] * (len(bounds) - len(two_sided))
    centres, matters = [], []
    for own, pieces, of_unions in zip(bounds, rows.posterior_pieces, two_sided, strict=True):
        flat = [form for form in own if isinstance(form, Form)]
        centre = batch.params
        if not kind.on_estimates:
            centre = centre_of(flat, pieces, batch, scale.matrix)
            if flat and (ratios := ratios_among(of_unions, k)):
                centre = along_ratios(ratios, flat, centre, batch.params, scale.matrix)
            if len(flat) < len(own) and not _is_cone(own, centre):
                centre = toward_curves(pieces, centre, scale.matrix)
        centres.append(centre := _with_given_centre(centre, batch, options.prior_center))
        matters.append(bool(pieces[0].equalities) or not _is_cone(own, centre))
    if scale.nobs is None and any(matters):
        raise ModelError(
            f"The Bayes factor of {rows.labels[matters.index(True)]} depends on the"
            " prior's scale, which the sample size sets, and these estimates have none. Pass"
            " nobs=, the number of observations behind them."
        )
    if rows.mirrored is not None:
        centres.append(centres[rows.mirrored])
        matters.append(matters[rows.mirrored])
    return RowPriors(np.array(centres), scale, tuple(matters))


def _independent_constraints(bounds: Sequence[Expression], k: int) -> int:
    """Count the independent planes, and one for each curve whichever way it faces."""
    planes = np.column_stack(boundaries(bounds, k))
    curves = {frozenset([c, c.scaled(-1.0)]) for c in bounds if not isinstance(c, Form)}
    return len(curves) + (int(independent_columns(planes).sum()) if len(planes) else 0)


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


def _is_cone(bounds: Sequence[Expression], centre: np.ndarray) -> bool:
    """Only a cone with its tip at the centre has the same mass at every scale."""
    flat = [form for form in bounds if isinstance(form, Form)]
    if len(flat) < len(bounds):
        return not centre.any() and all(degree(each) is not None for each in bounds)
    if not centre.any() and not any(map(has_constant, flat)):
        return True
    return lies_on(*boundaries(flat, centre.shape[1]), centre)
