"""The degrees of freedom of a mixed model's fixed effects, by containment.

A combination of columns that a random term could stand in for is estimated from that term's
levels, not from the rows. This is the rule of Pinheiro and Bates (2000, section 2.4.2), stated for
the span of the columns so that it does not depend on their coding. A combination that is nearly
contained counts too, if that is where the information about it comes from.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import linalg, sparse

from ..design import triangular_factor
from ..estimates import Stratum
from ..subspaces import ROUNDING, echelon, null_space, pivots

# With this share of its information from between levels, a combination is always theirs.
MOSTLY = 0.9


def strata_of(res: Any) -> tuple[Stratum, ...]:
    """Return the strata of a MixedLM: groups, each variance component's levels, and the rest."""
    model, blocks = res.model, res.model.exog_li
    rows = sum(map(len, blocks))
    components = {
        name: [each.toarray() if sparse.issparse(each) else np.asarray(each) for each in matrices]
        for name, matrices in zip(model.exog_vc.names, model.exog_vc.mats, strict=True)
    }
    lengths = np.sqrt(sum(np.einsum("ij,ij->j", block, block) for block in blocks))
    lengths[lengths == 0] = 1
    root = _root_of_cov(res, list(components.values()), lengths)

    def contained_in(terms: list, levels: int, constant: bool = True) -> tuple[np.ndarray, int]:
        return _contained(_within(blocks, terms, constant), root, lengths, levels, rows)

    # A component with one column in each group is a random slope like any other.
    slopes = [name for name, mats in components.items() if max(m.shape[1] for m in mats) == 1]
    by_group = [components.pop(name) for name in slopes] + [model.exog_re_li] * (model.k_re > 0)

    strata, groups, between = [], 0, 0
    if by_group:
        groups = model.n_groups
        between = contained_in([], groups)[1]
        strata.append(_stratum(contained_in(by_group, groups)[0], groups, between, "groups"))
    most_levels = groups
    for name, matrices in components.items():
        levels = sum(int(each.any(axis=0).sum()) for each in matrices)
        loadings, count = contained_in([matrices], levels, constant=bool(by_group))
        spent = count - between
        strata.append(_stratum(loadings, levels - groups, spent, f"levels of {name}"))
        most_levels = max(most_levels, levels)

    # The variance parameters follow the fixed effects, and belong to no stratum.
    padding = ((0, model.k_re2 + model.k_vc), (0, 0))
    return tuple(
        each._replace(loadings=np.pad(each.loadings, padding))
        for each in _with_the_rest(strata, lengths, rows - most_levels)
    )


def strata_of_intercepts(exog: np.ndarray, groups: np.ndarray, ratio: float) -> tuple[Stratum, ...]:
    """Return the strata of random intercepts whose variance is `ratio` times that of the errors."""
    _, first, codes, sizes = np.unique(groups, True, True, True)
    shifted = exog - exog[first][codes]  # exact zeros for a constant
    means = np.transpose([np.bincount(codes, column) / sizes for column in shifted.T])
    within = triangular_factor(shifted - means[codes])
    between = (exog[first] + means) * np.sqrt(sizes / (1 + sizes * ratio))[:, None]
    lengths = np.linalg.norm(exog, axis=0)
    lengths[lengths == 0] = 1
    root = _inverse_root(np.vstack([within, between]), lengths)
    loadings, spent = _contained(within, root, lengths, len(sizes), len(exog))
    strata = [_stratum(loadings, len(sizes), spent, "groups")]
    return _with_the_rest(strata, lengths, len(exog) - len(sizes))


