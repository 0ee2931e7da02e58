"""A model whose predictors are the rows of a table, and the fits of samples from it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...models import Estimates
from .population import Fits
from .refits import DrawnRows, Refit, least_squares, maximum_likelihood

# Numbers in the samples that are fitted at once, which the processor's cache holds.
_AT_ONCE = 1 << 17
# A direction is undetermined if more than this share of its square lies in undetermined ones.
_LEAK = 1e-6
# Added to a sample's moments, so that directions without any are left as they are.
_RIDGE = 1e-9


class SampledPopulation(NamedTuple):
    """The r distinct rows of a design with k columns, and what a test needs of each sample.

    Attributes
    ----------
    family : {"OLS", "WLS", "Logit", "Poisson"}
    names, params, sigma
        The true model. `sigma` is None unless it is linear.
    exog, basis : ndarray, shapes (r, k) and (k, k)
        The rows in orthonormal columns, and the map from their coefficients to the model's.
    offset : ndarray, shape (r,), or None
    members : ndarray of int, or None
        For each row of the user's table, its place in `exog`. None stands for equal groups, which
        are filled without drawing.
    truth : Estimates
        The m coefficients that a hypothesis can use, at the values that the fits estimate.
    directions : ndarray, shape (any, m)
        What a sample must determine to be testable.
    cells : ndarray of int, shape (r,), or None
        The group of each row, if the prior has groups.
    group_shares : ndarray or float
        What each group gives the prior, in proportion.
    share : float
        The number of observations that a t prior is worth.
    z_scored : ndarray of bool, shape (k,), or None
        The columns that are standardized, if the fits are.
    """

    family: str
    names: tuple[str, ...]
    params: np.ndarray
    sigma: float | None
    exog: np.ndarray
    basis: np.ndarray
    offset: np.ndarray | None
    members: np.ndarray | None
    truth: Estimates
    directions: np.ndarray
    cells: np.ndarray | None = None
    group_shares: np.ndarray | float = 1.0
    share: float = 0.0
    z_scored: np.ndarray | None = None
    is_smooth: bool = False

    @property
    def step(self) -> int:
        """The number of which a planned size is a multiple."""
        return len(self.names) if self.members is None else 1

    def template(self, nobs: int) -> Estimates:
        """Return what all fits of this size share. Its `params` are the values they estimate."""
        df = None if self.sigma is None else nobs - len(self.names)
        return self.truth.replace(nobs=nobs, df_resid=df)

    def fits(self, nobs: int, count: int, rng: np.random.Generator) -> Fits:
        """Draw `count` samples, and fit each. The time grows with `nobs` only up to r."""
        rows, k = self.exog.shape
        size = max(_AT_ONCE // (k * min(nobs, rows)), 1)
        fitted = self._generalized if self.sigma is None else self._linear
        parts = [
            fitted(*self._draw(nobs, min(size, count - start), rng), rng)
            for start in range(0, count, size)
        ]
        return Fits(*map(np.concatenate, zip(*parts, strict=True)))

    def _draw(
        self, nobs: int, count: int, rng: np.random.Generator
    ) -> tuple[DrawnRows, np.ndarray]:
        """Return samples of the predictors, and which rows they hold."""
        rows = len(self.exog)
        drawn = np.arange(rows)[None]
        if self.members is None:
            counts = np.tile(nobs // rows + (drawn < nobs % rows), (count, 1))
        elif nobs < rows:
            drawn = rng.choice(self.members, (count, nobs))
            counts = np.ones(drawn.shape, int)
        else:
            counts = rng.multinomial(nobs, np.bincount(self.members) / len(self.members), count)
        return DrawnRows(self.exog.take(drawn, axis=0).swapaxes(1, 2).copy(), counts), drawn

    def _linear(self, sample: DrawnRows, drawn: np.ndarray, rng: np.random.Generator) -> Fits:
        # Only the errors are fitted, in units of sigma, so no size of the means costs precision.
        counts, nobs, sigma = sample.counts, sample.counts[0].sum(), self.sigma or 1.0
        errors = rng.standard_normal(counts.shape) / np.sqrt(np.maximum(counts, 1))
        squares = 2 * rng.standard_gamma(np.maximum(counts - 1, 0) / 2)
        refit, residual = least_squares(sample, errors, squares)
        variance = (sigma**2 * residual / (nobs - len(self.names) + refit.lost))[:, None, None]
        cov = prior_cov = refit.inverse * variance
        ratio = np.ones(len(counts))
        if self.cells is not None:
            weights = self._group_weights(drawn, counts)
            balanced, balanced_residual = least_squares(sample, errors, squares, weights)
            can_give = nobs / weights.max(axis=1) >= self.share * (1 - 1e-12)
            prior_cov = balanced.inverse * variance
            ratio = np.where(can_give, balanced_residual / residual, 1.0)
        scales = self._column_scales(sample)
        if self.z_scored is not None:
            response = sample.predict(self._orthonormal_params) + sigma * errors
            scales = scales / _sd(response[:, None], counts, sigma**2 * squares.sum(1)[:, None])
        refit = refit._replace(params=self._orthonormal_params + sigma * refit.params)
        return self._as_fits(refit, cov, prior_cov, ratio, scales)

    def _generalized(self, sample: DrawnRows, drawn: np.ndarray, rng: np.random.Generator) -> Fits:
        counts, is_logit = sample.counts, self.family == "Logit"
        offset = np.zeros((1, 1)) if self.offset is None else self.offset[drawn]
        true = sample.predict(self._orthonormal_params) + offset
        totals = (
            rng.binomial(counts, expit(true)) if is_logit else rng.poisson(counts * np.exp(true))
        )
        refit = maximum_likelihood(sample, totals, offset, is_logit)
        # With an exposure the sample size is the number of events.
        sizes = counts if is_logit or self.offset is None else totals
        if refit.lost.any():  # A test leaves out the rows that are separated.
            leaks = (sample.columns * (refit.undetermined @ sample.columns)).sum(axis=1)
            sizes = sizes * (leaks <= _LEAK * (sample.columns**2).sum(axis=1))
        prior_cov = refit.inverse * (sizes.sum(axis=1) / counts[0].sum())[:, None, None]
        if self.cells is not None:
            prior_cov = _balanced(prior_cov, sample, sizes, self._group_weights(drawn, sizes))
        ratio = np.ones(len(counts))
        return self._as_fits(refit, refit.inverse, prior_cov, ratio, self._column_scales(sample))

    @property
    def _orthonormal_params(self) -> np.ndarray:
        return np.linalg.solve(self.basis, self.params)[None, :, None]

    def _column_scales(self, sample: DrawnRows) -> np.ndarray:
        """Return what standardizing the predictors multiplies each coefficient by."""
        if self.z_scored is None:
            return np.ones((1, len(self.names)))
        exog = np.linalg.inv(self.basis).T @ sample.columns
        return np.where(self.z_scored, _sd(exog, sample.counts), 1.0)

    def _as_fits(
        self,
        refit: Refit,
        cov: np.ndarray,
        prior_cov: np.ndarray,
        ratio: np.ndarray,
        scales: np.ndarray,
    ) -> Fits:
        """Go from the orthonormal columns to the coefficients that a hypothesis can use."""
        kept = [self.names.index(name) for name in self.truth.names]
        mapping = (scales[:, :, None] * self.basis)[:, kept]
        used = self.directions @ mapping
        leaks = ((used @ refit.undetermined) * used).sum(axis=2)
        is_testable = (leaks < _LEAK * (used * used).sum(axis=2)).all(axis=1)
        cov, prior_cov = (mapping @ each @ mapping.swapaxes(1, 2) for each in (cov, prior_cov))
        params = (mapping @ refit.params)[:, :, 0]
        return Fits(params, cov, prior_cov, ratio[:, None, None], refit.lost, is_testable)

    def _group_weights(self, drawn: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return weights of the rows, with a mean of 1, that give each group its share."""
        assert self.cells is not None
        groups = self.cells.max() + 1
        places = self.cells[drawn] + groups * np.arange(len(sizes))[:, None]
        totals = np.bincount(places.ravel(), sizes.ravel(), groups * len(sizes)).reshape(-1, groups)
        shares = (totals > 0) * self.group_shares
        wanted = shares * (totals.sum(axis=1) / shares.sum(axis=1).clip(1e-300))[:, None]
        return np.divide(wanted, totals, out=np.zeros_like(totals), where=totals > 0).ravel()[
            places
        ]


def _balanced(
    cov: np.ndarray, sample: DrawnRows, sizes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return ``T cov T'`` of `priors.groups`, for every sample at once."""
    shares, ridge = sizes / np.maximum(sizes.sum(axis=1), 1)[:, None], _RIDGE * np.eye(cov.shape[1])
    root = np.linalg.cholesky(sample.gram(shares) + ridge).swapaxes(1, 2)
    whitening = np.linalg.inv(root)
    equal = whitening.swapaxes(1, 2) @ (sample.gram(shares * weights) + ridge) @ whitening
    variances, axes = np.linalg.eigh(equal)
    matrix = whitening @ (axes / np.sqrt(variances)[:, None]) @ axes.swapaxes(1, 2) @ root
    return matrix @ cov @ matrix.swapaxes(1, 2)


def _sd(values: np.ndarray, counts: np.ndarray, within: np.ndarray | float = 0.0) -> np.ndarray:
    """Return the SDs of variables of shape (samples, any, m), given the squares within rows."""
    nobs, weights = counts[0].sum(), counts[:, :, None]
    squares = (values - values @ weights / nobs) ** 2 @ weights
    return np.sqrt((squares[:, :, 0] + within) / (nobs - 1))
