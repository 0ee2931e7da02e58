"""From a fitted model to `Estimates`."""

from typing import Any

import numpy as np

from ..errors import ModelError
from .adapters.parameters import inference_df
from .adapters.sample import Sample, clustered
from .checks.refit import padded
from .checks.soundness import check_fit
from .checks.variance import usable_cov
from .contingency import count_events_of_table
from .estimates import Estimates, named_intercepts
from .fit import Fit, unchecked
from .flaws import Flaw


def open_fit(given: Any, earlier: Fit | None = None) -> Fit:
    """Read and check a results object, raising ModelError if no hypothesis can be tested on it.

    An `earlier` fit of the same design saves work.
    """
    # The checks look for overflow and NaN themselves.
    with np.errstate(all="ignore"):
        fit = unchecked(given)
        if earlier:
            fit.learn_from(earlier)
        check_fit(fit)
        if fit.refit:  # It has other rows or columns.
            fit.of_columns = {}
        count_events_of_table(fit)
    return fit


def read_estimates(fit: Fit) -> Estimates:
    """Return all parameters of a fit, in its order; `refused` marks the untestable."""
    clean = fit.clean
    sample = clustered(clean.results) or clean.sample
    nobs, df = sample.nobs, _degrees_of_freedom(clean, sample)
    cov, limits = usable_cov(clean, sample)
    unreplicated = [
        Flaw(each.loadings, f"The {each.unit} are too few to leave it any degrees of freedom.")
        for each in sample.strata
        if (each.df_resid or 0) <= 0
    ]
    if _intercepts not in fit.of_columns:
        fit.of_columns[_intercepts] = _intercepts(fit), _column_sd(fit) if fit.designs else None
    intercepts, predictor_sd = fit.of_columns[_intercepts]
    return Estimates._assemble(
        names=fit.names,
        params=fit.params,
        cov=padded(cov, fit.clean_positions, len(fit.names)) if fit.refit else cov,
        nobs=None if nobs is None else float(nobs),
        df_resid=df,
        k=round(nobs - df) if nobs and df and nobs > df else _coefficient_count(clean),
        unit=sample.unit,
        strata=tuple(each for each in sample.strata if (each.df_resid or 0) > 0),
        flaws=(*fit.flaws, *unreplicated),
        scale=fit.adapter.scale(fit.results),
        model=fit.label + ", finished by method='powell'" * fit.finished,
        response=_response(fit),
        cov_type=fit.cov_type,
        refused=fit.refused,
        intercepts=intercepts,
        predictor_sd=predictor_sd,
        limits=limits,
    )


def _degrees_of_freedom(fit: Fit, sample: Sample) -> float | None:
    """Return those of the posterior, None if it is normal."""
    # Its p-values come from its own covariance, even where that has been mended.
    printed = fit.adapter.read(fit.results)[2] if fit.adapter.sharp_cov else fit.cov
    df = inference_df(fit.results, fit.params, printed)
    if (df is not None or sample.strata) and sample.nobs is not None and sample.spent is not None:
        df = float(sample.nobs - sample.spent)
    if df is not None and not df > 0:
        raise ModelError(f"The fit's t tests have no degrees of freedom. Use more {sample.unit}.")
    return df


def _coefficient_count(fit: Fit) -> int:
    """Count the free coefficients of one equation, which is what its df_resid has paid for."""
    redundant = sum(int(design.redundant.sum()) for design in fit.designs)
    if fit.designs and fit.linear and len(fit.designs[0].positions) > 1:
        return fit.designs[0].exog.shape[1] - redundant
    return len(fit.names) - redundant - getattr(fit.results, "k_constr", 0)


def _response(fit: Fit) -> str | None:
    dependent = getattr(fit.model, "dependent", None)  # linearmodels
    name = (
        getattr(fit.model, "endog_names", None)
        or getattr(dependent, "vars", None)
        or getattr(dependent, "cols", None)
    )
    if isinstance(name, list):
        return ", ".join(map(str, name))
    return None if name is None else str(name)


def _intercepts(fit: Fit) -> tuple[int, ...]:
    """Find the constant columns; only a parameter without a column goes by its name."""
    is_constant = dict.fromkeys(named_intercepts(fit.names), True)
    for design in fit.designs:
        for positions in design.positions.tolist():
            is_constant.update(zip(positions, design.constant.tolist(), strict=True))
    return tuple(sorted(filter(is_constant.get, is_constant)))


def _column_sd(fit: Fit) -> np.ndarray:
    """Return the SD of each coefficient's column: NaN for intercepts, cells and the rest."""
    sd = np.full(len(fit.names), np.nan)
    for design in fit.designs:
        own = design.sd
        sd[design.positions] = np.where(design.levels | (own == 0), np.nan, own)
    return sd


def without_refused(estimates: Estimates) -> Estimates:
    """Return the parameters that a hypothesis can use."""
    if not estimates.refused:
        return estimates
    kept = [index for index, name in enumerate(estimates.names) if name not in estimates.refused]
    if not kept:
        examples = {estimates.refused[name]: name for name in estimates.names}
        reasons = " ".join(f"For '{name}', {reason}." for reason, name in examples.items())
        raise ModelError(f"No parameter of this {estimates.model} fit can be tested. {reasons}")
    return estimates.select(kept)
