"""The ladder of one effect's magnitudes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...inference import Evidence, plain
from ..digits import format_log
from .canvas import draw_prior_and_posterior, open_rows, set_title, write_beside_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_ROWS = 40


def plot_ladder(evidence: Evidence, quantity: str, ax: Axes | None = None) -> Figure:
    """Draw each interval's prior and posterior probability, with their ratio beside it."""
    figures, count = evidence.reported, len(evidence.hypotheses)
    fit, complexity = (plain(figures[name].log) for name in ("fit", "complexity"))
    start = int(np.clip(fit[:count].argmax() - _MOST_ROWS // 2, 0, max(count - _MOST_ROWS, 0)))
    rows = list(range(start, min(start + _MOST_ROWS, count)))
    which = f"{len(rows)} of {count} intervals" if len(rows) < count else "Intervals"
    names = [evidence.labels[row] for row in rows]
    if evidence.labels[count:] == ("Hc",):
        rows, names = [*rows, count], [*names, "in no interval"]
    figure, ax = open_rows(ax, names, 0.42 if len(rows) < 15 else 0.26)
    ax.set_xlabel("Probability")
    draw_prior_and_posterior(ax, complexity[rows], fit[rows])
    texts = [format_log(*figures["bf_unconstrained"].at(row)) for row in rows]
    write_beside_rows(ax, texts, "bf_unconstrained\n(above 1 favours the interval)")
    set_title(ax, f"{which} of {quantity}", width=50)
    return figure
