"""One test from the fits of several imputations of the same data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from tqdm import tqdm

from .. import report
from ..api import OrderTestResults
from ..errors import ModelError, listed
from ..hypotheses import Hypotheses
from ..inference import (
    Batch,
    LogValue,
    Rows,
    evaluate,
    progress_bar,
    read_source,
    rows_of,
    warn_if_inaccurate,
)
from ..inference.constraints import constraint_probabilities
from ..models import Estimates
from ..options import (
    Options,
    read_options,
    seeded,
    takes_options,
)
from ..priors.prior import posterior_of, priors_for
from ..probability import Mass
from ..report.summaries.pool import summarize_pooled


@dataclass(frozen=True, eq=False, repr=False)
class Pooled(OrderTestResults):
    """The result of `pool`.

    Its errors include that of having only so many imputations. `estimates` and `posterior`
    follow Rubin's rules; they serve for plots, and no probability comes from them.

    Attributes
    ----------
    imputations : tuple of Estimates
        What was read from each fit.
    missing_information : float
        The fraction of information on the tested coefficients that is missing.
    integration : tuple of Mass
        Each imputation's fit and complexity.
    """

    imputations: tuple[Estimates, ...]
    missing_information: float
    integration: tuple[Mass, Mass]

    @cached_property
    def constraint_figures(self) -> tuple[LogValue, ...]:
        """For each hypothesis, its constraints' probabilities averaged over the imputations."""
        rng, rtol = np.random.default_rng(self.options.rng), self.options.rtol
        posteriors = [posterior_of(Batch.of([each]), self.options) for each in self.imputations]
        found = [
            [constraint_probabilities(h.constraints, each, rtol, rng) for each in posteriors]
            for h in self.hypotheses
        ]
        return tuple(_mean(*np.array(figures).swapaxes(0, 1)) for figures in found)

    def summary(self) -> report.Summary:
        """Return the model, the prior, the pooled table and what it says.

        Returns
        -------
        Summary
        """
        return summarize_pooled(self)

    def _with(self, options: Options, progress: tqdm) -> Pooled:
        if options.fraction == self.options.fraction:
            return self
        return _pooled(self.imputations, self.rows, options, progress, self.integration[0])


@takes_options()
def pool(fits: Any, hypotheses: Hypotheses, **options: Any) -> Pooled:
    """Test hypotheses on multiply imputed data.

    Fit and complexity are each averaged over the imputations, and then divided (Hoijtink, Gu,
    Mulder and Rosseel 2019). The prior is a share of the observed information only: its
    sample size is reduced by the fraction of missing information.

    Parameters
    ----------
    fits : list of statsmodels results or Estimates, or MICE results
        The same model fitted to each of two or more imputed data sets. The results of
        statsmodels' ``MICE.fit`` hold such a list, as do those of ``MI.fit`` when it is called
        with ``results_cb=lambda res: res``.
    hypotheses : str, list of str or dict
        As for `bayes_order_test`.
    {options}

    Returns
    -------
    Pooled
        A test like any other, which also has ``missing_information``.
    """
    chosen = read_options(options)
    first, *others = (read_source(fit, chosen) for fit in _listed_fits(fits))
    sources = [first] + [
        each._replace(estimates=_aligned(each.estimates, first.estimates, number))
        for number, each in enumerate(others, start=2)
    ]
    rows = rows_of(first.compile(hypotheses), chosen)
    imputations = tuple(each.estimates_for(rows) for each in sources)
    with progress_bar("Pooling", "points") as progress:
        test = _pooled(imputations, rows, first.options, progress)
    warn_if_inaccurate(*test.integration, rows.labels, chosen, stacklevel=2)
    return test


def _listed_fits(fits: Any) -> list[Any]:
    if hasattr(fits, "frac_miss_info"):
        fits = fits.model
    if hasattr(fits, "results_list"):
        fits = fits.results_list
    elif hasattr(fits, "fmi"):
        fits = fits.results
    if isinstance(fits, Mapping):
        fits = fits.values()
    found = list(fits) if isinstance(fits, Iterable) and not isinstance(fits, str) else []
    if len(found) < 2:
        raise ModelError(
            "pool needs the fits of two or more imputed data sets: a list, the results of"
            " MICE.fit(), or those of MI.fit(results_cb=lambda res: res)."
        )
    return found


