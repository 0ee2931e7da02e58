"""The covariance of the estimates of fits that share rows.

Each row, or cluster, moves a fit's estimates by its *influence*: its score times the inverse
Hessian. The sums of the influences' products are the sandwich covariance of all the fits (White
1982; Weesie 1999). Its blocks on the diagonal are not those that the fits report. So the result is
the normal distribution with the fits' own covariances that is nearest to it in Kullback-Leibler
divergence, which keeps the blocks between fits of the *inverse* (Dempster 1972). Keeping the
correlations instead would ruin the small variance of a difference between nested models.

The variances of a sum and of a difference add up to twice those of the two estimates. No
covariance between fits can therefore make up for wrong standard errors, as a Poisson model has
without a control that matters. Where the rows contradict them, the nonrobust fits get the sandwich.
"""

from collections.abc import Mapping
from itertools import combinations_with_replacement, repeat
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from statsmodels.base.model import GenericLikelihoodModel
from statsmodels.discrete.discrete_model import DiscreteModel
from statsmodels.genmod.generalized_estimating_equations import GEE
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.quantile_regression import QuantReg

from ..errors import ModelError
from ..models import REMOVED, Estimates, Fit, data_removed, roots
from ..models.adapters.discrete import scoring_model
from .shared_rows import clusters_of, shared_units

# A variance that is off by less than this share has a standard error within a tenth.
_HARMLESS = 0.2
# From this many rows, a sandwich is seldom off by as much by chance,
_LARGE_SAMPLE = 500
# unless it rests on fewer than these, as for the dummy of a small group.
_FEW_ROWS = 10
# Beyond this many of its own standard errors, a sandwich does not differ by chance.
_BY_CHANCE = 3
# A correlation this near 1 is that of an estimate with itself, and rounding.
_REPEATED = 1e-10


