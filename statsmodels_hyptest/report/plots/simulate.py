"""Distributions over simulated replicates."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..summaries.notes import MORE_DRAWS
from .canvas import (
    MEDIUM,
    add_legend,
    bayes_factor_axis,
    legend_height,
    line_style,
    open_axes,
    set_title,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ...studies import Simulation

_MOST_LINES = 8
_AGAINST = {"bf_unconstrained": "no constraints", "bf_complement": "the complement"}
# The share of replicates at either end that the last bar takes in, so that the axis stays short.
_TAIL = 0.005


def plot_replicates(
    simulation: Simulation, figures: np.ndarray, kind: str, ax: Axes | None = None
) -> Figure:
    """Draw each hypothesis's histogram of the log `figures`, of shape (replicates, rows)."""
    columns = {
        f"{hypothesis.label}: {hypothesis.text}": figures[:, row]
        for row, hypothesis in enumerate(simulation.rows.hypotheses)
        if kind != "fit" or not hypothesis.has_equalities
    }
    if not columns:
        raise ValueError("With equalities, fit is no probability. Plot a Bayes factor instead.")
    if not len(figures):
        raise ValueError("There is no fit to draw, because no sample could be tested. Raise nobs.")
    names = list(columns)[:_MOST_LINES]
    logs = np.array([columns[name] for name in names])
    if np.isnan(logs).any() or not np.isfinite(logs).any():
        raise ValueError(
            f"These Bayes factors are unknown, because too few draws were counted. {MORE_DRAWS}"
        )
    reps = logs.shape[1]
    bins = int(np.clip(reps**0.5, 8, 60))
    if kind == "fit":
        values, edges = np.exp(logs), np.linspace(0, 1, bins + 1)
    else:
        low, high = np.quantile(logs[np.isfinite(logs)], [_TAIL, 1 - _TAIL])
        # One bin ends at a Bayes factor of 1, so that each bar lies on one side of it.
        width = max(high - low, 1) / bins
        edges = width * np.arange(np.floor(low / width), np.floor(high / width) + 2)
        values = np.clip(logs, low, high)

    figure, ax = open_axes(ax, 4.2 + legend_height(names))
    handles = []
    for position, column in enumerate(values):
        shares = np.histogram(column, edges)[0] / reps
        style = {key: line_style(position)[key] for key in ("color", "linestyle")}
        if len(names) == 1:
            ax.stairs(shares, edges, fill=True, color=MEDIUM)
        handles.append(ax.stairs(shares, edges, linewidth=1.4, **style))
    ax.set_ylabel("Share of replicates")
    title = [f"{reps} replicates with n = {simulation.nobs}"]
    if kind == "fit":
        ax.set(xlim=(0, 1), xlabel="Posterior probability of the hypothesis (fit)")
    else:
        bayes_factor_axis(ax, "x", "the hypothesis", _AGAINST[kind])
        title.append("The end bars include the tails")
    if len(names) < len(columns):
        title.append(f"The first {len(names)} of {len(columns)} hypotheses")
    set_title(ax, *title)
    add_legend(ax, handles, names)
    return figure
