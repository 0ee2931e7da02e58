"""What all plots share. matplotlib is imported only when a plot is drawn."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..formats.layout import printable, wrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The colours differ in lightness, so that they can be told apart in greyscale.
DARK, MEDIUM, LIGHT = "#1b3a5c", "#7fa6c9", "#e3e3e3"
ORANGE = "#c8651b"
_COLORS = (DARK, ORANGE, "#5d9c59", "#8a8a8a")
_DASHES = ("-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)))
_MARKERS = "os^Dv<>"

# A new figure's width in inches, and the characters in a line of each kind of text that fit it.
_WIDTH = 7.0
_SHORT_NAME, _LONG_NAME = 34, 72
_LEGEND_WIDTH = 80
_TITLE_WIDTH = 64
# A label of more lines loses its middle.
_LONGEST_LABEL = 4
_LOG_10 = math.log(10)


def open_axes(ax: Axes | None, height: float = 4.4, width: float = _WIDTH) -> tuple[Figure, Axes]:
    """Return `ax` with its figure, or else a new figure of this size in inches and its axes."""
    if ax is not None:
        figure: Any = ax.figure
        return figure.figure, ax  # From a subfigure, this reaches the whole figure.
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib. Install it with `pip install matplotlib`, or with "
            '`pip install ".[plot]"` in a clone of statsmodels_hyptest.'
        ) from error
    figure, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return figure, ax


def open_rows(
    ax: Axes | None, names: Sequence[str], pitch: float = 0.3, extra: float = 0.0
) -> tuple[Figure, Axes]:
    """Open axes with a named row at y = 0, 1, ... from the top, each at least `pitch` inches.

    A new figure is taller by `extra` inches.
    """
    are_long = any(len(wrap(name, _SHORT_NAME)) > 2 for name in names)
    labels = [label(name, _LONG_NAME if are_long else _SHORT_NAME) for name in names]
    lines = max(text.count("\n") for text in labels) + 1
    height = 1.9 + extra + len(names) * max(pitch, 0.17 * lines + 0.1)
    figure, ax = open_axes(ax, height, _WIDTH + 2.5 * are_long)
    ax.set_yticks(range(len(names)), labels, fontsize="small" if are_long else "medium")
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(names) - 0.5, -0.5)
    return figure, ax


def label(text: str, width: int = _TITLE_WIDTH) -> str:
    """Return a user's text wrapped for a plot, with dollars that do not start mathtext."""
    lines = wrap(printable(text), width)
    if len(lines) > _LONGEST_LABEL:
        lines = [*lines[: _LONGEST_LABEL - 2], "…", lines[-1]]
    return "\n".join(lines).replace("$", r"\$")


def caption(row_label: str, text: str) -> str:
    """Return what names a row: the user's own label, or a default one with the hypothesis."""
    return f"{row_label}: {text}" if re.fullmatch(r"H(\d+|c|u)", row_label) else row_label


def set_title(ax: Axes, *lines: str, width: int = _TITLE_WIDTH) -> None:
    """Put lines of a user's text above the axes."""
    ax.set_title("\n".join(label(line, width) for line in lines), fontsize="medium")


def write_beside_rows(ax: Axes, texts: Sequence[str], heading: str) -> None:
    """Put a column of numbers to the right of axes from `open_rows`."""
    column = ax.secondary_yaxis("right")
    column.set_yticks(range(len(texts)), texts)
    column.set_ylabel(heading)
    column.tick_params(length=0)
    column.spines["right"].set_visible(False)


def draw_prior_and_posterior(ax: Axes, prior: np.ndarray, posterior: np.ndarray) -> None:
    """Draw two bars a row, and their legend, on axes from `open_rows` that have their label."""
    places = np.arange(len(prior))
    bars = [
        ax.barh(places - 0.18, prior, 0.36, color=LIGHT, edgecolor="0.45", linewidth=0.6),
        ax.barh(places + 0.18, posterior, 0.36, color=DARK),
    ]
    add_legend(ax, bars, ["Prior", "Posterior"], columns=2)


def highest(scores: np.ndarray, most: int) -> np.ndarray:
    """Return the positions of the highest scores, in their own order."""
    return np.sort(np.argsort(-scores, kind="stable")[:most])


def stride(count: int, most: int) -> int:
    """Return the shortest step through `count` items that picks at most `most` of them."""
    return math.ceil(count / most)


def line_style(position: int) -> dict[str, Any]:
    """Return the keywords of ``ax.plot`` that set one line off from the others in greyscale."""
    return {
        "color": _COLORS[position % len(_COLORS)],
        "linestyle": _DASHES[position % len(_DASHES)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "markersize": 4.5,
    }


def add_legend(ax: Axes, handles: Sequence[Any], names: Sequence[str], columns: int = 1) -> None:
    """Put a legend under the axes' label, where it covers nothing."""
    from matplotlib.transforms import offset_copy

    figure, _ = open_axes(ax)
    lines = ax.get_xlabel().count("\n") + 1
    legend = ax.legend(
        handles,
        [""] * len(names),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(ax.transAxes, figure, y=-20 - 13 * lines, units="points"),
        ncols=columns,
        frameon=False,
        fontsize="small",
    )
    # Set afterwards, because some versions of matplotlib drop a name that starts with "_".
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(label(name, _LEGEND_WIDTH // columns))


def legend_height(names: Sequence[str]) -> float:
    """Return the inches that a legend of one column needs, to add to a new figure's height."""
    return sum(0.22 + 0.15 * label(name, _LEGEND_WIDTH).count("\n") for name in names)


def bayes_factor_axis(ax: Axes, side: Literal["x", "y"], favored: str, against: str) -> None:
    """Label an axis on which natural logs of Bayes factors have been drawn.

    Plotting logs keeps any Bayes factor in range. The ticks show the Bayes factors themselves,
    a line marks 1, and the label says that values above it favour `favored` over `against`.
    """
    axis = ax.xaxis if side == "x" else ax.yaxis
    (ax.axvline if side == "x" else ax.axhline)(0, color="0.4", linewidth=0.8, zorder=1)
    low, high = axis.get_data_interval()
    low, high = min(low, -math.log(3)), max(high, math.log(3))
    margin = 0.05 * (high - low)
    low, high = low - margin, high + margin
    ticks = _bayes_factor_ticks(low / _LOG_10, high / _LOG_10)
    axis.set_ticks([tick * _LOG_10 for tick in ticks], list(ticks.values()))
    (ax.set_xlim if side == "x" else ax.set_ylim)(low, high)
    lines = [f"Bayes factor against {against}", f"(above 1 favours {favored})"]
    axis.set_label_text("\n".join(label(line, 44) for line in lines))


def _bayes_factor_ticks(low: float, high: float) -> dict[float, str]:
    """Return round Bayes factors between two powers of ten, by their own log to base 10."""
    from matplotlib.ticker import MaxNLocator

    if high - low < 4:
        values = [factor * 10.0**power for power in range(-4, 5) for factor in (1, 3)]
        ticks = {math.log10(value): f"{value:g}" for value in values}
    else:
        locator = MaxNLocator(8, integer=True, steps=[1, 2, 5, 10])
        powers = np.asarray(locator.tick_values(low, high))
        ticks = {
            power: f"{10.0**power:g}" if abs(power) < 4 else f"1e{power:+.0f}" for power in powers
        }
    return {tick: text for tick, text in ticks.items() if low <= tick <= high}
