"""The degrees of freedom of a mixed model's fixed effects, by containment.

A combination of columns that a random term could stand in for is estimated from that term's
levels, not from the rows. This is the rule of Pinheiro and Bates (2000, section 2.4.2), stated for
the span of the columns so that it does not depend on their coding.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from ..design import triangular_factor
from ..estimates import Stratum
from ..subspaces import null_space


def strata_of(model: Any) -> tuple[Stratum, ...]:
    """Return the strata of a MixedLM: groups, each variance component's levels, and the rest."""
    blocks = model.exog_li
    rows, k = sum(map(len, blocks)), model.k_fe
    components = {
        name: [each.toarray() if sparse.issparse(each) else np.asarray(each) for each in matrices]
        for name, matrices in zip(model.exog_vc.names, model.exog_vc.mats, strict=True)
    }
    # A component with one column in each group is a random slope like any other.
    slopes = [name for name, mats in components.items() if max(m.shape[1] for m in mats) == 1]
    by_group = [components.pop(name) for name in slopes] + [model.exog_re_li] * (model.k_re > 0)

    strata, groups, between = [], 0, 0
    lengths = np.sqrt(sum(np.einsum("ij,ij->j", block, block) for block in blocks))
    if by_group:
        groups = model.n_groups
        between = _contained(blocks, [], lengths).shape[1]
        strata.append(_stratum(_contained(blocks, by_group, lengths), groups, between, "groups"))
    most_levels = groups
    for name, matrices in components.items():
        levels = sum(int(each.any(axis=0).sum()) for each in matrices)
        loadings = _contained(blocks, [matrices], lengths, constant=bool(by_group))
        spent = loadings.shape[1] - between
        strata.append(_stratum(loadings, levels - groups, spent, f"levels of {name}"))
        most_levels = max(most_levels, levels)

    contained = np.hstack([stratum.loadings for stratum in strata])
    others = null_space(contained.T * lengths).shape[1]
    if others:
        wholly = contained[:, np.count_nonzero(contained, axis=0) == 1].any(axis=1)
        unit = "contrasts within groups"
        strata.append(_stratum(np.eye(k)[:, ~wholly], rows - most_levels, others, unit))
    # The variance parameters follow the fixed effects, and belong to no stratum.
    padding = ((0, model.k_re2 + model.k_vc), (0, 0))
    return tuple(
        each._replace(loadings=np.pad(each.loadings, padding))
        for each in strata
        if each.loadings.size
    )


def _stratum(loadings: np.ndarray, nobs: int, spent: int, unit: str) -> Stratum:
    return Stratum(loadings, float(nobs), float(nobs - spent), unit)


def _contained(
    blocks: list[np.ndarray], terms: Iterable[list], lengths: np.ndarray, constant: bool = True
) -> np.ndarray:
    """Return the combinations of columns that, in every group, the random terms' columns span."""
    residuals = []
    for block, *random in zip(blocks, *terms, strict=True):
        if constant and not any(np.ptp(each, axis=0).any() for each in random):
            residuals.append(block - block[0])
            continue
        columns = np.hstack([np.ones((len(block), int(constant))), *random])
        columns /= np.abs(columns).max(axis=0, initial=np.finfo(float).tiny)
        residuals.append(block - columns @ np.linalg.lstsq(columns, block, rcond=None)[0])
    return null_space(triangular_factor(np.vstack(residuals)), lengths)
