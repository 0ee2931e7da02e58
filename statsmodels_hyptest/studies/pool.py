"""One test from the fits of several imputations of the same data, by Rubin's rules."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import report
from ..api import OrderTestResults
from ..errors import ModelError, listed
from ..hypotheses import Hypotheses
from ..inference import (
    Batch,
    LogValue,
    evaluate,
    progress_bar,
    read_source,
    rows_of,
    warn_if_inaccurate,
)
from ..models import Estimates, triangular_factor
from ..options import read_options, seeded, takes_options
from ..quantities.cautions import cautions_for
from ..report.summaries.pool import summarize_pooled

# A combination of coefficients with less than this share of their variances has none.
_NO_VARIANCE = 1e-13
_DEFAULT_ERRORS = {"nonrobust", "HC1"}


@dataclass(frozen=True, eq=False, repr=False)
class Pooled(OrderTestResults):
    """The result of `pool`. Its `estimates` are the pooled ones.

    Attributes
    ----------
    imputations : tuple of Estimates
        What was read from each fit.
    missing_information : float
        The share of the variance of the tested quantities that lies between imputations.
    """

    imputations: tuple[Estimates, ...]
    missing_information: float
    # Release 0.1 averaged probabilities over imputations. Its stored results keep those of
    # their single constraints here; a new result has None.
    averaged: tuple[LogValue, ...] | None = None

    @property
    def batch(self) -> Batch:
        """:meta private:"""  # noqa: D400
        return _batch(self.estimates, self.imputations)

    @cached_property
    def constraint_figures(self) -> tuple[LogValue, ...]:
        """:meta private:"""  # noqa: D400
        return self.averaged or super().constraint_figures

    def summary(self) -> report.Summary:
        """Return the model, the prior, the pooled table and what it says.

        Returns
        -------
        Summary
        """
        return summarize_pooled(self)


@takes_options()
def pool(fits: Any, hypotheses: Hypotheses, **options: Any) -> Pooled:
    """Test hypotheses on multiply imputed data.

    The posterior is the t distribution of Rubin's rules, with the degrees of freedom of Barnard and
    Rubin (1999). The prior is that of the completed data, averaged over the imputations.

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
    rows, chosen = rows_of(first.compile(hypotheses), chosen), first.options
    imputations = tuple(each.estimates_for(rows) for each in sources)
    estimates, missing = _by_rubins_rules(imputations, np.vstack(first.directions(rows)))
    rng = np.random.default_rng(chosen.rng)
    with progress_bar("Pooling", "points") as progress:
        prior, masses = evaluate(rows, _batch(estimates, imputations), chosen, rng, progress)
    warn_if_inaccurate(*masses, rows.labels, chosen, stacklevel=2)
    cautions = cautions_for(first.fit, estimates, rows.hypotheses)
    kept = seeded(chosen, rng)
    return Pooled(estimates, kept, rows, prior, masses, imputations, missing, cautions=cautions)


def _listed_fits(fits: Any) -> list[Any]:
    if hasattr(fits, "frac_miss_info"):  # MICE's results
        fits = fits.model
    if hasattr(fits, "results_list"):  # MICE itself
        fits = fits.results_list
    elif hasattr(fits, "fmi"):  # MI's results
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
        if name == "cov_type" and (_overruled(first) or _overruled(estimates)):
            # A joint makes default errors robust in just those imputations that contradict them.
            differ = not {*str(ours).split(", ")} ^ {*str(theirs).split(", ")} <= _DEFAULT_ERRORS
        elif name in ("nobs", "df_resid") and ours and theirs:
            # Imputed values move rows in and out of a subgroup, and change a count of events.
            is_far = abs(ours - theirs) > max(min(ours, theirs), 5 * math.sqrt(ours + theirs))
            differ = is_far and first.unit == "observations"
        else:
            differ = ours != theirs
        if differ:
            raise ModelError(
                f"Fits 1 and {number} differ in {name}: {ours} against {theirs}. {remedy}"
            )
    return estimates.select([estimates.names.index(name) for name in first.names])


def _overruled(estimates: Estimates) -> tuple[str, ...]:
    return estimates.derivation.overruled if estimates.derivation else ()


def _typical(imputations: tuple[Estimates, ...]) -> Estimates:
    """Return the first with the mean sample size of all, and with all their kinds of errors."""
    first, changes = imputations[0], dict[str, Any]()
    for name in ("nobs", "df_resid"):
        if len({getattr(each, name) for each in imputations} - {None}) > 1:
            changes[name] = float(np.mean([getattr(each, name) for each in imputations]))
    if first.groups:
        groups = (each.groups for each in imputations if each.groups)
        sizes = [each.sizes for each in groups if each.labels == first.groups.labels]
        changes["groups"] = first.groups._replace(sizes=np.mean(sizes, axis=0))
    overruled = dict.fromkeys(label for each in imputations for label in _overruled(each))
    if overruled and first.derivation:
        kinds = (kind for each in imputations for kind in str(each.cov_type).split(", "))
        changes["cov_type"] = ", ".join(dict.fromkeys(kinds))
        changes["derivation"] = first.derivation._replace(overruled=tuple(overruled))
    return first.replace(**changes)


def _by_rubins_rules(
    imputations: tuple[Estimates, ...], directions: np.ndarray
) -> tuple[Estimates, float]:
    """Return the pooled estimates, and the share of information missing in the directions."""
    first, count = _typical(imputations), len(imputations)
    shifts = np.array([each.params - first.params for each in imputations])
    between = (1 + 1 / count) * np.atleast_2d(np.cov(shifts.T))
    total = np.mean([each.cov for each in imputations], axis=0) + between

    missing = _share_between(between, total, directions)
    if (first.nobs or math.inf) * (1 - missing) < 1:
        raise ModelError(
            f"With {missing:.0%} of the information missing, the data are worth less than one"
            " observation. Fit a smaller model, or check that the imputations converged."
        )
    df = first.df_resid
    if missing:  # Barnard and Rubin's degrees of freedom
        observed = math.inf if df is None else df * (df + 1) / (df + 3) * (1 - missing)
        df = 1 / (missing**2 / (count - 1) + 1 / observed)
    pooled = first.replace(params=first.params + shifts.mean(axis=0), cov=total, df_resid=df)
    return pooled, missing


def _share_between(between: np.ndarray, total: np.ndarray, directions: np.ndarray) -> float:
    """Return the mean of `between` over `total` variance in the space that `directions` span."""
    sd = np.sqrt(np.einsum("ij,jk,ik->i", directions, total, directions, optimize=True))
    root = triangular_factor(directions / sd[:, None])
    variances, axes = np.linalg.eigh(root @ total @ root.T)
    varies = variances > _NO_VARIANCE * variances[-1]
    whitened = axes[:, varies].T @ root / np.sqrt(variances[varies, None])
    return max(float((whitened @ between @ whitened.T).diagonal().mean()), 0.0)


def _batch(pooled: Estimates, imputations: tuple[Estimates, ...]) -> Batch:
    """Pair the pooled posterior with a prior that the number of imputations has no say in.

    An observation holds as much information in the completed data as in the observed ones.
    """
    each = Batch.of(imputations)
    return each._replace(
        shared=_typical(imputations),
        params=pooled.params[None],
        cov=pooled.cov[None],
        prior_cov=each.prior_cov.mean(axis=0)[None],
        variance_ratio=np.mean(each.variance_ratio),
        df=pooled.df_resid,
    )
