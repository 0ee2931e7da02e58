"""Many sets of estimates as arrays, to be tested at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .estimates import Estimates


class Batch(NamedTuple):
    """Sets of m estimates that share a sample size, degrees of freedom and groups' sizes.

    Attributes
    ----------
    shared : Estimates
        Gives what the members share, and the names that `positions` refer to.
    params, cov : ndarray, shapes (batch, m) and (batch, m, m)
    prior_cov : ndarray, shape (batch, m, m)
        The covariance of which the prior's scale is a multiple: `cov`, or that of equal groups.
    variance_ratio : float or ndarray, shape (batch, 1, 1)
        As in `Groups`.
    positions : ndarray, shape (batch, m), optional
        Which coefficients each member holds. The default is all, in their order.
    df : float, optional
        The posterior's degrees of freedom, where they are not those that set the prior.
    """

    shared: Estimates
    params: np.ndarray
    cov: np.ndarray
    prior_cov: np.ndarray
    variance_ratio: Any = 1.0
    positions: np.ndarray | None = None
    df: float | None = None

    @classmethod
    def of(cls, members: Sequence[Estimates]) -> Batch:
        """Stack estimates of the same coefficients."""
        params, cov = np.array([e.params for e in members]), np.array([e.cov for e in members])
        if all(each.groups is None and each.prior_stretch is None for each in members):
            return cls(members[0], params, cov, cov)
        prior_covs, ratios = zip(*map(_prior_cov, members), strict=True)
        return cls(members[0], params, cov, np.array(prior_covs), np.array(ratios)[:, None, None])

    @classmethod
    def selections(cls, estimates: Estimates, positions: np.ndarray) -> Batch:
        """Return a member for each row of `positions`, with the coefficients in that order."""
        blocks = positions[:, :, None], positions[:, None, :]
        cov, (whole, ratio) = estimates.cov[blocks], _prior_cov(estimates)
        prior_cov = cov if whole is estimates.cov else whole[blocks]
        return cls(estimates, estimates.params[positions], cov, prior_cov, ratio, positions)


def _prior_cov(estimates: Estimates) -> tuple[np.ndarray, float]:
    groups = estimates.groups
    cov, ratio = (groups.cov, groups.variance_ratio) if groups else (estimates.cov, 1.0)
    if estimates.prior_stretch is not None:
        stretch = np.sqrt(estimates.prior_stretch / (estimates.df_resid or estimates.nobs or 1.0))
        cov = cov * stretch * stretch[:, None]
    return cov, ratio