def dependent_cov(
    fits: Mapping[str, Fit], parameters: list[Estimates]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the covariance of all parameters, and the fits that did not keep their own."""
    influences = [_influences(label, fit) for label, fit in fits.items()]
    units, count = shared_units(fits)
    units = [
        unit if fit.clean_rows is None else unit[fit.clean_rows]
        for unit, fit in zip(units, fits.values(), strict=True)
    ]
    if (cov := _on_one_design(list(fits.values()), units, parameters[0].cov)) is not None:
        return cov, ()

    covs = [np.nan_to_num(each.cov, posinf=0, neginf=0) for each in parameters]
    summed = list(map(_by_unit, fits.values(), covs, influences, units, repeat(count)))
    cov = _nearest(covs, summed)
    assumed = tuple(label for label, fit in fits.items() if fit.cov_type == "nonrobust")
    if not assumed or not _is_contradicted(cov, np.vstack(summed), list(fits.values())):
        return cov, ()
    triples = zip(fits, covs, summed, strict=True)
    covs = [rows @ rows.T if label in assumed else own for label, own, rows in triples]
    return _nearest(covs, summed), assumed


def _influences(label: str, fit: Fit) -> np.ndarray:
    """Return how each row moves the estimates, in the shape (rows, parameters)."""
    if data_removed(fit.results):
        raise ModelError(REMOVED.format(f"match the rows of '{label}'"))
    model, results = fit.clean.model, fit.clean.results
    serial = str(fit.cov_type).lower().startswith(("hac", "nw-"))
    if fit.designs and not fit.correlated_rows and not serial and not isinstance(model, GEE):
        if isinstance(model, QuantReg):
            return _quantile_influences(model.exog, np.asarray(results.resid), results)
        if fit.least_squares:
            return model.wexog @ results.normalized_cov_params * np.asarray(results.wresid)[:, None]
        if isinstance(model, GLM | DiscreteModel | GenericLikelihoodModel) and results.df_resid > 0:
            scores = scoring_model(model).score_obs(fit.clean.params.copy())
            # A row that stands for several adds their products, not the product of their sums.
            copies = 1 if clusters_of(fit) is not None else getattr(model, "freq_weights", 1)
            return scores @ fit.clean.model_based_cov / np.sqrt(copies).reshape(-1, 1)
    raise ModelError(
        f"The {fit.label} fit '{label}' has no scores for independent rows or clusters, from which "
        "the covariance between fits comes. Use least squares, GLM, a discrete model or QuantReg, "
        "with cov_type='cluster' if rows depend on each other; or stack the data and fit one model."
    )


def _quantile_influences(exog: np.ndarray, residuals: np.ndarray, results: Any) -> np.ndarray:
    """Let each row have its own density (Powell 1991), as it must if quantiles' slopes differ."""
    width = results.bandwidth
    density = 0.75 * np.maximum(1 - (residuals / width) ** 2, 0) / width
    _, whitening = roots(exog.T * density @ exog)
    return exog @ whitening.T @ whitening * (results.q - (residuals < 0))[:, None]


def _by_unit(
    fit: Fit, cov: np.ndarray, influences: np.ndarray, units: np.ndarray, count: int
) -> np.ndarray:
    """Sum the influences, to (parameters, units), with the fit's own correction or that of HC1."""
    summed = np.zeros((len(fit.names), count))
    summed[fit.clean_positions] = [np.bincount(units, column, count) for column in influences.T]
    if fit.cov_type == "nonrobust":
        return summed * np.sqrt(1 + influences.shape[1] / max(fit.clean.results.df_resid, 1))
    _, whitening = roots(cov)
    return summed * np.sqrt(len(whitening)) / np.linalg.norm(whitening @ summed)


def _is_contradicted(cov: np.ndarray, influences: np.ndarray, fits: list[Fit]) -> bool:
    """Compare with the sandwich each variance, and that of each difference between namesakes."""
    names = [None if name in fit.refused else name for fit in fits for name in fit.names]
    fewest = max(min(fit.clean.results.df_resid for fit in fits), 1)
    usual = _HARMLESS * np.sqrt(max(_LARGE_SAMPLE / fewest, 1))
    for a, b in combinations_with_replacement(np.flatnonzero(cov.diagonal()), 2):
        if names[a] is None or names[a] != names[b]:
            continue
        own = cov[a, a] if a == b else cov[a, a] + cov[b, b] - 2 * cov[a, b]
        squares = (influences[a] - (a != b) * influences[b]) ** 2
        if squares.sum() < _REPEATED * cov[a, a]:
            continue
        rows = squares.sum() ** 2 / (squares @ squares)  # how many the sandwich rests on, in effect
        chance = _BY_CHANCE / np.sqrt(rows) if a == b or rows < _FEW_ROWS else usual
        if abs(squares.sum() - own) > max(chance, _HARMLESS) * own:
            return True
    return False


def _nearest(covs: list[np.ndarray], influences: list[np.ndarray]) -> np.ndarray:
    """Return the covariance with these blocks that is nearest to the sandwich, fit by fit."""
    own_roots, whitenings = zip(*map(roots, covs), strict=True)
    stacked = np.vstack([each @ rows for each, rows in zip(whitenings, influences, strict=True)])
    sandwich = stacked @ stacked.T
    blocks = np.split(np.arange(len(stacked)), np.cumsum([len(each) for each in whitenings[:-1]]))
    # In an order that depends neither on the caller's nor on any units.
    done, *others = sorted(blocks, key=lambda block: sandwich[block, block].sum())
    nearest = np.eye(len(stacked))
    for new in others:
        first, second = (roots(sandwich[np.ix_(at, at)])[1] for at in (done, new))
        left, r, right = np.linalg.svd(first @ sandwich[np.ix_(done, new)] @ second.T, False)
        # Canonical correlations r put -r / (1 - r**2) between the blocks of the inverse.
        inverse = first.T @ left * (r / np.maximum(1 - r * r, _REPEATED / 100)) @ right @ second
        root, _ = roots(nearest[np.ix_(done, done)])
        left, pull, right = np.linalg.svd(root.T @ inverse, False)
        r = 2 * pull / (1 + np.hypot(1, 2 * pull))
        nearest[np.ix_(done, new)] = root @ left * np.where(r > 1 - _REPEATED, 1, r) @ right
        nearest[np.ix_(new, done)] = nearest[np.ix_(done, new)].T
        done = np.append(done, new)
    back = block_diag(*own_roots)
    return block_diag(*covs) + back @ (nearest - np.eye(len(nearest))) @ back.T


def _on_one_design(fits: list[Fit], units: list[np.ndarray], cov: np.ndarray) -> np.ndarray | None:
    """Return the covariance of multivariate least squares, if the fits are its equations.

    `cov` is that of the first. The others may have their rows and columns in any order.
    """
    residuals: list[np.ndarray] = []
    first, positions, order = fits[0], [], np.argsort(units[0], kind="stable")
    for fit, unit in zip(fits, units, strict=True):
        if not fit.least_squares or fit.cov_type != "nonrobust":
            return None
        if len(fit.names) != len(first.names) or not np.array_equal(np.sort(unit), units[0][order]):
            return None
        rows, names = np.argsort(unit, kind="stable"), fit.names
        names = names if set(names) == set(first.names) else first.names
        columns = np.array([first.names.index(name) for name in names])
        if not np.array_equal(_columns(fit)[rows], _columns(first)[np.ix_(order, columns)]):
            return None
        positions += [len(residuals) * len(names) + column for column in columns]
        residuals.append(np.asarray(fit.clean.results.wresid)[rows])
    products = np.inner(residuals, residuals)
    return np.kron(products / products[0, 0], cov)[np.ix_(positions, positions)]


def _columns(fit: Fit) -> np.ndarray:
    return fit.model.wexog if fit.clean_rows is None else fit.model.wexog[fit.clean_rows]