def _aligned(estimates: Estimates, first: Estimates, number: int) -> Estimates:
    """Return the estimates in the first fit's order, if they are of the same analysis."""
    remedy = "Fit the same model to every imputation. For separate studies, use combine."
    if odd := sorted(set(estimates.names) ^ set(first.names)):
        raise ModelError(f"Only one of fits 1 and {number} can test {listed(odd)}. {remedy}")
    for name in ("model", "response", "cov_type", "nobs", "df_resid"):
        ours, theirs = getattr(first, name), getattr(estimates, name)
        if ours != theirs:
            raise ModelError(
                f"Fits 1 and {number} differ in {name}: {ours} against {theirs}. {remedy}"
            )
    if estimates.names == first.names:
        return estimates
    if estimates.groups is not None:
        raise ModelError(f"Fits 1 and {number} list their terms in different orders. {remedy}")
    return estimates.select([estimates.names.index(name) for name in first.names])


def _pooled(
    imputations: tuple[Estimates, ...],
    rows: Rows,
    options: Options,
    progress: tqdm,
    fit: Mass | None = None,
) -> Pooled:
    params = np.array([each.params for each in imputations])
    covs = np.array([each.cov for each in imputations])
    between = (1 + 1 / len(params)) * np.atleast_2d(np.cov(params.T))
    rubin = imputations[0].replace(params=params.mean(axis=0), cov=covs.mean(axis=0) + between)
    missing = _missing_information(between, rubin.cov, rows)

    # The observed data are worth fewer rows, and their covariance is that much larger.
    batch, observed = Batch.of(imputations), options
    scale = priors_for(rows.hypotheses, len(rows.labels), batch, options).scale
    if scale.nobs and rubin.groups is None:
        if scale.nobs * (1 - missing) < scale.share:
            raise ModelError(f"With {missing:.0%} of the information missing, too little is left.")
        batch = batch._replace(prior_cov=covs / (1 - missing))
        observed = options._replace(nobs=scale.nobs * (1 - missing))
    rng = np.random.default_rng(options.rng)
    prior, each = evaluate(rows, batch, observed, rng, progress, fit)
    masses = _mean_mass(each[0]), _mean_mass(each[1])
    return Pooled(rubin, seeded(options, rng), rows, prior, masses, imputations, missing, each)


def _missing_information(between: np.ndarray, total: np.ndarray, rows: Rows) -> float:
    """Return the mean share of the tested coefficients' variance that lies between imputations."""
    forms = [each.form for hypothesis in rows.hypotheses for each in hypothesis.constraints]
    used = [i for i in sorted(set().union(*(f.coefficients() for f in forms))) if total[i, i] > 0]
    block = np.ix_(used, used)
    sd = np.sqrt(total.diagonal()[used])
    variances, axes = np.linalg.eigh(total[block] / np.outer(sd, sd))
    varies = variances > 1e-13  # A constrained fit has directions without variance.
    whitened = axes[:, varies] / np.sqrt(variances[varies]) / sd[:, None]
    return max(float((whitened.T @ between[block] @ whitened).diagonal().mean()), 0.0)


def _mean_mass(mass: Mass) -> Mass:
    fields: Sequence[np.ndarray] = [*_mean(*mass[:2]), *_mean(*mass[2:])]
    return Mass(*(field[None] for field in fields))


def _mean(logs: np.ndarray, errors: np.ndarray) -> LogValue:
    """Average over the first axis, in logs; the error includes the spread along it."""
    count = len(logs)
    with np.errstate(invalid="ignore"):  # Every term may be 0, or NaN for an equality.
        log = np.logaddexp.reduce(logs, axis=0) - np.log(count)
        ratios = np.exp(logs - log)
        # The integrals of a batch may share their points, so their errors add in full.
        numerical = np.where(ratios > 0, ratios * errors, 0).mean(axis=0)
    error = np.hypot(numerical, ratios.std(axis=0, ddof=1) / np.sqrt(count))
    return LogValue(log, np.where(log == -np.inf, errors[0], error))
