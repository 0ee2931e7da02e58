"""The covariance that estimates would have if their groups were of one size.

A prior that copies the fit's own covariance is as narrow as the *largest* group allows, and so
grows wider, for a difference, with every row added to that group alone. With A the mean of ``x x'``
over the rows, and B the same mean with each group weighted equally, ``T = sqrtm(inv(B) A)`` turns a
covariance V into ``T V T'``. For least squares that is what equal shares from the groups give
(Hoijtink, Gu and Mulder 2019).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ..models import Design, Estimates, Fit, Groups, triangular_factor
from ..models.design import chunks
from ..models.formula.absorbed import fixed_effects
from .cells import Membership, categorical_variables, cells_of, counts_of
from .clusters import clusters_behind, columns_of, shares_of_clusters

# A column depends on others if they leave less than this of its length.
_DEPENDENT = 1e-11
# Taking out two sets of effects in turn ends at a change of this share of a column's range.
_SETTLED, _MOST_SWEEPS = 1e-10, 200


def groups_of(
    fit: Fit, estimates: Estimates, positions: Sequence[int], standardized: bool = False
) -> Groups | None:
    """Return the groups that coefficients at positions of `fit.names` compare, if there are any.

    `estimates` are all parameters of the fit, as `read_estimates` returns them.
    """
    if hasattr(fit.results, "results_constrained"):
        tied = np.flatnonzero(np.asarray(fit.results.constraints.coefs).any(axis=0)).tolist()
        if categorical_variables(fit, tied).keys() & categorical_variables(fit, positions).keys():
            return None  # Groups that a constraint ties together do not have their own sizes.
    clusters = clusters_behind(fit, estimates, positions)
    key, known = (tuple(positions), standardized), fit.of_columns if clusters is None else {}
    if key not in known:
        cells = cells_of(categorical_variables(fit, positions, standardized))
        known[key] = cells and _balance(fit, cells, clusters)
    return known[key] and _applied(known[key], fit, estimates)


def balanced(fit: Fit, estimates: Estimates, cells: Membership) -> Groups:
    """Return what a prior needs to take equal shares from the cells that have observations."""
    positions = columns_of(cells.codes, fit.designs[0].exog) if estimates.strata else []
    clusters = clusters_behind(fit, estimates, positions)
    return _applied(_balance(fit, cells, clusters), fit, estimates)


class _Map(NamedTuple):
    """T for one design, and its rows' weights before and after the groups are made equal."""

    matrix: np.ndarray
    before: np.ndarray
    after: np.ndarray
    whitening: np.ndarray  # (columns, rank): makes the columns orthonormal under the new weights


class _Balance(NamedTuple):
    labels: tuple[str, ...]
    sizes: np.ndarray
    maps: list[_Map]  # one for each design; none if the groups are equal already


def _balance(fit: Fit, cells: Membership, clusters: np.ndarray | None) -> _Balance:
    counts = counts_of(fit.designs[0])
    if clusters is not None:
        counts = shares_of_clusters(clusters, cells.codes, counts)
    sizes = np.bincount(cells.codes, counts, len(cells.labels))
    sizes = sizes if clusters is None else sizes.round()
    labels = tuple(label for label, size in zip(cells.labels, sizes, strict=True) if size)
    shares = (sizes > 0) * (1.0 if cells.shares is None else cells.shares)
    held = sizes
    if clusters is not None and cells.shares is not None:  # A treated unit has many cells.
        counts = shares_of_clusters(clusters, 0 * cells.codes, counts * shares[cells.codes])
        held = np.bincount(cells.codes, counts, len(sizes))
    wanted = shares * held.sum() / shares.sum()
    reweighting = np.divide(wanted, held, out=np.ones(len(held)), where=sizes > 0)[cells.codes]
    maps = []
    for design in () if (reweighting == 1).all() else fit.designs:
        is_counted = clusters is not None or design.counts is not None or design.weights is None
        weights = counts if is_counted else np.asarray(design.weights)
        effects = fixed_effects(fit.model, design) or [0 * cells.codes] * design.absorbs_means
        maps.append(_balancing_map(design, effects, weights, weights * reweighting))
    return _Balance(labels, sizes[sizes > 0], maps)


