"""The prior's groups for quantities that come from several terms, or from several fits.

A call on a fit finds the groups that it compares. `Estimates` no longer hold the data, so each
quantity takes, once and for all, the groups of its own terms.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..models import Estimates, Fit, Groups, roots
from ..priors.cells import categorical_variables
from ..priors.groups import groups_of


class Balancing(NamedTuple):
    """A map T such that ``T V T'`` is what a covariance V would be with groups of one size."""

    matrix: np.ndarray
    sizes: dict[str, float]  # of the groups, by label

    def groups(self, cov: np.ndarray) -> Groups | None:
        """Return the groups of quantities with this covariance."""
        if not self.sizes:
            return None
        sizes = np.array(list(self.sizes.values()))
        return Groups(tuple(self.sizes), sizes, self.matrix @ cov @ self.matrix.T)


def balancing_of(estimates: Estimates) -> Balancing:
    """Return the map to the groups that estimates hold."""
    groups, cov = estimates.groups, np.nan_to_num(estimates.cov, posinf=0, neginf=0)
    if groups is None:
        return Balancing(np.eye(len(cov)), {})
    root, whitening = roots(cov)
    variances, directions = np.linalg.eigh(whitening @ groups.cov @ whitening.T)
    # As in the prior of one fit, the error variance is the groups' if each can give its share.
    if estimates.k < len(groups.sizes) * groups.sizes.min():
        variances = variances * groups.variance_ratio
    change = directions * (np.sqrt(np.abs(variances)) - 1) @ directions.T
    sizes = dict(zip(groups.labels, groups.sizes.tolist(), strict=True))
    return Balancing(np.eye(len(cov)) + root @ change @ whitening, sizes)


def balancing_by_term(
    fit: Fit,
    parameters: Estimates,
    rows: np.ndarray,
    uses: Sequence[Sequence[int]],
    z: bool = False,
) -> Balancing:
    """Balance each quantity ``rows @ parameters`` for the groups of the coefficients it `uses`.

    With `z`, the numeric variables are z-scores, which bring no groups.
    """
    alike: dict[frozenset[str], list[int]] = {}
    for row, positions in enumerate(uses):
        alike.setdefault(frozenset(categorical_variables(fit, positions, z)), []).append(row)
    matrix, names = np.eye(len(rows)), [""] * len(rows)
    sizes: dict[str, float] = {}
    known = vars(fit).setdefault("groups", {})  # Raw and standardized quantities share them.
    for variables, members in alike.items():
        if variables not in known:
            known[variables] = groups_of(fit, parameters, uses[members[0]], z)
        if groups := known[variables]:
            own = balancing_of(parameters.replace(groups=groups).transform(rows, names))
            matrix[members] = own.matrix[members]
            sizes |= own.sizes
    return Balancing(matrix, sizes)
