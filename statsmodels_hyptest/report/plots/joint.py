"""The joint posterior of two coefficients, over the region of a hypothesis."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from ...geometry import AllOf, Expression, Region, coefficients, conjuncts, contains, forms
from ...hypotheses import Hypothesis
from ...inference.results import Evidence
from ...models import require_testable
from ..digits import format_probability
from .canvas import DARK, LIGHT, ORANGE, add_legend, caption, label, open_axes, set_title
from .draws import draw_points, points
from .params import read_params

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The dots in the cloud, and the steps along each axis on which a region's outline is found.
_DRAWS = 1000
_GRID = 400
# What lies more than this many widths of the cloud of draws away is left out of view.
_REACH = 3


def plot_joint(
    evidence: Evidence, row: int, params: Sequence[str] | None, ax: Axes | None
) -> Figure:
    """Draw two coefficients' posterior and what the hypothesis in `row` asks of them."""
    hypothesis, names = evidence.hypotheses[row], evidence.estimates.names
    used = hypothesis.coefficients()
    pair = _pair(evidence, used, params)
    figure, ax = open_axes(ax, 5.8)
    draws = draw_points(evidence.posterior, {*used, *pair}, _DRAWS)
    x, y = draws[pair[0]], draws[pair[1]]

    conditions = _own_conditions(hypothesis, pair)
    limits = _limits(np.array([x, y]), [region for region, _ in conditions], pair)
    grid = np.meshgrid(*(np.linspace(low, high, _GRID) for low, high in limits))
    depths = [_depth(region, points(pair, grid)) for region, _ in conditions]

    if hypothesis.has_equalities:
        legend = _trace_equalities(ax, grid, depths, [text for _, text in conditions])
        legend[ax.scatter(x, y, s=6, color=DARK, linewidths=0)] = "Posterior draws"
    else:
        legend = _shade_region(ax, grid, depths[0], conditions[0][1]) if conditions else {}
        inside = contains(hypothesis.pieces[0].region, draws)
        fit = evidence.reported["fit"].at(row)
        probability = f" (fit {format_probability(*fit)})" if np.isfinite(fit.error) else ""
        # The fewer kind lies on top, and rings hide little.
        met = ax.scatter(x[inside], y[inside], s=7, color=DARK, linewidths=0)
        met.set_zorder(3 if inside.mean() < 0.5 else 1)
        unmet = ax.scatter(
            x[~inside], y[~inside], s=8, color="none", edgecolors=ORANGE, linewidths=0.6, zorder=2
        )
        legend[met] = f"Posterior draws that satisfy {hypothesis.label}{probability}"
        legend[unmet] = "Posterior draws that do not"
    ax.set(xlim=limits[0], xlabel=label(names[pair[0]]))
    ax.set(ylim=limits[1], ylabel=label(names[pair[1]], 40))
    set_title(ax, caption(hypothesis.label, hypothesis.text))
    add_legend(ax, list(legend), list(legend.values()))
    return figure


def _own_conditions(hypothesis: Hypothesis, pair: list[int]) -> list[tuple[Region, str]]:
    """Return, with their wording, the equalities or else the region that involve the pair alone."""
    if hypothesis.has_equalities:
        equalities = [each for each in hypothesis.constraints if each.is_equality]
        return [(c.form, c.text) for c in equalities if c.form.coefficients() <= set(pair)]
    conditions = conjuncts(hypothesis.pieces[0].region)
    own = tuple(part for part in conditions if coefficients(part) <= set(pair))
    is_whole = len(own) == len(conditions)
    what = f"{hypothesis.label} holds" if is_whole else "the constraints on these two alone hold"
    return [(AllOf(own), f"Where {what}")] if own else []


def _shade_region(
    ax: Axes, grid: Sequence[np.ndarray], depth: np.ndarray, text: str
) -> dict[object, str]:
    """Shade where the depth is positive, and return the legend's entry."""
    from matplotlib.patches import Patch

    if depth.max() <= 0:
        return {}
    ax.contourf(*grid, depth, [0, depth.max()], colors=[LIGHT], zorder=0)
    _outline(ax, grid, depth, "0.45", 0.8)
    return {Patch(facecolor=LIGHT, edgecolor="0.45"): text}


def _trace_equalities(
    ax: Axes, grid: Sequence[np.ndarray], depths: list[np.ndarray], texts: list[str]
) -> dict[object, str]:
    """Draw where each depth is zero, and return the legend's entry."""
    from matplotlib.lines import Line2D

    for depth in depths:
        _outline(ax, grid, depth, "black", 1.6)
    return {Line2D([], [], color="black", linewidth=1.6): " and ".join(texts)} if texts else {}


def _depth(region: Region, plane: np.ndarray) -> np.ndarray:
    """Return a continuous function that is positive in the region, for smooth outlines."""
    if isinstance(region, Expression):
        return region.evaluate(plane)
    join = np.minimum if isinstance(region, AllOf) else np.maximum
    return reduce(join, (_depth(part, plane) for part in region.parts))


def _outline(
    ax: Axes, grid: Sequence[np.ndarray], values: np.ndarray, color: str, width: float
) -> None:
    if values.min() < 0 < values.max():
        ax.contour(*grid, values, [0], colors=color, linewidths=width)


def _pair(evidence: Evidence, used: list[int], params: Sequence[str] | None) -> list[int]:
    estimates = evidence.estimates
    # In a chain the first two are neighbours.
    pair = used[:2] if params is None else read_params(params, estimates)
    if len(pair) != 2 or pair[0] == pair[1]:
        raise ValueError(
            'kind="joint" needs two different coefficients. Name them with params=[first, second].'
        )
    for position in set(pair).difference(used):
        require_testable(estimates, np.eye(1, len(estimates.names), position))
    return pair


def _limits(xy: np.ndarray, regions: list[Region], pair: list[int]) -> np.ndarray:
    """Return the range of each axis: the draws, and whatever explains them and is within reach.

    That is the nearest part of each boundary and, under ``abs``, the other signs.
    """
    ends = np.quantile(xy, [0.002, 0.998], axis=1)
    middle, span = ends.mean(axis=0), np.ptp(ends, axis=0)
    wanted = [*ends]
    steps = np.array(np.meshgrid(*[np.linspace(-_REACH, _REACH, _GRID + 1)] * 2)).reshape(2, -1)
    around = middle[:, None] + span[:, None] * steps[:, np.argsort((steps**2).sum(axis=0))]
    for region in regions:
        inside = contains(region, points(pair, around))
        wanted.append(around[:, np.argmax(inside != inside[0])])
    has_abs = any(form.absolute for region in regions for form in forms(region))
    if has_abs and (np.abs(middle) < _REACH / 2 * span).all():
        wanted += [*-ends]
    low, high = np.min(wanted, axis=0), np.max(wanted, axis=0)
    return np.column_stack([low, high]) + 0.12 * np.outer(high - low, [-1, 1])
