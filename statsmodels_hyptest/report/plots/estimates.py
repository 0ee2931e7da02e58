"""Each coefficient's interval, unconstrained and given the hypotheses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...errors import listed
from ...inference.estimation import LEVEL, estimate_frame, extra_labels, read_label
from ...inference.results import Evidence
from .canvas import add_legend, caption, highest, legend_height, line_style, open_rows, set_title
from .params import read_params

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_HYPOTHESES, _MOST_ROWS = 3, 30
_GREY = {"color": "0.55", "marker": "o", "markerfacecolor": "white", "markersize": 4.5}


def plot_estimates(
    evidence: Evidence, hypothesis: str | None, params: Sequence[str] | None, ax: Axes | None
) -> Figure:
    """Draw the table of ``estimate_frame()``, for one label or the most probable hypotheses."""
    unconstrained, averaged = extra_labels(evidence)
    if hypothesis is None:
        shares = evidence.figures["pmp"].log[: len(evidence.hypotheses)]
        labels = [evidence.labels[row] for row in highest(shares, _MOST_HYPOTHESES)]
    else:
        labels = [read_label(hypothesis, evidence)]
    frame = estimate_frame(evidence)
    every = _names(evidence, list(frame.loc[unconstrained].index), params)
    names, labels = every[:_MOST_ROWS], list(dict.fromkeys([unconstrained, *labels]))
    pairs = zip(evidence.labels, evidence.texts, strict=True)
    captions = {label: f"Given {caption(label, text)}" for label, text in pairs}
    captions |= {unconstrained: "Unconstrained", averaged: "Averaged over the rows"}
    legend = [captions[label] for label in labels]

    figure, ax = open_rows(ax, names, 0.14 * len(labels) + 0.16, legend_height(legend) - 0.6)
    offsets = (np.arange(len(labels)) - (len(labels) - 1) / 2) * 0.75 / len(labels)
    handles = []
    for place, (label, offset) in enumerate(zip(labels, offsets, strict=True)):
        table, y = frame.loc[label].loc[names], np.arange(len(names)) + offset
        style = {**(line_style(place - 1) if place else _GREY), "linestyle": "none"}
        ax.hlines(y, table["lower"], table["upper"], color=style["color"], linewidth=1.4)
        handles += ax.plot(table["mean"], y, **style)
    low, high = ax.get_xlim()
    if low < 0 < high:
        ax.axvline(0, color="black", linestyle=":", linewidth=0.8, zorder=0)
    unit = ", standardized" if evidence.estimates.standardized else ""
    ax.set_xlabel(f"Posterior mean and {LEVEL:.0%} interval{unit}")
    if len(names) < len(every):
        set_title(ax, f"The first {len(names)} of {len(every)} coefficients")
    add_legend(ax, handles, legend)
    return figure


def _names(evidence: Evidence, used: list[str], params: Sequence[str] | None) -> list[str]:
    if params is None:
        return used
    names = [evidence.estimates.names[at] for at in read_params(params, evidence.estimates)]
    if not names or set(names) - set(used):
        raise ValueError(f"params must name coefficients that the hypotheses use: {listed(used)}.")
    return names
