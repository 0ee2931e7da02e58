"""The probability of each predictor at each rank."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .canvas import DARK, open_rows, set_title, stride

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_ROWS = 40
# With more predictors, a cell is too narrow for its number.
_MOST_WRITTEN = 10


def plot_ranks(
    names: Sequence[str], shares: np.ndarray, ranked_by: str, ax: Axes | None = None
) -> Figure:
    """Draw the probability of each predictor (row) at each rank (column) as a shade."""
    from matplotlib.colors import LinearSegmentedColormap

    count = len(names)
    shares = shares[:_MOST_ROWS]
    figure, ax = open_rows(ax, names[:_MOST_ROWS], 0.42 if count <= _MOST_WRITTEN else 0.24)
    shades = LinearSegmentedColormap.from_list("shares", ["white", DARK])
    ranks = np.arange(1, count + 1)
    cells = ax.pcolormesh(ranks, np.arange(len(shares)), shares, cmap=shades, vmin=0)
    ax.set_xticks(ranks[:: stride(count, _MOST_WRITTEN)])
    ax.set_xlabel(f"Rank by {ranked_by} (1 is the largest)")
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
