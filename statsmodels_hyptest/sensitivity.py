"""One test under priors of several scales."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from . import report
from .inference import Evidence
from .options import Options, read_options
from .priors.prior import require_scale
from .report import plots
from .report.summaries.sensitivity import summarize_sensitivity

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def usual_fractions(test: Evidence) -> list[float]:
    """Return 1, 2 and 3 or, if the sample is too small for those, three that it allows."""
    most = test.prior.scale.most_fraction
    if most >= 2:
        return [1, 2, 3] if most >= 3 else [1, 1.5, 2]
    # Rounding must not take the largest over the limit.
    top = math.floor(most * 100 - 1e-6) / 100
    return [1, round((1 + top) / 2, 2), top] if top > 1 else [test.options.fraction]


def options_for(fractions: Any, options: Options) -> list[Options]:
    """Return `options` with each distinct fraction, from the smallest up."""
    require_scale(options, "it has no scale to vary.")
    values = list(fractions) if isinstance(fractions, Iterable) else [fractions]
    if not values or isinstance(fractions, str):
        raise ValueError(f"fractions must be numbers, such as [1, 2, 3], not {fractions!r}.")
    varied = [read_options({"fraction": value}, options) for value in values]
    by_fraction = {each.fraction: each for each in varied}
    return [by_fraction[fraction] for fraction in sorted(by_fraction)]


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(report.Displayed):
    """The result of `OrderTestResults.sensitivity`.

    Attributes
    ----------
    tests : dict
        The whole test for each fraction.
    """

    tests: Mapping[float, Evidence]

    def summary_frame(self) -> pd.DataFrame:
        """Return the tests' tables as one.

        Returns
        -------
        DataFrame
            Indexed by ``fraction`` and ``label``, with the columns of a single test.
        """
        frames = {fraction: test.summary_frame() for fraction, test in self.tests.items()}
        return pd.concat(frames, names=["fraction", "label"])

    def summary(self) -> report.Summary:
        """Return the Bayes factors and model probabilities by fraction, and what changes.

        Returns
        -------
        Summary
        """
        return summarize_sensitivity(self)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw each hypothesis's ``bf_complement`` over the fractions.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return plots.plot_sensitivity(list(self.tests.values()), ax)
