"""The header of a summary: the model, the sample size, the posterior and the prior."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...errors import listing
from ...geometry import EVERYTHING, coefficients
from ...inference import Evidence, Rows
from ...models import Estimates, Groups
from ...options import Options
from ...priors.kinds import PRIORS
from ...priors.prior import posterior_df
from ...priors.scale import Scale
from ..digits import format_setting
from .estimates import describe_source

# Centres or groups that a header lists.
_MOST_NAMED = 8


def describe_test(evidence: Evidence) -> dict[str, str]:
    """Return the header of a single test."""
    estimates, prior = evidence.estimates, evidence.prior
    centre = describe_centres(evidence.rows, estimates.names, prior.centres[:, 0])
    return describe_setup(estimates, evidence.options, prior.scale, centre)


def describe_centres(rows: Rows, names: Sequence[str], centres: np.ndarray) -> str:
    """Give the rows' centres, of shape (rows, names): once if they agree, else row by row."""
    used = [sorted(hypothesis.coefficients()) for hypothesis in rows.hypotheses]
    if rows.mirrored is None and rows.labels[len(used) :] == ("Hc",):
        (rest,) = rows.posterior_pieces[-1]
        if rest.region != EVERYTHING:
            used.append(sorted(coefficients(rest.region)))
    pairs = list(zip(used, centres, strict=False))
    # Each coefficient's centre in the first row that uses it.
    shared = {i: centre[i] for own, centre in reversed(pairs) for i in own}
    if all(math.isclose(shared[i], centre[i]) for own, centre in pairs for i in own):
        order = sorted(shared)
        return describe_point([names[i] for i in order], np.array([shared[i] for i in order]))
    each = [
        f"{label}: {describe_point([names[i] for i in own], centre[own])}"
        for label, (own, centre) in zip(rows.labels, pairs, strict=False)
    ]
    return _several(each, "the others on their own boundaries")


def describe_setup(
    estimates: Estimates, options: Options, scale: Scale, centre: str
) -> dict[str, str]:
    """Return a header, with `centre` as the text for a prior that is centred on the boundary."""
    header = {
        **describe_source(estimates),
        "No. Observations": _sample_size(estimates, scale.nobs),
        "Posterior": _family(posterior_df(estimates.df_resid, options)),
        "Prior": _prior(estimates, options, scale),
        "Prior Centre": "the estimates" if PRIORS[options.prior].on_estimates else centre,
        "Prior Groups": estimates.groups and _groups(estimates.groups),
        "Method": f"plain count of {options.draws} draws" if options.draws else None,
    }
    return {key: str(value) for key, value in header.items() if value is not None}


def merged(headers: Sequence[dict[str, str]]) -> dict[str, str]:
    """Return one header for several tests, with the distinct entries under each key."""
    entries: dict[str, list[str]] = {}
    for header in headers:
        for key, text in header.items():
            if text not in entries.setdefault(key, []):
                entries[key].append(text)
    return {key: _several(texts, "and others") for key, texts in entries.items()}


def _several(texts: list[str], rest: str) -> str:
    return "; ".join(texts if len(texts) <= _MOST_NAMED else [*texts[:_MOST_NAMED], rest])


def describe_point(names: Sequence[str], point: np.ndarray) -> str:
    """Spell out the values of some coefficients, briefly where they are 0 or all alike."""
    values = dict(zip(names, map(format_setting, point), strict=True))
    moved = [f"{name} = {value}" for name, value in values.items() if value != "0"]
    if not moved or (len(names) > 1 and len(set(values.values())) == 1):
        return format_setting(point[0])
    if len(moved) < len(names):
        moved.append("0 for the others")
    return ", ".join(moved)


def _sample_size(estimates: Estimates, used: float | None) -> str:
    fitted = estimates.nobs
    if fitted is None:
        return "not given, and not needed" if used is None else format_setting(used)
    if estimates.unit != "observations":
        return f"{format_setting(fitted)} {estimates.unit}"
    if used is None or math.isclose(fitted, used) or estimates.strata:
        return format_setting(fitted)
    return f"{format_setting(fitted)} (the prior uses n = {format_setting(used)})"


def _groups(groups: Groups) -> str:
    sizes = map(format_setting, groups.sizes)
    named = [f"{label} ({size})" for label, size in zip(groups.labels, sizes, strict=True)]
    return listing(named, most=_MOST_NAMED)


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
