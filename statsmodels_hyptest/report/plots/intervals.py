"""Estimates with their intervals: means and slopes by level, anything else row by row."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...models import Estimates
from ...models.derivation import GridCells
from ..summaries.estimates import quantity_name
from .canvas import (
    DARK,
    add_legend,
    label,
    legend_height,
    line_style,
    open_axes,
    open_rows,
    set_title,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_ROWS = 40
# More levels or lines than these cannot be told apart.
_MOST_LEVELS, _MOST_LINES = 12, 8


def plot_intervals(estimates: Estimates, ax: Axes | None, alpha: float) -> Figure:
    """Draw each estimate with its interval."""
    centre, _, low, high = estimates.summary_frame(alpha).to_numpy().T
    errors, cells = np.array([centre - low, high - centre]), estimates.cells
    name = quantity_name(estimates)
    title = f"{name[0].upper()}{name[1:]}, with {100 * (1 - alpha):g}% intervals"
    unit = ", ".join(filter(None, [estimates.response, estimates.scale, estimates.scaling]))
    if cells and len(cells.factors[0].levels) <= _MOST_LEVELS and len(_lines(cells)) <= _MOST_LINES:
        figure, ax = _by_level(cells, centre, errors, ax)
        ax.set_ylabel(label(unit, 40))
    else:
        figure, ax = open_rows(ax, estimates.names[:_MOST_ROWS])
        rows = np.arange(min(len(centre), _MOST_ROWS))
        ax.errorbar(centre[rows], rows, xerr=errors[:, rows], fmt="o", color=DARK, markersize=4.5)
        ax.axvline(0, color="0.4", linewidth=0.8, zorder=1)
        ax.set_xlabel(label(unit))
        if len(rows) < len(centre):
            title += f" (the first {len(rows)} of {len(centre):,})"
    set_title(ax, title)
    return figure


def _lines(cells: GridCells) -> dict[str, list[int]]:
    """Group the quantities by the levels of all factors but the first."""
    lines: dict[str, list[int]] = {}
    for position, levels in enumerate(cells.levels):
        pairs = zip(cells.factors[1:], levels[1:], strict=True)
        name = ", ".join(f"{factor.name} = {level}" for factor, level in pairs)
        lines.setdefault(name, []).append(position)
    return lines


def _by_level(
    cells: GridCells, centre: np.ndarray, errors: np.ndarray, ax: Axes | None
) -> tuple[Figure, Axes]:
    first, lines = cells.factors[0], _lines(cells)
    figure, ax = open_axes(ax, 4.2 + legend_height([name for name in lines if name]))
    handles = []
    for place, members in enumerate(lines.values()):
        aside = 0.06 * (place - (len(lines) - 1) / 2)  # so that the intervals do not overlap
        x, y = cells.codes[members, 0] + aside, centre[members]
        handles.append(ax.errorbar(x, y, errors[:, members], capsize=3, **line_style(place)))
    width = max(72 // len(first.levels), 6)
    ax.set_xticks(range(len(first.levels)), [label(level, width) for level in first.levels])
    ax.set_xlim(-0.5, len(first.levels) - 0.5)
    ax.set_xlabel(label(first.name))
    if len(cells.factors) > 1:
        add_legend(ax, handles, list(lines))
    return figure, ax
