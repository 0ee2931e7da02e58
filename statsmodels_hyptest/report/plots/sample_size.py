"""The power curve of a search for a sample size."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..digits import Z_95, format_setting
from ..summaries.sample_size import describe_event
from .canvas import (
    DARK,
    MEDIUM,
    add_legend,
    open_axes,
    set_title,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ...studies import SampleSize


def plot_power(plan: SampleSize, ax: Axes | None = None) -> Figure:
    """Draw the power over the sizes simulated, with its band, its target and the size found."""
    from matplotlib.ticker import LogLocator

    curve, target, nobs = plan.summary_frame(), plan.power, plan.nobs
    figure, ax = open_axes(ax, 4.6)
    sizes, (power, error) = curve.index.to_numpy(), curve[["power", "error"]].to_numpy().T
    low, high = np.clip([power - Z_95 * error, power + Z_95 * error], 0, 1)
    handles = {
        "Power": ax.plot(sizes, power, color=DARK, marker="o", markersize=3)[0],
        "95% band": ax.fill_between(sizes, low, high, color=MEDIUM, alpha=0.6, linewidth=0),
        f"Target {target:g}": ax.axhline(target, color="black", linestyle="--", linewidth=0.9),
    }
    if nobs is not None:
        handles[f"n = {nobs}"] = ax.axvline(nobs, color="black", linestyle=":")
    ax.set(xscale="log", ylim=(-0.02, 1.02), xlabel="Sample size", ylabel="Power")
    ax.minorticks_off()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if sizes[-1] < 300 * sizes[0] else (1,)))
    ax.xaxis.set_major_formatter(lambda size, _: format_setting(size))
    title = [f"Probability that {describe_event(plan)}"]
    if nobs is None:
        title.append("No sample size will do")
    set_title(ax, *title)
    add_legend(ax, list(handles.values()), list(handles), columns=len(handles))
    return figure
