"""Bayes factors over a range of prior scales."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...inference.results import Evidence
from ..digits import format_setting
from .canvas import (
    add_legend,
    bayes_factor_axis,
    caption,
    highest,
    legend_height,
    line_style,
    open_axes,
    set_title,
    stride,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LINES = 12
_MOST_TICKS = 8


def plot_sensitivity(tests: Sequence[Evidence], ax: Axes | None = None) -> Figure:
    """Draw each hypothesis's ``bf_complement`` over tests that differ only in `fraction`."""
    tests = sorted(tests, key=lambda test: test.options.fraction)
    fractions = [test.options.fraction for test in tests]
    hypotheses = tests[0].hypotheses
    logs = np.array([test.figures["bf_complement"].log[: len(hypotheses)] for test in tests]).T
    shown = highest(logs.max(axis=1), _MOST_LINES)

    names = [caption(hypotheses[row].label, hypotheses[row].text) for row in shown]
    figure, ax = open_axes(ax, 4.2 + legend_height(names))
    lines = [ax.plot(fractions, logs[row], **line_style(at))[0] for at, row in enumerate(shown)]
    if fractions[-1] > 10 * fractions[0]:
        ax.set_xscale("log")
        ax.minorticks_off()
    ticks = fractions[:: stride(len(fractions), _MOST_TICKS)]
    ax.set_xticks(ticks, [format_setting(float(f"{tick:.3g}")) for tick in ticks])
    ax.set_xlabel("fraction (larger: a narrower prior)")
    bayes_factor_axis(ax, "y", "the hypothesis", "its complement")
    if len(shown) < len(logs):
        set_title(ax, f"The {len(shown)} best supported of {len(logs)}")
    add_legend(ax, lines, names)
    return figure
