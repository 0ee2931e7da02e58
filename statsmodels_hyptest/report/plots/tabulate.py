"""The evidence from fit to fit."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ...inference import plain
from ..summaries.tabulate import name_text, texts_of
from .canvas import (
    add_legend,
    bayes_factor_axis,
    caption,
    highest,
    label,
    legend_height,
    line_style,
    open_axes,
    set_title,
    stride,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ...studies import Tabulation

_MOST_LINES = 6
_MOST_TICKS = 8
# More marks than these would run into each other.
_MOST_MARKED = 60


def plot_tabulation(table: Tabulation, column: str, ax: Axes | None = None) -> Figure:
    """Draw one column of the table over the fits, with a line for each row."""
    count = len(table.labels) if column == "pmp" else table.hypothesis_count
    logs = table.figures[column].log[:, :count]
    shown = highest(np.nansum(logs, axis=0), _MOST_LINES)
    texts = texts_of(table)
    names = [caption(table.labels[row], texts[row]) for row in shown]
    figure, ax = open_axes(ax, 4.2 + legend_height(names))
    places, is_series = _place_fits(ax, table.names)
    lines = []
    for position, row in enumerate(shown):
        style = line_style(position)
        if len(places) > _MOST_MARKED:
            style.update({"marker": ""} if is_series else {"linestyle": "", "markersize": 2})
        lines += ax.plot(places, plain(logs[:, row]) if column == "pmp" else logs[:, row], **style)
    if column == "pmp":
        ax.set(ylim=(-0.02, 1.02), ylabel="Posterior model probability")
    else:
        against = "its complement" if column == "bf_complement" else "no constraints"
        bayes_factor_axis(ax, "y", "the hypothesis", against)
    if len(shown) < count:
        set_title(ax, f"The {len(shown)} best supported of {count}")
    ax.set_xlabel("Fit")
    add_legend(ax, lines, names)
    _lower_legend(ax, max(tick.get_text().count("\n") for tick in ax.get_xticklabels()))
    return figure


def _lower_legend(ax: Axes, lines: int) -> None:
    """Make room for the further lines of the fits' names."""
    from matplotlib.transforms import offset_copy

    legend: Any = ax.get_legend()
    below = offset_copy(ax.transAxes, open_axes(ax)[0], y=-33 - 12 * lines, units="points")
    legend.set_bbox_to_anchor((0.5, 0), below)


def _place_fits(ax: Axes, names: Sequence[Any]) -> tuple[np.ndarray, bool]:
    """Return where the fits lie on the x axis, and whether their names are rising numbers."""
    places = np.arange(len(names))
    numbers = [float(name) for name in names if isinstance(name, Real)]
    rise = len(numbers) == len(names) and all(a < b for a, b in pairwise(numbers))
    if rise and numbers != places.tolist():
        return np.array(numbers), True
    ticks = places[:: stride(len(names), _MOST_TICKS)]
    ax.set_xticks(ticks, [label(name_text(names[tick]), 72 // len(ticks)) for tick in ticks])
    return places, False
