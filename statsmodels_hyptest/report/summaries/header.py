"""The header of a summary: the model, the sample size, the posterior and the prior."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...inference import Evidence
from ...models import Estimates
from ...options import Options
from ...priors.kinds import PRIORS
from ...priors.prior import posterior_df
from ...priors.scale import Scale
from ..digits import format_setting


def describe_test(evidence: Evidence) -> dict[str, str]:
    """Return the header of a single test."""
    used = sorted({i for hypothesis in evidence.hypotheses for i in hypothesis.coefficients()})
    names = [evidence.estimates.names[position] for position in used]
    centre = describe_point(names, evidence.prior.centres[0, 0, used])
    return describe_setup(evidence.estimates, evidence.options, evidence.prior.scale, centre)


def describe_setup(
    estimates: Estimates, options: Options, scale: Scale, centre: str
) -> dict[str, str]:
    """Return a header, with `centre` as the text for a prior that is centred on the boundary."""
    header = {
        "Model": estimates.model,
        "Dep. Variable": estimates.response,
        "Covariance Type": estimates.cov_type,
        "Coefficients": estimates.scaling,
        "No. Observations": _sample_size(estimates.nobs, scale.nobs),
        "Posterior": _family(posterior_df(estimates, options)),
        "Prior": _prior(estimates, options, scale),
        "Prior Centre": "the estimates" if PRIORS[options.prior].on_estimates else centre,
        "Method": f"plain count of {options.draws} draws" if options.draws else None,
    }
    return {key: str(value) for key, value in header.items() if value is not None}


def describe_point(names: Sequence[str], point: np.ndarray) -> str:
    """Spell out the values of some coefficients, briefly where they are 0 or all alike."""
    values = dict(zip(names, map(format_setting, point), strict=True))
    moved = [f"{name} = {value}" for name, value in values.items() if value != "0"]
    if not moved or (len(names) > 1 and len(set(values.values())) == 1):
        return format_setting(point[0])
    return ", ".join([*moved, *["0 for the others"] * (len(moved) < len(names))])


def _sample_size(fitted: float | None, used: float | None) -> str:
    if used is None:
        return "not given, and not needed" if fitted is None else format_setting(fitted)
    if fitted is None or math.isclose(fitted, used):
        return format_setting(used)
    return f"{format_setting(fitted)} (the prior uses n = {format_setting(used)})"


def _family(df: float | None) -> str:
    if df is None:
        return "normal"
    return f"t with {format_setting(df)} degree{'s' * (df != 1)} of freedom"


def _prior(estimates: Estimates, options: Options, scale: Scale) -> str:
    parts = [options.prior, _family(scale.df)]
    if PRIORS[options.prior].is_diffuse:
        parts.append("infinitely wide")
    if options.fraction != 1:
        parts.append(f"fraction {format_setting(options.fraction)}")
    if estimates.groups is not None:
        parts.append(f"equal shares from {len(estimates.groups.sizes)} groups")
    return ", ".join(parts)
