"""From a fitted model to `Estimates`."""

import numpy as np

from ..errors import ModelError
from .adapters.parameters import inference_df
from .adapters.sample import Sample, clustered
from .checks.soundness import check_fit
from .checks.variance import usable_cov
from .estimates import Estimates, named_intercepts
from .fit import Fit


def read_estimates(fit: Fit) -> Estimates:
    """Return all parameters of a sound fit, in its order; `refused` marks the untestable."""
    refused = check_fit(fit)
    sample = clustered(fit.results) or fit.adapter.sample(fit.results)
    nobs, df = sample.nobs, _degrees_of_freedom(fit, sample)
    cov, limits = usable_cov(fit, sample)
    return Estimates._assemble(
        names=fit.names,
        params=fit.params,
        cov=cov,
        nobs=None if nobs is None else float(nobs),
        df_resid=df,
        k=round(nobs - df) if nobs and df and nobs > df else _coefficient_count(fit),
        unit=sample.unit,
        strata=sample.strata,
        scale=fit.adapter.scale(fit.results),
        model=fit.label,
        response=_response(fit),
        cov_type=fit.cov_type,
        refused=refused,
        intercepts=_intercepts(fit),
        predictor_sd=_column_sd(fit) if fit.designs else None,
        limits=limits,
    )


def _degrees_of_freedom(fit: Fit, sample: Sample) -> float | None:
    """Return those of the posterior, None if it is normal."""
    if sample.strata:
        df = min(stratum.df_resid or 0 for stratum in sample.strata)
        df = df if df <= 0 else sample.strata[-1].df_resid
    else:
        df = inference_df(fit.results, fit.params, fit.cov)
    if df is not None and sample.nobs is not None and sample.spent is not None:
        df = float(sample.nobs - sample.spent)
    if df is not None and not df > 0:
        raise ModelError(f"The fit's t tests have no degrees of freedom. Use more {sample.unit}.")
    return df


def _coefficient_count(fit: Fit) -> int:
    """Count the coefficients of one equation, which is what its df_resid has paid for."""
    if fit.designs and fit.linear and len(fit.designs[0].positions) > 1:
        return fit.designs[0].exog.shape[1]
    return len(fit.names) - getattr(fit.results, "k_constr", 0)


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
    found = set(named_intercepts(fit.names))
    for design in fit.designs:
        for positions in design.positions:
            found.difference_update(positions.tolist())
            found.update(positions[design.constant].tolist())
    return tuple(sorted(found))


def _column_sd(fit: Fit) -> np.ndarray:
    """Return the SD of each coefficient's column: NaN for intercepts, cells and the rest."""
    sd = np.full(len(fit.names), np.nan)
    for design in fit.designs:
        sd[design.positions] = np.where(design.levels, np.nan, design.sd)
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
