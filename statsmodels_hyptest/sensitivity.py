"""One test under priors of several scales."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from . import report
from .inference.results import Evidence
from .options import Options, read_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def usual_fractions(test: Evidence) -> list[float]:
    """Return 1, 2 and 3 or, if the sample is too small for those, three that it allows."""
    most = test.prior.most_fraction
    if most >= 2:
        return [1, 2, 3] if most >= 3 else [1, 1.5, 2]
    # Rounding must not take the largest over the limit.
    top = math.floor(most * 100 - 1e-6) / 100
    return [1, round((1 + top) / 2, 2), top] if top > 1 else [test.options.fraction]


def options_for(fractions: Any, options: Options) -> list[Options]:
    """Return `options` with each distinct fraction, from the smallest up."""
    if options.prior == "diffuse":
        raise ValueError('prior="diffuse" is infinitely wide: it has no scale to vary.')
    values = list(fractions) if isinstance(fractions, Iterable) else [fractions]
    if not values or isinstance(fractions, str):
        raise ValueError(f"fractions must be numbers, such as [1, 2, 3], not {fractions!r}.")
    varied = [read_options({"fraction": value}, options) for value in values]
    by_fraction = {each.fraction: each for each in varied}
    return [by_fraction[fraction] for fraction in sorted(by_fraction)]


class Sensitivity(report.Displayed):
    """The result of `OrderTestResults.sensitivity`.

    Attributes
    ----------
    tests : dict
        The whole test for each fraction.
    """

    def __init__(self, tests: Sequence[Evidence]) -> None:
        self.tests = {test.options.fraction: test for test in tests}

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
        first = next(iter(self.tests.values()))
        header = dict(report.describe_setup(first))
        header["Prior"] = f"{first.options.prior}, with the fractions below"
        tables = [
            report.Table(zip(first.labels, first.texts, strict=True)),
            self._table(first.labels, "bf_unconstrained", report.format_log),
            self._table(first.labels, "pmp", report.format_probability),
        ]
        findings = [self._finding(first, row) for row in range(len(first.hypotheses))]
        if len(first.labels) > 1:
            findings.append(self._leaders(first.labels))
        notes = ["A larger fraction gives a narrower prior, with more of the data's information."]
        return report.Summary("Sensitivity to the Prior", header.items(), tables, findings, notes)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw each hypothesis's ``bf_unconstrained`` over the fractions.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .report import plots

        return plots.plot_sensitivity(list(self.tests.values()), ax)

    def _figures(self, column: str) -> np.ndarray:
        """Return a column's logs and errors, with shape (2, rows, fractions)."""
        return np.stack([test.figures[column] for test in self.tests.values()], axis=-1)

    def _table(
        self, labels: Sequence[str], column: str, show: Callable[[float, float], str]
    ) -> report.Table:
        rows = [
            [label, *map(show, logs, errors)]
            for label, logs, errors in zip(labels, *self._figures(column), strict=True)
        ]
        headers = ["fraction", *map(report.format_setting, self.tests)]
        return report.Table(rows, headers, title=column)

    def _finding(self, test: Evidence, row: int) -> str:
        label = test.labels[row]
        logs, errors = self._figures("bf_unconstrained")[:, row]
        if label not in test.depends_on_scale:
            return f"{label}: The Bayes factor does not depend on the prior's scale."
        if np.isnan(logs).any():
            return f"{label}: No draws were counted for some fraction. Raise draws."
        low, high = (report.format_log(logs[at], errors[at]) for at in np.argsort(logs)[[0, -1]])
        if logs.min() < 0 < logs.max():
            verdict = "so the prior's scale decides which way it points"
        else:
            verdict = f"{'for' if logs[0] > 0 else 'against'} the hypothesis throughout"
        extent = f"is {low}" if low == high else f"runs from {low} to {high}"
        return f"{label}: The Bayes factor {extent}, {verdict}."

    def _leaders(self, labels: Sequence[str]) -> str:
        logs = self._figures("pmp")[0]
        if np.isnan(logs).any():
            return "The most probable row is unknown, because no draws were counted for some row."
        leaders = list(dict.fromkeys(labels[row] for row in logs.argmax(axis=0)))
        if len(leaders) == 1:
            return f"{leaders[0]} is the most probable at every fraction."
        return f"The most probable row changes with the fraction: {', then '.join(leaders)}."
