"""How large one coefficient is, over a ladder of intervals."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any

from .. import report
from ..api import OrderTestResults
from ..geometry.algebra import number
from ..hypotheses import Hypothesis
from ..hypotheses.build import Quantity, compared, conjunction, quantities
from ..inference import read_source
from ..options import read_flag, read_number, read_options, takes_options
from ..report import plots
from ..report.summaries.magnitude import summarize_ladder

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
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
        return summarize_ladder(self)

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
        if kind is not None or choices:
            return super().plot(kind, ax, **choices)
        return plots.plot_ladder(self, self.quantity, ax)


@takes_options()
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
    source = read_source(res, read_options(options))
    absolute = read_flag("absolute", absolute)
    position = source.position(param)
    name = source.estimates.names[position]
    quantity = quantities(source.estimates.names, absolute)[position]
    intervals = [
        _interval(quantity, absolute, *ends) for ends in pairwise(_read_edges(edges, absolute))
    ]
    return Ladder._run(source, tuple(intervals), quantity=f"abs({name})" if absolute else name)


def _interval(quantity: Quantity, absolute: bool, low: str, high: str) -> Hypothesis:
    constraints = []
    if low != ("0" if absolute else "-inf"):
        constraints.append(compared((number(float(low)), low), "<", quantity))
    if high != "inf":
        constraints.append(compared(quantity, "<", (number(float(high)), high)))
    text = " < ".join(part for part in (low, quantity[1], high) if part not in ("-inf", "inf"))
    return conjunction(f"{low} to {high}", text, constraints)


def _read_edge(edge: Any) -> float:
    is_infinite = isinstance(edge, Real) and abs(edge) == math.inf
    return float(edge) if is_infinite else read_number("Each of edges", edge)


def _read_edges(edges: Any, absolute: bool) -> list[str]:
    """Return the edges as text, without the noise in 3 * 0.1."""
    given = list(edges) if isinstance(edges, Iterable) and not isinstance(edges, str) else []
    if len(given) < 2:
        raise ValueError("edges must be two or more numbers, such as [0, 0.1, 0.2].")
    numbers = list(map(_read_edge, given))
    # np.arange(-0.3, 0.4, 0.1) misses 0 by a rounding error of its neighbours.
    for place in range(1, len(numbers) - 1):
        nearest = min(-numbers[place - 1], numbers[place + 1])
        if abs(numbers[place]) < 1e-14 * nearest < math.inf:
            numbers[place] = 0
    texts = [f"{edge + 0.0:.14g}" for edge in numbers]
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
