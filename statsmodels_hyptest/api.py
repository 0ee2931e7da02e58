"""The test itself: from a fit and some text to a result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from . import report
from .hypotheses import Hypotheses, Hypothesis
from .inference import (
    Batch,
    Evidence,
    Source,
    evaluate,
    progress_bar,
    read_source,
    rows_of,
    warn_if_inaccurate,
)
from .inference.estimation import estimate_frame, posterior_draws
from .options import Options, read_options, seeded, takes_options
from .probability import Mass
from .quantities.cautions import cautions_for
from .report import plots
from .report.summaries.order_test import summarize_test
from .sensitivity import Sensitivity, options_for, usual_fractions

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class OrderTestResults(Evidence, report.Displayed):
    """The result of `bayes_order_test`.

    Each column of `summary_frame` is also an attribute. The result shows its summary in a
    notebook or a terminal, pickles, and holds no reference to the data.
    """

    def summary(self) -> report.Summary:
        """Return the model, the prior, the table and what it says.

        Returns
        -------
        Summary
            Prints as text, and has ``as_text``, ``as_html``, ``as_latex`` and ``as_csv``.
        """
        return summarize_test(self)

    def estimate_frame(self) -> pd.DataFrame:
        """Return the estimates: unconstrained, given each row, and averaged over the rows.

        Returns
        -------
        DataFrame
            The posterior ``mean`` and ``sd``, and the ``lower`` and ``upper`` end of the central
            95% interval, of each coefficient that the hypotheses use. It is indexed by label and
            name. The labels are ``"unconstrained"``, those of the rows, and ``"averaged"``, which
            weighs the rows by `pmp`. Means are accurate to 0.02 SD.

        Warns
        -----
        AccuracyWarning
            If the bound on work comes before that accuracy.
        """
        return estimate_frame(self)

    def draws(self, size: int, hypothesis: str | None = None) -> pd.DataFrame:
        """Return draws from the posterior, or from the posterior given a row.

        Parameters
        ----------
        size : int
            The number of draws.
        hypothesis : str, optional
            One of the labels of `estimate_frame`. The default is ``"unconstrained"``.

        Returns
        -------
        DataFrame
            One row a draw, and one column for each coefficient that the hypotheses use. The draws
            are distinct and count equally. The test's `rng` fixes them.
        """
        return posterior_draws(self, size, hypothesis)

    def plot(
        self,
        kind: str | None = None,
        ax: Axes | None = None,
        *,
        hypothesis: str | None = None,
        params: Sequence[str] | None = None,
    ) -> Figure:
        """Draw the result; this needs matplotlib.

        Parameters
        ----------
        kind : {"constraints", "probabilities", "joint", "estimates"}, optional
            ``"constraints"``, the default for one hypothesis, shows the posterior of each
            constraint. ``"probabilities"``, the default for several, sets prior against
            posterior model probabilities. ``"joint"`` shows the posterior of two
            coefficients over the hypothesis's region. ``"estimates"`` sets the unconstrained
            intervals beside those given each hypothesis.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.
        hypothesis : str, optional
            The label of the hypothesis to draw. The default is the first, or for
            ``"estimates"`` the most probable few.
        params : list of str, optional
            The two coefficients on the axes of ``"joint"``, or those that ``"estimates"`` shows.

        Returns
        -------
        matplotlib.figure.Figure
        """
        with np.errstate(under="ignore"):
            return plots.plot_test(self, kind, ax, hypothesis=hypothesis, params=params)

    def sensitivity(self, fractions: Iterable[float] | None = None) -> Sensitivity:
        """Repeat the test with priors that hold other shares of the data's information.

        Parameters
        ----------
        fractions : sequence of float, optional
            Values for the option `fraction`. A larger one gives a narrower prior. The default
            is 1, 2 and 3, or in a small sample the smaller steps that it allows.

        Returns
        -------
        Sensitivity
            Has ``summary()``, ``summary_frame()`` and ``plot()``.
        """
        if fractions is None:
            fractions = usual_fractions(self)
        with progress_bar("Varying the prior", "points") as progress:
            tests = []
            for options in options_for(fractions, self.options):
                tests.append(self._with(options, progress))
        return Sensitivity({test.options.fraction: test for test in tests})

    @classmethod
    def _run(cls, source: Source, hypotheses: tuple[Hypothesis, ...], **fields: Any) -> Self:
        """Test compiled hypotheses for a public function; `fields` are a subclass's own."""
        source, hypotheses = source.narrowed(hypotheses)
        options = source.options
        rows = rows_of(hypotheses, options)
        estimates, rng = source.estimates_for(rows), np.random.default_rng(options.rng)
        with progress_bar("Testing", "points") as progress:
            prior, masses = evaluate(rows, Batch.of([estimates]), options, rng, progress)
        warn_if_inaccurate(*masses, rows.labels, options, stacklevel=3)
        cautions = cautions_for(source.fit, estimates, hypotheses)
        return cls(
            estimates, seeded(options, rng), rows, prior, masses, cautions=cautions, **fields
        )

    def _with(self, options: Options, progress: tqdm) -> Self:
        """Return the test under another fraction, keeping every number that it leaves alone."""
        if options.fraction == self.options.fraction:
            return self
        fit, complexity = self.masses
        rng = np.random.default_rng(options.rng)
        prior, (_, new) = evaluate(self.rows, self.batch, options, rng, progress, fit)
        exact = Mass(fit.log, np.zeros(1), fit.log_complement, np.zeros(1))  # It is not new.
        warn_if_inaccurate(exact, new, self.labels, options, stacklevel=3)
        changes = np.logical_or(prior.scale_matters, self.prior.scale_matters)
        masses = fit, Mass(*np.where(changes, new, complexity))
        return replace(self, options=options, prior=prior, masses=masses)


