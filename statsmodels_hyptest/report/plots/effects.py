"""The ranks of predictors, and the ladder of one effect's magnitudes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...inference import Evidence, plain
from ..digits import format_log
from .canvas import DARK, draw_prior_and_posterior, open_rows, set_title, write_beside_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_ROWS = 40
_MOST_WRITTEN = 10


def plot_ranks(
    names: Sequence[str], shares: np.ndarray, absolute: bool, ax: Axes | None = None
) -> Figure:
    """Draw the probability of each predictor (row) at each rank (column) as a shade."""
    from matplotlib.colors import LinearSegmentedColormap

    count = len(names)
    shares = shares[:_MOST_ROWS]
    figure, ax = open_rows(ax, names[:_MOST_ROWS], 0.42 if count <= _MOST_WRITTEN else 0.24)
    shades = LinearSegmentedColormap.from_list("shares", ["white", DARK])
    ranks = np.arange(1, count + 1)
    cells = ax.pcolormesh(ranks, np.arange(len(shares)), shares, cmap=shades, vmin=0)
    ax.set_xticks(ranks[:: -(-count // _MOST_WRITTEN)])
    ax.set_xlabel(f"Rank by {'absolute' if absolute else 'signed'} value (1 is the largest)")
    if count <= _MOST_WRITTEN:
        for row, column in np.argwhere(shares >= 0.005):
            share = shares[row, column]
            color = "white" if share > 0.55 * shares.max() else "black"
            text = ">.99" if share >= 0.995 else f"{share:.2f}".lstrip("0")
            ax.text(column + 1, row, text, color=color, ha="center", va="center", size="small")
    figure.colorbar(cells, ax=ax, label="Posterior probability", aspect=max(15, len(shares) * 1.5))
    if len(shares) < count:
        set_title(ax, f"The first {len(shares)} of {count}, by mean rank")
    return figure


def plot_ladder(evidence: Evidence, quantity: str, ax: Axes | None = None) -> Figure:
    """Draw each interval's prior and posterior probability, with their ratio beside it."""
    figures, count = evidence.figures, len(evidence.hypotheses)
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
    logs, errors = figures["bf_unconstrained"]
    texts = [format_log(logs[row], errors[row]) for row in rows]
    write_beside_rows(ax, texts, "bf_unconstrained\n(above 1 favours the interval)")
    set_title(ax, f"{which} of {quantity}", width=50)
    return figure
