"""The sample size at which a Bayes factor is likely to pass a threshold."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ... import report
from ...hypotheses import Hypotheses, Hypothesis
from ...inference import progress_bar
from ...models import Estimates
from ...options import DEFAULTS, read_count, read_jobs, read_options, read_positive, takes_options
from ...report import plots
from ...report.digits import Z_95, share_error
from ...report.summaries.sample_size import (
    for_any_size,
    summarize_plan,
    why_bounded,
    why_futile,
    why_short,
)
from ...report.summaries.simulate import describe_experiment
from ..simulate.arguments import read_experiment
from ..simulate.replicates import MOST_NOBS
from .curve import PowerCurve
from .truth import standing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Only the side of the threshold counts, and errors this small push as many over it as under.
_DEFAULTS = DEFAULTS._replace(rtol=0.03, alternative=None)
# Fewer expected failures or successes than this leave the interval without meaning.
_LEAST_EVENTS = 5
# The relative steps at which bisection stops, for the size and for the ends of its interval.
_FINE, _COARSE = 0.002, 0.02
# Where no size will do, the curve is shown at these places of the ladder of sizes.
_FUTILE_RUNGS = slice(1, 8, 2)
# Otherwise it is shown up to this multiple of the size found.
_SHOWN_BEYOND = 3


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(report.Displayed):
    """The result of `sample_size`.

    Attributes
    ----------
    nobs : int or None
        The sample size from which the power stays at its target or above; None if there is none.
    interval : tuple or None
        A 95% interval for `nobs`, for the error of the simulation. Its upper end is None if
        it lies beyond `max_nobs`.
    reason : str or None
        Why there is no sample size.
    threshold, power : float
        What was asked for.
    reps : int
        The number of samples at each size.
    caveat : str or None
        Why the Bayes factor against a second hypothesis stops growing, if it does.
    untestable : float
        The share of the samples of size `nobs` that could not be tested.
    """

    nobs: int | None
    interval: tuple[int, int | None] | None
    reason: str | None
    threshold: float
    power: float
    hypotheses: tuple[Hypothesis, ...]
    powers: Mapping[int, float]  # by each size that was simulated, rising
    reps: int
    caveat: str | None
    header: Mapping[str, str]
    untestable: float = 0.0

    def summary_frame(self) -> pd.DataFrame:
        """Return the power curve.

        Returns
        -------
        DataFrame
            Indexed by each ``nobs`` that was simulated, with the ``power`` there and its Monte
            Carlo standard ``error``.
        """
        powers = np.array(list(self.powers.values()))
        columns = {"power": powers, "error": share_error(powers, self.reps)}
        return pd.DataFrame(columns, pd.Index(list(self.powers), name="nobs"))

    def summary(self) -> report.Summary:
        """Return the design, the power curve and the sample size, or why there is none.

        Returns
        -------
        Summary
        """
        return summarize_plan(self)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the power curve with its 95% band, the target and the sample size.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return plots.plot_power(self, ax)


@takes_options(
    _DEFAULTS, without=["nobs", "groups", "alternative", "prior_weights", "method", "draws"]
)
def sample_size(
    hypotheses: Hypotheses,
    params: Mapping[Any, float] | Estimates | None = None,
    *,
    design: Any = None,
    threshold: float = 3,
    power: float = 0.8,
    sigma: float | None = None,
    corr: Any = None,
    reps: int = 1000,
    max_nobs: int = 1_000_000,
    n_jobs: int | None = 1,
    **options: Any,
) -> SampleSize:
    """Find the sample size from which a Bayes factor is likely to pass a threshold.

    Samples are simulated as in `simulate`. The power can fall before it rises, so the search
    starts at `max_nobs` and goes down to the last size that falls short.

    Parameters
    ----------
    hypotheses : str, list of str or dict
        One hypothesis, to be tested against its complement; or two, the first against the
        second.
    params : dict, optional
        The true coefficients by name, or the groups' means, as for `simulate`.
    design : "groups", fit or model, optional
        The study, as for `simulate`. With ``"groups"`` the size is a multiple of their number.
    threshold : float, default 3
        The Bayes factor to pass, 1 or more.
    power : float, default 0.8
        The probability of passing it.
    sigma : float, optional
        The standard deviation of the errors, as for `simulate`.
    corr : float or array_like, optional
        The predictors' correlations, as for `simulate`.
    reps : int, default 1000
        The number of samples at each size.
    max_nobs : int, default 1000000
        The largest size to try.
    n_jobs : int or None, default 1
        Workers, as for `simulate`.
    {options}

    Returns
    -------
    SampleSize
        Its ``nobs`` is None if no size will do, and ``reason`` then says why.
    """
    threshold, power = read_positive("threshold", threshold), read_positive("power", power)
    if threshold < 1:
        raise ValueError(
            f"threshold must be 1 or more, not {threshold:g}. Put first the hypothesis that the"
            " evidence should favour."
        )
    if power >= 1:
        raise ValueError(f"power must be a probability below 1, such as 0.8, not {power:g}.")
    for name in ("nobs", "alternative", "prior_weights"):
        if name in options:
            raise ValueError(f"{name} does not apply to sample_size. Leave it out.")
    given = read_options(options, _DEFAULTS)
    experiment = read_experiment(hypotheses, params, design, sigma, corr, reps, given)
    if experiment.options.method == "sampling":
        raise ValueError(
            'method="sampling" does not apply to sample_size: large samples give counts of zero,'
            " and so no Bayes factor. Leave it out."
        )
    if (count := len(experiment.rows.hypotheses)) > 2:
        raise ValueError(
            f"sample_size tests one hypothesis, or one against another, but got {count}."
        )
    if experiment.reps < (needed := math.ceil(round(_LEAST_EVENTS / min(power, 1 - power), 6))):
        raise ValueError(f"A power of {power:g} takes reps={needed} or more to measure.")
    most, n_jobs = read_count("max_nobs", max_nobs, MOST_NOBS), read_jobs(n_jobs)
    with progress_bar("Searching sizes", "replicates") as progress:
        curve = PowerCurve(experiment, threshold, most, n_jobs, progress)
        result = _search(curve, power)
    experiment.warn_if_inaccurate(curve.masses)
    return result


def _search(curve: PowerCurve, power: float) -> SampleSize:
    experiment, nobs, interval = curve.experiment, None, None
    hypotheses, true = experiment.rows.hypotheses, experiment.population.template(MOST_NOBS).params
    standings = [standing(hypothesis, true) for hypothesis in hypotheses]
    caveat = why_bounded(hypotheses, standings)
    if reason := why_futile(hypotheses, standings):
        shown = curve.ladder[_FUTILE_RUNGS] or curve.ladder
    elif nobs := curve.size_for(power, _COARSE):
        margin = Z_95 * float(share_error(power, experiment.reps))
        low = curve.size_for(power - margin, _COARSE, lower=True) or nobs
        high = curve.size_for(power + margin, _COARSE)
        # The size comes last, so that it rests on all that was simulated near it.
        nobs = curve.size_for(power, _FINE) or nobs
        interval = min(low, nobs), high and max(high, nobs)
        shown = [size for size in curve.ladder if size < _SHOWN_BEYOND * nobs]
    else:
        reason, shown = caveat or why_short(power, curve.ladder[-1]), curve.ladder
    for size in shown:
        curve.at(size)
    powers = dict(sorted(curve.powers.items()))
    header = for_any_size(describe_experiment(experiment, nobs or max(powers)))
    return SampleSize(
        nobs=nobs,
        interval=interval,
        reason=reason,
        threshold=curve.threshold,
        power=power,
        hypotheses=hypotheses,
        powers=powers,
        reps=experiment.reps,
        caveat=caveat,
        header=header,
        untestable=curve.untestable[nobs] if nobs else 0.0,
    )
