"""How the Bayes factors behave over repeated samples from a known population."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ... import report
from ...hypotheses import Hypotheses
from ...inference import Rows, bayes_factors, frame_columns, plain, progress_bar
from ...models import Estimates
from ...options import DEFAULTS, read_choice, read_count, read_jobs, read_options, takes_options
from ...probability import Mass
from ...report import plots
from ...report.summaries.simulate import (
    LEVELS,
    THRESHOLDS,
    describe_experiment,
    summarize_simulation,
)
from .arguments import read_experiment
from .replicates import MOST_NOBS
from .spread import Spread, spread_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Sampling error between replicates dwarfs a numerical error of this size.
_DEFAULTS = DEFAULTS._replace(rtol=0.01)
_FACTORS = ("bf_unconstrained", "bf_complement")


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

    @cached_property
    def frame(self) -> pd.DataFrame:
        """DataFrame: every replicate's test, indexed by ``replicate`` and ``label``.

        It has the columns of a single test's ``summary_frame()``, for the listed hypotheses.
        They are NaN where a sample could not be tested.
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
            ``_error`` with its Monte Carlo standard error, of the log for a quantile. A sample
            that could not be tested counts as a Bayes factor of 1.
        """
        rows = {
            key: [*each.shares, *plain(each.log_quantiles), *each.share_errors, *each.log_errors]
            for key, each in self._spreads.items()
        }
        names = [*(f"above_{threshold}" for threshold in THRESHOLDS), *LEVELS]
        index = pd.MultiIndex.from_tuples(rows, names=["label", "factor"])
        return pd.DataFrame(list(rows.values()), index, [*names, *(f"{n}_error" for n in names)])

    def summary(self) -> report.Summary:
        """Return the design, the shares of Bayes factors above 1, 3 and 10, and quantiles.

        Returns
        -------
        Summary
        """
        return summarize_simulation(self, self._spreads, self._is_testable)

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
        kind = read_choice((*_FACTORS, "fit"), "kind", kind)
        return plots.plot_replicates(self, self._logs[kind], kind, ax)

    @property
    def _is_testable(self) -> np.ndarray:
        return ~np.isnan(self.masses[0].log[:, 0])

    @cached_property
    def _logs(self) -> dict[str, np.ndarray]:
        # Dropping the replicates with a count of zero, or with no test, would bias every share.
        figures = bayes_factors(*self.masses, self.rows.weights, trust_zero=True)
        tested = self._is_testable
        logs = {kind: np.where(tested[:, None], figures[kind].log, 0.0) for kind in _FACTORS}
        return logs | {"fit": figures["fit"].log[tested]}

    @cached_property
    def _spreads(self) -> dict[tuple[str, str], Spread]:
        return {
            (hypothesis.label, factor): spread_of(self._logs[factor][:, row])
            for row, hypothesis in enumerate(self.rows.hypotheses)
            for factor in _FACTORS
        }


@takes_options(_DEFAULTS, without=["groups"])
def simulate(
    hypotheses: Hypotheses,
    params: Mapping[Any, float] | Estimates | None,
    nobs: int,
    *,
    design: Any = None,
    sigma: float | None = None,
    corr: Any = None,
    reps: int = 1000,
    n_jobs: int | None = 1,
    **options: Any,
) -> Simulation:
    """Test hypotheses on many samples from a model with known coefficients.

    Each sample gets the test that its fit would get from `bayes_order_test`. `rng` also seeds
    the samples.

    Parameters
    ----------
    hypotheses : str, list of str or dict
        As for `bayes_order_test`.
    params : dict, Estimates or None
        The true coefficients by name, of which those left out are 0, or those of the fit that
        is the `design`. For ``"groups"``, their means: by name, or from `means`.
    nobs : int
        The size of each sample, all groups together.
    design : "groups", fit or model, optional
        ``"groups"`` compares groups of equal size. An OLS, WLS, logit or Poisson model, fitted or
        not, supplies the rows from which the predictors are drawn. The default is a linear
        regression on standard normal predictors, with an intercept.
    sigma : float, optional
        The standard deviation of a linear model's normal errors. The default is 1, or that of
        the fit.
    corr : float or array_like, optional
        Without `design`, the correlation of every two predictors, or a matrix: in the order of
        `params`, or a DataFrame labelled by name. By default they are independent.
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
    nobs, n_jobs = read_count("nobs", nobs, MOST_NOBS), read_jobs(n_jobs)
    given = read_options(options, _DEFAULTS)
    experiment = read_experiment(hypotheses, params, design, sigma, corr, reps, given)
    if nobs <= (k := len(experiment.population.names)):
        raise ValueError(f"nobs must be at least {k + 1} to fit {k} coefficients, not {nobs}.")
    header = describe_experiment(experiment, nobs)  # A prior that no fit can have fails here.
    with progress_bar("Simulating", "replicates", experiment.reps) as progress:
        masses = experiment.run(nobs, n_jobs, progress)
    experiment.warn_if_inaccurate([masses])
    return Simulation(nobs, experiment.reps, experiment.rows, masses, header)
