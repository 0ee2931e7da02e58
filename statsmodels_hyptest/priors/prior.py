"""The posterior and the prior of the coefficients, each for a batch of fits at once."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import ModelError
from ..geometry import Form, boundaries
from ..hypotheses import Hypothesis, resolve_name
from ..models import Estimates
from ..models.estimates import Groups
from ..options import Options
from ..probability import Distribution
from .centre import has_constants, independent_columns, least_squares_point, lies_on

# Under these covariances a t test's degrees of freedom count clusters, not observations.
_CLUSTERED = ("cluster", "hac-panel", "hac-groupsum")


class Prior(NamedTuple):
    """The prior that all hypotheses of a call share.

    Attributes
    ----------
    distribution : Distribution
        Its `loc` is the centre and its `df` the degrees of freedom.
    nobs : float or None
        The sample size that set the scale. None if the prior is diffuse, or if the size is
        unknown and the answer does not need it; the scale is then arbitrary.
    share : float or None
        How many observations' worth of information it holds. None if it is diffuse.
    scale_matters : tuple of bool
        For each hypothesis, whether its complexity changes with the prior's scale.
    most_fraction : float
        The `fraction` at which it would hold all of the data, or all of the smallest group.
    """

    distribution: Distribution
    nobs: float | None
    share: float | None
    scale_matters: tuple[bool, ...]
    most_fraction: float = math.inf


def posterior_of(estimates: Estimates, options: Options) -> Distribution:
    """Return the posterior as a batch of one."""
    df = None if options.prior in ("bain", "diffuse") else estimates.df_resid
    return Distribution(estimates.params[None], estimates.cov[None], df)


def prior_for(
    hypotheses: Sequence[Hypothesis],
    posterior: Distribution,
    estimates: Estimates,
    options: Options,
) -> Prior:
    """Return a prior for each posterior of a batch.

    `estimates` gives only what the batch has in common: names, sample size and groups.
    """
    if options.prior == "diffuse":
        identity = np.broadcast_to(np.eye(len(estimates.names)), posterior.scale.shape)
        standard = Distribution(np.zeros_like(posterior.loc), identity)
        return Prior(standard, None, None, (False,) * len(hypotheses))

    centre = _centre(hypotheses, posterior, estimates, options)
    scale_matters = tuple([_scale_matters(hypothesis, centre) for hypothesis in hypotheses])
    share = options.fraction * _minimal_share(hypotheses, posterior, estimates, options)
    # A t distribution spends one observation on each coefficient.
    spent = 0 if posterior.df is None else estimates.k
    df = None if posterior.df is None else share - spent
    if df is not None and options.fraction < 1:
        raise ValueError(
            f"fraction={options.fraction:g} leaves the t prior {df:g} degrees of freedom, and it"
            ' needs at least 1. Use a fraction of 1 or more, or the normal prior="bain".'
        )

    nobs = _sample_size(posterior, estimates, options)
    most_share = nobs or math.inf
    if estimates.groups is not None:
        scale = _grouped_scale(estimates.groups, share, spent, df)[None]
        most_share = len(estimates.groups.sizes) * float(estimates.groups.sizes.min())
    elif nobs is not None:
        _require_larger(nobs, share, options)
        scale = posterior.scale * ((nobs - spent) / (share - spent))
    elif any(scale_matters):
        raise ModelError(
            f"The Bayes factor of {hypotheses[scale_matters.index(True)].label} depends on the"
            " prior's scale, which the sample size sets, and these estimates have none. Pass"
            " nobs=, the number of observations behind them."
        )
    else:
        scale = posterior.scale
    most_fraction = options.fraction * most_share / share
    return Prior(Distribution(centre, scale, df), nobs, share, scale_matters, most_fraction)


def _centre(
    hypotheses: Sequence[Hypothesis],
    posterior: Distribution,
    estimates: Estimates,
    options: Options,
) -> np.ndarray:
    given = options.prior_center
    if options.prior == "fractional":
        return posterior.loc
    if isinstance(given, float):
        return np.full(posterior.loc.shape, given)
    if any(map(has_constants, hypotheses)):
        rows, values = boundaries(_bounds(hypotheses), len(estimates.names))
        centre = least_squares_point(rows, values, posterior.scale)
    else:
        centre = np.zeros(posterior.loc.shape)
    if isinstance(given, Mapping):
        by_position = {
            resolve_name(name, estimates.names, estimates.refused): value
            for name, value in given.items()
        }
        if len(by_position) < len(given):
            raise ValueError("prior_center names one coefficient twice. Give each one value.")
        centre[:, list(by_position)] = list(by_position.values())
    return centre


def _scale_matters(hypothesis: Hypothesis, centre: np.ndarray) -> bool:
    """Only a cone with its tip at the centre has the same mass at every scale."""
    if hypothesis.has_equalities:
        return True
    if not has_constants(hypothesis) and not centre.any():
        return False
    return not lies_on(*boundaries(hypothesis.boundary, centre.shape[1]), centre)


def _minimal_share(
    hypotheses: Sequence[Hypothesis],
    posterior: Distribution,
    estimates: Estimates,
    options: Options,
) -> int:
    """Return the number of observations whose information the prior holds at ``fraction=1``."""
    if options.prior == "bain":
        stacked = np.column_stack(boundaries(_bounds(hypotheses), len(estimates.names)))
        return int(independent_columns(stacked).sum())
    return 1 if posterior.df is None else estimates.k + 1


def _sample_size(posterior: Distribution, estimates: Estimates, options: Options) -> float | None:
    if options.nobs is not None:
        return options.nobs
    if estimates.df_resid is None or estimates.cov_type in _CLUSTERED:
        return estimates.nobs
    if posterior.df is None and estimates.nobs is not None:
        return estimates.nobs
    return estimates.df_resid + estimates.k


def _require_larger(nobs: float, share: float, options: Options) -> None:
    if share > nobs:
        remedy = "Lower fraction." if options.fraction > 1 else "Check the sample size, nobs."
        raise ValueError(
            f"The prior would hold the information of {share:g} observations, but there are"
            f" only {nobs:g}. {remedy}"
        )


def _grouped_scale(groups: Groups, share: float, spent: int, df: float | None) -> np.ndarray:
    """Return the scale of a prior to which every group gives an equal part of `share`."""
    part = share / len(groups.sizes)
    smallest = int(np.argmin(groups.sizes))
    if part > groups.sizes[smallest]:
        raise ModelError(
            f"Group {str(groups.labels[smallest])!r} has {groups.sizes[smallest]:g} rows, too few"
            f" to give the prior its share of {part:.3g}. Merge it with another group, lower"
            " fraction or leave out groups."
        )
    ratio = 1.0 if df is None else groups.variance_ratio
    return groups.cov * (ratio * (groups.sizes.sum() - spent) / (share - spent))


def _bounds(hypotheses: Sequence[Hypothesis]) -> list[Form]:
    return [form for hypothesis in hypotheses for form in hypothesis.boundary]
