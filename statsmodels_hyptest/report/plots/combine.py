"""Bayes factors study by study, and their running product."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .canvas import (
    add_legend,
    bayes_factor_axis,
    highest,
    legend_height,
    line_style,
    open_rows,
    set_title,
    stride,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ...studies import Combination

_MOST_LINES = 6
_MOST_NAMED = 40


def plot_combination(combination: Combination, ax: Axes | None = None) -> Figure:
    """Draw each study's Bayes factors against no constraints, and their running products."""
    studies, labels = list(combination.tests), combination.labels
    if labels[combination.hypothesis_count :] == ("Hu",):  # Its Bayes factor is always 1.
        labels = labels[:-1]
    names = [f"{label}: {text}" for label, text in zip(labels, combination.texts, strict=False)]
    logs = combination.figures["bf_unconstrained"].log[:, : len(labels)]
    shown = highest(logs.sum(axis=0), _MOST_LINES)
    legend = [names[row] for row in shown]
    step = stride(len(studies), _MOST_NAMED)
    named = studies[::step]
    pitch = 0.3 + (0.8 + legend_height(legend)) / len(named)
    figure, ax = open_rows(ax, named, pitch)
    places = np.arange(len(studies)) / step
    ax.set_ylim(places[-1] + 0.5, -0.5)
    lines = []
    for position, row in enumerate(shown):
        style = line_style(position)
        lines += ax.plot(logs[:, row].cumsum(), places, **style)
        style.update(linestyle="", markersize=7, markerfacecolor="none")
        ax.plot(logs[:, row], places, **style)
    bayes_factor_axis(ax, "x", "the hypothesis", "no constraints")
    title = ["Open marks: each study. Lines: the running product."]
    if len(shown) < len(names):
        title.append(f"The {len(shown)} best supported of {len(names)}")
    set_title(ax, *title, width=52)
    add_legend(ax, lines, legend)
    return figure
