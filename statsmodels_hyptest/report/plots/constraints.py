"""The posterior of each constraint, with the area that supports it shaded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...geometry.regions import Form, Region, conjuncts
from ...hypotheses import Hypothesis
from ...inference.constraints import reported_constraint
from ...inference.results import Evidence
from ..digits import format_probability
from .canvas import (
    DARK,
    MEDIUM,
    caption,
    highest,
    label,
    open_axes,
    open_rows,
    set_title,
    write_beside_rows,
)
from .draws import draw_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Draws for a smooth curve, and the most numbers in them, which bounds time and memory.
_MOST_DRAWS, _MOST_VALUES = 200_000, 3_000_000
# A curve is a histogram, smoothed over this many of its bins.
_BINS = 300
_SMOOTHING = _BINS / 45
# A t's tails are cut off this many SDs from the median.
_REACH = 7
# The ends of a curve, and between them the median with one SD on either side.
_QUANTILES = np.array([0.0003, 0.1587, 0.5, 0.8413, 0.9997])
_MOST_ROWS = 30
# Beyond this ratio of spreads, curves in their own units cannot share an axis.
_UNLIKE_SPREADS = 8


class _Density(NamedTuple):
    x: np.ndarray
    density: np.ndarray


def plot_constraints(evidence: Evidence, row: int, ax: Axes | None) -> Figure:
    """Draw the constraints of the hypothesis in `row`."""
    hypothesis = evidence.hypotheses[row]
    quantity = _bounded_quantity(hypothesis)
    if quantity is None:
        return _plot_rows(evidence, row, ax)
    form, low, high = quantity
    figure, ax = open_axes(ax, 3.8)
    draws = _draws(evidence, form.coefficients())
    curve, _ = _density(form.evaluate(draws))
    ax.plot(*curve, color=DARK)
    _shade(ax, curve, low, high)
    for bound in {low, high} - {-np.inf, np.inf}:
        ax.axvline(bound, color="black", linestyle=":")
    ax.set_ylim(bottom=0)
    ax.set(xlabel=label(_spell(form, evidence.estimates.names)), ylabel="Posterior density")
    lines = [caption(hypothesis.label, hypothesis.text)]
    log, error = (values[row] for values in evidence.figures["fit"])
    if not hypothesis.has_equalities and np.isfinite(error):
        lines.append(f"Shaded: posterior probability {format_probability(log, error)}")
    set_title(ax, *lines)
    return figure


def _plot_rows(evidence: Evidence, row: int, ax: Axes | None) -> Figure:
    hypothesis, probabilities = evidence.hypotheses[row], evidence.constraint_figures[row]
    if not hypothesis.constraints:
        raise ValueError(
            f"The two sides of {hypothesis.label} are equal over a whole range, so their difference"
            ' has no curve to draw. Use kind="joint" or kind="probabilities".'
        )
    shown = highest(-probabilities.log, _MOST_ROWS)
    constraints = [hypothesis.constraints[position] for position in shown]
    figure, ax = open_rows(ax, [c.text for c in constraints], 0.7 if len(shown) < 7 else 0.36)

    used = set().union(*(c.form.coefficients() for c in constraints))
    draws = _draws(evidence, used)
    curves = [_density(constraint.form.evaluate(draws)) for constraint in constraints]
    spreads = [spread for _, spread in curves]
    rescale = max(spreads) > _UNLIKE_SPREADS * min(spreads)
    for place, ((x, density), spread) in enumerate(curves):
        floor = place + 0.42
        curve = _Density(x / spread if rescale else x, floor - 0.84 * density / density.max())
        ax.axhline(floor, color="0.85", linewidth=0.6, zorder=0)
        ax.plot(*curve, color=DARK, linewidth=1.2)
        if not constraints[place].is_equality:
            _shade(ax, curve, 0, np.inf, floor)
    ax.axvline(0, color="black", linestyle=":")
    ax.locator_params(axis="x", nbins=5)
    unit = ", in SDs" if rescale else ""
    ax.set_xlabel(f"Greater side minus lesser side{unit}\n(shaded: the constraint holds)")

    texts = [
        "equality"
        if constraint.is_equality
        else format_probability(*reported_constraint(hypothesis, probabilities, at))
        for constraint, at in zip(constraints, shown, strict=True)
    ]
    write_beside_rows(ax, texts, "Posterior probability")
    count = len(hypothesis.constraints)
    which = f"the {len(shown)} least probable of {count}" if len(shown) < count else "its"
    set_title(ax, f"{hypothesis.label}: posterior of {which} constraints", width=44)
    return figure


def _draws(evidence: Evidence, used: set[int]) -> np.ndarray:
    return draw_points(evidence.posterior, used, min(_MOST_DRAWS, _MOST_VALUES // len(used)))


def _bounded_quantity(hypothesis: Hypothesis) -> tuple[Form, float, float] | None:
    """Return the quantity and its two bounds, if the hypothesis only bounds one quantity."""
    conditions: list[tuple[Region, bool]]
    if hypothesis.has_equalities:
        conditions = [(each.form, each.is_equality) for each in hypothesis.constraints]
    else:
        conditions = [(part, False) for part in conjuncts(hypothesis.pieces[0].region)]
    bounds = [(form, is_equality) for form, is_equality in conditions if isinstance(form, Form)]
    if len(bounds) < len(conditions):
        return None
    first = bounds[0][0]._replace(constant=0.0)
    is_negative = all(weight < 0 for _, weight in (*first.linear, *first.absolute))
    quantity = first.scaled(-1.0) if is_negative else first
    low, high = -np.inf, np.inf
    for form, is_equality in bounds:
        varying = form._replace(constant=0.0)
        if varying not in (quantity, quantity.scaled(-1.0)):
            return None
        bound = -form.constant if varying == quantity else form.constant
        if varying == quantity or is_equality:
            low = max(low, bound)
        if varying != quantity or is_equality:
            high = min(high, bound)
    return (quantity, low, high) if low <= high else None


def _spell(form: Form, names: Sequence[str]) -> str:
    """Write a form out, positive terms first."""
    terms = [(weight, names[index]) for index, weight in form.linear]
    terms += [(weight, f"|{_spell(inner, names)}|") for inner, weight in form.absolute]
    parts = [
        (weight < 0, name if abs(weight) == 1 else f"{abs(weight):.4g} × {name}")
        for weight, name in sorted(terms, key=lambda term: term[0] < 0)
    ]
    if form.constant:
        parts.append((form.constant < 0, f"{abs(form.constant):g}"))
    text = " ".join(f"{'−' if is_negative else '+'} {part}" for is_negative, part in parts)
    return text.removeprefix("+ ")


def _density(values: np.ndarray) -> tuple[_Density, float]:
    """Return a smoothed histogram, and an SD that a t's long tails do not upset.

    A hard edge, as that of ``abs(a)`` at 0, stays one.
    """
    values = np.sort(values)
    low, below, middle, above, high = values[(_QUANTILES * len(values)).astype(int)]
    spread = (above - below) / 2 or 1.0
    limits = max(low, middle - _REACH * spread), min(high, middle + _REACH * spread)
    counts, edges = np.histogram(values, _BINS, limits)
    density = counts / (len(values) * np.diff(edges))
    return _Density(np.linspace(*limits, _BINS), gaussian_filter1d(density, _SMOOTHING)), spread


def _shade(ax: Axes, curve: _Density, low: float, high: float, floor: float = 0.0) -> None:
    x = np.clip(curve.x, low, high)
    if x[0] < x[-1]:
        ax.fill_between(x, floor, np.interp(x, *curve), color=MEDIUM, linewidth=0)
