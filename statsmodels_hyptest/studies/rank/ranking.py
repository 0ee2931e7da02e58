"""Which predictor matters most."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ... import report
from ...api import OrderTestResults
from ...hypotheses.build import quantities
from ...inference import (
    Batch,
    bayes_factors,
    evaluate,
    frame_columns,
    progress_bar,
    read_source,
    rows_of,
    warn_if_inaccurate,
)
from ...models import Estimates
from ...options import (
    read_count,
    read_flag,
    read_options,
    seeded,
    takes_options,
)
from ...priors.prior import posterior_of, priors_for
from ...probability import Distribution, Mass
from ...report import plots
from ...report.digits import share_error
from ...report.summaries.rank import summarize_ranking
from .orders import (
    LONG_ORDER,
    ROUGH_RTOL,
    OrderSample,
    chain,
    largest,
    local_rows,
    pairwise,
    probable_orders,
    sample_orders,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PREDICTORS = 200
_MOST_DRAWS = 1_000_000
_MOST_ORDERS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(OrderTestResults):
    """The result of `rank`: a test with one row a predictor, for "this one is the largest".

    Attributes
    ----------
    positions : ndarray
        Where the ranked predictors are in ``estimates.names``.
    absolute : bool
        Whether they are ranked by absolute value.
    seed : int
        Seeds whatever is computed on request, so that asking twice gives the same digits.
    """

    positions: np.ndarray
    absolute: bool
    seed: int

    @property
    def draws(self) -> int:
        """The number of posterior draws behind `rank_probabilities`."""
        return min(self.options.draws or max(round(self.options.rtol**-2), 1000), _MOST_DRAWS)

    @property
    def rank_probabilities(self) -> pd.DataFrame:
        """DataFrame: the posterior probability of each predictor (row) at each rank (column).

        Rank 1 is the largest. These are shares of `draws` draws; see `rank_errors`.
        """
        ranks = pd.RangeIndex(1, len(self.labels) + 1, name="rank")
        return pd.DataFrame(self._sample.rank_counts / self.draws, list(self.labels), ranks)

    @property
    def rank_errors(self) -> pd.DataFrame:
        """DataFrame: the Monte Carlo standard errors of `rank_probabilities`."""
        return self.rank_probabilities.transform(share_error, count=self.draws)

    @property
    def pairwise(self) -> pd.DataFrame:
        """DataFrame: the exact posterior probability that the row is larger than the column."""
        return pd.DataFrame(self._pairwise, list(self.labels), list(self.labels), copy=True)

    def orders(self, top: int = 5, *, rtol: float | None = None) -> pd.DataFrame:
        """Search for the most probable complete orders, and give their Bayes factors.

        The search starts from the posterior draws and swaps neighbours for as long as that
        helps, within a bound on work. Each order found is integrated as any hypothesis is.

        Parameters
        ----------
        top : int, default 5
            How many orders to return, at most 100.
        rtol : float, optional
            The relative standard error aimed for. The default is that of the ranking, or
            0.05 for more than 12 predictors.

        Returns
        -------
        DataFrame
            One row an order, the most probable first, with the columns of `summary_frame`
            except ``pmp``. ``assured`` is True where the search shows, with 99.9%
            confidence, that no order outside the table is more probable by more than the
            numerical error. Where it is False, a more probable order may exist.
        """
        top = read_count("top", top, _MOST_ORDERS)
        options = self.options
        if rtol is not None:
            options = read_options({"rtol": rtol}, options)
        elif len(self.labels) > LONG_ORDER and options.method == "auto":
            options = options._replace(rtol=max(options.rtol, ROUGH_RTOL))
        rng = np.random.default_rng([self.seed, 1])
        with progress_bar("Searching orders", "points") as progress:
            orders, masses, assured = probable_orders(
                self.estimates,
                self.positions,
                self._sample,
                self.absolute,
                top,
                options,
                rng,
                progress,
            )
        warn_if_inaccurate(*masses, ["the orders"], options, stacklevel=2)
        columns = frame_columns(bayes_factors(*masses, [1.0]))
        del columns["pmp"]
        ranked = quantities(self.estimates.names, self.absolute)
        frame = {
            "hypothesis": [chain("", [ranked[i] for i in self.positions[o]]).text for o in orders],
            **{name: values[:, 0] for name, values in columns.items()},
            "assured": assured,
        }
        return pd.DataFrame(frame, pd.RangeIndex(1, len(orders) + 1))

    def summary(self) -> report.Summary:
        """Return the evidence that each predictor is the largest, and its probable ranks.

        Returns
        -------
        Summary
        """
        return summarize_ranking(self)

    def plot(self, kind: str | None = None, ax: Axes | None = None, **choices: Any) -> Figure:
        """Draw the probability of each predictor at each rank.

        Parameters
        ----------
        kind : str, optional
            One of the kinds of `OrderTestResults.plot`, to draw that instead.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.
        **choices
            ``hypothesis`` or ``params``, for those other kinds.

        Returns
        -------
        matplotlib.figure.Figure
        """
        if kind is not None or choices:
            return super().plot(kind, ax, **choices)
        order = self._sample.by_mean_rank()
        shares = self._sample.rank_counts[order] / self.draws
        return plots.plot_ranks([self.labels[i] for i in order], shares, self.absolute, ax)

    @property
    def _ranked(self) -> Distribution:
        return posterior_of(Batch.selections(self.estimates, self.positions[None]), self.options)

    @cached_property
    def _sample(self) -> OrderSample:
        rng = np.random.default_rng(self.seed)
        return sample_orders(self._ranked, self.absolute, self.draws, rng)

    @cached_property
    def _pairwise(self) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        return pairwise(self._ranked, self.absolute, self.options.rtol, rng)


@takes_options(without=["alternative"])
def rank(
    res: Any, params: Iterable[str] | None = None, absolute: bool = True, **options: Any
) -> Ranking:
    """Weigh, for each predictor, the evidence that its coefficient is the largest.

    Raw coefficients depend on the predictors' units: pass ``standardize=True`` unless those
    are alike. The rows cover everything, so there is no `alternative`, and `prior_weights`
    has one weight a predictor.

    Parameters
    ----------
    res : statsmodels results or Estimates
        The fit.
    params : list of str, optional
        From 2 to 200 coefficients to rank. The default is every predictor, without
        intercepts and terms such as ``ar.L1``.
    absolute : bool, default True
        Rank by absolute value. If False, the most positive coefficient comes first.
    {options}

    Returns
    -------
    Ranking
        A test indexed by predictor, which also has ``rank_probabilities``, ``pairwise`` and
        ``orders()``.
    """
    source = read_source(res, read_options(options))
    estimates, chosen = source.estimates, source.options
    absolute = read_flag("absolute", absolute)
    if chosen.alternative == "unconstrained":
        raise ValueError("alternative does not apply to rank: one predictor is always the largest.")
    chosen = chosen._replace(alternative=None)
    positions = np.array(_predictors(estimates) if params is None else source.positions(params))
    if not 2 <= len(positions) <= _MOST_PREDICTORS:
        raise ValueError(
            f"rank compares from 2 to {_MOST_PREDICTORS} coefficients, not {len(positions)}."
            " Name them in params."
        )
    axes = np.eye(len(estimates.names))[positions]
    estimates = source.estimates_along([axes if absolute else axes[1:] - axes[0]])

    # "The first is the largest", with each predictor put first in turn, is one batch.
    count = len(positions)
    selections = positions[[[i, *range(i), *range(i + 1, count)] for i in range(count)]]
    named = quantities(estimates.names, absolute)
    hypotheses = [largest(estimates.names[at[0]], [named[i] for i in at]) for at in selections]
    rows, batch = rows_of(tuple(hypotheses), chosen), Batch.selections(estimates, selections)
    rng = np.random.default_rng(chosen.rng)
    with progress_bar("Ranking", "points") as progress:
        _, found = evaluate(local_rows(largest, count, absolute), batch, chosen, rng, progress)
    fit, complexity = (Mass(*(field.T for field in mass)) for mass in found)
    warn_if_inaccurate(fit, complexity, rows.labels, chosen, stacklevel=2)
    prior = priors_for(rows, Batch.of([estimates]), chosen)
    test = estimates, seeded(chosen, rng), rows, prior, (fit, complexity)
    return Ranking(*test, positions, absolute, int(rng.integers(2**63)))


def _predictors(estimates: Estimates) -> list[int]:
    found = [i for i in range(len(estimates.names)) if i not in estimates.intercepts]
    sd = estimates.predictor_sd
    # Cell means have no SD either. They are ranked where the model has nothing else.
    return [i for i in found if sd is not None and sd[i] > 0] or found
