"""How the Bayes factors behave over repeated samples from a known regression."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import report
from ..errors import suggestion
from ..hypotheses import Hypotheses
from ..inference.progress import progress_bar
from ..inference.results import frame_columns, plain
from ..inference.weighing import tabulate, warn_if_inaccurate
from ..options import read_count, takes_options
from ..probability import Mass
from .population import read_population
from .replicates import MOST_NOBS, Design, log_factors, read_design, read_jobs

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RTOL = 0.01
_THRESHOLDS = (1, 3, 10)
_LEVELS = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}
_KINDS = ("bf_unconstrained", "bf_complement", "fit")


class Simulation(report.Displayed):
    """The result of `simulate`.

    Attributes
    ----------
    nobs, reps : int
        The size of each sample, and the number of samples.
    """

    def __init__(self, design: Design, nobs: int, masses: tuple[Mass, Mass]) -> None:
        self.nobs, self.reps = nobs, design.reps
        self._design, self._masses = design, masses
        self._hypotheses = design.comparison.hypotheses

    @cached_property
    def frame(self) -> pd.DataFrame:
        """DataFrame: every replicate's test, indexed by ``replicate`` and ``label``.

        It has the columns of a single test's ``summary_frame()``, for the listed hypotheses.
        """
        labels = [hypothesis.label for hypothesis in self._hypotheses]
        columns = frame_columns(tabulate(*self._masses, self._design.comparison.weights))
        index = pd.MultiIndex.from_product([range(self.reps), labels], names=["replicate", "label"])
        frame = {
            "hypothesis": [hypothesis.text for hypothesis in self._hypotheses] * self.reps,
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
        for row, hypothesis in enumerate(self._hypotheses):
            for factor, logs in self._logs.items():
                (shares, errors), (quantiles, spreads) = _statistics(logs[:, row])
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
        shares, quantiles, means = [], [], []
        for row, hypothesis in enumerate(self._hypotheses):
            for factor, logs in self._logs.items():
                above, (values, errors) = _statistics(logs[:, row])
                name = f"{hypothesis.label} {factor}"
                shares.append([name, *map(report.format_estimate, *above)])
                # The errors are printed too, so a quantile keeps one uncertain digit.
                quantiles.append(
                    [name, *map(report.format_log, values, np.nan_to_num(errors) / 10)]
                )
                quantiles.append(["  relative error", *map(_format_spread, errors)])
            if not hypothesis.has_equalities:
                both = [plain(mass.log[:, row]) for mass in self._masses]
                means.append([hypothesis.label, *map(_format_mean, both)])
        thresholds = [f"above {threshold}" for threshold in _THRESHOLDS]
        levels = [f"{level:.0%}" for level in _LEVELS.values()]
        tables = [
            report.Table((hypothesis.label, hypothesis.text) for hypothesis in self._hypotheses),
            report.Table(shares, ["", *thresholds], "Share of replicates"),
            report.Table(quantiles, ["", *levels], "Quantiles"),
        ]
        if means:
            tables.append(report.Table(means, ["", "fit", "complexity"], "Means"))
        notes = [
            "Errors, also those in parentheses, are Monte Carlo standard errors. Four times the"
            " reps halves them.",
            "bf_unconstrained: Bayes factor against no constraints. bf_complement: against the"
            " hypothesis being false. fit and complexity: posterior and prior probability.",
        ]
        if any(np.isinf([mass.error, mass.complement_error]).any() for mass in self._masses):
            notes.append(
                "In some replicates no draws were counted on one side. A posterior count of zero"
                " is taken here as a probability of 0; a prior one leaves the figures unknown."
                ' Leave out method="sampling", or raise draws.'
            )
        header = self._design.describe(self.nobs).items()
        return report.Summary("Simulated Bayes Factors", header, tables, (), notes)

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
        from ..report import plots

        if kind not in _KINDS:
            raise ValueError(
                f"kind must be one of {', '.join(map(repr, _KINDS))}, not {kind!r}."
                f"{suggestion(kind, _KINDS)}"
            )
        logs = self._masses[0].log if kind == "fit" else self._logs[kind]
        columns = {
            f"{hypothesis.label}: {hypothesis.text}": logs[:, row]
            for row, hypothesis in enumerate(self._hypotheses)
            if kind != "fit" or not hypothesis.has_equalities
        }
        if not columns:
            raise ValueError("With equalities, fit is no probability. Plot a Bayes factor instead.")
        return plots.plot_replicates(columns, kind, self.nobs, ax)

    @property
    def _logs(self) -> dict[str, np.ndarray]:
        return log_factors(*self._masses)


@takes_options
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
    an intercept. The time does not depend on `nobs`. Here `rtol` defaults to 0.01, `rng` also
    seeds the samples, and `groups` does not apply.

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
    design = read_design(hypotheses, population, reps, options, _RTOL)
    with progress_bar("Simulating", "replicates", design.reps) as progress:
        masses = design.run(nobs, n_jobs, progress)
    warn_if_inaccurate(*masses, design.comparison.labels, design.options, stacklevel=2)
    return Simulation(design, nobs, masses)


def _statistics(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the shares above the thresholds and the log quantiles, each over its errors."""
    reps, levels = len(logs), np.array(list(_LEVELS.values()))
    if np.isnan(logs).any():
        return np.full((2, len(_THRESHOLDS)), np.nan), np.full((2, len(levels)), np.nan)
    shares = (logs[:, None] > np.log(_THRESHOLDS)).mean(axis=0)
    # A quantile's error is that of its level, read off the sample; two SEs make that steadier.
    reach = 2 * report.share_error(levels, reps)
    at = np.clip([levels - reach, levels, levels + reach], 0, 1)
    low, quantiles, high = np.quantile(logs, at, method="inverted_cdf")
    with np.errstate(invalid="ignore"):  # Counts of zero leave infinite quantiles.
        spreads = np.where((reach < levels) & (reach < 1 - levels), (high - low) / 4, np.nan)
    return np.array([shares, report.share_error(shares, reps)]), np.array([quantiles, spreads])


def _format_spread(error: float) -> str:
    return f"({report.format_error(error)})"


def _format_mean(values: np.ndarray) -> str:
    error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return f"{values.mean():.3g} {_format_spread(error)}"