@takes_options()
def bayes_order_test(
    res_or_estimates: Any, hypotheses: Hypotheses, **options: Any
) -> OrderTestResults:
    """Weigh the evidence for hypotheses on the order and size of coefficients.

    Parameters
    ----------
    res_or_estimates : statsmodels results or Estimates
        The fit. Left out when this is called as its method, ``res.bayes_order_test(...)``.
    hypotheses : str, list of str or dict
        For instance ``"abs(x1) > abs(x2)"``, ``"0.2 < x1 < 0.3"`` or
        ``"x1 > x2 > x3; x1 = x2 = x3"``, with names as the model prints them. ``;`` or a
        line break separates hypotheses. A dict gives their labels; the default is ``H1``,
        ``H2``, ...
    {options}

    Returns
    -------
    OrderTestResults
        For each hypothesis its fit (posterior probability), complexity (prior probability),
        Bayes factors and posterior model probability.

    Raises
    ------
    HypothesisError
        If a hypothesis cannot be read, is impossible or is always true.
    ModelError
        If the fit cannot give a trustworthy answer.

    Warns
    -----
    AccuracyWarning
        If the bound on work comes before `rtol`.

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> import statsmodels.formula.api as smf
    >>> import statsmodels_hyptest as ht
    >>> data = sm.datasets.statecrime.load_pandas().data
    >>> res = smf.ols("murder ~ poverty + single + urban + hs_grad", data).fit()
    >>> test = res.bayes_order_test("abs(single) > abs(poverty) > abs(urban)", standardize=True)
    >>> print(round(test.fit["H1"], 2))
    0.98
    """
    source = read_source(res_or_estimates, read_options(options))
    compiled, as_ratios = source.compile(hypotheses), {}
    for other in source.as_ratios(compiled):
        alone = source._replace(options=source.options._replace(prior_weights=None))
        with suppress(ValueError):  # What the prior cannot test as ratios was not meant so.
            as_ratios[other.label] = OrderTestResults._run(alone, (other,))
    return OrderTestResults._run(source, compiled, as_ratios=as_ratios)
