"""The sample size at which a Bayes factor is likely to pass a threshold."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import report
from ..hypotheses import Hypotheses
from ..inference.progress import progress_bar
from ..inference.weighing import warn_if_inaccurate
from ..options import read_count, read_positive, takes_options
from ..probability import Mass
from .curve import Curve
from .population import read_population
from .replicates import MOST_NOBS, read_design, read_jobs
from .truth import why_bounded, why_futile

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Only the side of the threshold counts, and errors this small push as many over it as under.
_RTOL = 0.03
_Z = 1.96
# Fewer expected failures or successes than this leave the interval without meaning.
_LEAST_EVENTS = 5
# The relative steps at which bisection stops, for the size and for the ends of its interval.
_FINE, _COARSE = 0.002, 0.02
_FUTILE_STEPS = (2, 8, 32, 128)
_MOST_ROWS = 14


class SampleSize(report.Displayed):
    """The result of `sample_size`.

    Attributes
    ----------
    nobs : int or None
        The smallest sample size with enough power; None if there is none.
    interval : tuple or None
        A 95% interval for `nobs`, for the error of the simulation. Its upper end is None if
        it lies beyond `max_nobs`.
    reason : str or None
        Why there is no sample size.
    threshold, power : float
        What was asked for.
    """

    def __init__(self, curve: Curve, power: float) -> None:
        self.threshold, self.power = curve.threshold, power
        self._design = design = curve.design
        self.nobs: int | None = None
        self.interval: tuple[int, int | None] | None = None
        self.reason = why_futile(design)
        if self.reason:
            for step in _FUTILE_STEPS:
                curve.at(min(step * curve.least, curve.most))
        elif nobs := curve.first_reaching(power, _FINE):
            margin = _Z * float(report.share_error(power, design.reps))
            low = curve.first_reaching(power - margin, _COARSE, lower=True) or nobs
            high = curve.first_reaching(power + margin, _COARSE)
            self.nobs, self.interval = nobs, (low, high)
            if max(curve.powers) < 1.5 * nobs:
                curve.at(min(2 * nobs, curve.most))
        else:
            self.reason = why_bounded(design) or (
                f"The power stays below {power:g} up to max_nobs={curve.most}. Raise max_nobs,"
                " or ask for less."
            )
        self._powers = dict(sorted(curve.powers.items()))

    def summary_frame(self) -> pd.DataFrame:
        """Return the power curve.

        Returns
        -------
        DataFrame
            Indexed by each ``nobs`` that was simulated, with the ``power`` there and its Monte
            Carlo standard ``error``.
        """
        powers = np.array(list(self._powers.values()))
        columns = {"power": powers, "error": report.share_error(powers, self._design.reps)}
        return pd.DataFrame(columns, pd.Index(list(self._powers), name="nobs"))

    def summary(self) -> report.Summary:
        """Return the design, the power curve and the sample size, or why there is none.

        Returns
        -------
        Summary
        """
        design = self._design
        header = design.describe(self.nobs or max(self._powers))
        del header["No. Observations"]
        header["Posterior"] = header["Posterior"].split()[0]
        curve = self.summary_frame()
        step = math.ceil(len(curve) / _MOST_ROWS)
        rows = [
            [str(nobs), report.format_estimate(power, error)]
            for place, (nobs, power, error) in enumerate(curve.itertuples())
            if place % step == 0 or nobs == self.nobs
        ]
        tables = [
            report.Table((each.label, each.text) for each in design.comparison.hypotheses),
            report.Table(rows, ["nobs", "power"]),
        ]
        notes = [
            f"power: the probability that {self._event}. Parentheses hold its Monte Carlo"
            " standard error. All sizes share their random numbers.",
            "The answer holds for these true coefficients. Smaller effects need more data.",
        ]
        return report.Summary("Sample Size", header.items(), tables, self._findings(), notes)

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
        from ..report import plots

        title = f"Probability that {self._event}"
        return plots.plot_power(self.summary_frame(), self.power, self.nobs, title, ax)

    @property
    def _event(self) -> str:
        first, *rival = (each.label for each in self._design.comparison.hypotheses)
        against = rival[0] if rival else "its complement"
        return f"the Bayes factor of {first} against {against} exceeds {self.threshold:g}"

    def _findings(self) -> list[str]:
        if self.interval is None:
            return [f"No sample size will do. {self.reason}"]
        low, high = self.interval
        span = f"{low} to {high}" if high else f"{low} to beyond max_nobs"
        answer = (
            f"With {self.nobs} observations, {self._event} with probability {self.power:g} or"
            f" more. The simulation's error puts that size at {span} (95% interval); more reps"
            " narrow it."
        )
        return list(filter(None, [answer, why_bounded(self._design)]))


@takes_options
def sample_size(
    hypotheses: Hypotheses,
    params: Mapping[str, float],
    *,
    threshold: float = 3,
    power: float = 0.8,
    sigma: float = 1,
    corr: Any = None,
    reps: int = 1000,
    max_nobs: int = 1_000_000,
    n_jobs: int | None = 1,
    **options: Any,
) -> SampleSize:
    """Find the smallest sample in which a Bayes factor is likely to pass a threshold.

    Samples are simulated as in `simulate`. The search doubles the size and then bisects, so
    it takes the power to rise with the size. Here `rtol` defaults to 0.03, and `nobs`,
    `groups`, `alternative`, `prior_weights` and ``method="sampling"`` do not apply.

    Parameters
    ----------
    hypotheses : str, list of str or dict
        One hypothesis, to be tested against its complement; or two, the first against the
        second.
    params : dict
        The true coefficient of each predictor, by name.
    threshold : float, default 3
        The Bayes factor to pass, 1 or more.
    power : float, default 0.8
        The probability of passing it.
    sigma : float, default 1
        The standard deviation of the errors.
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
    population = read_population(params, sigma, corr)
    design = read_design(hypotheses, population, reps, options | {"alternative": None}, _RTOL)
    if design.options.method == "sampling":
        raise ValueError(
            'method="sampling" does not apply to sample_size: large samples give counts of zero,'
            " and so no Bayes factor. Leave it out."
        )
    if (count := len(design.comparison.hypotheses)) > 2:
        raise ValueError(
            f"sample_size tests one hypothesis, or one against another, but got {count}."
        )
    if design.reps < (needed := math.ceil(round(_LEAST_EVENTS / min(power, 1 - power), 6))):
        raise ValueError(f"A power of {power:g} takes reps={needed} or more to measure.")
    most, n_jobs = read_count("max_nobs", max_nobs, MOST_NOBS), read_jobs(n_jobs)
    with progress_bar("Searching sizes", "replicates") as progress:
        curve = Curve(design, threshold, most, n_jobs, progress)
        result = SampleSize(curve, power)
    fit, complexity = (Mass(*mass) for mass in np.concatenate(curve.masses, axis=2))
    warn_if_inaccurate(fit, complexity, design.comparison.labels, design.options, stacklevel=2)
    return result
