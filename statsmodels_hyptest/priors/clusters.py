"""Where the sample size counts clusters, so does a group's size.

Otherwise more rows of the same subjects in one group would change the prior of a difference.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..models import Estimates, Fit, mapped_loadings
from ..models.adapters.sample import clustered


def clusters_behind(fit: Fit, estimates: Estimates, positions: Sequence[int]) -> np.ndarray | None:
    """Return each row's cluster, if the coefficients at `positions` rest on clusters."""
    sample = clustered(fit.results) or fit.sample
    if not fit.designs:
        return None
    if sample.labels is not None and len(sample.labels) == len(fit.designs[0].exog):
        return sample.labels
    if not sample.strata:
        return sample.subjects
    between = [each.loadings for each in estimates.strata if each.unit == "groups"]
    if not between:
        return None
    directions = np.eye(len(estimates.names))[list(positions)]
    if len(positions) > 1 and fit.designs[0].levels[list(positions)].all():  # cell means
        directions = directions[1:] - directions[0]
    return sample.subjects if mapped_loadings(directions, between[0]).any() else None


def columns_of(cells: np.ndarray, exog: np.ndarray) -> list[int]:
    """Return the columns that code the cells: they vary between them, and within none."""
    first = exog[np.unique(cells, return_index=True)[1]]
    return np.flatnonzero((exog == first[cells]).all(axis=0) & (np.ptp(first, axis=0) > 0)).tolist()


def shares_of_clusters(clusters: np.ndarray, cells: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Scale the rows' counts so that those of one cluster in one cell add up to 1."""
    together = pd.factorize(pd.factorize(clusters)[0] * (cells.max() + 1) + cells)[0]
    totals = np.bincount(together, counts)[together]
    return counts / np.where(totals > 0, totals, 1)