def _contained(
    within: np.ndarray, root: np.ndarray, lengths: np.ndarray, levels: int, rows: int
) -> tuple[np.ndarray, int]:
    """Return the loadings of the combinations that rest on a term's levels, and their number."""
    exact = null_space(within, lengths)
    # Satterthwaite's degrees of freedom are about levels / share**2. From this share, they
    # are nearer in ratio to the levels than to the rest of the rows.
    share = min((levels / max(rows - levels, 1)) ** 0.25, MOSTLY)
    _, sizes, axes = np.linalg.svd(within @ root)
    inexact = len(lengths) - exact.shape[1]  # The sizes after these are zero.
    near = root @ axes[:inexact][1 - sizes[:inexact] ** 2 > share].T
    count = exact.shape[1] + near.shape[1]
    return np.hstack([exact, _main_entries(near, root, exact, lengths, share)]), count


def _with_the_rest(strata: list[Stratum], lengths: np.ndarray, rows: int) -> tuple[Stratum, ...]:
    """Add the stratum of what no random term contains, and leave out the empty ones."""
    contained = np.hstack([stratum.loadings for stratum in strata])
    if others := null_space(contained.T * lengths).shape[1]:
        wholly = contained[:, np.count_nonzero(contained, axis=0) == 1].any(axis=1)
        loadings = np.eye(len(lengths))[:, ~wholly]
        strata = [*strata, _stratum(loadings, rows, others, "contrasts within groups")]
    return tuple(each for each in strata if each.loadings.size)


def _stratum(loadings: np.ndarray, nobs: int, spent: int, unit: str) -> Stratum:
    return Stratum(loadings, float(nobs), float(nobs - spent), unit)


def _root_of_cov(res: Any, components: list[list], lengths: np.ndarray) -> np.ndarray:
    """Return L, such that ``L L'`` is the fixed effects' covariance at an error variance of 1.

    The fit's own covariance will not do, since it can be indefinite at a bound.
    """
    model, found = res.model, res.params_object
    variances, axes = np.linalg.eigh(found.cov_re)
    terms = [model.exog_re_li] * (model.k_re > 0) + components
    factors = [axes * np.sqrt(np.abs(variances))] * (model.k_re > 0) + [*np.sqrt(found.vcomp)]
    whitened = []
    for block, *random in zip(model.exog_li, *terms, strict=True):
        columns = np.nan_to_num(np.hstack([*map(np.dot, random, factors)]))
        products = columns.T @ columns + np.eye(columns.shape[1])
        effects = np.linalg.lstsq(products, columns.T @ block, rcond=None)[0]
        whitened += [block - columns @ effects, effects]
    return _inverse_root(np.vstack(whitened), lengths)


def _inverse_root(whitened: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    _, sizes, axes = linalg.svd(triangular_factor(whitened) / lengths, False)
    kept = sizes > ROUNDING * sizes[0]
    return axes[kept].T / sizes[kept] / lengths[:, None]


def _main_entries(
    near: np.ndarray, root: np.ndarray, exact: np.ndarray, lengths: np.ndarray, share: float
) -> np.ndarray:
    """Return sparse loadings for the nearly contained combinations, beside the `exact` ones."""
    if near.size and exact.size:
        at = pivots(exact, lengths)
        near = near - exact @ (near[at] / exact[at].diagonal()[:, None])
    # Every coefficient has some entry, but only some owe much of their variance to them.
    near[(near**2).sum(axis=1) < min(share, 0.5) * (root**2).sum(axis=1)] = 0
    if not near.any():
        return near[:, :0]
    return echelon(linalg.orth(near * lengths[:, None], ROUNDING)) / lengths[:, None]


def _within(blocks: list[np.ndarray], terms: Iterable[list], constant: bool) -> np.ndarray:
    """Return the triangular factor of what the random terms leave of the columns, by group."""
    residuals = []
    for block, *random in zip(blocks, *terms, strict=True):
        if constant and not any(np.ptp(each, axis=0).any() for each in random):
            shifted = block - block[0]  # exact zeros for a constant
            residuals.append(shifted - shifted.mean(axis=0))
            continue
        columns = np.hstack([np.ones((len(block), int(constant))), *random])
        columns /= np.abs(columns).max(axis=0, initial=np.finfo(float).tiny)
        residuals.append(block - columns @ np.linalg.lstsq(columns, block, rcond=None)[0])
    return triangular_factor(np.vstack(residuals))
