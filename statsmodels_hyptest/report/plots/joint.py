"""The joint posterior of two coefficients, over the region of a hypothesis."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from ...geometry.regions import AllOf, Form, Region, coefficients, conjuncts, contains
from ...hypotheses import Hypothesis, resolve_name
from ...inference.results import Evidence
from ...models import require_testable
from ..digits import format_probability
from .canvas import DARK, LIGHT, add_legend, label, open_axes, set_title
from .sample import draw_points, points

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DRAWS = 1000
_GRID = 400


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

    centre = evidence.prior.centres[row, 0]
    # Only a comparison with abs can be missing from the constraints.
    constraints = hypothesis.constraints
    is_mirrored = not constraints or any(constraint.form.absolute for constraint in constraints)
    limits = [_limits(draws[i], centre[i] if i in used else None, is_mirrored) for i in pair]
    grid = np.meshgrid(*(np.linspace(*ends, _GRID) for ends in limits))

    if hypothesis.has_equalities:
        legend = _trace_equalities(ax, hypothesis, pair, grid)
        legend[ax.scatter(x, y, s=6, color=DARK, linewidths=0)] = "Posterior draws"
    else:
        legend = _shade_region(ax, hypothesis, pair, grid)
        inside = contains(hypothesis.pieces[0].region, draws)
        log, error = (values[row] for values in evidence.figures["fit"])
        probability = f" (fit {format_probability(log, error)})" if np.isfinite(error) else ""
        met = ax.scatter(x[inside], y[inside], s=8, color=DARK, linewidths=0)
        unmet = ax.scatter(
            x[~inside], y[~inside], s=12, color="#c8651b", marker="x", linewidths=0.7
        )
        legend[met] = f"Posterior draws that satisfy {hypothesis.label}{probability}"
        legend[unmet] = "Posterior draws that do not"
    ax.set(xlim=limits[0], xlabel=label(names[pair[0]]))
    ax.set(ylim=limits[1], ylabel=label(names[pair[1]], 40))
    set_title(ax, f"{hypothesis.label}: {hypothesis.text}")
    add_legend(ax, list(legend), list(legend.values()))
    return figure


def _shade_region(
    ax: Axes, hypothesis: Hypothesis, pair: list[int], grid: Sequence[np.ndarray]
) -> dict[object, str]:
    """Shade the conditions that involve the pair alone, and return the legend's entry."""
    from matplotlib.patches import Patch

    conditions = conjuncts(hypothesis.pieces[0].region)
    own = tuple(part for part in conditions if coefficients(part) <= set(pair))
    if not own:
        return {}
    depth = _depth(AllOf(own), points(pair, grid))
    if depth.max() > 0:
        ax.contourf(*grid, depth, [0, depth.max()], colors=[LIGHT], zorder=0)
        _outline(ax, grid, depth, "0.45", 0.8)
    is_whole = len(own) == len(conditions)
    what = f"{hypothesis.label} holds" if is_whole else "the constraints on these two alone hold"
    return {Patch(facecolor=LIGHT, edgecolor="0.45"): f"Where {what}"}


def _trace_equalities(
    ax: Axes, hypothesis: Hypothesis, pair: list[int], grid: Sequence[np.ndarray]
) -> dict[object, str]:
    """Draw the equalities that involve the pair alone, and return the legend's entry."""
    from matplotlib.lines import Line2D

    own = [
        c for c in hypothesis.constraints if c.is_equality and c.form.coefficients() <= set(pair)
    ]
    for constraint in own:
        _outline(ax, grid, constraint.form.evaluate(points(pair, grid)), "black", 1.6)
    line = Line2D([], [], color="black", linewidth=1.6)
    return {line: " and ".join(constraint.text for constraint in own)} if own else {}


def _depth(region: Region, plane: np.ndarray) -> np.ndarray:
    """Return a continuous function that is positive in the region, for smooth outlines."""
    if isinstance(region, Form):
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
    if params is None:
        pair = used[:2]  # In a chain these are neighbours.
    else:
        given = [params] if isinstance(params, str) else params
        pair = [resolve_name(name, estimates.names, estimates.refused) for name in given]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise ValueError(
            'kind="joint" needs two different coefficients. Name them with params=[first, second].'
        )
    for position in set(pair).difference(used):
        require_testable(estimates, np.eye(1, len(estimates.names), position))
    return pair


def _limits(values: np.ndarray, centre: float | None, is_mirrored: bool) -> tuple[float, float]:
    """Return a range with the draws, the boundary and, for ``abs``, the other sign."""
    ends = list(np.quantile(values, [0.002, 0.998]))
    if centre is not None:
        ends += [centre, *([-end for end in ends] if is_mirrored else [])]
    margin = 0.12 * (max(ends) - min(ends)) or 1.0
    return min(ends) - margin, max(ends) + margin
