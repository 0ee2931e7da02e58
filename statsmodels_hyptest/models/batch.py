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
    """

    shared: Estimates
    params: np.ndarray
    cov: np.ndarray
    prior_cov: np.ndarray
    variance_ratio: Any = 1.0
    positions: np.ndarray | None = None

    @classmethod
    def of(cls, members: Sequence[Estimates]) -> Batch:
        """Stack estimates of the same coefficients."""
        first = members[0]
        params, cov = np.array([e.params for e in members]), np.array([e.cov for e in members])
        if first.groups is None:
            return cls(first, params, cov, cov)
        groups = [each.groups or first.groups for each in members]
        ratios = np.array([each.variance_ratio for each in groups])[:, None, None]
        return cls(first, params, cov, np.array([each.cov for each in groups]), ratios)

    @classmethod
    def selections(cls, estimates: Estimates, positions: np.ndarray) -> Batch:
        """Return a member for each row of `positions`, with the coefficients in that order."""
        blocks = positions[:, :, None], positions[:, None, :]
        cov, groups = estimates.cov[blocks], estimates.groups
        prior_cov, ratio = (groups.cov[blocks], groups.variance_ratio) if groups else (cov, 1.0)
        return cls(estimates, estimates.params[positions], cov, prior_cov, ratio, positions)
