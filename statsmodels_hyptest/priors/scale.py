"""How wide the prior is: that of a posterior from a small share of the observations."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..errors import ModelError
from ..models import Estimates, Groups
from ..models.batch import Batch
from ..options import Options


class Scale(NamedTuple):
    """The width of a batch of priors.

    Attributes
    ----------
    matrix : ndarray, shape (batch, k, k)
    df : float or None
        The degrees of freedom of a t prior.
    nobs : float or None
        The sample size that set the width. If it is None, `matrix` has an arbitrary size.
    share : float
        How many observations' worth of information the prior holds.
    most_fraction : float
        The `fraction` at which it would hold all of the data, or all of the smallest group.
    """

    matrix: np.ndarray
    df: float | None = None
    nobs: float | None = None
    share: float = 0.0
    most_fraction: float = math.inf


def scale_for(batch: Batch, is_t: bool, least_share: int, options: Options) -> Scale:
    """Return the scale of priors that hold `options.fraction` times `least_share` observations."""
    estimates, share = batch.shared, options.fraction * least_share
    # A t distribution spends one observation on each coefficient.
    spent = estimates.k if is_t else 0
    df = share - spent if is_t else None
    if df is not None and options.fraction < 1:
        raise ValueError(
            f"fraction={options.fraction:g} leaves the t prior {df:g} degrees of freedom, and it"
            ' needs at least 1. Use a fraction of 1 or more, or the normal prior="bain".'
        )
    nobs = options.nobs or _sample_size(estimates, is_t)
    if nobs is None:
        return Scale(batch.prior_cov, df, None, share)
    groups, most_share = estimates.groups, nobs
    if groups and options.groups:  # Groups that were found never cause a refusal.
        unit = "rows" if estimates.unit == "observations" else estimates.unit
        _require_groups_share(groups, share, unit)
        most_share = min(nobs, _groups_most_share(groups))
    _require_share(nobs, share, options)
    ratio = (nobs - spent) / (share - spent)
    # The error variance is that of the shares only if every group can give its own.
    if is_t and (not groups or share <= _groups_most_share(groups)):
        ratio = ratio * batch.variance_ratio
    return Scale(batch.prior_cov * ratio, df, nobs, share, most_share / least_share)


def _sample_size(estimates: Estimates, is_t: bool) -> float | None:
    if estimates.df_resid is None or (not is_t and estimates.nobs is not None):
        return estimates.nobs
    return estimates.df_resid + estimates.k


def _require_share(nobs: float, share: float, options: Options) -> None:
    if share > nobs:
        remedy = "Lower fraction." if options.fraction > 1 else "Check the sample size, nobs."
        raise ValueError(
            f"The prior would hold the information of {share:g} observations, but there are"
            f" only {nobs:g}. {remedy}"
        )


def _groups_most_share(groups: Groups) -> float:
    return len(groups.sizes) * float(groups.sizes.min())


def _require_groups_share(groups: Groups, share: float, unit: str) -> None:
    if share > _groups_most_share(groups):
        smallest = int(np.argmin(groups.sizes))
        raise ModelError(
            f"Group {groups.labels[smallest]!r} has {groups.sizes[smallest]:g} {unit}, too few to"
            f" give the prior its share of {share / len(groups.sizes):.3g}. Merge it with another"
            " group, lower fraction or leave out groups."
        )
