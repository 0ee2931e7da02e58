"""How large one coefficient is, over a ladder of intervals."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import report
from ..api import OrderTestResults, read_call, run_test
from ..hypotheses import compile_hypotheses, quote, resolve_name
from ..inference.comparison import compare
from ..options import read_flag, read_number, takes_options
from .orders import terms

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class Ladder(OrderTestResults):
    """The result of `magnitude`: a test with one row an interval.

    Attributes
    ----------
    quantity : str
        What the intervals bound, such as ``abs(x1)``.
    """

    quantity: str

    def summary(self) -> report.Summary:
        """Return the evidence for each interval.

        Returns
        -------
        Summary
        """
        header = [*report.describe_setup(self), ("Intervals of", self.quantity)]
        notes = report.notes_on(self)
        if "Hc" in self.labels:
            notes.insert(0, "Hc: outside every interval.")
        tables = [report.evidence_table(self)]
        return report.Summary("Magnitude of an Effect", header, tables, self._findings(), notes)

    def plot(self, kind: str | None = None, ax: Axes | None = None, **choices: Any) -> Figure:
        """Draw the prior and posterior probability of each interval, with its Bayes factor.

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
        return plots.plot_ladder(self, self.quantity, ax)

    def _findings(self) -> list[str]:
        count = len(self.hypotheses)
        fit, factor = self.figures["fit"], self.figures["bf_complement"]
        best = int(fit.log[:count].argmax())
        if self.labels[best] in self.uncounted:
            return []
        probability = report.format_probability(fit.log[best], fit.error[best])
        evidence = report.state_bayes_factor(
            factor.log[best], factor.error[best], "if it lies inside", "if it lies outside"
        )
        findings = [
            f"The most probable interval for {self.quantity} is {self.labels[best]}, with"
            f" posterior probability {probability}. {evidence}"
        ]
        supported = int(np.nan_to_num(factor.log[:count], nan=-np.inf).argmax())
        if factor.log[best] < 0 < factor.log[supported]:
            findings.append(
                "It was more probable still under the prior. The interval that the data favour"
                f" most is {self.labels[supported]}."
            )
        if np.exp(fit.log[:count]).sum() < 0.5:
            findings.append("It probably lies outside every interval. Extend the edges.")
        return findings


@takes_options
def magnitude(
    res: Any, param: str, edges: Iterable[float], absolute: bool = True, **options: Any
) -> Ladder:
    """Weigh the evidence that a coefficient lies in each of a row of intervals.

    The probabilities are exact. The Bayes factors depend on the prior's scale.

    Parameters
    ----------
    res : statsmodels results or Estimates
        The fit.
    param : str
        The coefficient.
    edges : sequence of float
        Two or more rising numbers, such as ``[0, 0.1, 0.3, np.inf]``. Each pair of
        neighbours is an interval, and ``Hc`` is whatever lies outside them all.
    absolute : bool, default True
        Whether the intervals bound the coefficient's absolute value or the coefficient itself.
    {options}

    Returns
    -------
    Ladder
        A test whose rows are labelled ``0 to 0.1``, ``0.1 to 0.3``, ...
    """
    estimates, chosen = read_call(res, options)
    absolute = read_flag("absolute", absolute)
    name = estimates.names[resolve_name(param, estimates.names, estimates.refused)]
    quantity, quoted = terms([name, quote(name)], absolute)
    texts = {
        f"{low} to {high}": " < ".join(p for p in (low, quoted, high) if p not in ("-inf", "inf"))
        for low, high in pairwise(_read_edges(edges, absolute))
    }
    comparison = compare(compile_hypotheses(texts, estimates.names), chosen)
    return Ladder(**vars(run_test(estimates, comparison, chosen)), quantity=quantity)


def _read_edges(edges: Any, absolute: bool) -> list[str]:
    """Return the edges as text, without the noise in 3 * 0.1."""
    given = list(edges) if isinstance(edges, Iterable) and not isinstance(edges, str) else []
    if len(given) < 2:
        raise ValueError("edges must be two or more numbers, such as [0, 0.1, 0.2].")
    numbers = [
        edge if edge in (-math.inf, math.inf) else read_number("Each of edges", edge)
        for edge in given
    ]
    # np.arange(-0.3, 0.4, 0.1) misses 0 by a rounding error of its neighbours.
    for place in range(1, len(numbers) - 1):
        if abs(numbers[place]) < 1e-14 * min(-numbers[place - 1], numbers[place + 1]) < math.inf:
            numbers[place] = 0
    texts = [f"{number + 0.0:.14g}" for number in numbers]
    for low, high in pairwise(texts):
        if float(low) >= float(high):
            raise ValueError(f"edges must rise, but {high} follows {low}. Sort them, each once.")
    if absolute and numbers[0] < 0:
        raise ValueError(
            f"An absolute value is never below 0, but edges start at {texts[0]}. Start at 0, or"
            " pass absolute=False."
        )
    if numbers == [0 if absolute else -math.inf, math.inf]:
        raise ValueError("These edges make one interval that covers everything. Add one between.")
    return texts