def _applied(balance: _Balance, fit: Fit, estimates: Estimates) -> Groups:
    labels, sizes, maps = balance
    if not maps:
        return Groups(labels, sizes, estimates.cov)
    cov = np.where(np.isfinite(estimates.cov), estimates.cov, 0.0)
    for design, each in zip(fit.designs, maps, strict=True):
        for at in design.positions:
            cov[at] = each.matrix @ cov[at]
            cov[:, at] = cov[:, at] @ each.matrix.T
    if not _shares_are_least_squares(fit):
        return Groups(labels, sizes, cov)

    (design,), ((_, before, after, whitening),) = fit.designs, maps
    residuals = np.asarray(design.response).T - fit.params[design.positions] @ design.exog.T
    explained = (after * residuals) @ design.exog @ whitening
    ratios = (residuals**2 @ after - (explained**2).sum(axis=1)) / (residuals**2 @ before)
    if len(ratios) == 1:
        return Groups(labels, sizes, cov, float(ratios[0]))
    if estimates.k < len(sizes) * sizes.min():  # Each response has an error variance of its own.
        stretch = np.ones(len(cov))
        stretch[design.positions] = np.sqrt(ratios)[:, None]
        cov *= np.outer(stretch, stretch)
    return Groups(labels, sizes, cov)


def _shares_are_least_squares(fit: Fit) -> bool:
    """Tell whether the rows are independent, so that a share of them can be fitted alone."""
    is_plain = fit.least_squares and not fit.correlated_rows and fit.cov_type == "nonrobust"
    return is_plain or fit.label == "MultivariateLS"


def _within(exog: np.ndarray, effects: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Return what the levels of some factors leave of each column, by alternating projections."""
    if not effects:
        return exog
    rows, spread = np.arange(len(exog)), np.ptp(exog, axis=0)
    spread = np.where(spread > 0, spread, np.inf)
    totals = [sparse.csr_array((weights, (codes, rows))) for codes in effects]
    for _ in range(_MOST_SWEEPS if effects[1:] else 1):
        for codes, total in zip(effects, totals, strict=True):
            means = total @ exog / np.maximum(total.sum(axis=1), np.finfo(float).tiny)[:, None]
            exog = exog - means[codes]
        if (np.abs(means).max(axis=0) <= _SETTLED * spread).all():
            break
    # Of a column that the effects absorb, only rounding is left.
    return exog * (np.ptp(exog, axis=0) > _SETTLED**0.5 * spread)


def _balancing_map(
    design: Design, effects: list[np.ndarray], before: np.ndarray, after: np.ndarray
) -> _Map:
    """`effects` act as columns of the design: only differences within their levels count."""
    exog = _within(design.exog, effects, before)
    root = triangular_factor(exog, before)
    lengths = np.linalg.norm(root, axis=0)
    lengths[lengths == 0] = 1
    # In the coordinates exog @ whitening, A is the identity. They leave out redundant columns.
    axes, triangle, order = linalg.qr(root / lengths, pivoting=True, mode="economic")
    rank = int((np.abs(triangle.diagonal()) > _DEPENDENT).sum())
    whitening = np.zeros((exog.shape[1], rank))
    whitening[order[:rank]] = linalg.solve_triangular(triangle[:rank, :rank], np.eye(rank))
    whitening /= lengths[:, None]

    exog, products = _within(exog, effects, after), np.zeros((rank, rank))
    for chunk in chunks(*exog.shape):
        rows = exog[chunk] @ whitening * np.sqrt(after[chunk, None])
        products += rows.T @ rows
    variances, directions = np.linalg.eigh(products)
    turned, back = whitening @ directions, directions.T @ (axes[:, :rank].T @ root)
    matrix = np.eye(exog.shape[1]) + turned * (variances**-0.5 - 1) @ back
    return _Map(matrix, before, after, turned * variances**-0.5)
