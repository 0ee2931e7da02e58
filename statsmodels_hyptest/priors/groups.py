"""The covariance that estimates would have if their groups were of one size.

A prior that copies the fit's own covariance is as narrow as the *largest* group allows, and so
grows wider, for a difference, with every row added to that group alone. With A the mean of ``x x'``
over the rows, and B the same mean with each group weighted equally, ``T = sqrtm(inv(B) A)`` turns a
covariance V into ``T V T'``. For least squares that is what equal shares from the groups give
(Hoijtink, Gu and Mulder 2019).
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy import linalg

from ..models import Design, Estimates, Fit, Groups, triangular_factor
from ..models.design import chunks
from .cells import Membership, categorical_variables, cells_of

# A column depends on others if they leave less than this of its length.
_DEPENDENT = 1e-11


def groups_of(
    fit: Fit, estimates: Estimates, positions: Iterable[int], standardized: bool = False
) -> Groups | None:
    """Return the groups that coefficients at positions of `fit.names` compare, if there are any.

    `estimates` are all parameters of the fit, as `read_estimates` returns them.
    """
    if hasattr(fit.results, "results_constrained"):  # T would not keep to the constraints.
        return None
    cells = cells_of(categorical_variables(fit, positions, standardized))
    return cells and balanced(fit, estimates, cells)


def balanced(fit: Fit, estimates: Estimates, cells: Membership) -> Groups:
    """Return what a prior needs to take equal shares from the cells that have observations."""
    first = fit.designs[0]
    counts = np.ones(len(first.exog)) if first.counts is None else first.counts
    counts = counts if first.weights is None else counts * (first.weights > 0)
    sizes = np.bincount(cells.codes, counts, len(cells.labels))
    labels = tuple(label for label, size in zip(cells.labels, sizes, strict=True) if size)
    even = sizes.sum() / len(labels)
    reweighting = (even / np.where(sizes > 0, sizes, even))[cells.codes]
    if (reweighting == 1).all():
        return Groups(labels, sizes[sizes > 0], estimates.cov)

    cov, ratios = np.nan_to_num(estimates.cov, posinf=0, neginf=0), np.ones(1)
    for design in fit.designs:
        weights = counts if design.counts is not None or design.weights is None else design.weights
        residuals = None
        if _shares_are_least_squares(fit):
            residuals = np.asarray(design.response).T - fit.params[design.positions] @ design.exog.T
        matrix, ratios = _balancing_map(design, weights, reweighting, residuals)
        for at in design.positions:
            cov[at] = matrix @ cov[at]
            cov[:, at] = cov[:, at] @ matrix.T
    sizes = sizes[sizes > 0]
    if len(ratios) == 1:
        return Groups(labels, sizes, cov, float(ratios[0]))
    if estimates.k < len(sizes) * sizes.min():  # Each response has an error variance of its own.
        stretch = np.ones(len(cov))
        stretch[first.positions] = np.sqrt(ratios)[:, None]
        cov *= np.outer(stretch, stretch)
    return Groups(labels, sizes, cov)


def _shares_are_least_squares(fit: Fit) -> bool:
    """Tell whether the rows are independent, so that a share of them can be fitted alone."""
    correlated = np.ndim(getattr(fit.model, "sigma", 1)) == 2 or hasattr(fit.model, "rho")
    is_plain = fit.least_squares and not correlated and fit.cov_type == "nonrobust"
    return is_plain or fit.label == "MultivariateLS"


def _balancing_map(
    design: Design, weights: np.ndarray, reweighting: np.ndarray, residuals: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return T, and by what factor reweighting changes each row of residuals' sum of squares."""
    exog = design.exog
    if design.absorbs_means:  # Only differences between rows count, however a dummy is coded.
        exog = exog - np.average(exog, axis=0, weights=weights)
    root = triangular_factor(exog, weights)
    lengths = np.linalg.norm(root, axis=0)
    lengths[lengths == 0] = 1
    # In the coordinates exog @ whitening, A is the identity. They leave out redundant columns.
    axes, triangle, order = linalg.qr(root / lengths, pivoting=True, mode="economic")
    rank = int((np.abs(triangle.diagonal()) > _DEPENDENT).sum())
    whitening = np.zeros((exog.shape[1], rank))
    whitening[order[:rank]] = linalg.solve_triangular(triangle[:rank, :rank], np.eye(rank))
    whitening /= lengths[:, None]

    weights, products = weights * reweighting, np.zeros((rank, rank))
    for chunk in chunks(*exog.shape):
        rows = exog[chunk] @ whitening * np.sqrt(weights[chunk, None])
        products += rows.T @ rows
    if design.absorbs_means:
        mean = weights @ exog @ whitening
        products -= np.outer(mean, mean) / weights.sum()
    variances, directions = np.linalg.eigh(products)
    change = directions * (variances**-0.5 - 1) @ directions.T
    matrix = np.eye(exog.shape[1]) + whitening @ change @ (axes[:, :rank].T @ root)
    if residuals is None:
        return matrix, np.ones(1)
    explained = (weights * residuals) @ exog @ whitening @ directions
    squares = residuals**2 @ weights - explained**2 @ (1 / variances)
    return matrix, squares / (residuals**2 @ (weights / reweighting))
