"""The result of a ranking, and what it works out on request."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from ... import report
from ...api import OrderTestResults
from ...inference import bayes_factors, frame_columns, plain, progress_bar, warn_if_inaccurate
from ...options import DEFAULTS, Options, read_count, read_options
from ...probability import Mass
from ...report import plots
from ...report.digits import share_error
from ...report.summaries.rank import ranked_by, summarize_ranking
from .contest import Contest, chain
from .draws import OrderSample, sample_orders
from .orders import LONG_ORDER, ROUGH_RTOL, probable_orders
from .sizes import SizeIntegrals
from .weighing import shared_prior, weighed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Ranks are counted in 1 / rtol**2 draws, within these limits; each draw is held in memory.
_LEAST_DRAWS, _MOST_DRAWS = 1000, 1_000_000
# Each order that is returned takes two integrals.
_MOST_ORDERS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(OrderTestResults):
    """The result of `rank`: a test with one row a predictor, for "this one is the largest".

    Attributes
    ----------
    estimates : Estimates
        The ranked coefficients. For a predictor that is ranked by size they are its coordinates:
        ``g #1``, ``g #2`` and so on, whose squares add up to the square of the size. The first
        points along the estimates.
    seed : int
        Seeds whatever is computed on request, so that asking twice gives the same digits.
    left_out : tuple of str
        The predictors that the fit cannot test, such as collinear ones.
    """

    rows: Contest  # type: ignore[assignment]
    seed: int
    left_out: tuple[str, ...] = ()

    @property
    def absolute(self) -> bool:
        """Whether the predictors are ranked without regard to their signs."""
        return self.rows.absolute

    @property
    def positions(self) -> np.ndarray:
        """ndarray: where each predictor, or its first coordinate, is in ``estimates.names``."""
        return np.array([each.positions[0] for each in self.rows.predictors])

    @property
    def texts(self) -> tuple[str, ...]:
        """The text of each row."""
        return self.rows.texts

    @property
    def sizes(self) -> pd.Series:
        """Series: what is ranked of each predictor, at the fit's estimates."""
        sizes = [float(each.evaluate(self.estimates.params)) for each, _ in self.rows.quantities]
        return pd.Series(sizes, list(self.labels), name="size")

    @property
    def draws(self) -> int:  # type: ignore[override]
        """The number of posterior draws behind `rank_probabilities`."""
        rtol = min(self.options.rtol, DEFAULTS.rtol) if self.rows.has_sizes else self.options.rtol
        return min(self.options.draws or max(round(rtol**-2), _LEAST_DRAWS), _MOST_DRAWS)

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
        """DataFrame: the posterior probability that the row is larger than the column."""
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
            0.05 for more than 12 predictors or where one has several coefficients.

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
        elif options.method == "auto" and (len(self.labels) > LONG_ORDER or self.rows.has_sizes):
            options = options._replace(rtol=max(options.rtol, ROUGH_RTOL))
        rng = np.random.default_rng([self.seed, 1])
        with progress_bar("Searching orders", "points") as progress:
            orders, masses, assured = probable_orders(
                self.rows,
                self.estimates,
                self.posterior,
                self.prior.of_row(0),
                self._sample,
                top,
                options,
                rng,
                progress,
            )
        fit, complexity = (Mass(*fields[..., None]) for fields in masses)
        warn_if_inaccurate(fit, complexity, ["the orders"], options, stacklevel=2)
        columns = frame_columns(bayes_factors(fit, complexity, [1.0]))
        del columns["pmp"]
        frame = {
            "hypothesis": [chain("", self.rows.in_order(order)).text for order in orders],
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
        return plots.plot_ranks([self.labels[i] for i in order], shares, ranked_by(self), ax)

    @cached_property
    def _sample(self) -> OrderSample:
        rng = np.random.default_rng(self.seed)
        return sample_orders(self.rows, self.posterior, self.draws, rng)

    @cached_property
    def _pairwise(self) -> np.ndarray:
        rng, k = np.random.default_rng(self.seed), len(self.labels)
        pairs, logs = np.transpose(np.triu_indices(k, 1)), np.full((k, k), np.nan)
        is_single = np.array([len(each.positions) == 1 for each in self.rows.predictors])
        are_flat = is_single[pairs].all(axis=1)
        with progress_bar("Comparing pairs", "points") as bar:
            flat = pairs[are_flat]
            mass = self.rows.probabilities(
                flat.tolist(), self.estimates, self.options, rng, progress=bar
            )
            first, second = flat.T
            logs[first, second], logs[second, first] = mass.log, mass.log_complement
            integrals = SizeIntegrals(self.rows, self.posterior, self.options.rtol, rng, bar)
            for pair in pairs[~are_flat]:
                logs[pair, pair[::-1]] = integrals.each_largest(pair.tolist()).log
        return plain(logs)

    def _with(self, options: Options, progress: tqdm) -> Self:
        """Return the ranking under a prior of another scale, for `sensitivity`."""
        if options.fraction == self.options.fraction:
            return self
        prior, masses = shared_prior(self.rows, self.estimates, options), self.masses
        if any(prior.scale_matters):
            rng = np.random.default_rng(options.rng)
            masses = weighed(self.rows, self.estimates, prior, options, rng, progress, masses[0])
        return replace(self, options=options, prior=prior, masses=masses)
