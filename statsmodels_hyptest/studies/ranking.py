"""Which predictor matters most."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import report
from ..api import OrderTestResults, read_call
from ..hypotheses import compile_hypotheses, quote
from ..inference.comparison import compare
from ..inference.marginals import marginals
from ..inference.progress import progress_bar
from ..inference.results import frame_columns
from ..inference.weighing import tabulate, warn_if_inaccurate, weigh
from ..models import Estimates, require_testable
from ..options import read_count, read_flag, read_options, takes_options
from ..priors.prior import posterior_of, prior_for
from ..probability import Distribution, Mass
from .exploration import positions_of
from .orders import (
    LONG_ORDER,
    ROUGH_RTOL,
    OrderSample,
    chain,
    local_comparison,
    pairwise,
    probable_orders,
    sample_orders,
    terms,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PREDICTORS = 200
_MOST_DRAWS = 1_000_000
_MOST_ORDERS = 100
_MOST_RANK_COLUMNS = 9


@dataclass(eq=False, repr=False)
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
        return self.rank_probabilities.transform(report.share_error, count=self.draws)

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
        ranked = self._ranked(self.posterior), self._ranked(self.prior.distribution)
        rng = np.random.default_rng([self.seed, 1])
        with progress_bar("Searching orders", "points") as progress:
            orders, masses, assured = probable_orders(
                *ranked, self._sample, self.absolute, top, options, rng, progress
            )
        warn_if_inaccurate(*masses, ["the orders"], options, stacklevel=2)
        columns = frame_columns(tabulate(*masses, [1.0]))
        del columns["pmp"]
        names = [quote(name) for name in self.labels]
        texts = [chain([names[i] for i in order], self.absolute) for order in orders]
        spelled = compile_hypotheses(texts, self.estimates.names)
        frame = {
            "hypothesis": [hypothesis.text for hypothesis in spelled],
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
        size = "absolute value" if self.absolute else "signed value"
        header = [*report.describe_setup(self), ("Ranked by", size)]
        evidence = report.evidence_table(self)
        evidence.title = "This predictor is the largest"
        notes = [
            *report.notes_on(self),
            f"Ranks are counted in {self.draws} posterior draws, so a probability there has a"
            f" Monte Carlo standard error of at most {report.format_error(0.5 / self.draws**0.5)}."
            " Rank 1 is the largest. See also rank_probabilities, pairwise and orders().",
        ]
        tables = [evidence, self._rank_table()]
        return report.Summary("Ranking of Predictors", header, tables, [self._finding()], notes)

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
        from ..report import plots

        if kind is not None or choices:
            return super().plot(kind, ax, **choices)
        order = self._sample.by_mean_rank()
        shares = self._sample.rank_counts[order] / self.draws
        return plots.plot_ranks([self.labels[i] for i in order], shares, self.absolute, ax)

    def _ranked(self, distribution: Distribution) -> Distribution:
        return marginals(distribution, self.positions[None])

    @cached_property
    def _sample(self) -> OrderSample:
        rng = np.random.default_rng(self.seed)
        return sample_orders(self._ranked(self.posterior), self.absolute, self.draws, rng)

    @cached_property
    def _pairwise(self) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        return pairwise(self._ranked(self.posterior), self.absolute, self.options.rtol, rng)

    def _rank_table(self) -> report.Table:
        shares = self._sample.rank_counts / self.draws
        ranks = np.arange(1, len(shares) + 1)
        low, median, high = (
            (shares.cumsum(axis=1) >= level).argmax(axis=1) + 1 for level in (0.05, 0.5, 0.95)
        )
        shown = ranks if len(ranks) <= _MOST_RANK_COLUMNS else ranks[:3]
        errors = report.share_error(shares, self.draws)
        rows = [
            [
                self.labels[i],
                *(report.format_share(shares[i, r - 1], errors.max()) for r in shown),
                str(median[i]),
                f"{low[i]} to {high[i]}",
            ]
            for i in self._sample.by_mean_rank()
        ]
        headers = ["rank", *map(str, shown), "median", "90% range"]
        return report.Table(rows, headers, title="Posterior probability of each rank")

    def _finding(self) -> str:
        fit, factor = self.figures["fit"], self.figures["bf_complement"]
        best = int(fit.log.argmax())
        name = self.labels[best]
        if name in self.uncounted:
            return f"{name} is the largest in the most draws."
        probability = report.format_probability(fit.log[best], fit.error[best])
        verdict = (
            f"{name} is probably the largest, with posterior probability {probability}."
            if fit.log[best] > math.log(0.5)
            else f"No predictor is probably the largest. {name} comes first, with {probability}."
        )
        sides = "if it is the largest", "if it is not"
        evidence = report.state_bayes_factor(factor.log[best], factor.error[best], *sides)
        return f"{verdict} {evidence}"


@takes_options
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
    estimates, chosen = read_call(res, options)
    absolute = read_flag("absolute", absolute)
    if chosen.alternative == "unconstrained":
        raise ValueError("alternative does not apply to rank: one predictor is always the largest.")
    chosen = chosen._replace(alternative=None)
    positions = np.array(
        _predictors(estimates) if params is None else positions_of(params, estimates)
    )
    if not 2 <= len(positions) <= _MOST_PREDICTORS:
        raise ValueError(
            f"rank compares from 2 to {_MOST_PREDICTORS} coefficients, not {len(positions)}."
            " Name them in params."
        )
    rows = np.eye(len(estimates.names))[positions]
    require_testable(estimates, rows if absolute else rows[1:] - rows[0])

    count = len(positions)
    firsts = np.array([[i, *range(i), *range(i + 1, count)] for i in range(count)])
    names = [estimates.names[position] for position in positions]
    texts = [_largest([quote(names[i]) for i in order], absolute) for order in firsts]
    compiled = zip(compile_hypotheses(texts, estimates.names), names, strict=True)
    comparison = compare(tuple(replace(each, label=name) for each, name in compiled), chosen)
    posterior = posterior_of(estimates, chosen)
    prior = prior_for(comparison.hypotheses, posterior, estimates, chosen)

    # "The first is the largest", with each predictor put first in turn, is one batch.
    selections = positions[firsts]
    batches = marginals(posterior, selections), marginals(prior.distribution, selections)
    rng = np.random.default_rng(chosen.rng)
    with progress_bar("Ranking", "points") as progress:
        found = weigh(local_comparison(_largest, count, absolute), *batches, chosen, rng, progress)
    fit, complexity = (Mass(*(field.T for field in mass)) for mass in found)
    warn_if_inaccurate(fit, complexity, names, chosen, stacklevel=2)
    test = estimates, chosen, comparison, posterior, prior, (fit, complexity)
    return Ranking(*test, positions, absolute, int(rng.integers(2**63)))


def _predictors(estimates: Estimates) -> list[int]:
    found = [i for i in range(len(estimates.names)) if i not in estimates.intercepts]
    sd = estimates.predictor_sd
    # Cell means have no SD either. They are ranked where the model has nothing else.
    return [i for i in found if sd is not None and sd[i] > 0] or found


def _largest(names: Sequence[str], absolute: bool) -> str:
    first, *others = terms(names, absolute)
    return f"{first} > {others[0]}" if len(others) == 1 else f"{first} > ({', '.join(others)})"
