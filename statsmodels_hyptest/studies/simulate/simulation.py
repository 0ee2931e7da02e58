"""How the Bayes factors behave over repeated samples from a known regression."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ... import report
from ...hypotheses import Hypotheses
from ...inference import (
    LogValue,
    Rows,
    bayes_factors,
    frame_columns,
    plain,
    progress_bar,
    warn_if_inaccurate,
)
from ...options import (
    DEFAULTS,
    read_choice,
    read_count,
    read_jobs,
    read_options,
    takes_options,
)
from ...probability import Mass
from ...report import plots
from ...report.digits import share_error
from ...report.summaries.simulate import describe_experiment, summarize_simulation
from .population import read_population
from .replicates import MOST_NOBS, read_experiment

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Sampling error between replicates dwarfs a numerical error of this size.
_DEFAULTS = DEFAULTS._replace(rtol=0.01)
_THRESHOLDS = (1, 3, 10)
_LEVELS = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}
_KINDS = ("bf_unconstrained", "bf_complement", "fit")


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(report.Displayed):
    """The result of `simulate`.

    Attributes
    ----------
    nobs, reps : int
        The size of each sample, and the number of samples.
    """

    nobs: int
    reps: int
    rows: Rows
    masses: tuple[Mass, Mass]
    header: Mapping[str, str]

    THRESHOLDS = _THRESHOLDS
    LEVELS = _LEVELS

    @cached_property
    def frame(self) -> pd.DataFrame:
        """DataFrame: every replicate's test, indexed by ``replicate`` and ``label``.

        It has the columns of a single test's ``summary_frame()``, for the listed hypotheses.
        """
        labels = [hypothesis.label for hypothesis in self.rows.hypotheses]
        columns = frame_columns(bayes_factors(*self.masses, self.rows.weights))
        index = pd.MultiIndex.from_product([range(self.reps), labels], names=["replicate", "label"])
        frame = {
            "hypothesis": [hypothesis.text for hypothesis in self.rows.hypotheses] * self.reps,
            **{name: values[:, : len(labels)].ravel() for name, values in columns.items()},
        }
        return pd.DataFrame(frame, index)

    def summary_frame(self) -> pd.DataFrame:
        """Return how each hypothesis's two Bayes factors are distributed.

        Returns
        -------
        DataFrame
            Indexed by ``label`` and ``factor`` (``bf_unconstrained`` or ``bf_complement``).
            ``above_1``, ``above_3`` and ``above_10`` are shares of the replicates, and ``q05``,
            ``q25``, ``q50``, ``q75`` and ``q95`` are quantiles. Each has a column ending in
            ``_error`` with its Monte Carlo standard error, of the log for a quantile.
        """
        rows = {}
        for row, hypothesis in enumerate(self.rows.hypotheses):
            for factor, ((shares, errors), (quantiles, spreads)) in self.statistics(row).items():
                rows[hypothesis.label, factor] = [*shares, *plain(quantiles), *errors, *spreads]
        names = [*(f"above_{threshold}" for threshold in _THRESHOLDS), *_LEVELS]
        index = pd.MultiIndex.from_tuples(rows, names=["label", "factor"])
        return pd.DataFrame(list(rows.values()), index, [*names, *(f"{n}_error" for n in names)])

    def summary(self) -> report.Summary:
        """Return the design, the shares of Bayes factors above 1, 3 and 10, and quantiles.

        Returns
        -------
        Summary
        """
        return summarize_simulation(self)

    def plot(self, kind: str = "bf_unconstrained", ax: Axes | None = None) -> Figure:
        """Draw the distribution of a column over the replicates, for each hypothesis.

        Parameters
        ----------
        kind : {"bf_unconstrained", "bf_complement", "fit"}, default "bf_unconstrained"
            The column. ``"fit"`` leaves out hypotheses with equalities.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        kind = read_choice(_KINDS, "kind", kind)
        logs = self._figures[kind].log
        columns = {
            f"{hypothesis.label}: {hypothesis.text}": logs[:, row]
            for row, hypothesis in enumerate(self.rows.hypotheses)
            if kind != "fit" or not hypothesis.has_equalities
        }
        if not columns:
            raise ValueError("With equalities, fit is no probability. Plot a Bayes factor instead.")
        return plots.plot_replicates(columns, kind, self.nobs, ax)

    def statistics(self, row: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Return, for both Bayes factors of a row, the shares and the log quantiles with errors."""
        return {factor: _statistics(self._figures[factor].log[:, row]) for factor in _KINDS[:2]}

    @cached_property
    def _figures(self) -> dict[str, LogValue]:
        # Dropping the replicates with a posterior count of zero would bias every share.
        return bayes_factors(*self.masses, self.rows.weights, trust_zero=True)


@takes_options(_DEFAULTS, without=["groups"])
def simulate(
    hypotheses: Hypotheses,
    params: Mapping[str, float],
    nobs: int,
    *,
    sigma: float = 1,
    corr: Any = None,
    reps: int = 1000,
    n_jobs: int | None = 1,
    **options: Any,
) -> Simulation:
    """Test hypotheses on many samples from a linear regression with known coefficients.

    Each sample has standard normal predictors and normal errors, and is fitted by OLS with
    an intercept. The time does not depend on `nobs`. `rng` also seeds the samples.

    Parameters
    ----------
    hypotheses : str, list of str or dict
        As for `bayes_order_test`.
    params : dict
        The true coefficient of each predictor, by name. ``Intercept`` is 0 unless given.
    nobs : int
        The size of each sample.
    sigma : float, default 1
        The standard deviation of the errors.
    corr : float or array_like, optional
        The correlation of every two predictors, or a matrix: in the order of `params`, or a
        DataFrame labelled by name. By default they are independent.
    reps : int, default 1000
        The number of samples.
    n_jobs : int or None, default 1
        Workers, as joblib counts them: -1 is all cores, and None follows
        ``joblib.parallel_config``. It has no effect on the result.
    {options}

    Returns
    -------
    Simulation
        Has ``frame``, ``summary()``, ``summary_frame()`` and ``plot()``.
    """
    population = read_population(params, sigma, corr)
    nobs, n_jobs = read_count("nobs", nobs, MOST_NOBS), read_jobs(n_jobs)
    if nobs < population.least_nobs:
        raise ValueError(
            f"nobs must be at least {population.least_nobs} to fit {len(population.names)}"
            f" coefficients, the intercept included, not {nobs}."
        )
    experiment = read_experiment(hypotheses, population, reps, read_options(options, _DEFAULTS))
    rows = experiment.rows
    with progress_bar("Simulating", "replicates", experiment.reps) as progress:
        masses = experiment.run(nobs, n_jobs, progress)
    warn_if_inaccurate(*masses, rows.labels, experiment.options, stacklevel=2)
    return Simulation(nobs, experiment.reps, rows, masses, describe_experiment(experiment, nobs))


def _statistics(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the shares above the thresholds and the log quantiles, each over its errors."""
    reps, levels = len(logs), np.array(list(_LEVELS.values()))
    if np.isnan(logs).any():
        return np.full((2, len(_THRESHOLDS)), np.nan), np.full((2, len(levels)), np.nan)
    shares = (logs[:, None] > np.log(_THRESHOLDS)).mean(axis=0)
    # A quantile's error is that of its level, read off the sample; two SEs make that steadier.
    reach = 2 * share_error(levels, reps)
    at = np.clip([levels - reach, levels, levels + reach], 0, 1)
    low, quantiles, high = np.quantile(logs, at, method="inverted_cdf")
    with np.errstate(invalid="ignore"):  # Counts of zero leave infinite quantiles.
        spreads = np.where((reach < levels) & (reach < 1 - levels), (high - low) / 4, np.nan)
    return np.array([shares, share_error(shares, reps)]), np.array([quantiles, spreads])
