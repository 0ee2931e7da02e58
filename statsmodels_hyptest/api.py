"""The test itself: from a fit and some text to a result."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from . import report
from .geometry.regions import Region
from .hypotheses import compile_hypotheses
from .inference.comparison import Comparison, compare
from .inference.progress import progress_bar
from .inference.results import Evidence
from .inference.source import read_source
from .inference.weighing import warn_if_inaccurate, weigh
from .models import Estimates, require_testable
from .options import DEFAULT_SEED, Options, read_options, takes_options
from .priors.prior import posterior_of, prior_for
from .probability import Mass, span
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
        return report.summarize_test(self)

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
        kind : {"constraints", "probabilities", "joint"}, optional
            ``"constraints"``, the default for one hypothesis, shows the posterior of each
            constraint. ``"probabilities"``, the default for several, sets prior against
            posterior model probabilities. ``"joint"`` shows the posterior of two
            coefficients over the hypothesis's region.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.
        hypothesis : str, optional
            The label of the hypothesis to draw. The default is the first.
        params : pair of str, optional
            The coefficients on the axes of ``"joint"``.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .report import plots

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
            tests = [self._with(each, progress) for each in options_for(fractions, self.options)]
        for test in tests:
            test._warn_if_inaccurate(stacklevel=2)
        return Sensitivity(tests)

    def _warn_if_inaccurate(self, stacklevel: int) -> None:
        warn_if_inaccurate(*self.masses, self.labels, self.options, stacklevel + 1)

    def _with(self, options: Options, progress: tqdm) -> OrderTestResults:
        """Return the test under another fraction, integrating only what that changes."""
        prior = prior_for(self.hypotheses, self.posterior, self.estimates, options)
        fit, complexity = self.masses
        if self.depends_on_scale and options.fraction != self.options.fraction:
            rng = np.random.default_rng(DEFAULT_SEED)
            _, new = weigh(
                self.comparison, self.posterior, prior.distribution, options, rng, progress, fit
            )
            complexity = Mass(*np.where(self._rows_that_scale(), new, complexity))
        return replace(self, options=options, prior=prior, masses=(fit, complexity))

    def _rows_that_scale(self) -> list[bool]:
        matters = list(self.prior.scale_matters)
        pairs = zip(matters, self.hypotheses, strict=True)
        alternative = any(scales and not hypothesis.has_equalities for scales, hypothesis in pairs)
        return [*matters, alternative][: len(self.labels)]


@takes_options
def bayes_order_test(
    res_or_estimates: Any, hypotheses: str | Sequence[str] | Mapping[str, str], **options: Any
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
    estimates, chosen = read_call(res_or_estimates, options)
    comparison = compare(compile_hypotheses(hypotheses, estimates.names, estimates.refused), chosen)
    test = run_test(estimates, comparison, chosen)
    test._warn_if_inaccurate(stacklevel=2)
    return test


def read_call(res_or_estimates: Any, given: Mapping[str, Any]) -> tuple[Estimates, Options]:
    """Validate the options and read the fit. Neither result refers to the user's data."""
    options = read_options(given)
    estimates = read_source(res_or_estimates, options)
    if not isinstance(options.groups, str | None):
        options = options._replace(groups=True)
    return estimates, options


def require_variance(estimates: Estimates, comparison: Comparison) -> None:
    """Refuse a covariance that is singular in the directions that the rows use."""
    hypotheses = comparison.hypotheses
    # A comparison whose sides can tie is no single form, and shows only in the regions.
    used: list[list[Region]] = [
        [*(c.form for c in h.constraints), *(piece.region for piece in h.pieces)]
        for h in hypotheses
    ]
    # Only a joint complement needs the hypotheses' directions to vary independently.
    if comparison.mirrored is None and "Hc" in comparison.labels[len(hypotheses) :]:
        pairs = zip(hypotheses, used, strict=True)
        used.append([part for h, parts in pairs if not h.has_equalities for part in parts])
    for parts in filter(None, used):
        require_testable(estimates, span(parts, len(estimates.names)))


def run_test(estimates: Estimates, comparison: Comparison, options: Options) -> OrderTestResults:
    """Test compiled hypotheses on one set of estimates, without warning about accuracy."""
    require_variance(estimates, comparison)
    posterior = posterior_of(estimates, options)
    prior = prior_for(comparison.hypotheses, posterior, estimates, options)
    rng = np.random.default_rng(options.rng)
    with progress_bar("Testing", "points") as progress:
        masses = weigh(comparison, posterior, prior.distribution, options, rng, progress)
    return OrderTestResults(estimates, options, comparison, posterior, prior, masses)
